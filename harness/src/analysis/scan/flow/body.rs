//! Judges the code that runs once for each element, by each of its effects.

use super::each::Each;
use super::{Flow, Reach, erasing, picking, placement, printing, worst};
use crate::analysis::scan::effects::{
    Anchor, Effect, Found, anchors, evaluated, names_ir, root_of,
};
use crate::analysis::scan::index::{Declaration, Role};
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
            if let Some(reach) = self.of_node(node, chosen, each) {
                reaches.push(reach.at_most(Level::likely_if(!each.is_for_one_element(node))));
            }
        }
        worst(reaches)
    }

    /// `chosen` is the insertion point that the loop has set so far.
    fn of_node(
        &mut self,
        node: Node<'a>,
        chosen: Option<Anchor<'a>>,
        each: Each<'e, 'a>,
    ) -> Option<Reach<'a>> {
        let mut reaches = Vec::new();
        let effects = self.effects.at(node);
        if effects.is_empty() {
            reaches.extend(self.of_plain_code(node, each));
        }
        if let Some(call) = Call::of(node) {
            reaches.extend(picking::of_last_action(call, each));
            // A function that is named for emitting, and creates IR, is judged by where it puts that.
            if !effects
                .iter()
                .any(|found| matches!(found.effect, Effect::Creates(_)))
            {
                reaches.extend(printing::of_emitter(call, each));
            }
        }
        for mut found in effects {
            if found.anchor == Anchor::Builder {
                found.anchor = chosen.unwrap_or(Anchor::Builder);
            }
            reaches.extend(self.of_effect(found, node, each));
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
                found.depth == 0 && erasing::erases_element(node, each),
                Action::Erases,
            ),
            Effect::Extends(owner) => (is_near && !each.depends_on_element(owner), Action::Creates),
            Effect::TakesName(_) if !node.is(Kind::Call) && !node.is(Kind::Identifier) => {
                return picking::of_counter(node, each);
            }
            Effect::TakesName(source) => (is_near || names_ir(source), Action::Numbers),
            Effect::Prints(Some(stream)) if each.depends_on_element(root_of(stream)) => {
                return None;
            }
            Effect::Prints(stream) => (
                printing::shows_output(stream, found.depth, node, each),
                Action::Prints,
            ),
            Effect::Reports => (printing::shows_diagnostic(node, each), Action::Reports),
            Effect::Appends(sequence) => return self.of_append(sequence, found, node, each),
        };
        // To name a distant helper for what it does in passing would mislead.
        let action = if is_likely || is_near {
            action
        } else {
            Action::PassesOn
        };
        Some(Reach::new(Level::likely_if(is_likely), action, name))
    }

    /// For code that has none of the known effects.
    fn of_plain_code(&mut self, node: Node<'a>, each: Each<'e, 'a>) -> Option<Reach<'a>> {
        match node.kind() {
            Kind::Return => picking::of_return(node, each),
            Kind::Update => picking::of_counter(node, each),
            Kind::Assignment if node.operator() == "=" => match each.filled_by_position(node) {
                Some(sequence) => self.of_stored(sequence, node),
                None => picking::of_assignment(node, each),
            },
            Kind::Assignment if node.operator() == "+=" => picking::of_counter(node, each),
            Kind::Call => of_unknown_call(Call::of(node)?, each),
            _ => None,
        }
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
    let is_callback = each
        .index
        .variable(call.callee)
        .is_some_and(|callee| callee.role == Role::Parameter);
    if is_bookkeeping
        || !(call.node.is_discarded() || is_callback)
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
