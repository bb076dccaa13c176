//! What is known of one statement's own code, apart from its bodies.

use super::expression::{Storage, Uses, Variable};
use super::syntax::Form;
use crate::analysis::compare::graph::Effect;
use crate::analysis::compare::lexer::{Class, Token};
use crate::base::text::shorten;

/// One statement's head while it is being read.
pub struct Head {
    pub op: u32,
    /// For each of its tokens, the local variable that it names.
    pub resolved: Vec<Option<Variable>>,
    /// The positions of the names that it declares.
    pub declares: Vec<usize>,
    pub uses: Uses,
}

impl Head {
    pub fn is_declared_at(&self, position: usize) -> bool {
        self.declares.binary_search(&position).is_ok()
    }
}

/// A name for messages that renaming leaves alone.
pub fn describe(form: Form, code: &[Token<'_>], head: &Head) -> String {
    let operator = || {
        code.iter()
            .skip_while(|token| token.text != "=")
            .skip(1)
            .find(|token| token.class == Class::Punctuation && token.text != ";")
    };
    match (form, &head.uses.calls) {
        (Form::Function, _) => "function".into(),
        (Form::Directive, _) => shorten(
            &format!(
                "#{}",
                code.iter()
                    .take(2)
                    .map(|token| token.text)
                    .collect::<Vec<_>>()
                    .join(" ")
            ),
            40,
        ),
        (Form::Compound, _) => code.first().map_or("block", |keyword| keyword.text).into(),
        (Form::Label, _) => "label".into(),
        (Form::Comment | Form::Boundary, _) => "comment".into(),
        (Form::Simple, Some(function)) => format!("{function}()"),
        (Form::Simple, None) if head.uses.effect == Effect::Jump && head.resolved[0].is_none() => {
            code[0].text.into()
        }
        (Form::Simple, None) if head.declares.is_empty() => "assignment".into(),
        (Form::Simple, None) => match operator().map(|token| token.text) {
            None => "declaration".into(),
            Some("[") => "load".into(),
            Some(operator) => format!("operator {operator}"),
        },
    }
}

/// For `… = a + b;` on plain numbers: how many operands come before those two.
pub fn commutes_from(code: &[Token<'_>], head: &Head) -> Option<u32> {
    let is_scalar = |variable: &Option<Variable>| {
        variable.is_some_and(|variable| variable.storage == Storage::Scalar)
    };
    let ([.., equals, _, operator, _, end], [.., _, a, _, b, _]) = (code, &head.resolved[..])
    else {
        return None;
    };
    let commutes = matches!(operator.text, "+" | "*" | "&" | "|" | "^" | "==" | "!=")
        && is_scalar(a)
        && is_scalar(b);
    let operands = head.resolved.iter().flatten().count() - head.declares.len();
    (commutes && (equals.text, end.text) == ("=", ";")).then(|| operands as u32 - 2)
}
