//! LLVM's own tokens: comments, names with a sigil, and labels.

use crate::analysis::compare::lexer::{self, Class, Lexeme, Lexicon};

/// A value, a block or a type.
pub const LOCAL: Class = Class::Sigil(b'%');
pub const GLOBAL: Class = Class::Sigil(b'@');
pub const METADATA: Class = Class::Sigil(b'!');
/// `#0`, and also `#dbg_value`.
pub const ATTRIBUTES: Class = Class::Sigil(b'#');
/// `name:` at the start of a line.
pub const LABEL: Class = Class::Sigil(b':');

/// Until LLVM 8, this and a number stood for the label of a numbered block.
pub const OLD_LABEL: &str = "; <label>:";

pub struct LlvmLexicon;

impl Lexicon for LlvmLexicon {
    const LONG_PUNCTUATION: &[&str] = &["..."];

    fn is_word_byte(byte: u8) -> bool {
        lexer::is_dotted_word_byte(byte)
    }

    fn special_token(rest: &str, starts_line: bool) -> Option<Lexeme> {
        if starts_line && rest.starts_with(OLD_LABEL) {
            let end = lexer::end_of_run(rest, OLD_LABEL.len(), |byte| {
                byte.is_ascii_digit() || byte == b':'
            });
            return Some(Lexeme::new(LABEL, end));
        }
        if starts_line {
            let end = end_of_name(rest, 0);
            if end > 0 && rest[end..].starts_with(':') {
                return Some(Lexeme::new(LABEL, end + 1));
            }
        }
        match rest.as_bytes() {
            [b';', ..] | [b'/', b'/', ..] => Some(Lexeme::new(
                Class::Comment,
                rest.lines().next()?.trim_end().len(),
            )),
            [b'"', ..] => Some(string(rest, 0)),
            [b'!', b'"', ..] => None,
            [sigil @ (b'%' | b'@' | b'!' | b'#'), ..] => {
                let end = end_of_name(rest, 1);
                (end > 1).then_some(Lexeme::new(Class::Sigil(*sigil), end))
            }
            _ => None,
        }
    }
}

/// A backslash never escapes a quote, which LLVM writes `\22`.
fn string(rest: &str, open: usize) -> Lexeme {
    let end = lexer::end_of_run(rest, open + 1, |byte| byte != b'"' && byte != b'\n');
    if rest[end..].starts_with('"') {
        Lexeme::new(Class::String, end + 1)
    } else {
        Lexeme::new(Class::UnclosedString, end)
    }
}

/// `start` if no name starts there. One that starts with a digit has only digits.
fn end_of_name(rest: &str, start: usize) -> usize {
    match rest.as_bytes().get(start) {
        Some(b'"') => match string(rest, start) {
            Lexeme {
                class: Class::String,
                length,
            } => length,
            _ => start,
        },
        Some(b'0'..=b'9') => lexer::end_of_run(rest, start, |byte| byte.is_ascii_digit()),
        _ => lexer::end_of_run(rest, start, |byte| {
            byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'$' | b'.' | b'_')
        }),
    }
}
