//! Finds the parts of a Verilog item that may change places: the operands of `+` or `&`, and connections
//! by name.

use std::borrow::Cow;

use super::effects::has_call;
use crate::analysis::compare::languages::grammar::{Draft, LONGEST_COMMUTING, Node};
use crate::base::limits::DEEPEST_CLASSIFIED;

/// With reals, `a + b + c` is not `a + c + b`, so only these may have more than two operands.
const ASSOCIATIVE: [&str; 5] = ["&", "|", "^", "&&", "||"];
const COMMUTATIVE: [&str; 8] = ["+", "*", "==", "!=", "===", "!==", "~^", "^~"];

pub fn add_connections<'a>(draft: &mut Draft<'a>, instance: Node<'_, 'a>) {
    let is_list = |node: Node<'_, '_>| {
        matches!(
            node.kind(),
            "list_of_port_connections" | "list_of_parameter_value_assignments"
        )
    };
    for list in instance.outermost(is_list) {
        if list
            .children()
            .all(|child| child.kind().starts_with("named_"))
        {
            let parts: Vec<Draft<'a>> = list
                .children()
                .map(|child| part(draft, draft.name.clone(), child, 0))
                .collect();
            draft.add_commuting(parts);
        }
    }
}

/// Makes children of the operands that commute anywhere inside `node`.
pub fn add_operands<'a>(draft: &mut Draft<'a>, node: Node<'_, 'a>, depth: usize) {
    if depth == DEEPEST_CLASSIFIED {
        return;
    }
    for expression in node.outermost(|inner| operands(inner).is_some()) {
        let operands = operands(expression).unwrap_or_default();
        let parts: Vec<Draft<'a>> = operands
            .into_iter()
            .map(|operand| {
                part(
                    draft,
                    operator_of(expression).unwrap_or_default().into(),
                    operand,
                    depth,
                )
            })
            .collect();
        draft.add_commuting(parts);
    }
}

fn part<'a>(whole: &Draft<'a>, name: Cow<'a, str>, node: Node<'_, 'a>, depth: usize) -> Draft<'a> {
    let mut part = whole.part(name, node.range());
    add_operands(&mut part, node, depth + 1);
    part
}

/// The operands of `a & ~b[1] & (c)`, in order. No other operator may be beside or among them, so that
/// nothing depends on the grammar's idea of precedence.
fn operands<'s, 'a>(expression: Node<'s, 'a>) -> Option<Vec<Node<'s, 'a>>> {
    let operator = operator_of(expression)?;
    let is_assigned = expression.parent().kind() == "nonblocking_assignment";
    let stands_alone = (is_assigned
        || matches!(
            expression.code_before(),
            "=" | "(" | "," | "{" | "[" | "?" | ":"
        ))
        && matches!(
            expression.code_after(),
            ";" | ")" | "," | "}" | "]" | "?" | ":"
        );
    if !stands_alone
        || expression.range().len() > LONGEST_COMMUTING
        || !(ASSOCIATIVE.contains(&operator) || COMMUTATIVE.contains(&operator))
    {
        return None;
    }
    let operands: Vec<Node<'s, 'a>> = expression
        .outermost(|inner| operator_of(inner) != Some(operator))
        .filter(|inner| inner.kind() != "attribute_instance")
        .collect();
    let is_primary = |operand: &Node<'_, '_>| {
        let last = operand.children().last();
        operand.kind() == "expression"
            && last.is_some_and(|last| {
                last.kind() == "primary" && last.range().end == operand.range().end
            })
    };
    let commutes = (operands.len() == 2 || ASSOCIATIVE.contains(&operator))
        && operands.iter().all(is_primary)
        && !has_call(expression);
    commutes.then_some(operands)
}

fn operator_of<'a>(node: Node<'_, 'a>) -> Option<&'a str> {
    if node.kind() != "expression" {
        return None;
    }
    let left = node.first_child().filter(|child| child.field() == "left")?;
    Some(left.code_after())
}
