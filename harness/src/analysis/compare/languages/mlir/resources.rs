//! Puts the resource section of a file of MLIR into an order that does not depend on the ops.

use crate::analysis::compare::lexer::{Class, Token};

/// A resource section without its commas, and with each group's entries sorted. The printer lists
/// them in order of use, which a legal reorder can change.
pub fn sorted<'t, 'a>(section: &'t [Token<'a>]) -> impl Iterator<Item = &'t Token<'a>> {
    let mut lines: Vec<&[Token<'a>]> = section.chunk_by(|_, next| !next.starts_line).collect();
    for entries in lines.chunk_by_mut(|a, b| is_resource_entry(a) && is_resource_entry(b)) {
        entries.sort_by_key(|entry| entry[0].text);
    }
    lines
        .into_iter()
        .flatten()
        .filter(|token| token.text != ",")
}

/// `name: "0x…"`, perhaps with a comma.
fn is_resource_entry(line: &[Token<'_>]) -> bool {
    match line {
        [_, colon, value] | [_, colon, value, _] => {
            colon.text == ":" && value.class == Class::String
        }
        _ => false,
    }
}
