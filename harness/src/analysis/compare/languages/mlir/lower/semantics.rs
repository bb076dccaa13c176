//! Gives an MLIR op its effects, from its role and from whatever in its text casts doubt on that.

use std::ops::Range;

use super::{Lowerer, types};
use crate::analysis::compare::graph::{Body, Effect, Forwards, OpIndex, ROOT};
use crate::analysis::compare::languages::mlir::builder::Builder;
use crate::analysis::compare::languages::mlir::effects::{Role, Semantics};
use crate::analysis::compare::languages::mlir::lexicon::{ATTRIBUTE, BLOCK, TYPE};
use crate::analysis::compare::languages::mlir::syntax::Statement;
use crate::analysis::compare::lexer::{Token, text_at};

/// Whether an op's text is all that it seems.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    Sure,
    /// It may hide another op, or uses a name that is defined nowhere.
    Doubtful,
}

/// Completes the op at `index`, which has its words, operands and results.
pub fn set(
    lowerer: &Lowerer<'_, '_>,
    builder: &mut Builder<'_, '_>,
    statement: &Statement,
    index: OpIndex,
    reading: Reading,
) {
    let op_type = lowerer.survey.op_type(statement);
    let (name, semantics) = (&*op_type.name, op_type.semantics);
    let parent = builder.unit.op(index).parent;
    let is_in_graph = index != ROOT && builder.unit.op(parent).body == Body::Graph;

    let op = builder.unit.op_mut(index);
    // MLIR gives no meaning to the order in a graph region. But an op without results may still be
    // text for the output, so of a project's ops only the others are taken at that word.
    let is_node_of_project = semantics.is_defined_by_project
        && semantics.role == Role::Undeclared
        && op.results > 0
        && statement.regions.is_empty();
    let is_concurrent = is_in_graph
        && (semantics.role == Role::Concurrent || is_node_of_project)
        && reading == Reading::Sure
        && !lowerer.survey.facts(statement).has_verbatim;

    op.effect = if semantics.role == Role::Terminator
        || (semantics.role == Role::Undeclared
            && looks_like_terminator(lowerer.tokens, statement, name))
    {
        Effect::Pinned
    } else if reading == Reading::Doubtful || lowerer.survey.counts_on_order {
        Effect::Unknown
    } else if is_concurrent {
        // It stays on its side of verbatim text, which may use it or define a macro for it.
        Effect::Guarded
    } else if semantics.role == Role::PureOnTensors && op.results == 0 {
        Effect::Unknown
    } else {
        effect_of_role(lowerer.tokens, statement, name, semantics.role)
    };
    if lowerer.survey.has_affine_division && name.starts_with("affine.") {
        op.effect = op.effect.max(Effect::Guarded);
    }
    op.is_sealed = is_concurrent;
    if semantics.has_graph_regions {
        op.body = Body::Graph;
    }
    if reading == Reading::Doubtful {
        op.commuting = 0..0;
    } else if commutes(lowerer.tokens, statement, name, semantics) {
        op.commuting = 0..op.operands.len() as u32;
    }
    op.forwards = forwards(name, semantics.role);
    // Comments and resources have no dialect, so the user cannot declare them pure.
    op.is_undeclared = semantics.role == Role::Undeclared && !is_concurrent && name.contains('.');
}

fn looks_like_terminator(tokens: &[Token<'_>], statement: &Statement, name: &str) -> bool {
    [".terminator", ".yield", ".return"]
        .iter()
        .any(|ending| name.ends_with(ending))
        || statement.own_tokens().any(|at| tokens[at].class == BLOCK)
}

fn commutes(tokens: &[Token<'_>], statement: &Statement, name: &str, semantics: Semantics) -> bool {
    let may_mix_types = !semantics.is_upstream || name.starts_with("tosa.");
    (semantics.is_commutative || tests_equality(tokens, statement, name))
        && (!may_mix_types || has_like_operands(tokens, statement))
}

/// As `arith.cmpi eq, %a, %b` does.
fn tests_equality(tokens: &[Token<'_>], statement: &Statement, name: &str) -> bool {
    matches!(
        name,
        "arith.cmpi" | "arith.cmpf" | "comb.icmp" | "llvm.icmp" | "index.cmp"
    ) && statement.own_tokens().take(2).any(|at| {
        matches!(
            tokens[at].text.trim_matches('"'),
            "eq" | "ne" | "oeq" | "one" | "ueq" | "une"
        )
    })
}

/// False if it lists different types for its operands, as in `: (tensor<1xf32>, tensor<4xf32>) -> …`. Those
/// would have to change places too.
fn has_like_operands(tokens: &[Token<'_>], statement: &Statement) -> bool {
    let own = &tokens[statement.name..statement.end];
    let types = types::listed(own);
    let texts = |range: &Range<usize>| own[range.clone()].iter().map(|token| token.text);
    types
        .windows(2)
        .all(|pair| texts(&pair[0]).eq(texts(&pair[1])))
}

fn forwards(name: &str, role: Role) -> Forwards {
    match role {
        Role::Pure if !name.ends_with("yield") => Forwards::Nowhere,
        _ if name.ends_with("return") || name == "hw.output" => Forwards::ToCaller,
        Role::Terminator => Forwards::ToBlock,
        _ if name.ends_with("yield") => Forwards::ToBlock,
        _ if name.contains("call") || name.contains("instance") => Forwards::ToCallee,
        _ => Forwards::Nowhere,
    }
}

fn effect_of_role(tokens: &[Token<'_>], statement: &Statement, name: &str, role: Role) -> Effect {
    let mut own = statement.own_tokens();
    let is_effect_free = match role {
        Role::Traps | Role::Allocates => return Effect::Guarded,
        // An opaque constant or type is C++ text, such as `errno`, and an alias may stand for one.
        Role::Pure if name.starts_with("emitc.") => {
            !own.any(|at| matches!(tokens[at].class, ATTRIBUTE | TYPE))
        }
        Role::Pure => true,
        // A `!name` may be an alias of a memref type, so it counts as one.
        Role::PureOnTensors => {
            !own.any(|at| tokens[at].text == "memref" || tokens[at].class == TYPE)
        }
        Role::Memory => !own.any(|at| orders_access(tokens, at)),
        _ => false,
    };
    if is_effect_free {
        Effect::None
    } else {
        Effect::Unknown
    }
}

/// Whether the token makes a load or a store volatile or atomic.
fn orders_access(tokens: &[Token<'_>], at: usize) -> bool {
    match tokens[at].text {
        "atomic" => true,
        // The generic form has `ordering = 0` for an access that is not atomic.
        "ordering" => text_at(tokens, at + 2) != "0",
        text => text.starts_with("volatile"),
    }
}
