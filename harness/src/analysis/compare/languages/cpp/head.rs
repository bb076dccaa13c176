//! Reads what the head of a C++ statement declares, names and does. That becomes the results,
//! operands and effects of its op in the dataflow graph by which two outputs are compared.
//!
//! The head is the statement's code without its bodies: `for (…)`, a function's signature, or all
//! of a simple statement.

use std::ops::Range;

use super::declaration::{Declaration, TypeKind, split};
use super::expression::{self, Environment, Uses, VariableAccess};
use super::library::is_value_type;
use super::locals::{Locals, Storage, Variable};
use super::syntax::Form;
use crate::analysis::compare::graph::{Effect, OpIndex, ROOT, Value};
use crate::analysis::compare::lexer::{Class, Token, text_at};

/// Positions are indexes into `code`.
pub struct Head<'a, 'h> {
    pub code: &'h [Token<'a>],
    /// For each token, the local variable that it names.
    pub variables: Vec<Option<Variable>>,
    /// The positions of the names that it declares, in ascending order.
    pub declared: Vec<usize>,
    /// Its reads, writes and other effects.
    pub uses: Uses,
}

impl<'a, 'h> Head<'a, 'h> {
    /// Reads the head of the statement that becomes `op`, and adds what it declares to `locals`.
    /// `None` if it may declare a name in a way that is not understood.
    pub fn read(
        code: &'h [Token<'a>],
        form: Form,
        op: OpIndex,
        locals: &mut Locals<'a>,
        environment: Environment<'_>,
    ) -> Option<Self> {
        let head = Self {
            code,
            variables: vec![None; code.len()],
            declared: Vec::new(),
            uses: Uses::default(),
        };
        let mut reader = HeadReader {
            head,
            code,
            form,
            op,
            locals,
            environment,
        };
        match form {
            Form::Comment | Form::Boundary => reader.head.uses.raise_effect(Effect::Pinned),
            Form::Label => reader.head.uses.raise_effect(Effect::Jump),
            Form::Directive => reader.read_pragma(),
            Form::Function => reader.read_parameters()?,
            Form::Compound => reader.read_control()?,
            Form::Simple => reader.read_simple(),
        }
        Some(reader.head)
    }

    pub fn is_declared_at(&self, position: usize) -> bool {
        self.declared.binary_search(&position).is_ok()
    }

    /// The variables that it names, except where it declares them.
    pub fn operands(&self) -> impl Iterator<Item = Value> {
        (0..self.code.len())
            .filter(|position| !self.is_declared_at(*position))
            .filter_map(|position| self.variables[position])
            .map(|variable| variable.value)
    }

    /// If the head ends as `… = a + b;` does, with an operator that commutes and two scalar
    /// variables: how many operands come before those two. It is 1 for `x = a + b;`, and 0 for `int
    /// x = a + b;`.
    pub fn commutes_from(&self) -> Option<u32> {
        let [.., equals, _, operator, _, semicolon] = self.code else {
            return None;
        };
        let [.., Some(a), _, Some(b), _] = self.variables[..] else {
            return None;
        };
        let commutes = equals.text == "="
            && semicolon.text == ";"
            && matches!(operator.text, "+" | "*" | "&" | "|" | "^" | "==" | "!=")
            && a.storage == Storage::Scalar
            && b.storage == Storage::Scalar;
        commutes.then(|| self.operands().count() as u32 - 2)
    }
}

struct HeadReader<'a, 'h, 'r> {
    head: Head<'a, 'h>,
    code: &'h [Token<'a>],
    form: Form,
    op: OpIndex,
    locals: &'r mut Locals<'a>,
    environment: Environment<'r>,
}

