//! Joins the lines that a terminal, PowerShell or a mail program broke at a fixed width, since a
//! pattern cannot recognise half a message. The width is guessed from the log's first lines.

use std::ops::RangeInclusive;

/// At one of these widths, a single broken line is evidence enough.
const USUAL_WIDTHS: [usize; 8] = [72, 76, 79, 80, 100, 119, 120, 132];
const POSSIBLE_WIDTHS: RangeInclusive<usize> = 40..=250;
/// How far short of the width a line that was broken between words is expected to end.
const WORD_SLACK: usize = 12;
const LONGEST_JOINED: usize = 16 << 10;

#[derive(Clone, Copy)]
pub struct Line<'a> {
    /// The line with any prefix, such as a timestamp. That is what was wrapped, and so what the
    /// width applies to.
    pub with_prefix: &'a str,
    /// The line without that prefix.
    pub text: &'a str,
}

impl Line<'_> {
    fn width(self) -> usize {
        self.with_prefix.chars().count()
    }
}

#[derive(Clone, Copy)]
struct Wrapping {
    width: usize,
    breaks: Breaks,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Breaks {
    AtTheWidth,
    BetweenWords,
}

impl Wrapping {
    /// A log looks wrapped if lines that are about as wide as its widest seem to go on in the next.
    fn detect(sample: &[Line<'_>]) -> Option<Self> {
        let widest = sample.iter().max_by_key(|line| (line.width(), line.text))?;
        let width = widest.width();
        if !POSSIBLE_WIDTHS.contains(&width) {
            return None;
        }
        let is_usual_width =
            USUAL_WIDTHS.contains(&width) || USUAL_WIDTHS.contains(&widest.text.chars().count());
        // Whole sentences can be equally long by chance.
        let may_be_broken = |line: Line<'_>| is_usual_width || !line.text.ends_with('.');
        let count_breaks = |slack: usize, continues: fn(&str) -> bool| {
            let pairs = sample.windows(2);
            pairs
                .filter(|pair| may_be_broken(pair[0]))
                .filter(|pair| pair[0].width() + slack >= width && continues(pair[1].text))
                .count()
        };
        let at_the_width = count_breaks(0, could_continue);
        let between_words = count_breaks(WORD_SLACK, could_continue_at_a_word);

        // Breaks between words sometimes fall at the width too, so they must be twice as many.
        let breaks = if between_words >= 2 * at_the_width.max(1) {
            Breaks::BetweenWords
        } else if at_the_width >= 2 || (at_the_width == 1 && is_usual_width) {
            Breaks::AtTheWidth
        } else {
            return None;
        };
        Some(Self { width, breaks })
    }

    /// Whether `text` is the rest of the line before it, which was `previous_width` wide.
    fn continues(self, previous_width: usize, text: &str) -> bool {
        match self.breaks {
            Breaks::AtTheWidth => previous_width == self.width && could_continue(text),
            Breaks::BetweenWords => {
                let first_word = text.find(' ').unwrap_or(text.len());
                let had_no_room = previous_width + 1 + first_word > self.width;
                had_no_room && could_continue_at_a_word(text)
            }
        }
    }
}

pub struct Unwrapper {
    /// `None` if the log is not wrapped.
    wrapping: Option<Wrapping>,
    /// The number and the text of a line that the next may continue.
    held: Option<(u64, String)>,
    previous_width: usize,
}

impl Unwrapper {
    /// `sample` holds the log's first lines.
    pub fn for_sample(sample: &[Line<'_>]) -> Self {
        Self {
            wrapping: Wrapping::detect(sample),
            held: None,
            previous_width: 0,
        }
    }

    /// Takes the next line, and calls `visit` with each line that is now known to be whole.
    pub fn push(&mut self, number: u64, line: Line<'_>, visit: &mut impl FnMut(u64, &str)) {
        let Some(wrapping) = self.wrapping else {
            visit(number, line.text);
            return;
        };
        if let Some((_, held)) = &mut self.held
            && held.len() < LONGEST_JOINED
            && wrapping.continues(self.previous_width, line.text)
        {
            // The break took the place of a space, unless it was inside one overlong word.
            if wrapping.breaks == Breaks::BetweenWords && held.contains(' ') && !held.ends_with(' ')
            {
                held.push(' ');
            }
            held.push_str(line.text);
        } else {
            self.flush(visit);
            self.held = Some((number, line.text.to_owned()));
        }
        self.previous_width = line.width();
        // A wider line proves that the sample misled.
        if self.previous_width > wrapping.width {
            self.flush(visit);
            self.wrapping = None;
        }
    }

    pub fn flush(&mut self, visit: &mut impl FnMut(u64, &str)) {
        if let Some((number, held)) = self.held.take() {
            visit(number, &held);
        }
    }
}

fn could_continue(text: &str) -> bool {
    !text.is_empty() && !text.starts_with("  ") && !starts_a_message(text)
}

fn could_continue_at_a_word(text: &str) -> bool {
    !text.starts_with(' ') && could_continue(text)
}

/// Whether `text` begins as a line of CMake, Ninja, lit, a compiler or a shell does.
fn starts_a_message(text: &str) -> bool {
    pattern!(
        r"(?x-u)^(?: --\ | --$ | CMake\ (?:Error|Warning) | Call\ Stack | \[\ *\d+[/%] | \ ?\#\d+\ 0x | \#\ | \*{20}
        | [A-Z]{4,11}:\ | (?:g?make(?:\[\d+\])?|ninja|collect2|error|warning|sh|bash|\w+Error):\ | checking\ | Traceback
        | /(?:usr|home|opt|tmp|bin)/[!-9;-~]+: )"
    )
    .is_match(text.trim_start())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_wrapped(texts: [&str; 3]) -> bool {
        let lines = texts.map(|text| Line {
            with_prefix: text,
            text,
        });
        Wrapping::detect(&lines).is_some()
    }

    #[test]
    fn sentences_of_one_length_are_no_sign_of_wrapping() {
        assert!(!is_wrapped([
            "Running the unit tests of the front end now.",
            "No simulator is installed, so that is all...",
            "Done.",
        ]));
        assert!(is_wrapped([
            "Running the unit tests of the front end, whi",
            "ch need no simulator, and then the tests tha",
            "t do.",
        ]));
    }
}
