//! Judges the code that runs once for each element, by each of its effects.

use super::each::Each;
use super::{Flow, Reach, picking, placement, printing, worst};
use crate::analysis::scan::effects::{Anchor, Effect, Found, anchors, evaluated, root_of};
use crate::analysis::scan::index::Declaration;
use crate::analysis::scan::syntax::{Call, Field, Kind, Name, Node};
use crate::model::hazard::{Action, Level};

impl<'e, 'a> Flow<'e, 'a> {
    pub(super) fn of_loop(&mut self, code: Node<'a>) -> Option<Reach<'a>> {
        self.of_loop_with(code, None)
    }

    pub(super) fn of_loop_with(
        &mut self,
        code: Node<'a>,
        iterator: Option<Declaration<'a>>,
    ) -> Option<Reach<'a>> {
        let each = Each {
            index: self.index,
            code,
            iterator,
        };
        let mut reaches = Vec::new();
        let mut chosen = None;
        for node in evaluated(code.child(Field::Body)?) {
            chosen = anchors::chosen_at(self.index, node).or(chosen);
            let effects = self.effects.at(node);
            if effects.is_empty() {
                reaches.extend(of_plain_code(node, each));
            }
            // A function that is named for emitting, and creates IR, is judged by where it puts that.
            if !effects
                .iter()
                .any(|found| matches!(found.effect, Effect::Creates(_)))
            {
                reaches.extend(Call::of(node).and_then(|call| printing::of_emitter(call, each)));
            }
            for mut found in effects {
                if found.anchor == Anchor::Builder {
                    found.anchor = chosen.unwrap_or(Anchor::Builder);
                }
                reaches.extend(self.of_effect(found, node, each));
            }
        }
        worst(reaches)
    }

    /// `function` is called for each element.
    pub(super) fn of_callback(&mut self, function: Node<'a>) -> Option<Reach<'a>> {
        if function.is(Kind::Lambda) {
            return self.of_loop(function);
        }
        match self
            .index
            .functions_named(function)
            .first()
            .and_then(|named| named.definition())
        {
            Some(definition) => {
                let reach = self.of_loop(definition)?;
                Some(reach.by_way_of(reach.action, function, function))
            }
            None => Some(Reach::new(Level::Possible, Action::PassesOn, function)),
        }
    }

    fn of_effect(
        &mut self,
        found: Found<'a>,
        node: Node<'a>,
        each: Each<'e, 'a>,
    ) -> Option<Reach<'a>> {
        let name = match Call::of(node) {
            Some(call) => Name::around(call.name.identifier),
            None => node.first_child().unwrap_or(node),
        };
        // A helper that is far from such an effect has it only in passing.
        let is_near = found.depth <= 1;
        let (is_likely, action) = match found.effect {
            Effect::Creates(_) => (
                placement::shows_creation(self.effects, found, node, each),
                Action::Creates,
            ),
            Effect::Moves => (
                is_near && placement::shows_move(found.anchor, each),
                Action::Moves,
            ),
            Effect::Erases => (
                found.depth == 0 && placement::erases_element(node, each),
                Action::Erases,
            ),
            Effect::Extends(owner) => (is_near && !each.depends_on_element(owner), Action::Creates),
            Effect::TakesName(_) if !node.is(Kind::Call) && !node.is(Kind::Identifier) => {
                return picking::of_counter(node, each);
            }
            Effect::TakesName(_) => (is_near, Action::Numbers),
            Effect::Prints(Some(stream)) if each.depends_on_element(root_of(stream)) => {
                return None;
            }
            Effect::Prints(stream) => (
                printing::shows_output(stream, found.depth, node, each),
                Action::Prints,
            ),
            Effect::Reports => (printing::shows_diagnostic(node, each), Action::Reports),
            Effect::Appends(sequence) => {
                // What a helper keeps for itself is mostly a cache or a graph.
                let is_factory = found.depth == 1
                    && Call::of(node).is_some_and(|call| call.name().starts_with("create"));
                let is_given = Call::of(node).is_some_and(|call| call.list.contains(sequence));
                let level = Level::likely_if(
                    found.depth == 0 || is_given || is_captured(sequence, node) || is_factory,
                );
                let reach = self.of_append(sequence, node, each)?.at_most(level);
                return Some(if level == Level::Likely {
                    reach
                } else {
                    reach.by_way_of(Action::PassesOn, name, node)
                });
            }
        };
        // To name a distant helper for what it does in passing would mislead.
        let action = if is_likely || is_near {
            action
        } else {
            Action::PassesOn
        };
        Some(Reach::new(Level::likely_if(is_likely), action, name))
    }

