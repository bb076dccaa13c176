//! Decides what is left to compare between targets of the outputs that vary from run to run.
//!
//! If values such as times only change in place, the other lines are compared. If lines move, come
//! and go or are renumbered, those that agreed did so by luck, and so did whatever was made from
//! them. Then every output that varies is left out whole.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;

use super::divergence::{Divergence, How};
use super::stability::differing_runs;
use super::stderr::{Filter, lines};
use crate::base::text::is_binary;
use crate::model::record::{Blobs, CaseRecord, Channel};

/// What varies in one case, apart from its standard error.
pub enum Varying {
    Lines(HashMap<Channel, VaryingLines>),
    Whole(HashSet<Channel>),
}

impl Varying {
    pub fn of_case(case: &CaseRecord, blobs: &dyn Blobs) -> Result<Self> {
        let mut divergences = Vec::new();
        for pair in differing_runs(case) {
            divergences.extend(pair.divergences(blobs)?);
        }
        let mut by_channel: HashMap<Channel, VaryingLines> = HashMap::new();
        for divergence in &divergences {
            let lines = by_channel.entry(divergence.channel.clone()).or_default();
            let is_in_place = match divergence.how {
                How::Contents(first, second) => {
                    lines.add(&divergence.read([first, second], blobs)?)
                }
                How::Course(_) => false,
            };
            if !is_in_place {
                let channels = divergences.into_iter().map(|found| found.channel);
                return Ok(Self::Whole(channels.collect()));
            }
        }
        Ok(Self::Lines(by_channel))
    }

    pub fn leaves_out(&self, divergence: &Divergence) -> bool {
        matches!(self, Self::Whole(channels) if channels.contains(&divergence.channel))
    }

    /// What is left to compare of the outputs of two targets.
    pub fn steady_lines(&self, channel: &Channel, texts: [Vec<u8>; 2]) -> [Vec<u8>; 2] {
        if let Self::Lines(by_channel) = self
            && let Some(lines) = by_channel.get(channel)
        {
            return lines.remove_from(&texts);
        }
        texts
    }
}

/// The lines that vary in one output.
#[derive(Default)]
pub struct VaryingLines {
    alike: Filter,
    /// Their indexes, by the number of lines in the output.
    indexes: HashMap<usize, BTreeSet<usize>>,
    /// Another measurement of the same form may have agreed by luck.
    measurement_forms: HashSet<String>,
}

impl VaryingLines {
    /// Learns from two runs on one target. Returns whether they differ only by new values in the
    /// same places.
    fn add(&mut self, texts: &[Vec<u8>; 2]) -> bool {
        let [first, second] = texts.each_ref().map(|text| Vec::from_iter(lines(text)));
        if first.len() != second.len() || texts.iter().any(|text| is_binary(text)) {
            return false;
        }
        let [in_first, in_second] = texts
            .each_ref()
            .map(|text| words(text).collect::<HashSet<_>>());
        for (index, (own, other)) in first.iter().zip(&second).enumerate() {
            if own == other {
                continue;
            }
            // A line without a new word may have been moved or renumbered.
            if words(own).all(|word| in_second.contains(word))
                && words(other).all(|word| in_first.contains(word))
            {
                return false;
            }
            self.indexes.entry(first.len()).or_default().insert(index);
            self.measurement_forms.extend(measurement_forms(own));
        }
        self.alike.add(&texts[0], &texts[1]);
        !self.alike.drops_everything()
    }

