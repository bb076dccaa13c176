//! An MLIR unit while it is being built: its names in scope, and at the end its memory accesses.
//!
//! A unit is the dataflow graph of one file or function, by which two outputs are compared. The
//! accesses decide which loads and stores may change places.

use foldhash::{HashMap, HashSet};

use super::effects::{Memory, Role, Semantics};
use super::scope::{Binding, Scope};
use super::survey::Survey;
use crate::analysis::compare::graph::{Access, Effect, OpIndex, Place, Unit, Value, append};

pub struct Builder<'a, 'c> {
    survey: &'c Survey<'a>,
    pub unit: Unit<'a>,
    /// The innermost is last.
    pub scopes: Vec<Scope<'a>>,
    /// The names of the outputs, if the unit is a `hw.module`.
    pub output_names: Vec<&'a str>,
    /// For each of the survey's op types that the unit has, its index in `unit.names`.
    name_indexes: HashMap<u32, u32>,
    /// What each kind of op does, indexed like `unit.names`.
    semantics: Vec<Semantics>,
}

impl<'a, 'c> Builder<'a, 'c> {
    pub fn new(survey: &'c Survey<'a>) -> Self {
        Self {
            survey,
            unit: Unit::default(),
            scopes: Vec::new(),
            output_names: Vec::new(),
            name_indexes: HashMap::default(),
            semantics: Vec::new(),
        }
    }

    /// The index in `unit.names` of one of the survey's op types.
    pub fn intern_name(&mut self, op_type: u32) -> u32 {
        *self.name_indexes.entry(op_type).or_insert_with(|| {
            let op_type = &self.survey.op_types[op_type as usize];
            self.semantics.push(op_type.semantics);
            self.unit.intern_name(op_type.name.clone())
        })
    }

    pub fn semantics_of(&self, op: OpIndex) -> Semantics {
        self.semantics[self.unit.op(op).name as usize]
    }

    pub fn look_up(&self, name: &str) -> Option<Binding> {
        self.scopes.iter().rev().find_map(|scope| scope.get(name))
    }

    /// Works out which memory each load and store reaches, now that every use is known.
    pub fn finish(mut self) -> Unit<'a> {
        let escaped = self.escaped_buffers();
        for op in self.unit.indexes() {
            if self.survey.becomes_cpp && self.reads_cpp_variable(op) {
                let op = self.unit.op_mut(op);
                op.effect = op.effect.max(Effect::Guarded);
            }
            let Semantics { reads, writes, .. } = self.semantics_of(op);
            if reads.is_none() && writes.is_none() {
                continue;
            }
            let read = reads.map(|memory| Access::read(self.place_of(op, memory, &escaped)));
            let write = writes.map(|memory| Access::write(self.place_of(op, memory, &escaped)));
            self.unit.op_mut(op).accesses =
                append(&mut self.unit.accesses, [read, write].into_iter().flatten());
        }
        self.unit
    }

    /// In EmitC, a value such as that of `emitc.variable` changes when it is assigned to.
    fn reads_cpp_variable(&self, op: OpIndex) -> bool {
        self.unit.operands_of(op).iter().any(|value| {
            let source = self.unit.name_of(value.op);
            source.starts_with("emitc.") && source != "emitc.constant"
        })
    }

    /// The buffers that other memory may alias: those that are used as anything but the memory of a
    /// plain load or store.
    fn escaped_buffers(&self) -> HashSet<Value> {
        let mut escaped = HashSet::default();
        if !self.semantics.iter().any(|op| op.role == Role::Allocates) {
            return escaped;
        }
        for op in self.unit.indexes() {
            let Semantics { reads, writes, .. } = self.semantics_of(op);
            let is_plain = self.unit.op(op).effect == Effect::None;
            for (position, value) in self.unit.operands_of(op).iter().enumerate() {
                let is_only_accessed =
                    is_plain && [reads, writes].contains(&Some(Memory::Operand(position)));
                if !is_only_accessed && self.is_buffer(*value) {
                    escaped.insert(*value);
                }
            }
        }
        escaped
    }

    fn place_of(&self, op: OpIndex, memory: Memory, escaped: &HashSet<Value>) -> Place {
        let Memory::Operand(position) = memory else {
            return Place::Shared;
        };
        match self.unit.operands_of(op).get(position) {
            Some(&value) if self.is_buffer(value) => Place::Buffer {
                number: value.op,
                escapes: escaped.contains(&value),
            },
            _ => Place::Shared,
        }
    }

    fn is_buffer(&self, value: Value) -> bool {
        !value.is_parameter && self.semantics_of(value.op).role == Role::Allocates
    }
}
