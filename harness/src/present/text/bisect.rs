//! What `samebits bisect` prints.

use crate::base::text::{count, list, printable};
use crate::engine::bisect::Answer;

pub fn render(answer: &Answer) -> String {
    let mut lines = vec![format!(
        "{}  {}   {}",
        answer.kind,
        answer.case,
        list(&answer.targets)
    )];
    match answer.first_bad() {
        Some(commit) => lines.push(format!("  first bad: {} {}", commit.hash, commit.subject)),
        None => {
            lines.push(
                "  the first bad commit is one of these, as all but the last could not be tested:"
                    .to_owned(),
            );
            let candidates = answer.candidates.iter();
            lines
                .extend(candidates.map(|commit| format!("    {} {}", commit.hash, commit.subject)));
        }
    }
    if answer.adds_the_case {
        lines.push("  that commit adds the case, so the mistake may be older".to_owned());
    }
    for (commit, reason) in &answer.untestable {
        lines.push(format!("  skipped {:.7}: {reason}", commit.hash));
    }
    lines.push(format!(
        "Tried {}, to search {}",
        count(answer.tried, "commit"),
        answer.searched
    ));
    lines.iter().map(|line| printable(line) + "\n").collect()
}
