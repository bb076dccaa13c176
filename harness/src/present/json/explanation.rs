//! The JSON of what `samebits why` found. That command traces a difference or a failure in one test
//! case to a compiler pass, a small input and a line of the compiler's source.
//!
//! docs/why.md describes the document, under "JSON".

use serde::Serialize;

use super::excerpt::ExcerptJson;
use crate::model::kind::Kind;
use crate::model::location::Location;
use crate::model::record::{
    Candidate, Explanation, Mistake, ProvedFix, Reduction, Sign, SourceLine, Variation,
};

/// A field is null or empty if `why` has no answer for it. The default, with no answers at all, is
/// what `why --json` prints if it investigated nothing, so that its keys are always the same.
#[derive(Default, Serialize)]
pub struct ExplanationJson<'a> {
    /// The kind of the finding that is explained; null for a difference that a later pass hides.
    kind: Option<Kind>,
    /// Labels of the two runs that were compared, usually their targets, or the target that fails.
    sides: &'a [String],
    /// The command in which the difference or failure shows.
    step: Option<&'a str>,
    /// The compiler pass in which it starts.
    pass: Option<&'a str>,
    /// Phrases that say where it starts, and what later passes make of it.
    course: &'a [String],
    /// What is seen at the point where it starts.
    first: Option<SignJson<'a>>,
    /// The text of the smallest input found that still shows it.
    reduced: Option<&'a str>,
    reduction: Option<ReductionJson<'a>>,
    /// The command that shows it on that input.
    command: Option<&'a str>,
    /// For an unstable case: the one thing that changes its output.
    varies_with: Option<Variation>,
    /// It is stable with one thread, and two runs with several differ.
    race: bool,
    source: Option<SourceLineJson<'a>>,
    /// Lines that may be at fault, and were not proved to be.
    candidates: Vec<CandidateJson<'a>>,
    /// With `--fix`: a patch to the compiler, with which the finding is gone.
    fix: Option<FixJson<'a>>,
    /// Whether the stock `mlir-opt` shows it too, so that the bug is LLVM's and not the project's.
    upstream: Option<bool>,
    /// A unified diff that lets the test's CHECK lines match in either order.
    patch: Option<&'a str>,
    /// Remarks, such as why an answer is missing.
    notes: &'a [String],
}

/// A symptom: a difference or a failure, as one run of the command showed it.
#[derive(Serialize)]
struct SignJson<'a> {
    kind: Kind,
    message: &'a str,
    /// For a difference: the lines that differ.
    excerpt: Option<ExcerptJson>,
    /// A crash's stack frames, or the lines under a diagnostic.
    output: &'a [String],
}

/// The input's size before (`from`) and after (`to`) it was reduced.
#[derive(Serialize)]
struct ReductionJson<'a> {
    from: usize,
    to: usize,
    /// What the sizes count: `op` or `line`.
    unit: &'a str,
    /// Nothing more could be taken away; otherwise time ran out.
    finished: bool,
}

/// The line of the compiler's source that is blamed.
#[derive(Serialize)]
struct SourceLineJson<'a> {
    /// Relative to the configuration's folder.
    file: &'a str,
    line: u32,
    function: &'a str,
    mistake: Mistake,
    /// For the mistake `loop`: the number of the loop's first line.
    #[serde(rename = "loop")]
    loop_line: Option<u32>,
    /// For the mistake `loop`: where its container is declared.
    declared: Option<PlaceJson<'a>>,
    /// The mistake, in words.
    cause: &'a str,
    fix: Option<&'a str>,
    /// The source around the line, as pairs of number and text.
    lines: &'a [(u32, String)],
}

#[derive(Serialize)]
struct PlaceJson<'a> {
    file: &'a str,
    line: u32,
}

#[derive(Serialize)]
struct CandidateJson<'a> {
    #[serde(flatten)]
    place: PlaceJson<'a>,
    function: &'a str,
    reason: &'a str,
}

#[derive(Serialize)]
struct FixJson<'a> {
    patch: &'a str,
    proved_on: &'a [String],
    /// The CHECK lines and goldens that have to change with it.
    changes: &'a [String],
    applied: bool,
}

impl<'a> From<&'a Explanation> for ExplanationJson<'a> {
    fn from(explanation: &'a Explanation) -> Self {
        Self {
            kind: explanation.kind,
            sides: &explanation.sides,
            step: explanation.step.as_deref(),
            pass: explanation.pass.as_deref(),
            course: &explanation.course,
            first: explanation.first.as_ref().map(SignJson::from),
            reduced: explanation.reduced.as_deref(),
            reduction: explanation.reduction.as_ref().map(ReductionJson::from),
            command: explanation.command.as_deref(),
            varies_with: explanation.varies_with,
            race: explanation.is_race,
            source: explanation.source.as_ref().map(SourceLineJson::from),
            candidates: explanation
                .candidates
                .iter()
                .map(CandidateJson::from)
                .collect(),
            fix: explanation.fix.as_ref().map(FixJson::from),
            upstream: explanation.upstream,
            patch: explanation.patch.as_deref(),
            notes: &explanation.notes,
        }
    }
}

impl<'a> From<&'a Sign> for SignJson<'a> {
    fn from(sign: &'a Sign) -> Self {
        Self {
            kind: sign.kind,
            message: &sign.message,
            excerpt: sign.excerpt.clone().map(ExcerptJson::from),
            output: &sign.output,
        }
    }
}

impl<'a> From<&'a Reduction> for ReductionJson<'a> {
    fn from(reduction: &'a Reduction) -> Self {
        Self {
            from: reduction.from,
            to: reduction.to,
            unit: &reduction.unit,
            finished: reduction.finished,
        }
    }
}

impl<'a> From<&'a SourceLine> for SourceLineJson<'a> {
    fn from(source: &'a SourceLine) -> Self {
        Self {
            file: &source.file,
            line: source.line,
            function: &source.function,
            mistake: source.mistake,
            loop_line: source.loop_line,
            declared: source.declared.as_ref().map(PlaceJson::from),
            cause: &source.cause,
            fix: source.fix.as_deref(),
            lines: &source.lines,
        }
    }
}

impl<'a> From<&'a Location> for PlaceJson<'a> {
    fn from(place: &'a Location) -> Self {
        Self {
            file: &place.file,
            line: place.line,
        }
    }
}

impl<'a> From<&'a Candidate> for CandidateJson<'a> {
    fn from(candidate: &'a Candidate) -> Self {
        Self {
            place: PlaceJson::from(&candidate.place),
            function: &candidate.function,
            reason: &candidate.reason,
        }
    }
}

impl<'a> From<&'a ProvedFix> for FixJson<'a> {
    fn from(fix: &'a ProvedFix) -> Self {
        Self {
            patch: &fix.patch,
            proved_on: &fix.proved_on,
            changes: &fix.changes,
            applied: fix.is_applied,
        }
    }
}
