//! Turns C++ statements into units: a function is a unit, a statement an op, a local a value.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::expression::{Globals, Reader, Storage, Uses, Variable};
use super::syntax::{Form, Statement, declaration, split};
use crate::compare::effects::Declared;
use crate::compare::graph::words::{PARAMETER, REGION, USE, Words};
use crate::compare::graph::{Access, Effect, Op, Place, Unit, Value, extend};
use crate::compare::lexer::{Class, Language, Token, closing, tokenize};
use crate::text::shorten;

pub fn lower<'a>(
    tokens: &[Token<'a>],
    statements: &[Statement],
    declared: &Declared,
    words: &mut Words<'a>,
) -> Option<Unit<'a>> {
    let (globals, signatures) = survey(tokens, statements)?;
    let mut unit = Unit::default();
    unit.names.extend(["the file".into(), "a declaration".into()]);
    unit.ops.push(Op { end: statements.len() as u32 + 1, ..Op::default() });
    let mut seen = HashSet::default();
    for (index, statement) in (1..).zip(statements) {
        let (all, head) = (&tokens[statement.span.clone()], &tokens[statement.head.clone()]);
        let found = declaration(head).filter(|_| matches!(statement.form, Form::Simple | Form::Function));
        let name = found.as_ref().map(|found| head[found.name].text);
        let line = tokens[statement.head.start.min(statement.span.end - 1)].line;
        let mut op = Op { name: 1, line, end: index + 1, effect: Effect::Pinned, ..Op::default() };
        op.words = match name.filter(|_| statement.form == Form::Function) {
            Some(name) => {
                let reader = Reader { globals: &globals, declared };
                unit.inner.insert(index, Function::lower(tokens, statement, name, reader, words)?);
                extend(&mut unit.words, [words.symbol(name)])
            }
            None => extend(
                &mut unit.words,
                all.iter().enumerate().map(|(at, token)| words.token(token).spaced(at > 0 && token.is_spaced())),
            ),
        };

        // A name's first declaration stays before its uses; an overload changes what a use means.
        if let Some((found, name)) =
            found.zip(name).filter(|(found, name)| is_movable(&head[found.rest..], name, &globals))
        {
            let declares = seen.insert(name) || signatures.get(name).is_some_and(|forms| forms.len() > 1);
            let is_global = |token: &&Token<'a>| {
                globals.functions.contains_key(token.text) || globals.variables.contains(token.text)
            };
            let mut accesses: Vec<Access> = all
                .iter()
                .filter(is_global)
                .map(|token| Access { place: Place::Name(words.text(token.text)), writes: false })
                .collect();
            accesses.push(Access { place: Place::Name(words.text(head[found.name].text)), writes: declares });
            accesses.sort_unstable();
            accesses.dedup();
            let name = unit.names.insert_full(name.into()).0 as u32;
            op = Op {
                name,
                accesses: extend(&mut unit.accesses, accesses),
                effect: Effect::None,
                is_symbol: true,
                ..op
            };
        }
        unit.ops.push(op);
    }
    Some(unit)
}

