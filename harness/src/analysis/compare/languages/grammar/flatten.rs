//! Copies a tree-sitter tree into a [`Syntax`], which is many times smaller and faster to walk.

use tree_sitter::{Tree, TreeCursor};

use super::parse::Grammar;
use super::syntax::{NodeData, Syntax};
use crate::analysis::compare::lexer::{self, Class, Lexeme, Lexicon, Token};

/// What becomes of a kind of node.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Treatment {
    Usual,
    Comment,
    WholeToken,
    FreeText,
}

/// `None` if a node starts within a character, which only a faulty grammar could cause.
pub fn flatten<'a>(tree: &Tree, text: &'a str, grammar: &Grammar) -> Option<Syntax<'a>> {
    let mut flattener = Flattener {
        grammar,
        text,
        offset: 0,
        line: 0,
        treatments: Vec::new(),
        kinds: Default::default(),
        syntax: Syntax::new(&grammar.language),
    };
    let mut cursor = tree.walk();
    // For each node above the cursor, the innermost copied one. Trees can be too deep for recursion.
    let mut ancestors: Vec<u32> = Vec::new();
    loop {
        let parent = ancestors.last().copied().unwrap_or_default();
        if let Some(innermost) = flattener.enter(&mut cursor, parent)? {
            ancestors.push(innermost);
            continue;
        }
        while !cursor.goto_next_sibling() {
            let Some(finished) = ancestors.pop() else {
                flattener.add_free_text(text.len())?;
                flattener.close(0);
                return Some(flattener.syntax);
            };
            cursor.goto_parent();
            flattener.close(finished);
        }
    }
}

struct Flattener<'a, 'g> {
    grammar: &'g Grammar,
    text: &'a str,
    /// The end of the last token, and its line.
    offset: usize,
    line: u32,
    /// Indexed like `syntax.kinds`.
    treatments: Vec<Treatment>,
    /// From the grammar's number for a kind of node to its index in `syntax.kinds`.
    kinds: foldhash::HashMap<u16, u16>,
    syntax: Syntax<'a>,
}

impl<'a> Flattener<'a, '_> {
    /// Copies the node at the cursor. If it has children, moves to the first and returns their parent.
    fn enter(&mut self, cursor: &mut TreeCursor<'_>, parent: u32) -> Option<Option<u32>> {
        let node = cursor.node();
        let kind = self.kind_of(node);
        let treatment = self.treatments[usize::from(kind)];
        // A grammar may hide tokens, and they count too.
        self.add_free_text(node.start_byte())?;
        let mut innermost = parent;
        if node.is_named() && treatment != Treatment::Comment {
            innermost = self.syntax.nodes.len() as u32;
            let first_token = if innermost == 0 { 0 } else { self.next_token() };
            self.syntax.nodes.push(NodeData {
                kind,
                field: cursor.field_id().map_or(0, |field| field.get()),
                has_error: node.has_error(),
                lacks_token: false,
                parent,
                end: 0,
                tokens: first_token..first_token,
            });
        }
        if node.is_missing() {
            self.syntax.nodes.get_mut(parent as usize)?.lacks_token = true;
        }
        match treatment {
            Treatment::Usual if cursor.goto_first_child() => return Some(Some(innermost)),
            Treatment::Comment => self.add_token(node.end_byte(), Some(Class::Comment))?,
            Treatment::FreeText => self.add_free_text(node.end_byte())?,
            // Text that the grammar could not even divide.
            Treatment::Usual if node.is_error() => self.add_free_text(node.end_byte())?,
            Treatment::Usual | Treatment::WholeToken => self.add_token(node.end_byte(), None)?,
        }
        if innermost != parent {
            self.close(innermost);
        }
        Some(None)
    }

    fn kind_of(&mut self, node: tree_sitter::Node<'_>) -> u16 {
        *self.kinds.entry(node.kind_id()).or_insert_with(|| {
            let kind = node.kind();
            self.treatments.push(if !node.is_named() {
                Treatment::Usual
            } else if self.grammar.comments.contains(&kind) {
                Treatment::Comment
            } else if self.grammar.whole_tokens.contains(&kind) {
                Treatment::WholeToken
            } else if self.grammar.free_text.contains(&kind) {
                Treatment::FreeText
            } else {
                Treatment::Usual
            });
            self.syntax.kinds.push(kind.to_owned());
            self.syntax.kinds.len() as u16 - 1
        })
    }

    fn next_token(&self) -> u32 {
        self.syntax.tokens.len() as u32
    }

    fn close(&mut self, index: u32) {
        let (end, next_token) = (self.syntax.nodes.len() as u32, self.next_token());
        if let Some(node) = self.syntax.nodes.get_mut(index as usize) {
            node.end = end;
            node.tokens.end = next_token;
        }
    }

    /// Divides into tokens whatever lies before `end`.
    fn add_free_text(&mut self, end: usize) -> Option<()> {
        let start = self.offset;
        let text = self.text.get(start..end.max(start))?;
        if text.trim_ascii().is_empty() {
            return Some(());
        }
        for token in lexer::tokenize::<FreeText>(text) {
            let token_start = token.text.as_ptr().addr() - text.as_ptr().addr();
            self.add_token(start + token_start + token.text.len(), Some(token.class))?;
        }
        Some(())
    }

    /// Makes one token of whatever lies before `end`.
    fn add_token(&mut self, end: usize, class: Option<Class>) -> Option<()> {
        let with_space = self
            .text
            .get(self.offset..end.max(self.offset))?
            .trim_ascii_end();
        let text = with_space.trim_ascii_start();
        if text.is_empty() {
            return Some(());
        }
        let space = &with_space[..with_space.len() - text.len()];
        let line = self.line + newlines(space);
        self.syntax.tokens.push(Token {
            text,
            line,
            gap: u16::from(!space.is_empty()),
            starts_line: line > self.line || self.offset == 0,
            class: class.unwrap_or_else(|| class_of(text)),
        });
        self.offset += with_space.len();
        self.line = line + newlines(text);
        Some(())
    }
}

fn newlines(text: &str) -> u32 {
    text.bytes().filter(|byte| *byte == b'\n').count() as u32
}

fn class_of(text: &str) -> Class {
    match text.as_bytes() {
        [b'0'..=b'9', ..] | [b'-' | b'+' | b'.', b'0'..=b'9' | b'.', ..] => Class::Number,
        [b'\\', _, ..] => Class::Word,
        [_, .., b'"' | b'\''] => Class::String,
        [first, ..] if lexer::is_identifier_byte(*first) => Class::Word,
        _ => Class::Punctuation,
    }
}

/// The text of a macro or a pragma.
struct FreeText;

impl Lexicon for FreeText {
    const LONG_PUNCTUATION: &[&str] = &["##", "``", "++", "--", "==", "!=", "<=", ">=", "->"];

    fn is_word_byte(byte: u8) -> bool {
        lexer::is_identifier_byte(byte)
    }

    fn special_token(rest: &str, _starts_line: bool) -> Option<Lexeme> {
        if !rest.starts_with("//") {
            return None;
        }
        Some(Lexeme::new(Class::Comment, rest.lines().next()?.len()))
    }
}
