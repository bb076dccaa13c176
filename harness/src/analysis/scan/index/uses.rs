//! Finds the places that use a declaration, by searching for its name in the files that can see it.

use std::ops::Range;

use memchr::memmem;

use super::{Declaration, Index, Role};
use crate::analysis::scan::syntax::{Call, Field, Kind, Name, Node, Source};

pub enum Use<'a> {
    /// A name, a member expression or a type that refers to it.
    Certain(Node<'a>),
    /// One with its name, which could not be resolved.
    Doubtful(Node<'a>),
    /// Its name in code that the grammar did not get, at this offset.
    Hidden(&'a Source, usize),
}

impl<'a> Index<'a> {
    pub fn uses(&self, declaration: Declaration<'a>) -> Vec<Use<'a>> {
        let mut uses = Vec::new();
        for (source, span) in self.reach_of(declaration) {
            for offset in occurrences(source, span, declaration.name()) {
                match source
                    .node_at(offset)
                    .filter(|node| node.is(Kind::Identifier))
                {
                    Some(identifier) => uses.extend(self.use_at(identifier, declaration)),
                    None => uses.push(Use::Hidden(source, offset)),
                }
            }
        }
        uses
    }

    /// Apart from its calls of itself.
    pub fn calls_of(&self, function: Declaration<'a>) -> Vec<Call<'a>> {
        let calls = self
            .uses(function)
            .into_iter()
            .filter_map(|found| match found {
                Use::Certain(callee) => Call::by(callee),
                _ => None,
            });
        calls
            .filter(|call| !function.holder.contains(call.node))
            .collect()
    }

    fn reach_of(&self, declaration: Declaration<'a>) -> Vec<(&'a Source, Range<usize>)> {
        let home = declaration.identifier.source;
        if let Some(scope) = declaration.local_scope() {
            return vec![(home, declaration.identifier.span().end..scope.span().end)];
        }
        let homes = self
            .redeclarations(declaration)
            .into_iter()
            .map(|one| one.identifier.source);
        let mut sources: Vec<&Source> = homes.flat_map(|home| self.includes.seeing(home)).collect();
        // These may get it from their includers, or through a header that is not in the project.
        if home.is_header() {
            sources.extend(&self.includes.without_known_includes);
        }
        sources.sort_by_key(|source| &source.full_path);
        sources.dedup_by_key(|source| source.key());
        sources
            .into_iter()
            .map(|source| (source, 0..source.text.len()))
            .collect()
    }

    fn use_at(&self, identifier: Node<'a>, declaration: Declaration<'a>) -> Option<Use<'a>> {
        if Declaration::of(identifier).is_some() {
            return None;
        }
        let name = Name::around(identifier);
        let access = name
            .parent_if(Kind::Member)
            .filter(|access| access.child(Field::Name) == Some(name));
        let mention = access.unwrap_or(name);
        let meant = match (declaration.role, Call::by(mention)) {
            (Role::Alias, _) => {
                Vec::from_iter(Name::of(name).and_then(|name| self.declaration_of_type(name)))
            }
            (Role::Function, Some(call)) => self.callees(call),
            (Role::Function, None) => self.functions_named(mention),
            _ => Vec::from_iter(self.variable(mention)),
        };
        let cannot_be_it =
            access.is_some() && !matches!(declaration.role, Role::Member | Role::Function);
        if meant.contains(&declaration) {
            Some(Use::Certain(mention))
        } else if meant.is_empty() && !cannot_be_it && self.variable(mention).is_none() {
            Some(Use::Doubtful(mention))
        } else {
            None
        }
    }
}

/// The offsets of the whole word `name` in code, hidden code included.
fn occurrences(source: &Source, span: Range<usize>, name: &str) -> Vec<usize> {
    let text = source.text.as_bytes();
    let is_word_byte = |offset: Option<usize>| {
        offset
            .and_then(|at| text.get(at))
            .is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
    };
    let is_whole =
        |at: usize| !is_word_byte(at.checked_sub(1)) && !is_word_byte(Some(at + name.len()));
    let is_code = |at: usize| {
        source.preprocessed.code.as_bytes().get(at) != Some(&b' ')
            || source.hides_code_in(&(at..at + 1))
    };
    let found = memmem::find_iter(text.get(span.clone()).unwrap_or_default(), name);
    found
        .map(|at| span.start + at)
        .filter(|at| is_whole(*at) && is_code(*at))
        .collect()
}
