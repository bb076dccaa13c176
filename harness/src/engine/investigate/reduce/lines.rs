//! Reduces any text: by chunks, then by lines and the bracketed blocks that they open.
//!
//! `samebits why` shrinks an input this way where it cannot edit it as MLIR. The oracle runs the
//! tool on each candidate, says whether the problem still shows, and keeps the best one itself.

use std::ops::Range;

use anyhow::Result;
use regex::Regex;

use super::sweep::{Oracle, sweep};

/// Starts the lines at which `--split-input-file` cuts a file into chunks.
const SPLIT_MARKER: &str = "// -----";

/// Some consecutive lines, by their indices.
type Span = Range<usize>;

/// Which words are brackets too.
#[derive(Clone, Copy)]
pub enum Syntax {
    Verilog,
    Rtlil,
    Other,
}

impl Syntax {
    pub fn of_file(name: &str) -> Self {
        match name.rsplit_once('.') {
            Some((_, "v" | "sv")) => Self::Verilog,
            Some((_, "il" | "rtlil")) => Self::Rtlil,
            _ => Self::Other,
        }
    }

    /// How many brackets `line` opens, and how many it closes.
    fn count_brackets(self, line: &str) -> (usize, usize) {
        let string_or_comment = pattern!(r#""(?:[^"\\]|\\.)*"|//.*"#);
        let code = string_or_comment.replace_all(line, "");
        let (opening, closing) = match self {
            Self::Verilog => (
                pattern!(r"[(\[{]|\b(module|begin|case[xz]?|function|task|generate)\b"),
                pattern!(r"[)\]}]|\bend(module|case|function|task|generate)?\b"),
            ),
            Self::Rtlil => (
                pattern!(r"^\s*(module|cell|process|switch)\s"),
                pattern!(r"^\s*end\s*$"),
            ),
            Self::Other => (pattern!(r"[(\[{]"), pattern!(r"[)\]}]")),
        };
        let count = |brackets: &Regex| brackets.find_iter(&code).count();
        (count(opening), count(closing))
    }
}

pub fn drop_chunks(text: &str, oracle: &mut Oracle<'_>) -> Result<()> {
    let mut text = Text::new(text);
    let chunks = chunks(&text.lines);
    if chunks.len() > 1 {
        text.drop_some(chunks, oracle)?;
    }
    Ok(())
}

/// Goes from the outermost blocks to the innermost, and again until nothing more can be dropped.
pub fn drop_blocks(text: &str, syntax: Syntax, oracle: &mut Oracle<'_>) -> Result<()> {
    let mut text = Text::new(text);
    let levels = blocks_by_depth(&text.lines, syntax);
    loop {
        let mut has_shrunk = false;
        for level in &levels {
            let mut blocks = level.clone();
            blocks.retain(|block| text.is_kept[block.start]);
            has_shrunk |= text.drop_some(blocks, oracle)?;
        }
        if !has_shrunk {
            return Ok(());
        }
    }
}

struct Text<'t> {
    lines: Vec<&'t str>,
    /// For each line, whether it is in the best candidate so far.
    is_kept: Vec<bool>,
}

impl<'t> Text<'t> {
    fn new(text: &'t str) -> Self {
        let lines: Vec<&str> = text.split_inclusive('\n').collect();
        let is_kept = vec![true; lines.len()];
        Self { lines, is_kept }
    }

    /// Drops those of `spans` that are not needed, and says whether there were any.
    fn drop_some(&mut self, spans: Vec<Span>, oracle: &mut Oracle<'_>) -> Result<bool> {
        sweep(spans, |spans| {
            let mut is_kept = self.is_kept.clone();
            for span in spans {
                is_kept[span.clone()].fill(false);
            }
            let candidate: Vec<&str> = (0..self.lines.len())
                .filter(|index| is_kept[*index])
                .map(|index| self.lines[index])
                // A marker at the top would make an empty chunk.
                .skip_while(|line| line.starts_with(SPLIT_MARKER))
                .collect();
            let is_accepted = oracle(&candidate.concat(), candidate.len())?;
            if is_accepted {
                self.is_kept = is_kept;
            }
            Ok(is_accepted)
        })
    }
}

fn chunks(lines: &[&str]) -> Vec<Span> {
    let mut chunks = Vec::new();
    let mut start = 0;
    for (index, line) in lines.iter().enumerate().skip(1) {
        if line.starts_with(SPLIT_MARKER) {
            chunks.push(start..index);
            start = index;
        }
    }
    chunks.push(start..lines.len());
    chunks
}

/// For each depth of nesting, the shortest spans whose brackets balance.
fn blocks_by_depth(lines: &[&str], syntax: Syntax) -> Vec<Vec<Span>> {
    let mut levels: Vec<Vec<Span>> = Vec::new();
    // For each open bracket, its line.
    let mut open: Vec<usize> = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let (opened, closed) = syntax.count_brackets(line);
        if opened > closed {
            open.extend(std::iter::repeat_n(index, opened - closed));
            continue;
        }
        let depth = open.len().saturating_sub(closed - opened);
        let start = open.get(depth).copied().unwrap_or(index);
        open.truncate(depth);
        if levels.len() <= depth {
            levels.resize(depth + 1, Vec::new());
        }
        levels[depth].push(start..index + 1);
    }
    levels
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What is left of `text` if it must have `bug`, and a definition for any use.
    fn reduced(text: &str, reduce: fn(&str, &mut Oracle<'_>) -> Result<()>) -> String {
        let mut best = text.to_owned();
        let mut oracle = |text: &str, _| {
            let is_valid = !text.contains("use a") || text.contains("def a");
            let is_accepted = is_valid && text.contains("bug");
            if is_accepted {
                best = text.to_owned();
            }
            Ok(is_accepted)
        };
        reduce(text, &mut oracle).unwrap();
        best
    }

    #[test]
    fn blocks_go_whole_and_a_definition_goes_after_its_use() {
        let text =
            "def a\nfn f {\n  use a // }\n}\nfn g {\n  x \"{\"\n  if {\n    bug\n    y\n  }\n}\n";
        assert_eq!(
            reduced(text, |text, oracle| drop_blocks(
                text,
                Syntax::Other,
                oracle
            )),
            "fn g {\n  if {\n    bug\n  }\n}\n"
        );
    }

    #[test]
    fn blocks_of_verilog_and_rtlil_end_with_a_word() {
        for (file, text) in [
            ("a.v", "module m;|always begin|x; // end|end|endmodule"),
            ("a.il", "module m|cell $and a|connect \\A \\end|end|end"),
        ] {
            let lines: Vec<&str> = text.split('|').collect();
            let spans = blocks_by_depth(&lines, Syntax::of_file(file)).concat();
            assert_eq!(spans, [0..5, 1..4, 2..3], "{file}");
        }
    }

    #[test]
    fn chunks_go_whole_and_leave_no_marker_at_the_top() {
        for (text, expected) in [
            ("x\n// -----\nbug\ny\n// -----\nz\n", "bug\ny\n"),
            (
                "def a\n// -----\nx\n// -----\nbug use a\n",
                "def a\n// -----\nbug use a\n",
            ),
            ("x\nbug\n", "x\nbug\n"),
        ] {
            assert_eq!(reduced(text, drop_chunks), expected);
        }
    }
}
