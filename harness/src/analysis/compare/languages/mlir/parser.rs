//! Finds where MLIR's ops, regions and blocks begin and end, from the printer's layout alone, so
//! that the outputs of any dialect can be compared as graphs. All positions are indexes of tokens.

use std::ops::Range;

use super::lexicon::{ATTRIBUTE, BLOCK, OPEN_RESOURCES, SYMBOL, TYPE, VALUE};
use super::syntax::{AliasDefinition, Block, File, Region, Statement};
use crate::analysis::compare::lexer::{Class, Token, group_end, text_at};
use crate::base::limits::DEEPEST_CLASSIFIED;

/// `None` if the tokens are not MLIR as a printer writes it.
pub fn parse(tokens: &[Token<'_>]) -> Option<File> {
    let mut parser = Parser {
        tokens,
        at: 0,
        statement_count: 0,
    };
    let mut file = File::default();
    let mut is_mlir = false;
    while parser.at < tokens.len() {
        if parser.is_at_alias_definition() {
            file.aliases.push(parser.alias_definition()?);
            continue;
        }
        let statement = parser.statement(0)?;
        let name = &tokens[statement.name];
        if !is_comment_or_resources(name) {
            if !matches!(name.text.trim_matches('"'), "module" | "func") && !name.text.contains('.')
            {
                return None;
            }
            is_mlir |= is_surely_an_op(&statement, tokens);
        }
        file.statements.push(statement);
    }
    file.statement_count = parser.statement_count;
    is_mlir.then_some(file)
}

fn is_comment_or_resources(first: &Token<'_>) -> bool {
    first.class == Class::Comment || first.text == OPEN_RESOURCES
}

/// Other text has lines that start with a dotted word too, such as a file's name.
fn is_surely_an_op(statement: &Statement, tokens: &[Token<'_>]) -> bool {
    !statement.regions.is_empty()
        || tokens[statement.name].class == Class::String
        || tokens[statement.start..statement.end]
            .iter()
            .any(|token| matches!(token.class, VALUE | SYMBOL))
}

struct Parser<'t> {
    tokens: &'t [Token<'t>],
    at: usize,
    statement_count: u32,
}

