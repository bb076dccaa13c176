//! Finds the operands in a C++ statement that may change places, as those of `a + b` may.

use super::function::Context;
use super::macros::Macro;
use crate::analysis::compare::languages::grammar::{Draft, LONGEST_COMMUTING, Node};
use crate::base::limits::DEEPEST_CLASSIFIED;

/// All the operators of `statement` must be those of numbers.
pub fn add_operands<'a>(draft: &mut Draft<'a>, statement: Node<'_, 'a>, context: &Context<'a, '_>) {
    // Without its parentheses, a macro's text binds to whatever is beside it.
    let macros = &context.globals.macros;
    if statement
        .tokens()
        .iter()
        .all(|token| macros.get(token.text) != Some(Macro::Expression))
    {
        add_within(draft, statement, 0);
    }
}

fn add_within<'a>(draft: &mut Draft<'a>, node: Node<'_, 'a>, depth: usize) {
    if depth == DEEPEST_CLASSIFIED {
        return;
    }
    let expressions: Vec<Node<'_, 'a>> = if depth > 0 && commutes(node) {
        vec![node]
    } else {
        node.outermost(commutes).collect()
    };
    for expression in expressions {
        let mut parts = Vec::new();
        for operand in expression.children() {
            let mut part = draft.part(operand.range());
            add_within(&mut part, operand, depth + 1);
            parts.push(part);
        }
        draft.add_commuting(parts);
    }
}

fn commutes(node: Node<'_, '_>) -> bool {
    let is_symmetric = match operator_of(node) {
        // A compiler may fuse either product with the sum, and round only the other.
        "+" => !node.children().all(is_product),
        operator => matches!(operator, "*" | "&" | "|" | "^" | "==" | "!="),
    };
    let has_effects = |inner: Node<'_, '_>| {
        matches!(
            inner.kind(),
            "assignment_expression" | "update_expression" | "call_expression"
        )
    };
    is_symmetric && node.range().len() <= LONGEST_COMMUTING && !node.descendants().any(has_effects)
}

fn is_product(operand: Node<'_, '_>) -> bool {
    let inner = operand
        .descendants()
        .find(|node| !matches!(node.kind(), "parenthesized_expression" | "unary_expression"));
    inner.is_some_and(|inner| operator_of(inner) == "*")
}

fn operator_of<'a>(node: Node<'_, 'a>) -> &'a str {
    match node.kind() {
        "binary_expression" => node.first_child().map_or("", Node::code_after),
        _ => "",
    }
}
