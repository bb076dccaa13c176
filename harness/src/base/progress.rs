//! What samebits is doing, as events, so that the code that does the work neither words nor prints
//! progress. They go to the sink that the command line installs.
//!
//! A target is one way to build and run the tools under test, such as for s390x under QEMU. A case
//! is one test, or one command over one input. A warm start reuses a process (a server) in which
//! QEMU has already translated the tool; a cold start makes a new one.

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
    Bisect(Bisect<'a>),
    /// The git branch that stores past runs does not exist, so there was nothing to pull.
    HistoryBranchAbsent {
        branch: &'a str,
    },
    /// A push to that branch failed, and is tried again.
    HistoryPushRetried,
}

#[derive(Clone, Copy)]
pub enum OptionalStep {
    InstallCompilersForWarmStarts,
    InstallCcache,
    InstallDebugger,
    InstallInContainer,
    RemoveImage,
    /// Learning from the project's `.td` files which of its ops may move.
    ReadOpDefinitions,
    /// Looking for the causes of differences, as `samebits why` does.
    Investigate,
    /// Saving which cases failed, for a later `--failed` or `accept`.
    RememberFailures,
    AddToHistory,
    /// Asking the history which cases are flaky.
    ReadHistory,
    OpenEarlierResults,
    KeepResults,
    RecordBisection,
}

/// On the way from a configuration to tools that start.
pub enum Prepare<'a> {
    InstallingPackages {
        packages: &'a [&'a str],
    },
    /// Pulling a container image.
    InstallingImage {
        image: &'a str,
    },
    /// Keeping a container's packages for later commands.
    SavingImage {
        image: &'a str,
    },
    EnteringContainer {
        image: &'a str,
        engine: &'a str,
    },
    /// No container is started, because this system is the Debian `release` that `image` names, or
    /// may be that very image.
    StandingInForImage {
        image: &'a str,
        release: u32,
        is_known_to_match: bool,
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
    /// Asking apt's sources which targets have this major version.
    LookingUpLlvm {
        version: u32,
    },
    FetchingRust {
        version: &'a str,
        architectures: &'a [String],
    },
    BuildingLlvm {
        name: &'a str,
    },
    BuiltLlvm {
        name: &'a str,
        took: Duration,
    },
    Building {
        target: &'a str,
    },
    Built {
        target: &'a str,
        took: Duration,
    },
    /// The cached build is up to date, so nothing is built.
    BuildIsFresh {
        target: &'a str,
    },
    Archived {
        file: &'a Path,
    },
    /// An error was found in preparing `targets`. It is reported at once, because the other
    /// targets may take minutes yet.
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
    /// `failure` is the name of the result, such as `fail`, for a failure that has not been
    /// reported before.
    JobFinished {
        case: &'a str,
        target: &'a str,
        failure: Option<&'a str>,
    },
    JobsEnded,
    /// The history knows so many of the cases as flaky.
    FlakyCasesRepeated {
        cases: usize,
        times: usize,
    },
    Cold(ColdStart<'a>),
    /// `--shake` cannot hold the addresses outside the heap still on `target`.
    AddressesMove {
        target: &'a str,
    },
    /// `checked` of the `warm` results were run again in new processes, to confirm them.
    WarmResultsChecked {
        checked: usize,
        warm: usize,
    },
    /// So many emulated results were taken from earlier runs.
    Reused {
        results: usize,
    },
    Recorded {
        folder: &'a Path,
        took: Duration,
    },
    /// `merged` of the `given` partial runs were joined into one run in `folder`.
    Merged {
        merged: usize,
        given: usize,
        folder: &'a Path,
    },
}

/// Why tools start cold.
pub enum ColdStart<'a> {
    /// `--repeat` and `--shake` (which varies the heap's layout, the clock and so on) test whether
    /// new processes agree, so they cannot reuse one.
    RepeatOrShake,
    /// The process that owns the warm servers did not start.
    NoPool { error: &'a anyhow::Error },
    /// Known before any case runs: these tools cannot start warm on these targets.
    Tools {
        tools: &'a [&'a str],
        targets: &'a [&'a str],
        reason: &'a str,
    },
    /// Found while cases ran: this tool could not start warm.
    Tool { tool: &'a str, reason: &'a str },
    /// Found while cases ran: some steps (single starts of a tool) could not start warm.
    Steps { reason: &'a str },
}

/// While `samebits why` looks for the cause of a difference.
pub enum Why<'a> {
    Started {
        case: &'a str,
    },
    /// Running ever longer prefixes of the tool's passes, to find where the outputs diverge.
    /// `sides` labels the two targets or runs that differ.
    Tracing {
        passes: usize,
        tool: &'a str,
        sides: &'a [String],
    },
    /// Shrinking the input while the difference stays. `unit` is what `size` counts: `op` or
    /// `line`.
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
    /// Compiling these files again, to see their functions' arguments.
    Recompiling {
        files: &'a [String],
    },
    /// Building a copy of the project with a patch to this file, and running its cases.
    ProvingFix {
        file: &'a str,
    },
    /// Trying on every target a patch that turns the failed CHECK at this line into CHECK-DAG.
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

/// While `samebits bisect` tries commits.
pub enum Bisect<'a> {
    /// `suspects` commits may still be the first bad one.
    Trying {
        commit: &'a str,
        subject: &'a str,
        suspects: usize,
    },
    /// `runs` is how often the case runs at each commit, if it is unstable.
    Seeking {
        kind: &'a str,
        targets: &'a [String],
        runs: Option<usize>,
    },
    Good,
    Bad,
    Skipped {
        reason: &'a str,
    },
}

impl<'a> From<Bisect<'a>> for Event<'a> {
    fn from(event: Bisect<'a>) -> Self {
        Self::Bisect(event)
    }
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
