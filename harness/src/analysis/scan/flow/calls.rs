//! Follows a sequence out of its function: into a callee, or back to the callers.

use super::holder::Holder;
use super::sequence::loses_order;
use super::sort::{is_sort, mentions, sorts_in};
use super::{Flow, Reach, Unordered, forwarded_by, worst};
use crate::analysis::scan::effects::Effect;
use crate::analysis::scan::index::{Declaration, Role};
use crate::analysis::scan::library;
use crate::analysis::scan::syntax::{Call, Kind, Name, Node};
use crate::model::hazard::{Action, Level};

impl<'a> Flow<'_, 'a> {
    /// What the callers do with a sequence that they pass to be filled. `None` if no caller is known.
    pub(super) fn of_output_parameter(
        &mut self,
        parameter: Declaration<'a>,
    ) -> Option<Option<Reach<'a>>> {
        let function = parameter
            .local_scope()
            .filter(|scope| scope.is(Kind::Function));
        let function = Declaration::of_definition(function?)?;
        let calls = self.index.calls_of(function);
        if parameter.role != Role::Parameter || calls.is_empty() {
            return None;
        }
        let position = parameter.holder.position();
        Some(self.follow(Holder::sequence(function), |flow| {
            worst(
                calls
                    .into_iter()
                    .filter_map(|call| flow.of_stored(call.argument(position)?, call.node)),
            )
        }))
    }

    pub(super) fn of_returned(&mut self, range: Node<'a>) -> Option<Reach<'a>> {
        let function = range.function()?;
        let Some(declaration) = Declaration::of_definition(function) else {
            return Some(Reach::new(Level::Possible, Action::Returns, range));
        };
        let result = self.index.declared_type(declaration).unwrap_or_default();
        let is_copy =
            library::is_sequence(result.name) || library::keeps_insertion_order(result.name);
        // The callers of an accessor are judged where they iterate.
        let is_accessor = !is_copy
            && forwarded_by(function).is_some_and(|inner| {
                range.contains(inner)
                    && inner != range
                    && Unordered::at(self.index, inner).is_some()
            });
        if is_accessor || is_begin(function) || loses_order(&result) {
            return None;
        }
        let calls = self.index.calls_of(declaration);
        let reach = if calls.is_empty() {
            Reach::new(Level::Likely, Action::Returns, range)
        } else {
            self.follow(Holder::sequence(declaration), |flow| {
                worst(
                    calls
                        .into_iter()
                        .filter_map(|call| flow.of_range(call.node)),
                )
            })?
        };
        Some(reach.by_way_of(Action::Returns, declaration.identifier, range))
    }

    /// To a function that is none of the library's algorithms.
    pub(super) fn of_passed(&mut self, range: Node<'a>, call: Call<'a>) -> Option<Reach<'a>> {
        // A dominator tree is the same whatever the order of its updates.
        if is_sort(call)
            || call.name().starts_with("applyUpdates")
            || range.function().is_some_and(is_begin)
        {
            return None;
        }
        // A question about all the elements.
        if pattern!(r"^(is|has|can|count)[A-Z]|Cost").is_match(call.name()) {
            return None;
        }
        let named = Name::around(call.name.identifier);
        // As in `ArrayAttr::get(context, elements)`.
        let builds_constant = pattern!(r"^get(Distinct|Checked)?$").is_match(call.name())
            && call.name.qualifier().starts_with(char::is_uppercase);
        let mut direct = self
            .effects
            .at(call.node)
            .into_iter()
            .filter(|found| found.depth == 0);
        if builds_constant
            || direct.any(|found| matches!(found.effect, Effect::Creates(_) | Effect::Extends(_)))
        {
            return Some(Reach::new(Level::Likely, Action::Creates, named).by_way_of(
                Action::PassesOn,
                named,
                named,
            ));
        }
        let callee = self.index.definitions_called(call).into_iter().next();
        let parameter = callee.and_then(|callee| {
            Declaration::of_definition(*callee.parameters().get(range.position())?)
        });
        let Some(parameter) = parameter else {
            return Some(Reach::new(Level::Likely, Action::PassesOn, named));
        };

        let body = parameter.local_scope()?;
        if sorts_in(body, parameter.identifier)
            .any(|sort| mentions(sort.node, parameter.identifier))
        {
            return None;
        }
        let inside = self.follow(Holder::sequence(parameter), |flow| {
            worst(
                parameter
                    .mentions(body)
                    .filter_map(|mention| flow.of_range(mention)),
            )
        })?;
        let is_doubtful = matches!(inside.outcome, Action::Erases | Action::TakesFirst);
        Some(
            inside
                .by_way_of(Action::PassesOn, named, named)
                .at_most(Level::likely_if(!is_doubtful)),
        )
    }
}

/// A class's own `begin`, which only wraps the container's iterator.
fn is_begin(function: Node<'_>) -> bool {
    Declaration::of_definition(function).is_some_and(|function| function.name().ends_with("begin"))
}
