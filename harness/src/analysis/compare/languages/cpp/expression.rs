//! Works out what a C++ expression reads, writes and calls, which decides whether two statements
//! may change places. In doubt it assumes more effects, so that no reorder is wrongly called
//! harmless.

use super::globals::Globals;
use super::library;
use super::locals::{Storage, Variable};
use crate::analysis::compare::graph::{Effect, Value};
use crate::analysis::compare::lexer::{Class, Token, group_end, text_at};
use crate::model::policy::Declared;

const ASSIGNMENTS: &[&str] = &[
    "=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", "++", "--",
];

/// What is known of the names that are not local.
#[derive(Clone, Copy)]
pub struct Environment<'e> {
    pub globals: &'e Globals<'e>,
    /// The functions that the user says are pure.
    pub declared: &'e Declared,
}

/// What the expressions of one statement do.
#[derive(Default)]
pub struct Uses {
    /// The strongest constraint on moving the statement, apart from its `accesses`.
    pub effect: Effect,
    pub accesses: Vec<VariableAccess>,
    /// Variables whose address may be taken here, so that they can be reached without their name.
    pub escaped: Vec<Value>,
    /// The first function called whose effects are not known.
    pub unknown_callee: Option<String>,
}

pub struct VariableAccess {
    /// `None` for a global.
    pub local: Option<Variable>,
    pub writes: bool,
}

impl Uses {
    pub fn raise_effect(&mut self, effect: Effect) {
        self.effect = self.effect.max(effect);
    }

    /// Marks as escaped the local variables in `accesses[first..]`.
    pub fn escape_from(&mut self, first: usize) {
        let locals = self.accesses[first..]
            .iter()
            .filter_map(|access| access.local);
        self.escaped.extend(locals.map(|variable| variable.value));
    }
}

/// Adds to `uses` what `tokens` do. `locals` has, for each token, the local variable that it names.
pub fn read(
    tokens: &[Token<'_>],
    locals: &[Option<Variable>],
    environment: Environment<'_>,
    uses: &mut Uses,
) {
    let first_access = uses.accesses.len();
    let mut reader = Reader {
        tokens,
        locals,
        environment,
        written: written_names(tokens),
        uses,
        may_take_addresses: false,
    };
    for (index, token) in tokens.iter().enumerate() {
        match locals[index] {
            Some(variable) => reader.read_local(index, variable),
            None if token.class == Class::Word => reader.read_other_name(index),
            None => reader.read_operator(index),
        }
    }
    if reader.may_take_addresses {
        uses.escape_from(first_access);
    }
}

/// The names that an expression may write.
#[derive(Clone, Copy)]
enum Written {
    None,
    First,
    All,
}

/// In `name[…] = …` only the name is written. With any other assignment, every name may be.
fn written_names(tokens: &[Token<'_>]) -> Written {
    let after_first = subscripts_after(tokens, 0).end;
    let mut written = Written::None;
    for (index, token) in tokens.iter().enumerate() {
        if token.class == Class::Punctuation && ASSIGNMENTS.contains(&token.text) {
            if index != after_first || tokens[0].class != Class::Word {
                return Written::All;
            }
            written = Written::First;
        }
    }
    written
}

struct Subscripts {
    count: usize,
    /// The index after the last.
    end: usize,
}

fn subscripts_after(tokens: &[Token<'_>], name: usize) -> Subscripts {
    let mut subscripts = Subscripts {
        count: 0,
        end: name + 1,
    };
    while text_at(tokens, subscripts.end) == "["
        && let Some(close) = group_end(tokens, subscripts.end)
    {
        subscripts.count += 1;
        subscripts.end = close + 1;
    }
    subscripts
}

struct Reader<'r> {
    tokens: &'r [Token<'r>],
    locals: &'r [Option<Variable>],
    environment: Environment<'r>,
    written: Written,
    uses: &'r mut Uses,
    /// Whether the expression may take an address. If so, every variable in it escapes.
    may_take_addresses: bool,
}

impl Reader<'_> {
    fn read_local(&mut self, index: usize, variable: Variable) {
        self.add_access(index, Some(variable));
        match variable.storage {
            // With too few subscripts, an array decays to a pointer.
            Storage::Array { dimensions }
                if subscripts_after(self.tokens, index).count < dimensions =>
            {
                self.uses.escaped.push(variable.value);
            }
            Storage::Opaque => self.assume_the_worst(),
            _ => {}
        }
    }

    fn read_other_name(&mut self, index: usize) {
        let name = self.tokens[index].text;
        let globals = self.environment.globals;
        if globals.in_macros.contains(name) {
            self.assume_the_worst();
        } else if is_inert(name) || globals.constants.contains(name) {
            // It reads and writes nothing.
        } else if text_at(self.tokens, index + 1) == "(" {
            self.read_call(index);
        } else if globals.variables.contains(name) {
            self.add_access(index, None);
        } else {
            self.assume_the_worst();
        }
    }

    fn read_call(&mut self, index: usize) {
        let name = self.tokens[index].text;
        let is_method = matches!(self.text_before(index), "." | "->");
        let is_in_other_namespace = self.text_before(index) == "::"
            && !library::is_namespace(self.tokens[index.saturating_sub(2)].text);

        let mut is_pure = !is_method && self.environment.declared.is_pure(name);
        // Only the file's own declarations can show that a function takes its arguments by value.
        let mut may_take_references = true;
        if !is_method && !is_in_other_namespace {
            match self.environment.globals.functions.get(name) {
                Some(overloads) => may_take_references = overloads.may_take_references,
                None => is_pure |= library::is_pure_function(name),
            }
        }
        if !is_pure {
            self.uses.raise_effect(Effect::Unknown);
            self.uses
                .unknown_callee
                .get_or_insert_with(|| name.to_owned());
            self.may_take_addresses |= may_take_references;
        }
    }

    fn read_operator(&mut self, index: usize) {
        let follows_parenthesis = self.text_before(index) == ")";
        match self.tokens[index].text {
            // A division can trap.
            "/" | "%" | "/=" | "%=" => self.uses.raise_effect(Effect::Guarded),
            // After a value, the operators below are binary and harmless.
            _ if self.follows_value(index) => {}
            "&" => self.may_take_addresses = true,
            "&&" if !follows_parenthesis => self.may_take_addresses = true,
            // It follows a pointer that may lead anywhere.
            "*" if !follows_parenthesis => self.uses.raise_effect(Effect::Unknown),
            _ => {}
        }
    }

    fn add_access(&mut self, index: usize, local: Option<Variable>) {
        let writes = match self.written {
            Written::None => false,
            Written::First => index == 0,
            Written::All => true,
        };
        self.uses.accesses.push(VariableAccess { local, writes });
    }

    fn assume_the_worst(&mut self) {
        self.uses.raise_effect(Effect::Unknown);
        self.may_take_addresses = true;
    }

    /// Empty for the first token.
    fn text_before(&self, index: usize) -> &str {
        self.tokens[..index].last().map_or("", |token| token.text)
    }

    fn follows_value(&self, index: usize) -> bool {
        let Some(before) = index.checked_sub(1) else {
            return false;
        };
        let token = &self.tokens[before];
        self.locals[before].is_some() || token.class == Class::Number || token.text == "]"
    }
}

/// Whether the name is a type, a constant or a keyword that does nothing in an expression.
fn is_inert(name: &str) -> bool {
    library::is_value_type(name)
        || library::is_constant(name)
        || library::is_namespace(name)
        || matches!(name, "const" | "static_cast")
}
