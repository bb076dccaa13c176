//! Gives a C++ statement the name that an op has in an IR, such as `for` or `operator +`.
//!
//! When two outputs are compared, only statements of the same name are paired, and reports call
//! them by it. The name does not depend on the names of variables.

use super::head::Head;
use super::syntax::Form;
use crate::analysis::compare::graph::Effect;
use crate::analysis::compare::lexer::Class;
use crate::base::text::shorten;

const LONGEST_PRAGMA_NAME: usize = 40;

/// `head` is the statement's code without its bodies.
pub fn of(form: Form, head: &Head<'_, '_>) -> String {
    match form {
        Form::Function => "function".into(),
        Form::Directive => {
            let words: Vec<&str> = head.code.iter().take(2).map(|token| token.text).collect();
            shorten(&format!("#{}", words.join(" ")), LONGEST_PRAGMA_NAME)
        }
        Form::Compound => head
            .code
            .first()
            .map_or("block", |keyword| keyword.text)
            .into(),
        Form::Label => "label".into(),
        Form::Comment | Form::Boundary => "comment".into(),
        Form::Simple => of_simple(head),
    }
}

fn of_simple(head: &Head<'_, '_>) -> String {
    if let Some(function) = &head.uses.unknown_callee {
        return format!("{function}()");
    }
    // Such as `return`.
    if head.uses.effect == Effect::Jump && head.variables[0].is_none() {
        return head.code[0].text.into();
    }
    if head.declared.is_empty() {
        return "assignment".into();
    }
    let mut initialiser = head
        .code
        .iter()
        .skip_while(|token| token.text != "=")
        .skip(1);
    match initialiser.find(|token| token.class == Class::Punctuation && token.text != ";") {
        None => "declaration".into(),
        Some(operator) if operator.text == "[" => "load".into(),
        Some(operator) => format!("operator {}", operator.text),
    }
}
