//! Compares two programs unit by unit, and turns the mismatches into notes that name the ops.
//!
//! A unit is the dataflow graph of one file or function. A mismatch is what `inspect` finds between
//! two paired units, in terms of op indexes. A note is one change for the report, with the lines
//! that show it.

use super::aliases::AliasLines;
use super::echoes::without_echoes;
use super::inspect::{Mismatch, Pairing};
use super::op::{Forwards, OpIndex, ROOT};
use super::pairing::Inspected;
use super::unit::Unit;
use super::words::Words;
use super::{labels, pairing};
use crate::analysis::compare::alignment::LinePair;
use crate::analysis::compare::literal;
use crate::analysis::compare::notes::{Note, Notes};
use crate::model::difference::{Change, FirstNames};

/// Adds to `notes` every difference between `left` and `right`, except for names and white space.
pub fn compare(left: &Unit<'_>, right: &Unit<'_>, words: &Words<'_>, notes: &mut Notes) {
    let aliases = AliasLines::new([left, right], words);
    compare_units(left, right, &aliases, words, notes);
}

fn compare_units(
    left: &Unit<'_>,
    right: &Unit<'_>,
    aliases: &AliasLines<'_>,
    words: &Words<'_>,
    notes: &mut Notes,
) {
    let Inspected {
        pairing,
        mismatches,
    } = pairing::propose(left, right, words);
    let mut explainer = Explainer {
        left,
        right,
        pairing: &pairing,
        aliases,
        words,
        notes,
        moved_ops: Vec::new(),
        moved_symbols: Vec::new(),
    };
    for mismatch in without_echoes(left, right, &pairing, mismatches) {
        explainer.explain(mismatch);
    }
    explainer.note_moves();
    explainer.compare_symbols();
}

struct Explainer<'e> {
    left: &'e Unit<'e>,
    right: &'e Unit<'e>,
    pairing: &'e Pairing,
    aliases: &'e AliasLines<'e>,
    words: &'e Words<'e>,
    notes: &'e mut Notes,
    /// Legal moves are gathered, and make one note for ops and one for symbols.
    moved_ops: Vec<OpIndex>,
    moved_symbols: Vec<OpIndex>,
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
            Mismatch::OtherOperands(op) => {
                let mut note = self.note(Change::OtherOperands { op: name(op) }, [op]);
                note.may_follow_parameters = self.takes_permuted_results(op);
                self.notes.add(note);
            }
            Mismatch::OperandsPermuted(op) => {
                let mut note = self.note(Change::OperandsPermuted { op: name(op) }, [op]);
                note.may_follow_parameters = left.op(op).forwards == Forwards::ToCallee;
                self.notes.add(note);
            }
            Mismatch::Commuted(op) => {
                let mut note = self.note_with_aliases(Change::Commuted { op: name(op) }, op);
                note.may_follow_parameters =
                    left.op(left.whole_op_of(op)).forwards != Forwards::Nowhere;
                self.notes.add(note);
            }
            Mismatch::ParametersPermuted(op) => {
                let owner = (!self.is_symbol(op)).then(|| name(op));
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
        note.symbol = self.right.symbol_around(op).map(str::to_owned);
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
        let mut changes = self.changed_literals(op, partner);
        let mut may_follow_parameters = false;
        if changes.is_empty() {
            let name = display_name(self.left, op).to_owned();
            let is_permuted = self.are_words_permuted(op);
            // Parameters that nothing uses leave no other trace of their order.
            if is_permuted && self.is_symbol(op) {
                changes.push(Change::ParametersPermuted { owner: None });
            } else {
                may_follow_parameters =
                    is_permuted && self.left.op(op).forwards != Forwards::Nowhere;
                changes.push(Change::OtherText { op: name });
            }
        }
        for change in changes {
            let mut note = self.note_with_aliases(change, op);
            note.may_follow_parameters = may_follow_parameters;
            self.notes.add(note);
        }
    }

    /// Whether the op is a function or a module with a signature.
    fn is_symbol(&self, op: OpIndex) -> bool {
        op == ROOT || (self.left.op(op).is_symbol && self.left.op(op).parameters > 0)
    }

    /// Whether the op's partner has the same words in another order.
    fn are_words_permuted(&self, op: OpIndex) -> bool {
        self.pairing.partner_of(op).is_some_and(|partner| {
            self.left.words_of(op) != self.right.words_of(partner)
                && labels::unordered(self.left, op) == labels::unordered(self.right, partner)
        })
    }

    /// Whether the op differs only in which results it takes of calls or instances that list them in
    /// another order.
    fn takes_permuted_results(&self, op: OpIndex) -> bool {
        let Some(partner) = self.pairing.partner_of(op) else {
            return false;
        };
        let (left, right) = (self.left.operands_of(op), self.right.operands_of(partner));
        left.len() == right.len()
            && left.iter().zip(right).all(|(a, b)| {
                let is_call = self.left.op(a.op).forwards == Forwards::ToCallee;
                self.pairing.partner_of(a.op) == Some(b.op)
                    && (a.slot == b.slot || (is_call && self.are_words_permuted(a.op)))
            })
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
        for moved in [&mut self.moved_ops, &mut self.moved_symbols] {
            moved.sort_unstable();
            moved.dedup();
        }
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

    fn first_names(&self, ops: &[OpIndex]) -> FirstNames {
        FirstNames::of(ops.iter().map(|op| display_name(self.left, *op)))
    }

    /// Recurses into the symbols, such as functions, that have units of their own.
    fn compare_symbols(&mut self) {
        for (&op, left_unit) in &self.left.symbol_units {
            let Some(partner) = self.pairing.partner_of(op) else {
                continue;
            };
            match self.right.symbol_units.get(&partner) {
                Some(right_unit) => {
                    compare_units(left_unit, right_unit, self.aliases, self.words, self.notes);
                }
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
        let mut ops = ops.into_iter().peekable();
        let symbol = match (&change, ops.peek()) {
            (Change::SymbolsMoved(_), _) | (_, None) => self.left.symbol,
            (_, Some(first)) => self.left.symbol_around(*first),
        };
        Note {
            symbol: symbol.map(str::to_owned),
            ..Note::new(change, ops.map(lines_of).collect())
        }
    }

    /// A note that shows, before the op, the definitions of the aliases in which it differs.
    fn note_with_aliases(&self, change: Change, op: OpIndex) -> Note {
        let mut note = self.note(change, [op]);
        if let Some(partner) = self.pairing.partner_of(op) {
            let (left, right) = (self.left.words_of(op), self.right.words_of(partner));
            note.lines.splice(..0, self.aliases.differing(left, right));
        }
        note
    }
}

/// How the user knows an op: by its symbol if it has one.
fn display_name<'u>(unit: &'u Unit<'_>, op: OpIndex) -> &'u str {
    let symbol = unit.symbol_units.get(&op).and_then(|inner| inner.symbol);
    symbol.unwrap_or(unit.name_of(op))
}
