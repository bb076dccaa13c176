//! Splits MLIR, C++ or any other text into tokens. It accepts everything; parsers refuse.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Mlir,
    Cpp,
    Text,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Word,
    Number,
    Text,
    /// `%name`, `^name`, `@name`, `#name` or `!name`.
    Sigil(u8),
    Unclosed,
    Comment,
    /// A whole preprocessor line.
    Directive,
    Punctuation,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub text: &'a str,
    /// From 0.
    pub line: u32,
    /// The width of the white space before it, up to 65,535.
    pub gap: u16,
    pub starts_line: bool,
    pub class: Class,
}

impl Token<'_> {
    pub fn is_spaced(&self) -> bool {
        self.gap > 0 || self.starts_line
    }

    pub fn opens(&self) -> bool {
        matches!(self.text, "(" | "[" | "{" | "{-#")
    }

    pub fn closes(&self) -> bool {
        matches!(self.text, ")" | "]" | "}" | "#-}")
    }
}

const MLIR_PUNCTUATION: [&str; 3] = ["{-#", "#-}", "->"];
const CPP_PUNCTUATION: [&str; 21] = [
    "<<=", ">>=", "->", "::", "++", "--", "&&", "||", "==", "!=", "<=", ">=", "+=", "-=", "*=",
    "/=", "%=", "&=", "|=", "^=", "<<",
];

pub fn tokenize(source: &str, language: Language) -> Vec<Token<'_>> {
    let mut tokens: Vec<Token<'_>> = Vec::with_capacity(source.len() / 4);
    let (mut at, mut line, mut gap, mut starts_line) = (0, 0, 0u16, true);
    while let Some(byte) = source.as_bytes().get(at) {
        match byte {
            b'\n' => (line, gap, starts_line) = (line + 1, 0, true),
            b' ' | b'\t' | b'\r' => gap = gap.saturating_add(1),
            _ => {
                // In `a-1` the minus is an operator; in `a -1` and `[-1` it is a sign.
                let after_operand = gap == 0
                    && !starts_line
                    && tokens
                        .last()
                        .is_some_and(|last| last.class != Class::Punctuation || last.closes());
                let (class, length) = next(&source[at..], language, starts_line, after_operand);
                let text = &source[at..at + length];
                tokens.push(Token {
                    text,
                    line,
                    gap,
                    starts_line,
                    class,
                });
                if matches!(class, Class::Comment | Class::Directive) {
                    line += text.matches('\n').count() as u32;
                }
                (at, gap, starts_line) = (at + length, 0, false);
                continue;
            }
        }
        at += 1;
    }
    tokens
}

fn next(rest: &str, language: Language, starts_line: bool, after_operand: bool) -> (Class, usize) {
    let bytes = rest.as_bytes();
    let run = |from: usize, accepts: &dyn Fn(u8) -> bool| {
        from + bytes[from..]
            .iter()
            .take_while(|byte| accepts(**byte))
            .count()
    };
    let in_word = |byte: u8| {
        byte.is_ascii_alphanumeric()
            || matches!(byte, b'_' | b'$' | 0x80..)
            || (byte == b'.' && language != Language::Cpp)
    };
    let second = bytes.get(1).copied().unwrap_or(0);
    match bytes[0] {
        b'0'..=b'9' => (Class::Number, number(bytes, 0)),
        b'.' if second.is_ascii_digit() => (Class::Number, number(bytes, 0)),
        b'-' if !after_operand && second.is_ascii_digit() => (Class::Number, number(bytes, 1)),
        b'-' if language == Language::Text && is_special_float(&rest[1..run(1, &in_word)]) => {
            (Class::Number, run(1, &in_word))
        }
        b'"' => quoted(bytes, 0),
        b'\'' if language == Language::Cpp => quoted(bytes, 0),
        b'/' if second == b'/' && language != Language::Text => {
            (Class::Comment, line_end(rest, language))
        }
        b'/' if second == b'*' && language == Language::Cpp => (
            Class::Comment,
            rest[2..].find("*/").map_or(rest.len(), |end| end + 4),
        ),
        b'#' if starts_line && language == Language::Cpp => {
            (Class::Directive, line_end(rest, language))
        }
        b'@' if second == b'"' && language == Language::Mlir => {
            (Class::Sigil(b'@'), quoted(bytes, 1).1)
        }
        sigil @ (b'%' | b'^')
            if language != Language::Cpp && (in_word(second) || second == b'-') =>
        {
            let numbered = second.is_ascii_digit() && language == Language::Mlir;
            (
                Class::Sigil(sigil),
                run(1, &|byte| {
                    if numbered {
                        byte.is_ascii_digit()
                    } else {
                        in_word(byte) || byte == b'-'
                    }
                }),
            )
        }
        sigil @ (b'@' | b'#' | b'!') if language != Language::Cpp && in_word(second) => {
            (Class::Sigil(sigil), run(1, &in_word))
        }
        first if first != b'.' && in_word(first) => (Class::Word, run(0, &in_word)),
        _ => {
            let known: &[&str] = if language == Language::Cpp {
                &CPP_PUNCTUATION
            } else {
                &MLIR_PUNCTUATION
            };
            let is_paired = second.is_ascii_punctuation();
            (
                Class::Punctuation,
                known
                    .iter()
                    .find(|each| is_paired && rest.starts_with(**each))
                    .map_or(1, |each| each.len()),
            )
        }
    }
}

pub fn is_special_float(word: &str) -> bool {
    ["nan", "inf", "infinity"]
        .iter()
        .any(|name| word.eq_ignore_ascii_case(name))
}

/// Takes suffixes, shapes such as `4x8xf32` and Verilog's `32'hFF` whole.
fn number(bytes: &[u8], mut at: usize) -> usize {
    let is_hex = bytes[at..].starts_with(b"0x");
    while let Some(&byte) = bytes.get(at) {
        let exponent: &[u8] = if is_hex { b"pP" } else { b"eE" };
        let continues = match byte {
            b'+' | b'-' => exponent.contains(&bytes[at - 1]),
            b'\'' => bytes.get(at + 1).is_some_and(u8::is_ascii_alphanumeric),
            _ => byte.is_ascii_alphanumeric() || byte == b'.' || byte == b'_',
        };
        if !continues {
            break;
        }
        at += 1;
    }
    at
}

/// A quote that its line does not close takes the rest of the line, or each one would scan it again.
fn quoted(bytes: &[u8], open: usize) -> (Class, usize) {
    let mut at = open + 1;
    while let Some(&byte) = bytes.get(at).filter(|byte| **byte != b'\n') {
        if byte == bytes[open] {
            return (Class::Text, at + 1);
        }
        at += if byte == b'\\' && bytes.get(at + 1) != Some(&b'\n') {
            2
        } else {
            1
        };
    }
    (Class::Unclosed, at.min(bytes.len()))
}

fn line_end(rest: &str, language: Language) -> usize {
    let is_spliced = |end: usize| {
        language == Language::Cpp && rest[..end].trim_end_matches('\r').ends_with('\\')
    };
    let end = rest
        .match_indices('\n')
        .map(|(end, _)| end)
        .find(|end| !is_spliced(*end))
        .unwrap_or(rest.len());
    rest[..end].trim_end().len()
}

/// The index of the bracket that closes the one at `open`.
pub fn closing(tokens: &[Token<'_>], open: usize) -> Option<usize> {
    let mut depth = 0usize;
    for (index, token) in tokens.iter().enumerate().skip(open) {
        depth = (depth + usize::from(token.opens())).checked_sub(usize::from(token.closes()))?;
        if depth == 0 {
            return Some(index);
        }
    }
    None
}
