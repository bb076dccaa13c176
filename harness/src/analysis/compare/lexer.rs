//! Splits a compiler's output into tokens, by the rules of a [`Lexicon`], so that two outputs can
//! be parsed or compared token by token. It accepts any text; refusing is left to the parsers.

/// What sets one language's tokens apart. Numbers, strings, words and punctuation are common to
/// all.
pub trait Lexicon {
    /// Punctuation of more than one character. The first that matches is taken.
    const LONG_PUNCTUATION: &[&str];

    fn is_word_byte(byte: u8) -> bool;

    /// A token of the language's own, such as a comment, if `rest` starts with one.
    fn special_token(rest: &str, starts_line: bool) -> Option<Lexeme>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Word,
    Number,
    String,
    /// A string that its line does not close.
    UnclosedString,
    /// A name that starts with this character, as `%name` and `@name` do.
    Sigil(u8),
    Comment,
    Punctuation,
}

/// The token at the start of some text.
pub struct Lexeme {
    pub class: Class,
    /// In bytes.
    pub length: usize,
}

impl Lexeme {
    pub fn new(class: Class, length: usize) -> Self {
        Self { class, length }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub text: &'a str,
    /// From 0.
    pub line: u32,
    /// The width of the white space before it on its line, up to 65,535.
    pub gap: u16,
    pub starts_line: bool,
    pub class: Class,
}

impl Token<'_> {
    /// Whether white space or the start of a line comes right before the token.
    pub fn is_spaced(&self) -> bool {
        self.gap > 0 || self.starts_line
    }

    pub fn opens_bracket(&self) -> bool {
        self.class == Class::Punctuation && matches!(self.text.as_bytes(), [b'(' | b'[' | b'{', ..])
    }

    pub fn closes_bracket(&self) -> bool {
        self.class == Class::Punctuation && matches!(self.text.as_bytes(), [.., b')' | b']' | b'}'])
    }

    fn ends_operand(&self) -> bool {
        self.class != Class::Punctuation || self.closes_bracket()
    }
}

pub fn tokenize<L: Lexicon>(source: &str) -> Vec<Token<'_>> {
    let mut tokens: Vec<Token<'_>> = Vec::with_capacity(source.len() / 4);
    let mut at = 0;
    let mut line = 0;
    let mut gap = 0u16;
    let mut starts_line = true;
    while let Some(byte) = source.as_bytes().get(at) {
        match byte {
            b'\n' => {
                at += 1;
                line += 1;
                gap = 0;
                starts_line = true;
            }
            b' ' | b'\t' | b'\r' => {
                at += 1;
                gap = gap.saturating_add(1);
            }
            _ => {
                let rest = &source[at..];
                let follows_operand =
                    gap == 0 && !starts_line && tokens.last().is_some_and(Token::ends_operand);
                let Lexeme { class, length } = L::special_token(rest, starts_line)
                    .unwrap_or_else(|| common_token::<L>(rest, follows_operand));
                let text = &rest[..length];
                tokens.push(Token {
                    text,
                    line,
                    gap,
                    starts_line,
                    class,
                });
                at += length;
                gap = 0;
                starts_line = false;
            }
        }
    }
    tokens
}

/// A token that is the same in every language. `follows_operand` says that an operand ends right
/// before `rest`, with no space between.
fn common_token<L: Lexicon>(rest: &str, follows_operand: bool) -> Lexeme {
    match rest.as_bytes() {
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => number(rest, 0),
        // In `a-1` the minus is an operator; in `a -1` and `[-1` it is a sign.
        [b'-', b'0'..=b'9', ..] if !follows_operand => number(rest, 1),
        [b'"', ..] => quoted(rest, 0),
        [first, ..] if *first != b'.' && L::is_word_byte(*first) => {
            Lexeme::new(Class::Word, end_of_run(rest, 0, L::is_word_byte))
        }
        [_, second, ..] if second.is_ascii_punctuation() => {
            let long = L::LONG_PUNCTUATION
                .iter()
                .find(|text| rest.starts_with(**text));
            Lexeme::new(Class::Punctuation, long.map_or(1, |text| text.len()))
        }
        _ => Lexeme::new(Class::Punctuation, 1),
    }
}

