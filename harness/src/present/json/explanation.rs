//! The JSON of what `why` found.

use serde::Serialize;

use super::excerpt::ExcerptJson;
use crate::model::kind::Kind;
use crate::model::record::{Explanation, Mistake, Reduction, Sign, SourceLine};

#[derive(Default, Serialize)]
pub struct ExplanationJson<'a> {
    kind: Option<Kind>,
    sides: &'a [String],
    step: Option<&'a str>,
    pass: Option<&'a str>,
    course: &'a [String],
    first: Option<SignJson<'a>>,
    reduced: Option<&'a str>,
    reduction: Option<ReductionJson<'a>>,
    command: Option<&'a str>,
    source: Option<SourceLineJson<'a>>,
    upstream: Option<bool>,
    patch: Option<&'a str>,
    notes: &'a [String],
}

#[derive(Serialize)]
struct SignJson<'a> {
    kind: Kind,
    message: &'a str,
    excerpt: Option<ExcerptJson>,
    output: &'a [String],
}

#[derive(Serialize)]
struct ReductionJson<'a> {
    from: usize,
    to: usize,
    unit: &'a str,
    finished: bool,
}

#[derive(Serialize)]
struct SourceLineJson<'a> {
    file: &'a str,
    line: u32,
    function: &'a str,
    mistake: Mistake,
    #[serde(rename = "loop")]
    loop_line: Option<u32>,
    cause: &'a str,
    fix: Option<&'a str>,
    lines: &'a [(u32, String)],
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
            source: explanation.source.as_ref().map(SourceLineJson::from),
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
            cause: &source.cause,
            fix: source.fix.as_deref(),
            lines: &source.lines,
        }
    }
}
