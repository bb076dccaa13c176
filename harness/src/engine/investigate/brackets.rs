//! Splits MLIR's types, attributes and pass pipelines at the separators outside brackets and
//! quotes, which needs no dialect's grammar: `i32, tuple<f32, f64>` has two items.

/// Each offset in `text` that is outside quotes, with the number of brackets that are open before
/// it. An opening quote counts as outside.
pub fn depths(text: &str) -> impl Iterator<Item = (usize, usize)> {
    let mut scanner = Scanner::default();
    (0..text.len()).filter_map(move |offset| {
        let depth = scanner.advance(text.as_bytes(), offset)?;
        Some((offset, depth))
    })
}

#[derive(Default)]
struct Scanner {
    depth: usize,
    open_quote: Option<u8>,
    is_escaped: bool,
}

impl Scanner {
    /// Reads the byte at `offset`, and returns the depth before it. `None` within quotes.
    fn advance(&mut self, text: &[u8], offset: usize) -> Option<usize> {
        let byte = text[offset];
        if let Some(quote) = self.open_quote {
            if byte == quote && !self.is_escaped {
                self.open_quote = None;
            }
            self.is_escaped = byte == b'\\' && !self.is_escaped;
            return None;
        }
        let depth = self.depth;
        match byte {
            b'"' | b'\'' => self.open_quote = Some(byte),
            // `<=`, `>=` and `->` hold no bracket.
            b'<' | b'>' if text.get(offset + 1) == Some(&b'=') => {}
            b'>' if text[..offset].ends_with(b"-") => {}
            b'(' | b'[' | b'{' | b'<' => self.depth += 1,
            b')' | b']' | b'}' | b'>' => self.depth = depth.saturating_sub(1),
            _ => {}
        }
        Some(depth)
    }
}

/// The offsets at which `separator` starts outside all brackets and quotes.
pub fn find_outside<'a>(text: &'a str, separator: &'a str) -> impl Iterator<Item = usize> + 'a {
    depths(text)
        .filter(move |(offset, depth)| {
            *depth == 0 && text.as_bytes()[*offset..].starts_with(separator.as_bytes())
        })
        .map(|(offset, _)| offset)
}

/// The items of a comma-separated list, trimmed. Empty ones are left out.
pub fn split_list(text: &str) -> Vec<&str> {
    let mut items = Vec::new();
    let mut start = 0;
    for end in find_outside(text, ",").chain([text.len()]) {
        let item = text[start..end].trim();
        if !item.is_empty() {
            items.push(item);
        }
        start = end + 1;
    }
    items
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commas_inside_anything_do_not_split() {
        let items = [
            "memref<4xf32, affine_map<(d0) -> (d0)>>",
            "set<(d0) : (d0 >= 0, d0 <= 1)>",
            r#""a,\",(""#,
            "é{x='1,2'}",
        ];
        assert_eq!(split_list(&items.join(", ")), items);
        assert!(split_list(" ").is_empty());
    }
}