/// Takes suffixes, shapes such as `4x8xf32` and sized numbers such as `32'hFF` whole.
fn number(rest: &str, first_digit: usize) -> Lexeme {
    let bytes = rest.as_bytes();
    let is_hex = bytes[first_digit..].starts_with(b"0x");
    let exponent_letters = if is_hex { b"pP" } else { b"eE" };
    let mut at = first_digit;
    while let Some(&byte) = bytes.get(at) {
        let continues = match byte {
            b'+' | b'-' => exponent_letters.contains(&bytes[at - 1]),
            b'\'' => bytes.get(at + 1).is_some_and(u8::is_ascii_alphanumeric),
            _ => byte.is_ascii_alphanumeric() || byte == b'.' || byte == b'_',
        };
        if !continues {
            break;
        }
        at += 1;
    }
    Lexeme::new(Class::Number, at)
}

/// The start of `rest`, up to the end of the string whose opening quote is at `open`.
///
/// An unclosed string takes the rest of its line, or each later quote would scan that line again.
pub fn quoted(rest: &str, open: usize) -> Lexeme {
    let bytes = rest.as_bytes();
    let mut at = open + 1;
    while at < bytes.len() && bytes[at] != b'\n' {
        if bytes[at] == bytes[open] {
            return Lexeme::new(Class::String, at + 1);
        }
        let is_escape = bytes[at] == b'\\' && bytes.get(at + 1) != Some(&b'\n');
        at += if is_escape { 2 } else { 1 };
    }
    Lexeme::new(Class::UnclosedString, at.min(bytes.len()))
}

/// `%name`, `^name`, `@name`, `#name` or `!name`, as IRs write them. The first two may hold a `-`.
#[inline]
pub fn name_with_sigil(rest: &str) -> Option<Lexeme> {
    let sigil = *rest.as_bytes().first()?;
    let length = match sigil {
        b'%' | b'^' => end_of_run(rest, 1, |byte| is_dotted_word_byte(byte) || byte == b'-'),
        b'@' | b'#' | b'!' => end_of_run(rest, 1, is_dotted_word_byte),
        _ => return None,
    };
    (length > 1).then_some(Lexeme::new(Class::Sigil(sigil), length))
}

/// The offset of the first byte from `start` on that is not accepted.
#[inline]
pub fn end_of_run(text: &str, start: usize, accepts: impl Fn(u8) -> bool) -> usize {
    let run = text.as_bytes()[start..]
        .iter()
        .take_while(|byte| accepts(**byte));
    start + run.count()
}

/// Every byte outside ASCII counts as part of an identifier, so that no character is cut in two.
#[inline]
pub fn is_identifier_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

#[inline]
pub fn is_dotted_word_byte(byte: u8) -> bool {
    is_identifier_byte(byte) || byte == b'.'
}

pub fn is_special_float(word: &str) -> bool {
    ["nan", "inf", "infinity"]
        .iter()
        .any(|name| word.eq_ignore_ascii_case(name))
}

/// The text of the token at `index`; empty beyond the last.
pub fn text_at<'a>(tokens: &[Token<'a>], index: usize) -> &'a str {
    tokens.get(index).map_or("", |token| token.text)
}

/// The index of the bracket that closes the one at `start`, or `start` itself if that is no
/// bracket. `None` if it is never closed, or is a closing bracket.
pub fn group_end(tokens: &[Token<'_>], start: usize) -> Option<usize> {
    let mut depth = 0usize;
    for (index, token) in tokens.iter().enumerate().skip(start) {
        if token.opens_bracket() {
            depth += 1;
        } else if token.closes_bracket() {
            depth = depth.checked_sub(1)?;
        }
        if depth == 0 {
            return Some(index);
        }
    }
    None
}
