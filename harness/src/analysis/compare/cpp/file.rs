//! Turns a C++ file's top level into a unit, in which each function is one op with a unit of its own.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::expression::{Globals, Reader};
use super::function::Function;
use super::syntax::{Form, Statement, declaration, parameter_list, split, split_parameters};
use crate::analysis::compare::effects::is_value_type;
use crate::analysis::compare::graph::words::Words;
use crate::analysis::compare::graph::{Access, Effect, Op, Place, Unit, extend};
use crate::analysis::compare::lexer::{Class, Language, Token, closing, tokenize};
use crate::model::policy::Declared;

pub fn lower<'a>(
    tokens: &[Token<'a>],
    statements: &[Statement],
    declared: &Declared,
    words: &mut Words<'a>,
) -> Option<Unit<'a>> {
    let (globals, signatures) = survey(tokens, statements)?;
    let mut unit = Unit::default();
    unit.names
        .extend(["the file".into(), "a declaration".into()]);
    unit.ops.push(Op {
        end: statements.len() as u32 + 1,
        ..Op::default()
    });
    let mut seen = HashSet::default();
    for (index, statement) in (1..).zip(statements) {
        let (all, head) = (
            &tokens[statement.span.clone()],
            &tokens[statement.head.clone()],
        );
        let found =
            declaration(head).filter(|_| matches!(statement.form, Form::Simple | Form::Function));
        let name = found.as_ref().map(|found| head[found.name].text);
        let line = tokens[statement.head.start.min(statement.span.end - 1)].line;
        let mut op = Op {
            name: 1,
            line,
            end: index + 1,
            effect: Effect::Pinned,
            ..Op::default()
        };
        op.words = match name.filter(|_| statement.form == Form::Function) {
            Some(name) => {
                let reader = Reader {
                    globals: &globals,
                    declared,
                };
                unit.inner.insert(
                    index,
                    Function::lower(tokens, statement, name, reader, words)?,
                );
                extend(&mut unit.words, [words.symbol(name)])
            }
            None => extend(
                &mut unit.words,
                all.iter()
                    .enumerate()
                    .map(|(at, token)| words.token(token).spaced(at > 0 && token.is_spaced())),
            ),
        };

        // A name's first declaration stays before its uses; an overload changes what a use means.
        if let Some((found, name)) = found
            .zip(name)
            .filter(|(found, name)| is_movable(&head[found.rest..], name, &globals))
        {
            let declares =
                seen.insert(name) || signatures.get(name).is_some_and(|forms| forms.len() > 1);
            let is_global = |token: &&Token<'a>| {
                globals.functions.contains_key(token.text) || globals.variables.contains(token.text)
            };
            let mut accesses: Vec<Access> = all
                .iter()
                .filter(is_global)
                .map(|token| Access {
                    place: Place::Name(words.text(token.text)),
                    writes: false,
                })
                .collect();
            accesses.push(Access {
                place: Place::Name(words.text(head[found.name].text)),
                writes: declares,
            });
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
    let is_constant = || {
        rest.iter().all(|token| {
            token.class != Class::Word
                || matches!(token.text, "true" | "false" | "INFINITY" | "NAN")
                || is_value_type(token.text)
                || globals.constants.contains(token.text)
        })
    };
    !globals.in_macros.contains(name)
        && (globals.functions.contains_key(name)
            || (globals.variables.contains(name) && is_constant()))
}

type Signatures<'a> = HashMap<&'a str, HashSet<Vec<&'a str>>>;

/// The file's globals, and each function's parameter types. `None` if a macro could redefine syntax.
fn survey<'a>(
    tokens: &[Token<'a>],
    statements: &[Statement],
) -> Option<(Globals<'a>, Signatures<'a>)> {
    let (mut globals, mut signatures) = (Globals::default(), Signatures::default());
    for token in tokens.iter().filter(|token| {
        token.class == Class::Directive && pattern!(r"^#\s*define\b").is_match(token.text)
    }) {
        let inside = tokenize(&token.text[1..], Language::Cpp);
        inside
            .iter()
            .all(|word| {
                !matches!(
                    word.text,
                    "{" | "}"
                        | "#"
                        | "return"
                        | "goto"
                        | "break"
                        | "continue"
                        | "if"
                        | "for"
                        | "while"
                )
            })
            .then_some(())?;
        if let [_, name, value] = inside.as_slice()
            && value.class == Class::Number
        {
            globals.constants.insert(name.text);
            continue;
        }
        let takes_arguments = inside
            .get(2)
            .is_some_and(|open| open.text == "(" && !open.is_spaced());
        let arguments = if takes_arguments {
            &inside[2..closing(&inside, 2)?]
        } else {
            &[]
        };
        let is_argument =
            |word: &Token<'_>| arguments.iter().any(|argument| argument.text == word.text);
        let names = inside
            .iter()
            .skip(1)
            .enumerate()
            .filter(|(at, word)| *at == 0 || !is_argument(word))
            .filter(|(at, word)| {
                word.class == Class::Word && (*at == 0 || !is_value_type(word.text))
            });
        globals.in_macros.extend(names.map(|(_, word)| word.text));
    }
    for statement in statements
        .iter()
        .filter(|statement| matches!(statement.form, Form::Simple | Form::Function))
    {
        let head = &tokens[statement.head.clone()];
        let linkage = head
            .iter()
            .take_while(|token| matches!(token.text, "static" | "extern" | "inline" | "constexpr"))
            .count();
        let head = &head[linkage..];
        let Some(found) = declaration(head) else {
            continue;
        };
        let name = head[found.name].text;
        let Some(list) = parameter_list(head, found.rest) else {
            globals.variables.extend(
                (found.is_plain && split(&head[found.rest..], ",").len() == 1).then_some(name),
            );
            continue;
        };
        let parameters = &head[list];
        // `Widget w(3);` makes an object.
        if statement.form == Form::Simple && !found.is_plain && !found.is_pointer {
            continue;
        }
        // Any other type's name may stand for a reference.
        let is_by_value = |part: Range<usize>| match declaration(&parameters[part.clone()]) {
            Some(found) => found.is_plain || found.is_pointer,
            None => parameters[part]
                .iter()
                .all(|token| is_value_type(token.text) || matches!(token.text, "const" | "*")),
        };
        *globals.functions.entry(name).or_insert(true) &=
            split_parameters(parameters).into_iter().all(is_by_value);
        let types = split_parameters(parameters).into_iter().flat_map(|part| {
            let name = declaration(&parameters[part.clone()]).map(|found| part.start + found.name);
            part.filter(move |index| Some(*index) != name)
                .map(|index| parameters[index].text)
                .chain([","])
        });
        signatures.entry(name).or_default().insert(types.collect());
    }
    Some((globals, signatures))
}
