//! Learns the prefix that an unknown CI system or editor puts before every line.
//!
//! CMake starts a few lines in a way that nothing else does. Whatever stands before one of those is
//! such a prefix.

use memchr::memmem::Finder;

/// In bytes.
const LONGEST_PREFIX: usize = 120;

#[derive(Clone)]
pub struct LearntPrefix {
    /// A run of digits in it stands for any, as in a counter or a time.
    text: String,
    heading: Finder<'static>,
}

impl LearntPrefix {
    pub fn of_sample<'a>(lines: impl IntoIterator<Item = &'a str>) -> Self {
        let landmark = pattern!(
            r"-- (?:Configuring (?:done|incomplete)|The \w+ compiler identification)|ninja: build stopped"
        );
        let mut this = Self {
            text: String::new(),
            heading: Finder::new("CMake "),
        };
        for line in lines {
            this.learn_from_heading(line);
            if let Some(found) = landmark.find(line) {
                this.learn(&line[..found.start()]);
            }
            if !this.text.is_empty() {
                break;
            }
        }
        this
    }

    /// `line` has none of the well-known prefixes.
    pub fn strip<'a>(&mut self, line: &'a str) -> &'a str {
        let rest = self.after_prefix(line).unwrap_or(line);
        if rest.len() == line.len() {
            self.learn_from_heading(line);
            return self.after_prefix(line).unwrap_or(line);
        }
        rest
    }

    fn learn_from_heading(&mut self, line: &str) {
        if let Some(start) = self
            .heading
            .find(line.as_bytes())
            .filter(|start| *start > 0)
            && pattern!(r"^CMake (?:Error|Warning)(?: \(dev\))?(?: at \S+:\d+ \(|: \w)")
                .is_match(&line[start..])
        {
            self.learn(&line[..start]);
        }
    }

    fn learn(&mut self, before: &str) {
        // A prefix ends in a separator. Indentation, a quotation and GitHub's `Error: ` are none.
        let is_prefix = pattern!(r"[:\]|>)]\s*$").is_match(before) && before.trim() != "Error:";
        if is_prefix && before.len() <= LONGEST_PREFIX {
            // One space belongs to it. More are the line's own indentation.
            let end = (before.trim_end().len() + 1).min(before.len());
            before
                .get(..end)
                .unwrap_or(before)
                .clone_into(&mut self.text);
        }
    }

    fn after_prefix<'a>(&self, mut line: &'a str) -> Option<&'a str> {
        let is_digit = |c: char| c.is_ascii_digit();
        let mut wanted = self.text.as_str();
        while let Some(next) = wanted.chars().next() {
            if is_digit(next) && line.starts_with(is_digit) {
                (wanted, line) = (
                    wanted.trim_start_matches(is_digit),
                    line.trim_start_matches(is_digit),
                );
            } else if line.is_empty() && wanted.trim().is_empty() {
                // An empty line may have lost the prefix's last space.
                break;
            } else {
                (wanted, line) = (&wanted[next.len_utf8()..], line.strip_prefix(next)?);
            }
        }
        Some(line)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_stands_before_cmakes_heading_is_removed_from_the_lines_around_it() {
        for prefix in [
            "Step #0: ",
            "[cmake] ",
            "builder-1  | ",
            "(job 7) ",
            "3>",
            "é: ",
        ] {
            let lines = ["-- a", "CMake Error at a.txt:3 (find_package):", "  b", ""];
            let saved = lines.map(|line| format!("{prefix}{line}").trim_end().to_owned());
            let mut learnt = LearntPrefix::of_sample(saved.iter().map(String::as_str));
            assert_eq!(
                saved.each_ref().map(|line| learnt.strip(line)),
                lines,
                "{prefix}"
            );
        }
    }

    #[test]
    fn one_that_comes_late_is_learnt_there_and_its_numbers_may_change() {
        let mut learnt = LearntPrefix::of_sample([]);
        for (line, expected) in [
            ("echo \"CMake Error: a\"", "echo \"CMake Error: a\""),
            ("Step #9: a", "Step #9: a"),
            ("Step #9: CMake Error: a", "CMake Error: a"),
            ("Step #10:   b", "  b"),
            ("Stop #10: c", "Stop #10: c"),
        ] {
            assert_eq!(learnt.strip(line), expected);
        }
    }
}
