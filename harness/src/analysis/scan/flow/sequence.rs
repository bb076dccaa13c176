//! Follows a sequence that was filled in a container's order, until it is sorted or its order shows.

use super::holder::{Holder, MemberUse, Shape};
use super::sort::{Sort, is_sorted_by_helper, mentions, sorts_in};
use super::{Flow, Reach, worst};
use crate::analysis::scan::effects::root_of;
use crate::analysis::scan::index::{Declaration, Role, Type, Use};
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
        let reach = self.of_filled(sequence, at)?;
        Some(reach.by_way_of(Action::Appends, sequence, at))
    }

    fn of_filled(&mut self, sequence: Node<'a>, at: Node<'a>) -> Option<Reach<'a>> {
        let stored_in = self.index.type_of(sequence);
        if stored_in.as_ref().is_some_and(loses_order) {
            return None;
        }
        let appends = |level| Some(Reach::new(level, Action::Appends, sequence));
        let root = root_of(sequence);
        let Some(variable) = self.index.variable(root) else {
            return appends(Level::Possible);
        };
        let function = at.outermost_function().unwrap_or(at);
        let holder = Holder::of(self.index, sequence);
        let name = holder.map_or(root, |holder| holder.variable.identifier);
        if let Some(sort) = self.first_sort_of(root, name, at) {
            // What is printed or created before that still shows the order.
            let earlier = variable
                .mentions(function)
                .filter(|used| (at.span().end..sort.span().start).contains(&used.span().start));
            return self.follow(Holder::sequence(variable), |flow| {
                let reaches = earlier.filter_map(|used| flow.of_range(used));
                worst(
                    reaches
                        .filter(|reach| matches!(reach.action, Action::Prints | Action::Creates)),
                )
            });
        }
        let keeps_order = stored_in.as_ref().is_none_or(keeps_order);
        if let Some(holder) = holder.filter(|_| keeps_order) {
            if is_local(holder.variable, at) {
                return self.of_later_uses(holder, at);
            }
            if let Some(reach) = self.of_reference(holder, at) {
                return reach;
            }
        }
        if let Some(member) = holder.filter(|holder| holder.variable.role == Role::Member) {
            match self.of_member(member, at) {
                // Code elsewhere that takes one element mostly takes the newest, or all in turn.
                MemberUse::Read(reach) if reach.outcome == Action::TakesFirst => {
                    return appends(Level::Possible);
                }
                MemberUse::Read(reach) if reach.is_lost() => {}
                MemberUse::Read(reach) => {
                    return Some(reach.at_most(level_for(member.variable, reach)));
                }
                MemberUse::Sorted | MemberUse::Unread => return appends(Level::Possible),
            }
        }
        // It is part of something else, or no caller is known, so its uses cannot be followed.
        let is_sorted_elsewhere =
            [at.source, variable.identifier.source]
                .into_iter()
                .any(|source| {
                    sorts_in(source.root(), source.root()).any(|sort| mentions(sort.node, name))
                });
        let may_be_sorted = is_sorted_elsewhere || sorts_in(function, at).next().is_some();
        appends(Level::likely_if(
            keeps_order && !may_be_sorted && !is_worklist(name),
        ))
    }

    /// What is done with a reference, and with what it refers to. `None` if that is not known.
    fn of_reference(&mut self, holder: Holder<'a>, at: Node<'a>) -> Option<Option<Reach<'a>>> {
        let variable = holder.variable;
        if holder.shape == Shape::Table {
            return None;
        }
        let outside = match variable.role {
            Role::Parameter => self.of_output_parameter(variable)?,
            Role::Variable if variable.is_reference => {
                let referent = variable.initializer()?;
                match Holder::of(self.index, referent) {
                    Some(named) if named.variable != variable => self.of_filled(referent, at),
                    _ => Some(Reach::new(Level::Possible, Action::Appends, referent)),
                }
            }
            _ => return None,
        };
        let mut reaches = Vec::from_iter(outside);
        let later = variable
            .mentions(variable.local_scope()?)
            .filter(|mention| mention.span().start >= at.span().end);
        let inside = self.follow(holder, |flow| {
            worst(later.filter_map(|mention| flow.of_range(mention)))
        });
        reaches.extend(inside.map(|reach| reach.at_most(level_for(variable, reach))));
        Some(worst(reaches))
    }

    /// The first call after `at` that puts the sequence with one of these names into an order of its own.
    fn first_sort_of(&self, root: Node<'a>, name: Node<'a>, at: Node<'a>) -> Option<Node<'a>> {
        let function = at.outermost_function()?;
        let mut own = sorts_in(function, at)
            .filter(|sort| mentions(sort.node, root) || mentions(sort.node, name));
        let direct = own.find(|sort| {
            !is_optional(sort.node, at)
                && !Sort::of(*sort).is_some_and(|sort| sort.leaves_ties(self.index))
        });
        let mut later = function
            .descendants()
            .filter(|node| node.index > at.index && node.code() == root.code());
        direct
            .map(|sort| sort.node)
            .or_else(|| later.find(|used| is_sorted_by_helper(self.index, *used)))
    }

    pub(super) fn of_later_uses(
        &mut self,
        holder: Holder<'a>,
        filled_at: Node<'a>,
    ) -> Option<Reach<'a>> {
        let variable = holder.variable;
        let scope = variable.local_scope()?;
        // A loop that is around the filling, and not around the variable, comes back to earlier uses.
        let repeated = filled_at.ancestors().take_while(|node| *node != scope);
        let repeated = repeated
            .filter(|node| node.kind().is_loop() || node.is(Kind::Lambda))
            .last();
        let start = repeated.unwrap_or(filled_at).span().start;
        let mut uses = Vec::new();
        let mut is_used_unseen = false;
        for found in self.index.uses(variable) {
            match found {
                Use::Certain(mention) if mention.span().start >= start => uses.push(mention),
                Use::Certain(_) => {}
                Use::Doubtful(_) | Use::Hidden(..) => is_used_unseen = true,
            }
        }
        let is_filling = |mention: &Node<'a>| {
            let statement = mention
                .ancestors()
                .find(|node| matches!(node.kind(), Kind::ExpressionStatement | Kind::Block));
            statement.is_some_and(|statement| {
                statement.is(Kind::ExpressionStatement) && statement.contains(filled_at)
            })
        };
        if uses.iter().all(is_filling) {
            // It was not filled for nothing, so its use may be in code that could not be parsed.
            return Some(Reach::new(
                Level::likely_if(is_used_unseen),
                Action::Appends,
                variable.identifier,
            ));
        }
        let reach = self.follow(holder, |flow| {
            worst(
                uses.into_iter()
                    .filter_map(|mention| flow.of_mention(mention, holder.shape)),
            )
        })?;
        Some(reach.at_most(level_for(variable, reach)))
    }
}

/// Whether a flag decides if `sort` follows the code `at`, as in `if (sorted) sort(list)`.
fn is_optional<'a>(sort: Node<'a>, at: Node<'a>) -> bool {
    let branches = sort.ancestors().take_while(|outer| !outer.contains(at));
    let mut conditions = branches
        .filter(|outer| outer.is(Kind::If))
        .filter_map(|branch| branch.child(Field::Condition));
    conditions.any(|test| !pattern!(r"size\(|empty\(|sorted\(").is_match(test.code()))
}

/// A list of what to erase, or of where to search, mostly ends the same in any order.
fn level_for(sequence: Declaration<'_>, reach: Reach<'_>) -> Level {
    let is_output = reach.ends_in_output() && reach.action != Action::PassesOn;
    let only_collects = is_worklist(sequence.identifier) && !is_output;
    Level::likely_if(!only_collects && reach.outcome != Action::Erases)
}

/// Whether all its uses are in the function around `at`.
pub fn is_local<'a>(variable: Declaration<'a>, at: Node<'a>) -> bool {
    at.outermost_function()
        .is_some_and(|function| variable.is_private_to(function))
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
