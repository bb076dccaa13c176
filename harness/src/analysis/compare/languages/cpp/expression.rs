//! Works out what a C++ expression reads, writes and calls, which decides whether two statements may
//! change places. In doubt it assumes more effects, so that no reorder is wrongly called harmless.

use super::declaration::{Element, name_of_type};
use super::function::Context;
use super::globals::Global;
use super::library::{self, Call};
use super::locals::VariableId;
use super::macros::Macro;
use crate::analysis::compare::graph::{Access, Effect, Place};
use crate::analysis::compare::languages::grammar::Node;
use crate::analysis::compare::languages::uses_float_environment;
use crate::base::limits::DEEPEST_CLASSIFIED;

/// What the expressions of one statement do.
#[derive(Default)]
pub struct Uses<'a> {
    pub effect: Effect,
    /// So far, every local is a `Place::Variable`.
    pub accesses: Vec<Access>,
    /// It has an operand whose operators may do anything, even to the variables beside it.
    pub is_opaque: bool,
    /// The first function called whose effects are not known.
    pub unknown_callee: Option<&'a str>,
}

impl Uses<'_> {
    pub fn raise_effect(&mut self, effect: Effect) {
        self.effect = self.effect.max(effect);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Read,
    Write,
}

pub struct Reader<'a, 'c, 'r> {
    pub context: &'r mut Context<'a, 'c>,
    pub uses: Uses<'a>,
    depth: usize,
}

impl<'a, 'c, 'r> Reader<'a, 'c, 'r> {
    pub fn new(context: &'r mut Context<'a, 'c>) -> Self {
        Self {
            context,
            uses: Uses::default(),
            depth: 0,
        }
    }

    /// The names in `node` must have been resolved.
    pub fn read(&mut self, node: Node<'_, 'a>, mode: Mode) {
        if self.depth == DEEPEST_CLASSIFIED {
            self.uses.is_opaque = true;
            return;
        }
        self.depth += 1;
        match node.kind() {
            "identifier" => self.read_name(node, mode),
            "subscript_expression" => self.read_subscripts(node, mode),
            "call_expression" => self.read_call(node, mode),
            "field_expression" if node.tokens().len() == 3 && node.text() == "this" => {
                self.read_global(node.tokens()[2].text, mode);
            }
            "pointer_expression" => {
                self.read_children(node, Mode::Read);
                if node.text() == "&" {
                    self.escape_all(node);
                } else {
                    self.access(Place::Shared, mode);
                }
            }
            "assignment_expression" | "binary_expression" => self.read_operation(node),
            "update_expression" => self.read_children(node, Mode::Write),
            // Each of these may be assigned to.
            "parenthesized_expression" | "conditional_expression" | "comma_expression" => {
                self.read_children(node, mode);
            }
            "unary_expression"
            | "cast_expression"
            | "sizeof_expression"
            | "initializer_list"
            | "argument_list"
            | "subscript_argument_list"
            | "template_argument_list" => {
                self.read_children(node, Mode::Read);
            }
            "type_descriptor" => self.read_type(node),
            "number_literal" | "string_literal" | "char_literal" | "true" | "false" | "null" => {}
            _ => self.uses.is_opaque = true,
        }
        self.depth -= 1;
    }

    pub fn read_children(&mut self, node: Node<'_, 'a>, mode: Mode) {
        for child in node.children() {
            self.read(child, mode);
        }
    }

    pub fn access(&mut self, place: Place, mode: Mode) {
        // A pointer may lead to a stream, which a read empties.
        let may_be_stream = place == Place::Shared && !self.context.globals.streams.is_empty();
        self.uses.accesses.push(Access {
            place,
            writes: mode == Mode::Write || may_be_stream,
        });
    }

    /// Marks every local in `node` as one whose address may be taken, and returns them.
    pub fn escape_all(&mut self, node: Node<'_, 'a>) -> Vec<VariableId> {
        let locals = &mut self.context.locals;
        let used: Vec<VariableId> = node.range().filter_map(|at| locals.used_at(at)).collect();
        used.iter().for_each(|id| locals.escape(*id));
        used
    }

    fn read_operation(&mut self, node: Node<'_, 'a>) {
        for operand in node.children() {
            let is_left = operand.field() == "left";
            // A division can trap.
            if is_left && matches!(operand.code_after(), "/" | "%" | "/=" | "%=") {
                self.uses.raise_effect(Effect::Guarded);
            }
            let is_assigned = is_left && node.kind() == "assignment_expression";
            self.read(operand, if is_assigned { Mode::Write } else { Mode::Read });
        }
    }

