//! Finds where ops, regions and blocks begin and end.

use std::ops::Range;

use crate::analysis::compare::lexer::{Class, Token, closing};
use crate::base::limits::DEEPEST_CLASSIFIED;

/// An op, a comment on a line of its own, or a resource section; all as indexes of tokens.
pub struct Statement {
    pub start: usize,
    /// After the results and their `=`.
    pub name: usize,
    pub end: usize,
    pub regions: Vec<Region>,
    /// It runs on in a way that could hide another op.
    pub is_doubtful: bool,
}

pub struct Region {
    pub open: usize,
    pub close: usize,
    pub blocks: Vec<Block>,
}

pub struct Block {
    /// From `^name` to the colon; empty for an entry block without a label.
    pub label: Range<usize>,
    pub statements: Vec<Statement>,
}

pub struct File {
    /// Each from the alias's name to the end of its value.
    pub aliases: Vec<Range<usize>>,
    pub statements: Vec<Statement>,
}

struct Parser<'t> {
    tokens: &'t [Token<'t>],
    at: usize,
}

pub fn parse(tokens: &[Token<'_>]) -> Option<File> {
    let mut parser = Parser { tokens, at: 0 };
    let mut file = File {
        aliases: Vec::new(),
        statements: Vec::new(),
    };
    let mut is_mlir = false;
    while let Some(first) = tokens.get(parser.at) {
        if matches!(first.class, Class::Sigil(b'#' | b'!')) && parser.text(parser.at + 1) == "=" {
            let start = parser.at;
            parser.skip_line()?;
            file.aliases.push(start..parser.at);
            continue;
        }
        let statement = parser.statement(0)?;
        let name = &tokens[statement.name];
        if name.class != Class::Comment && name.text != "{-#" {
            (name.text == "module" || name.text.contains('.')).then_some(())?;
            let own = &tokens[statement.start..statement.end];
            is_mlir |= !statement.regions.is_empty()
                || name.class == Class::Text
                || own
                    .iter()
                    .any(|token| matches!(token.class, Class::Sigil(b'%' | b'@')));
        }
        file.statements.push(statement);
    }
    is_mlir.then_some(file)
}

impl Parser<'_> {
    fn text(&self, index: usize) -> &str {
        self.tokens.get(index).map_or("", |token| token.text)
    }

    /// Goes to the next line that starts outside brackets.
    fn skip_line(&mut self) -> Option<()> {
        loop {
            self.at = closing(self.tokens, self.at)? + 1;
            if self
                .tokens
                .get(self.at)
                .is_none_or(|token| token.starts_line)
            {
                return Some(());
            }
        }
    }

    /// If `%a, %b:2 =` starts at `index`, the index after it.
    fn after_results(&self, mut index: usize) -> Option<usize> {
        loop {
            (self.tokens.get(index)?.class == Class::Sigil(b'%')).then_some(())?;
            index += if self.text(index + 1) == ":"
                && self.tokens.get(index + 2)?.class == Class::Number
            {
                3
            } else {
                1
            };
            match self.text(index) {
                "," => index += 1,
                "=" => return Some(index + 1),
                _ => return None,
            }
        }
    }

    fn is_op_name(&self, index: usize) -> bool {
        self.tokens
            .get(index)
            .is_some_and(|token| match token.class {
                Class::Word => token.text.contains('.'),
                Class::Text => self.text(index + 1) == "(",
                _ => false,
            })
    }

    /// Whether the line that starts here belongs to the op that began with `first`.
    fn continues(&self, first: &Token<'_>) -> bool {
        let token = &self.tokens[self.at];
        let starts_op = self.is_op_name(self.at) || self.after_results(self.at).is_some();
        match token.class {
            _ if starts_op => false,
            Class::Comment | Class::Sigil(b'^') => false,
            Class::Sigil(b'#' | b'!') => self.text(self.at + 1) != "=",
            Class::Word => {
                token.gap > first.gap || matches!(token.text, "case" | "default" | "else")
            }
            _ => token.text != "{-#",
        }
    }

    fn opens_region(&self) -> bool {
        let next = self.tokens.get(self.at + 1);
        let is_dictionary = next
            .is_some_and(|next| matches!(next.class, Class::Word | Class::Text))
            && self.text(self.at + 2) == "=";
        self.text(self.at) == "{"
            && next.is_some_and(|next| next.starts_line || next.class == Class::Comment)
            && !is_dictionary
    }

    fn statement(&mut self, depth: usize) -> Option<Statement> {
        let (start, first) = (self.at, self.tokens[self.at]);
        let name = self.after_results(start).unwrap_or(start);
        let mut statement = Statement {
            start,
            name,
            end: start,
            regions: Vec::new(),
            is_doubtful: false,
        };
        if first.class == Class::Comment || first.text == "{-#" {
            self.at = closing(self.tokens, start)? + 1;
            return Some(Statement {
                end: self.at,
                ..statement
            });
        }
        matches!(self.tokens.get(name)?.class, Class::Word | Class::Text).then_some(())?;
        self.at = name + 1;
        let mut open = 0usize;
        while let Some(token) = self.tokens.get(self.at) {
            if open == 0 && (token.closes() || (token.starts_line && !self.continues(&first))) {
                break;
            }
            if self.opens_region() {
                statement.regions.push(self.region(depth + 1)?);
                continue;
            }
            (token.class != Class::Unclosed && (token.text != ";" || open > 0)).then_some(())?;
            // `{a.b = 1}` and `{a.b}` are attributes; any other dotted word may be an op.
            let hides_op = self.is_op_name(self.at)
                && !matches!(self.text(self.at + 1), "=" | "," | "}" | "(" if token.class == Class::Word);
            statement.is_doubtful |= hides_op
                || (open == 0
                    && token.starts_line
                    && token.class == Class::Word
                    && statement.regions.is_empty()
                    && token.text != "case"
                    && token.text != "default");
            open = (open + usize::from(token.opens())).checked_sub(usize::from(token.closes()))?;
            self.at += 1;
        }
        statement.end = self.at;
        (open == 0).then_some(statement)
    }

    fn region(&mut self, depth: usize) -> Option<Region> {
        (depth <= DEEPEST_CLASSIFIED).then_some(())?;
        let open = self.at;
        self.at += 1;
        let mut blocks: Vec<Block> = Vec::new();
        while self.tokens.get(self.at)?.text != "}" {
            if self.tokens[self.at].class == Class::Sigil(b'^') {
                blocks.push(Block {
                    label: self.label()?,
                    statements: Vec::new(),
                });
                continue;
            }
            if blocks.is_empty() {
                blocks.push(Block {
                    label: 0..0,
                    statements: Vec::new(),
                });
            }
            let statement = self.statement(depth)?;
            blocks.last_mut()?.statements.push(statement);
        }
        self.at += 1;
        Some(Region {
            open,
            close: self.at - 1,
            blocks,
        })
    }

    fn label(&mut self) -> Option<Range<usize>> {
        let start = self.at;
        let colon = if self.text(start + 1) == "(" {
            closing(self.tokens, start + 1)? + 1
        } else {
            start + 1
        };
        (self.text(colon) == ":").then_some(())?;
        self.at = colon + 1;
        // The printer's list of predecessors follows from the branches.
        if pattern!(r"^// (no predecessors|(\d+ )?preds?: [\^\w, ]+)$").is_match(self.text(self.at))
        {
            self.at += 1;
        }
        Some(start..colon + 1)
    }
}

/// A resource section's tokens with each group's entries sorted: the printer lists them in order of use.
pub fn resources_in_order<'t, 'a>(
    tokens: &'t [Token<'a>],
    section: &Statement,
) -> Vec<&'t Token<'a>> {
    let mut lines: Vec<&[Token<'a>]> = tokens[section.start..section.end]
        .chunk_by(|_, next| !next.starts_line)
        .collect();
    let is_entry = |line: &[Token<'_>]| {
        matches!(line, [_, colon, value, ..] if colon.text == ":" && value.class == Class::Text)
            && line.len() <= 4
    };
    lines
        .chunk_by_mut(|a, b| is_entry(a) && is_entry(b))
        .for_each(|entries| entries.sort_by_key(|entry| entry[0].text));
    lines
        .into_iter()
        .flatten()
        .filter(|token| token.text != ",")
        .collect()
}