/// A function, or one variable whose initialiser runs no code.
fn is_movable(rest: &[Token<'_>], name: &str, globals: &Globals<'_>) -> bool {
    let is_constant = || rest.iter().all(|token| token.class != Class::Word || matches!(token.text, "true" | "false"));
    !globals.in_macros.contains(name)
        && (globals.functions.contains_key(name) || (globals.variables.contains(name) && is_constant()))
}

type Signatures<'a> = HashMap<&'a str, HashSet<Vec<&'a str>>>;

/// The file's globals, and each function's parameter types. `None` if a macro could redefine syntax.
fn survey<'a>(tokens: &[Token<'a>], statements: &[Statement]) -> Option<(Globals<'a>, Signatures<'a>)> {
    let (mut globals, mut signatures) = (Globals::default(), Signatures::default());
    for token in
        tokens.iter().filter(|token| token.class == Class::Directive && pattern!(r"^#\s*define\b").is_match(token.text))
    {
        let inside = tokenize(&token.text[1..], Language::Cpp);
        inside
            .iter()
            .all(|word| {
                !matches!(
                    word.text,
                    "{" | "}" | "#" | "return" | "goto" | "break" | "continue" | "if" | "for" | "while"
                )
            })
            .then_some(())?;
        let names = inside.iter().skip(1).enumerate().filter(|(at, word)| {
            word.class == Class::Word && (*at == 0 || !crate::compare::effects::is_value_type(word.text))
        });
        globals.in_macros.extend(names.map(|(_, word)| word.text));
    }
    for statement in statements.iter().filter(|statement| matches!(statement.form, Form::Simple | Form::Function)) {
        let head = &tokens[statement.head.clone()];
        let linkage =
            head.iter().take_while(|token| matches!(token.text, "static" | "extern" | "inline" | "constexpr")).count();
        let head = &head[linkage..];
        let Some(found) = declaration(head) else { continue };
        let name = head[found.name].text;
        let Some(list) = parameter_list(head, found.rest) else {
            globals.variables.extend((found.is_plain && split(head, ",").len() == 1).then_some(name));
            continue;
        };
        let parameters = &head[list];
        // `Widget w(3);` makes an object.
        if statement.form == Form::Simple && !found.is_plain && !found.is_pointer {
            continue;
        }
        let is_value = |token: &Token<'_>| token.text != "&" && token.text != "&&";
        *globals.functions.entry(name).or_insert(true) &= parameters.iter().all(is_value);
        let types = split(parameters, ",").into_iter().flat_map(|part| {
            let name = declaration(&parameters[part.clone()]).map(|found| part.start + found.name);
            part.filter(move |index| Some(*index) != name).map(|index| parameters[index].text).chain([","])
        });
        signatures.entry(name).or_default().insert(types.collect());
    }
    Some((globals, signatures))
}

fn parameter_list(head: &[Token<'_>], open: usize) -> Option<Range<usize>> {
    head.get(open).filter(|token| token.text == "(")?;
    Some(open + 1..closing(head, open)?)
}

struct Function<'a, 'c> {
    tokens: &'c [Token<'a>],
    reader: Reader<'c>,
    words: &'c mut Words<'a>,
    unit: Unit<'a>,
    scopes: Vec<HashMap<&'a str, Variable>>,
    /// For each op, what it touches; places are known only when every escape is.
    touched: Vec<Vec<(Option<Variable>, bool)>>,
    escaped: HashSet<Value>,
}

/// One statement's head while it is being read.
struct Head {
    op: u32,
    /// For each of its tokens, the local variable that it names.
    resolved: Vec<Option<Variable>>,
    /// The positions of the names that it declares.
    declares: Vec<usize>,
    uses: Uses,
}

