//! What one op's tokens say about it: its name, its results, whether it is a symbol, its effects.

use std::borrow::Cow;

use super::syntax::Statement;
use crate::analysis::compare::effects::Role;
use crate::analysis::compare::graph::Effect;
use crate::analysis::compare::lexer::{Class, Token};
use crate::model::policy::Declared;

pub struct Reader<'a, 'c> {
    pub tokens: &'c [Token<'a>],
    pub declared: &'c Declared,
}

impl<'a> Reader<'a, '_> {
    /// The tokens of an op that are not inside its regions.
    pub fn own_tokens<'s>(
        &self,
        statement: &'s Statement,
    ) -> impl Iterator<Item = usize> + use<'s> {
        let starts = std::iter::once(statement.name + 1)
            .chain(statement.regions.iter().map(|region| region.close + 1));
        let ends = statement
            .regions
            .iter()
            .map(|region| region.open + 1)
            .chain([statement.end]);
        starts.zip(ends).flat_map(|(start, end)| start..end)
    }

    /// The printer leaves out the dialect of the enclosing op, or `builtin`.
    pub fn full_name(&self, statement: &Statement, parent: &str) -> Cow<'a, str> {
        let token = &self.tokens[statement.name];
        match token.class {
            Class::Comment => "comment".into(),
            Class::Punctuation => "resources".into(),
            _ if token.text.contains('.') || token.class == Class::Text => {
                token.text.trim_matches('"').into()
            }
            _ if token.text == "module" => "builtin.module".into(),
            _ => format!(
                "{}.{}",
                parent.split('.').next().unwrap_or(parent),
                token.text
            )
            .into(),
        }
    }

    /// The name that the op defines, if it is a symbol in a module. Such an op gets its own unit.
    pub fn symbol(&self, statement: &Statement, parent: &str) -> Option<&'a str> {
        if statement.start != statement.name || self.declared.op(parent).role != Role::Module {
            return None;
        }
        let role = self.declared.op(&self.full_name(statement, parent)).role;
        let own: Vec<&Token<'a>> = self
            .own_tokens(statement)
            .map(|index| &self.tokens[index])
            .collect();
        if self.tokens[statement.name].class == Class::Text {
            let named = own
                .windows(3)
                .find(|words| words[0].text == "sym_name" && words[1].text == "=");
            return named
                .map(|words| words[2].text)
                .filter(|_| own.get(1).is_some_and(|token| token.text == ")"));
        }
        let after_keywords = own
            .iter()
            .find(|token| !matches!(token.class, Class::Word | Class::Text));
        match role {
            Role::Symbol => own.iter().find(|token| token.class == Class::Sigil(b'@')),
            Role::Pure => after_keywords,
            Role::Module => after_keywords,
            // `sv.ifdef @A {` has a name and a body too, but no signature.
            Role::Undeclared
                if !statement.regions.is_empty()
                    && own
                        .windows(2)
                        .any(|pair| pair[0].class == Class::Sigil(b'@') && pair[1].text == "(") =>
            {
                after_keywords
            }
            _ => None,
        }
        .filter(|token| token.class == Class::Sigil(b'@'))
        .map(|token| token.text)
    }

    /// How many ops `statement` adds to its unit.
    pub fn size(&self, statement: &Statement, parent: &str) -> u32 {
        if statement.regions.is_empty() || self.symbol(statement, parent).is_some() {
            return 1;
        }
        let name = self.full_name(statement, parent);
        let blocks = statement.regions.iter().flat_map(|region| &region.blocks);
        1 + blocks
            .flat_map(|block| &block.statements)
            .map(|inner| self.size(inner, &name))
            .sum::<u32>()
    }

    pub fn results(
        &self,
        statement: &Statement,
    ) -> impl Iterator<Item = (&'a str, Option<u32>)> + use<'a, '_> {
        let names = (statement.start..statement.name)
            .filter(|index| self.tokens[*index].class == Class::Sigil(b'%'));
        names.map(|index| {
            let count = if self.tokens[index + 1].text == ":" {
                self.tokens[index + 2].text.parse().ok()
            } else {
                Some(1)
            };
            (self.tokens[index].text, count)
        })
    }

    /// Whether an unknown name in a custom op's header introduces a parameter of its regions, as in
    /// `(%arg0: i32)`, `for %i = 0`, `(%i, %j) in` and `%x -> %y`.
    pub fn binds(&self, statement: &Statement, role: Role, at: usize) -> bool {
        let (before, after) = (
            self.tokens[at - 1].text,
            self.tokens.get(at + 1).map_or("", |token| token.text),
        );
        self.tokens[statement.name].class == Class::Word
            && statement
                .regions
                .last()
                .map_or(role == Role::Symbol, |region| at < region.open)
            && before != "="
            && (matches!(after, "=" | ":" | "," | ")" | "in" | "]" | "loc")
                || matches!(before, "->" | "as")
                || (before, after) == (",", "{"))
    }

    pub fn effect(&self, statement: &Statement, role: Role, results: u32) -> Effect {
        let own = || {
            self.own_tokens(statement)
                .map(|index| (index, self.tokens[index].text))
        };
        let is_ordered = |(index, text): (usize, &str)| {
            text.starts_with("volatile")
                || text == "atomic"
                || (text == "ordering"
                    && self
                        .tokens
                        .get(index + 2)
                        .is_some_and(|value| value.text != "0"))
        };
        match role {
            // An opaque constant is C++ text, such as `errno`.
            Role::Pure if own().all(|(_, text)| text != "#emitc.opaque") => Effect::None,
            // An alias may stand for a buffer's type.
            Role::PureOnTensors
                if results > 0
                    && own().all(|(_, text)| text != "memref" && !text.starts_with('!')) =>
            {
                Effect::None
            }
            Role::Memory if !own().any(is_ordered) => Effect::None,
            Role::Traps | Role::Allocates => Effect::Guarded,
            Role::Terminator => Effect::Pinned,
            _ => Effect::Unknown,
        }
    }
}
