//! Ways into the parsers for the fuzzers in `harness/fuzz`, each with what must hold of any input.
//! Nothing here is supported, and any release may change it.

use crate::analysis::compare::{classify, side_by_side};
use crate::analysis::diagnose::catalog::Audience;
use crate::analysis::diagnose::log;
use crate::model::kind::Kind;
use crate::model::policy::Declared;

/// `input` is two outputs with a NUL between them. Without one, the second is the first with two lines exchanged.
pub fn outputs(input: &[u8]) {
    let mut lines: Vec<&[u8]> = input.split_inclusive(|byte| *byte == b'\n').collect();
    if let Some(last) = lines.len().checked_sub(1).filter(|last| *last > 0) {
        lines.swap(input.len() % last, input.len() % last + 1);
    }
    let exchanged = lines.concat();
    let (left, right) = memchr::memchr(0, input).map_or((input, &exchanged[..]), |at| {
        (&input[..at], &input[at + 1..])
    });

    let differences = classify(left, right, &Declared::default());
    assert_eq!(
        differences.is_empty(),
        left == right,
        "only identical outputs have no difference"
    );
    let (left, right) = (
        String::from_utf8_lossy(left),
        String::from_utf8_lossy(right),
    );
    if differences
        .iter()
        .map(|each| each.kind)
        .all(Kind::is_equivalent)
    {
        let more = format!("{right}\n\"fuzz.extra\"(7) : () -> ();\n");
        let kinds = classify(left.as_bytes(), more.as_bytes(), &Declared::default());
        assert!(
            !kinds.iter().all(|each| each.kind.is_equivalent()),
            "an added op is never equivalent"
        );
    }
    let rows = side_by_side::rows(&left, &right);
    assert_eq!(
        rows.iter().filter(|row| row[0].is_some()).count(),
        left.split_terminator('\n').count()
    );
}

/// The same, and through the parser and the edits of the reducer.
pub fn mlir(input: &[u8]) {
    outputs(input);
    crate::engine::investigate::reduce_blindly(&String::from_utf8_lossy(input));
}

pub fn run_lines(input: &[u8]) {
    let Some(script) = crate::engine::cases::script_of_test(input) else {
        return;
    };
    assert!(
        script.lines.is_sorted_by_key(|line| line.number),
        "RUN lines keep their order"
    );
    assert!(
        script.lines.iter().all(|line| !line.command.contains('\0')),
        "no stand-in for `%%` is left"
    );
    assert!(
        script
            .lines
            .iter()
            .all(|line| !line.command.contains("$(hostile)"))
            || memchr::memmem::find(input, b"host").is_some()
    );
}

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
    assert!(
        reading
            .findings
            .iter()
            .all(|finding| finding.log_line.is_none_or(|line| line <= reading.lines))
    );
    let text = String::from_utf8_lossy(input);
    log::missing_in(&text, false, Audience::Anyone);
    log::missing_in_checked_input(&text, Audience::Anyone);
    crate::analysis::diagnose::source_error::diagnostic(&text);
    crate::analysis::diagnose::source_error::failed_check(&text);
    crate::analysis::diagnose::first_errors(&text);
}
