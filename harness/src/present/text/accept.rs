//! What `samebits accept` prints.

use crate::base::text::{count, printable};
use crate::engine::accept::Accepted;

pub fn render(accepted: &Accepted, config: &str) -> String {
    let mut lines = Vec::new();
    for known in &accepted.added {
        lines.push(format!("accepted {}  {}", known.kind, known.case));
    }
    for case in &accepted.refused {
        lines.push(format!(
            "refused  golden  {case}: `samebits bless` accepts a new output"
        ));
    }
    lines.push(if lines.is_empty() {
        "No case of the last run has a finding that is left to accept".to_owned()
    } else {
        format!(
            "Added {} to `known:` in {config}",
            count(accepted.added.len(), "finding")
        )
    });
    lines.iter().map(|line| printable(line) + "\n").collect()
}
