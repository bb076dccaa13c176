//! The names of an LLVM module, and what each stands for.

use foldhash::{HashMap, HashSet};

use super::lexicon::{GLOBAL, LABEL, OLD_LABEL};
use super::outline::is_number;
use crate::analysis::compare::graph::Value;
use crate::analysis::compare::lexer::Token;

/// The values and blocks of one function.
#[derive(Default)]
pub struct Locals<'a> {
    named: HashMap<&'a str, Value>,
    numbered: HashMap<u64, Value>,
    next_number: u64,
}

impl<'a> Locals<'a> {
    /// `None` if LLVM would refuse it: the name is taken, or the number is less than an earlier one.
    pub fn define(&mut self, token: &Token<'a>, value: Value) -> Option<()> {
        let is_new = match number_of(token) {
            Some(number) if number >= self.next_number => {
                self.next_number = number;
                self.define_unnamed(value)?;
                true
            }
            Some(_) => false,
            None => self.named.insert(bare_name(token)?, value).is_none(),
        };
        if is_new { Some(()) } else { None }
    }

    /// A block, a parameter or a result without a name takes the next number.
    pub fn define_unnamed(&mut self, value: Value) -> Option<()> {
        self.numbered.insert(self.next_number, value);
        self.next_number = self.next_number.checked_add(1)?;
        Some(())
    }

    pub fn get(&self, token: &Token<'a>) -> Option<Value> {
        match number_of(token) {
            Some(number) => self.numbered.get(&number).copied(),
            None => self.named.get(bare_name(token)?).copied(),
        }
    }
}

#[derive(Default)]
pub struct Names<'a> {
    /// The private globals, the numbered metadata and clang's types, by their text with its sigil.
    pub renamable: HashMap<&'a str, Value>,
    /// Every global, by its bare name.
    pub globals: HashSet<&'a str>,
    /// Types are written like values. A value that has the name of one keeps it.
    pub types: HashSet<&'a str>,
    /// By the text of the function's name.
    pub functions: HashMap<&'a str, Locals<'a>>,
}

fn without_sigil<'a>(token: &Token<'a>) -> &'a str {
    if token.class == LABEL {
        let name = token.text.trim_start_matches(OLD_LABEL);
        name.strip_suffix(':').unwrap_or(name)
    } else {
        &token.text[1..]
    }
}

fn number_of(token: &Token<'_>) -> Option<u64> {
    let name = without_sigil(token);
    if is_number(name) {
        name.parse().ok()
    } else {
        None
    }
}

/// `%"a"` and `%a` are one name. `None` for an empty one, which LLVM takes for no name.
pub fn bare_name<'a>(token: &Token<'a>) -> Option<&'a str> {
    Some(without_sigil(token).trim_matches('"')).filter(|name| !name.is_empty())
}

/// The position of the `@name` that a global's first line defines.
pub fn position_of_global(header: &[Token<'_>]) -> Option<usize> {
    header.iter().position(|token| token.class == GLOBAL)
}

/// `%struct.anon` for `%struct.anon.3`. LLVM adds such numbers in the order in which it meets the types.
pub fn type_without_number(name: &str) -> Option<&str> {
    let parts = pattern!(r#"^(%"?(?:struct|class|union)\..*?)(\.\d+)?"?$"#).captures(name)?;
    Some(parts.get(1)?.as_str())
}

/// For each of a function's parameters, the position of the `%name` that ends it, if it has one.
pub fn parameters(header: &[Token<'_>]) -> Vec<Option<usize>> {
    let mut positions = Vec::new();
    let mut depth = 0usize;
    let after_name = position_of_global(header).map_or(header.len(), |name| name + 1);
    for (at, token) in header.iter().enumerate().skip(after_name) {
        let previous = header[at - 1].text;
        if depth == 1 && matches!(token.text, "," | ")") && !matches!(previous, "(" | "...") {
            // By itself, it is the type of a parameter without a name.
            let is_name = previous.starts_with('%') && !matches!(header[at - 2].text, "(" | ",");
            positions.push(is_name.then_some(at - 1));
        }
        if token.opens_bracket() {
            depth += 1;
        } else if token.closes_bracket() {
            depth = depth.saturating_sub(1);
        }
        if depth == 0 {
            break;
        }
    }
    positions
}
