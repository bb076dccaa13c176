//! An MLIR unit while it is being built: its names in scope, and at the end its memory accesses.
//!
//! A unit is the dataflow graph of one file or function, by which two outputs are compared. The
//! accesses decide which loads and stores may change places.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};

use super::effects::{self, Role, Semantics};
use crate::analysis::compare::graph::{Access, Effect, OpIndex, Place, Unit, Value, append};
use crate::model::policy::Declared;

/// The names that one region defines. A region's values can be used before their definition.
#[derive(Default)]
pub struct Scope<'a> {
    pub values: HashMap<&'a str, Binding>,
    /// Each label's position in the region.
    pub blocks: HashMap<&'a str, usize>,
}

/// The values that one name stands for: several, in the case of `%name:2`.
#[derive(Clone, Copy)]
pub struct Binding {
    pub first: Value,
    pub count: u32,
}

#[derive(Default)]
pub struct Builder<'a> {
    pub unit: Unit<'a>,
    /// The innermost is last.
    pub scopes: Vec<Scope<'a>>,
    /// What each kind of op does, indexed like `unit.names`.
    semantics: Vec<Semantics>,
}

impl<'a> Builder<'a> {
    pub fn intern_name(&mut self, name: Cow<'a, str>, declared: &Declared) -> u32 {
        let index = self.unit.intern_name(name);
        let is_new = index as usize == self.semantics.len();
        if is_new {
            let name = &self.unit.names[index as usize];
            self.semantics.push(effects::semantics(name, declared));
        }
        index
    }

    pub fn semantics_of(&self, op: OpIndex) -> Semantics {
        self.semantics[self.unit.op(op).name as usize]
    }

    pub fn look_up(&self, name: &str) -> Option<Binding> {
        self.scopes
            .iter()
            .rev()
            .find_map(|scope| scope.values.get(name))
            .copied()
    }

    /// Works out which memory each load and store reaches, now that every use is known.
    pub fn finish(mut self) -> Unit<'a> {
        let escaped = self.escaped_buffers();
        for op in self.unit.indexes() {
            let Semantics { reads, writes, .. } = self.semantics_of(op);
            let place_of = |position| self.place_of_operand(op, position, &escaped);
            let read = reads.map(|position| Access {
                place: place_of(position),
                writes: false,
            });
            let write = writes.map(|position| Access {
                place: place_of(position),
                writes: true,
            });
            self.unit.ops[op as usize].accesses =
                append(&mut self.unit.accesses, [read, write].into_iter().flatten());
        }
        self.unit
    }

    /// The buffers that other memory may alias: those that are used as anything but the memory of a
    /// plain load or store.
    fn escaped_buffers(&self) -> HashSet<Value> {
        let mut escaped = HashSet::default();
        for op in self.unit.indexes() {
            let Semantics { reads, writes, .. } = self.semantics_of(op);
            let is_plain = self.unit.op(op).effect == Effect::None;
            for (position, value) in self.unit.operands_of(op).iter().enumerate() {
                let is_only_accessed = is_plain && [reads, writes].contains(&Some(position));
                if !is_only_accessed && self.is_buffer(*value) {
                    escaped.insert(*value);
                }
            }
        }
        escaped
    }

    fn place_of_operand(&self, op: OpIndex, position: usize, escaped: &HashSet<Value>) -> Place {
        match self.unit.operands_of(op).get(position) {
            Some(&value) if self.is_buffer(value) => Place::Buffer {
                value,
                escapes: escaped.contains(&value),
            },
            _ => Place::Shared,
        }
    }

    fn is_buffer(&self, value: Value) -> bool {
        !value.is_parameter && self.semantics_of(value.op).role == Role::Allocates
    }
}
