//! What `samebits diff` prints: each difference between two compiler outputs, and whether they are
//! still proved to be the same program (equivalent).

use crate::base::text::{count, printable};
use crate::engine::diff::FilePair;
use crate::model::finding::Finding;
use crate::present::report::entry;
use crate::present::report::layout::BOLD;
use crate::present::wording::finding::FindingText;

pub fn of_files(findings: &[Finding]) -> String {
    let verdict = if findings.is_empty() {
        "The files are identical."
    } else if are_equivalent(findings) {
        "The files differ, and the programs are equivalent."
    } else {
        "The files differ, and are not known to be equivalent."
    };
    format!("{}{verdict}\n", entries(findings))
}

pub fn of_folders(pairs: &[FilePair]) -> String {
    let mut out = String::new();
    let (mut equivalent, mut others) = (0, 0);
    for pair in pairs.iter().filter(|pair| !pair.findings.is_empty()) {
        out += &format!(
            "{BOLD}{}{BOLD:#}\n{}",
            printable(&pair.path),
            entries(&pair.findings)
        );
        if are_equivalent(&pair.findings) {
            equivalent += 1;
        } else {
            others += 1;
        }
    }
    let identical = pairs.len() - equivalent - others;
    let verdict = if identical == pairs.len() {
        "The folders are identical."
    } else if others == 0 {
        "The folders differ, and the programs are equivalent."
    } else {
        "The folders differ, and are not known to be equivalent."
    };
    let total = count(pairs.len(), "file");
    format!(
        "{out}{total}: {identical} identical, {equivalent} equivalent, {others} different.\n{verdict}\n"
    )
}

fn entries(findings: &[Finding]) -> String {
    let entry = |finding| entry::of_finding(&FindingText::between_files(finding), &[]) + "\n";
    findings.iter().map(entry).collect()
}

fn are_equivalent(findings: &[Finding]) -> bool {
    findings
        .iter()
        .all(|finding| finding.kind().is_equivalent())
}
