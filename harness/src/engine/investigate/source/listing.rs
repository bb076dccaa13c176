//! Reads a C++ file by its layout: where a statement starts, and which loops lie around a line.

use std::path::{Path, PathBuf};

use crate::base::text::shorten;
use crate::project::config::Config;

const MOST_SHOWN: u32 = 12;

/// Lines count from 1. A file that cannot be read has none.
pub struct Listing {
    text: String,
    /// The project's headers that it includes, where its members are declared.
    headers: String,
}

pub struct Loop {
    pub line: u32,
    /// The variable that it runs over and its type, if that type has no fixed order.
    pub container: Option<(String, String)>,
}

impl Listing {
    pub fn read(config: &Config, file: &str) -> Self {
        let read =
            |path: PathBuf| Some(String::from_utf8_lossy(&std::fs::read(path).ok()?).into_owned());
        let text = read(config.root.join(file)).unwrap_or_default();
        let folders = || {
            Path::new(file)
                .ancestors()
                .skip(1)
                .flat_map(|folder| [folder.to_owned(), folder.join("include")])
        };
        let included = pattern!(r#"(?m)^\s*#\s*include\s*"([\w./-]+)""#).captures_iter(&text);
        let headers = included
            .filter_map(|name| {
                folders().find_map(|folder| read(config.root.join(folder).join(&name[1])))
            })
            .collect();
        Self { text, headers }
    }

    /// Without its comment.
    fn code(&self, line: u32) -> &str {
        let text = line
            .checked_sub(1)
            .and_then(|index| self.text.lines().nth(index as usize))
            .unwrap_or("");
        text.split("//").next().unwrap_or("").trim_end()
    }

    fn ends_statement(&self, line: u32) -> bool {
        let code = self.code(line);
        // A brace right after a name, or after an operator, opens a list of values and no block.
        let opens_block = pattern!(r"(^|[\s)])\{$").is_match(code)
            && !pattern!(r"([=,(]|\breturn)\s*\{$").is_match(code);
        opens_block
            || pattern!(r"[;}]$|^\s*(#|$|(case .*|\w+):$)").is_match(code)
            || (code.ends_with(')')
                && pattern!(r"^\s*(\} )?(else )?(if|for|while)\b").is_match(code))
    }

    /// The first and last line of the statement that `line` is in.
    pub fn statement(&self, line: u32) -> (u32, u32) {
        let first = (line.saturating_sub(MOST_SHOWN)..line)
            .rev()
            .find(|before| self.ends_statement(*before));
        let last =
            (line..line.saturating_add(MOST_SHOWN)).find(|after| self.ends_statement(*after));
        (
            first.map_or(line, |before| before + 1),
            last.unwrap_or(line),
        )
    }

    /// The innermost first. One that counts always has one order, and is left out.
    pub fn loops_around(&self, line: u32) -> Vec<Loop> {
        let (mut loops, mut inner) = (Vec::new(), usize::MAX);
        for at in (1..=line).rev().take(500) {
            let code = self.code(at);
            let indent = code.len() - code.trim_start().len();
            if indent >= inner || pattern!(r"^\s*(#|\{?$)").is_match(code) {
                continue;
            }
            inner = indent;
            let counts =
                code.contains("for") && code.matches(';').count() >= 2 && !code.contains("begin");
            if pattern!(r"\b(for|while|walk|for_each)\s*\(").is_match(code) && !counts {
                loops.push(Loop {
                    line: at,
                    container: self.unordered_in(code),
                });
            }
        }
        loops
    }

    fn unordered_in(&self, header: &str) -> Option<(String, String)> {
        let declaration = pattern!(
            r"\b((?:Small)?(?:Dense|Ptr)(?:Set|Map)|SmallSet|String(?:Map|Set)|unordered_\w+|(?:set|map)\b)\s*(<(?:[^<>;(){}]|<(?:[^<>;(){}]|<[^<>;(){}]*>)*>)*>)[\s&*]*(\w+)"
        );
        let words: Vec<&str> = pattern!(r"\w+")
            .find_iter(header)
            .map(|word| word.as_str())
            .collect();
        [&self.text, &self.headers]
            .into_iter()
            .flat_map(|text| declaration.captures_iter(text))
            .map(|found| found.extract().1)
            .find_map(|[kind, arguments, name]| {
                // A tree has a fixed order unless its keys are pointers.
                let is_ordered = kind.len() == 3
                    && !arguments
                        .split(',')
                        .next()
                        .is_some_and(|key| key.contains('*'));
                (words.contains(&name) && !is_ordered).then(|| (name.to_owned(), kind.to_owned()))
            })
    }

    /// Of a long range, its two ends.
    pub fn lines(&self, first: u32, last: u32) -> Vec<(u32, String)> {
        let is_shown = |line: u32| {
            (first..=last).contains(&line) && (line - first).min(last - line) < MOST_SHOWN / 2
        };
        (1..)
            .zip(self.text.lines())
            .filter(|(line, _)| is_shown(*line))
            .map(|(line, text)| (line, shorten(text, 160)))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CODE: &str =
        "void lower(DenseMap<Value, SmallVector<int>> &ports, std::map<int, Op *> sorted) {
  for (auto &[port, lanes] : ports)
  {
    int unused = 0; // for (;;)
    for (int lane : sorted)
      Value sum =
          add(constant(0),
              constant(1));
  }
}";

    #[test]
    fn a_member_is_found_in_a_header_and_a_counted_loop_is_passed_over() {
        let text = "void run(Op op) const override {\n  use(flag ? a :\n      b);\n  for (auto [op, n] : s.members)\n    for (int i = 0; i < n; ++i)\n      make();\n}";
        let listing = Listing {
            text: text.into(),
            headers: "struct S { DenseMap<Operation *, int> members; };".into(),
        };
        assert_eq!(listing.statement(3), (2, 3));
        let loops: Vec<_> = listing
            .loops_around(6)
            .into_iter()
            .map(|each| (each.line, each.container.is_some()))
            .collect();
        assert_eq!(loops, [(4, true)]);
    }

    #[test]
    fn statements_and_loops_are_found_by_layout() {
        let listing = Listing {
            text: CODE.into(),
            headers: String::new(),
        };
        assert_eq!([6, 7, 8].map(|line| listing.statement(line)), [(6, 8); 3]);
        let loops: Vec<_> = listing
            .loops_around(7)
            .into_iter()
            .map(|each| (each.line, each.container))
            .collect();
        assert_eq!(
            loops,
            [(5, None), (2, Some(("ports".into(), "DenseMap".into())))]
        );
    }
}
