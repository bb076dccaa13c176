//! Reads the comments that silence a site: `// samebits-ignore: REASON`, or with a rule in brackets.

use std::ops::Range;

use crate::analysis::scan::syntax::{Field, Kind, Node, Source};
use crate::model::hazard::{Complaint, Rule};
use crate::model::location::Location;

pub struct Silencer {
    rule: Option<Rule>,
    /// A site must start on this line, or in the statement that starts there.
    line: u32,
}

/// The comments that silence, and those that try to and do not.
pub fn read(source: &Source) -> (Vec<Silencer>, Vec<(Location, Complaint)>) {
    let (mut silencers, mut complaints) = (Vec::new(), Vec::new());
    if !source.text.contains("samebits-ignore") {
        return (silencers, complaints);
    }
    for comment in &source.preprocessed.comments {
        let directive = pattern!(r"^[/*!\s]*samebits-ignore\s*(?:[(\[]([^)\]]*)[)\]])?((?s).*)");
        let Some(parts) = directive.captures(&source.text[comment.clone()]) else {
            continue;
        };
        let named = parts.get(1).map(|name| name.as_str().trim());
        let rule = Rule::ALL
            .into_iter()
            .find(|rule| Some(rule.name()) == named);
        let at = Location {
            file: source.path.clone(),
            line: source.line_of(comment.start),
        };
        match named {
            Some(name) if rule.is_none() => {
                complaints.push((at, Complaint::UnknownRule(name.to_owned())))
            }
            _ if !parts[2].contains(char::is_alphanumeric) => {
                complaints.push((at, Complaint::NoReason))
            }
            _ => silencers.push(Silencer {
                rule,
                line: line_meant_by(source, comment),
            }),
        }
    }
    (silencers, complaints)
}

/// Its own line if there is code before it, and else the next line with code.
fn line_meant_by(source: &Source, comment: &Range<usize>) -> u32 {
    let code = &source.preprocessed.code;
    let from_line = &code[source.start_of_line(comment.start)..];
    source.line_of(code.len() - from_line.trim_start().len())
}

impl Silencer {
    pub fn silences(&self, rule: Rule, site: Node<'_>) -> bool {
        let is_statement = |node: &Node| {
            node.field() == Field::Body
                || node.parent().is_some_and(|parent| {
                    matches!(parent.kind(), Kind::Block | Kind::Case | Kind::Else)
                })
        };
        let statement = site
            .ancestors()
            .find(is_statement)
            .filter(|statement| statement.function().is_some());
        let first_line = statement.unwrap_or(site).line();
        let lines = first_line..=site.source.line_of(site.span().end);
        let is_in_place =
            self.line == first_line || (lines.contains(&self.line) && self.line >= site.line());
        is_in_place && self.rule.is_none_or(|own| own == rule)
    }
}
