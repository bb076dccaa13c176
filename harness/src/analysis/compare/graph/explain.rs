//! Compares two programs unit by unit, and puts the changes in the user's terms.

use std::collections::BTreeSet;

use super::inspect::{self, Change};
use super::pairing::{Pairing, pair, unordered_label};
use super::words::Words;
use super::{Effect, Unit};
use crate::analysis::compare::literal;
use crate::analysis::compare::notes::{Note, Notes, Sighting};
use crate::model::kind::Kind;

/// Adds to `notes` every difference between `left` and `right`, except for names and white space.
pub fn compare(left: &Unit<'_>, right: &Unit<'_>, words: &Words<'_>, notes: &mut Notes) {
    let pairing = pair(left, right, words);
    let explainer = Explainer {
        left,
        right,
        pairing: &pairing,
        words,
    };
    let mut moved = BTreeSet::new();
    let mut symbols = BTreeSet::new();
    for change in inspect::changes(left, right, &pairing) {
        match change {
            Change::Moved { op, past } if left.op(op).is_symbol && left.op(past).is_symbol => {
                symbols.extend([op, past])
            }
            Change::Moved { op, .. } if left.op(op).is_symbol => drop(symbols.insert(op)),
            Change::Moved { past, .. } if left.op(past).is_symbol => drop(symbols.insert(past)),
            Change::Moved { op, past } => moved.extend([op, past]),
            other => explainer.explain(&other, notes),
        }
    }
    explainer.reorder(Kind::OpOrder, &moved, notes);
    explainer.reorder(Kind::SymbolOrder, &symbols, notes);

    for (a, inner) in &left.inner {
        match pairing.partner[*a as usize].map(|b| right.inner.get(&b)) {
            Some(Some(other)) => compare(inner, other, words, notes),
            Some(None) => notes.add(explainer.note(Kind::Structure, "a symbol differs".into(), *a)),
            None => {}
        }
    }
}

struct Explainer<'e> {
    left: &'e Unit<'e>,
    right: &'e Unit<'e>,
    pairing: &'e Pairing,
    words: &'e Words<'e>,
}

impl Explainer<'_> {
    fn sighting(&self, a: u32) -> Sighting {
        let right = self.pairing.partner[a as usize].map(|b| self.right.op(b).line);
        Sighting {
            left: Some(self.left.op(a).line),
            right,
        }
    }

    fn note(&self, kind: Kind, message: String, a: u32) -> Note {
        Note {
            symbol: self.left.symbol.map(str::to_owned),
            ..Note::new(kind, message, self.sighting(a))
        }
    }

    /// How the user knows an op: by its symbol if it has one.
    fn title(unit: &Unit<'_>, index: u32) -> String {
        format!(
            "`{}`",
            unit.inner
                .get(&index)
                .and_then(|inner| inner.symbol)
                .unwrap_or(unit.name_of(index))
        )
    }

    fn explain(&self, change: &Change, notes: &mut Notes) {
        let title = |a: &u32| Self::title(self.left, *a);
        let structure =
            |a: &u32, what: &str| self.note(Kind::Structure, format!("{} {what}", title(a)), *a);
        let swapped = |kind, message, first: &u32, second: &u32| Note {
            sightings: vec![self.sighting(*first), self.sighting(*second)],
            is_reorder: true,
            ..self.note(kind, message, *first)
        };
        let note = match change {
            Change::Removed(a) => structure(a, "is on the left only"),
            Change::AddedOnRight(b) => Note {
                sightings: vec![Sighting {
                    left: None,
                    right: Some(self.right.op(*b).line),
                }],
                ..self.note(
                    Kind::Structure,
                    format!("{} is on the right only", Self::title(self.right, *b)),
                    0,
                )
            },
            Change::Reworded(a) => return self.reworded(*a, notes),
            Change::Rewired(a) => structure(a, "has other operands"),
            Change::Forwarded(a) => Note {
                follows_ports: self.left.op(*a).effect == Effect::Unknown,
                ..structure(a, "has its operands in another order")
            },
            Change::Rehoused(a) => structure(a, "is in another block"),
            Change::Commuted(a) => self.note(
                Kind::OperandOrder,
                format!("the operands of {} are swapped", title(a)),
                *a,
            ),
            Change::Ports(a) => {
                let owner = if *a == 0 {
                    String::new()
                } else {
                    format!(" of {}", title(a))
                };
                self.note(
                    Kind::ParameterOrder,
                    format!("the parameters{owner} are permuted, with their uses"),
                    *a,
                )
            }
            Change::Unpinned { first, second } => swapped(
                Kind::Structure,
                format!("{} and {} changed places", title(first), title(second)),
                first,
                second,
            ),
            Change::Conflict { first, second } => {
                let inside = [first, second]
                    .into_iter()
                    .flat_map(|op| *op..self.left.op(*op).end);
                notes.suspect(
                    inside
                        .filter(|op| self.left.op(*op).is_undeclared)
                        .map(|op| self.left.name_of(op)),
                );
                let message = format!(
                    "{} and {} changed places, and may conflict",
                    title(first),
                    title(second)
                );
                swapped(Kind::EffectOrder, message, first, second)
            }
            Change::Moved { .. } => return,
        };
        notes.add(note);
    }

    fn reworded(&self, a: u32, notes: &mut Notes) {
        let Some(b) = self.pairing.partner[a as usize] else {
            return;
        };
        let (ours, theirs) = (
            self.words.spell(self.left.words_of(a)),
            self.words.spell(self.right.words_of(b)),
        );
        let is_same_op = self.left.name_of(a) == self.right.name_of(b);
        match literal::compare(&ours, &theirs).filter(|found| is_same_op && !found.is_empty()) {
            Some(found) => found.into_iter().for_each(|each| {
                notes.add(Note {
                    clue: each.clue,
                    ..self.note(each.kind, each.message, a)
                })
            }),
            // Parameters that nothing uses leave no other trace of their order.
            None if a == 0
                && self.left.op(a).parameters > 1
                && unordered_label(self.left, a) == unordered_label(self.right, b) =>
            {
                self.explain(&Change::Ports(a), notes)
            }
            None => {
                let message = format!("{} is written differently", Self::title(self.left, a));
                notes.add(self.note(Kind::Structure, message, a));
            }
        }
    }

    fn reorder(&self, kind: Kind, ops: &BTreeSet<u32>, notes: &mut Notes) {
        let Some(first) = ops.first() else { return };
        let names: indexmap::IndexSet<String> = ops
            .iter()
            .take(1000)
            .map(|op| Self::title(self.left, *op))
            .collect();
        let names = crate::base::text::list(names.iter().take(4))
            + if names.len() > 4 { ", …" } else { "" };
        let message = match (kind, ops.len()) {
            (Kind::SymbolOrder, _) => format!("symbols changed places ({names})"),
            (_, 2) => format!("two independent ops changed places ({names})"),
            (_, count) => format!("{count} independent ops changed places ({names})"),
        };
        notes.add(Note {
            sightings: ops.iter().map(|op| self.sighting(*op)).collect(),
            is_reorder: true,
            ..self.note(kind, message, *first)
        });
    }
}
