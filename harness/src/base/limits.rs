//! The sizes past which samebits refuses, or does less. `docs/reliability.md` states each.
//!
//! Sizes and lengths are in bytes. A case is one test, or one command over one input file.

/// One stream or file of a case, and any file that is read whole.
pub const LARGEST_FILE: u64 = 1 << 30;
/// Of a stream that is shown and not compared, this much is kept: half from each end.
pub const LARGEST_SHOWN: usize = 16 << 20;
/// Starts of a tool in one case.
pub const MOST_STEPS: usize = 50_000;
/// Files that one case writes.
pub const MOST_WRITTEN_FILES: usize = 50_000;
/// The paths that are noted of one case: what its steps read, and what it writes or removes.
pub const MOST_NOTED_PATHS: usize = 500_000;

// To classify a difference between two outputs, they are parsed. The memory for that grows with
// bytes, lines and tokens, so each has a limit. A larger output is still hashed and compared.
pub const LARGEST_CLASSIFIED: usize = 256 << 20;
pub const MOST_CLASSIFIED_LINES: usize = 8_000_000;
/// Bytes other than ASCII letters and digits, as a cheap estimate of the tokens.
pub const MOST_CLASSIFIED_SEPARATORS: usize = 64_000_000;
/// C++ and Verilog. Their grammars take far more memory, so a larger output is compared by lines.
pub const LARGEST_PARSED_BY_GRAMMAR: usize = 48 << 20;
/// Levels of nesting in a parsed output.
pub const DEEPEST_CLASSIFIED: usize = 100;

/// One file of C++ that `scan` reads, and the levels of nesting in it.
pub const LARGEST_SCANNED: usize = 8 << 20;
pub const DEEPEST_SCANNED: usize = 5000;

pub const LARGEST_CONFIGURATION: u64 = 4 << 20;
/// With many more, `run.json` would pass `LARGEST_FILE`.
pub const MOST_CASES: usize = 250_000;
/// The cap on `--jobs`.
pub const MOST_JOBS: usize = 1024;
/// All the files in one archive of a build.
pub const LARGEST_UNPACKED: u64 = 64 << 30;

/// All the results that are kept for reuse, and how long one is kept without being used.
pub const LARGEST_RESULT_STORE: i64 = 512 << 20;
pub const UNUSED_RESULT_DAYS: i64 = 14;
/// The outputs of one such result, apart from those that a native target has too.
pub const LARGEST_REUSED_OUTPUTS: u64 = 16 << 20;

/// lit directives, such as `RUN:` and `REQUIRES:`, in one test.
pub const MOST_DIRECTIVES: usize = 10_000;
/// One directive, with its continuation lines.
pub const LONGEST_COMMAND: usize = 1 << 20;
/// All the directives of one test.
pub const LONGEST_SCRIPT: usize = 16 << 20;
/// Definitions in one test, and `%if`s or paths in one RUN line.
pub const MOST_SUBSTITUTIONS: usize = 1000;
/// Levels of nesting in a lit condition, such as that of `REQUIRES:`.
pub const DEEPEST_CONDITION: usize = 64;
/// The compiled size of a `{{regex}}` in such a condition.
pub const LARGEST_CONDITION_PATTERN: usize = 1 << 20;
/// When a log is searched for problems, the rest of a longer line is ignored.
pub const LONGEST_LOG_LINE: usize = 16 << 10;

/// A number of bytes as messages state it: `16 MiB`.
pub fn size(bytes: impl TryInto<u64>) -> String {
    indicatif::HumanBytes(bytes.try_into().unwrap_or(u64::MAX))
        .to_string()
        .replace(".00", "")
}

/// A count as messages state it: `50,000`.
pub fn number(number: usize) -> String {
    indicatif::HumanCount(number as u64).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_states_each_limit() {
        let classified = [
            size(LARGEST_CLASSIFIED),
            number(MOST_CLASSIFIED_LINES),
            number(MOST_CLASSIFIED_SEPARATORS),
        ];
        for (row, figures) in [
            ("One stream or file of a case", &[size(LARGEST_FILE)][..]),
            ("Standard error", &[size(LARGEST_SHOWN)]),
            (
                "Steps, and files written",
                &[number(MOST_STEPS), number(MOST_WRITTEN_FILES)],
            ),
            ("Paths that a case uses", &[number(MOST_NOTED_PATHS)]),
            ("An output that is classified", &classified),
            ("C++ or Verilog", &[size(LARGEST_PARSED_BY_GRAMMAR)]),
            ("Nesting in an output", &[number(DEEPEST_CLASSIFIED)]),
            (
                "A file that is scanned",
                &[size(LARGEST_SCANNED), number(DEEPEST_SCANNED)],
            ),
            ("The configuration", &[size(LARGEST_CONFIGURATION)]),
            ("Cases", &[number(MOST_CASES)]),
            ("Jobs", &[number(MOST_JOBS)]),
            ("A build archive", &[size(LARGEST_UNPACKED)]),
            (
                "A test's directives",
                &[
                    number(MOST_DIRECTIVES),
                    size(LONGEST_SCRIPT),
                    number(MOST_SUBSTITUTIONS),
                ],
            ),
            (
                "A RUN line",
                &[size(LONGEST_COMMAND), number(MOST_SUBSTITUTIONS)],
            ),
            (
                "A condition",
                &[number(DEEPEST_CONDITION), size(LARGEST_CONDITION_PATTERN)],
            ),
            ("A line of a log", &[size(LONGEST_LOG_LINE)]),
        ] {
            let mut rows = include_str!("../../../docs/reliability.md").lines();
            let line = rows
                .find(|line| line.starts_with(&format!("| {row}")))
                .unwrap_or_else(|| panic!("no {row}"));
            assert!(
                figures
                    .iter()
                    .all(|figure| line.contains(&format!(" {figure} "))),
                "{figures:?} in {line}"
            );
        }
    }
}
