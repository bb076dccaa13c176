//! Two whole outputs in rows, with the lines that moved paired and the names that were only renumbered marked.
//!
//! It is for the eye, and proves nothing: `classify` says what the difference is.

use std::collections::{HashMap, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use super::alignment::runs;

/// Beyond this many lines, they are paired by position.
const LONGEST_ALIGNMENT: usize = 8_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Same,
    Renumbered,
    Changed,
}

pub struct Line<'a> {
    /// From 1.
    pub number: usize,
    pub pieces: Vec<(&'a str, Mark)>,
    /// The row in which the other side has it.
    pub moved_to: Option<usize>,
}

pub type Row<'a> = [Option<Line<'a>>; 2];

struct Text<'a> {
    words: Vec<Vec<&'a str>>,
    /// For each word that is a name: the line that defines it, and which of that line's it is.
    origins: Vec<Vec<Option<(usize, usize)>>>,
    /// Of each line with its values' whole histories, and with no names at all.
    deep: Vec<u64>,
    shallow: Vec<u64>,
}

fn hash(parts: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    parts.hash(&mut hasher);
    hasher.finish()
}

impl<'a> Text<'a> {
    fn read(text: &'a str) -> Self {
        let mut read = Self {
            words: Vec::new(),
            origins: Vec::new(),
            deep: Vec::new(),
            shallow: Vec::new(),
        };
        let mut defined: HashMap<&str, (usize, usize)> = HashMap::new();
        for (index, line) in text.split_terminator('\n').enumerate() {
            let words: Vec<&str> = pattern!(r"[%^][\w$.-]+|[\w.]+|\s+|.")
                .find_iter(line)
                .map(|word| word.as_str())
                .collect();
            let code = line.trim();
            let results = if code.starts_with('%') {
                words.iter().position(|word| *word == "=").unwrap_or(0)
            } else {
                0
            };
            let is_header = code.ends_with('{') || code.starts_with('^');
            let (mut origins, mut count) = (Vec::new(), 0);
            for (at, word) in words.iter().enumerate() {
                let is_name = word.len() > 1
                    && (word.starts_with(['%', '^'])
                        || (word.starts_with('v')
                            && word[1..].bytes().all(|byte| byte.is_ascii_digit())));
                let binds = is_header
                    && (words[at + 1..].starts_with(&[":"])
                        || words[at + 1..].starts_with(&[" ", "="]));
                if is_name && (at < results || binds || !defined.contains_key(word)) {
                    defined.insert(word, (index, count));
                    count += 1;
                }
                origins.push(defined.get(word).copied());
            }
            let form = |(word, origin): (&&'a str, &Option<(usize, usize)>)| {
                origin.is_none().then_some(*word)
            };
            let shallow = hash(words.iter().zip(&origins).map(form).collect::<Vec<_>>());
            let histories = origins
                .iter()
                .flatten()
                .map(|(line, which)| (read.deep.get(*line).copied(), *which));
            read.deep
                .push(hash((shallow, histories.collect::<Vec<_>>())));
            read.shallow.push(shallow);
            read.words.push(words);
            read.origins.push(origins);
        }
        read
    }
}

/// The lines of each row, and for each line of the left the one on the right that it moved to.
fn align(left: &Text<'_>, right: &Text<'_>) -> (Vec<[Option<usize>; 2]>, HashMap<usize, usize>) {
    let hunks = runs(&left.deep, &right.deep, LONGEST_ALIGNMENT);
    let mut arrivals: HashMap<u64, VecDeque<usize>> = HashMap::new();
    let differing = || hunks.iter().filter(|(is_equal, ..)| !is_equal);
    differing()
        .flat_map(|(_, _, new)| new.clone())
        .for_each(|line| {
            arrivals
                .entry(right.deep[line])
                .or_default()
                .push_back(line)
        });
    // A lone brace is the same as any other.
    let says_something = |line: &usize| {
        left.words[*line]
            .iter()
            .any(|word| word.contains(char::is_alphanumeric))
    };
    let departures = differing()
        .flat_map(|(_, old, _)| old.clone())
        .filter(says_something);
    let moves: HashMap<usize, usize> = departures
        .filter_map(|line| Some((line, arrivals.get_mut(&left.deep[line])?.pop_front()?)))
        .collect();
    let arrived: std::collections::HashSet<usize> = moves.values().copied().collect();

    let mut rows = Vec::new();
    for (is_equal, old, new) in hunks {
        let rest = match is_equal {
            true => vec![(true, 0..old.len(), 0..new.len())],
            false => {
                // Lines that moved match nothing here.
                let ours = old.clone().map(|line| {
                    if moves.contains_key(&line) {
                        0
                    } else {
                        left.shallow[line]
                    }
                });
                let theirs = new.clone().map(|line| {
                    if arrived.contains(&line) {
                        1
                    } else {
                        right.shallow[line]
                    }
                });
                runs(
                    &ours.collect::<Vec<_>>(),
                    &theirs.collect::<Vec<_>>(),
                    LONGEST_ALIGNMENT,
                )
            }
        };
        for (_, a, b) in rest {
            let line =
                |range: &Range<usize>, base: usize, row| range.clone().nth(row).map(|at| base + at);
            rows.extend(
                (0..a.len().max(b.len()))
                    .map(|row| [line(&a, old.start, row), line(&b, new.start, row)]),
            );
        }
    }
    (rows, moves)
}

