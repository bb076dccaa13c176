//! Divides C++ into statements, and recognises declarations.

use std::ops::Range;

use crate::analysis::compare::effects::is_value_type;
use crate::analysis::compare::lexer::{Class, Token, closing};
use crate::base::limits::DEEPEST_CLASSIFIED;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// A declaration or an expression, up to its `;`.
    Simple,
    Directive,
    Label,
    /// A comment that no statement follows.
    Comment,
    /// Either end of `extern "C" { … }` or of a namespace.
    Boundary,
    /// `for`, `while`, `if`, `else`, or a bare block.
    Compound,
    Function,
}

/// All as indexes of tokens.
pub struct Statement {
    pub form: Form,
    /// With the comments before it and after it on its line.
    pub span: Range<usize>,
    /// The code before its first body, or all of it.
    pub head: Range<usize>,
    pub bodies: Vec<Body>,
}

pub struct Body {
    /// Inside its braces, if it has any.
    pub span: Range<usize>,
    pub statements: Vec<Statement>,
}

struct Parser<'t> {
    tokens: &'t [Token<'t>],
    at: usize,
    /// Without a `goto`, a label only names the statement after it, as HLS tools name loops.
    has_jumps: bool,
}

pub fn parse(tokens: &[Token<'_>]) -> Option<Vec<Statement>> {
    let mut parser = Parser {
        tokens,
        at: 0,
        has_jumps: tokens.iter().any(|token| token.text == "goto"),
    };
    let mut statements = Vec::new();
    while parser.at < tokens.len() {
        statements.push(parser.statement(0)?);
    }
    let is_code = |statement: &Statement| {
        statement.form == Form::Function
            || declaration(&tokens[statement.head.clone()]).is_some_and(|found| found.is_plain)
    };
    statements.iter().any(is_code).then_some(statements)
}

impl Parser<'_> {
    fn text(&self, index: usize) -> &str {
        self.tokens.get(index).map_or("", |token| token.text)
    }

    fn is_comment(&self) -> bool {
        self.tokens
            .get(self.at)
            .is_some_and(|token| token.class == Class::Comment)
    }

    fn statement(&mut self, depth: usize) -> Option<Statement> {
        (depth <= DEEPEST_CLASSIFIED).then_some(())?;
        let start = self.at;
        while self.is_comment() {
            self.at += 1;
        }
        if depth > 0
            && !self.has_jumps
            && self.text(self.at + 1) == ":"
            && self.text(self.at + 2) == "for"
        {
            self.at += 2;
        }
        let first = self.at;
        let mut bodies = Vec::new();
        let mut head_end = None;
        let form = match self.text(first) {
            "}" if depth == 0 => {
                self.at += 1;
                Form::Boundary
            }
            "extern" | "namespace" if depth == 0 && self.text(first + 2) == "{" => {
                self.at += 3;
                Form::Boundary
            }
            "" | "}" => Form::Comment,
            _ if self.tokens[first].class == Class::Directive => {
                self.at += 1;
                Form::Directive
            }
            "do" | "switch" | "try" | "case" | "default" | "else" => return None,
            "for" | "while" | "if" | "{" if depth > 0 => {
                if self.text(first) != "{" {
                    (self.text(first + 1) == "(").then_some(())?;
                    self.at = closing(self.tokens, first + 1)? + 1;
                }
                head_end = Some(self.at);
                bodies.push(self.body(depth)?);
                if self.text(first) == "if" && self.text(self.at) == "else" {
                    self.at += 1;
                    bodies.push(self.body(depth)?);
                }
                Form::Compound
            }
            _ if depth > 0
                && self.tokens[first].class == Class::Word
                && self.text(first + 1) == ":" =>
            {
                self.at += 2;
                Form::Label
            }
            _ => {
                let form = self.skip_simple(depth)?;
                if form == Form::Function {
                    head_end = Some(self.at);
                    bodies.push(self.body(depth)?);
                }
                form
            }
        };
        let head = first..head_end.unwrap_or(self.at);
        while self.is_comment() && !self.tokens[self.at].starts_line {
            self.at += 1;
        }
        (self.at > start).then_some(Statement {
            form,
            span: start..self.at,
            head,
            bodies,
        })
    }

    /// Goes past the next `;`, or up to the `{` of a function.
    fn skip_simple(&mut self, depth: usize) -> Option<Form> {
        let mut assigns = false;
        loop {
            let token = self
                .tokens
                .get(self.at)
                .filter(|token| token.class != Class::Directive)?;
            assigns |= token.text == "=";
            if token.text == "{"
                && depth == 0
                && !assigns
                && self.text(self.at.wrapping_sub(1)) == ")"
            {
                return Some(Form::Function);
            }
            let last = closing(self.tokens, self.at)?;
            // A lambda or a local class has scopes and statements of its own.
            let has_statements = self.tokens[self.at..last]
                .iter()
                .any(|inner| inner.text == ";" || inner.class == Class::Directive);
            (depth == 0 || !has_statements).then_some(())?;
            let is_namespace =
                depth == 0 && token.text == "{" && !assigns && self.text(last + 1) != ";";
            self.at = last + 1;
            if token.text == ";" || is_namespace {
                return Some(Form::Simple);
            }
        }
    }

    fn body(&mut self, depth: usize) -> Option<Body> {
        if self.text(self.at) != "{" {
            let only = self
                .statement(depth + 1)
                .filter(|only| matches!(only.form, Form::Simple | Form::Compound))?;
            return Some(Body {
                span: only.span.clone(),
                statements: vec![only],
            });
        }
        self.at += 1;
        let (start, mut statements) = (self.at, Vec::new());
        while self.tokens.get(self.at)?.text != "}" {
            statements.push(self.statement(depth + 1)?);
        }
        self.at += 1;
        Some(Body {
            span: start..self.at - 1,
            statements,
        })
    }
}

