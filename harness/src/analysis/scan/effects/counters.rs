//! Recognises code that takes a fresh name or number from a counter.

use super::{Effect, root_of};
use crate::analysis::scan::index::Index;
use crate::analysis::scan::syntax::{Field, Kind, Node};

/// `update` is `x++` or the like.
pub fn of_update<'a>(index: &Index<'a>, update: Node<'a>) -> Option<Effect<'a>> {
    let counter = update.child(Field::Operand)?;
    if update.operator() != "++"
        || !(is_value_kept(update) || is_in_returned_text(index, update, counter))
    {
        return None;
    }
    let is_number = index.type_of(counter).is_none_or(|found| found.is_number());
    let variable = index.variable(root_of(counter))?;
    // A function's own counter starts afresh in each call.
    let is_private = update
        .function()
        .is_some_and(|function| variable.is_private_to(function));
    if is_number && !is_private {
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

/// As in `++next; return "v" + std::to_string(next);`.
fn is_in_returned_text<'a>(index: &Index<'a>, update: Node<'a>, counter: Node<'a>) -> bool {
    let Some(function) = update.function() else {
        return false;
    };
    let is_own = index
        .variable(root_of(counter))
        .is_some_and(|variable| variable.is_private_to(function));
    !is_own
        && function.returned().take(2).any(|value| {
            let mentions_counter = value
                .descendants()
                .any(|node| node.code() == counter.code());
            mentions_counter && value.descendants().any(|node| node.is(Kind::String))
        })
}
