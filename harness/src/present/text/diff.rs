//! What `samebits diff` prints: each difference between two compiler outputs, and whether they are
//! still proved to be the same program (equivalent).

use crate::model::finding::Finding;
use crate::present::report::entry;
use crate::present::wording::finding::FindingText;

pub fn render(findings: &[Finding]) -> String {
    let mut out = String::new();
    for finding in findings {
        out += &entry::of_finding(&FindingText::between_files(finding), &[]);
        out.push('\n');
    }
    let verdict = if findings.is_empty() {
        "The files are identical."
    } else if findings
        .iter()
        .all(|finding| finding.kind().is_equivalent())
    {
        "The files differ, and the programs are equivalent."
    } else {
        "The files differ, and are not known to be equivalent."
    };
    format!("{out}{verdict}\n")
}
