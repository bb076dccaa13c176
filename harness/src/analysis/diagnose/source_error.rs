//! Finds `FILE:LINE:COLUMN: error: …`, as compilers and FileCheck print it.
//!
//! The error becomes a `Failure` with a signature, by which the same error is recognised in other
//! cases and on smaller inputs.

use crate::base::text::shorten;
use crate::model::failure::{Clipped, Diagnostic, Failure, FailureMode, FailureSignature};
use crate::model::location::Location;

const LONGEST_TEXT: usize = 500;
const MOST_CONTEXT_LINES: usize = 8;
const LONGEST_CONTEXT_LINE: usize = 200;

/// A tool's first error.
pub fn diagnostic(stderr: &str) -> Option<Failure> {
    source_errors(stderr)
        .find(|error| !error.is_from_filecheck())
        .map(diagnostic_of)
}

fn diagnostic_of(error: SourceError<'_>) -> Failure {
    let text = Clipped::new(error.text, LONGEST_TEXT);
    // Without its numbers and `<…>` parameters, one error reads the same for different inputs.
    let pattern = pattern!(r"\d+|<[^']*>")
        .replace_all(&text.to_string(), "…")
        .into_owned();
    let diagnostic = Diagnostic {
        op: error.op(),
        // MLIR's verifier begins with `'dialect.name' op`.
        is_from_verifier: text.start.contains("' op "),
        text,
    };
    error.into_failure(
        FailureMode::Diagnostic(diagnostic),
        FailureSignature::DiagnosticPattern(pattern),
    )
}

/// FileCheck's first directive that did not hold.
pub fn failed_check(stderr: &str) -> Option<Failure> {
    let error = source_errors(stderr).find(SourceError::is_from_filecheck)?;
    let (directive, _) = error.text.split_once(':')?;
    // `CHECK-NEXT` has the prefix `CHECK`.
    let prefix = pattern!(r"(-(NEXT|SAME|DAG))?(\{LITERAL\})?$").replace(directive, "");
    let mode = FailureMode::FailedCheck {
        text: shorten(error.text, LONGEST_TEXT),
        prefix: prefix.into_owned(),
    };
    let signature = FailureSignature::CheckDirective(error.location.clone());
    Some(error.into_failure(mode, signature))
}

/// A directive that FileCheck could not use, which fails a test's check.
pub fn invalid_check(stderr: &str) -> Option<Failure> {
    let error = source_errors(stderr).find(SourceError::is_about_invalid_check)?;
    let text = shorten(error.text, LONGEST_TEXT);
    let signature = FailureSignature::CheckDirective(error.location.clone());
    Some(error.into_failure(FailureMode::InvalidCheck { text }, signature))
}

/// The same in a pipeline, where it is an error like any other command's.
pub fn invalid_check_as_diagnostic(stderr: &str) -> Option<Failure> {
    source_errors(stderr)
        .find(SourceError::is_about_invalid_check)
        .map(diagnostic_of)
}

struct SourceError<'a> {
    location: Location,
    text: &'a str,
    /// The source lines and notes under it.
    context: Vec<&'a str>,
}

fn source_errors(stderr: &str) -> impl Iterator<Item = SourceError<'_>> {
    // It captures the file, the line and the text. MLIR may write the place as
    // `loc("FILE":LINE:COLUMN)`.
    let error_line = pattern!(
        r#"^(?:within split at .*?#\d+: )?(?:loc\(")?(.+?)"?:(\d+)(?::\d+)?\)?: (?:fatal )?error: (.*)"#
    );
    let mut lines = stderr.lines();
    std::iter::from_fn(move || {
        let found = lines
            .by_ref()
            .filter(|line| line.contains("error: "))
            .find_map(|line| error_line.captures(line))?;
        let [file, line, text] = found.extract().1;
        let context = lines
            .clone()
            .take_while(|line| !line.is_empty() && !line.contains(" error: "))
            .take(MOST_CONTEXT_LINES)
            .collect();
        Some(SourceError {
            location: true_location(file, line.parse().unwrap_or(0)),
            text,
            context,
        })
    })
}

/// Under `--split-input-file`, MLIR names each chunk `within split at FILE:START offset `, and
/// counts its lines from 1.
fn true_location(file: &str, line: u32) -> Location {
    let (file, line) = match pattern!(r"^within split at (.+):(\d+) offset $").captures(file) {
        Some(chunk) => {
            let [file, start] = chunk.extract().1;
            let lines_before = start.parse::<u32>().unwrap_or(1).saturating_sub(1);
            (file, line.saturating_add(lines_before))
        }
        None => (file, line),
    };
    Location {
        // In recorded output, the project's folder is masked as `<root>`.
        file: file.trim_start_matches("<root>/").to_owned(),
        line,
    }
}

impl SourceError<'_> {
    fn is_about_invalid_check(&self) -> bool {
        let complaint = pattern!(concat!(
            r"^(undefined variable: |found (empty check|non-empty check|'[\w-]+:?' with)",
            r"|invalid (regex: |variable name|count in -COUNT|pseudo numeric|operand format",
            r"|(format specifier|matching constraint|name in string variable))",
            r"|Invalid substitution block|unsupported (-NOT combo|operation ')|empty variable name",
            r"|unable to (substitute variable|represent numeric value)|found start of regex string",
            r"|(numeric|string) variable (with name )?'.*' (already exists|defined earlier)",
            r"|missing (operand in expression|closing \x22\]\x22 for regex)|call to undefined function",
            r"|unexpected (characters at end of expression|characters after numeric|whitespace)",
            r"|implicit format conflict)",
        ));
        complaint.is_match(self.text)
    }

    fn is_from_filecheck(&self) -> bool {
        pattern!(
            r"^[\w-]+(\{LITERAL\})?: (expected string|excluded string|is not on|is on the same)"
        )
        .is_match(self.text)
    }

    /// The op that the error names, or else the one in the lines under it.
    fn op(&self) -> Option<String> {
        // `dialect.op`: in quotes, or else where an op stands in a line of IR.
        let quoted = pattern!(r#"['"`]([a-z_]\w*(?:\.\w+)+)['"`]"#);
        let in_source = pattern!(r#"(?:^\s*|= |operation: )"?([a-z_]\w*(?:\.\w+)+)(?:["\s(<]|$)"#);
        let found = quoted.captures(self.text).or_else(|| {
            self.context
                .iter()
                .find_map(|line| in_source.captures(line))
        })?;
        Some(found[1].to_owned())
    }

    fn into_failure(self, mode: FailureMode, signature: FailureSignature) -> Failure {
        Failure {
            mode,
            signature: Some(signature),
            location: Some(self.location),
            output: self
                .context
                .into_iter()
                .map(|line| shorten(line, LONGEST_CONTEXT_LINE))
                .collect(),
        }
    }
}
