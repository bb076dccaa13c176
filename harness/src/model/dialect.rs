//! What a project's `.td` files say about its own MLIR ops, as far as comparing outputs needs it.

use std::collections::BTreeMap;

/// By full name, such as `acme.mac`.
pub type OpDefinitions = BTreeMap<String, OpDefinition>;

/// Adds `more` to `all`. Nothing is known of an op that has two different definitions.
pub fn add_definitions(all: &mut OpDefinitions, more: OpDefinitions) {
    for (name, definition) in more {
        let known = all.entry(name).or_insert(definition);
        if *known != definition {
            *known = OpDefinition::default();
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct OpDefinition {
    pub effects: Effects,
    pub is_commutative: bool,
    pub is_terminator: bool,
    /// It defines a name, as a function does.
    pub is_symbol: bool,
    /// Its body is a list of symbols, as a module's is.
    pub is_symbol_table: bool,
    /// In all its regions, a value may be used before it is defined.
    pub has_graph_regions: bool,
}

/// What an op itself does. The ops in its regions add their own effects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Effects {
    /// The definition does not say, or leaves it to C++.
    #[default]
    Unknown,
    /// It touches no memory, and may be executed speculatively.
    None,
    /// It touches no memory, but may trap.
    MayTrap,
    Reads,
    /// It writes or frees memory, and may read it too.
    Writes,
    /// It only allocates memory.
    Allocates,
}
