//! Entry points for the fuzzers in `harness/fuzz`. Each runs some parsers, and asserts what must
//! hold for any input. Nothing here is supported, and any release may change it.

use crate::analysis::compare::{classify, side_by_side};
use crate::analysis::diagnose::catalog::Audience;
use crate::analysis::diagnose::{first_errors, log, source_error};
use crate::engine::cases::script_of_test;
use crate::engine::investigate::reduce_blindly;
use crate::model::policy::Declared;

/// Compares two outputs, which `input` holds with a NUL between them. Without a NUL, `input` is
/// compared with a copy in which two lines have changed places.
pub fn outputs(input: &[u8]) {
    match memchr::memchr(0, input) {
        Some(nul) => check_comparison(&input[..nul], &input[nul + 1..]),
        None => check_comparison(input, &swap_two_lines(input)),
    }
}

/// Swaps two neighbouring lines. The length of `text` picks them, so that an input always gives the
/// same result.
fn swap_two_lines(text: &[u8]) -> Vec<u8> {
    let mut lines: Vec<&[u8]> = text.split_inclusive(|byte| *byte == b'\n').collect();
    if lines.len() > 1 {
        let first = text.len() % (lines.len() - 1);
        lines.swap(first, first + 1);
    }
    lines.concat()
}

/// Asserts what holds of the classifier and of the side-by-side view for any two outputs.
fn check_comparison(left: &[u8], right: &[u8]) {
    let differences = classify(left, right, &Declared::default());
    assert_eq!(
        differences.is_empty(),
        left == right,
        "only identical outputs have no difference"
    );

    let left = String::from_utf8_lossy(left);
    let right = String::from_utf8_lossy(right);
    if differences
        .iter()
        .all(|difference| difference.kind.is_equivalent())
    {
        let longer = format!("{right}\n\"fuzz.extra\"(7) : () -> ();\n");
        let differences = classify(left.as_bytes(), longer.as_bytes(), &Declared::default());
        assert!(
            differences
                .iter()
                .any(|difference| !difference.kind.is_equivalent()),
            "an added op is never equivalent"
        );
    }

    let rows = side_by_side::rows(&left, &right);
    assert_eq!(
        rows.iter().filter(|row| row[0].is_some()).count(),
        left.split_terminator('\n').count(),
        "every line of the left output has a row"
    );
}

/// Does what [`outputs`] does, and also gives `input` to the reducer's parser and edits.
pub fn mlir(input: &[u8]) {
    outputs(input);
    reduce_blindly(&String::from_utf8_lossy(input));
}

/// Reads `input` as a lit test, and expands its RUN lines.
pub fn run_lines(input: &[u8]) {
    let Some(script) = script_of_test(input) else {
        return;
    };
    assert!(
        script.lines.is_sorted_by_key(|line| line.number),
        "RUN lines keep their order"
    );
    // `script_of_test` puts `$(hostile)` in the test's file name. It may show in a command only if
    // `input` itself could have spelt it.
    let input_may_spell_it = memchr::memmem::find(input, b"host").is_some();
    for line in &script.lines {
        assert!(!line.command.contains('\0'), "no stand-in for `%%` is left");
        assert!(
            input_may_spell_it || !line.command.contains("$(hostile)"),
            "the file name never reaches the shell as code"
        );
    }
}

/// Gives `input` to everything that reads a log or a tool's errors.
pub fn logs(input: &[u8]) {
    let Ok(reading) = log::read(input, Audience::Anyone) else {
        return;
    };
    assert!(
        reading
            .findings
            .is_sorted_by_key(|finding| finding.severity),
        "the gravest come first"
    );
    for finding in &reading.findings {
        if let Some(line) = finding.log_line {
            assert!(line <= reading.lines, "a finding's line is in the log");
        }
    }

    // These only have to return without a panic.
    let text = String::from_utf8_lossy(input);
    log::missing_in(&text, log::Needed::AtAnyTime, Audience::Anyone);
    log::missing_in_checked_input(&text, Audience::Anyone);
    source_error::diagnostic(&text);
    source_error::failed_check(&text);
    first_errors(&text);
}
