//! What a C++ expression reads, writes and calls.

use foldhash::{HashMap, HashSet};

use crate::analysis::compare::effects::{is_library_function, is_value_type};
use crate::analysis::compare::graph::{Effect, Value};
use crate::analysis::compare::lexer::{Class, Token, closing};
use crate::model::policy::Declared;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    Scalar,
    /// A local array with this many dimensions.
    Array(usize),
    /// A global, a pointer or an array parameter.
    Shared,
    /// Of a type whose operators may do anything.
    Opaque,
}

#[derive(Clone, Copy)]
pub struct Variable {
    pub value: Value,
    pub storage: Storage,
}

/// What the file's own top level declares.
#[derive(Default)]
pub struct Globals<'a> {
    /// Variables of plain types.
    pub variables: HashSet<&'a str>,
    /// For each function, whether all its declarations take their arguments by value.
    pub functions: HashMap<&'a str, bool>,
    /// Macros that are one number.
    pub constants: HashSet<&'a str>,
    /// Every word in any other `#define`: a macro can reach a variable that no statement names.
    pub in_macros: HashSet<&'a str>,
}

#[derive(Default)]
pub struct Uses {
    pub effect: Effect,
    /// Each with whether it is written. `None` is a global.
    pub touched: Vec<(Option<Variable>, bool)>,
    /// Variables that something else may reach from now on.
    pub escaped: Vec<Value>,
    /// The first function that it calls without knowing its effects.
    pub calls: Option<String>,
}

pub struct Reader<'r> {
    pub globals: &'r Globals<'r>,
    pub declared: &'r Declared,
}

const CONSTANTS: [&str; 8] = [
    "true",
    "false",
    "INFINITY",
    "NAN",
    "const",
    "static_cast",
    "std",
    "hls",
];

fn assigns(token: &Token<'_>) -> bool {
    token.class == Class::Punctuation
        && matches!(
            token.text,
            "=" | "+="
                | "-="
                | "*="
                | "/="
                | "%="
                | "&="
                | "|="
                | "^="
                | "<<="
                | ">>="
                | "++"
                | "--"
        )
}

/// The index after a name at `at` and its subscripts, and how many there are.
fn after_subscripts(tokens: &[Token<'_>], at: usize) -> (usize, usize) {
    let (mut next, mut count) = (at + 1, 0);
    while let Some(close) = tokens
        .get(next)
        .filter(|token| token.text == "[")
        .and_then(|_| closing(tokens, next))
    {
        (next, count) = (close + 1, count + 1);
    }
    (next, count)
}

impl Reader<'_> {
    /// Adds the uses of `tokens`, whose local variables are given in `resolved`.
    pub fn read(&self, tokens: &[Token<'_>], resolved: &[Option<Variable>], uses: &mut Uses) {
        // In `name[…] = …` only the name is written. With any other assignment, everything may be.
        let operator = after_subscripts(tokens, 0).0;
        let is_simple = |index: usize| index == operator && tokens[0].class == Class::Word;
        let writes_all = tokens
            .iter()
            .enumerate()
            .any(|(index, token)| assigns(token) && !is_simple(index));
        let writes_first = tokens.get(operator).is_some_and(assigns);
        let mut lends = false;
        let first_touched = uses.touched.len();

        for (index, token) in tokens.iter().enumerate() {
            let writes = writes_all || (writes_first && index == 0);
            let before = index
                .checked_sub(1)
                .map(|before| (&tokens[before], resolved[before]));
            let after_value = before.is_some_and(|(before, variable)| {
                variable.is_some() || before.class == Class::Number || before.text == "]"
            });
            let mut effect = Effect::None;
            match (resolved[index], token.class, token.text) {
                (Some(variable), ..) => {
                    uses.touched.push((Some(variable), writes));
                    match variable.storage {
                        Storage::Array(dimensions)
                            if after_subscripts(tokens, index).1 < dimensions =>
                        {
                            uses.escaped.push(variable.value)
                        }
                        Storage::Opaque => (effect, lends) = (Effect::Unknown, true),
                        _ => {}
                    }
                }
                (_, Class::Word, name) if self.globals.in_macros.contains(name) => {
                    (effect, lends) = (Effect::Unknown, true)
                }
                (_, Class::Word, name)
                    if is_value_type(name)
                        || CONSTANTS.contains(&name)
                        || self.globals.constants.contains(name) => {}
                (_, Class::Word, name)
                    if tokens.get(index + 1).is_some_and(|next| next.text == "(") =>
                {
                    let is_member =
                        before.is_some_and(|(before, _)| matches!(before.text, "." | "->"));
                    let in_other_namespace = before.is_some_and(|(before, _)| before.text == "::")
                        && !matches!(tokens[index.saturating_sub(2)].text, "std" | "hls");
                    let own = self
                        .globals
                        .functions
                        .get(name)
                        .filter(|_| !is_member && !in_other_namespace);
                    let is_library = own.is_none()
                        && !is_member
                        && !in_other_namespace
                        && is_library_function(name);
                    if !is_library && (is_member || !self.declared.is_pure_function(name)) {
                        effect = Effect::Unknown;
                        lends |= own != Some(&true);
                        uses.calls.get_or_insert_with(|| name.to_owned());
                    }
                }
                (_, Class::Word, name) if self.globals.variables.contains(name) => {
                    uses.touched.push((None, writes))
                }
                (_, Class::Word, _) => (effect, lends) = (Effect::Unknown, true),
                (_, _, "/" | "%" | "/=" | "%=") => effect = Effect::Guarded,
                // An address is taken, or an unknown one is followed.
                (_, _, "&" | "&&")
                    if !after_value
                        && before
                            .is_none_or(|(before, _)| token.text == "&" || before.text != ")") =>
                {
                    lends = true
                }
                (_, _, "*")
                    if !after_value && before.is_none_or(|(before, _)| before.text != ")") =>
                {
                    effect = Effect::Unknown
                }
                _ => {}
            }
            uses.effect = uses.effect.max(effect);
        }
        if lends {
            uses.escaped.extend(
                uses.touched[first_touched..]
                    .iter()
                    .filter_map(|(variable, _)| Some(variable.as_ref()?.value)),
            );
        }
    }
}
