//! C++'s own tokens: comments, character literals, preprocessor lines and operators.

use crate::analysis::compare::lexer::{self, Class, Lexeme, Lexicon, Token};

pub struct CppLexicon;

impl Lexicon for CppLexicon {
    /// `>>` is left as two tokens, since it may close two templates.
    const LONG_PUNCTUATION: &[&str] = &[
        "<<=", ">>=", "->", "::", "++", "--", "&&", "||", "==", "!=", "<=", ">=", "+=", "-=", "*=",
        "/=", "%=", "&=", "|=", "^=", "<<",
    ];

    fn is_word_byte(byte: u8) -> bool {
        lexer::is_identifier_byte(byte)
    }

    fn special_token(rest: &str, starts_line: bool) -> Option<Lexeme> {
        match rest.as_bytes() {
            [b'\'', ..] => Some(lexer::quoted(rest, 0)),
            [b'/', b'/', ..] => Some(Lexeme::new(Class::Comment, logical_line(rest).len())),
            [b'/', b'*', ..] => {
                let length = match rest[2..].find("*/") {
                    Some(inside) => inside + "/**/".len(),
                    None => rest.len(),
                };
                Some(Lexeme::new(Class::Comment, length))
            }
            [b'#', ..] if starts_line => {
                Some(Lexeme::new(Class::Directive, logical_line(rest).len()))
            }
            _ => None,
        }
    }
}

/// The first line of `text` and those that a backslash splices to it, without trailing white space.
fn logical_line(text: &str) -> &str {
    for (end, _) in text.match_indices('\n') {
        if !text[..end].trim_end_matches('\r').ends_with('\\') {
            return text[..end].trim_end();
        }
    }
    text.trim_end()
}

/// The tokens of a preprocessor line after its `#`.
pub fn directive_tokens<'a>(directive: &Token<'a>) -> Vec<Token<'a>> {
    lexer::tokenize::<CppLexicon>(&directive.text[1..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_directives_are_whole_tokens() {
        for (text, expected) in [
            ("a.b<<=c%d", "a|.|b|<<=|c|%|d"),
            ("x-1 /* ; */ ';'", "x|-|1|/* ; */|';'"),
            ("#define A \\\n 1\nb # c", "#define A \\\n 1|b|#|c"),
            ("a /* b", "a|/* b"),
        ] {
            let tokens = lexer::tokenize::<CppLexicon>(text);
            let texts: Vec<&str> = tokens.iter().map(|token| token.text).collect();
            assert_eq!(texts.join("|"), expected);
        }
    }
}
