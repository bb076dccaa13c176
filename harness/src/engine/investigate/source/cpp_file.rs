//! Reads a C++ file by its layout: where a statement starts, and which loops lie around a line.
//!
//! A stack gives only a line. From that, `samebits why` wants to quote the statement, and to spot a
//! loop over an unordered container. These are guesses from the text, without a C++ parser.

use std::ops::RangeInclusive;
use std::path::Path;

use crate::base::text::shorten;

/// The most lines that are shown, and the farthest that a statement's ends are looked for.
const MOST_LINES: u32 = 12;
/// How many lines above a statement its loops are looked for.
const FARTHEST_LOOP: usize = 500;

/// Lines count from 1. A file that cannot be read has none.
pub struct CppFile {
    text: String,
    /// The project's headers that it includes, where its members are declared.
    headers: String,
}

pub struct Loop {
    pub line: u32,
    /// What it runs over, if that has no fixed order.
    pub unordered: Option<Container>,
}

#[derive(Debug, PartialEq)]
pub struct Container {
    pub variable: String,
    /// Such as `DenseMap`.
    pub template: String,
}

impl CppFile {
    /// `file` is relative to `root`.
    pub fn read(root: &Path, file: &str) -> Self {
        let text = read_lossy(&root.join(file)).unwrap_or_default();
        let includes = pattern!(r#"(?m)^\s*#\s*include\s*"([\w./-]+)""#).captures_iter(&text);
        let headers = includes
            .filter_map(|include| read_header(root, file, &include[1]))
            .collect();
        Self { text, headers }
    }

    /// The lines of the statement that `line` is in.
    pub fn statement(&self, line: u32) -> RangeInclusive<u32> {
        let end_of_previous = (line.saturating_sub(MOST_LINES)..line)
            .rev()
            .find(|earlier| self.ends_statement(*earlier));
        let end = (line..line.saturating_add(MOST_LINES)).find(|later| self.ends_statement(*later));
        end_of_previous.map_or(line, |previous| previous + 1)..=end.unwrap_or(line)
    }

    /// The loops around `line` by indentation, the innermost first. A loop that only counts always
    /// has the same order, and is left out.
    pub fn loops_around(&self, line: u32) -> Vec<Loop> {
        let mut loops = Vec::new();
        let mut inner_indent = usize::MAX;
        for number in (1..=line).rev().take(FARTHEST_LOOP) {
            let code = self.code(number);
            let indent = code.len() - code.trim_start().len();
            // A preprocessor line, an empty line or a lone `{` says nothing about nesting.
            let is_filler = pattern!(r"^\s*(#|\{?$)").is_match(code);
            if indent >= inner_indent || is_filler {
                continue;
            }
            inner_indent = indent;
            let is_loop = pattern!(r"\b(for|while|walk|for_each)\s*\(").is_match(code);
            // As in `for (i = 0; i < n; ++i)`, but not with iterators.
            let only_counts =
                code.contains("for") && code.matches(';').count() >= 2 && !code.contains("begin");
            if is_loop && !only_counts {
                loops.push(Loop {
                    line: number,
                    unordered: self.unordered_container_at(number),
                });
            }
        }
        loops
    }

    /// These lines with their numbers. Of a long range, only its two ends.
    pub fn excerpt(&self, lines: RangeInclusive<u32>) -> Vec<(u32, String)> {
        let is_shown = |line: u32| {
            lines.contains(&line) && (line - lines.start()).min(lines.end() - line) < MOST_LINES / 2
        };
        (1..)
            .zip(self.text.lines())
            .filter(|(line, _)| is_shown(*line))
            .map(|(line, text)| (line, shorten(text, 160)))
            .collect()
    }

    /// The line without its comment. Empty if there is no such line.
    fn code(&self, line: u32) -> &str {
        let text = line
            .checked_sub(1)
            .and_then(|index| self.text.lines().nth(index as usize))
            .unwrap_or("");
        text.split("//").next().unwrap_or("").trim_end()
    }

    /// Whether a new statement starts after `line`.
    fn ends_statement(&self, line: u32) -> bool {
        let code = self.code(line);
        // A brace right after a name, or after an operator, opens a list of values and no block.
        let opens_block = pattern!(r"(^|[\s)])\{$").is_match(code)
            && !pattern!(r"([=,(]|\breturn)\s*\{$").is_match(code);
        // A preprocessor line, an empty line or a label.
        let stands_alone = pattern!(r"^\s*(#|$|(case .*|\w+):$)").is_match(code);
        let is_header_without_brace =
            code.ends_with(')') && pattern!(r"^\s*(\} )?(else )?(if|for|while)\b").is_match(code);
        code.ends_with([';', '}']) || opens_block || stands_alone || is_header_without_brace
    }

    /// A variable in the loop's header on `line` that is declared as a container ordered by address
    /// or hash.
    fn unordered_container_at(&self, line: u32) -> Option<Container> {
        let declaration = pattern!(concat!(
            // The template.
            r"\b((?:Small)?(?:Dense|Ptr)(?:Set|Map)|SmallSet|String(?:Map|Set)",
            r"|unordered_\w+|(?:set|map)\b)\s*",
            // Its arguments, with up to two more levels of `<>`.
            r"(<(?:[^<>;(){}]|<(?:[^<>;(){}]|<[^<>;(){}]*>)*>)*>)",
            // The variable.
            r"[\s&*]*(\w+)",
        ));
        let words: Vec<&str> = pattern!(r"\w+")
            .find_iter(self.code(line))
            .map(|word| word.as_str())
            .collect();
        let lines_so_far = self.text.split_inclusive('\n').take(line as usize);
        let (above, below) = self.text.split_at(lines_so_far.map(str::len).sum());
        // Another function may use the same name, so the nearest declaration comes first.
        let mut candidates: Vec<_> = declaration.captures_iter(above).collect();
        candidates.reverse();
        candidates.extend(declaration.captures_iter(below));
        candidates.extend(declaration.captures_iter(&self.headers));
        for parts in candidates {
            let (_, [template, arguments, variable]) = parts.extract();
            if words.contains(&variable) && !has_fixed_order(template, arguments) {
                return Some(Container {
                    variable: variable.to_owned(),
                    template: template.to_owned(),
                });
            }
        }
        None
    }
}

/// `std::set` and `std::map` have a fixed order, unless their keys are pointers.
fn has_fixed_order(template: &str, arguments: &str) -> bool {
    let key = arguments.split(',').next().unwrap_or("");
    matches!(template, "set" | "map") && !key.contains('*')
}

/// Looks in each folder above `including_file`, and in the `include` folder of each.
fn read_header(root: &Path, including_file: &str, header: &str) -> Option<String> {
    let mut folders = Path::new(including_file).ancestors().skip(1);
    folders.find_map(|folder| {
        let folder = root.join(folder);
        read_lossy(&folder.join(header))
            .or_else(|| read_lossy(&folder.join("include").join(header)))
    })
}

fn read_lossy(path: &Path) -> Option<String> {
    let bytes = std::fs::read(path).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each loop's line, with the unordered container that it runs over.
    fn loops(file: &CppFile, line: u32) -> Vec<String> {
        let describe = |found: Loop| match found.unordered {
            Some(Container { variable, template }) => {
                format!("{}: {template} {variable}", found.line)
            }
            None => found.line.to_string(),
        };
        file.loops_around(line).into_iter().map(describe).collect()
    }

    #[test]
    fn statements_and_loops_are_found_by_layout() {
        let text = "\
void lower(DenseMap<Value, SmallVector<int>> &ports, std::map<int, Op *> sorted) {
  for (auto &[port, lanes] : ports)
  {
    int unused = 0; // for (;;)
    for (int lane : sorted)
      Value sum =
          add(constant(0),
              constant(1));
  }
}";
        let file = CppFile {
            text: text.into(),
            headers: String::new(),
        };
        for line in 6..=8 {
            assert_eq!(file.statement(line), 6..=8);
        }
        assert_eq!(loops(&file, 7), ["5", "2: DenseMap ports"]);
    }

    #[test]
    fn of_several_containers_of_one_name_the_nearest_is_meant() {
        let function = |template| {
            format!(
                "void f({template}<Value> taps) {{\n  for (Value tap : taps)\n    make();\n}}\n"
            )
        };
        let file = CppFile {
            text: ["DenseSet", "SmallPtrSet", "SmallSet"]
                .map(function)
                .concat(),
            headers: String::new(),
        };
        assert_eq!(loops(&file, 7), ["6: SmallPtrSet taps"]);
    }

    #[test]
    fn a_member_is_found_in_a_header_and_a_counted_loop_is_passed_over() {
        let text = "\
void run(Op op) const override {
  use(flag ? a :
      b);
  for (auto [op, n] : s.members)
    for (int i = 0; i < n; ++i)
      make();
}";
        let file = CppFile {
            text: text.into(),
            headers: "struct S { DenseMap<Operation *, int> members; };".into(),
        };
        assert_eq!(file.statement(3), 2..=3);
        assert_eq!(loops(&file, 6), ["4: DenseMap members"]);
    }
}
