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
    let mut hidden: Vec<Range<usize>> = Vec::new();
    // Spares a long run of such macros from looking back over all the blanks of those before.
    let mut end_of_last_alone = None;
    for name in names {
        if code[name.start] == b' ' {
            continue;
        }
        let end = end_of_arguments(code, name.end).unwrap_or(name.end);
        let span = name.start..end;
        let is_annotation = pattern!(Regex, r"(GUARDED_BY|LOCKS_REQUIRED|LOCKS_EXCLUDED)$")
            .is_match(&code[name.clone()]);
        if is_attribute(&code[name.clone()]) && starts_with_word(&code[name.end..]) {
            blank(&mut code[name]);
        } else if code[name.clone()].ends_with(b"ASSIGN_OR_RETURN") && end > name.end {
            turn_into_assignment(&mut code[span.clone()]);
            hidden.push(name);
        } else if is_annotation || (is_debug_output(&code[name.clone()]) && end > name.end) {
            blank(&mut code[span.clone()]);
            hidden.push(span);
        } else if stands_alone(code, &span, end_of_last_alone) {
            blank(&mut code[span.clone()]);
            end_of_last_alone = Some(span.end);
            hidden.push(span);
        }
    }
    hidden
}

/// Google's `ASSIGN_OR_RETURN(T x, value)` becomes `T x = value`.
fn turn_into_assignment(call: &mut [u8]) {
    let open = memchr::memchr(b'(', call).unwrap_or_default();
    let mut depth = 0;
    let mut is_own_comma = |byte: &u8| {
        depth += i32::from(b"(<".contains(byte)) - i32::from(b")>".contains(byte));
        *byte == b',' && depth == 1
    };
    let Some(comma) = call.iter().position(&mut is_own_comma) else {
        return;
    };
    let close = call.len() - 1;
    blank(&mut call[..=open]);
    (call[comma], call[close]) = (b'=', b' ');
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
fn stands_alone(code: &[u8], span: &Range<usize>, end_of_last: Option<usize>) -> bool {
    let after = &code[span.end..];
    let next = after.trim_ascii_start();
    let ends_line = next.is_empty() || after[..after.len() - next.len()].contains(&b'\n');
    if !ends_line || !(next.is_empty() || next[0] == b'}' || starts_with_word(next)) {
        return false;
    }
    if end_of_last.is_some_and(|end| {
        code.get(end..span.start)
            .is_some_and(|gap| gap.trim_ascii().is_empty())
    }) {
        return true;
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
