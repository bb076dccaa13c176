//! Makes altered copies of printed IR. It uses regular expressions, so that it shares no code, and
//! no mistake, with the classifier.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use anyhow::Result;
use fastrand::Rng;
use regex::{Captures, Regex};

pub struct Mutator {
    /// Captures a value's name. It also matches strings and comments, to skip what is in them.
    value: Regex,
    /// The start of a line that defines values: an op's results, or a block's label.
    definitions: Regex,
    random: Rng,
}

/// A value that is visible until a line is indented by less than `indent`.
struct ScopedValue<'a> {
    indent: usize,
    name: &'a str,
}

/// The bytes of one use, and the name of another value to put there.
struct Rewiring<'a> {
    range: Range<usize>,
    replacement: &'a str,
}

impl Mutator {
    pub fn new() -> Result<Self> {
        Ok(Self {
            value: Regex::new(r#""(?:[^"\\\n]|\\.)*"|//.*|(%(?:\d+|[A-Za-z_$.][\w$.-]*))"#)?,
            definitions: Regex::new(r"^\s*(%[\w$.-]+(:\d+)?(, %[\w$.-]+(:\d+)?)* =|\^.*)")?,
            random: Rng::with_seed(1),
        })
    }

    /// `text` with a random number for each value's name, or `None` if that changes nothing.
    pub fn renumber(&mut self, text: &str) -> Option<String> {
        let names: BTreeSet<&str> = self
            .value
            .captures_iter(text)
            .filter_map(|found| Some(found.get(1)?.as_str()))
            .collect();
        let mut numbers = Vec::from_iter(1..=names.len());
        self.random.shuffle(&mut numbers);
        let numbers: HashMap<&str, usize> = names.into_iter().zip(numbers).collect();

        let rename = |found: &Captures<'_>| match found.get(1) {
            Some(name) => format!("%{}", numbers[name.as_str()]),
            None => found[0].to_owned(),
        };
        let copy = self.value.replace_all(text, rename);
        if copy == text {
            return None;
        }
        Some(copy.into_owned())
    }

    /// `text` with one use replaced by another value, or `None` if no use can be.
    pub fn rewire(&mut self, text: &str) -> Option<String> {
        let rewirings = self.possible_rewirings(text);
        let Rewiring { range, replacement } = self.random.choice(rewirings)?;
        let mut copy = text.to_owned();
        copy.replace_range(range, replacement);
        Some(copy)
    }

    /// Picks for each use a random value that is in scope there, as far as indentation tells.
    fn possible_rewirings<'a>(&mut self, text: &'a str) -> Vec<Rewiring<'a>> {
        let mut rewirings = Vec::new();
        let mut in_scope: Vec<ScopedValue<'a>> = Vec::new();
        let mut line_start = 0;
        for line in text.split_inclusive('\n') {
            let indent = scope_indent(line);
            in_scope.retain(|value| value.indent <= indent);
            let definitions_end = self.definitions.find(line).map_or(0, |found| found.end());
            let opens_region = line.trim_end().ends_with('{');

            let mut defined = Vec::new();
            for captures in self.value.captures_iter(line) {
                let Some(found) = captures.get(1) else {
                    continue;
                };
                let name = found.as_str();
                let is_visible = in_scope.iter().any(|value| value.name == name);
                // As in `%0#1`, which only suits a value with several results.
                let has_result_number = line[found.end()..].starts_with('#');
                if found.start() < definitions_end {
                    defined.push(ScopedValue { indent, name });
                } else if !is_visible && opens_region {
                    // An argument of the region, such as a loop's induction variable.
                    let indent = indent + 2;
                    defined.push(ScopedValue { indent, name });
                } else if is_visible && in_scope.len() > 1 && !has_result_number {
                    let replacement = in_scope[self.random.usize(..in_scope.len())].name;
                    if replacement != name {
                        let range = line_start + found.start()..line_start + found.end();
                        rewirings.push(Rewiring { range, replacement });
                    }
                }
            }
            in_scope.extend(defined);
            line_start += line.len();
        }
        rewirings
    }
}

/// The indentation of the scope that `line` is in. A block's label is printed one level further out.
fn scope_indent(line: &str) -> usize {
    let code = line.trim_start();
    let indent = line.len() - code.len();
    if code.starts_with('^') {
        indent + 2
    } else {
        indent
    }
}
