//! Sums up the effects of a function of the project, as its callers see them.

use std::mem::discriminant;
use std::sync::{Arc, PoisonError};

use super::{Anchor, Effect, Effects, Found, Place, anchors, evaluated, known, root_of};
use crate::analysis::scan::index::{Declaration, Role};
use crate::analysis::scan::syntax::{Call, Field, Kind, Node};

/// Of one function. A large one appends to many sequences.
const MOST_EFFECTS: usize = 16;

impl<'a> Effects<'a> {
    /// What all of the `overloads` do, since any of them may be the one that is called.
    pub(super) fn of_functions(
        &self,
        overloads: &[Declaration<'a>],
        call: Option<Call<'a>>,
        budget: u8,
    ) -> Vec<Found<'a>> {
        let (Some((first, others)), Some(budget)) =
            (overloads.split_first(), budget.checked_sub(1))
        else {
            return Vec::new();
        };
        let mut effects = self.summary(*first, budget).to_vec();
        for other in others {
            let summary = self.summary(*other, budget);
            effects.retain(|found| {
                summary
                    .iter()
                    .any(|same| discriminant(&same.effect) == discriminant(&found.effect))
            });
        }
        if let Some(call) = call {
            effects.retain(|found| !self.is_for_omitted_argument(found.effect, *first, call));
        }
        for found in &mut effects {
            found.depth += 1;
            if let Some(call) = call {
                *found = self.in_callers_terms(*found, *first, call);
            }
        }
        effects
    }

    /// As in `f(List *results = nullptr)`, called without a list.
    fn is_for_omitted_argument(
        &self,
        effect: Effect<'a>,
        function: Declaration<'a>,
        call: Call<'a>,
    ) -> bool {
        let Effect::Appends(sequence) = effect else {
            return false;
        };
        let variable = self.index.variable(root_of(sequence));
        let mut omitted = function
            .parameters()
            .into_iter()
            .skip(call.arguments().count());
        variable.is_some_and(|variable| omitted.any(|parameter| parameter == variable.holder))
    }

    /// Puts the argument in place of a parameter, and the receiver in place of its member.
    fn in_callers_terms(
        &self,
        found: Found<'a>,
        function: Declaration<'a>,
        call: Call<'a>,
    ) -> Found<'a> {
        let translated = |target: Node<'a>| {
            let variable = self.index.variable(root_of(target))?;
            if variable.role == Role::Member {
                return call.receiver;
            }
            let position = function
                .parameters()
                .iter()
                .position(|parameter| *parameter == variable.holder)?;
            call.argument(position)
        };
        let effect = match found.effect {
            Effect::Appends(sequence) => Effect::Appends(translated(sequence).unwrap_or(sequence)),
            Effect::Extends(owner) => Effect::Extends(translated(owner).unwrap_or(owner)),
            Effect::Prints(Some(stream)) => {
                Effect::Prints(Some(translated(stream).unwrap_or(stream)))
            }
            other => other,
        };
        let anchor = match found.anchor {
            Anchor::At(place) => Anchor::At(translated(place).unwrap_or(place)),
            other => other,
        };
        let member = match found.effect {
            Effect::Appends(sequence)
                if translated(sequence) == call.receiver && call.receiver.is_some() =>
            {
                found.member.or(Some(sequence))
            }
            _ => found.member,
        };
        Found {
            effect,
            anchor,
            member,
            ..found
        }
    }

    fn summary(&self, function: Declaration<'a>, budget: u8) -> Arc<[Found<'a>]> {
        let summaries = || {
            self.summaries
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        };
        let key = (function.identifier, budget);
        if let Some(known) = summaries().get(&key) {
            return known.clone();
        }
        let summary: Arc<[Found]> = self.summarize(function, budget).into();
        summaries().insert(key, summary.clone());
        summary
    }

    fn summarize(&self, function: Declaration<'a>, budget: u8) -> Vec<Found<'a>> {
        let Some(definition) = function.definition() else {
            return Vec::new();
        };
        let mut summary: Vec<Found> = Vec::new();
        let mut chosen = None;
        for node in definition
            .child(Field::Body)
            .into_iter()
            .flat_map(evaluated)
        {
            chosen = anchors::chosen_at(&self.index, node).or(chosen);
            for mut found in self.at_depth(node, budget) {
                if let (Effect::Creates(Place::InsertionPoint), Some(anchor)) =
                    (found.effect, chosen)
                {
                    found.effect = Effect::Creates(Place::ChosenBy(function.name()));
                    found.anchor = anchor;
                }
                if let Anchor::At(place) = found.anchor {
                    found.anchor = anchors::traced(&self.index, place, definition);
                }
                if matches!(found.effect, Effect::Creates(_))
                    && found.depth == 0
                    && anchors::is_named(node)
                {
                    found.anchor = Anchor::Shared;
                }
                if !self.outlives(found.effect, definition) {
                    continue;
                }
                let has_room = summary.len() < MOST_EFFECTS
                    || matches!(found.effect, Effect::Creates(Place::InsertionPoint));
                match summary.iter_mut().find(|known| {
                    is_same(known.effect, found.effect)
                        && is_same_anchor(known.anchor, found.anchor)
                        && known.member.map(Node::code) == found.member.map(Node::code)
                }) {
                    Some(known) => known.depth = known.depth.min(found.depth),
                    None if has_room => summary.push(found),
                    None => {}
                }
            }
        }
        summary
    }

    /// Whether the caller of `definition` can tell when the effect happened.
    fn outlives(&self, effect: Effect<'a>, definition: Node<'a>) -> bool {
        let is_own = |target: Node<'a>| {
            let variable = self.index.variable(root_of(target));
            variable.is_some_and(|variable| {
                let is_local =
                    variable.role == Role::Variable && !variable.holder.has_specifier("static");
                definition.contains(variable.identifier)
                    && (is_local || variable.is_private_to(definition))
            })
        };
        match effect {
            // As in `BuildMI(…).addReg(x)`.
            Effect::Extends(target) if root_of(target).is(Kind::Call) => false,
            Effect::Appends(target) | Effect::Extends(target) | Effect::Prints(Some(target)) => {
                !is_own(target)
            }
            Effect::TakesName(source) if known::names_ir(source) => true,
            Effect::TakesName(_) => definition.returned().next().is_some(),
            // Nearly every helper reports something when it fails. A lambda with no result is there to report.
            Effect::Reports => {
                let is_named_so = Declaration::of_definition(definition).is_some_and(|function| {
                    pattern!(r"(?i)^(report|diagnose|warn)").is_match(function.name())
                });
                is_named_so
                    || (definition.is(Kind::Lambda) && definition.returned().next().is_none())
            }
            _ => true,
        }
    }
}

fn is_same(one: Effect<'_>, other: Effect<'_>) -> bool {
    match (one, other) {
        (Effect::Appends(one), Effect::Appends(other)) => one.code() == other.code(),
        (Effect::Prints(_), Effect::Prints(_)) => true,
        (Effect::Creates(Place::ChosenBy(_)), Effect::Creates(Place::ChosenBy(_))) => true,
        (one, other) => one == other,
    }
}

fn is_same_anchor(one: Anchor<'_>, other: Anchor<'_>) -> bool {
    match (one, other) {
        (Anchor::At(one), Anchor::At(other)) => one.code() == other.code(),
        (one, other) => one == other,
    }
}
