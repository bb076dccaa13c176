//! Gives a C++ statement the name that an op has in an IR, such as `for` or `operator +`.
//!
//! Reports call statements by it, and only two of the same name are the same. So it must not depend on
//! the names of variables, or on the order of operands that commute.

use std::borrow::Cow;

use super::expression::Uses;
use crate::analysis::compare::languages::grammar::Node;
use crate::base::text::shorten;

const LONGEST_PRAGMA_NAME: usize = 40;

pub fn of_simple<'a>(statement: Node<'_, 'a>, uses: &Uses<'a>) -> Cow<'a, str> {
    match (statement.kind(), uses.unknown_callee) {
        ("declaration" | "expression_statement", Some("")) => "call".into(),
        ("declaration" | "expression_statement", Some(function)) => format!("{function}()").into(),
        ("expression_statement", None) => "assignment".into(),
        ("declaration", None) => of_declaration(statement),
        // Such as `return`.
        _ => statement.text().into(),
    }
}

fn of_declaration<'a>(declaration: Node<'_, 'a>) -> Cow<'a, str> {
    let value = declaration.outermost(|node| node.field() == "value").next();
    match value.map(|value| (value.kind(), value.first_child())) {
        Some(("binary_expression", Some(left))) => format!("operator {}", left.code_after()).into(),
        Some(("subscript_expression", _)) => "load".into(),
        _ => "declaration".into(),
    }
}

pub fn of_directive<'a>(directive: Node<'_, 'a>) -> Cow<'a, str> {
    let words: Vec<&str> = directive
        .tokens()
        .iter()
        .take(2)
        .map(|token| token.text)
        .collect();
    shorten(&words.join(" "), LONGEST_PRAGMA_NAME).into()
}
