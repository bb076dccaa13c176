//! What `samebits explain` prints: the problems that it recognised in a build or test log (a
//! `Reading`), and how many there are.

use crate::analysis::diagnose::log::Reading;
use crate::base::text::{count, list};
use crate::model::problem::Severity;
use crate::present::report::entry;

pub fn render(reading: &Reading) -> String {
    entry::of_problems(reading.findings.iter().cloned()) + &summary(reading)
}

fn summary(reading: &Reading) -> String {
    if reading.lines == 0 {
        return "The log is empty: 0 lines. For a pipe, add `2>&1`: errors go to standard error.\n"
            .into();
    }
    let mut out = String::new();
    if let Some(lit) = &reading.lit {
        let counts = lit
            .counts
            .iter()
            .map(|(result, number)| format!("{number} {result}"));
        out += &format!("lit: {}\n", list(counts));
    }
    let count_of = |severity| {
        reading
            .findings
            .iter()
            .filter(|finding| finding.severity == severity)
            .count()
    };
    let errors = count_of(Severity::Error);
    let counts = [
        count(errors, "error"),
        count(count_of(Severity::Warning), "warning"),
        count(count_of(Severity::Note), "note"),
    ];
    out += &format!(
        "{}: {}",
        count(reading.lines as usize, "line"),
        list(counts)
    );
    if reading.left_out > 0 {
        out += &format!(", and {} more that are not shown", reading.left_out);
    }
    if errors == 0 {
        out += ". Nothing that samebits recognises stopped this job.";
    }
    out + "\n"
}
