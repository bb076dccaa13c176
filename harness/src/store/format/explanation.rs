//! The stored form of what `samebits why` found when it traced a case's difference or failure to a
//! compiler pass, a reduced input and a line of the compiler's source.
//!
//! The fields are documented on `Explanation`, `Sign` (the first symptom), `Reduction` and
//! `SourceLine` in `model::record`.

use serde::{Deserialize, Serialize};

use super::excerpt::Excerpt;
use crate::model::kind::Kind;
use crate::model::record::{self, Mistake};

/// A question without an answer is written as null or as an empty list, and not left out.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Explanation {
    kind: Option<Kind>,
    sides: Vec<String>,
    step: Option<String>,
    pass: Option<String>,
    course: Vec<String>,
    first: Option<Sign>,
    reduced: Option<String>,
    reduction: Option<Reduction>,
    command: Option<String>,
    source: Option<SourceLine>,
    upstream: Option<bool>,
    patch: Option<String>,
    notes: Vec<String>,
}

impl From<&record::Explanation> for Explanation {
    fn from(explanation: &record::Explanation) -> Self {
        let record::Explanation {
            kind,
            sides,
            step,
            pass,
            course,
            first,
            reduced,
            reduction,
            command,
            source,
            upstream,
            patch,
            notes,
        } = explanation;
        Self {
            kind: *kind,
            sides: sides.clone(),
            step: step.clone(),
            pass: pass.clone(),
            course: course.clone(),
            first: first.as_ref().map(Into::into),
            reduced: reduced.clone(),
            reduction: reduction.as_ref().map(Into::into),
            command: command.clone(),
            source: source.as_ref().map(Into::into),
            upstream: *upstream,
            patch: patch.clone(),
            notes: notes.clone(),
        }
    }
}

impl From<Explanation> for record::Explanation {
    fn from(stored: Explanation) -> Self {
        let Explanation {
            kind,
            sides,
            step,
            pass,
            course,
            first,
            reduced,
            reduction,
            command,
            source,
            upstream,
            patch,
            notes,
        } = stored;
        Self {
            kind,
            sides,
            step,
            pass,
            course,
            first: first.map(Into::into),
            reduced,
            reduction: reduction.map(Into::into),
            command,
            source: source.map(Into::into),
            upstream,
            patch,
            notes,
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Sign {
    kind: Kind,
    message: String,
    excerpt: Option<Excerpt>,
    output: Vec<String>,
}

impl From<&record::Sign> for Sign {
    fn from(sign: &record::Sign) -> Self {
        let record::Sign {
            kind,
            message,
            excerpt,
            output,
        } = sign;
        Self {
            kind: *kind,
            message: message.clone(),
            excerpt: excerpt.as_ref().map(Into::into),
            output: output.clone(),
        }
    }
}

impl From<Sign> for record::Sign {
    fn from(stored: Sign) -> Self {
        let Sign {
            kind,
            message,
            excerpt,
            output,
        } = stored;
        Self {
            kind,
            message,
            excerpt: excerpt.map(Into::into),
            output,
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Reduction {
    from: usize,
    to: usize,
    unit: String,
    finished: bool,
}

impl From<&record::Reduction> for Reduction {
    fn from(reduction: &record::Reduction) -> Self {
        let record::Reduction {
            from,
            to,
            unit,
            finished,
        } = reduction;
        Self {
            from: *from,
            to: *to,
            unit: unit.clone(),
            finished: *finished,
        }
    }
}

impl From<Reduction> for record::Reduction {
    fn from(stored: Reduction) -> Self {
        let Reduction {
            from,
            to,
            unit,
            finished,
        } = stored;
        Self {
            from,
            to,
            unit,
            finished,
        }
    }
}

#[derive(Serialize, Deserialize)]
struct SourceLine {
    file: String,
    line: u32,
    function: String,
    mistake: Mistake,
    #[serde(rename = "loop")]
    loop_line: Option<u32>,
    cause: String,
    fix: Option<String>,
    lines: Vec<(u32, String)>,
}

impl From<&record::SourceLine> for SourceLine {
    fn from(source: &record::SourceLine) -> Self {
        let record::SourceLine {
            file,
            line,
            function,
            mistake,
            loop_line,
            cause,
            fix,
            lines,
        } = source;
        Self {
            file: file.clone(),
            line: *line,
            function: function.clone(),
            mistake: *mistake,
            loop_line: *loop_line,
            cause: cause.clone(),
            fix: fix.clone(),
            lines: lines.clone(),
        }
    }
}

impl From<SourceLine> for record::SourceLine {
    fn from(stored: SourceLine) -> Self {
        let SourceLine {
            file,
            line,
            function,
            mistake,
            loop_line,
            cause,
            fix,
            lines,
        } = stored;
        Self {
            file,
            line,
            function,
            mistake,
            loop_line,
            cause,
            fix,
            lines,
        }
    }
}