impl Parser<'_> {
    fn text(&self, index: usize) -> &str {
        text_at(self.tokens, index)
    }

    fn is_at_alias_definition(&self) -> bool {
        matches!(self.tokens[self.at].class, ATTRIBUTE | TYPE) && self.text(self.at + 1) == "="
    }

    /// The value runs to the next line that starts outside brackets.
    fn alias_definition(&mut self) -> Option<AliasDefinition> {
        let name = self.at;
        loop {
            self.at = group_end(self.tokens, self.at)? + 1;
            if self.tokens.get(self.at).is_none_or(|next| next.starts_line) {
                return Some(AliasDefinition {
                    name,
                    value: name + 2..self.at,
                });
            }
        }
    }

    fn statement(&mut self, depth: usize) -> Option<Statement> {
        let start = self.at;
        let name = self.after_results(start).unwrap_or(start);
        let mut statement = Statement {
            start,
            name,
            end: start,
            regions: Vec::new(),
            is_doubtful: false,
            number: self.statement_count,
        };
        self.statement_count += 1;
        if is_comment_or_resources(&self.tokens[start]) {
            self.at = group_end(self.tokens, start)? + 1;
        } else if matches!(self.tokens.get(name)?.class, Class::Word | Class::String) {
            self.at = name + 1;
            self.rest_of_op(&mut statement, depth)?;
        } else {
            return None;
        }
        statement.end = self.at;
        Some(statement)
    }

    /// Goes from after the op's name to its end.
    fn rest_of_op(&mut self, op: &mut Statement, depth: usize) -> Option<()> {
        let mut open_brackets = 0usize;
        while let Some(token) = self.tokens.get(self.at) {
            let is_outside_brackets = open_brackets == 0;
            if is_outside_brackets && self.is_at_end_of(op) {
                break;
            }
            if self.is_at_region() {
                op.regions.push(self.region(depth + 1)?);
                continue;
            }
            if token.class == Class::UnclosedString || (is_outside_brackets && token.text == ";") {
                return None;
            }
            // An indented word may be an op whose dialect the printer left out.
            let starts_unknown_line = is_outside_brackets
                && op.regions.is_empty()
                && token.starts_line
                && token.class == Class::Word
                && !matches!(token.text, "case" | "default");
            op.is_doubtful |= starts_unknown_line || self.may_be_at_hidden_op();
            if token.opens_bracket() {
                open_brackets += 1;
            } else if token.closes_bracket() {
                open_brackets = open_brackets.checked_sub(1)?;
            }
            self.at += 1;
        }
        if open_brackets > 0 {
            return None;
        }
        Some(())
    }

    fn is_at_end_of(&self, op: &Statement) -> bool {
        let token = &self.tokens[self.at];
        token.closes_bracket() || (token.starts_line && !self.line_continues(op))
    }

    /// Whether the line that starts here belongs to `op`.
    fn line_continues(&self, op: &Statement) -> bool {
        if self.is_op_name(self.at) || self.after_results(self.at).is_some() {
            return false;
        }
        let token = &self.tokens[self.at];
        match token.class {
            Class::Comment | BLOCK => false,
            ATTRIBUTE | TYPE => !self.is_at_alias_definition(),
            Class::Word => {
                let is_indented = token.gap > self.tokens[op.start].gap;
                is_indented || matches!(token.text, "case" | "default" | "else")
            }
            _ => token.text != OPEN_RESOURCES,
        }
    }

    /// Whether another op may start here, in the middle of this one's text. `{a.b = 1}` and `{a.b}`
    /// are attributes; any other dotted word may be an op.
    fn may_be_at_hidden_op(&self) -> bool {
        let is_attribute = || {
            self.tokens[self.at].class == Class::Word
                && matches!(self.text(self.at + 1), "=" | "," | "}" | "(")
        };
        self.is_op_name(self.at) && !is_attribute()
    }

    /// `dialect.op` in the custom form, or `"dialect.op"(` in the generic one.
    fn is_op_name(&self, index: usize) -> bool {
        let token = &self.tokens[index];
        match token.class {
            Class::Word => token.text.contains('.'),
            Class::String => self.text(index + 1) == "(",
            _ => false,
        }
    }

    /// If `%a, %b:2 =` starts at `index`, the index after it.
    fn after_results(&self, mut index: usize) -> Option<usize> {
        while self.tokens.get(index)?.class == VALUE {
            index += 1;
            if self.text(index) == ":" && self.tokens.get(index + 1)?.class == Class::Number {
                index += 2;
            }
            match self.text(index) {
                "," => index += 1,
                "=" => return Some(index + 1),
                _ => break,
            }
        }
        None
    }

    /// A region's `{` ends its line, and is not followed by `name =` as a dictionary's is.
    fn is_at_region(&self) -> bool {
        let [brace, next, ..] = &self.tokens[self.at..] else {
            return false;
        };
        let is_dictionary =
            || matches!(next.class, Class::Word | Class::String) && self.text(self.at + 2) == "=";
        brace.text == "{" && (next.starts_line || next.class == Class::Comment) && !is_dictionary()
    }

    fn region(&mut self, depth: usize) -> Option<Region> {
        if depth > DEEPEST_CLASSIFIED {
            return None;
        }
        let open = self.at;
        self.at += 1;
        let mut blocks: Vec<Block> = Vec::new();
        while self.tokens.get(self.at)?.text != "}" {
            if self.tokens[self.at].class == BLOCK {
                blocks.push(Block {
                    label: self.label()?,
                    statements: Vec::new(),
                });
                continue;
            }
            if blocks.is_empty() {
                blocks.push(Block::default());
            }
            let statement = self.statement(depth)?;
            blocks.last_mut()?.statements.push(statement);
        }
        let close = self.at;
        self.at += 1;
        Some(Region {
            open,
            close,
            blocks,
        })
    }

    fn label(&mut self) -> Option<Range<usize>> {
        let start = self.at;
        self.at += 1;
        if self.text(self.at) == "(" {
            self.at = group_end(self.tokens, self.at)? + 1;
        }
        if self.text(self.at) != ":" {
            return None;
        }
        self.at += 1;
        let label = start..self.at;
        // The printer's list of predecessors follows from the branches, so it is left out.
        if pattern!(r"^// (no predecessors|(\d+ )?preds?: [\^\w, ]+)$").is_match(self.text(self.at))
        {
            self.at += 1;
        }
        Some(label)
    }
}
