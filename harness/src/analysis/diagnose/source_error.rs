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
    let error = source_errors(stderr).find(|error| !error.is_from_filecheck())?;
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
    Some(error.into_failure(
        FailureMode::Diagnostic(diagnostic),
        FailureSignature::DiagnosticPattern(pattern),
    ))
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

struct SourceError<'a> {
    location: Location,
    text: &'a str,
    /// The source lines and notes under it.
    context: Vec<&'a str>,
}

fn source_errors(stderr: &str) -> impl Iterator<Item = SourceError<'_>> {
    // It captures the file, the line and the text. MLIR may write the place as
    // `loc("FILE":LINE:COLUMN)`, and with `--split-input-file` adds `within split at …` and an
    // offset.
    let error_line = pattern!(
        r#"^(?:within split at .*?#\d+: )?(?:loc\(")?(.+?)"?:(\d+)(?::\d+)?\)?(?: offset :\d+:\d+)?: (?:fatal )?error: (.*)"#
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
        // In recorded output, the project's folder is masked as `<root>`.
        let location = Location {
            file: file.trim_start_matches("<root>/").to_owned(),
            line: line.parse().unwrap_or(0),
        };
        Some(SourceError {
            location,
            text,
            context,
        })
    })
}

impl SourceError<'_> {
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
