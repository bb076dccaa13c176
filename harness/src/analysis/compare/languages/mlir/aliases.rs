//! Gives `#map` and `!type` aliases a word that depends on what they stand for, not on their name.
//!
//! A word is an interned token. Ops are compared by their words, so renaming an alias changes no
//! op.

use foldhash::HashMap;

use super::syntax::AliasDefinition;
use crate::analysis::compare::graph::{Word, Words};
use crate::analysis::compare::lexer::Token;

pub struct Aliases<'a> {
    pub by_name: HashMap<&'a str, Word>,
    pub definitions: Vec<Alias>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Alias {
    pub word: Word,
    /// The line of its definition, from 0.
    pub line: u32,
}

/// `None` if a name is defined twice, or in a circle.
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
    let mut aliases = Vec::with_capacity(definitions.len());
    for definition in definitions {
        resolver.resolve(definition)?;
        let name = &tokens[definition.name];
        aliases.push(Alias {
            word: resolver.resolved[name.text],
            line: name.line,
        });
    }
    Some(Aliases {
        by_name: resolver.resolved,
        definitions: aliases,
    })
}

struct Resolver<'a, 'c> {
    tokens: &'c [Token<'a>],
    definitions: HashMap<&'a str, &'c AliasDefinition>,
    resolved: HashMap<&'a str, Word>,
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
        let name = self.tokens[definition.name].text;
        let sigil = &name[..1];
        let mut value = vec![self.words.text(sigil)];
        for token in self.tokens.get(definition.value.clone())? {
            value.push(match self.resolved.get(token.text) {
                Some(alias) => alias.spaced(token.is_spaced()),
                None => self.words.token(token),
            });
        }
        self.resolved.insert(name, self.words.alias(value));
        Some(())
    }
}