pub fn rows<'a>(left: &'a str, right: &'a str) -> Vec<Row<'a>> {
    let texts = [Text::read(left), Text::read(right)];
    let (lines, moves) = align(&texts[0], &texts[1]);
    let mut partners = [moves.clone(), moves.iter().map(|(a, b)| (*b, *a)).collect()];
    let has_moved = partners.clone();
    let mut row_of = [HashMap::new(), HashMap::new()];
    for (row, pair) in lines.iter().enumerate() {
        (0..2).for_each(|side| row_of[side].extend(pair[side].map(|line| (line, row))));
        if let [Some(a), Some(b)] = *pair
            && !has_moved[0].contains_key(&a)
            && !has_moved[1].contains_key(&b)
        {
            _ = (partners[0].insert(a, b), partners[1].insert(b, a));
        }
    }
    let line = |side: usize, index: usize| {
        let (own, other, partner) = (
            &texts[side],
            &texts[1 - side],
            partners[side].get(&index).copied(),
        );
        let (words, theirs) = (
            &own.words[index],
            partner.map_or(&[][..], |line| &other.words[line]),
        );
        let start = words.iter().zip(theirs).take_while(|(a, b)| a == b).count();
        let end = words.len()
            - words[start..]
                .iter()
                .rev()
                .zip(theirs[start..].iter().rev())
                .take_while(|(a, b)| a == b)
                .count();
        let mark = |at: usize| match partner.filter(|_| words.len() == theirs.len()) {
            None if (start..end).contains(&at) => Mark::Changed,
            None => Mark::Same,
            Some(line) => {
                // A name counts as the same only if its two definitions are partners.
                let expected = own.origins[index][at]
                    .map(|(line, which)| (partners[side].get(&line).copied(), which));
                let is_same_value =
                    expected == other.origins[line][at].map(|(line, which)| (Some(line), which));
                match (is_same_value, words[at] == theirs[at]) {
                    (true, true) => Mark::Same,
                    (true, false) if expected.is_some() => Mark::Renumbered,
                    _ => Mark::Changed,
                }
            }
        };
        let moved_to = has_moved[side]
            .get(&index)
            .and_then(|line| row_of[1 - side].get(line))
            .copied();
        Line {
            number: index + 1,
            pieces: words
                .iter()
                .enumerate()
                .map(|(at, word)| (*word, mark(at)))
                .collect(),
            moved_to,
        }
    };
    lines
        .iter()
        .map(|pair| [0, 1].map(|side| pair[side].map(|index| line(side, index))))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The right side, with `(renumbered)`, `[changed]` and the row that a line came from.
    fn shown(left: &str, right: &str) -> Vec<String> {
        let piece = |(text, mark): &(&str, Mark)| match mark {
            Mark::Same => (*text).to_owned(),
            Mark::Renumbered => format!("({text})"),
            Mark::Changed => format!("[{text}]"),
        };
        let line = |line: &Line<'_>| {
            line.pieces.iter().map(piece).collect::<String>()
                + &line
                    .moved_to
                    .map_or(String::new(), |row| format!(" <-{row}"))
        };
        rows(left, right)
            .iter()
            .filter_map(|row| row[1].as_ref().map(line))
            .collect()
    }

    #[test]
    fn a_moved_op_is_paired_and_its_new_number_is_no_change() {
        let left = "%0 = a.x 1\n%1 = a.x 2\n%2 = a.x 3\na.use %0, %2\n";
        let right = "%0 = a.x 2\n%1 = a.x 3\n%2 = a.x 1\na.use %2, %1\n";
        assert_eq!(
            shown(left, right),
            [
                "(%0) = a.x 2",
                "(%1) = a.x 3",
                "(%2) = a.x 1 <-0",
                "a.use (%2), (%1)"
            ]
        );
    }

    #[test]
    fn another_operand_is_a_change_even_under_the_old_name_and_a_new_constant_does_not_spread() {
        let left = "%0 = a.x 1\n%1 = a.x 2\n%2 = a.x 3\na.use %0, %2\n";
        assert_eq!(
            shown(left, "%0 = a.x 2\n%1 = a.x 3\n%2 = a.x 1\na.use %0, %1\n")[3],
            "a.use [%0], (%1)"
        );
        assert_eq!(
            shown(left, &left.replace("x 1", "x 7")),
            ["%0 = a.x [7]", "%1 = a.x 2", "%2 = a.x 3", "a.use %0, %2"]
        );
    }

    proptest::proptest! {
        #![proptest_config(crate::base::seeded::cases(256))]

        #[test]
        fn every_line_of_both_sides_is_shown_once_and_in_order(left in "([%^]?[abv01é] ?[=:{]?\n?){0,30}", right in "([%^]?[abv01é] ?[=:{]?\n?){0,30}") {
            let all = rows(&left, &right);
            for (side, text) in [&left, &right].into_iter().enumerate() {
                let lines = all.iter().filter_map(|row| row[side].as_ref());
                let shown: Vec<String> = lines.map(|line| line.pieces.iter().map(|(text, _)| *text).collect()).collect();
                proptest::prop_assert_eq!(shown, text.split_terminator('\n').collect::<Vec<_>>());
            }
        }
    }
}
