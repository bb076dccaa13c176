//! Turns one C++ function into a unit: a statement is an op, and a local variable a value.

use foldhash::HashMap;

use super::body::BodyLowerer;
use super::declaration::Declarator;
use super::globals::{Global, Globals, class_around};
use super::locals::{Locals, Mention, ScopeKind};
use super::{library, statement};
use crate::analysis::compare::graph::{Op, OpIndex, Place, ROOT, Unit, Value, Words};
use crate::analysis::compare::languages::grammar::{
    Draft, Item, Layout, Meaning, Node, Syntax, names_in,
};
use crate::analysis::compare::lexer::Class;

/// Whether a function's parameters may be renamed. With an interface pragma, they are ports.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Parameters {
    Free,
    Fixed,
}

pub struct Function<'a> {
    pub unit: Unit<'a>,
    /// It has code that is not understood, which may depend on where the function is.
    pub has_barrier: bool,
}

/// What is known at one point of a function.
pub struct Context<'a, 'c> {
    pub globals: &'c Globals<'a, 'c>,
    /// The class of which the function is a member; empty if there is none.
    pub class: &'a str,
    pub locals: Locals<'a>,
}

impl Context<'_, '_> {
    pub fn global(&self, name: &str) -> Option<Global> {
        self.globals.look_up(self.class, name)
    }
}

/// `item` defines or declares the function. `None` if it is not sure where its statements end,
/// or which names they use.
pub fn lower<'a>(
    syntax: &Syntax<'a>,
    item: &Item<'_, 'a>,
    declarator: &Declarator<'_, 'a>,
    mut parameters: Parameters,
    globals: &Globals<'a, '_>,
    words: &mut Words<'a>,
) -> Option<Function<'a>> {
    let definition = item.node?;
    let body = definition.child("body");
    if body.is_some_and(|body| body.kind() != "compound_statement") {
        return None;
    }
    let name = declarator.name?.tokens();
    let mut context = Context {
        globals,
        class: match name {
            [_] => class_around(definition),
            [class, _, _] => class.text,
            _ => "a class in another scope",
        },
        locals: Locals::default(),
    };
    for pragma in pragmas(definition) {
        let says = |pattern: &regex::Regex| pragma.iter().any(|word| pattern.is_match(word));
        // In such a region, the order of all statements is the protocol.
        if says(pattern!(r"(?i)^(protocol|atomic)$")) {
            return None;
        }
        if says(pattern!(r"(?i)interface|^top$")) {
            parameters = Parameters::Fixed;
        }
    }
    let list = declarator.parameters?;
    read_head(&mut context, syntax, definition, list);
    let parameter_names: Vec<&str> = context
        .locals
        .variables
        .iter()
        .map(|variable| variable.name)
        .collect();

    let mut root = Draft::new("function", item.tokens.clone());
    root.layout = Layout::Spaces;
    let mut lowerer = BodyLowerer::new(syntax, definition, context);
    if let Some(body) = body {
        lowerer.add_body(&mut root, body)?;
    }
    // A macro may stand for a pragma, and a word such as `component` does the same.
    if parameters == Parameters::Fixed || lowerer.has_barrier || !globals.has_plain_head(definition)
    {
        lowerer.context.locals.fixed_names.extend(parameter_names);
    }
    let mut unit = Unit {
        symbol: Some(name.last()?.text),
        ..Unit::default()
    };
    add_ops(root, &lowerer.context, &mut unit, syntax, words);
    Some(Function {
        unit,
        has_barrier: lowerer.has_barrier,
    })
}

/// The words of each pragma in `function`, and of each macro that may stand for one.
fn pragmas<'a>(function: Node<'_, 'a>) -> impl Iterator<Item = Vec<&'a str>> {
    let is_pragma = |node: Node<'_, '_>| {
        let may_be_macro = node.kind().ends_with("statement") || node.kind() == "ERROR";
        node.kind() == "preproc_call" || (may_be_macro && library::looks_like_macro(node.text()))
    };
    function.outermost(is_pragma).map(|pragma| {
        pragma
            .tokens()
            .iter()
            .flat_map(|token| names_in(token.text))
            .collect()
    })
}

/// Declares the parameters.
fn read_head<'a>(
    context: &mut Context<'a, '_>,
    syntax: &Syntax<'a>,
    definition: Node<'_, 'a>,
    list: Node<'_, 'a>,
) {
    context.locals.enter_scope(ScopeKind::Block);
    for parameter in list.children() {
        if context.is_understood(parameter) {
            statement::read(context, &[parameter]);
        } else {
            let names = parameter
                .tokens()
                .iter()
                .filter(|token| token.class == Class::Word);
            names.for_each(|token| context.locals.shadow(token.text));
        }
    }
    // A constructor's initialisers, or `noexcept(…)`, may name a parameter.
    let end_of_head = definition
        .child("body")
        .map_or(definition.range().end, Node::start);
    for token in &syntax.tokens[list.range().end..end_of_head] {
        context.locals.fix(token.text);
    }
}

fn add_ops<'a>(
    root: Draft<'a>,
    context: &Context<'a, '_>,
    unit: &mut Unit<'a>,
    syntax: &Syntax<'a>,
    words: &mut Words<'a>,
) {
    let (globals, locals) = (context.globals, &context.locals);
    let is_fixed = |name: &str| {
        locals.fixed_names.contains(name)
            || globals.fixed_names.contains(name)
            || globals.macros.mentioned.contains(name)
            || library::looks_like_macro(name)
    };
    let mut values = HashMap::default();
    let mut meaning =
        |position: usize, op: &mut Op, index: OpIndex| match locals.mentions.get(&position) {
            Some(Mention::Declares(id)) => {
                let is_parameter = index == ROOT;
                let count = if is_parameter {
                    &mut op.parameters
                } else {
                    &mut op.results
                };
                let value = Value {
                    op: index,
                    slot: *count,
                    is_parameter,
                };
                *count += 1;
                values.insert(*id, value);
                if is_fixed(locals.variable(*id).name) {
                    Meaning::Text
                } else {
                    Meaning::Definition
                }
            }
            // A variable that is only supposed has no value, and keeps its name.
            Some(Mention::Uses(id)) => values.get(id).copied().map_or(Meaning::Text, Meaning::Use),
            None => Meaning::Text,
        };
    root.add_to(unit, ROOT, &syntax.tokens, words, &mut meaning);
    for access in &mut unit.accesses {
        if let Place::Variable(id) = access.place {
            access.place = locals.place_of(id);
        }
    }
}
