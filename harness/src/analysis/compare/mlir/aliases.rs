//! Gives `#map` and `!type` aliases a word that depends on what they stand for, not on their name.

use std::ops::Range;

use foldhash::HashMap;

use crate::analysis::compare::graph::words::{Word, Words};
use crate::analysis::compare::lexer::Token;

pub struct Aliases<'a> {
    pub words: HashMap<&'a str, Word>,
    /// Each definition's word and line.
    pub definitions: Vec<(Word, u32)>,
}

/// `None` if a name is defined twice, or in a circle.
pub fn resolve<'a>(
    tokens: &[Token<'a>],
    definitions: &[Range<usize>],
    words: &mut Words<'a>,
) -> Option<Aliases<'a>> {
    let by_name: HashMap<&str, &Range<usize>> = definitions
        .iter()
        .map(|range| (tokens[range.start].text, range))
        .collect();
    (by_name.len() == definitions.len()).then_some(())?;
    let mut resolved: HashMap<&'a str, Word> = HashMap::default();
    // Locations refer to later aliases, in chains too long for recursion.
    let mut pending: Vec<(&Range<usize>, usize)> = Vec::new();
    for definition in definitions {
        pending.push((definition, definition.start + 2));
        while let Some((current, from)) = pending.pop() {
            let is_unresolved = |index: &usize| {
                by_name.contains_key(tokens[*index].text)
                    && !resolved.contains_key(tokens[*index].text)
            };
            if let Some(index) = (from..current.end).find(is_unresolved) {
                (pending.len() <= definitions.len()).then_some(())?;
                let needed = by_name[tokens[index].text];
                pending.extend([(current, index), (needed, needed.start + 2)]);
                continue;
            }
            let mut value = vec![words.text(&tokens[current.start].text[..1])];
            for token in tokens.get(current.start + 2..current.end)? {
                value.push(
                    resolved
                        .get(token.text)
                        .map_or_else(|| words.token(token), |word| word.spaced(token.is_spaced())),
                );
            }
            resolved.insert(tokens[current.start].text, words.alias(value));
        }
    }
    let definitions = definitions
        .iter()
        .map(|range| (resolved[tokens[range.start].text], tokens[range.start].line))
        .collect();
    Some(Aliases {
        words: resolved,
        definitions,
    })
}
