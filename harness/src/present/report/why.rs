//! What `why` found, for people.

use anstyle::Style;

use super::excerpt;
use super::terminal::{labelled, output};
use crate::base::text::{count, printable};
use crate::model::kind::Kind;
use crate::model::record::{Explanation, Reduction, SourceLine};

const BOLD: Style = Style::new().bold();
const MOST_INPUT_LINES: usize = 20;
pub const UPSTREAM: &str = "LLVM's own stock tool shows the same, so the bug is upstream's";
pub const SECOND_CHOICE: &str =
    "this lets the test accept either order, and passes on every target. The cause stays";

impl SourceLine {
    pub fn place(&self) -> String {
        format!("{}:{}", self.file, self.line)
    }

    /// Its lines with their numbers, and a mark on those that matter.
    pub fn listing(&self) -> Vec<String> {
        let line = |(number, text): &(u32, String)| {
            let mark = if *number == self.line || Some(*number) == self.loop_line {
                '>'
            } else {
                ' '
            };
            format!("{mark}{number:>5} │ {}", text.replace('\t', "    "))
        };
        self.lines.iter().map(line).collect()
    }
}

fn indented<'a>(lines: impl IntoIterator<Item = &'a str>) -> String {
    lines
        .into_iter()
        .map(|line| format!("    {}\n", printable(&line.replace('\t', "    "))))
        .collect()
}

fn source(source: &SourceLine) -> String {
    let is_named = !source.function.is_empty() && source.function != source.place();
    let place = source.place()
        + &if is_named {
            format!(", in {}", source.function)
        } else {
            String::new()
        };
    labelled("source", Some(&place)) + &indented(source.listing().iter().map(String::as_str))
}

fn patch(explanation: &Explanation) -> String {
    explanation.patch.as_ref().map_or(String::new(), |patch| {
        labelled("or else", Some(SECOND_CHOICE)) + &indented(patch.lines())
    })
}

/// The part of a finding's entry in a run's report.
pub fn in_brief(explanation: &Explanation) -> String {
    labelled("pass", Some(&explanation.course.join("\n")))
        + &explanation.source.as_ref().map_or(String::new(), source)
        + &labelled(
            "upstream",
            (explanation.upstream == Some(true)).then_some(UPSTREAM),
        )
        + &patch(explanation)
        + &labelled("note", Some(&explanation.notes.join("\n")))
}

pub fn in_full(id: &str, explanation: &Explanation) -> String {
    let kind = explanation
        .kind
        .map_or(String::new(), |kind| format!("{kind}  "));
    let between = if explanation.kind == Some(Kind::Unstable) {
        ", then "
    } else {
        " ≠ "
    };
    let heading = format!(
        "{BOLD}{kind}{}{BOLD:#}   {}",
        printable(id),
        printable(&explanation.sides.join(between))
    );
    let mut parts = vec![heading.trim_end().to_owned() + "\n"];
    let mut start = labelled("step", explanation.step.as_deref())
        + &labelled("pass", Some(&explanation.course.join("\n")));
    if let Some(sign) = &explanation.first {
        start += &labelled("there", Some(&format!("{}: {}", sign.kind, sign.message)));
        start += &sign
            .excerpt
            .iter()
            .filter(|each| !each.rows.is_empty())
            .map(|each| format!("\n{}", excerpt::draw(each)))
            .collect::<String>();
        start += &output(&sign.output);
    }
    parts.push(start);
    if let Some(command) = &explanation.command {
        let size = explanation.reduction.as_ref().map_or(
            "not reduced".to_owned(),
            |Reduction { from, to, unit, .. }| format!("{}, from {from}", count(*to, unit)),
        );
        let lines: Vec<String> = explanation
            .reduced
            .iter()
            .flat_map(|text| text.lines())
            .map(str::to_owned)
            .collect();
        let shown = if lines.len() > MOST_INPUT_LINES * 10 {
            String::new()
        } else {
            output(&lines)
        };
        parts.push(labelled("input", Some(&size)) + &shown + &labelled("command", Some(command)));
    }
    parts.extend(explanation.source.iter().map(|found| {
        source(found)
            + &labelled("cause", Some(&found.cause))
            + &labelled("fix", found.fix.as_deref())
    }));
    parts.push(patch(explanation));
    parts.push(
        labelled(
            "upstream",
            (explanation.upstream == Some(true)).then_some(UPSTREAM),
        ) + &labelled("note", Some(&explanation.notes.join("\n"))),
    );
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}
