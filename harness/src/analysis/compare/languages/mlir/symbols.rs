//! Recognises the ops in an MLIR module that define a name, from their tokens outside regions.
//!
//! The order of such ops is free, unless they become C++ or lie in a section.

use super::effects::Role;
use super::lexicon::{SYMBOL, VALUE};
use super::survey::OpType;
use crate::analysis::compare::lexer::{Class, Token};

/// Whether only its looks can tell if the op is a symbol.
pub fn is_unknown(op: &OpType<'_>) -> bool {
    op.semantics.role == Role::Undeclared && !op.semantics.is_defined_by_project
}

/// The `sym_name` of an op that has no operands.
pub fn defined_in_generic_form<'a>(own: &[&Token<'a>]) -> Option<&'a str> {
    if own.get(1)?.text != ")" {
        return None;
    }
    let attribute = own
        .windows(3)
        .find(|three| three[0].text == "sym_name" && three[1].text == "=")?;
    Some(attribute[2].text)
}

pub fn defined_in_custom_form<'a>(own: &[&Token<'a>], op: &OpType<'_>) -> Option<&'a str> {
    let position = match op.semantics.role {
        Role::Symbol => own.iter().position(|token| token.class == SYMBOL)?,
        Role::Pure | Role::Module => leading_symbol(own)?,
        // An op that tests a macro has a name and a body too, but no signature.
        _ if is_unknown(op) => leading_symbol(own).filter(|at| text_after(own, *at) == "(")?,
        _ => return None,
    };
    Some(own[position].text)
}

/// The name that an unknown op without a body would declare, if it has a visibility, a signature or
/// a type.
pub fn perhaps_declared<'a>(own: &[&Token<'a>], op: &OpType<'_>) -> Option<&'a str> {
    let position = leading_symbol(own)?;
    let has_visibility = own[..position]
        .iter()
        .any(|token| matches!(token.text, "private" | "public" | "nested"));
    let has_type = matches!(text_after(own, position), "(" | "<" | ":");
    // `acme.run @f() : () -> ()` is how calls are written.
    let is_call = op.name.contains("call")
        || own
            .windows(3)
            .any(|three| three.iter().map(|token| token.text).eq([")", ":", "("]));
    // A signature starts with a type, or with a name and a colon.
    let has_argument = text_after(own, position) == "("
        && own
            .get(position + 2)
            .is_some_and(|first| match first.class {
                VALUE => text_after(own, position + 2) != ":",
                class => matches!(class, Class::Number | Class::String | SYMBOL),
            });
    ((has_visibility || has_type) && !is_call && !has_argument).then_some(own[position].text)
}

/// Whether the linker lays the symbol out in the order of the text, as in `.init_array`.
pub fn has_section<'a>(mut own: impl Iterator<Item = &'a str>) -> bool {
    own.any(|text| text == "section")
}

/// The position of the `@name` before which there are only keywords.
fn leading_symbol(own: &[&Token<'_>]) -> Option<usize> {
    let position = own
        .iter()
        .position(|token| !matches!(token.class, Class::Word | Class::String))?;
    (own[position].class == SYMBOL).then_some(position)
}

fn text_after<'a>(own: &[&Token<'a>], position: usize) -> &'a str {
    own.get(position + 1).map_or("", |token| token.text)
}