impl<'a, 'c> Function<'a, 'c> {
    fn lower(
        tokens: &'c [Token<'a>],
        statement: &Statement,
        name: &'a str,
        reader: Reader<'c>,
        words: &'c mut Words<'a>,
    ) -> Option<Unit<'a>> {
        let unit = Unit { symbol: Some(name), ..Unit::default() };
        let mut function =
            Self { tokens, reader, words, unit, scopes: Vec::new(), touched: Vec::new(), escaped: HashSet::default() };
        function.statement(statement, 0, 0, false)?;
        let Self { mut unit, touched, escaped, .. } = function;
        for (op, touched) in unit.ops.iter_mut().zip(touched) {
            let place = |variable: Option<Variable>| match variable {
                Some(Variable { value, storage: Storage::Scalar }) if !escaped.contains(&value) => {
                    Place::Variable(value)
                }
                Some(Variable { value, storage: Storage::Scalar | Storage::Array(_) }) => {
                    Place::Buffer { value, escapes: escaped.contains(&value) }
                }
                _ => Place::Shared,
            };
            op.accesses = extend(
                &mut unit.accesses,
                touched.into_iter().map(|(variable, writes)| Access { place: place(variable), writes }),
            );
        }
        Some(unit)
    }

    /// `is_governed` says that a pragma or a label before it applies to this very statement.
    fn statement(&mut self, statement: &Statement, parent: u32, block: u32, is_governed: bool) -> Option<()> {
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
        let mut head =
            Head { op: index, resolved: vec![None; code.len()], declares: Vec::new(), uses: Uses::default() };
        self.read_head(statement.form, code, &mut head)?;

        let declared = head.declares.len() as u32;
        let (parameters, results) = if statement.bodies.is_empty() { (0, declared) } else { (declared, 0) };
        let operands = head
            .resolved
            .iter()
            .enumerate()
            .filter(|(at, _)| !head.declares.contains(at))
            .filter_map(|(_, variable)| Some(variable.as_ref()?.value));
        let op = Op {
            name: self.unit.names.insert_full(describe(statement.form, code, &head).into()).0 as u32,
            line: self.tokens[statement.head.start.min(statement.span.end - 1)].line,
            operands: extend(&mut self.unit.operands, operands),
            words: self.spell(statement, code, &head),
            effect: if is_governed { Effect::Jump } else { head.uses.effect },
            is_commutative: is_commutative(code, &head),
            forwards: head.uses.calls.is_some(),
            ..Op { parent, block, parameters, results, ..Op::default() }
        };
        self.unit.ops.push(op);
        self.escaped.extend(head.uses.escaped);
        self.touched.push(head.uses.touched);

        for (block, body) in (0..).zip(&statement.bodies) {
            self.scopes.push(HashMap::default());
            let mut is_governed = false;
            for inner in &body.statements {
                self.statement(inner, index, block, is_governed && inner.form != Form::Directive)?;
                let is_scoped = pattern!(r"(?i)^#\s*pragma\s+HLS\b").is_match(if inner.form == Form::Directive {
                    self.tokens[inner.head.start].text
                } else {
                    ""
                });
                is_governed = inner.form == Form::Label || (inner.form == Form::Directive && !is_scoped);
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
            Form::Comment => head.uses.effect = Effect::Pinned,
            Form::Label => head.uses.effect = Effect::Jump,
            Form::Directive => {
                head.uses.effect = Effect::Pinned;
                self.resolve(code, 1..code.len(), head);
                // In `depth=4`, the key is no variable.
                (1..code.len()).filter(|at| code[*at].text == "=").for_each(|at| head.resolved[at - 1] = None);
            }
            Form::Function => {
                let list = parameter_list(code, declaration(code)?.rest)?;
                for part in split(&code[list.clone()], ",") {
                    self.read_simple(code, list.start + part.start..list.start + part.end, true, head);
                }
            }
            Form::Compound if code.is_empty() => {}
            Form::Compound => {
                for part in split(&code[2..code.len() - 1], ";") {
                    // A range-for declares a name in a form that is not recognised.
                    (code[0].text != "for" || part.len() < code.len() - 3).then_some(())?;
                    self.read_simple(code, part.start + 2..part.end + 2, true, head);
                }
            }
            Form::Simple if matches!(code[0].text, "return" | "break" | "continue" | "goto" | "throw") => {
                if code[0].text != "goto" {
                    self.read_simple(code, 1..code.len() - 1, false, head);
                }
                head.uses.effect = Effect::Jump;
            }
            Form::Simple => self.read_simple(code, 0..code.len() - 1, false, head),
        }
        Some(())
    }

    /// Reads a declaration or an expression.
    fn read_simple(&mut self, code: &[Token<'a>], part: Range<usize>, is_parameter: bool, head: &mut Head) {
        let tokens = &code[part.clone()];
        let found = declaration(tokens).filter(|_| self.look_up(tokens[0].text).is_none());
        let Some(found) = found.filter(|found| !self.reader.globals.in_macros.contains(tokens[found.name].text)) else {
            self.resolve(code, part.clone(), head);
            self.reader.read(tokens, &head.resolved[part], &mut head.uses);
            // It may declare something after all, as `int (x);` and `Name * p = 0, q;` do.
            if tokens.first().is_some_and(|first| {
                crate::compare::effects::is_value_type(first.text)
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
        let variable =
            Variable { value: Value { op: head.op, slot: head.declares.len() as u32, is_parameter }, storage };
        let name = part.start + found.name;
        self.resolve(code, part.start..name, head);
        if let Some(scope) = self.scopes.last_mut() {
            scope.insert(code[name].text, variable);
        }
        head.declares.push(name);
        head.uses.touched.push((Some(variable), true));
        self.resolve(code, name..part.end, head);

        let initialiser =
            part.start + found.rest + usize::from(tokens.get(found.rest).is_some_and(|token| token.text == "="));
        let first_touched = head.uses.touched.len();
        for range in [name + 1..part.start + found.rest, initialiser..part.end] {
            self.reader.read(&code[range.clone()], &head.resolved[range], &mut head.uses);
        }
        if storage == Storage::Opaque {
            head.uses.effect = head.uses.effect.max(Effect::Unknown);
            head.uses.escaped.extend(
                head.uses.touched[first_touched..].iter().filter_map(|(variable, _)| Some(variable.as_ref()?.value)),
            );
        }
        // The further names of `int a, b;` are not tracked, so nothing may move across them.
        if split(tokens, ",").len() > 1 {
            head.uses.effect = Effect::Jump;
        }
    }

    fn look_up(&self, name: &str) -> Option<Variable> {
        self.scopes.iter().rev().find_map(|scope| scope.get(name)).copied()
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
                        Some(_) if head.declares.contains(&position) => self.words.text(PARAMETER),
                        Some(_) => self.words.text(USE),
                        None => self.words.token(token),
                    };
                    self.unit.words.push(word.spaced(position > 0 && token.is_spaced()));
                }
                at = statement.head.end;
            } else if let Some(body) = bodies.next_if(|body| body.span.start == at) {
                self.unit.words.push(self.words.text(REGION));
                at = body.span.end;
            } else {
                self.unit.words.push(self.words.token(&self.tokens[at]).spaced(true));
                at += 1;
            }
        }
        start..self.unit.words.len() as u32
    }
}

