//! Prints annotations as workflow commands (`::error file=…::…`), which the GitHub Actions runner
//! reads from standard output. They need no token, so they are the fallback when no check run can
//! be made.

use super::annotations::{Annotation, Level};
use crate::base::text::count;

/// The runner shows at most this many annotations of each level for one step.
pub const MOST_OF_A_LEVEL: usize = 10;

/// `reason` says why there is no check run, and becomes the last warning.
pub fn render(annotations: &[Annotation], reason: &str) -> String {
    let mut commands = Vec::new();
    for (level, most) in [
        (Level::Failure, MOST_OF_A_LEVEL),
        // One is kept for the reason.
        (Level::Warning, MOST_OF_A_LEVEL - 1),
        (Level::Notice, MOST_OF_A_LEVEL),
    ] {
        let of_level = annotations
            .iter()
            .filter(|annotation| annotation.level == level);
        commands.extend(of_level.take(most).map(command));
    }
    let mut notice = reason.to_owned();
    let left_out = annotations.len() - commands.len();
    if left_out > 0 {
        notice += &format!(
            " The runner's limit leaves out {}; the job summary has more.",
            count(left_out, "annotation")
        );
    }
    commands.push(format!("::warning title=samebits::{}\n", escape(&notice)));
    commands.concat()
}

pub fn command(annotation: &Annotation) -> String {
    let name = match annotation.level {
        Level::Failure => "error",
        Level::Warning => "warning",
        Level::Notice => "notice",
    };
    format!(
        "::{name} file={},line={},title={}::{}\n",
        escape_property(&annotation.path),
        annotation.start_line,
        escape_property(&annotation.title),
        escape(&annotation.message)
    )
}

fn escape(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
        // The runner also takes `##[` anywhere in a line for a command, and has no escape for it.
        .replace("##[", "##\\[")
}

fn escape_property(text: &str) -> String {
    escape(text).replace(':', "%3A").replace(',', "%2C")
}
