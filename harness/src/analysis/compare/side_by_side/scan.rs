//! Cuts lines into words, and guesses which words are names and where each was defined, so that a
//! side-by-side diff can pair lines whose values were renumbered.
//!
//! It has to work on text that no language can parse, so it goes by how generated code looks.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

pub struct ScannedLine<'a> {
    /// White space included, so that together they are the line.
    pub words: Vec<&'a str>,
    /// For each word, its definition if it is a name.
    pub definitions: Vec<Option<Definition>>,
    /// A hash of the line without its names.
    pub shape: u64,
    /// A hash of the shape and of all that the line's names are computed from. No renaming
    /// changes it.
    pub identity: u64,
}

#[derive(Clone, Copy)]
pub struct Definition {
    /// The index of the line that defines the name.
    pub line: usize,
    /// The name's position, from 0, among those that the line defines.
    pub position: usize,
}

pub fn lines(text: &str) -> Vec<ScannedLine<'_>> {
    let mut lines: Vec<ScannedLine<'_>> = Vec::new();
    let mut defined = HashMap::new();
    for (index, line) in text.split_terminator('\n').enumerate() {
        // A `%value` or `^block`, a word or number, a run of white space, or any other character.
        let words: Vec<&str> = pattern!(r"[%^][\w$.-]+|[\w.]+|\s+|.")
            .find_iter(line)
            .map(|word| word.as_str())
            .collect();
        let definitions = resolve_names(line, index, &words, &mut defined);
        let shape = shape(&words, &definitions);
        let identity = identity(shape, &definitions, &lines);
        lines.push(ScannedLine {
            words,
            definitions,
            shape,
            identity,
        });
    }
    lines
}

/// Adds the names that the line defines to `defined`, and returns each word's definition.
fn resolve_names<'a>(
    line: &str,
    line_index: usize,
    words: &[&'a str],
    defined: &mut HashMap<&'a str, Definition>,
) -> Vec<Option<Definition>> {
    let code = line.trim();
    let end_of_results = if code.starts_with('%') {
        words.iter().position(|word| *word == "=").unwrap_or(0)
    } else {
        0
    };
    let opens_block = code.ends_with('{') || code.starts_with('^');

    let mut definitions = Vec::with_capacity(words.len());
    let mut position = 0;
    for (at, word) in words.iter().enumerate() {
        let is_result = at < end_of_results;
        // As in `(%arg0: i32) {` and `for %i = 0 … {`.
        let is_parameter = opens_block && matches!(words[at + 1..], [":", ..] | [" ", "=", ..]);
        if is_name(word) && (is_result || is_parameter || !defined.contains_key(word)) {
            defined.insert(
                word,
                Definition {
                    line: line_index,
                    position,
                },
            );
            position += 1;
        }
        definitions.push(defined.get(word).copied());
    }
    definitions
}

/// `%value`, `^block`, or a numbered variable such as `v12`.
fn is_name(word: &str) -> bool {
    match word.as_bytes() {
        [b'%' | b'^', _, ..] => true,
        [b'v', digits @ ..] => !digits.is_empty() && digits.iter().all(u8::is_ascii_digit),
        _ => false,
    }
}

fn shape(words: &[&str], definitions: &[Option<Definition>]) -> u64 {
    let without_names: Vec<Option<&str>> = words
        .iter()
        .zip(definitions)
        .map(|(word, definition)| definition.is_none().then_some(*word))
        .collect();
    hash(without_names)
}

fn identity(shape: u64, definitions: &[Option<Definition>], earlier: &[ScannedLine<'_>]) -> u64 {
    let mut sources = Vec::new();
    for definition in definitions.iter().flatten() {
        // It is `None` for a name that this very line defines.
        let source = earlier.get(definition.line).map(|line| line.identity);
        sources.push((source, definition.position));
    }
    hash((shape, sources))
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
