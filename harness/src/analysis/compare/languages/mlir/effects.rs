//! Says what each MLIR op does to memory and control flow, from `effects.yaml` and from the ops
//! that the user has declared pure or commutative.
//!
//! That decides whether two outputs with their ops in different orders are equivalent.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use serde::Deserialize;

use crate::model::policy::Declared;

/// The section of `effects.yaml` that lists an op.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// Neither in the table nor declared pure by the user, so it may do anything.
    #[default]
    Undeclared,
    Pure,
    /// Pure if it returns tensors and takes no buffer.
    PureOnTensors,
    /// It can trap, as a division can, so it must not pass an op that may not return.
    Traps,
    Allocates,
    /// It reads or writes one of its operands.
    Memory,
    /// Known to have any effect, so that the user is not advised to declare it pure.
    Effects,
    Terminator,
    /// It defines a name, as a function does.
    Symbol,
    /// Its body is a list of symbols.
    Module,
}

#[derive(Clone, Copy, Default)]
pub struct Semantics {
    pub role: Role,
    /// The position of the operand that is the memory which it reads.
    pub reads: Option<usize>,
    /// Likewise, of the memory which it writes.
    pub writes: Option<usize>,
    pub is_commutative: bool,
}

pub fn semantics(op: &str, declared: &Declared) -> Semantics {
    let mut semantics = TABLE.get(op).copied().unwrap_or_default();
    // What the table knows of an op stands: `memref.*` cannot make a store pure.
    if semantics.role == Role::Undeclared && declared.is_pure(op) {
        semantics.role = Role::Pure;
    }
    semantics.is_commutative |= declared.is_commutative(op);
    semantics
}

/// For each dialect, its ops.
type Names = BTreeMap<String, Vec<String>>;
/// For each dialect, its ops with the position of an operand.
type Positions = BTreeMap<String, BTreeMap<String, usize>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Sections {
    pure: Names,
    pure_on_tensors: Names,
    traps: Names,
    allocates: Names,
    reads: Positions,
    writes: Positions,
    effects: Names,
    terminators: Names,
    symbols: Names,
    modules: Names,
    commutative: Names,
}

static TABLE: LazyLock<HashMap<String, Semantics>> = LazyLock::new(load_table);

fn load_table() -> HashMap<String, Semantics> {
    let sections: Sections =
        serde_saphyr::from_str(include_str!("effects.yaml")).expect("the embedded table");
    let mut table: HashMap<String, Semantics> = HashMap::new();
    for (names, role) in [
        (sections.pure, Role::Pure),
        (sections.pure_on_tensors, Role::PureOnTensors),
        (sections.traps, Role::Traps),
        (sections.allocates, Role::Allocates),
        (sections.effects, Role::Effects),
        (sections.terminators, Role::Terminator),
        (sections.symbols, Role::Symbol),
        (sections.modules, Role::Module),
    ] {
        for op in full_names(names) {
            table.entry(op).or_default().role = role;
        }
    }
    for op in full_names(sections.commutative) {
        table.entry(op).or_default().is_commutative = true;
    }
    for (op, position) in full_names_with_positions(sections.reads) {
        let semantics = table.entry(op).or_default();
        semantics.role = Role::Memory;
        semantics.reads = Some(position);
    }
    for (op, position) in full_names_with_positions(sections.writes) {
        let semantics = table.entry(op).or_default();
        semantics.role = Role::Memory;
        semantics.writes = Some(position);
    }
    table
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
