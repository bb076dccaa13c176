//! Small tools for text that people read: counting, listing, suggesting, quoting and escaping.

pub mod saved;

use std::borrow::Cow;
use std::io::{self, BufRead};

pub const BYTE_ORDER_MARK: char = '\u{feff}';

/// `1 case`, `2 cases`.
pub fn count(number: usize, noun: &str) -> String {
    let ending = if number == 1 { "" } else { "s" };
    format!("{number} {noun}{ending}")
}

/// `a, b, c`.
pub fn list<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<T> = items.into_iter().collect();
    items.iter().map(T::as_ref).collect::<Vec<_>>().join(", ")
}

/// The candidate that `word` is most likely a misspelling of. Up to a third of it may differ.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let distance_to =
        |candidate: &str| strsim::damerau_levenshtein(&word, &candidate.to_lowercase());
    candidates
        .into_iter()
        .filter(|candidate| distance_to(candidate) <= (candidate.len() / 3).max(1))
        .min_by_key(|candidate| distance_to(candidate))
}

/// Advice for a `word` that is none of the `candidates`.
pub fn suggest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str> + Clone) -> String {
    match closest(word, candidates.clone()) {
        Some(candidate) => format!("did you mean `{candidate}`?"),
        None => format!("choose from: {}", list(candidates)),
    }
}

/// Whether `text` can be a name in the configuration, such as a target's or a tool's, and so be
/// part of ids and paths.
pub fn is_name(text: &str) -> bool {
    // With `{1,100}` in it, compiling the pattern would be the slowest part of starting up.
    pattern!(r"^\w[\w.+-]*$").is_match(text) && text.chars().count() <= 100
}

/// `word` as one argument of a shell command.
pub fn quote(word: &str) -> Cow<'_, str> {
    if is_shell_safe(word) {
        Cow::Borrowed(word)
    } else {
        Cow::Owned(format!("'{}'", word.replace('\'', r"'\''")))
    }
}

/// Whether `word` means itself to a shell, quoted or not.
pub fn is_shell_safe(word: &str) -> bool {
    !word.is_empty()
        && word
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_-+=./:,@%".contains(c))
}

/// `words` as a shell command.
pub fn command_line<T: AsRef<str>>(words: impl IntoIterator<Item = T>) -> String {
    let words: Vec<T> = words.into_iter().collect();
    words
        .iter()
        .map(|word| quote(word.as_ref()))
        .collect::<Vec<_>>()
        .join(" ")
}

/// `text` as one line that cannot move the cursor, recolour a terminal or reverse nearby text.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        let sets_direction = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if c.is_control() || sets_direction || c == BYTE_ORDER_MARK {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// The first `most` characters of `text`, with an ellipsis if there were more.
pub fn shorten(text: &str, most: usize) -> String {
    // Most texts are short, and the length in bytes shows that without counting characters.
    if text.len() > most
        && let Some((end, _)) = text.char_indices().nth(most)
    {
        return format!("{}…", &text[..end]);
    }
    text.to_owned()
}

/// Output with a NUL byte is binary; text with a stray Latin-1 byte is still text.
pub fn is_binary(bytes: &[u8]) -> bool {
    bytes.contains(&0)
}

/// [`is_binary`] for what is left in a stream.
pub fn has_binary_part(mut stream: impl BufRead) -> io::Result<bool> {
    loop {
        let part = stream.fill_buf()?;
        let length = part.len();
        if length == 0 || is_binary(part) {
            return Ok(length > 0);
        }
        stream.consume(length);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quoted_word_reaches_the_program_unchanged() {
        for word in ["", "a b", "it's", "$(id)", "a\nb", "*", "~", "é\"\\"] {
            let script = format!("printf %s {}", quote(word));
            let output = std::process::Command::new("bash")
                .args(["-c", &script])
                .output()
                .unwrap();
            assert_eq!(output.stdout, word.as_bytes());
        }
    }

    #[test]
    fn control_characters_are_spelled_out() {
        assert_eq!(printable("a\x1b[2J\r\né"), r"a\u{1b}[2J\r\né");
    }

    #[test]
    fn shortening_counts_characters() {
        for (text, expected) in [
            ("abc", "abc"),
            ("ééé", "ééé"),
            ("abcd", "abc…"),
            ("éééé", "ééé…"),
        ] {
            assert_eq!(shorten(text, 3), expected);
        }
    }

    #[test]
    fn only_near_misses_are_suggested() {
        assert_eq!(
            closest("pipeline", ["pipelines", "suites"]),
            Some("pipelines")
        );
        assert_eq!(closest("riscv", ["s390x", "aarch64"]), None);
    }
}
