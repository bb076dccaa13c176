//! What samebits is doing, as events. They go to the sink that the command line installs.

use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;

pub enum Event<'a> {
    WaitingForLock {
        what: &'a str,
    },
    /// A step that the result does not depend on failed, and the work goes on.
    Skipped {
        step: OptionalStep,
        error: &'a anyhow::Error,
    },
    Prepare(Prepare<'a>),
    Run(Run<'a>),
    Why(Why<'a>),
    HistoryBranchAbsent {
        branch: &'a str,
    },
    HistoryPushRetried,
}

#[derive(Clone, Copy)]
pub enum OptionalStep {
    InstallCompilersForWarmStarts,
    InstallDebugger,
    Investigate,
    RememberFailures,
    AddToHistory,
}

/// On the way from a configuration to tools that start.
pub enum Prepare<'a> {
    InstallingPackages {
        packages: &'a [&'a str],
    },
    InstallingImage {
        image: &'a str,
    },
    InstallingRustTarget {
        triple: &'a str,
    },
    RustTargetNotInstalled {
        log: &'a Path,
    },
    FetchingSysroot {
        architecture: &'a str,
        packages: &'a [String],
    },
    FetchingRust {
        version: &'a str,
        architectures: &'a [String],
    },
    BuildingLlvm {
        target: &'a str,
    },
    Building {
        target: &'a str,
    },
    Built {
        target: &'a str,
        took: Duration,
    },
    BuildIsFresh {
        target: &'a str,
    },
    Archived {
        file: &'a Path,
    },
    /// Reported at once, because the other targets may take minutes yet.
    Problem {
        message: &'a str,
        targets: &'a [String],
    },
}

/// While cases run, and while their results are recorded or merged.
pub enum Run<'a> {
    Started {
        cases: usize,
        targets: usize,
    },
    /// A job is one case on one target. Each round of reruns adds more.
    JobsPlanned {
        jobs: usize,
    },
    /// `failure` is the name of the result, for a failure that has not been reported before.
    JobFinished {
        case: &'a str,
        target: &'a str,
        failure: Option<&'a str>,
    },
    JobsEnded,
    Cold(ColdStart<'a>),
    /// `checked` of the `warm` results were run again in new processes, to confirm them.
    WarmResultsChecked {
        checked: usize,
        warm: usize,
    },
    Recorded {
        folder: &'a Path,
        took: Duration,
    },
    Merged {
        merged: usize,
        given: usize,
        folder: &'a Path,
    },
}

/// Why tools start in a new process each time, and not in a reused one (a warm server).
pub enum ColdStart<'a> {
    /// `--repeat` and `--shake` ask what new processes do.
    RepeatOrShake,
    /// The process that owns the warm servers did not start.
    NoPool {
        error: &'a anyhow::Error,
    },
    Tools {
        tools: &'a [&'a str],
        targets: &'a [&'a str],
        reason: &'a str,
    },
    Tool {
        tool: &'a str,
        reason: &'a str,
    },
    /// Some steps have limits, signals or loader variables that a server cannot take on.
    StepsWithOwnSettings,
}

/// While `samebits why` looks for the cause of a difference.
pub enum Why<'a> {
    Started {
        case: &'a str,
    },
    Tracing {
        passes: usize,
        tool: &'a str,
        sides: &'a [String],
    },
    /// `unit` is what `size` counts: `op` or `line`.
    Reducing {
        size: usize,
        unit: &'a str,
    },
    Reduced {
        size: usize,
        unit: &'a str,
        attempts: usize,
    },
    Debugging {
        tool: &'a str,
        target: &'a str,
    },
    CheckingPatch {
        file: &'a str,
        line: u32,
    },
    /// `left` of the `causes` were not investigated.
    OutOfTime {
        left: usize,
        causes: usize,
    },
}

impl<'a> From<Prepare<'a>> for Event<'a> {
    fn from(event: Prepare<'a>) -> Self {
        Self::Prepare(event)
    }
}

impl<'a> From<Run<'a>> for Event<'a> {
    fn from(event: Run<'a>) -> Self {
        Self::Run(event)
    }
}

impl<'a> From<Why<'a>> for Event<'a> {
    fn from(event: Why<'a>) -> Self {
        Self::Why(event)
    }
}

pub trait Sink: Send + Sync {
    fn receive(&self, event: Event<'_>);
}

static SINK: OnceLock<Box<dyn Sink>> = OnceLock::new();

/// The first sink stays for the life of the process. Without one, events are dropped.
pub fn send_to(sink: impl Sink + 'static) {
    SINK.get_or_init(|| Box::new(sink));
}

pub fn report<'a>(event: impl Into<Event<'a>>) {
    if let Some(sink) = SINK.get() {
        sink.receive(event.into());
    }
}

/// The value of an optional step. If it failed, that is reported and the work goes on.
pub fn carry_on<T>(step: OptionalStep, result: anyhow::Result<T>) -> Option<T> {
    if let Err(error) = &result {
        report(Event::Skipped { step, error });
    }
    result.ok()
}
