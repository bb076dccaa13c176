//! Annotations as workflow commands, which need no token.

use super::Annotation;
use crate::base::text::count;

/// The runner shows no more of each level for one step.
const MOST_OF_A_LEVEL: usize = 10;

fn escape(text: &str) -> String {
    // The runner also takes `##[` anywhere in a line for a command, and has no escape for it.
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
        .replace("##[", "##\\[")
}

fn escape_property(text: &str) -> String {
    escape(text).replace(':', "%3A").replace(',', "%2C")
}

/// `reason` says why there is no check run.
pub fn render(annotations: &[Annotation], reason: &str) -> String {
    let mut text = String::new();
    let mut shown = 0;
    // One warning is kept for the reason.
    for (level, command, most) in [
        ("failure", "error", MOST_OF_A_LEVEL),
        ("warning", "warning", MOST_OF_A_LEVEL - 1),
        ("notice", "notice", MOST_OF_A_LEVEL),
    ] {
        for each in annotations
            .iter()
            .filter(|each| each.annotation_level == level)
            .take(most)
        {
            let (file, title) = (escape_property(&each.path), escape_property(&each.title));
            text += &format!(
                "::{command} file={file},line={},title={title}::{}\n",
                each.start_line,
                escape(&each.message)
            );
            shown += 1;
        }
    }
    let rest = match annotations.len() - shown {
        0 => String::new(),
        more => format!(
            " The runner's limit leaves out {}; the job summary has more.",
            count(more, "annotation")
        ),
    };
    text + &format!(
        "::warning title=samebits::{}\n",
        escape(&format!("{reason}{rest}"))
    )
}
