//! Compares two programs unit by unit, and turns the mismatches into notes that name the ops.
//!
//! A unit is the dataflow graph of one file or function. A mismatch is what `inspect` finds between
//! two paired units, in terms of op indexes. A note is one change for the report, with the lines
//! that show it.

use std::collections::BTreeSet;

use indexmap::IndexSet;

use super::inspect::{self, Mismatch, Pairing};
use super::unit::{Effect, OpIndex, ROOT, Unit};
use super::words::Words;
use super::{labels, pairing};
use crate::analysis::compare::alignment::LinePair;
use crate::analysis::compare::literal;
use crate::analysis::compare::notes::{Note, Notes};
use crate::model::difference::{Change, FirstNames};

/// How many names a note of moved ops lists.
const MOST_NAMES: usize = 4;
/// How many of the moved ops are searched for distinct names.
const MOST_OPS_NAMED: usize = 1000;

/// Adds to `notes` every difference between `left` and `right`, except for names and white space.
pub fn compare(left: &Unit<'_>, right: &Unit<'_>, words: &Words<'_>, notes: &mut Notes) {
    let pairing = pairing::propose(left, right, words);
    let mut explainer = Explainer {
        left,
        right,
        pairing: &pairing,
        words,
        notes,
        moved_ops: BTreeSet::new(),
        moved_symbols: BTreeSet::new(),
    };
    for mismatch in inspect::mismatches(left, right, &pairing) {
        explainer.explain(mismatch);
    }
    explainer.note_moves();
    explainer.compare_symbols();
}

struct Explainer<'e> {
    left: &'e Unit<'e>,
    right: &'e Unit<'e>,
    pairing: &'e Pairing,
    words: &'e Words<'e>,
    notes: &'e mut Notes,
    /// Legal moves are gathered, and make one note for ops and one for symbols.
    moved_ops: BTreeSet<OpIndex>,
    moved_symbols: BTreeSet<OpIndex>,
}

