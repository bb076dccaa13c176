//! Recognises code that takes a fresh name or number from a counter.

use super::{Effect, root_of};
use crate::analysis::scan::index::{Declaration, Index};
use crate::analysis::scan::syntax::{Field, Kind, Node};

/// `step` is `x++`, `x += 1` or the like.
pub fn of_step<'a>(index: &Index<'a>, step: Node<'a>) -> Option<Effect<'a>> {
    let counter = step.first_child()?;
    let counts = step.operator() == "++"
        || (step.operator() == "+=" && step.child(Field::Right)?.code() == "1");
    if !counts {
        return None;
    }
    let variable = index.variable(root_of(counter))?;
    // A function's own counter starts afresh in each call.
    let is_private = step
        .function()
        .is_some_and(|function| variable.is_private_to(function));
    if is_private || !index.type_of(counter).is_none_or(|found| found.is_number()) {
        return None;
    }
    if is_value_kept(step) || is_in_result(index, step, counter) {
        Some(Effect::TakesName(variable.name()))
    } else {
        None
    }
}

/// Not as an index, which steps through an array, and not in a comparison.
pub fn is_value_kept(update: Node<'_>) -> bool {
    let Some(parent) = update.parent() else {
        return false;
    };
    let is_index = parent.is(Kind::Arguments) && parent.parent_if(Kind::Subscript).is_some();
    let is_tested = match parent.kind() {
        Kind::Binary => parent.operator() != "+" && parent.operator() != "<<",
        Kind::Condition | Kind::Unary | Kind::Pointer | Kind::Conditional => true,
        _ => false,
    };
    !update.is_discarded() && !is_index && !is_tested
}

/// As in `auto name = "v" + std::to_string(next); ++next; return name;`.
fn is_in_result<'a>(index: &Index<'a>, step: Node<'a>, counter: Node<'a>) -> bool {
    let is_index = |read: Node| {
        read.parent()
            .is_some_and(|list| list.parent_if(Kind::Subscript).is_some())
    };
    let reads_counter = |value: Node<'a>| {
        value
            .descendants()
            .any(|node| node.code() == counter.code() && !is_index(node))
    };
    let mut results = step.function().into_iter().flat_map(Node::returned).take(2);
    results.any(|result| {
        let locals = result
            .descendants()
            .filter(|node| node.is(Kind::Identifier))
            .filter_map(|name| index.variable(name));
        reads_counter(result)
            || locals
                .filter_map(Declaration::initializer)
                .any(reads_counter)
    })
}
