//! Wording and escaping for text that people read.

pub mod saved;

use std::borrow::Cow;

/// `1 case`, `2 cases`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn list<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<T> = items.into_iter().collect();
    items.iter().map(T::as_ref).collect::<Vec<_>>().join(", ")
}

/// The candidate that `word` is most likely a misspelling of.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    candidates
        .into_iter()
        .map(|candidate| {
            (
                strsim::damerau_levenshtein(&word, &candidate.to_lowercase()),
                candidate,
            )
        })
        .filter(|(distance, candidate)| *distance <= (candidate.len() / 3).max(1))
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

/// Advice for a `word` that is none of the `candidates`.
pub fn suggest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str> + Clone) -> String {
    match closest(word, candidates.clone()) {
        Some(candidate) => format!("did you mean `{candidate}`?"),
        None => format!("choose from: {}", list(candidates)),
    }
}

/// Whether it can name a target, a tool or a pipeline, and so be part of ids and paths.
pub fn is_name(text: &str) -> bool {
    // Counting in the pattern would make it the slowest part of starting up.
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

pub fn command_line<T: AsRef<str>>(words: impl IntoIterator<Item = T>) -> String {
    let words: Vec<T> = words.into_iter().collect();
    words
        .iter()
        .map(|word| quote(word.as_ref()))
        .collect::<Vec<_>>()
        .join(" ")
}

/// One line that cannot move the cursor, recolour a terminal or reverse its neighbours.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control()
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
        {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

pub fn shorten(text: &str, most: usize) -> String {
    match (text.len() > most)
        .then(|| text.char_indices().nth(most))
        .flatten()
    {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Output with a NUL byte is binary; text with a stray Latin-1 byte is still text.
pub fn is_binary(bytes: &[u8]) -> bool {
    bytes.contains(&0)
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
    fn only_near_misses_are_suggested() {
        assert_eq!(
            closest("pipeline", ["pipelines", "suites"]),
            Some("pipelines")
        );
        assert_eq!(closest("riscv", ["s390x", "aarch64"]), None);
    }
}
