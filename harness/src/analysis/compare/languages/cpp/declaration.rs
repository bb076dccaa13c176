//! Recognises C++ declarations and their parameters, so that the comparison of two outputs knows
//! which names are variables and what they can alias. Positions are indexes into the given tokens.

use std::ops::Range;

use super::library::is_value_type;
use crate::analysis::compare::lexer::{Class, Token, group_end, text_at};

/// Keywords whose statements look like `TYPE name;`, as `return x;` does.
const NOT_TYPES: &[&str] = &[
    "return",
    "goto",
    "delete",
    "throw",
    "new",
    "using",
    "typedef",
    "co_return",
    "sizeof",
];

/// `TYPE name`, then its dimensions, then its initialiser or parameters.
pub struct Declaration {
    pub type_kind: TypeKind,
    /// The position of the name.
    pub name: usize,
    /// How many `[…]` follow the name.
    pub dimensions: usize,
    /// The position after the dimensions.
    pub rest: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeKind {
    /// A number, or an array of numbers.
    Plain,
    PointerToPlain,
    /// A reference, a class, or anything `static` or `volatile`.
    Other,
}

impl Declaration {
    /// The declaration that `tokens` start with.
    pub fn parse(tokens: &[Token<'_>]) -> Option<Self> {
        let first = tokens.first()?;
        if first.class != Class::Word || NOT_TYPES.contains(&first.text) {
            return None;
        }
        let (type_kind, name) = skip_type(tokens)?;
        if name == 0 || tokens[name - 1].text == "::" || is_value_type(tokens[name].text) {
            return None;
        }
        let mut rest = name + 1;
        let mut dimensions = 0;
        while text_at(tokens, rest) == "[" {
            rest = group_end(tokens, rest)? + 1;
            dimensions += 1;
        }
        Some(Self {
            type_kind,
            name,
            dimensions,
            rest,
        })
    }

    /// The tokens of each parameter, if it declares a function. `f()` has one that is empty.
    pub fn parameters(&self, tokens: &[Token<'_>]) -> Option<Vec<Range<usize>>> {
        if text_at(tokens, self.rest) != "(" {
            return None;
        }
        let list = self.rest + 1..group_end(tokens, self.rest)?;
        // In a parameter list, `<` and `>` are brackets too.
        Some(split_by_nesting(tokens, list, ",", |token| {
            match token.text {
                "<" => 1,
                ">" => -1,
                _ => bracket_nesting(token),
            }
        }))
    }

    /// Whether it declares more than one name, as `int a, b;` does.
    pub fn declares_several(&self, tokens: &[Token<'_>]) -> bool {
        split(tokens, self.rest..tokens.len(), ",").len() > 1
    }
}

/// The kind of the type that `tokens` start with, and the position of the name after it.
fn skip_type(tokens: &[Token<'_>]) -> Option<(TypeKind, usize)> {
    let mut kind = TypeKind::Plain;
    let mut open_angles = 0usize;
    for (at, token) in tokens.iter().enumerate() {
        let may_be_name = matches!(
            text_at(tokens, at + 1),
            "" | "=" | ";" | "[" | "(" | "," | "{"
        );
        match (token.class, token.text) {
            (Class::Word, _) if open_angles == 0 && may_be_name => return Some((kind, at)),
            (_, "<") => open_angles += 1,
            (_, ">") => open_angles = open_angles.checked_sub(1)?,
            (Class::Number | Class::Word, _) | (_, "," | "::") if open_angles > 0 => {}
            (_, "*") if kind == TypeKind::Other => {}
            (_, "*") => kind = TypeKind::PointerToPlain,
            (Class::Word, word) if word == "const" || is_value_type(word) => {}
            (Class::Word, _) | (_, "&" | "&&" | "::") => kind = TypeKind::Other,
            _ => return None,
        }
    }
    None
}

/// The parts of `range` between the `separator`s that are outside all brackets.
pub fn split(tokens: &[Token<'_>], range: Range<usize>, separator: &str) -> Vec<Range<usize>> {
    split_by_nesting(tokens, range, separator, bracket_nesting)
}

fn bracket_nesting(token: &Token<'_>) -> i32 {
    i32::from(token.opens_bracket()) - i32::from(token.closes_bracket())
}

/// `nesting` says by how much a token changes the depth.
fn split_by_nesting(
    tokens: &[Token<'_>],
    range: Range<usize>,
    separator: &str,
    nesting: impl Fn(&Token<'_>) -> i32,
) -> Vec<Range<usize>> {
    let mut parts = Vec::new();
    let mut start = range.start;
    let mut depth = 0;
    for index in range.clone() {
        depth += nesting(&tokens[index]);
        if depth == 0 && tokens[index].text == separator {
            parts.push(start..index);
            start = index + 1;
        }
    }
    parts.push(start..range.end);
    parts
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::compare::languages::cpp::lexicon::CppLexicon;
    use crate::analysis::compare::lexer::tokenize;

    #[test]
    fn a_declaration_has_a_name_and_a_kind_of_type() {
        for (text, expected) in [
            ("const unsigned int a[2][3];", Some(("a", TypeKind::Plain))),
            ("ap_fixed<16, 8> a = 1;", Some(("a", TypeKind::Plain))),
            ("float *p", Some(("p", TypeKind::PointerToPlain))),
            ("Widget *p;", Some(("p", TypeKind::Other))),
            ("int *&p = q;", Some(("p", TypeKind::Other))),
            ("hls::stream<int> s;", Some(("s", TypeKind::Other))),
            ("return a;", None),
            ("a = b;", None),
            ("std::max(a, b);", None),
            ("unsigned int", None),
        ] {
            let tokens = tokenize::<CppLexicon>(text);
            let found =
                Declaration::parse(&tokens).map(|found| (tokens[found.name].text, found.type_kind));
            assert_eq!(found, expected, "{text}");
        }
    }
}
