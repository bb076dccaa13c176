//! An MLIR unit while it is being built: its names in scope, and at the end its memory accesses.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};

use crate::analysis::compare::effects::{Role, Semantics};
use crate::analysis::compare::graph::{Access, Effect, Place, Unit, Value, extend};
use crate::model::policy::Declared;

/// The names that one region defines. A region's values can be used before their definition.
#[derive(Default)]
pub struct Scope<'a> {
    /// The first value of each name, and how many results the name covers.
    pub values: HashMap<&'a str, (Value, u32)>,
    pub blocks: HashMap<&'a str, usize>,
}

/// One unit while it is being built.
#[derive(Default)]
pub struct Builder<'a> {
    pub unit: Unit<'a>,
    pub scopes: Vec<Scope<'a>>,
    /// By the index of each op name.
    semantics: Vec<Semantics>,
}

impl<'a> Builder<'a> {
    pub fn name(&mut self, name: Cow<'a, str>, declared: &Declared) -> u32 {
        let (index, is_new) = self.unit.names.insert_full(name);
        if is_new {
            self.semantics.push(declared.op(&self.unit.names[index]));
        }
        index as u32
    }

    pub fn semantics_of(&self, op: u32) -> Semantics {
        self.semantics[self.unit.op(op).name as usize]
    }

    pub fn look_up(&self, name: &str) -> Option<(Value, u32)> {
        self.scopes
            .iter()
            .rev()
            .find_map(|scope| scope.values.get(name))
            .copied()
    }

    /// Works out which memory each load and store reaches, now that every use is known.
    pub fn finish(mut self) -> Unit<'a> {
        let is_buffer = |value: &Value| {
            !value.is_parameter && self.semantics_of(value.op).role == Role::Allocates
        };
        let mut escaped = HashSet::default();
        let mut accesses = Vec::new();
        for index in self.unit.indexes() {
            let Semantics { reads, writes, .. } = self.semantics_of(index);
            let operands = self.unit.operands_of(index);
            let is_plain = self.unit.op(index).effect == Effect::None;
            let leaks = |position: &usize| !is_plain || ![reads, writes].contains(&Some(*position));
            escaped.extend(
                (0..operands.len())
                    .filter(leaks)
                    .map(|position| operands[position])
                    .filter(is_buffer),
            );
            for (position, writes) in [(reads, false), (writes, true)] {
                accesses.extend(position.map(|position| {
                    (
                        index,
                        operands.get(position).copied().filter(is_buffer),
                        writes,
                    )
                }));
            }
        }
        for group in accesses.chunk_by(|a, b| a.0 == b.0) {
            let access = |(_, buffer, writes): &(u32, Option<Value>, bool)| Access {
                place: buffer.map_or(Place::Shared, |value| Place::Buffer {
                    value,
                    escapes: escaped.contains(&value),
                }),
                writes: *writes,
            };
            self.unit.ops[group[0].0 as usize].accesses =
                extend(&mut self.unit.accesses, group.iter().map(access));
        }
        self.unit
    }
}
