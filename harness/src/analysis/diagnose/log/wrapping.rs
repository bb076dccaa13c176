//! Joins the lines that a terminal, PowerShell or a mail program broke at a fixed width.

const USUAL_WIDTHS: [usize; 8] = [72, 76, 79, 80, 100, 119, 120, 132];
const WIDTHS: std::ops::RangeInclusive<usize> = 40..=250;
const LONGEST_JOINED: usize = 16 << 10;

pub struct Unwrapper {
    /// No line is longer, if the log looks wrapped.
    width: Option<usize>,
    /// Whether lines were broken between words, and so end short of the width.
    at_spaces: bool,
    held: Option<(u64, String)>,
    /// The length of the last piece of `held`, with its prefix.
    last_length: usize,
}

impl Unwrapper {
    /// `sample` holds the first lines, each with and without its prefix.
    pub fn for_sample<'a>(sample: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        let lines: Vec<(usize, &str)> = sample
            .map(|(whole, text)| (whole.chars().count(), text))
            .collect();
        let (longest, text) = lines.iter().copied().max().unwrap_or_default();
        let broken = |slack: usize, continues: fn(&str) -> bool| {
            lines
                .windows(2)
                .filter(|pair| pair[0].0 + slack >= longest && continues(pair[1].1))
                .count()
        };
        let is_usual =
            USUAL_WIDTHS.contains(&longest) || USUAL_WIDTHS.contains(&text.chars().count());
        let (full, nearly_full) = (
            broken(0, could_continue),
            broken(12, could_continue_at_a_word),
        );
        let at_spaces = nearly_full >= 2 * full.max(1);
        let is_wrapped =
            WIDTHS.contains(&longest) && (full >= 2 || (is_usual && full == 1) || at_spaces);
        Self {
            width: is_wrapped.then_some(longest),
            at_spaces,
            held: None,
            last_length: 0,
        }
    }

    pub fn push(
        &mut self,
        number: u64,
        whole: &str,
        text: &str,
        visit: &mut impl FnMut(u64, &str),
    ) {
        let Some(width) = self.width else {
            return visit(number, text);
        };
        let length = whole.chars().count();
        let first_word = text.split(' ').next().map_or(0, str::len);
        let is_full = self.last_length == width;
        let had_no_room = self.at_spaces && self.last_length + 1 + first_word > width;
        match &mut self.held {
            Some((_, held))
                if held.len() < LONGEST_JOINED
                    && ((is_full && !self.at_spaces && could_continue(text))
                        || (had_no_room && could_continue_at_a_word(text))) =>
            {
                let lost_its_space = self.at_spaces && !held.ends_with(' ') && held.contains(' ');
                held.push_str(if lost_its_space { " " } else { "" });
                held.push_str(text);
            }
            _ => {
                self.flush(visit);
                self.held = Some((number, text.to_owned()));
            }
        }
        self.last_length = length;
        if length > width {
            self.flush(visit);
            self.width = None;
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

fn starts_a_message(text: &str) -> bool {
    pattern!(
        r"(?x-u)^(?: --\ | --$ | CMake\ (?:Error|Warning) | Call\ Stack | \[\ *\d+[/%] | \ ?\#\d+\ 0x | \#\ | \*{20}
        | [A-Z]{4,11}:\ | (?:g?make(?:\[\d+\])?|ninja|collect2|error|warning|sh|bash|\w+Error):\ | checking\ | Traceback
        | /(?:usr|home|opt|tmp|bin)/[!-9;-~]+: )"
    )
    .is_match(text.trim_start())
}
