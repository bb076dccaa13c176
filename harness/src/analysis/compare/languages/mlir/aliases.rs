//! Gives `#map` and `!type` aliases a word that depends on what they stand for, not on their name.
//!
//! A word is an interned token. Ops are compared by their words, so renaming an alias changes no
//! op.

use foldhash::HashMap;

use super::affine::{self, Piece};
use super::syntax::AliasDefinition;
use crate::analysis::compare::graph::{AliasLine, Word, Words, mix};
use crate::analysis::compare::lexer::{Token, text_at};

pub type Aliases<'a> = HashMap<&'a str, Alias>;

#[derive(Clone, Copy)]
pub struct Alias {
    pub definition: AliasLine,
    is_location: bool,
}

impl Alias {
    /// `None` if `token` comes too early to use it. Only a location may be defined later.
    pub fn used_by(&self, token: &Token<'_>) -> Option<AliasLine> {
        (self.is_location || self.definition.line < token.line).then_some(self.definition)
    }
}

/// The word for a piece that is no value.
pub fn word_of_piece<'a>(piece: Piece<'a>, tokens: &[Token<'a>], words: &mut Words<'a>) -> Word {
    match piece {
        Piece::Value(at) => words.text(tokens[at].text),
        Piece::Number(text) | Piece::Text(text) => words.text(text),
    }
}

/// `None` if a name is not valid, or is defined twice, too late or in a circle.
pub fn resolve<'a>(
    tokens: &[Token<'a>],
    definitions: &[AliasDefinition],
    words: &mut Words<'a>,
) -> Option<Aliases<'a>> {
    let mut resolver = Resolver {
        tokens,
        definitions: definitions
            .iter()
            .map(|definition| (tokens[definition.name].text, definition))
            .collect(),
        resolved: HashMap::default(),
        words,
    };
    if resolver.definitions.len() != definitions.len() {
        return None;
    }
    for definition in definitions {
        resolver.resolve(definition)?;
    }
    Some(resolver.resolved)
}

struct Resolver<'a, 'c> {
    tokens: &'c [Token<'a>],
    definitions: HashMap<&'a str, &'c AliasDefinition>,
    resolved: Aliases<'a>,
    words: &'c mut Words<'a>,
}

impl<'c> Resolver<'_, 'c> {
    /// Resolves `definition` after the aliases that it refers to.
    fn resolve(&mut self, definition: &'c AliasDefinition) -> Option<()> {
        // Locations refer to later aliases, in chains too long for recursion. Each entry has the
        // token from which the search for unresolved aliases goes on.
        let mut stack = vec![(definition, definition.value.start)];
        while let Some((current, from)) = stack.pop() {
            let Some(index) = (from..current.value.end).find(|index| self.is_unresolved(*index))
            else {
                self.define(current)?;
                continue;
            };
            // Without a cycle, no definition is on the stack twice.
            let is_circular = stack.len() > self.definitions.len();
            if is_circular {
                return None;
            }
            let needed = self.definitions[self.tokens[index].text];
            stack.push((current, index));
            stack.push((needed, needed.value.start));
        }
        Some(())
    }

    fn is_unresolved(&self, token: usize) -> bool {
        let name = self.tokens[token].text;
        self.definitions.contains_key(name) && !self.resolved.contains_key(name)
    }

    fn define(&mut self, definition: &AliasDefinition) -> Option<()> {
        let name = &self.tokens[definition.name];
        // A name with a dot belongs to a dialect.
        if name.text.contains('.') {
            return None;
        }
        let mut value = vec![self.words.text(&name.text[..1])];
        let mut written_order = 0;
        let mut at = definition.value.start;
        while at < definition.value.end {
            let token = &self.tokens[at];
            if affine::opens_results(self.tokens, at)
                && let Some(sorted) = affine::sort(self.tokens, at)
            {
                for piece in sorted.pieces {
                    value.push(word_of_piece(piece, self.tokens, self.words));
                }
                written_order = mix(written_order, sorted.written_order.into());
                at = sorted.end;
                continue;
            }
            if let Some(alias) = self.resolved.get(token.text) {
                let inner = alias.used_by(token)?;
                value.push(inner.word.spaced(token.is_spaced()));
                written_order = mix(written_order, inner.written_order.into());
            } else {
                value.push(self.words.token(token));
            }
            at += 1;
        }
        let alias = Alias {
            definition: AliasLine {
                word: self.words.alias(value),
                line: name.line,
                written_order: written_order as u32,
            },
            is_location: text_at(self.tokens, definition.value.start) == "loc",
        };
        self.resolved.insert(name.text, alias);
        Some(())
    }
}