    fn of_append(
        &mut self,
        sequence: Node<'a>,
        at: Node<'a>,
        each: Each<'e, 'a>,
    ) -> Option<Reach<'a>> {
        let own = self
            .index
            .variable(root_of(sequence))
            .filter(|variable| each.code.contains(variable.identifier));
        if own.is_some_and(|variable| {
            variable.is_private_to(each.code) && !variable.holder.is(Kind::RangeFor)
        }) {
            return None;
        }
        if each.around(at).any(|block| is_emptied_in(block, sequence)) {
            return None;
        }
        let is_constant = |argument: Node| matches!(argument.kind(), Kind::Literal | Kind::String);
        if Call::of(at)
            .is_some_and(|call| call.argument(0).is_some() && call.arguments().all(is_constant))
        {
            return None;
        }
        let reach = self.of_stored(sequence, at)?;
        // Each element may have a sequence of its own, or elements may be grouped in shared ones.
        let key = sequence.child(Field::Arguments).and_then(Node::first_child);
        let is_grouped = own.is_none()
            && sequence.is(Kind::Subscript)
            && key.is_some_and(|key| !each.is_key(key));
        Some(reach.at_most(Level::likely_if(
            is_grouped || !each.depends_on_element(sequence),
        )))
    }
}

/// Then it is declared outside the loop only to keep its memory.
fn is_emptied_in(block: Node<'_>, sequence: Node<'_>) -> bool {
    let mut calls = block
        .children()
        .filter_map(Node::first_child)
        .filter_map(Call::of);
    calls.any(|call| {
        call.name() == "clear"
            && call
                .receiver
                .is_some_and(|emptied| emptied.code() == sequence.code())
    })
}

/// Whether `sequence` is written in a lambda of the function that makes `call`.
fn is_captured<'a>(sequence: Node<'a>, call: Node<'a>) -> bool {
    !call.contains(sequence)
        && call
            .outermost_function()
            .is_some_and(|function| function.contains(sequence))
}

/// For code that has none of the known effects.
fn of_plain_code<'a>(node: Node<'a>, each: Each<'_, 'a>) -> Option<Reach<'a>> {
    match node.kind() {
        Kind::Return => picking::of_return(node, each),
        Kind::Update => picking::of_counter(node, each),
        Kind::Assignment if node.operator() == "=" => picking::of_assignment(node, each),
        Kind::Assignment if node.operator() == "+=" => picking::of_counter(node, each),
        Kind::Call => of_unknown_call(Call::of(node)?, each),
        _ => None,
    }
}

fn of_unknown_call<'a>(call: Call<'a>, each: Each<'_, 'a>) -> Option<Reach<'a>> {
    let is_bookkeeping = matches!(
        call.name(),
        "insert"
            | "erase"
            | "try_emplace"
            | "emplace"
            | "clear"
            | "assert"
            | "remove"
            | "set"
            | "reset"
    );
    if is_bookkeeping
        || !call.node.is_discarded()
        || !each.depends_on_element(call.node)
        || !each.index.definitions_called(call).is_empty()
    {
        return None;
    }
    Some(Reach::new(
        Level::Possible,
        Action::PassesOn,
        Name::around(call.name.identifier),
    ))
}
