//! What `samebits why` found when it traced a case's difference or failure to a compiler pass, a
//! reduced input and a line of the compiler's source. These are the types that `run.json` is
//! written from. They mirror `model::record`, so that a change there cannot alter the format
//! unnoticed.

use serde::{Deserialize, Serialize};

use super::excerpt::Excerpt;
use crate::model::kind::Kind;
use crate::model::location::Location;
use crate::model::record::{self, Mistake, Variation};

/// The fields of the first release are always written, and later ones only if they have a value.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Explanation {
    /// The kind of the finding. `None` for a difference that a later pass hides.
    kind: Option<Kind>,
    /// The two runs that were compared, usually by their targets, or the target that fails.
    sides: Vec<String>,
    /// The command in which the finding shows.
    step: Option<String>,
    pass: Option<String>,
    /// In words: where in that command it starts, and what later passes make of it.
    course: Vec<String>,
    /// The symptom at the point where it starts.
    first: Option<Sign>,
    /// The text of the smallest input that still shows it.
    reduced: Option<String>,
    reduction: Option<Reduction>,
    /// The command that shows it on that input.
    command: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    varies_with: Option<Variation>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_race: bool,
    source: Option<SourceLine>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    candidates: Vec<Candidate>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<ProvedFix>,
    /// Whether the stock `mlir-opt` shows it too.
    upstream: Option<bool>,
    /// A unified diff that lets the test's CHECK lines match in either order.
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
            varies_with,
            is_race,
            source,
            candidates,
            fix,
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
            varies_with: *varies_with,
            is_race: *is_race,
            source: source.as_ref().map(Into::into),
            candidates: candidates.iter().map(Into::into).collect(),
            fix: fix.as_ref().map(Into::into),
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
            varies_with,
            is_race,
            source,
            candidates,
            fix,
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
            varies_with,
            is_race,
            source: source.map(Into::into),
            candidates: candidates.into_iter().map(Into::into).collect(),
            fix: fix.map(Into::into),
            upstream,
            patch,
            notes,
        }
    }
}

/// A symptom: a difference, with its `excerpt` of differing lines, or a failure, with its `output`.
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

/// The input's size before and after it was reduced, in `unit`s: `op` or `line`.
#[derive(Serialize, Deserialize)]
struct Reduction {
    from: usize,
    to: usize,
    unit: String,
    /// Nothing more could be taken away; otherwise time ran out.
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
    /// What the blamed line does, such as creating ops in a loop whose order varies.
    mistake: Mistake,
    /// The first line of that loop.
    #[serde(rename = "loop")]
    loop_line: Option<u32>,
    /// The file and line that declare the loop's container.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    declared: Option<(String, u32)>,
    cause: String,
    fix: Option<String>,
    /// The lines around it, with their numbers.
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
            declared,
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
            declared: declared.clone().map(|Location { file, line }| (file, line)),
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
            declared,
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
            declared: declared.map(|(file, line)| Location { file, line }),
            cause,
            fix,
            lines,
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Candidate {
    file: String,
    line: u32,
    function: String,
    reason: String,
}

impl From<&record::Candidate> for Candidate {
    fn from(candidate: &record::Candidate) -> Self {
        let record::Candidate {
            place: Location { file, line },
            function,
            reason,
        } = candidate.clone();
        Self {
            file,
            line,
            function,
            reason,
        }
    }
}

impl From<Candidate> for record::Candidate {
    fn from(stored: Candidate) -> Self {
        let Candidate {
            file,
            line,
            function,
            reason,
        } = stored;
        Self {
            place: Location { file, line },
            function,
            reason,
        }
    }
}

#[derive(Serialize, Deserialize)]
struct ProvedFix {
    patch: String,
    proved_on: Vec<String>,
    changes: Vec<String>,
    is_applied: bool,
}

impl From<&record::ProvedFix> for ProvedFix {
    fn from(fix: &record::ProvedFix) -> Self {
        let record::ProvedFix {
            patch,
            proved_on,
            changes,
            is_applied,
        } = fix.clone();
        Self {
            patch,
            proved_on,
            changes,
            is_applied,
        }
    }
}

impl From<ProvedFix> for record::ProvedFix {
    fn from(stored: ProvedFix) -> Self {
        let ProvedFix {
            patch,
            proved_on,
            changes,
            is_applied,
        } = stored;
        Self {
            patch,
            proved_on,
            changes,
            is_applied,
        }
    }
}
