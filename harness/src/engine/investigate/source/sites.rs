//! The scan's sites that could cause a difference in order, and which of them ran.

use super::project_code::ProjectCode;
use super::trace::{Frame, Hit, Trace};
use crate::engine::investigate::replayer::Replayer;
use crate::model::hazard::{Container, Detail, Hazard, KeyOrder, Level};
use crate::model::location::Location;
use crate::model::record::{Candidate, Mistake, SourceLine};

pub const ARGUMENTS_FIX: &str = "give each a statement of its own, and pass the variables";
pub const ORDER_OF_ARGUMENTS: &str = "\
C++ leaves their order open: GCC goes
right to left on x86_64, and left to right elsewhere, as clang does everywhere.";
const LOOP_FIX: &str = "\
use SetVector or MapVector, which keep the order of insertion, or sort by a key that
is no address, with stable_sort";
const SORT_FIX: &str = "sort by a key that is no address and cannot tie, or use stable_sort";
/// The debugger takes a moment for each.
const MOST_SITES: usize = 400;

pub struct Site {
    hazard: Hazard,
}

/// Those that fit what differs between the two sides, the likely ones first.
pub fn fitting(replayer: &Replayer<'_>, code: &ProjectCode<'_>) -> Vec<Site> {
    let is_one_program = replayer.symptom.is_instability();
    let has_one_compiler = replayer.has_one_compiler();
    let mut hazards = code
        .scan()
        .map(|scan| scan.outcome().hazards)
        .unwrap_or_default();
    hazards.retain(|hazard| match &hazard.detail {
        Detail::Arguments { .. } => replayer.evaluates_in_two_orders(),
        Detail::Iteration { container, .. } => {
            container.order != KeyOrder::ContentHash || !has_one_compiler
        }
        Detail::SortByAddress { .. } => is_one_program || !has_one_compiler,
        Detail::SortWithTies { .. } => !has_one_compiler,
        // One that `--shake` could hold still would have been found by varying it.
        Detail::Seed { .. } => is_one_program && replayer.symptom.variation().is_none(),
    });
    hazards.sort_by_key(|hazard| hazard.level != Level::Likely);
    hazards.truncate(MOST_SITES);
    hazards.into_iter().map(|hazard| Site { hazard }).collect()
}

impl Site {
    pub fn is_likely(&self) -> bool {
        self.hazard.level == Level::Likely
    }

    pub fn place(&self) -> Location {
        self.at(self.hazard.line)
    }

    fn at(&self, line: u32) -> Location {
        Location {
            file: self.hazard.file.clone(),
            line,
        }
    }

    /// Where the debugger has to stop, to see whether it runs.
    pub fn lines(&self) -> Vec<Location> {
        let mut lines: Vec<u32> = (self.hazard.line..=self.hazard.end_line).take(4).collect();
        if let Detail::Iteration { consequence, .. } = &self.hazard.detail {
            lines.push(consequence.line);
        }
        lines.into_iter().map(|line| self.at(line)).collect()
    }

    /// `is_wanted` picks the stacks that count, such as those inside a pass.
    pub fn has_run(
        &self,
        trace: &Trace,
        code: &ProjectCode<'_>,
        is_wanted: impl Fn(&[Frame]) -> bool,
    ) -> bool {
        let hits_at = |place: &Location| -> Vec<&Hit> {
            let is_there = |hit: &&Hit| {
                code.own_frames_and_main(&hit.stack)
                    .any(|own| own.place() == *place)
            };
            trace
                .hits
                .iter()
                .filter(is_there)
                .filter(|hit| is_wanted(&hit.stack))
                .collect()
        };
        // A loop's order cannot show unless it goes round twice.
        if let Detail::Iteration { consequence, .. } = &self.hazard.detail
            && consequence.is_repeated()
            && consequence.line != self.hazard.line
            && code.statement(&self.place()).contains(&consequence.line)
            && trace.could_stop_at(&self.at(consequence.line))
        {
            return hits_at(&self.at(consequence.line))
                .iter()
                .any(|hit| hit.count > 1);
        }
        self.lines().iter().any(|place| !hits_at(place).is_empty())
    }

    /// Whether it is a loop, and `frame` is inside it.
    pub fn is_loop_around(&self, frame: &Location, code: &ProjectCode<'_>) -> bool {
        matches!(self.hazard.detail, Detail::Iteration { .. })
            && frame.file == self.hazard.file
            && code.statement(&self.place()).contains(&frame.line)
    }

    pub fn candidate(&self) -> Candidate {
        Candidate {
            place: self.place(),
            function: self.hazard.function.clone(),
            reason: format!("it ran, and {}", self.mistake_in_words()),
        }
    }

    /// `evidence` is a sentence that says why this site is the one.
    pub fn source_line(&self, code: &ProjectCode<'_>, evidence: &str) -> SourceLine {
        let (mistake, fix) = match self.hazard.detail {
            Detail::Arguments { .. } => (Mistake::Arguments, ARGUMENTS_FIX),
            Detail::Iteration { .. } => (Mistake::Loop, LOOP_FIX),
            Detail::SortByAddress { .. } | Detail::SortWithTies { .. } => (Mistake::Sort, SORT_FIX),
            Detail::Seed { .. } => (Mistake::Random, "use a fixed seed, or one from an option"),
        };
        let cause = format!("{}.\n{evidence}", self.mistake_in_words());
        let mut source = code.source_line(&self.place(), &self.hazard.function, mistake, cause);
        source.fix = Some(fix.into());
        if let Detail::Iteration { container, .. } = &self.hazard.detail {
            source.loop_line = Some(self.hazard.line);
            source.declared.clone_from(&container.declared);
        }
        source
    }

    fn mistake_in_words(&self) -> String {
        match &self.hazard.detail {
            Detail::Arguments { callee, .. } => {
                format!("C++ leaves open which argument of `{callee}` takes effect first")
            }
            Detail::Iteration { container, .. } => iteration_in_words(container),
            Detail::SortByAddress { sequence } => format!("`{sequence}` is sorted by address"),
            Detail::SortWithTies { sequence, key } => {
                format!("`{sequence}` is sorted by `{key}`, which can tie")
            }
            Detail::Seed { generator, source } => {
                format!("`{generator}` is seeded from `{source}`")
            }
        }
    }
}

fn iteration_in_words(container: &Container) -> String {
    let declared = match &container.declared {
        Some(place) => format!(" (declared at {place})"),
        None => String::new(),
    };
    let order = if container.order == KeyOrder::Address {
        "addresses"
    } else {
        "hashes"
    };
    format!(
        "`{}`, a {}{declared}, is walked in the order of {order}",
        container.expression, container.template
    )
}