    fn remove_from(&self, texts: &[Vec<u8>; 2]) -> [Vec<u8>; 2] {
        let sides = texts.each_ref().map(|text| Vec::from_iter(lines(text)));
        let indexes = self.indexes.get(&sides[0].len()).filter(|indexes| {
            let is_in_place = |side: &Vec<&[u8]>| {
                let mut varying = indexes.iter().map(|index| side[*index]);
                varying.all(|line| self.alike.drops(line))
            };
            sides[0].len() == sides[1].len() && sides.iter().all(is_in_place)
        });
        let varies = |index: usize, line: &[u8]| {
            if measurement_forms(line).any(|form| self.measurement_forms.contains(&form)) {
                return true;
            }
            match indexes {
                // Numbers without a label are all alike, and only their places tell them apart.
                Some(indexes) if !line.iter().any(u8::is_ascii_alphabetic) => {
                    indexes.contains(&index)
                }
                _ => self.alike.drops(line),
            }
        };
        let steady = sides.map(|side| {
            let steady = side.into_iter().enumerate();
            let steady = steady.filter(|(index, line)| !varies(*index, line));
            steady
                .flat_map(|(_, line)| line)
                .copied()
                .collect::<Vec<u8>>()
        });
        // An order that varies too may have agreed by luck in the runs on each target.
        let is_reordered = sorted_words(&steady[0]) == sorted_words(&steady[1]);
        if is_reordered {
            return Default::default();
        }
        steady
    }
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let word = pattern!(regex::bytes::Regex, r"(?-u)[%^]?[\w.]+|\S");
    word.find_iter(text).map(|word| word.as_bytes())
}

/// Without the names that another order renumbers.
fn sorted_words(text: &[u8]) -> Vec<&[u8]> {
    let name = pattern!(regex::bytes::Regex, r"(?-u)^([%^].|v\d+$)");
    let mut words: Vec<&[u8]> = words(text).filter(|word| !name.is_match(word)).collect();
    words.sort_unstable();
    words
}

/// Such as `0.000` for any number with three decimals, `ms` for a number of those, and `0x` for an
/// address.
fn measurement_forms(line: &[u8]) -> impl Iterator<Item = String> {
    let measurement = pattern!(
        regex::bytes::Regex,
        r"(?-u)\b(0x)[0-9a-f]{6,}|\d ?([num]?s|secs?|seconds|[kKMG]i?B)\b|\d\.(\d+)"
    );
    measurement
        .captures_iter(line)
        .map(|found| match found.get(1).or(found.get(2)) {
            Some(unit) => String::from_utf8_lossy(unit.as_bytes()).into_owned(),
            None => format!("0.{}", "0".repeat(found[3].len())),
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A row is two runs on one target, the run on another, and whether that differs from them.
    /// `None` is for an output that is left out whole. A `;` ends a line.
    #[test]
    fn steady_lines_are_compared_only_if_values_change_in_place() {
        for (runs, differs) in [
            (["901;-12;", "902;-12;", "903;244;"], Some(true)),
            (["901;12;", "902;12;", "903;12;"], Some(false)),
            (["at 91;v 1;", "at 92;v 1;", "at 93;v 2;"], Some(true)),
            (["at 91;", "at 92;", "at 93;more;"], Some(true)),
            (["xkq;v 1;", "bzr;v 1;", "wap;v 2;"], Some(true)),
            (["xkq;v 1;", "bzr;v 1;", "w4p;v 1;"], Some(false)),
            (["91;7;", "92;7;", "93;94;7;"], Some(false)),
            // Something else agreed by luck.
            (["t 91;t 0;", "t 92;t 0;", "t 93;t 5;"], Some(false)),
            (
                ["a 0.12;b 0.00;", "a 0.13;b 0.00;", "a 2.50;b 0.07;"],
                Some(false),
            ),
            (
                ["a 12 ms;b 0 ms;", "a 13 ms;b 0 ms;", "a 99 ms;b 7 ms;"],
                Some(false),
            ),
            (["91;a b;c;", "92;a b;c;", "93;c;b a;"], Some(false)),
            (
                ["91;%0 = a;f %0;", "92;%0 = a;f %0;", "93;%1 = a;f %1;"],
                Some(false),
            ),
            (["a;b;c;", "b;a;c;", "a;b;d;"], None),
            (["%0 = c 1;%1 = c 2;", "%0 = c 2;%1 = c 1;", ""], None),
            (["91;a;b;", "92;b;a;", ""], None),
            (["a;", "a;b;", ""], None),
            (["\x0091;", "\x0092;", ""], None),
        ] {
            let [first, second, elsewhere] = runs.map(|text| text.replace(';', "\n").into_bytes());
            let mut lines = VaryingLines::default();
            let mut found = None;
            if lines.add(&[first.clone(), second]) {
                let [left, right] = lines.remove_from(&[first, elsewhere]);
                found = Some(left != right);
            }
            assert_eq!(found, differs, "{runs:?}");
        }
    }
}
