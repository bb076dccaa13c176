//! Finds the operands in a C++ statement that may change places, as those of `a + b` may.

use super::function::Context;
use super::macros::Macro;
use crate::analysis::compare::languages::grammar::{Draft, LONGEST_COMMUTING, Node};
use crate::analysis::compare::lexer::{Class, Token};
use crate::base::limits::DEEPEST_CLASSIFIED;

/// All the operators of `statement` must be those of numbers.
pub fn add_operands<'a>(draft: &mut Draft<'a>, statement: Node<'_, 'a>, context: &Context<'a, '_>) {
    // Without its parentheses, a macro's text binds to whatever is beside it. And `0xe+1` is one token.
    let may_run_on = |token: &Token<'_>| {
        context.globals.macros.get(token.text) == Some(Macro::Expression)
            || (token.class == Class::Number && token.text.ends_with(['e', 'E']))
    };
    if !statement.tokens().iter().any(may_run_on) {
        add_within(draft, statement, context, 0);
    }
}

fn add_within<'a>(
    draft: &mut Draft<'a>,
    node: Node<'_, 'a>,
    context: &Context<'a, '_>,
    depth: usize,
) {
    if depth == DEEPEST_CLASSIFIED {
        return;
    }
    let expressions: Vec<Node<'_, 'a>> = if commutes(node, context) {
        vec![node]
    } else {
        node.outermost(|inner| commutes(inner, context)).collect()
    };
    for expression in expressions {
        let mut parts = Vec::new();
        for operand in expression.children() {
            let mut part = draft.part(
                format!("operator {}", operator_of(expression)),
                operand.range(),
            );
            add_within(&mut part, operand, context, depth + 1);
            parts.push(part);
        }
        draft.add_commuting(parts);
    }
}

fn commutes(node: Node<'_, '_>, context: &Context<'_, '_>) -> bool {
    let operator = operator_of(node);
    if !matches!(operator, "+" | "*" | "&" | "|" | "^" | "==" | "!=")
        || node.range().len() > LONGEST_COMMUTING
    {
        return false;
    }
    // A compiler may fuse either product with the sum, and round only the other.
    let may_be_fused =
        operator == "+" && node.children().all(is_product) && !has_only_integers(node, context);
    let has_effects = |inner: Node<'_, '_>| {
        matches!(
            inner.kind(),
            "assignment_expression" | "update_expression" | "call_expression"
        )
    };
    !may_be_fused && !node.descendants().any(has_effects)
}

fn is_product(operand: Node<'_, '_>) -> bool {
    let inner = operand
        .descendants()
        .find(|node| !matches!(node.kind(), "parenthesized_expression" | "unary_expression"));
    inner.is_some_and(|inner| operator_of(inner) == "*")
}

fn has_only_integers(node: Node<'_, '_>, context: &Context<'_, '_>) -> bool {
    let locals = &context.locals;
    node.range()
        .zip(node.tokens())
        .all(|(at, token)| match token.class {
            Class::Punctuation => true,
            Class::Number => token.text.bytes().all(|byte| byte.is_ascii_digit()),
            _ => locals
                .used_at(at)
                .is_some_and(|id| locals.variable(id).is_integer),
        })
}

fn operator_of<'a>(node: Node<'_, 'a>) -> &'a str {
    match node.kind() {
        "binary_expression" => node.first_child().map_or("", Node::code_after),
        _ => "",
    }
}
