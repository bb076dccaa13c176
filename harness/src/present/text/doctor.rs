//! What `samebits doctor` prints: a table of dependency by target, the findings, and a verdict.

use crate::base::text::{count, printable};
use crate::engine::doctor::{Cell, Diagnosis, Row, State};
use crate::present::report::entry;

const COLUMN_GAP: usize = 3;

pub fn render(diagnosis: &Diagnosis) -> String {
    let verdict = match diagnosis
        .findings
        .iter()
        .filter(|finding| finding.is_error())
        .count()
    {
        0 => "Everything that this configuration needs is there.".to_owned(),
        errors => format!("{} would leave a run incomplete.", count(errors, "problem")),
    };
    format!(
        "{}\n{}{verdict}\n",
        table(&diagnosis.dependencies),
        entry::of_problems(&diagnosis.findings)
    )
}

fn table(dependencies: &[Row]) -> String {
    let mut heading = vec![""];
    if let Some(first) = dependencies.first() {
        heading.extend(first.targets.keys().map(String::as_str));
    }
    let mut rows = vec![heading];
    for dependency in dependencies {
        let mut row = vec![dependency.name.as_str()];
        row.extend(dependency.targets.values().map(cell_text));
        rows.push(row);
    }

    let mut out = String::new();
    for row in &rows {
        let mut line = String::new();
        for (column, text) in row.iter().enumerate() {
            let width = column_width(&rows, column) + COLUMN_GAP;
            line += &format!("{:width$}", printable(text));
        }
        out += line.trim_end();
        out.push('\n');
    }
    out
}

fn column_width(rows: &[Vec<&str>], column: usize) -> usize {
    let cells = rows.iter().filter_map(|row| row.get(column));
    cells.map(|text| text.chars().count()).max().unwrap_or(0)
}

/// Capitals mark a fault. `Missing` is needed and not there, while `Absent` can be done without.
fn cell_text(cell: &Cell) -> &str {
    match cell.state {
        State::Found => cell.version.as_deref().unwrap_or("found"),
        State::Missing => "MISSING",
        State::Unusable => "UNUSABLE",
        State::Absent => "absent",
        State::NotNeeded => "-",
        State::NotChecked => "not checked",
    }
}
