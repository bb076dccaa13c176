//! Gathers the single changes (notes) that are found between two outputs into one difference for
//! each kind, such as `op-order`, so that a report has one example of each and a count of the rest.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use super::alignment::{LinePair, split_lines};
use super::excerpt;
use super::sides::on_both;
use crate::model::difference::{Change, Clue, Description, Difference, Signature};
use crate::model::kind::Kind;

/// One change, and where it is.
pub struct Note {
    pub change: Change,
    /// The function or other symbol in which it is.
    pub symbol: Option<String>,
    /// Counted from the start of the parts that are being compared.
    pub lines: Vec<LinePair>,
    /// The change is only a call's arguments or results in another order. The note is dropped if
    /// permuted parameters are found too, or another change of its own kind.
    pub may_follow_parameters: bool,
}

impl Note {
    pub fn new(change: Change, lines: Vec<LinePair>) -> Self {
        Self {
            change,
            symbol: None,
            lines,
            may_follow_parameters: false,
        }
    }

    /// Whether its lines are the same ops in another order.
    fn is_reorder(&self) -> bool {
        matches!(
            self.change,
            Change::OpsMoved { .. }
                | Change::SymbolsMoved(_)
                | Change::Conflict { .. }
                | Change::PinnedOpMoved { .. }
        )
    }
}

#[derive(Default)]
pub struct Notes {
    groups: BTreeMap<GroupKey, Group>,
    undeclared_in_conflicts: BTreeSet<String>,
    /// The lines at which the two parts that are being compared begin.
    left_start: u32,
    right_start: u32,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct GroupKey {
    kind: Kind,
    may_follow_parameters: bool,
}

/// The notes that become one difference.
struct Group {
    /// With the lines of the later notes added to its own.
    first: Note,
    /// How many notes came after the first.
    more_places: usize,
}

impl Notes {
    /// An output may be compared in several parts. The notes that follow count their lines from
    /// these, at which the two current parts begin.
    pub fn start_parts(&mut self, left_line: u32, right_line: u32) {
        self.left_start = left_line;
        self.right_start = right_line;
    }

    pub fn add(&mut self, mut note: Note) {
        for pair in &mut note.lines {
            pair.left = pair.left.map(|line| line + self.left_start);
            pair.right = pair.right.map(|line| line + self.right_start);
        }
        let key = GroupKey {
            kind: note.change.kind(),
            may_follow_parameters: note.may_follow_parameters,
        };
        match self.groups.entry(key) {
            Entry::Vacant(entry) => {
                entry.insert(Group {
                    first: note,
                    more_places: 0,
                });
            }
            Entry::Occupied(entry) => entry.into_mut().add(note),
        }
    }

    pub fn add_undeclared_in_conflict(&mut self, op: &str) {
        if !self.undeclared_in_conflicts.contains(op) {
            self.undeclared_in_conflicts.insert(op.to_owned());
        }
    }

    /// The ops whose effects were only assumed, and that took part in a conflict: two ops that
    /// changed places although their effects may forbid it. The user might declare them pure.
    pub fn undeclared_in_conflicts(&self) -> &BTreeSet<String> {
        &self.undeclared_in_conflicts
    }

    /// The number of notes that have been added.
    pub fn len(&self) -> usize {
        self.groups
            .values()
            .map(|group| 1 + group.more_places)
            .sum()
    }

    pub fn kinds(&self) -> impl Iterator<Item = Kind> {
        self.groups.keys().map(|key| key.kind)
    }

    pub fn into_differences(mut self, left: &[u8], right: &[u8]) -> Vec<Difference> {
        let causes: Vec<Kind> = self
            .groups
            .keys()
            .filter(|key| !key.may_follow_parameters)
            .map(|key| key.kind)
            .collect();
        self.groups.retain(|key, _| {
            let has_cause = causes.contains(&Kind::ParameterOrder) || causes.contains(&key.kind);
            !(key.may_follow_parameters && has_cause)
        });
        let [left, right] = on_both([left, right], left.len(), |text| {
            Vec::from_iter(split_lines(text))
        });
        self.groups
            .into_values()
            .map(|group| group.into_difference(&left, &right))
            .collect()
    }
}

impl Group {
    fn add(&mut self, note: Note) {
        self.more_places += 1;
        // The excerpt of a reorder sorts its lines, so it can show only one note.
        if !note.is_reorder() && !self.first.is_reorder() {
            self.first.lines.extend(note.lines);
        }
    }

    fn into_difference(mut self, left: &[&[u8]], right: &[&[u8]]) -> Difference {
        if matches!(
            self.first.change,
            Change::OtherText { .. } | Change::Literal { .. } | Change::Blob(_)
        ) && let Some(&first) = self.first.lines.first()
            && let Some(differing) = excerpt::next_differing(left, right, first)
        {
            self.first.lines.insert(1, differing);
        }
        let excerpt = if self.first.is_reorder() {
            excerpt::of_reorder(left, &self.first.lines)
        } else {
            excerpt::of_lines(left, right, &self.first.lines)
        };
        let Note { change, symbol, .. } = self.first;
        // Differences with equal signatures are reported as one cause. A change of structure says
        // too little to tell causes apart, so its signature includes the gist of the excerpt: the
        // first differing row, without its numbers.
        let signature = if change.kind() == Kind::Structure && change.clue() != Clue::Reordered {
            Signature::WithGist {
                change: change.clone(),
                gist: excerpt.gist(),
            }
        } else {
            Signature::Change(change.clone())
        };
        Difference {
            kind: change.kind(),
            clue: change.clue(),
            description: Description {
                change,
                symbol,
                more_places: self.more_places,
            },
            excerpt,
            needs_pure: Vec::new(),
            signature,
        }
    }
}
