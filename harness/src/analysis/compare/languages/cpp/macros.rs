//! Collects the macros that a C++ file defines, and picks out those that are as harmless as a constant,
//! a type or a pure function. A use of any other is a barrier.

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;

use super::is_balanced;
use super::library::{self, Call};
use crate::analysis::compare::languages::grammar::{Node, names_in};
use crate::analysis::compare::lexer::{Class, Token};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Macro {
    /// One number.
    Number,
    /// Arithmetic on numbers and on its parameters. It may lack parentheses.
    Expression,
    /// A type whose variables are plain values.
    ValueType,
    Other,
}

#[derive(Default)]
pub struct Macros<'a> {
    by_name: HashMap<&'a str, Macro>,
    /// The names in their bodies. Through a macro, a statement reaches variables that it does not name.
    pub mentioned: HashSet<&'a str>,
    /// For each macro, the names in its bodies, and any `##`.
    bodies: HashMap<&'a str, Vec<&'a str>>,
    /// Under `#if`, a name has definitions of several kinds, which may spoil any macro that builds on it.
    is_ambiguous: bool,
}

impl<'a> Macros<'a> {
    /// `None` if a macro could change how the text divides into statements.
    pub fn collect(root: Node<'_, 'a>) -> Option<Self> {
        let mut macros = Self::default();
        for node in root.descendants() {
            match node.kind() {
                "preproc_def" | "preproc_function_def" => macros.add(node)?,
                "preproc_call" if node.text().ends_with("undef") => {
                    macros.define(node.tokens().get(1)?.text, Macro::Other);
                }
                // A definition that the grammar did not recognise.
                "ERROR"
                    if node
                        .tokens()
                        .iter()
                        .any(|token| token.text.ends_with("define")) =>
                {
                    return None;
                }
                _ => {}
            }
        }
        Some(macros)
    }

    pub fn get(&self, name: &str) -> Option<Macro> {
        let kind = self.by_name.get(name)?;
        Some(if self.is_ambiguous && *kind == Macro::Expression {
            Macro::Other
        } else {
            *kind
        })
    }

    /// `names`, and all that the macros among them expand to. `None` if one pastes tokens, and so can make
    /// any name.
    pub fn with_names_behind(&self, names: impl Iterator<Item = &'a str>) -> Option<Vec<&'a str>> {
        let mut all: IndexSet<&str, RandomState> = names.collect();
        let mut next = 0;
        while let Some(name) = all.get_index(next) {
            all.extend(self.bodies.get(name).into_iter().flatten());
            next += 1;
        }
        (!all.contains("##")).then(|| all.into_iter().collect())
    }

    fn define(&mut self, name: &'a str, kind: Macro) {
        let known = self.by_name.entry(name).or_insert(kind);
        if *known != kind {
            *known = Macro::Other;
            self.is_ambiguous = true;
        }
    }

    fn add(&mut self, definition: Node<'_, 'a>) -> Option<()> {
        let name = definition.child("name")?.text();
        let parameters = definition.child("parameters").map_or(&[][..], Node::tokens);
        let is_parameter = |text: &str| {
            parameters
                .iter()
                .any(|parameter| parameter.class == Class::Word && parameter.text == text)
        };
        let mut body = definition
            .child("value")
            .map_or(Vec::new(), |value| value.tokens().to_vec());
        body.retain(|token| token.class != Class::Comment && token.text != "\\");
        if !is_balanced(&body)
            || body
                .iter()
                .any(|token| token.class == Class::UnclosedString)
        {
            return None;
        }
        let code = body.iter().filter(|token| token.class != Class::Number);
        let mut names: Vec<&str> = code.flat_map(|token| names_in(token.text)).collect();
        names.retain(|name| !is_parameter(name));
        self.mentioned.extend(&names);
        names.extend(
            body.iter()
                .map(|token| token.text)
                .find(|text| *text == "##"),
        );
        self.bodies.entry(name).or_default().extend(names);

        let kind = if library::is_keyword(name) || body.is_empty() || definition.has_error() {
            Macro::Other
        } else if parameters.is_empty()
            && matches!(body[..], [token] if token.class == Class::Number)
        {
            Macro::Number
        } else if parameters.is_empty()
            && body.iter().all(|token| library::is_value_type(token.text))
        {
            Macro::ValueType
        } else if self.is_arithmetic(&body, is_parameter) {
            Macro::Expression
        } else {
            Macro::Other
        };
        self.define(name, kind);
        Some(())
    }

    /// Whether `body` can neither write, nor follow a pointer, nor trap.
    fn is_arithmetic(&self, body: &[Token<'_>], is_parameter: impl Fn(&str) -> bool) -> bool {
        let mut follows_value = false;
        let mut previous = "";
        body.iter().all(|token| {
            let is_harmless = match token.class {
                Class::Number => true,
                Class::Word => {
                    is_parameter(token.text)
                        || library::is_constant(token.text)
                        || library::function(token.text) == Some(Call::Pure)
                        || matches!(
                            self.get(token.text),
                            Some(Macro::Number | Macro::Expression)
                        )
                }
                _ => match token.text {
                    "*" => follows_value,
                    "&" => follows_value || previous == "&",
                    // A parameter before it may be a function.
                    "(" => !is_parameter(previous) && previous != ")",
                    "<=" | ">=" => !matches!(previous, "<" | ">"),
                    text => matches!(
                        text,
                        ")" | "+"
                            | "-"
                            | "<"
                            | ">"
                            | "=="
                            | "!="
                            | "?"
                            | ":"
                            | "|"
                            | "^"
                            | "~"
                            | "!"
                    ),
                },
            };
            follows_value = token.class != Class::Punctuation || token.text == ")";
            previous = token.text;
            is_harmless
        })
    }
}
