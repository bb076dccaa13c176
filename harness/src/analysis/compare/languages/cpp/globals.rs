//! Collects the macros, variables and functions that a C++ file's top level declares.
//!
//! The comparison of two outputs needs them to tell what a name that is not local can read or
//! write.

use foldhash::{HashMap, HashSet};

use super::declaration::{Declaration, TypeKind};
use super::lexicon::directive_tokens;
use super::library::is_value_type;
use super::syntax::{Form, Statement};
use crate::analysis::compare::lexer::{Class, Token, group_end};

/// A macro with one of these could change how the code around its use divides into statements.
const SYNTAX: &[&str] = &[
    "{", "}", "#", "return", "goto", "break", "continue", "if", "for", "while",
];

#[derive(Default)]
pub struct Globals<'a> {
    /// Variables that are numbers or arrays of numbers.
    pub variables: HashSet<&'a str>,
    pub functions: HashMap<&'a str, Overloads<'a>>,
    /// Macros that are one number.
    pub constants: HashSet<&'a str>,
    /// Every name in any other `#define`: a macro can reach a variable that no statement names.
    pub in_macros: HashSet<&'a str>,
}

/// All the declarations of one function's name.
#[derive(Default)]
pub struct Overloads<'a> {
    /// Each one's parameter list, without the names.
    signatures: HashSet<Vec<&'a str>>,
    /// Whether any overload may have a reference parameter, through which a call could change or
    /// keep its argument.
    pub may_take_references: bool,
}

impl<'a> Globals<'a> {
    /// `None` if a macro could redefine syntax.
    pub fn collect(tokens: &[Token<'a>], statements: &[Statement]) -> Option<Self> {
        let mut globals = Self::default();
        for token in tokens {
            if token.class == Class::Directive && pattern!(r"^#\s*define\b").is_match(token.text) {
                globals.add_macro(&directive_tokens(token))?;
            }
        }
        for statement in statements {
            if statement.may_declare() {
                globals.add_declaration(
                    without_linkage(&tokens[statement.head.clone()]),
                    statement.form,
                );
            }
        }
        Some(globals)
    }

    pub fn is_overloaded(&self, name: &str) -> bool {
        self.functions
            .get(name)
            .is_some_and(|overloads| overloads.signatures.len() > 1)
    }

    /// `directive` starts with `define`. `None` if the macro could redefine syntax.
    fn add_macro(&mut self, directive: &[Token<'a>]) -> Option<()> {
        if directive.iter().any(|token| SYNTAX.contains(&token.text)) {
            return None;
        }
        let [_, name, rest @ ..] = directive else {
            return Some(());
        };
        let parameters = match rest {
            [value] if value.class == Class::Number => {
                self.constants.insert(name.text);
                return Some(());
            }
            // A macro has parameters only if the `(` touches its name.
            [open, ..] if open.text == "(" && !open.is_spaced() => &rest[..group_end(rest, 0)?],
            _ => &[],
        };
        if name.class == Class::Word {
            self.in_macros.insert(name.text);
        }
        for token in rest {
            let is_parameter = parameters
                .iter()
                .any(|parameter| parameter.text == token.text);
            if token.class == Class::Word && !is_parameter && !is_value_type(token.text) {
                self.in_macros.insert(token.text);
            }
        }
        Some(())
    }

    fn add_declaration(&mut self, head: &[Token<'a>], form: Form) {
        let Some(declaration) = Declaration::parse(head) else {
            return;
        };
        let name = head[declaration.name].text;
        let Some(parameters) = declaration.parameters(head) else {
            if declaration.type_kind == TypeKind::Plain && !declaration.declares_several(head) {
                self.variables.insert(name);
            }
            return;
        };
        // `Widget w(3);` makes an object.
        if form == Form::Simple && declaration.type_kind == TypeKind::Other {
            return;
        }
        let overloads = self.functions.entry(name).or_default();
        let mut signature = Vec::new();
        for range in parameters {
            overloads.may_take_references |= may_be_reference(&head[range.clone()]);
            signature.extend(type_of_parameter(&head[range]));
            signature.push(",");
        }
        overloads.signatures.insert(signature);
    }
}

fn without_linkage<'t, 'a>(head: &'t [Token<'a>]) -> &'t [Token<'a>] {
    let keywords = head
        .iter()
        .take_while(|token| matches!(token.text, "static" | "extern" | "inline" | "constexpr"))
        .count();
    &head[keywords..]
}

/// The name of any type that is not known may stand for a reference.
fn may_be_reference(parameter: &[Token<'_>]) -> bool {
    match Declaration::parse(parameter) {
        Some(declaration) => declaration.type_kind == TypeKind::Other,
        None => !parameter
            .iter()
            .all(|token| is_value_type(token.text) || matches!(token.text, "const" | "*")),
    }
}

fn type_of_parameter<'a>(parameter: &[Token<'a>]) -> Vec<&'a str> {
    let mut texts: Vec<&str> = parameter.iter().map(|token| token.text).collect();
    if let Some(declaration) = Declaration::parse(parameter) {
        texts.remove(declaration.name);
    }
    texts
}
