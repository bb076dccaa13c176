//! Blanks the uses of macros that are no C++ until they are expanded, going by their spelling.

use std::ops::Range;

use regex::bytes::Regex;

use super::preprocess::blank;

/// In bytes. An unclosed bracket is not searched to the end of the file each time.
const LONGEST_USE: usize = 1 << 15;

/// Returns the spans with code that may name variables.
pub fn blank_uses(code: &mut [u8]) -> Vec<Range<usize>> {
    let upper_case = pattern!(Regex, r"(?-u)\b[A-Z][A-Z0-9_]{3,}\b");
    let names: Vec<Range<usize>> = upper_case
        .find_iter(code)
        .map(|name| name.range())
        .collect();
    let mut hidden = Vec::new();
    for name in names {
        if code[name.start] == b' ' {
            continue;
        }
        let end = end_of_arguments(code, name.end).unwrap_or(name.end);
        let span = name.start..end;
        if is_attribute(&code[name.clone()]) && starts_with_word(&code[name.end..]) {
            blank(&mut code[name]);
        } else if (is_debug_output(&code[name.clone()]) && end > name.end)
            || stands_alone(code, &span)
        {
            blank(&mut code[span.clone()]);
            hidden.push(span);
        }
    }
    hidden
}

/// Such as `MYLIB_EXPORT` or `LLVM_ATTRIBUTE_UNUSED`.
fn is_attribute(name: &[u8]) -> bool {
    let attribute = pattern!(
        Regex,
        r"(?-u)_(API|ABI|EXPORT|EXPORTED|IMPORT|INLINE|VISIBILITY|NODISCARD|UNUSED|READONLY|READNONE|DUMP_METHOD)$|ATTRIBUTE_"
    );
    attribute.is_match(name)
}

/// Its arguments are statements, and what they print is no part of the compiler's output.
fn is_debug_output(name: &[u8]) -> bool {
    name.ends_with(b"_DEBUG") || matches!(name, b"DEBUG" | b"DEBUG_WITH_TYPE")
}

fn starts_with_word(code: &[u8]) -> bool {
    let first = code.trim_ascii_start().first();
    first.is_some_and(|first| first.is_ascii_alphabetic() || matches!(first, b'_' | b'~'))
}

/// Whether it takes the place of a statement or a declaration, with no semicolon after it.
fn stands_alone(code: &[u8], span: &Range<usize>) -> bool {
    let after = &code[span.end..];
    let next = after.trim_ascii_start();
    let ends_line = next.is_empty() || after[..after.len() - next.len()].contains(&b'\n');
    if !ends_line || !(next.is_empty() || next[0] == b'}' || starts_with_word(next)) {
        return false;
    }
    let before = code[..span.start].trim_ascii_end();
    let follows_label = before.ends_with(b":") && !before.ends_with(b"::");
    follows_label || matches!(before.last(), None | Some(b';' | b'{' | b'}'))
}

/// The offset after the bracketed list that starts at `offset`.
fn end_of_arguments(code: &[u8], offset: usize) -> Option<usize> {
    if !code[offset..].trim_ascii_start().starts_with(b"(") {
        return None;
    }
    let window = &code[offset..code.len().min(offset + LONGEST_USE)];
    let mut depth = 0;
    for at in memchr::memchr2_iter(b'(', b')', window) {
        depth += if window[at] == b'(' { 1 } else { -1 };
        if depth == 0 {
            return Some(offset + at + 1);
        }
    }
    None
}
