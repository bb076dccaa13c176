//! The table of what ops do: `effects.yaml`, and what the user adds to it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::LazyLock;

use serde::Deserialize;

use crate::model::policy::Declared;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Role {
    /// Not in the table.
    #[default]
    Undeclared,
    Pure,
    PureOnTensors,
    Traps,
    Allocates,
    Memory,
    Effects,
    Terminator,
    Symbol,
    Module,
}

#[derive(Clone, Copy, Default)]
pub struct Semantics {
    pub role: Role,
    pub reads: Option<usize>,
    pub writes: Option<usize>,
    pub commutative: bool,
}

type Names = BTreeMap<String, Vec<String>>;
type Positions = BTreeMap<String, BTreeMap<String, usize>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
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
    cpp_functions: HashSet<String>,
    cpp_types: HashSet<String>,
}

struct Table {
    ops: HashMap<String, Semantics>,
    cpp_functions: HashSet<String>,
    cpp_types: HashSet<String>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let file: File =
        serde_saphyr::from_str(include_str!("effects.yaml")).expect("the embedded table");
    let full_names = |names: Names| {
        names
            .into_iter()
            .flat_map(|(dialect, ops)| ops.into_iter().map(move |op| format!("{dialect}.{op}")))
    };
    let mut ops: HashMap<String, Semantics> = HashMap::new();
    for (names, role) in [
        (file.pure, Role::Pure),
        (file.pure_on_tensors, Role::PureOnTensors),
        (file.traps, Role::Traps),
        (file.allocates, Role::Allocates),
        (file.effects, Role::Effects),
        (file.terminators, Role::Terminator),
        (file.symbols, Role::Symbol),
        (file.modules, Role::Module),
    ] {
        full_names(names).for_each(|name| ops.entry(name).or_default().role = role);
    }
    full_names(file.commutative).for_each(|name| ops.entry(name).or_default().commutative = true);
    for (positions, writes) in [(file.reads, false), (file.writes, true)] {
        for (dialect, op, position) in positions
            .iter()
            .flat_map(|(dialect, ops)| ops.iter().map(move |(op, at)| (dialect, op, at)))
        {
            let semantics = ops.entry(format!("{dialect}.{op}")).or_default();
            semantics.role = Role::Memory;
            *if writes {
                &mut semantics.writes
            } else {
                &mut semantics.reads
            } = Some(*position);
        }
    }
    Table {
        ops,
        cpp_functions: file.cpp_functions,
        cpp_types: file.cpp_types,
    }
});

fn lists(patterns: &[String], name: &str) -> bool {
    patterns.iter().any(|pattern| {
        pattern
            .strip_suffix('*')
            .map_or(pattern == name, |prefix| name.starts_with(prefix))
    })
}

impl Declared {
    /// Whether `name` can stand in either list.
    pub fn is_valid_name(name: &str) -> bool {
        pattern!(r"^[\w$]+((\.|::)[\w$]+)*(\.\*)?$").is_match(name)
    }

    /// What the table knows of an op stands: `memref.*` cannot make a store pure.
    pub fn op(&self, name: &str) -> Semantics {
        let mut semantics = TABLE.ops.get(name).copied().unwrap_or_default();
        if semantics.role == Role::Undeclared && lists(&self.pure, name) {
            semantics.role = Role::Pure;
        }
        semantics.commutative |= lists(&self.commutative, name);
        semantics
    }

    pub fn is_pure_function(&self, name: &str) -> bool {
        lists(&self.pure, name)
    }
}

pub fn is_library_function(name: &str) -> bool {
    TABLE.cpp_functions.contains(name)
}

pub fn is_value_type(name: &str) -> bool {
    TABLE.cpp_types.contains(name)
}
