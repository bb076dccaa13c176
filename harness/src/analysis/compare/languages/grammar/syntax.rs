//! The tokens of a parsed text, and the grammar's named nodes over them.

use std::iter;
use std::ops::Range;

use tree_sitter::Language;

use crate::analysis::compare::lexer::{Class, Token};

pub struct Syntax<'a> {
    /// All of the text but its white space. Comments are among them.
    pub tokens: Vec<Token<'a>>,
    /// Each is followed by the nodes inside it. Comments have none.
    pub(super) nodes: Vec<NodeData>,
    pub(super) kinds: Vec<String>,
    /// By the grammar's numbers, of which 0 is none.
    fields: Vec<String>,
}

pub(super) struct NodeData {
    pub kind: u16,
    pub field: u16,
    pub has_error: bool,
    pub lacks_token: bool,
    pub parent: u32,
    /// One past the last node inside it.
    pub end: u32,
    pub tokens: Range<u32>,
}

#[derive(Clone, Copy)]
pub struct Node<'s, 'a> {
    syntax: &'s Syntax<'a>,
    index: u32,
}

/// One of a list of declarations or statements.
pub struct Item<'s, 'a> {
    /// `None` for a comment on a line of its own, and for punctuation between nodes.
    pub node: Option<Node<'s, 'a>>,
    /// With any comment that follows on the same line.
    pub tokens: Range<usize>,
}

impl<'a> Syntax<'a> {
    pub(super) fn new(language: &Language) -> Self {
        let field = |id| {
            language
                .field_name_for_id(id)
                .unwrap_or_default()
                .to_owned()
        };
        Self {
            tokens: Vec::new(),
            nodes: Vec::new(),
            kinds: Vec::new(),
            fields: (0..=language.field_count() as u16).map(field).collect(),
        }
    }

    pub fn root(&self) -> Node<'_, 'a> {
        Node {
            syntax: self,
            index: 0,
        }
    }

    /// The text of the first token from `position` on that is no comment.
    pub fn code_from(&self, position: usize) -> &'a str {
        first_code(self.tokens.iter().skip(position))
    }

    /// The text of the last token before `position` that is no comment.
    pub fn code_before(&self, position: usize) -> &'a str {
        first_code(self.tokens[..position].iter().rev())
    }
}

fn first_code<'t, 'a: 't>(mut tokens: impl Iterator<Item = &'t Token<'a>>) -> &'a str {
    tokens
        .find(|token| token.class != Class::Comment)
        .map_or("", |token| token.text)
}

impl<'s, 'a> Node<'s, 'a> {
    fn data(self) -> &'s NodeData {
        &self.syntax.nodes[self.index as usize]
    }

    fn at(self, index: u32) -> Self {
        Self { index, ..self }
    }

    pub fn kind(self) -> &'s str {
        &self.syntax.kinds[usize::from(self.data().kind)]
    }

    /// What its parent calls it; often nothing.
    pub fn field(self) -> &'s str {
        &self.syntax.fields[usize::from(self.data().field)]
    }

    /// Whether the grammar does not accept all of it.
    pub fn has_error(self) -> bool {
        self.data().has_error
    }

    /// Whether there is an error that is not within one of its proper children.
    pub fn has_own_error(self) -> bool {
        self.data().lacks_token || self.children().any(|child| child.kind() == "ERROR")
    }

    /// The positions of its tokens.
    pub fn range(self) -> Range<usize> {
        self.data().tokens.start as usize..self.data().tokens.end as usize
    }

    pub fn start(self) -> usize {
        self.range().start
    }

    pub fn tokens(self) -> &'s [Token<'a>] {
        &self.syntax.tokens[self.range()]
    }

    /// The text of its first token.
    pub fn text(self) -> &'a str {
        self.tokens().first().map_or("", |token| token.text)
    }

    pub fn code_before(self) -> &'a str {
        self.syntax.code_before(self.start())
    }

    pub fn code_after(self) -> &'a str {
        self.syntax.code_from(self.range().end)
    }

    /// The root is its own.
    pub fn parent(self) -> Self {
        self.at(self.data().parent)
    }

    /// From its parent up to the root.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        iter::successors(Some(self), |node| (node.index != 0).then(|| node.parent())).skip(1)
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.outermost(|_| true)
    }

    pub fn first_child(self) -> Option<Self> {
        self.children().next()
    }

    pub fn child(self, field: &str) -> Option<Self> {
        self.children().find(|child| child.field() == field)
    }

    /// Itself and all the nodes inside it, in the order of the text.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        (self.index..self.data().end).map(move |index| self.at(index))
    }

    /// The nodes inside it that are wanted, and lie in no other that is.
    pub fn outermost(self, mut is_wanted: impl FnMut(Self) -> bool) -> impl Iterator<Item = Self> {
        let mut next = self.index + 1;
        iter::from_fn(move || {
            let found = (next..self.data().end)
                .map(|index| self.at(index))
                .find(|node| is_wanted(*node))?;
            next = found.data().end;
            Some(found)
        })
    }

    /// Divides the tokens in `range` into items, one for each of its children there.
    pub fn items(self, range: Range<usize>) -> Vec<Item<'s, 'a>> {
        let tokens = &self.syntax.tokens;
        let mut children = self
            .children()
            .filter(|child| !child.range().is_empty())
            .peekable();
        let mut items = Vec::new();
        let mut start = range.start;
        while start < range.end {
            while children.next_if(|child| child.start() < start).is_some() {}
            let node = children.next_if(|child| child.start() == start);
            let mut end = node.map_or(start + 1, |node| node.range().end.min(range.end));
            while end < range.end && tokens[end].class == Class::Comment && !tokens[end].starts_line
            {
                end += 1;
            }
            items.push(Item {
                node,
                tokens: start..end,
            });
            start = end;
        }
        items
    }
}