    fn read_name(&mut self, name: Node<'_, 'a>, mode: Mode) {
        let Some(id) = self.context.locals.used_at(name.start()) else {
            return self.read_global(name.text(), mode);
        };
        self.read_local(id, mode);
        // Without its subscripts, an array decays to a pointer.
        if self.context.locals.variable(id).dimensions > 0 {
            self.context.locals.escape(id);
        }
    }

    fn read_local(&mut self, id: VariableId, mode: Mode) {
        self.access(Place::Variable(id), mode);
        match self.context.locals.variable(id).element {
            Element::Value | Element::Pointer => {}
            Element::Reference => self.access(Place::Shared, mode),
            Element::Opaque => self.uses.is_opaque = true,
        }
    }

    fn read_global(&mut self, name: &str, mode: Mode) {
        match (
            self.context.globals.macros.get(name),
            self.context.global(name),
        ) {
            (Some(Macro::Number | Macro::Expression), _) | (None, Some(Global::Constant)) => {}
            (None, Some(Global::Variable)) => self.access(Place::Shared, mode),
            (None, None) if library::is_constant(name) => {}
            (None, None)
                if library::looks_like_macro(name)
                    && !matches!(name, "errno" | "stdout" | "stderr") =>
            {
                self.uses.is_opaque = true;
                self.uses.raise_effect(Effect::Jump);
            }
            _ => self.uses.is_opaque = true,
        }
    }

    fn read_subscripts(&mut self, whole: Node<'_, 'a>, mode: Mode) {
        let mut base = whole;
        let mut count = 0;
        while base.kind() == "subscript_expression"
            && let Some((array, index)) = base.child("argument").zip(base.child("indices"))
        {
            self.read(index, Mode::Read);
            base = array;
            count += 1;
        }
        let local = match base.kind() {
            "identifier" => self.context.locals.used_at(base.start()),
            _ => None,
        };
        let Some(id) = local else {
            // It may be a number whose bit is written, or `i` in `i[array]`.
            self.read(base, mode);
            return self.access(Place::Shared, mode);
        };
        let variable = self.context.locals.variable(id);
        let follows_pointer = count > variable.dimensions && variable.element == Element::Pointer;
        self.read_local(id, if follows_pointer { Mode::Read } else { mode });
        if count < variable.dimensions {
            self.context.locals.escape(id);
        } else if count > variable.dimensions {
            self.access(Place::Shared, mode);
        }
    }

    /// A cast to a reference or to a volatile could hide an access.
    fn read_type(&mut self, descriptor: Node<'_, 'a>) {
        let name = descriptor.child("type").map_or("", name_of_type);
        let hides_access = |text| matches!(text, "&" | "&&" | "volatile" | "(" | "[");
        if !self.context.globals.is_value_type(name)
            || descriptor
                .tokens()
                .iter()
                .any(|token| hides_access(token.text))
        {
            self.uses.is_opaque = true;
        }
    }

    fn read_call(&mut self, node: Node<'_, 'a>, mode: Mode) {
        let Some((callee, arguments)) = node.child("function").zip(node.child("arguments")) else {
            self.uses.is_opaque = true;
            return;
        };
        let (name, call) = self.identify(callee);
        // A macro such as `MAX(a, b)` can be assigned to, which writes an argument.
        self.read_children(arguments, mode);
        if call == Call::WritesGlobals {
            self.access(Place::Shared, Mode::Write);
        }
        if matches!(call, Call::TakesValues | Call::Unknown) {
            self.uses.raise_effect(Effect::Unknown);
            self.uses.unknown_callee.get_or_insert(name);
        }
        if uses_float_environment(name) {
            self.uses.raise_effect(Effect::Jump);
        }
        self.uses.is_opaque |= call == Call::Unknown;
    }

    /// The callee's name, unless that is a local's, and what it does.
    fn identify(&mut self, callee: Node<'_, 'a>) -> (&'a str, Call) {
        let mut last = callee;
        if callee.kind() == "qualified_identifier" && library::is_namespace(callee.text()) {
            last = callee.child("name").unwrap_or(callee);
        }
        let name = last.text();
        if last.kind() == "field_expression" {
            return (last.child("field").map_or("", Node::text), Call::Unknown);
        }
        if !matches!(
            last.kind(),
            "identifier" | "template_function" | "primitive_type" | "template_type"
        ) || self.context.locals.used_at(last.start()).is_some()
        {
            return ("", Call::Unknown);
        }
        let call = self.context.globals.call(self.context.class, name);
        let is_cast = name == "static_cast";
        if let Some(arguments) = last.child("arguments")
            && !self.context.globals.is_value_type(name)
        {
            self.read(arguments, Mode::Read);
        }
        (
            name,
            if is_cast {
                Call::Pure
            } else {
                call.unwrap_or(Call::Unknown)
            },
        )
    }
}
