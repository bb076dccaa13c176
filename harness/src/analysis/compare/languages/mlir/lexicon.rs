//! MLIR's own tokens: comments, names with a sigil, and the brackets of a resource section.

use crate::analysis::compare::lexer::{self, Class, Lexeme, Lexicon, Token};

pub const VALUE: Class = Class::Sigil(b'%');
pub const BLOCK: Class = Class::Sigil(b'^');
pub const SYMBOL: Class = Class::Sigil(b'@');
/// `#map`, and also the `#1` that picks a result in `%pair#1`.
pub const ATTRIBUTE: Class = Class::Sigil(b'#');
pub const TYPE: Class = Class::Sigil(b'!');

pub const OPEN_RESOURCES: &str = "{-#";

/// The `#1` of `%pair#1`, if the value at `at` has one.
pub fn picker<'a>(tokens: &[Token<'a>], at: usize) -> Option<&'a str> {
    let next = tokens.get(at + 1)?;
    (next.class == ATTRIBUTE && !next.is_spaced()).then_some(next.text)
}

pub struct MlirLexicon;

impl Lexicon for MlirLexicon {
    const LONG_PUNCTUATION: &[&str] = &[OPEN_RESOURCES, "#-}", "->"];

    #[inline]
    fn is_word_byte(byte: u8) -> bool {
        lexer::is_dotted_word_byte(byte)
    }

    #[inline]
    fn special_token(rest: &str, _starts_line: bool) -> Option<Lexeme> {
        match rest.as_bytes() {
            [b'/', b'/', ..] => {
                let line = rest.lines().next()?;
                Some(Lexeme::new(Class::Comment, line.trim_end().len()))
            }
            [b'@', b'"', ..] => Some(Lexeme::new(SYMBOL, lexer::quoted(rest, 1).length)),
            // A name that starts with a digit has only digits.
            [sigil @ (b'%' | b'^'), b'0'..=b'9', ..] => {
                let end = lexer::end_of_run(rest, 1, |byte| byte.is_ascii_digit());
                Some(Lexeme::new(Class::Sigil(*sigil), end))
            }
            _ => lexer::name_with_sigil(rest),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_shapes_and_signs_are_whole_tokens() {
        for (text, expected) in [
            ("%c-1_i32 = a.b %0#1", "%c-1_i32|=|a.b|%0|#1"),
            ("%0-1 [-1] (d0)-1", "%0|-|1|[|-1|]|(|d0|)|-|1"),
            ("tensor<4x8xf32> -> !t", "tensor|<|4x8xf32|>|->|!t"),
            (r#"@"a b" "c\"d" // e f "#, r#"@"a b"|"c\"d"|// e f"#),
            ("{-# 1.0e-3 #-}", "{-#|1.0e-3|#-}"),
        ] {
            let tokens = lexer::tokenize::<MlirLexicon>(text);
            let texts: Vec<&str> = tokens.iter().map(|token| token.text).collect();
            assert_eq!(texts.join("|"), expected);
        }
    }
}
