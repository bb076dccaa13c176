//! Splits MLIR's types, attributes and pipelines at the separators that lie outside brackets and quotes.

/// Each offset in `text` that is outside quotes, with the number of brackets that are open before it.
pub fn depths(text: &str) -> impl Iterator<Item = (usize, usize)> {
    let bytes = text.as_bytes();
    let (mut depth, mut quote, mut is_escaped) = (0usize, None, false);
    (0..bytes.len()).filter_map(move |at| {
        let (byte, before) = (bytes[at], depth);
        if let Some(closing) = quote {
            quote = (is_escaped || byte != closing).then_some(closing);
            is_escaped = !is_escaped && byte == b'\\';
            return None;
        }
        match byte {
            b'"' | b'\'' => quote = Some(byte),
            // An arrow and a comparison are no brackets.
            b'<' | b'>'
                if bytes.get(at + 1) == Some(&b'=')
                    || (byte == b'>' && bytes[..at].ends_with(b"-")) => {}
            b'(' | b'[' | b'{' | b'<' => depth += 1,
            b')' | b']' | b'}' | b'>' => depth = depth.saturating_sub(1),
            _ => {}
        }
        Some((at, before))
    })
}

pub fn find_all<'a>(text: &'a str, separator: &'a str) -> impl Iterator<Item = usize> + 'a {
    depths(text)
        .filter(move |(at, depth)| {
            *depth == 0 && text.as_bytes()[*at..].starts_with(separator.as_bytes())
        })
        .map(|(at, _)| at)
}

/// The items of a list with commas, trimmed.
pub fn items(text: &str) -> Vec<&str> {
    let mut start = 0;
    let ends = find_all(text, ",").chain([text.len()]);
    ends.map(|end| text[std::mem::replace(&mut start, end + 1)..end].trim())
        .filter(|item| !item.is_empty())
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn commas_inside_anything_do_not_split() {
        let text = r#"memref<4xf32, affine_map<(d0) -> (d0)>>, set<(d0) : (d0 >= 0, d0 <= 1)>, "a,\",(", é{x='1,2'}"#;
        assert_eq!(super::items(text).len(), 4);
        assert!(super::items(" ").is_empty());
    }
}
