//! Says what each MLIR op does to memory and control flow: from the shipped tables, from the project's
//! `.td` files, and from the ops that the user has declared pure or commutative.
//!
//! That decides whether two outputs with their ops in different orders are equivalent.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use serde::Deserialize;

use crate::model::dialect::{Effects, OpDefinition};
use crate::model::policy::Declared;

/// An op's class. Most are sections of the tables.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// Nothing says what it does, so it may do anything.
    #[default]
    Undeclared,
    Pure,
    /// Pure if it returns tensors and takes no buffer.
    PureOnTensors,
    /// It can trap, as a division can, so it must not pass an op that may not return.
    Traps,
    Allocates,
    /// It reads or writes memory.
    Memory,
    /// Known to have any effect, so that the user is not advised to declare it pure.
    Effects,
    /// A piece of hardware, whose place in a graph region means nothing.
    Concurrent,
    /// Text for the output, which later text may depend on.
    Verbatim,
    Terminator,
    /// It defines a name, as a function does.
    Symbol,
    /// Its body is a list of symbols.
    Module,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Memory {
    /// The operand at this position.
    Operand(usize),
    /// A project's op may print its operands in any order, so it is not known which one is meant.
    Any,
}

#[derive(Clone, Copy, Default)]
pub struct Semantics {
    pub role: Role,
    pub reads: Option<Memory>,
    pub writes: Option<Memory>,
    pub is_commutative: bool,
    pub has_graph_regions: bool,
    /// The project's `.td` files define it.
    pub is_defined_by_project: bool,
    /// Its dialect is part of MLIR, where the name of a value never means anything.
    pub is_upstream: bool,
}

pub fn semantics(op: &str, declared: &Declared) -> Semantics {
    let mut semantics = TABLE.ops.get(op).copied().unwrap_or_default();
    // What the tables know of an op stands: `memref.*` cannot make a store pure.
    if semantics.role == Role::Undeclared {
        if let Some(definition) = declared.definitions.get(op) {
            semantics = of_definition(definition);
        }
        let is_structural = matches!(
            semantics.role,
            Role::Terminator | Role::Symbol | Role::Module
        );
        if declared.is_pure(op) {
            (semantics.reads, semantics.writes) = (None, None);
            if !is_structural {
                semantics.role = Role::Pure;
            }
        }
    }
    semantics.is_commutative |= declared.is_commutative(op);
    semantics.is_upstream = op
        .split_once('.')
        .is_none_or(|(dialect, _)| TABLE.upstream_dialects.contains(dialect));
    semantics
}

fn of_definition(definition: &OpDefinition) -> Semantics {
    let mut semantics = Semantics {
        is_commutative: definition.is_commutative,
        has_graph_regions: definition.has_graph_regions,
        is_defined_by_project: true,
        ..Semantics::default()
    };
    semantics.role = if definition.is_terminator {
        Role::Terminator
    } else if definition.is_symbol_table {
        Role::Module
    } else if definition.is_symbol {
        Role::Symbol
    } else {
        match definition.effects {
            Effects::Unknown => Role::Undeclared,
            Effects::None => Role::Pure,
            Effects::MayTrap | Effects::Allocates => Role::Traps,
            Effects::Reads | Effects::Writes => Role::Memory,
        }
    };
    match definition.effects {
        Effects::Reads => semantics.reads = Some(Memory::Any),
        Effects::Writes => semantics.writes = Some(Memory::Any),
        // Its place is fixed anyway, but what holds it must not pass for pure.
        Effects::Unknown if definition.is_terminator => semantics.writes = Some(Memory::Any),
        _ => {}
    }
    semantics
}

/// For each dialect, its ops.
type Names = BTreeMap<String, Vec<String>>;
/// For each dialect, its ops with the position of an operand.
type Positions = BTreeMap<String, BTreeMap<String, usize>>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Sections {
    upstream_dialects: Vec<String>,
    pure: Names,
    pure_on_tensors: Names,
    traps: Names,
    allocates: Names,
    reads: Positions,
    writes: Positions,
    effects: Names,
    concurrent: Names,
    verbatim: Names,
    terminators: Names,
    symbols: Names,
    modules: Names,
    graph_regions: Names,
    commutative: Names,
}

#[derive(Default)]
struct Table {
    ops: HashMap<String, Semantics>,
    upstream_dialects: HashSet<String>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table::default();
    for text in [include_str!("effects.yaml"), include_str!("circt.yaml")] {
        table.add(serde_saphyr::from_str(text).expect("an embedded table"));
    }
    table
});

impl Table {
    fn add(&mut self, sections: Sections) {
        self.upstream_dialects.extend(sections.upstream_dialects);
        for (names, role) in [
            (sections.pure, Role::Pure),
            (sections.pure_on_tensors, Role::PureOnTensors),
            (sections.traps, Role::Traps),
            (sections.allocates, Role::Allocates),
            (sections.effects, Role::Effects),
            (sections.concurrent, Role::Concurrent),
            (sections.verbatim, Role::Verbatim),
            (sections.terminators, Role::Terminator),
            (sections.symbols, Role::Symbol),
            (sections.modules, Role::Module),
        ] {
            for op in full_names(names) {
                self.ops.entry(op).or_default().role = role;
            }
        }
        for op in full_names(sections.graph_regions) {
            self.ops.entry(op).or_default().has_graph_regions = true;
        }
        for op in full_names(sections.commutative) {
            self.ops.entry(op).or_default().is_commutative = true;
        }
        for (op, position) in full_names_with_positions(sections.reads) {
            let semantics = self.ops.entry(op).or_default();
            semantics.role = Role::Memory;
            semantics.reads = Some(Memory::Operand(position));
        }
        for (op, position) in full_names_with_positions(sections.writes) {
            let semantics = self.ops.entry(op).or_default();
            semantics.role = Role::Memory;
            semantics.writes = Some(Memory::Operand(position));
        }
    }
}

fn full_names(dialects: Names) -> Vec<String> {
    let mut names = Vec::new();
    for (dialect, ops) in dialects {
        names.extend(ops.iter().map(|op| format!("{dialect}.{op}")));
    }
    names
}

fn full_names_with_positions(dialects: Positions) -> Vec<(String, usize)> {
    let mut names = Vec::new();
    for (dialect, ops) in dialects {
        for (op, position) in ops {
            names.push((format!("{dialect}.{op}"), position));
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_user_can_declare_only_what_the_table_does_not_know() {
        let declared = Declared {
            pure: ["memref.*", "acme.mac"].map(String::from).to_vec(),
            ..Declared::default()
        };
        for (op, expected) in [
            ("memref.store", Role::Memory),
            ("memref.novel", Role::Pure),
            ("acme.mac", Role::Pure),
            ("acme.mac2", Role::Undeclared),
        ] {
            assert_eq!(semantics(op, &declared).role, expected, "{op}");
        }
    }
}
