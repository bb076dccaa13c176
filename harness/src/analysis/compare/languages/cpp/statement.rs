//! Reads one piece of a C++ function that has no statement inside: what it declares, which variables it
//! names, and what it does.

use super::declaration::{Declarator, Element, has_keyword};
use super::expression::{Mode, Reader, Uses};
use super::function::Context;
use super::locals::{Mention, Variable};
use crate::analysis::compare::graph::{Effect, Place};
use crate::analysis::compare::languages::grammar::Node;

/// `pieces` are a simple statement, or the parts of a head. They must be understood.
pub fn read<'a>(context: &mut Context<'a, '_>, pieces: &[Node<'_, 'a>]) -> Uses<'a> {
    let mut reader = Reader::new(context);
    for piece in pieces {
        resolve(reader.context, *piece);
        read_piece(&mut reader, *piece);
    }
    if reader.uses.is_opaque {
        reader.uses.raise_effect(Effect::Unknown);
        for piece in pieces {
            for id in reader.escape_all(*piece) {
                reader.access(Place::Variable(id), Mode::Write);
            }
        }
    }
    reader.uses
}

fn is_declaration(node: Node<'_, '_>) -> bool {
    node.kind().ends_with("declaration")
}

/// Finds the variable of each name. A new one is in scope from the end of its declarator, and so in its
/// own initialiser.
fn resolve<'a>(context: &mut Context<'a, '_>, piece: Node<'_, 'a>) {
    let mut pending = Vec::new();
    for node in piece.descendants().filter(|node| is_declaration(*node)) {
        let declarators = context.globals.declarators(node);
        pending.extend(declarators.into_iter().map(|declarator| (node, declarator)));
    }
    let mut pending = pending.into_iter().peekable();
    for name in piece
        .descendants()
        .filter(|node| node.kind() == "identifier")
    {
        while let Some((declaration, declarator)) =
            pending.next_if(|(_, next)| next.whole.range().end <= name.start())
        {
            declare(context, declaration, &declarator);
        }
        let is_declared = pending
            .peek()
            .and_then(|(_, next)| next.name)
            .is_some_and(|next| next.start() == name.start());
        if !is_declared
            && name.code_before() != "::"
            && let Some(id) = context.locals.look_up(name.text())
        {
            context
                .locals
                .mentions
                .insert(name.start(), Mention::Uses(id));
        }
    }
    for (declaration, declarator) in pending {
        declare(context, declaration, &declarator);
    }
}

fn declare<'a>(
    context: &mut Context<'a, '_>,
    declaration: Node<'_, 'a>,
    declarator: &Declarator<'_, 'a>,
) {
    let Some(name) = declarator.name else { return };
    let mut variable = Variable {
        name: name.text(),
        dimensions: declarator.dimensions,
        element: declarator.element,
        is_integer: declarator.is_integer,
        // A recursive call reaches a static variable.
        escapes: has_keyword(declaration, "static") || has_keyword(declaration, "thread_local"),
        is_declared: true,
    };
    // An array that is a parameter is a pointer.
    if declaration.kind() != "declaration" && variable.dimensions > 0 {
        variable.dimensions = 0;
        if variable.element == Element::Value {
            variable.element = Element::Pointer;
        }
    }
    if context.globals.streams.contains(name.text()) {
        variable.element = Element::Opaque;
    }
    let id = context.locals.declare(variable);
    context
        .locals
        .mentions
        .insert(name.start(), Mention::Declares(id));
}

fn read_piece<'a>(reader: &mut Reader<'a, '_, '_>, piece: Node<'_, 'a>) {
    match piece.kind() {
        "goto_statement" | "break_statement" | "continue_statement" => {
            reader.uses.raise_effect(Effect::Jump)
        }
        "return_statement" | "throw_statement" => {
            reader.uses.raise_effect(Effect::Jump);
            reader.read_children(piece, Mode::Read);
        }
        "expression_statement" | "condition_clause" | "init_statement" => {
            piece.children().for_each(|child| read_piece(reader, child));
        }
        _ if is_declaration(piece) => {
            for declarator in reader.context.globals.declarators(piece) {
                read_declarator(reader, &declarator);
            }
        }
        _ => reader.read(piece, Mode::Read),
    }
}

fn read_declarator<'a>(reader: &mut Reader<'a, '_, '_>, declarator: &Declarator<'_, 'a>) {
    let mention = declarator
        .name
        .and_then(|name| reader.context.locals.mentions.get(&name.start()));
    if let Some(Mention::Declares(id)) = mention.copied() {
        reader.access(Place::Variable(id), Mode::Write);
    }
    for size in declarator.whole.outermost(|node| node.field() == "size") {
        reader.read(size, Mode::Read);
    }
    if let Some(initialiser) = declarator.initialiser {
        reader.read(initialiser, Mode::Read);
        if declarator.element == Element::Reference {
            reader.escape_all(initialiser);
        }
    }
    // A constructor may do anything.
    reader.uses.is_opaque |= declarator.element == Element::Opaque;
}
