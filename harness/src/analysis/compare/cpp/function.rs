//! Turns one C++ function into a unit: a statement is an op, and a local variable a value.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::expression::{Reader, Storage, Uses, Variable};
use super::head::{Head, commutes_from, describe};
use super::syntax::{
    Declaration, Form, Statement, declaration, parameter_list, split, split_parameters,
};
use crate::analysis::compare::effects::is_value_type;
use crate::analysis::compare::graph::words::{PARAMETER, REGION, USE, Words};
use crate::analysis::compare::graph::{Access, Effect, Op, Place, Unit, Value, extend};
use crate::analysis::compare::lexer::{Class, Language, Token, tokenize};

pub struct Function<'a, 'c> {
    tokens: &'c [Token<'a>],
    reader: Reader<'c>,
    words: &'c mut Words<'a>,
    unit: Unit<'a>,
    scopes: Vec<HashMap<&'a str, Variable>>,
    /// For each op, what it touches; places are known only when every escape is.
    touched: Vec<Vec<(Option<Variable>, bool)>>,
    escaped: HashSet<Value>,
    /// Names that a pragma used before any declaration. A variable that takes one must keep it.
    awaited: HashSet<&'a str>,
}

impl<'a, 'c> Function<'a, 'c> {
    pub fn lower(
        tokens: &'c [Token<'a>],
        statement: &Statement,
        name: &'a str,
        reader: Reader<'c>,
        words: &'c mut Words<'a>,
    ) -> Option<Unit<'a>> {
        let unit = Unit {
            symbol: Some(name),
            ..Unit::default()
        };
        let mut function = Self {
            tokens,
            reader,
            words,
            unit,
            scopes: Vec::new(),
            touched: Vec::new(),
            escaped: HashSet::default(),
            awaited: HashSet::default(),
        };
        function.statement(statement, 0, 0, false)?;
        let Self {
            mut unit,
            touched,
            escaped,
            ..
        } = function;
        for (op, touched) in unit.ops.iter_mut().zip(touched) {
            let place = |variable: Option<Variable>| match variable {
                Some(Variable {
                    value,
                    storage: Storage::Scalar,
                }) if !escaped.contains(&value) => Place::Variable(value),
                Some(Variable {
                    value,
                    storage: Storage::Scalar | Storage::Array(_),
                }) => Place::Buffer {
                    value,
                    escapes: escaped.contains(&value),
                },
                _ => Place::Shared,
            };
            op.accesses = extend(
                &mut unit.accesses,
                touched.into_iter().map(|(variable, writes)| Access {
                    place: place(variable),
                    writes,
                }),
            );
        }
        Some(unit)
    }

    /// `is_governed` says that a pragma or a label before it applies to this very statement.
    fn statement(
        &mut self,
        statement: &Statement,
        parent: u32,
        block: u32,
        is_governed: bool,
    ) -> Option<()> {
        let index = self.unit.ops.len() as u32;
        let directive;
        let code = if statement.form == Form::Directive {
            directive = tokenize(&self.tokens[statement.head.start].text[1..], Language::Cpp);
            // Conditional compilation can hide scopes.
            directive.first().filter(|first| first.text == "pragma")?;
            &directive[..]
        } else {
            &self.tokens[statement.head.clone()]
        };
        if !statement.bodies.is_empty() {
            self.scopes.push(HashMap::default());
        }
        let mut head = Head {
            op: index,
            resolved: vec![None; code.len()],
            declares: Vec::new(),
            uses: Uses::default(),
        };
        self.read_head(statement.form, code, &mut head)?;

        let declared = head.declares.len() as u32;
        let (parameters, results) = if statement.bodies.is_empty() {
            (0, declared)
        } else {
            (declared, 0)
        };
        let operands = head
            .resolved
            .iter()
            .enumerate()
            .filter(|(at, _)| !head.is_declared_at(*at))
            .filter_map(|(_, variable)| Some(variable.as_ref()?.value));
        let op = Op {
            name: self
                .unit
                .names
                .insert_full(describe(statement.form, code, &head).into())
                .0 as u32,
            line: self.tokens[statement.head.start.min(statement.span.end - 1)].line,
            operands: extend(&mut self.unit.operands, operands),
            words: self.spell(statement, code, &head),
            effect: if is_governed {
                Effect::Jump
            } else {
                head.uses.effect
            },
            commutes_from: commutes_from(code, &head),
            forwards: head.uses.calls.is_some(),
            ..Op {
                parent,
                block,
                parameters,
                results,
                ..Op::default()
            }
        };
        self.unit.ops.push(op);
        self.escaped.extend(head.uses.escaped);
        self.touched.push(head.uses.touched);

        for (block, body) in (0..).zip(&statement.bodies) {
            self.scopes.push(HashMap::default());
            let mut is_governed = false;
            for inner in &body.statements {
                self.statement(
                    inner,
                    index,
                    block,
                    is_governed && inner.form != Form::Directive,
                )?;
                let is_scoped = pattern!(r"(?i)^#\s*pragma\s+HLS\b").is_match(
                    if inner.form == Form::Directive {
                        self.tokens[inner.head.start].text
                    } else {
                        ""
                    },
                );
                is_governed =
                    inner.form == Form::Label || (inner.form == Form::Directive && !is_scoped);
            }
            self.scopes.pop();
        }
        if !statement.bodies.is_empty() {
            self.scopes.pop();
        }
        self.unit.ops[index as usize].end = self.unit.ops.len() as u32;
        Some(())
    }

    fn read_head(&mut self, form: Form, code: &[Token<'a>], head: &mut Head) -> Option<()> {
        match form {
            Form::Comment | Form::Boundary => head.uses.effect = Effect::Pinned,
            Form::Label => head.uses.effect = Effect::Jump,
            Form::Directive => {
                head.uses.effect = Effect::Pinned;
                self.resolve(code, 1..code.len(), head);
                // An HLS pragma names variables only as values, as in `variable=a`; the rest are keywords.
                let is_hls = code
                    .get(1)
                    .is_some_and(|vendor| vendor.text.eq_ignore_ascii_case("HLS"));
                for at in 1..code.len() {
                    if is_hls && code[at - 1].text != "=" {
                        head.resolved[at] = None;
                    } else if head.resolved[at].is_none() {
                        self.awaited.insert(code[at].text);
                    }
                }
            }
            Form::Function => {
                let list = parameter_list(code, declaration(code)?.rest)?;
                for part in split_parameters(&code[list.clone()]) {
                    self.read_simple(
                        code,
                        list.start + part.start..list.start + part.end,
                        true,
                        head,
                    );
                }
            }
            Form::Compound if code.is_empty() => {}
            Form::Compound => {
                for (position, part) in split(&code[2..code.len() - 1], ";").into_iter().enumerate()
                {
                    // A range-for declares a name in a form that is not recognised.
                    (code[0].text != "for" || part.len() < code.len() - 3).then_some(())?;
                    let part = part.start + 2..part.end + 2;
                    if code[0].text == "for" && position == 0 {
                        self.read_simple(code, part, true, head);
                    } else {
                        self.read_expression(code, part, head);
                    }
                }
            }
            Form::Simple
                if matches!(
                    code[0].text,
                    "return" | "break" | "continue" | "goto" | "throw"
                ) =>
            {
                if code[0].text != "goto" {
                    self.read_expression(code, 1..code.len() - 1, head);
                }
                head.uses.effect = Effect::Jump;
            }
            Form::Simple => self.read_simple(code, 0..code.len() - 1, false, head),
        }
        Some(())
    }

    fn read_expression(&self, code: &[Token<'a>], part: Range<usize>, head: &mut Head) {
        self.resolve(code, part.clone(), head);
        self.reader
            .read(&code[part.clone()], &head.resolved[part], &mut head.uses);
    }

    /// Reads a declaration or an expression.
    fn read_simple(
        &mut self,
        code: &[Token<'a>],
        part: Range<usize>,
        is_parameter: bool,
        head: &mut Head,
    ) {
        let tokens = &code[part.clone()];
        // `a * b(c)` would read as a declaration of `b`, if `a` could be a type.
        let is_value = |name| {
            self.look_up(name).is_some()
                || self.reader.globals.variables.contains(name)
                || self.reader.globals.constants.contains(name)
        };
        let is_product = |found: &Declaration| {
            tokens[found.name - 1].class == Class::Punctuation
                && tokens[found.name - 1].text != ">"
                && tokens.get(found.rest).is_some_and(|next| next.text == "(")
        };
        let found =
            declaration(tokens).filter(|found| !is_value(tokens[0].text) && !is_product(found));
        let Some(found) = found.filter(|found| {
            !self
                .reader
                .globals
                .in_macros
                .contains(tokens[found.name].text)
        }) else {
            self.read_expression(code, part, head);
            // It may declare something after all, as `int (x);` and `Name * p = 0, q;` do.
            if tokens.first().is_some_and(|first| {
                is_value_type(first.text)
                    || matches!(first.text, "using" | "typedef" | "auto" | "const")
            }) && !is_parameter
            {
                head.uses.effect = Effect::Jump;
            }
            return;
        };

        let is_port = is_parameter && head.op == 0;
        let storage = match found.dimensions {
            _ if found.is_pointer => Storage::Shared,
            _ if !found.is_plain => Storage::Opaque,
            0 => Storage::Scalar,
            _ if is_port => Storage::Shared,
            dimensions => Storage::Array(dimensions),
        };
        let variable = Variable {
            value: Value {
                op: head.op,
                slot: head.declares.len() as u32,
                is_parameter,
            },
            storage,
        };
        let name = part.start + found.name;
        self.resolve(code, part.start..name, head);
        if let Some(scope) = self.scopes.last_mut() {
            scope.insert(code[name].text, variable);
        }
        head.declares.push(name);
        head.uses.touched.push((Some(variable), true));
        self.resolve(code, name..part.end, head);

        let initialiser = part.start
            + found.rest
            + usize::from(
                tokens
                    .get(found.rest)
                    .is_some_and(|token| token.text == "="),
            );
        let first_touched = head.uses.touched.len();
        for range in [name + 1..part.start + found.rest, initialiser..part.end] {
            self.reader
                .read(&code[range.clone()], &head.resolved[range], &mut head.uses);
        }
        if storage == Storage::Opaque {
            head.uses.effect = head.uses.effect.max(Effect::Unknown);
            head.uses.escaped.extend(
                head.uses.touched[first_touched..]
                    .iter()
                    .filter_map(|(variable, _)| Some(variable.as_ref()?.value)),
            );
        }
        // The further names of `int a, b;` are not tracked, so nothing may move across them.
        if split(&tokens[found.rest..], ",").len() > 1 {
            head.uses.effect = Effect::Jump;
        }
    }

    fn look_up(&self, name: &str) -> Option<Variable> {
        self.scopes
            .iter()
            .rev()
            .find_map(|scope| scope.get(name))
            .copied()
    }

    fn resolve(&self, code: &[Token<'a>], range: Range<usize>, head: &mut Head) {
        for at in range.filter(|at| code[*at].class == Class::Word) {
            let is_member = at > 0 && matches!(code[at - 1].text, "." | "->" | "::");
            head.resolved[at] = self.look_up(code[at].text).filter(|_| !is_member);
        }
    }

    /// The statement's words, with a marker for each variable and each body.
    fn spell(&mut self, statement: &Statement, code: &[Token<'a>], head: &Head) -> Range<u32> {
        let start = self.unit.words.len() as u32;
        let mut at = statement.span.start;
        let mut bodies = statement.bodies.iter().peekable();
        let mut is_head_done = false;
        while at < statement.span.end {
            if at == statement.head.start && !std::mem::replace(&mut is_head_done, true) {
                for (position, token) in code.iter().enumerate() {
                    let word = match head.resolved[position] {
                        Some(_)
                            if head.is_declared_at(position)
                                && self.awaited.contains(token.text) =>
                        {
                            self.words.token(token)
                        }
                        Some(_) if head.is_declared_at(position) => self.words.text(PARAMETER),
                        Some(_) => self.words.text(USE),
                        None => self.words.token(token),
                    };
                    self.unit
                        .words
                        .push(word.spaced(position > 0 && token.is_spaced()));
                }
                at = statement.head.end;
            } else if let Some(body) = bodies.next_if(|body| body.span.start == at) {
                self.unit.words.push(self.words.text(REGION));
                at = body.span.end;
            } else {
                self.unit
                    .words
                    .push(self.words.token(&self.tokens[at]).spaced(true));
                at += 1;
            }
        }
        start..self.unit.words.len() as u32
    }
}