impl Explainer<'_> {
    fn explain(&mut self, mismatch: Mismatch) {
        let left = self.left;
        let name = |op| display_name(left, op).to_owned();
        match mismatch {
            Mismatch::LeftOnly(op) => self.add(Change::LeftOnly { op: name(op) }, [op]),
            Mismatch::RightOnly(op) => self.note_right_only(op),
            Mismatch::OtherText(op) => self.note_other_text(op),
            Mismatch::OtherBlock(op) => self.add(Change::OtherBlock { op: name(op) }, [op]),
            Mismatch::OtherOperands(op) => self.add(Change::OtherOperands { op: name(op) }, [op]),
            Mismatch::OperandsPermuted(op) => {
                let mut note = self.note(Change::OperandsPermuted { op: name(op) }, [op]);
                // Of the ops that forward their operands, only a call has unknown effects.
                note.may_follow_parameters = left.op(op).effect == Effect::Unknown;
                self.notes.add(note);
            }
            Mismatch::Commuted(op) => self.add(Change::Commuted { op: name(op) }, [op]),
            Mismatch::ParametersPermuted(op) => {
                let owner = (op != ROOT).then(|| name(op));
                self.add(Change::ParametersPermuted { owner }, [op]);
            }
            Mismatch::Moved { op, past } => self.gather_move([op, past]),
            Mismatch::Conflict { first, second } => {
                self.note_undeclared_within(first);
                self.note_undeclared_within(second);
                let change = Change::Conflict {
                    first: name(first),
                    second: name(second),
                };
                self.add(change, [first, second]);
            }
            Mismatch::PinnedOpMoved { first, second } => {
                let change = Change::PinnedOpMoved {
                    first: name(first),
                    second: name(second),
                };
                self.add(change, [first, second]);
            }
        }
    }

    fn note_right_only(&mut self, op: OpIndex) {
        let change = Change::RightOnly {
            op: display_name(self.right, op).to_owned(),
        };
        let mut note = self.note(change, []);
        note.lines.push(LinePair {
            left: None,
            right: Some(self.right.op(op).line),
        });
        self.notes.add(note);
    }

    fn note_other_text(&mut self, op: OpIndex) {
        let Some(partner) = self.pairing.partner_of(op) else {
            return;
        };
        let literals = self.changed_literals(op, partner);
        if !literals.is_empty() {
            for change in literals {
                self.add(change, [op]);
            }
            return;
        }
        // Parameters that nothing uses leave no other trace of their order.
        let is_signature_permuted = op == ROOT
            && self.left.op(op).parameters > 1
            && labels::unordered(self.left, op) == labels::unordered(self.right, partner);
        let change = if is_signature_permuted {
            Change::ParametersPermuted { owner: None }
        } else {
            Change::OtherText {
                op: display_name(self.left, op).to_owned(),
            }
        };
        self.add(change, [op]);
    }

    /// Empty if the two ops differ in more than their literals.
    fn changed_literals(&self, op: OpIndex, partner: OpIndex) -> Vec<Change> {
        if self.left.name_of(op) != self.right.name_of(partner) {
            return Vec::new();
        }
        literal::compare(
            &self.words.spell(self.left.words_of(op)),
            &self.words.spell(self.right.words_of(partner)),
        )
    }

    /// Records the ops whose effects were only assumed, among `outer` and all that is inside it.
    fn note_undeclared_within(&mut self, outer: OpIndex) {
        for op in outer..self.left.op(outer).end {
            if self.left.op(op).is_undeclared {
                self.notes.add_undeclared_in_conflict(self.left.name_of(op));
            }
        }
    }

    /// Where a symbol and another op changed places, it is the symbol that is said to have moved.
    fn gather_move(&mut self, ops: [OpIndex; 2]) {
        let is_symbol = |op: &OpIndex| self.left.op(*op).is_symbol;
        if ops.iter().any(is_symbol) {
            self.moved_symbols.extend(ops.into_iter().filter(is_symbol));
        } else {
            self.moved_ops.extend(ops);
        }
    }

    fn note_moves(&mut self) {
        let ops = std::mem::take(&mut self.moved_ops);
        if !ops.is_empty() {
            let change = Change::OpsMoved {
                count: ops.len(),
                ops: self.first_names(&ops),
            };
            self.add(change, ops);
        }
        let symbols = std::mem::take(&mut self.moved_symbols);
        if !symbols.is_empty() {
            self.add(Change::SymbolsMoved(self.first_names(&symbols)), symbols);
        }
    }

    fn first_names(&self, ops: &BTreeSet<OpIndex>) -> FirstNames {
        let distinct: IndexSet<&str> = ops
            .iter()
            .take(MOST_OPS_NAMED)
            .map(|op| display_name(self.left, *op))
            .collect();
        FirstNames {
            has_more: distinct.len() > MOST_NAMES,
            names: distinct
                .into_iter()
                .take(MOST_NAMES)
                .map(str::to_owned)
                .collect(),
        }
    }

    /// Recurses into the symbols, such as functions, that have units of their own.
    fn compare_symbols(&mut self) {
        for (&op, left_unit) in &self.left.symbol_units {
            let Some(partner) = self.pairing.partner_of(op) else {
                continue;
            };
            match self.right.symbol_units.get(&partner) {
                Some(right_unit) => compare(left_unit, right_unit, self.words, self.notes),
                None => self.add(Change::SymbolDiffers, [op]),
            }
        }
    }

    fn add(&mut self, change: Change, ops: impl IntoIterator<Item = OpIndex>) {
        let note = self.note(change, ops);
        self.notes.add(note);
    }

    /// A note that shows the lines of `ops`, which are on the left, and of their partners.
    fn note(&self, change: Change, ops: impl IntoIterator<Item = OpIndex>) -> Note {
        let lines_of = |op| LinePair {
            left: Some(self.left.op(op).line),
            right: self
                .pairing
                .partner_of(op)
                .map(|partner| self.right.op(partner).line),
        };
        Note {
            symbol: self.left.symbol.map(str::to_owned),
            ..Note::new(change, ops.into_iter().map(lines_of).collect())
        }
    }
}

/// How the user knows an op: by its symbol if it has one.
fn display_name<'u>(unit: &'u Unit<'_>, op: OpIndex) -> &'u str {
    let symbol = unit.symbol_units.get(&op).and_then(|inner| inner.symbol);
    symbol.unwrap_or(unit.name_of(op))
}