/// A name for messages that renaming leaves alone.
fn describe(form: Form, code: &[Token<'_>], head: &Head) -> String {
    let operator = || {
        code.iter()
            .skip_while(|token| token.text != "=")
            .skip(1)
            .find(|token| token.class == Class::Punctuation && token.text != ";")
    };
    match (form, &head.uses.calls) {
        (Form::Function, _) => "function".into(),
        (Form::Directive, _) => {
            shorten(&format!("#{}", code.iter().take(2).map(|token| token.text).collect::<Vec<_>>().join(" ")), 40)
        }
        (Form::Compound, _) => code.first().map_or("block", |keyword| keyword.text).into(),
        (Form::Label, _) => "label".into(),
        (Form::Comment, _) => "comment".into(),
        (Form::Simple, Some(function)) => format!("{function}()"),
        (Form::Simple, None) if head.uses.effect == Effect::Jump && head.resolved[0].is_none() => code[0].text.into(),
        (Form::Simple, None) if head.declares.is_empty() => "assignment".into(),
        (Form::Simple, None) => match operator().map(|token| token.text) {
            None => "declaration".into(),
            Some("[") => "load".into(),
            Some(operator) => format!("operator {operator}"),
        },
    }
}

/// `TYPE v = a + b;` on plain numbers.
fn is_commutative(code: &[Token<'_>], head: &Head) -> bool {
    let is_scalar = |variable: &Option<Variable>| variable.is_some_and(|variable| variable.storage == Storage::Scalar);
    let ([.., equals, _, operator, _, end], [.., _, a, _, b, _]) = (code, &head.resolved[..]) else { return false };
    let operands = head.resolved.iter().flatten().count() - head.declares.len();
    (equals.text, end.text, operands) == ("=", ";", 2)
        && is_scalar(a)
        && is_scalar(b)
        && matches!(operator.text, "+" | "*" | "&" | "|" | "^" | "==" | "!=")
}
