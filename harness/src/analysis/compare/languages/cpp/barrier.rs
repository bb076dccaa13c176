//! Assumes the worst of the names in C++ code that is not understood: it may refer to each by its spelling,
//! keep its address, or declare it anew.

use super::function::Context;
use super::{is_balanced, library};
use crate::analysis::compare::languages::grammar::{Node, names_in};
use crate::analysis::compare::lexer::{Class, Token};

/// `None` if even that is not enough, since the code may hide where a block ends or which names it has.
pub fn fix_names<'a>(
    context: &mut Context<'a, '_>,
    node: Option<Node<'_, 'a>>,
    tokens: &[Token<'a>],
) -> Option<()> {
    if !is_balanced(tokens) {
        return None;
    }
    let code = tokens
        .iter()
        .filter(|token| !matches!(token.class, Class::Comment | Class::Number));
    let macros = &context.globals.macros;
    let names = macros.with_names_behind(code.flat_map(|token| names_in(token.text)))?;
    // What a loop or a block declares is gone at its end.
    let may_declare = node.is_none_or(|node| {
        node.has_error()
            || !matches!(
                node.kind(),
                "for_range_loop" | "try_statement" | "for_statement" | "if_statement"
            )
    });
    for name in names {
        if may_declare && !library::is_keyword(name) && macros.get(name).is_none() {
            context.locals.shadow(name);
        } else {
            context.locals.fix(name);
        }
    }
    Some(())
}
