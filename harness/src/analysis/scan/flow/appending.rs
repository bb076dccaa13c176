//! Whether the order shows in which a loop, or a helper that it calls, appends to a sequence.

use super::each::Each;
use super::sort::is_sorted_insertion;
use super::{Flow, Reach};
use crate::analysis::scan::effects::{Found, root_of};
use crate::analysis::scan::syntax::{Call, Field, Kind, Name, Node};
use crate::model::hazard::{Action, Level};

impl<'e, 'a> Flow<'e, 'a> {
    /// `found` is the effect of the code `at`.
    pub(super) fn of_append(
        &mut self,
        sequence: Node<'a>,
        found: Found<'a>,
        at: Node<'a>,
        each: Each<'e, 'a>,
    ) -> Option<Reach<'a>> {
        if is_scratch(sequence, at, each)
            || appends_constant(at)
            || is_sorted_insertion(self.index, at)
        {
            return None;
        }
        let reach = self
            .of_stored(found.member.unwrap_or(sequence), at)?
            .at_most(Level::likely_if(is_shared(sequence, each)));
        let Some(helper) = Call::of(at).filter(|_| found.depth > 0) else {
            return Some(reach);
        };
        // What a helper keeps for itself is mostly a cache or a graph.
        let is_factory = found.depth == 1 && helper.name().starts_with("create");
        let is_output = found.depth <= 2 && reach.ends_in_output();
        if helper.list.contains(sequence) || is_captured(sequence, at) || is_factory || is_output {
            return Some(reach);
        }
        let name = Name::around(helper.name.identifier);
        Some(
            reach
                .at_most(Level::Possible)
                .by_way_of(Action::PassesOn, name, at),
        )
    }
}

/// Whether it starts empty for each element: it is declared in the loop, or is cleared there.
fn is_scratch<'a>(sequence: Node<'a>, at: Node<'a>, each: Each<'_, 'a>) -> bool {
    let is_own = each
        .index
        .variable(root_of(sequence))
        .is_some_and(|variable| {
            variable.is_private_to(each.code) && !variable.holder.is(Kind::RangeFor)
        });
    let statements = each.around(at).flat_map(Node::children);
    let mut calls = statements
        .filter_map(Node::first_child)
        .filter_map(Call::of);
    is_own
        || calls.any(|call| {
            call.name() == "clear"
                && call
                    .receiver
                    .is_some_and(|emptied| emptied.code() == sequence.code())
        })
}

fn appends_constant(at: Node<'_>) -> bool {
    let is_constant = |argument: Node| matches!(argument.kind(), Kind::Literal | Kind::String);
    Call::of(at).is_some_and(|call| call.argument(0).is_some() && call.arguments().all(is_constant))
}

/// Each element may have a sequence of its own, or elements may be grouped in shared ones.
fn is_shared<'a>(sequence: Node<'a>, each: Each<'_, 'a>) -> bool {
    let key = sequence.child(Field::Arguments).and_then(Node::first_child);
    let is_grouped = sequence.is(Kind::Subscript)
        && !each.depends_on_element(root_of(sequence))
        && key.is_some_and(|key| !each.is_key(key));
    is_grouped || !each.depends_on_element(sequence)
}

/// Whether `sequence` is written in a lambda of the function that makes `call`.
fn is_captured<'a>(sequence: Node<'a>, call: Node<'a>) -> bool {
    !call.contains(sequence)
        && call
            .outermost_function()
            .is_some_and(|function| function.contains(sequence))
}
