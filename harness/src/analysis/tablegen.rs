//! Finds the definitions of MLIR ops among the records that `llvm-tblgen --dump-json` prints.

use serde_json::Value;

use crate::model::dialect::{Effects, OpDefinition, OpDefinitions, add_definitions};

pub fn op_definitions(records: &Value) -> OpDefinitions {
    let mut definitions = OpDefinitions::new();
    for name in list(&records["!instanceof"]["Op"]) {
        let op = &records[name.as_str().unwrap_or_default()];
        let dialect = &record(records, &op["opDialect"])["name"];
        if let (Some(dialect), Some(mnemonic)) = (dialect.as_str(), op["opName"].as_str()) {
            let one = [(format!("{dialect}.{mnemonic}"), definition(records, op))];
            add_definitions(&mut definitions, one.into());
        }
    }
    definitions
}

fn definition(records: &Value, op: &Value) -> OpDefinition {
    let traits = all_traits(records, op);
    let has = |name: &str| traits.iter().any(|one| cpp_name(one) == name);
    // `getRegionKind` is C++, and is usually written out in the definition.
    let cpp = op["extraClassDeclaration"].as_str().unwrap_or_default();
    let says_graph = has("RegionKindInterface")
        && pattern!(r"getRegionKind\s*\([^)]*\)\s*\{\s*return\s+[\w:]*RegionKind::Graph\s*;\s*\}")
            .is_match(cpp);
    OpDefinition {
        effects: effects(records, op, &traits),
        is_commutative: has("IsCommutative"),
        is_terminator: has("IsTerminator"),
        is_symbol: has("SymbolOpInterface"),
        is_symbol_table: has("SymbolTable"),
        has_graph_regions: has("HasOnlyGraphRegion") || says_graph,
    }
}

/// With the contents of lists such as `Pure`, and the bases of interfaces.
fn all_traits<'r>(records: &'r Value, op: &'r Value) -> Vec<&'r Value> {
    let mut traits: Vec<&Value> = Vec::new();
    let mut pending: Vec<&Value> = list(&op["traits"]).iter().collect();
    while let Some(reference) = pending.pop() {
        let one = record(records, reference);
        if !traits.iter().any(|seen| std::ptr::eq(*seen, one)) {
            pending.extend(
                list(&one["traits"])
                    .iter()
                    .chain(list(&one["baseInterfaces"])),
            );
            traits.push(one);
        }
    }
    traits
}

/// The name of the trait's or the interface's class, without its namespace.
fn cpp_name(one: &Value) -> &str {
    let name = one["trait"]
        .as_str()
        .unwrap_or_default()
        .trim_end_matches("::Trait");
    name.rsplit("::").next().unwrap_or(name)
}

fn effects(records: &Value, op: &Value, traits: &[&Value]) -> Effects {
    let has = |name: &str| traits.iter().any(|one| cpp_name(one) == name);
    let mut is_declared = has("HasRecursiveMemoryEffects") || has("HasRecursiveSideEffects");
    let mut listed: Vec<&Value> = Vec::new();
    for one in traits
        .iter()
        .filter(|one| cpp_name(one) == "MemoryEffectOpInterface")
    {
        // Without a list of effects, the op says them in C++.
        let Some(effects) = one["effects"].as_array() else {
            return Effects::Unknown;
        };
        is_declared = true;
        listed.extend(effects);
    }
    // As in `Arg<AnyMemRef, "", [MemRead]>`.
    for argument in list(&op["arguments"]["args"])
        .iter()
        .chain(list(&op["results"]["args"]))
    {
        listed.extend(list(&record(records, &argument[0])["decorators"]));
    }

    let mut names = Vec::new();
    for effect in listed
        .into_iter()
        .map(|reference| record(records, reference))
    {
        match effect["effect"].as_str() {
            Some(name)
                if effect["baseEffectName"]
                    .as_str()
                    .is_some_and(|base| base.contains("MemoryEffects")) =>
            {
                names.push(name.rsplit("::").next().unwrap_or(name));
            }
            Some(_) => return Effects::Unknown,
            None => {}
        }
    }
    if names
        .iter()
        .any(|name| !matches!(*name, "Read" | "Allocate"))
    {
        Effects::Writes
    } else if names.contains(&"Read") {
        Effects::Reads
    } else if !names.is_empty() {
        Effects::Allocates
    } else if !is_declared {
        Effects::Unknown
    } else if has("AlwaysSpeculatableImplTrait") || has("RecursivelySpeculatableImplTrait") {
        Effects::None
    } else {
        Effects::MayTrap
    }
}

/// Null if `reference` names none.
fn record<'r>(records: &'r Value, reference: &Value) -> &'r Value {
    &records[reference["def"].as_str().unwrap_or_default()]
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