impl HeadReader<'_, '_, '_> {
    /// The code starts with `pragma`.
    fn read_pragma(&mut self) {
        let code = self.code;
        self.head.uses.raise_effect(Effect::Pinned);
        self.resolve(1..code.len());
        let is_hls = text_at(code, 1).eq_ignore_ascii_case("HLS");
        for at in 1..code.len() {
            // A pragma for high-level synthesis (HLS) names variables only after `=`, as in
            // `variable=a`; the rest are keywords.
            if is_hls && code[at - 1].text != "=" {
                self.head.variables[at] = None;
            } else if self.head.variables[at].is_none() {
                self.locals.fixed_names.insert(code[at].text);
            }
        }
    }

    fn read_parameters(&mut self) -> Option<()> {
        for parameter in Declaration::parse(self.code)?.parameters(self.code)? {
            self.read_declaration_or_expression(parameter);
        }
        Some(())
    }

    /// Reads `for (…)`, `while (…)` or `if (…)`.
    fn read_control(&mut self) -> Option<()> {
        // A bare block has no code.
        let Some(keyword) = self.code.first() else {
            return Some(());
        };
        // The clauses lie between `keyword (` and the final `)`.
        let mut clauses = split(self.code, 2..self.code.len() - 1, ";").into_iter();
        if keyword.text == "for" {
            // A range-for declares a name in a form that is not recognised.
            if clauses.len() == 1 {
                return None;
            }
            self.read_declaration_or_expression(clauses.next()?);
        }
        for clause in clauses {
            self.read_expression(clause);
        }
        Some(())
    }

    fn read_simple(&mut self) {
        let semicolon = self.code.len() - 1;
        match self.code[0].text {
            "goto" => self.head.uses.raise_effect(Effect::Jump),
            "return" | "break" | "continue" | "throw" => {
                self.read_expression(1..semicolon);
                self.head.uses.raise_effect(Effect::Jump);
            }
            _ => self.read_declaration_or_expression(0..semicolon),
        }
    }

    fn read_declaration_or_expression(&mut self, part: Range<usize>) {
        let tokens = &self.code[part.clone()];
        if let Some(declaration) = self.certain_declaration(tokens) {
            self.read_declaration(part, &declaration);
            return;
        }
        self.read_expression(part);
        // It may declare something after all, as `int (x);` does. Then no statement may move across
        // it, which is what `Effect::Jump` says.
        let first = text_at(tokens, 0);
        let may_declare =
            is_value_type(first) || matches!(first, "using" | "typedef" | "auto" | "const");
        if may_declare && self.form == Form::Simple {
            self.head.uses.raise_effect(Effect::Jump);
        }
    }

    /// The declaration that `tokens` are, unless they only look like one.
    fn certain_declaration(&self, tokens: &[Token<'_>]) -> Option<Declaration> {
        let declaration = Declaration::parse(tokens)?;
        let globals = self.environment.globals;
        let first = tokens[0].text;
        let starts_with_value = self.locals.look_up(first).is_some()
            || globals.variables.contains(first)
            || globals.constants.contains(first);
        // `a * b(c)` would read as a declaration of `b`, if `a` could be a type.
        let before_name = &tokens[declaration.name - 1];
        let is_product = before_name.class == Class::Punctuation
            && before_name.text != ">"
            && text_at(tokens, declaration.rest) == "(";
        let is_named_by_macro = globals.in_macros.contains(tokens[declaration.name].text);
        if starts_with_value || is_product || is_named_by_macro {
            return None;
        }
        Some(declaration)
    }

    /// The positions in `declaration` count from the start of `part`.
    fn read_declaration(&mut self, part: Range<usize>, declaration: &Declaration) {
        let tokens = &self.code[part.clone()];
        let name = part.start + declaration.name;
        let storage = self.storage_of(declaration);
        // The new name is in scope from where it is written, and so in its own initialiser.
        self.resolve(part.start..name);
        self.declare(name, storage);
        self.resolve(name..part.end);

        let after_dimensions = part.start + declaration.rest;
        let has_equals = text_at(tokens, declaration.rest) == "=";
        let first_access = self.head.uses.accesses.len();
        self.add_uses(name + 1..after_dimensions);
        self.add_uses(after_dimensions + usize::from(has_equals)..part.end);
        // A reference or a constructor may keep whatever it is given.
        if storage == Storage::Opaque {
            self.head.uses.raise_effect(Effect::Unknown);
            self.head.uses.escape_from(first_access);
        }
        // The further names of `int a, b;` are not tracked, so nothing may move across them.
        if declaration.declares_several(tokens) {
            self.head.uses.raise_effect(Effect::Jump);
        }
    }

    fn storage_of(&self, declaration: &Declaration) -> Storage {
        match (declaration.type_kind, declaration.dimensions) {
            (TypeKind::Other, _) => Storage::Opaque,
            (TypeKind::PointerToPlain, _) => Storage::Shared,
            (TypeKind::Plain, 0) => Storage::Scalar,
            // An array that is a function's parameter is a pointer.
            (TypeKind::Plain, _) if self.op == ROOT => Storage::Shared,
            (TypeKind::Plain, dimensions) => Storage::Array { dimensions },
        }
    }

    fn declare(&mut self, name: usize, storage: Storage) {
        let value = Value {
            op: self.op,
            slot: self.head.declared.len() as u32,
            // What a function or a loop declares is a parameter of its body.
            is_parameter: self.form != Form::Simple,
        };
        let variable = Variable { value, storage };
        self.locals.declare(self.code[name].text, variable);
        self.head.declared.push(name);
        self.head.uses.accesses.push(VariableAccess {
            local: Some(variable),
            writes: true,
        });
    }

    fn read_expression(&mut self, part: Range<usize>) {
        self.resolve(part.clone());
        self.add_uses(part);
    }

    fn add_uses(&mut self, part: Range<usize>) {
        let variables = &self.head.variables[part.clone()];
        expression::read(
            &self.code[part],
            variables,
            self.environment,
            &mut self.head.uses,
        );
    }

    /// Looks up the words of `part` among the variables that are now in scope.
    fn resolve(&mut self, part: Range<usize>) {
        for at in part {
            let is_member = at > 0 && matches!(self.code[at - 1].text, "." | "->" | "::");
            if self.code[at].class == Class::Word && !is_member {
                self.head.variables[at] = self.locals.look_up(self.code[at].text);
            }
        }
    }
}
