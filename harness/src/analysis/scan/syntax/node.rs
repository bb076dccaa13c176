//! A node of a file's tree, and the ways to walk from it.

use std::hash::{Hash, Hasher};
use std::iter;
use std::ops::Range;

use super::Source;
use super::kind::{Field, Kind};
use crate::base::text::shorten;
use crate::model::location::Location;

/// In characters, of code that a message quotes.
const LONGEST_QUOTE: usize = 60;

pub struct NodeData {
    pub kind: Kind,
    pub field: Field,
    pub parent: u32,
    /// The index after its last descendant.
    pub next: u32,
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub source: &'a Source,
    pub index: u32,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index && self.source.key() == other.source.key()
    }
}

impl Eq for Node<'_> {}

impl Hash for Node<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.source.key(), self.index).hash(state);
    }
}

impl<'a> Node<'a> {
    pub(super) fn new(source: &'a Source, index: u32) -> Self {
        Self { source, index }
    }

    fn data(self) -> &'a NodeData {
        &self.source.nodes[self.index as usize]
    }

    pub fn kind(self) -> Kind {
        self.data().kind
    }

    pub fn is(self, kind: Kind) -> bool {
        self.kind() == kind
    }

    /// Its role in its parent.
    pub fn field(self) -> Field {
        self.data().field
    }

    pub fn span(self) -> Range<usize> {
        self.data().start as usize..self.data().end as usize
    }

    /// With blanks in place of comments, directives and the contents of strings.
    pub fn code(self) -> &'a str {
        self.source
            .preprocessed
            .code
            .get(self.span())
            .unwrap_or_default()
    }

    /// For a message: on one line, and not too long.
    pub fn quoted(self) -> String {
        let text = self.source.text.get(self.span()).unwrap_or_default();
        let words: Vec<&str> = text.split_whitespace().take(LONGEST_QUOTE).collect();
        shorten(&words.join(" "), LONGEST_QUOTE)
    }

    pub fn line(self) -> u32 {
        self.source.line_of(self.span().start)
    }

    pub fn location(self) -> Location {
        Location {
            file: self.source.path.clone(),
            line: self.line(),
        }
    }

    pub fn parent(self) -> Option<Self> {
        (self.index != 0).then(|| self.source.node(self.data().parent))
    }

    /// Its parent, if that is of this kind.
    pub fn parent_if(self, kind: Kind) -> Option<Self> {
        self.parent().filter(|parent| parent.is(kind))
    }

    /// From its parent up to the root.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        iter::successors(self.parent(), |node| node.parent())
    }

    /// The innermost function or lambda around it.
    pub fn function(self) -> Option<Self> {
        self.ancestors().find(|node| node.kind().is_function())
    }

    /// The function around it and around all the lambdas that it is in.
    pub fn outermost_function(self) -> Option<Self> {
        self.ancestors()
            .filter(|node| node.kind().is_function())
            .last()
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        let end = self.data().next;
        let within = move |index: u32| (index < end).then(|| self.source.node(index));
        iter::successors(within(self.index + 1), move |child| {
            within(child.data().next)
        })
    }

    pub fn first_child(self) -> Option<Self> {
        self.children().next()
    }

    pub fn child(self, field: Field) -> Option<Self> {
        self.children().find(|child| child.field() == field)
    }

    pub fn child_of_kind(self, kind: Kind) -> Option<Self> {
        self.children().find(|child| child.is(kind))
    }

    /// How many siblings come before it.
    pub fn position(self) -> usize {
        let siblings = self.parent().into_iter().flat_map(Self::children);
        siblings.take_while(|sibling| *sibling != self).count()
    }

    /// Itself and all the nodes inside it, in the order of the text.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        (self.index..self.data().next).map(|index| self.source.node(index))
    }

    /// Like `descendants`, without the nodes that `is_skipped` picks and all inside them.
    pub fn descendants_except(
        self,
        is_skipped: impl Fn(Self) -> bool,
    ) -> impl Iterator<Item = Self> {
        let mut next = self.index;
        iter::from_fn(move || {
            while next < self.data().next {
                let node = self.source.node(next);
                if !is_skipped(node) {
                    next += 1;
                    return Some(node);
                }
                next = node.data().next;
            }
            None
        })
    }

    /// Whether `other` is this node, or lies inside it.
    pub fn contains(self, other: Self) -> bool {
        self.source.key() == other.source.key()
            && (self.index..self.data().next).contains(&other.index)
    }

    /// The operator of a unary, binary, assigning or member expression.
    pub fn operator(self) -> &'a str {
        let code = &self.source.preprocessed.code;
        let mut children = self.children().map(Self::span);
        let gap = match (children.next(), children.next()) {
            (Some(first), Some(second)) => first.end..second.start,
            (Some(only), None) if only.start > self.span().start => self.span().start..only.start,
            (Some(only), None) => only.end..self.span().end,
            (None, _) => return "",
        };
        let gap = code.get(gap).unwrap_or_default();
        gap.split_whitespace().next().unwrap_or_default()
    }

    pub fn without_parentheses(self) -> Self {
        let mut node = self;
        while node.is(Kind::Parenthesized)
            && let Some(inner) = node.first_child()
        {
            node = inner;
        }
        node
    }

    /// Whether it is a statement's whole expression, so that nothing uses its value.
    pub fn is_discarded(self) -> bool {
        let user = self
            .ancestors()
            .find(|outer| !matches!(outer.kind(), Kind::Comma | Kind::Cast));
        user.is_none_or(|user| matches!(user.kind(), Kind::ExpressionStatement | Kind::For))
    }

    pub fn has_specifier(self, word: &str) -> bool {
        self.children()
            .any(|child| child.is(Kind::Specifier) && child.code() == word)
    }

    /// The expressions that this function or lambda returns.
    pub fn returned(self) -> impl Iterator<Item = Self> {
        let own = self.descendants_except(move |node| node != self && node.kind().is_function());
        own.filter(|node| node.is(Kind::Return))
            .filter_map(Self::first_child)
    }
}
