//! Follows a sequence that was filled in a container's order, until it is sorted or its order shows.

use super::sort::{Sort, is_sorted_by_helper, mentions, sorts_in};
use super::{Flow, Reach, worst};
use crate::analysis::scan::effects::root_of;
use crate::analysis::scan::index::{Declaration, Role, Type};
use crate::analysis::scan::library;
use crate::analysis::scan::syntax::{Field, Kind, Node};
use crate::model::hazard::{Action, Level};

impl<'a> Flow<'_, 'a> {
    /// The code `at` puts the elements into `sequence`.
    pub(super) fn of_stored(&mut self, sequence: Node<'a>, at: Node<'a>) -> Option<Reach<'a>> {
        // `*out` and `&list` are the sequence itself.
        let sequence = match sequence.child(Field::Operand) {
            Some(operand) if sequence.is(Kind::Pointer) => operand,
            _ => sequence,
        };
        let stored_in = self.index.type_of(sequence);
        if stored_in.as_ref().is_some_and(loses_order) {
            return None;
        }
        let appends = |level| {
            Reach::new(level, Action::Appends, sequence).by_way_of(Action::Appends, sequence, at)
        };
        let root = root_of(sequence);
        let Some(variable) = self.index.variable(root) else {
            return Some(appends(Level::Possible));
        };
        if self.followed.contains(&variable) {
            return None;
        }
        if !self.follow(variable) {
            return Some(appends(Level::Possible));
        }
        let function = at.outermost_function().unwrap_or(at);
        let name = sequence
            .descendants()
            .filter(|node| node.is(Kind::Identifier))
            .last()
            .unwrap_or(root);
        if let Some(sort) = self.first_sort_of(root, name, at) {
            // What is printed or created before that still shows the order.
            let earlier = variable
                .mentions(function)
                .filter(|used| (at.span().end..sort.span().start).contains(&used.span().start));
            let reaches = earlier.filter_map(|used| self.of_range(used));
            let shown = worst(
                reaches.filter(|reach| matches!(reach.action, Action::Prints | Action::Creates)),
            )?;
            return Some(shown.by_way_of(Action::Appends, sequence, at));
        }
        let keeps_order = stored_in.as_ref().is_none_or(keeps_order);
        if root == sequence && keeps_order {
            if is_local(variable, at) {
                return Some(self.of_later_uses(variable, at)?.by_way_of(
                    Action::Appends,
                    sequence,
                    at,
                ));
            }
            if let Some(reach) = self.of_output_parameter(variable) {
                return Some(reach?.by_way_of(Action::Appends, sequence, at));
            }
        }
        // It outlives the function, or is part of something else, so its uses cannot be followed.
        let is_sorted_elsewhere =
            [at.source, variable.identifier.source]
                .into_iter()
                .any(|source| {
                    sorts_in(source.root(), source.root()).any(|sort| mentions(sort.node, name))
                });
        let may_be_sorted = is_sorted_elsewhere || sorts_in(function, at).next().is_some();
        Some(appends(Level::likely_if(
            keeps_order && !may_be_sorted && !is_worklist(name),
        )))
    }

    /// The first call after `at` that puts the sequence with one of these names into an order of its own.
    fn first_sort_of(&self, root: Node<'a>, name: Node<'a>, at: Node<'a>) -> Option<Node<'a>> {
        let function = at.outermost_function()?;
        let mut own = sorts_in(function, at)
            .filter(|sort| mentions(sort.node, root) || mentions(sort.node, name));
        let direct =
            own.find(|sort| !Sort::of(*sort).is_some_and(|sort| sort.leaves_ties(self.index)));
        let mut later = function
            .descendants()
            .filter(|node| node.index > at.index && node.code() == root.code());
        direct
            .map(|sort| sort.node)
            .or_else(|| later.find(|used| is_sorted_by_helper(self.index, *used)))
    }

    pub(super) fn of_later_uses(
        &mut self,
        variable: Declaration<'a>,
        filled_at: Node<'a>,
    ) -> Option<Reach<'a>> {
        let scope = variable.local_scope()?;
        // A loop that is around the filling, and not around the variable, comes back to earlier uses.
        let repeated = filled_at.ancestors().take_while(|node| *node != scope);
        let repeated = repeated
            .filter(|node| node.kind().is_loop() || node.is(Kind::Lambda))
            .last();
        let start = repeated.unwrap_or(filled_at).span().start;
        let mentions = variable
            .mentions(scope)
            .filter(|mention| mention.span().start >= start);
        let uses: Vec<Node> = mentions
            .filter(|mention| self.index.variable(*mention) == Some(variable))
            .collect();
        let is_filling = |mention: &Node<'a>| {
            let statement = mention
                .ancestors()
                .find(|node| matches!(node.kind(), Kind::ExpressionStatement | Kind::Block));
            statement.is_some_and(|statement| {
                statement.is(Kind::ExpressionStatement) && statement.contains(filled_at)
            })
        };
        // It was not filled for nothing, so its use is out of sight, as in a macro.
        if uses.iter().all(is_filling) {
            return Some(Reach::new(
                Level::Likely,
                Action::Appends,
                variable.identifier,
            ));
        }
        let reach = worst(
            uses.into_iter()
                .filter_map(|mention| self.of_range(mention)),
        )?;
        // A list of what to erase, or of where to search, mostly ends the same in any order.
        let is_output = matches!(
            reach.outcome,
            Action::Creates | Action::Prints | Action::Moves
        ) && reach.action != Action::PassesOn;
        let only_collects = is_worklist(variable.identifier) && !is_output;
        Some(reach.at_most(Level::likely_if(
            !only_collects && reach.outcome != Action::Erases,
        )))
    }
}

/// Whether all its uses are in the function around `at`.
pub fn is_local<'a>(variable: Declaration<'a>, at: Node<'a>) -> bool {
    let is_own = at
        .outermost_function()
        .is_some_and(|function| variable.is_private_to(function));
    is_own && variable.role == Role::Variable
}

fn is_worklist(name: Node<'_>) -> bool {
    pattern!(
        r"(?i)work_?list|queue|stack|pending|visit|dead|erase|delete|remove|torm$|invalid|updates"
    )
    .is_match(name.code())
}

pub fn loses_order(of: &Type<'_>) -> bool {
    // An op keeps its attributes sorted by name.
    let is_of_attributes = of
        .element()
        .is_some_and(|element| element.name == "NamedAttribute");
    is_of_attributes
        || library::arrangement(of.name).is_some()
        || matches!(of.name, "priority_queue" | "BitVector" | "SparseBitVector")
}

fn keeps_order(of: &Type<'_>) -> bool {
    let kinds = [
        library::is_sequence,
        library::keeps_insertion_order,
        library::is_string,
        library::is_view,
    ];
    // These are mostly there to own their elements.
    let is_owner = of.name == "list"
        || of
            .element()
            .is_some_and(|element| element.name == "unique_ptr");
    !is_owner && kinds.iter().any(|is_kind| is_kind(of.name))
}
