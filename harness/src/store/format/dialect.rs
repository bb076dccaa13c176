//! What a project's `.td` files say about its ops, as runs, builds and archives store it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::model::dialect::{self, Effects, OpDefinition};

/// For each op, what is true of it: `{ "acme.mac": ["pure", "commutative"] }`.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct OpDefinitions(BTreeMap<String, Vec<Fact>>);

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Fact {
    Pure,
    MayTrap,
    Reads,
    Writes,
    Allocates,
    Commutative,
    Terminator,
    Symbol,
    SymbolTable,
    GraphRegions,
}

/// An op with none of these has unknown effects.
const EFFECTS: [(Fact, Effects); 5] = [
    (Fact::Pure, Effects::None),
    (Fact::MayTrap, Effects::MayTrap),
    (Fact::Reads, Effects::Reads),
    (Fact::Writes, Effects::Writes),
    (Fact::Allocates, Effects::Allocates),
];

impl OpDefinitions {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl From<&dialect::OpDefinitions> for OpDefinitions {
    fn from(definitions: &dialect::OpDefinitions) -> Self {
        Self(
            definitions
                .iter()
                .map(|(name, op)| (name.clone(), facts(*op)))
                .collect(),
        )
    }
}

impl From<OpDefinitions> for dialect::OpDefinitions {
    fn from(stored: OpDefinitions) -> Self {
        stored
            .0
            .into_iter()
            .map(|(name, facts)| (name, definition(&facts)))
            .collect()
    }
}

fn facts(op: OpDefinition) -> Vec<Fact> {
    let OpDefinition {
        effects,
        is_commutative,
        is_terminator,
        is_symbol,
        is_symbol_table,
        has_graph_regions,
    } = op;
    let candidates = EFFECTS
        .map(|(fact, meaning)| (fact, meaning == effects))
        .into_iter()
        .chain([
            (Fact::Commutative, is_commutative),
            (Fact::Terminator, is_terminator),
            (Fact::Symbol, is_symbol),
            (Fact::SymbolTable, is_symbol_table),
            (Fact::GraphRegions, has_graph_regions),
        ]);
    candidates
        .filter(|(_, is_true)| *is_true)
        .map(|(fact, _)| fact)
        .collect()
}

fn definition(facts: &[Fact]) -> OpDefinition {
    let effects = EFFECTS.iter().find(|(fact, _)| facts.contains(fact));
    OpDefinition {
        effects: effects.map_or(Effects::Unknown, |(_, meaning)| *meaning),
        is_commutative: facts.contains(&Fact::Commutative),
        is_terminator: facts.contains(&Fact::Terminator),
        is_symbol: facts.contains(&Fact::Symbol),
        is_symbol_table: facts.contains(&Fact::SymbolTable),
        has_graph_regions: facts.contains(&Fact::GraphRegions),
    }
}
