//! Divides generated C++ into statements, which become the ops of the graph by which two outputs
//! are compared. All positions are indexes of tokens.

use std::ops::Range;

use super::declaration::{Declaration, TypeKind};
use crate::analysis::compare::lexer::{Class, Token, group_end, text_at};
use crate::base::limits::DEEPEST_CLASSIFIED;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// A declaration or an expression, up to its `;`.
    Simple,
    /// A preprocessor line.
    Directive,
    Label,
    /// A comment that no statement follows.
    Comment,
    /// Either end of `extern "C" { … }` or of a namespace.
    Boundary,
    /// `for`, `while`, `if` with its `else`, or a bare block.
    Compound,
    Function,
}

pub struct Statement {
    pub form: Form,
    /// With the comments before it, and those after it on its line.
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

impl Statement {
    /// The line of its code, or of its last comment if it has no code.
    pub fn line(&self, tokens: &[Token<'_>]) -> u32 {
        tokens[self.head.start.min(self.span.end - 1)].line
    }

    pub fn may_declare(&self) -> bool {
        matches!(self.form, Form::Simple | Form::Function)
    }
}

/// The statements at the top level. `None` if the tokens are not C++ of the kind that is
/// understood.
pub fn parse(tokens: &[Token<'_>]) -> Option<Vec<Statement>> {
    let mut parser = Parser {
        tokens,
        at: 0,
        has_goto: tokens.iter().any(|token| token.text == "goto"),
    };
    let mut statements = Vec::new();
    while parser.at < tokens.len() {
        statements.push(parser.statement(0)?);
    }
    // Much other text can be cut at its semicolons too.
    let is_surely_cpp = |statement: &Statement| {
        statement.form == Form::Function
            || Declaration::parse(&tokens[statement.head.clone()])
                .is_some_and(|declaration| declaration.type_kind == TypeKind::Plain)
    };
    statements.iter().any(is_surely_cpp).then_some(statements)
}

/// In its methods, a `depth` of 0 is the top level of the file.
struct Parser<'t> {
    tokens: &'t [Token<'t>],
    at: usize,
    has_goto: bool,
}

impl<'t> Parser<'t> {
    /// The text of the token that is `ahead` of the current one.
    fn peek(&self, ahead: usize) -> &'t str {
        text_at(self.tokens, self.at + ahead)
    }

    fn is_at(&self, class: Class) -> bool {
        self.tokens
            .get(self.at)
            .is_some_and(|token| token.class == class)
    }

    fn statement(&mut self, depth: usize) -> Option<Statement> {
        if depth > DEEPEST_CLASSIFIED {
            return None;
        }
        let start = self.at;
        while self.is_at(Class::Comment) {
            self.at += 1;
        }
        // Without a `goto`, a label only names the loop after it, as HLS tools do.
        if depth > 0 && !self.has_goto && self.peek(1) == ":" && self.peek(2) == "for" {
            self.at += 2;
        }
        let head_start = self.at;
        let is_if = self.peek(0) == "if";
        let form = self.head(depth)?;
        let head = head_start..self.at;

        let mut bodies = Vec::new();
        if matches!(form, Form::Compound | Form::Function) {
            bodies.push(self.body(depth)?);
        }
        if form == Form::Compound && is_if && self.peek(0) == "else" {
            self.at += 1;
            bodies.push(self.body(depth)?);
        }
        while self.is_at(Class::Comment) && !self.tokens[self.at].starts_line {
            self.at += 1;
        }
        if self.at == start {
            return None;
        }
        Some(Statement {
            form,
            span: start..self.at,
            head,
            bodies,
        })
    }

    /// Advances past a statement's head, and returns the statement's form.
    fn head(&mut self, depth: usize) -> Option<Form> {
        let (form, length) = match self.peek(0) {
            "}" if depth == 0 => (Form::Boundary, 1),
            "extern" | "namespace" if depth == 0 && self.peek(2) == "{" => (Form::Boundary, 3),
            // The file or the block ends here, so the statement has only its comments.
            "" | "}" => (Form::Comment, 0),
            "do" | "switch" | "try" | "case" | "default" | "else" => return None,
            "{" if depth > 0 => (Form::Compound, 0),
            "for" | "while" | "if" if depth > 0 => {
                if self.peek(1) != "(" {
                    return None;
                }
                let close = group_end(self.tokens, self.at + 1)?;
                (Form::Compound, close + 1 - self.at)
            }
            _ if self.is_at(Class::Directive) => (Form::Directive, 1),
            _ if depth > 0 && self.is_at(Class::Word) && self.peek(1) == ":" => (Form::Label, 2),
            _ => return self.simple_or_function_head(depth),
        };
        self.at += length;
        Some(form)
    }

    /// Goes past the next `;`, or up to the `{` of a function.
    fn simple_or_function_head(&mut self, depth: usize) -> Option<Form> {
        let mut has_initialiser = false;
        loop {
            let token = self.tokens.get(self.at)?;
            if token.class == Class::Directive {
                return None;
            }
            has_initialiser |= token.text == "=";
            let opens_definition = depth == 0 && token.text == "{" && !has_initialiser;
            if opens_definition && self.at > 0 && self.tokens[self.at - 1].text == ")" {
                return Some(Form::Function);
            }
            let last = group_end(self.tokens, self.at)?;
            // A lambda or a local class has scopes and statements of its own.
            if depth > 0 && has_statements(&self.tokens[self.at..last]) {
                return None;
            }
            self.at = last + 1;
            // A namespace has no `;` after its braces.
            if token.text == ";" || (opens_definition && self.peek(0) != ";") {
                return Some(Form::Simple);
            }
        }
    }

    fn body(&mut self, depth: usize) -> Option<Body> {
        if self.peek(0) != "{" {
            let only = self.statement(depth + 1)?;
            if !matches!(only.form, Form::Simple | Form::Compound) {
                return None;
            }
            return Some(Body {
                span: only.span.clone(),
                statements: vec![only],
            });
        }
        self.at += 1;
        let start = self.at;
        let mut statements = Vec::new();
        while self.tokens.get(self.at)?.text != "}" {
            statements.push(self.statement(depth + 1)?);
        }
        let span = start..self.at;
        self.at += 1;
        Some(Body { span, statements })
    }
}

fn has_statements(tokens: &[Token<'_>]) -> bool {
    tokens
        .iter()
        .any(|token| token.text == ";" || token.class == Class::Directive)
}
