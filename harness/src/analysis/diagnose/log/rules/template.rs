//! Fills a rule's templates from the groups that its pattern captured.
//!
//! A rule recognises one message in a log, and its templates word the finding. For example,
//! `{name}[ {wanted}] was not found` leaves out the version if the message has none.

use regex::{Captures, Regex};

use crate::base::text::shorten;

const LONGEST_VALUE: usize = 400;

pub struct Groups<'a> {
    pub regex: &'a Regex,
    pub captures: Captures<'a>,
    /// The name of the finding, once it is known. It overrides the group `name`.
    pub finding_name: Option<&'a str>,
}

impl Groups<'_> {
    /// A pattern cannot use a group's name twice, so `name2` and `name3` stand for `name`.
    pub fn get(&self, wanted: &str) -> Option<&str> {
        if wanted == "name"
            && let Some(name) = self.finding_name
            && !name.is_empty()
        {
            return Some(name);
        }
        self.regex
            .capture_names()
            .flatten()
            .filter(|group| group.trim_end_matches(char::is_numeric) == wanted)
            .find_map(|group| self.captures.name(group))
            .map(|found| found.as_str().trim())
    }

    /// Fills in each `{group}`. A part in `[…]` is left out unless all of its groups matched.
    pub fn fill(&self, template: &str) -> String {
        let placeholder = pattern!(r"\{(\w+)\}");
        let optional_part = pattern!(r"\[([^\[\]]*)\]");
        let kept = optional_part.replace_all(template, |part: &Captures<'_>| {
            let mut placeholders = placeholder.captures_iter(&part[1]);
            if placeholders.all(|group| self.get(&group[1]).is_some()) {
                part[1].to_owned()
            } else {
                String::new()
            }
        });
        let filled = placeholder.replace_all(&kept, |group: &Captures<'_>| {
            shorten(self.get(&group[1]).unwrap_or(""), LONGEST_VALUE)
        });
        filled.into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_template_keeps_the_parts_whose_groups_matched() {
        let regex = &Regex::new(r"no (?<name>\w+)|(?<name2>\w+) (?<found>\d+)").unwrap();
        for (line, finding_name, expected) in [
            ("no zlib", None, "zlib"),
            ("bison 2", None, "bison is 2"),
            ("no z", Some("libz"), "libz"),
        ] {
            let captures = regex.captures(line).unwrap();
            let groups = Groups {
                regex,
                captures,
                finding_name,
            };
            assert_eq!(groups.fill("{name}[ is {found}]"), expected);
        }
    }
}
