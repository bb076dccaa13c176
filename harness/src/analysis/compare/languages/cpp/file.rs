//! Turns a C++ file's top level into a unit, in which each function is one op with a unit of
//! its own.
//!
//! A unit is the dataflow graph that is compared, and its ops are the statements.

use foldhash::HashSet;

use super::declaration::Declaration;
use super::expression::Environment;
use super::globals::Globals;
use super::syntax::{Form, Statement};
use super::{function, library};
use crate::analysis::compare::graph::{Access, Effect, Op, Place, ROOT, Unit, Word, Words, append};
use crate::analysis::compare::lexer::{Class, Token};
use crate::model::policy::Declared;

/// `None` if a macro or a function is beyond what is understood.
pub fn lower<'a>(
    tokens: &[Token<'a>],
    statements: &[Statement],
    declared: &Declared,
    words: &mut Words<'a>,
) -> Option<Unit<'a>> {
    let globals = Globals::collect(tokens, statements)?;
    let mut file = FileLowerer {
        tokens,
        environment: Environment {
            globals: &globals,
            declared,
        },
        words,
        unit: Unit::default(),
        declared_so_far: HashSet::default(),
    };
    let name = file.unit.intern_name("the file");
    file.unit.ops.push(Op {
        name,
        ..Op::default()
    });
    for statement in statements {
        file.add_statement(statement)?;
    }
    file.unit.close(ROOT);
    Some(file.unit)
}

struct FileLowerer<'a, 'c> {
    tokens: &'c [Token<'a>],
    environment: Environment<'c>,
    words: &'c mut Words<'a>,
    unit: Unit<'a>,
    declared_so_far: HashSet<&'a str>,
}

impl<'a> FileLowerer<'a, '_> {
    fn add_statement(&mut self, statement: &Statement) -> Option<()> {
        let head = &self.tokens[statement.head.clone()];
        let declaration = if statement.may_declare() {
            Declaration::parse(head)
        } else {
            None
        };
        let index = self.unit.next_index();
        let words = match &declaration {
            Some(declaration) if statement.form == Form::Function => {
                let name = head[declaration.name].text;
                let inner =
                    function::lower(self.tokens, statement, name, self.environment, self.words)?;
                self.unit.symbol_units.insert(index, inner);
                vec![self.words.text(name)]
            }
            _ => self.spell(statement),
        };
        let mut op = Op {
            line: statement.line(self.tokens),
            end: index + 1,
            words: append(&mut self.unit.words, words),
            ..Op::default()
        };
        match declaration {
            Some(declaration) if self.is_movable(head, &declaration) => {
                let name = head[declaration.name].text;
                let accesses = self.accesses_to_names(statement, name);
                op.name = self.unit.intern_name(name);
                op.accesses = append(&mut self.unit.accesses, accesses);
                op.is_symbol = true;
            }
            _ => {
                op.name = self.unit.intern_name("a declaration");
                op.effect = Effect::Pinned;
            }
        }
        self.unit.ops.push(op);
        Some(())
    }

    /// The statement's tokens as interned words, names included, so that any edit is a change.
    fn spell(&mut self, statement: &Statement) -> Vec<Word> {
        let tokens = self.tokens[statement.span.clone()].iter().enumerate();
        tokens
            .map(|(at, token)| self.words.token(token).spaced(at > 0 && token.is_spaced()))
            .collect()
    }

    /// Whether the declaration's place among the others can be left free: true of a function, and
    /// of a single variable whose initialiser runs no code. Anything else is pinned to its place.
    fn is_movable(&self, head: &[Token<'a>], declaration: &Declaration) -> bool {
        let globals = self.environment.globals;
        let name = head[declaration.name].text;
        if globals.in_macros.contains(name) {
            return false;
        }
        let is_constant = |token: &Token<'_>| {
            token.class != Class::Word
                || library::is_constant(token.text)
                || library::is_value_type(token.text)
                || globals.constants.contains(token.text)
        };
        globals.functions.contains_key(name)
            || (globals.variables.contains(name)
                && head[declaration.rest..].iter().all(is_constant))
    }

    /// Models "declared before use" as reads and writes, so that the comparison keeps that order.
    /// The statement that declares `name` reads every global name in it, and may write its own.
    fn accesses_to_names(&mut self, statement: &Statement, name: &'a str) -> Vec<Access> {
        let globals = self.environment.globals;
        let mut accesses = Vec::new();
        for token in &self.tokens[statement.span.clone()] {
            if globals.functions.contains_key(token.text) || globals.variables.contains(token.text)
            {
                accesses.push(Access {
                    place: Place::Name(self.words.text(token.text)),
                    writes: false,
                });
            }
        }
        // A name's first declaration stays before its uses; an overload changes what a use means.
        let is_first = self.declared_so_far.insert(name);
        accesses.push(Access {
            place: Place::Name(self.words.text(name)),
            writes: is_first || globals.is_overloaded(name),
        });
        accesses.sort_unstable();
        accesses.dedup();
        accesses
    }
}
