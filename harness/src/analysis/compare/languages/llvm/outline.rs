//! Divides LLVM IR into its top-level entities, and functions into blocks and instructions, from the
//! printer's layout alone. All ranges are of indexes of tokens.

use std::ops::Range;

use super::lexicon::{ATTRIBUTES, GLOBAL, LABEL, LOCAL, METADATA};
use crate::analysis::compare::lexer::{Class, Token, text_at};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EntityKind {
    /// A function, a variable or an alias.
    Global,
    /// `!0 = …`
    NumberedMetadata,
    /// `attributes #0 = …`
    Attributes,
    /// A type, a comdat or named metadata. The printer decides their order.
    Definition,
    Comment,
    /// Such as `target triple` and `module asm`.
    Other,
}

pub struct Entity {
    pub kind: EntityKind,
    /// For a function, up to its `{`.
    pub tokens: Range<usize>,
    pub blocks: Vec<Block>,
}

#[derive(Default)]
pub struct Block {
    /// The first block may have none.
    pub label: Option<usize>,
    pub instructions: Vec<Range<usize>>,
}

/// `None` if the tokens are not LLVM IR as its printer writes it.
pub fn parse(tokens: &[Token<'_>]) -> Option<Vec<Entity>> {
    let mut parser = Parser { tokens, at: 0 };
    let mut entities = Vec::new();
    while let Some(first) = tokens.get(parser.at) {
        // This repeats the attribute group of the next function.
        if first.text.starts_with("; Function Attrs: ") {
            parser.at += 1;
            continue;
        }
        let kind = kind_of(&tokens[parser.at..])?;
        let line = parser.logical_line()?;
        let blocks = if first.text == "define" {
            parser.body(&line)?
        } else {
            Vec::new()
        };
        entities.push(Entity {
            kind,
            tokens: line,
            blocks,
        });
    }
    let is_global = |entity: &Entity| entity.kind == EntityKind::Global;
    entities.iter().any(is_global).then_some(entities)
}

fn kind_of(tokens: &[Token<'_>]) -> Option<EntityKind> {
    let first = &tokens[0];
    let is_assigned = text_at(tokens, 1) == "=";
    Some(match (first.class, first.text) {
        (Class::Comment, _) => EntityKind::Comment,
        (_, "define" | "declare") => EntityKind::Global,
        (GLOBAL, _) if is_assigned => EntityKind::Global,
        (METADATA, name) if is_assigned && is_number(&name[1..]) => EntityKind::NumberedMetadata,
        (METADATA, _) if is_assigned => EntityKind::Definition,
        (LOCAL, _) if is_assigned && text_at(tokens, 2) == "type" => EntityKind::Definition,
        (Class::Word, comdat) if comdat.starts_with('$') => EntityKind::Definition,
        (_, "attributes") if tokens.get(1)?.class == ATTRIBUTES => EntityKind::Attributes,
        (_, "source_filename" | "target" | "module") => EntityKind::Other,
        _ => return None,
    })
}

pub fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

struct Parser<'t> {
    tokens: &'t [Token<'t>],
    at: usize,
}

impl Parser<'_> {
    /// Takes a line, with those that continue it. A function's first line ends with its `{`.
    fn logical_line(&mut self) -> Option<Range<usize>> {
        let start = self.at;
        let mut open_brackets = 0usize;
        while let Some(token) = self.tokens.get(self.at) {
            if token.class == Class::UnclosedString {
                return None;
            }
            self.at += 1;
            let next = self.tokens.get(self.at);
            let ends_line = next.is_none_or(|next| next.starts_line);
            let ends_code = ends_line || next.is_some_and(|next| next.class == Class::Comment);
            if self.tokens[start].text == "define"
                && token.text == "{"
                && ends_code
                && open_brackets == 0
            {
                break;
            }
            if token.opens_bracket() {
                open_brackets += 1;
            } else if token.closes_bracket() {
                open_brackets = open_brackets.checked_sub(1)?;
            }
            // These go on with an `invoke` or a `landingpad`.
            let continues = matches!(
                text_at(self.tokens, self.at),
                "to" | "cleanup" | "catch" | "filter"
            );
            if ends_line && open_brackets == 0 && !continues {
                break;
            }
        }
        (open_brackets == 0).then_some(start..self.at)
    }

    fn body(&mut self, header: &Range<usize>) -> Option<Vec<Block>> {
        if self.tokens[header.end - 1].text != "{" {
            return None;
        }
        let mut blocks: Vec<Block> = Vec::new();
        while self.tokens.get(self.at)?.text != "}" {
            if self.tokens[self.at].class == LABEL {
                blocks.push(Block {
                    label: Some(self.at),
                    instructions: Vec::new(),
                });
                self.at += 1;
                // The list of predecessors follows from the branches, so it is left out.
                if pattern!(r"^; (preds = [^;]*|No predecessors!)$")
                    .is_match(text_at(self.tokens, self.at))
                {
                    self.at += 1;
                }
                continue;
            }
            if blocks.is_empty() {
                blocks.push(Block::default());
            }
            let instruction = self.logical_line()?;
            blocks.last_mut()?.instructions.push(instruction);
        }
        self.at += 1;
        Some(blocks)
    }
}
