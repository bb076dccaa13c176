//! One C++ file, parsed without its headers or its build.
//!
//! `preprocess` blanks what would confuse the grammar, and `tree` copies the grammar's tree into a
//! small flat one, so that a whole project's trees fit in memory at once.

mod call;
mod kind;
mod macros;
mod node;
mod preprocess;
mod tree;

use std::ops::Range;

pub use call::{Call, Name};
pub use kind::{Field, Kind};
pub use node::Node;
pub use preprocess::{Include, Preprocessed};

use crate::base::limits::LARGEST_SCANNED;

pub struct Source {
    /// As reports show it.
    pub path: String,
    /// By which `#include`s find it, from whichever folder the scan starts.
    pub full_path: String,
    pub text: String,
    pub preprocessed: Preprocessed,
    nodes: Vec<node::NodeData>,
    line_starts: Vec<u32>,
}

/// Why a file has no tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unparsed {
    TooLarge,
    TooDeep,
    NotCpp,
}

impl Source {
    pub fn parse(path: String, full_path: String, text: String) -> Result<Self, Unparsed> {
        if text.len() > LARGEST_SCANNED {
            return Err(Unparsed::TooLarge);
        }
        let preprocessed = Preprocessed::of(&text);
        let nodes = tree::build(&preprocessed.code)?;
        let ends = memchr::memchr_iter(b'\n', text.as_bytes());
        let line_starts = [0]
            .into_iter()
            .chain(ends.map(|end| end as u32 + 1))
            .collect();
        Ok(Self {
            path,
            full_path,
            text,
            preprocessed,
            nodes,
            line_starts,
        })
    }

    pub fn root(&self) -> Node<'_> {
        Node::new(self, 0)
    }

    pub fn node(&self, index: u32) -> Node<'_> {
        Node::new(self, index)
    }

    /// Tells files apart in maps. Nothing may be ordered by it.
    pub fn key(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    pub fn is_header(&self) -> bool {
        pattern!(r"(?i)\.(h|hh|hpp|hxx|h\+\+|cuh)$").is_match(&self.path)
    }

    pub fn line_count(&self) -> usize {
        self.line_starts.len() - usize::from(self.text.is_empty() || self.text.ends_with('\n'))
    }

    /// Counted from 1.
    pub fn line_of(&self, offset: usize) -> u32 {
        self.line_starts
            .partition_point(|start| *start as usize <= offset) as u32
    }

    pub fn start_of_line(&self, offset: usize) -> usize {
        self.line_starts[self.line_of(offset) as usize - 1] as usize
    }

    /// The white space with which the line at `offset` starts.
    pub fn indentation(&self, offset: usize) -> &str {
        let line = &self.text[self.start_of_line(offset)..];
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }

    /// The ending of the line at `offset`, or of the line before if that is the last.
    pub fn line_ending(&self, offset: usize) -> &'static str {
        let next_line = (self.line_of(offset) as usize).min(self.line_starts.len() - 1);
        if self.text[..self.line_starts[next_line] as usize].ends_with("\r\n") {
            "\r\n"
        } else {
            "\n"
        }
    }

    /// The innermost node that starts at `offset`.
    pub fn node_at(&self, offset: usize) -> Option<Node<'_>> {
        let after = self
            .nodes
            .partition_point(|node| node.start as usize <= offset);
        let node = self.node(after.checked_sub(1)? as u32);
        (node.span().start == offset).then_some(node)
    }

    /// Whether code in `span` was kept from the grammar, such as a directive.
    pub fn hides_code_in(&self, span: &Range<usize>) -> bool {
        let mut hidden = self
            .preprocessed
            .hidden
            .iter()
            .take_while(|hidden| hidden.start < span.end);
        hidden.any(|hidden| span.start < hidden.end)
    }

    /// The lines with code that the grammar could not place in any construct.
    pub fn unparsed_lines(&self) -> usize {
        let nodes = self.root().descendants();
        let strays =
            nodes.filter(|node| node.parent().is_some_and(|parent| parent.is(Kind::Error)));
        let mut lines: Vec<u32> = strays
            .filter(|stray| stray.children().next().is_none())
            .map(Node::line)
            .collect();
        lines.dedup();
        lines.len()
    }
}
