//! The unit of work, one run of one case on one target, and the ways in which runs can vary.
//!
//! The variations tell a tool that is flaky on one target from a real difference between targets.

use std::time::Duration;

use crate::model::record::Variation;

/// One case on one target, as indexes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cell {
    pub case: usize,
    pub target: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Job {
    /// An index into the executor's cases.
    pub case: usize,
    /// An index into the executor's targets.
    pub target: usize,
    pub trial: Trial,
    /// The earliest time at which it may start, counted from the start of the run.
    pub(super) not_before: Option<Duration>,
    /// For an audit, which checks a warm run with a cold one: the time that it gets, even if the
    /// case's limit is shorter.
    pub(super) audit_limit: Option<Duration>,
    /// How often it has had to give way to another case, over files that both write.
    pub(super) restarts: u8,
}

impl Job {
    pub(super) fn new(case: usize, target: usize, trial: Trial) -> Self {
        Self {
            case,
            target,
            trial,
            not_before: None,
            audit_limit: None,
            restarts: 0,
        }
    }

    pub(super) fn cell(self) -> Cell {
        Cell {
            case: self.case,
            target: self.target,
        }
    }
}

/// How a case is run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trial {
    /// It may start warm, that is, in a process that has run the tool before.
    First,
    /// In place of `First`: the result of an earlier command, with nothing run.
    Reused,
    /// In a new process, to replace a first run that was warm. With `is_repeat`, it also serves as
    /// the repeat that confirms a finding.
    Cold { is_repeat: bool },
    /// A plain repeat.
    Again,
    /// A repeat of a cold native run, which may start warm.
    WarmAgain,
    /// A repeat with the allocator tuned to give other addresses.
    MovedHeap,
    /// A repeat with the stack and the libraries moved by this many pages.
    Shifted(u8),
    /// For `--shake`: the clock, addresses, random bytes and so on are fixed, and at most one of
    /// them is varied.
    Shaken(Variation),
    /// As `Shaken(HeapLayout)`, with one of many further layouts.
    Layout(u8),
}

/// How a job's outcome is used in its case's record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The outcome that is reported. It replaces any earlier one.
    First,
    /// An outcome that is only compared with the reported one.
    Rerun,
    /// A warm repeat that did not agree. The warm start may be to blame, so further runs decide.
    Withheld,
    /// A warm repeat that differs from the withheld one, which clears the warm start. Both are reruns.
    RerunWithWithheld,
}

/// Which runs the user asked for. Outcomes may call for more.
#[derive(Clone, Copy, Default)]
pub struct Repeats {
    /// How often each case runs on every target. Without it, twice natively and once emulated.
    pub count: Option<usize>,
    /// So many more runs of each case on every target, without a pause between them.
    pub extra: usize,
    /// Also run every `Trial::Shaken`.
    pub shake: bool,
    /// No run starts warm.
    pub is_cold: bool,
    /// No result of an earlier command is reused.
    pub is_fresh: bool,
}

impl Repeats {
    /// `--repeat` and `--shake` ask what fresh processes do, so they start cold too.
    pub fn may_start_warm(self) -> bool {
        !self.is_cold && !self.shake && self.count.is_none_or(|count| count == 1)
    }

    /// Whoever asks for more runs than usual wants to see them made.
    pub fn may_reuse(self) -> bool {
        !self.is_fresh && !self.shake && self.extra == 0 && self.times(true) == 1
    }

    /// How often each case runs on a target.
    pub fn times(self, is_emulated: bool) -> usize {
        self.count.unwrap_or(if is_emulated { 1 } else { 2 })
    }
}
