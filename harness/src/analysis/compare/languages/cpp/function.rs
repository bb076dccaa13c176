//! Turns one C++ function into a unit: a statement is an op, and a local variable a value.
//!
//! A unit is the dataflow graph that is compared. An op's words are its tokens, without the names
//! of local variables.

use std::ops::Range;

use foldhash::HashSet;

use super::expression::{Environment, VariableAccess};
use super::head::Head;
use super::lexicon::directive_tokens;
use super::locals::Locals;
use super::op_name;
use super::syntax::{Body, Form, Statement};
use crate::analysis::compare::graph::{
    Access, Effect, Marker, Op, OpIndex, Place, ROOT, Unit, Value, Words, append,
};
use crate::analysis::compare::lexer::{Token, text_at};

/// `None` if the function could have scopes or declarations that this code would miss, as under an
/// `#if`. The file is then compared as text.
pub fn lower<'a>(
    tokens: &[Token<'a>],
    function: &Statement,
    name: &'a str,
    environment: Environment<'_>,
    words: &mut Words<'a>,
) -> Option<Unit<'a>> {
    let mut lowerer = FunctionLowerer {
        tokens,
        environment,
        words,
        unit: Unit {
            symbol: Some(name),
            ..Unit::default()
        },
        locals: Locals::default(),
        accesses: Vec::new(),
        escaped: HashSet::default(),
    };
    lowerer.add_statement(function, ROOT, 0)?;
    Some(lowerer.finish())
}

struct FunctionLowerer<'a, 'c> {
    tokens: &'c [Token<'a>],
    environment: Environment<'c>,
    words: &'c mut Words<'a>,
    unit: Unit<'a>,
    locals: Locals<'a>,
    /// The reads and writes of each op. What memory they reach is known only at the end, since a
    /// later statement may take a variable's address.
    accesses: Vec<Vec<VariableAccess>>,
    /// The variables whose address may have been taken.
    escaped: HashSet<Value>,
}

impl<'a> FunctionLowerer<'a, '_> {
    fn finish(mut self) -> Unit<'a> {
        for (op, accesses) in self.unit.ops.iter_mut().zip(self.accesses) {
            let placed = accesses.into_iter().map(|access| Access {
                place: match access.local {
                    Some(variable) => variable.place(&self.escaped),
                    None => Place::Shared,
                },
                writes: access.writes,
            });
            op.accesses = append(&mut self.unit.accesses, placed);
        }
        self.unit
    }

    /// Adds the statement's op and those of its bodies, and returns the index of the first.
    fn add_statement(
        &mut self,
        statement: &Statement,
        parent: OpIndex,
        block: u32,
    ) -> Option<OpIndex> {
        let index = self.unit.next_index();
        if statement.bodies.is_empty() {
            self.add_op(statement, parent, block)?;
        } else {
            // What the head declares is seen only in the bodies.
            self.locals.enter_scope();
            self.add_op(statement, parent, block)?;
            for (block, body) in (0..).zip(&statement.bodies) {
                self.add_body(body, index, block)?;
            }
            self.locals.leave_scope();
        }
        self.unit.close(index);
        Some(index)
    }

    fn add_body(&mut self, body: &Body, parent: OpIndex, block: u32) -> Option<()> {
        self.locals.enter_scope();
        let mut is_annotated = false;
        for statement in &body.statements {
            let op = self.add_statement(statement, parent, block)?;
            // A statement must stay next to the label or pragma that applies to it.
            if is_annotated && statement.form != Form::Directive {
                self.unit.ops[op as usize].effect = Effect::Jump;
            }
            is_annotated = self.applies_to_next(statement);
        }
        self.locals.leave_scope();
        Some(())
    }

    /// A pragma for high-level synthesis (HLS) applies to its whole scope; any other may apply to
    /// the next statement.
    fn applies_to_next(&self, statement: &Statement) -> bool {
        match statement.form {
            Form::Label => true,
            Form::Directive => !pattern!(r"(?i)^#\s*pragma\s+HLS\b")
                .is_match(self.tokens[statement.head.start].text),
            _ => false,
        }
    }

    fn add_op(&mut self, statement: &Statement, parent: OpIndex, block: u32) -> Option<()> {
        let directive;
        let mut code = &self.tokens[statement.head.clone()];
        if statement.form == Form::Directive {
            directive = directive_tokens(&code[0]);
            // Conditional compilation can hide scopes.
            if text_at(&directive, 0) != "pragma" {
                return None;
            }
            code = &directive;
        }
        let index = self.unit.next_index();
        let head = Head::read(
            code,
            statement.form,
            index,
            &mut self.locals,
            self.environment,
        )?;

        let mut op = Op {
            name: self.unit.intern_name(op_name::of(statement.form, &head)),
            line: statement.line(self.tokens),
            parent,
            block,
            operands: append(&mut self.unit.operands, head.operands()),
            words: self.add_words(statement, &head),
            effect: head.uses.effect,
            commutes_from: head.commutes_from(),
            forwards_operands: head.uses.unknown_callee.is_some(),
            ..Op::default()
        };
        if statement.bodies.is_empty() {
            op.results = head.declared.len() as u32;
        } else {
            op.parameters = head.declared.len() as u32;
        }
        self.unit.ops.push(op);
        self.escaped.extend(head.uses.escaped);
        self.accesses.push(head.uses.accesses);
        Some(())
    }

    /// The statement's words, with a marker for each variable and each body.
    fn add_words(&mut self, statement: &Statement, head: &Head<'a, '_>) -> Range<u32> {
        let first_word = self.unit.words.len() as u32;
        self.add_verbatim(statement.span.start..statement.head.start);
        self.add_words_of_head(head);
        let mut at = statement.head.end;
        for body in &statement.bodies {
            self.add_verbatim(at..body.span.start);
            self.unit.words.push(self.words.marker(Marker::Region));
            at = body.span.end;
        }
        self.add_verbatim(at..statement.span.end);
        first_word..self.unit.words.len() as u32
    }

    /// For comments, braces and `else`, whose spacing does not count.
    fn add_verbatim(&mut self, range: Range<usize>) {
        for token in &self.tokens[range] {
            self.unit.words.push(self.words.token(token).spaced(true));
        }
    }

    fn add_words_of_head(&mut self, head: &Head<'a, '_>) {
        for (position, token) in head.code.iter().enumerate() {
            // A variable's name gives way to a marker, so that a rename changes no word. The
            // exception is a name that an earlier pragma refers to.
            let word = if head.variables[position].is_none() {
                self.words.token(token)
            } else if !head.is_declared_at(position) {
                self.words.marker(Marker::Use)
            } else if self.locals.fixed_names.contains(token.text) {
                self.words.token(token)
            } else {
                self.words.marker(Marker::Definition)
            };
            self.unit
                .words
                .push(word.spaced(position > 0 && token.is_spaced()));
        }
    }
}