/// `TYPE name`, then its dimensions, initialiser or parameters. Indexes are into the given tokens.
pub struct Declaration {
    pub name: usize,
    pub dimensions: usize,
    /// After the dimensions.
    pub rest: usize,
    /// Numbers or an array of them: no pointer, reference, class, `static` or `volatile`.
    pub is_plain: bool,
    pub is_pointer: bool,
}

pub fn declaration(tokens: &[Token<'_>]) -> Option<Declaration> {
    const STATEMENTS: [&str; 9] = [
        "return",
        "goto",
        "delete",
        "throw",
        "new",
        "using",
        "typedef",
        "co_return",
        "sizeof",
    ];
    tokens
        .first()
        .filter(|first| first.class == Class::Word && !STATEMENTS.contains(&first.text))?;
    let (mut at, mut angles) = (0, 0usize);
    let (mut is_plain, mut is_pointer) = (true, false);
    let name = loop {
        let token = tokens.get(at)?;
        let next = tokens.get(at + 1).map_or(";", |next| next.text);
        match (token.class, token.text) {
            (Class::Word, _)
                if angles == 0 && matches!(next, "=" | ";" | "[" | "(" | "," | "{") =>
            {
                break at;
            }
            (_, "<") => angles += 1,
            (_, ">") => angles = angles.checked_sub(1)?,
            (Class::Number | Class::Word, _) | (_, "," | "::") if angles > 0 => {}
            (_, "*") => is_pointer = true,
            (_, "&" | "&&" | "::") => is_plain = false,
            (Class::Word, word) => is_plain &= word == "const" || is_value_type(word),
            _ => return None,
        }
        at += 1;
    };
    (name > 0 && tokens[name - 1].text != "::" && !is_value_type(tokens[name].text))
        .then_some(())?;
    let (mut rest, mut dimensions) = (name + 1, 0);
    while tokens.get(rest).is_some_and(|token| token.text == "[") {
        (rest, dimensions) = (closing(tokens, rest)? + 1, dimensions + 1);
    }
    Some(Declaration {
        name,
        dimensions,
        rest,
        is_plain: is_plain && !is_pointer,
        is_pointer: is_plain && is_pointer,
    })
}

/// The parts of `tokens` between the `separator`s that are outside all brackets.
pub fn split(tokens: &[Token<'_>], separator: &str) -> Vec<Range<usize>> {
    split_outside(tokens, separator, |token| {
        i32::from(token.opens()) - i32::from(token.closes())
    })
}

/// In a parameter list, `<` and `>` are brackets too.
pub fn split_parameters(tokens: &[Token<'_>]) -> Vec<Range<usize>> {
    split_outside(tokens, ",", |token| {
        i32::from(token.opens() || token.text == "<")
            - i32::from(token.closes() || token.text == ">")
    })
}

fn split_outside(
    tokens: &[Token<'_>],
    separator: &str,
    nesting: impl Fn(&Token<'_>) -> i32,
) -> Vec<Range<usize>> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0);
    for (index, token) in tokens.iter().enumerate() {
        depth += nesting(token);
        if depth == 0 && token.text == separator {
            parts.push(start..index);
            start = index + 1;
        }
    }
    parts.push(start..tokens.len());
    parts
}

/// The tokens between the parentheses that start at `open`.
pub fn parameter_list(head: &[Token<'_>], open: usize) -> Option<Range<usize>> {
    head.get(open).filter(|token| token.text == "(")?;
    Some(open + 1..closing(head, open)?)
}
