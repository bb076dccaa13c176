//! Compares two outputs line by line: the fallback for text that cannot be parsed as a program. It
//! says what can be known without a grammar, and never finds anything equivalent.

use super::alignment::{LinePair, differing_lines, split_lines};
use super::lexer::{self, Class, Lexeme, Lexicon, is_special_float, tokenize};
use super::literal;
use super::notes::{Note, Notes};
use super::numbering::Numbering;
use crate::model::difference::Change;
use crate::model::kind::Kind;

/// Up to this many lines may differ in more than literals before the pairing of lines is doubted.
const MOST_UNRELATED_LINES: usize = 8;

/// Adds to `notes` each change that it finds, with the pair of lines that shows it.
pub fn compare(left: &[u8], right: &[u8], notes: &mut Notes) {
    let left_lines: Vec<&[u8]> = split_lines(left).collect();
    let right_lines: Vec<&[u8]> = split_lines(right).collect();
    let pairs = differing_lines(&left_lines, &right_lines);
    let mut note = |change, pair| notes.add(Note::new(change, vec![pair]));

    if differ_only_in_white_space(left, right) {
        for pair in pairs {
            note(Change::WhiteSpace, pair);
        }
    } else if left.len() == right.len() && sorted(&left_lines) == sorted(&right_lines) {
        for pair in pairs {
            note(Change::LinesReordered, pair);
        }
    } else if is_renumbered(&left_lines, &right_lines) {
        // A renumbering moves no line, however much alike some become.
        for line in 0..left_lines.len() as u32 {
            if left_lines[line as usize] != right_lines[line as usize] {
                let (left, right) = (Some(line), Some(line));
                note(Change::Renumbered, LinePair { left, right });
            }
        }
    } else {
        let mut literals: Vec<Vec<Change>> = pairs
            .iter()
            .map(|pair| changed_literals(&left_lines, &right_lines, *pair))
            .collect();
        forget_chance_likenesses(&mut literals);
        for (pair, changes) in pairs.into_iter().zip(literals) {
            if changes.is_empty() {
                note(Change::LinesDiffer, pair);
            }
            for change in changes {
                note(change, pair);
            }
        }
    }
}

pub fn differ_only_in_white_space(left: &[u8], right: &[u8]) -> bool {
    let is_visible = |byte: &&u8| !byte.is_ascii_whitespace();
    left.iter()
        .filter(is_visible)
        .eq(right.iter().filter(is_visible))
}

fn sorted<'a>(lines: &[&'a [u8]]) -> Vec<&'a [u8]> {
    let mut sorted = lines.to_vec();
    sorted.sort_unstable();
    sorted
}

fn is_renumbered(left: &[&[u8]], right: &[&[u8]]) -> bool {
    let mut numbering = Numbering::default();
    left.len() == right.len()
        && left
            .iter()
            .zip(right)
            .all(|(a, b)| match (str::from_utf8(a), str::from_utf8(b)) {
                (Ok(a), Ok(b)) => numbering.fits(&tokenize::<AnyText>(a), &tokenize::<AnyText>(b)),
                _ => a == b,
            })
        && numbering.has_repeated_change
}

/// Empty if the two lines differ in more than their literals.
fn changed_literals(left_lines: &[&[u8]], right_lines: &[&[u8]], pair: LinePair) -> Vec<Change> {
    let (Some(left), Some(right)) = (pair.left, pair.right) else {
        return Vec::new();
    };
    match (
        str::from_utf8(left_lines[left as usize]),
        str::from_utf8(right_lines[right as usize]),
    ) {
        (Ok(left), Ok(right)) => literal::compare(&words(left), &words(right)),
        _ => Vec::new(),
    }
}

fn words(line: &str) -> Vec<&str> {
    tokenize::<AnyText>(line)
        .iter()
        .map(|token| token.text)
        .collect()
}

/// `literals` has the changes in each pair of lines. If most pairs are unrelated, lines have moved,
/// and the few that differ only in a value were paired by chance. Their changes are cleared.
fn forget_chance_likenesses(literals: &mut [Vec<Change>]) {
    let unrelated = literals.iter().filter(|changes| changes.is_empty()).count();
    if unrelated <= MOST_UNRELATED_LINES || unrelated <= literals.len() / 2 {
        return;
    }
    for changes in literals {
        if changes.iter().all(|change| change.kind() == Kind::Value) {
            changes.clear();
        }
    }
}

/// Text in no known language. It is often some IR, so `%1` is a name and not a number.
struct AnyText;

impl Lexicon for AnyText {
    const LONG_PUNCTUATION: &[&str] = &["{-#", "#-}", "->"];

    fn is_word_byte(byte: u8) -> bool {
        lexer::is_dotted_word_byte(byte)
    }

    fn special_token(rest: &str, _starts_line: bool) -> Option<Lexeme> {
        if rest.starts_with('-') {
            let end = lexer::end_of_run(rest, 1, Self::is_word_byte);
            if is_special_float(&rest[1..end]) {
                return Some(Lexeme::new(Class::Number, end));
            }
        }
        lexer::name_with_sigil(rest)
    }
}
