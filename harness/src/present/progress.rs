//! Shows progress on standard error: a bar on a terminal, plain lines elsewhere.
//!
//! Other layers report typed events through `base::progress`, and this file words them.
//!
//! A *warm* start of a tool reuses a process in which QEMU has already translated the tool's code.
//! A *cold* start is a fresh process, which is slower.

use std::io::IsTerminal;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};

use crate::base::progress::{Bisect, ColdStart, Event, OptionalStep, Prepare, Run, Sink, Why};
use crate::base::system::streams::write_error_line;
use crate::base::text::{command_line, count, list, printable};

const VERB: Style = AnsiColor::Cyan.on_default().bold();
const BAR: &str = "{prefix:>10.cyan.bold} [{bar:30}] {pos}/{len}, {eta} left {wide_msg}";
/// Without a terminal, a line this often shows that the run is alive.
const LINE_INTERVAL: Duration = Duration::from_secs(15);

/// Writes one line in Cargo's style: a right-aligned verb, then the rest.
pub fn announce(verb: &str, what: &str) {
    write_error_line(&format!(
        "{VERB}{verb:>10}{VERB:#} {}",
        printable(what.trim_end())
    ));
}

/// The sink for progress events.
#[derive(Default)]
pub struct StandardError {
    /// `Some` while jobs run. A job is one run of a case on a target.
    bar: Mutex<Option<JobBar>>,
}

impl Sink for StandardError {
    fn receive(&self, event: Event<'_>) {
        match event {
            Event::WaitingForLock { what } => {
                announce("Waiting", &format!("for {what}, which is in use"))
            }
            Event::Skipped { step, error } => announce(
                "Note",
                &format!("{}: {error:#}", consequence_of_skipping(step)),
            ),
            Event::Prepare(event) => show_preparation(event),
            Event::Run(event) => self.show_run(event),
            Event::Why(event) => show_investigation(event),
            Event::Bisect(event) => show_bisection(event),
            Event::HistoryBranchAbsent { branch } => {
                announce("Note", &format!("the repository has no {branch}"))
            }
            Event::HistoryPushRetried => {
                announce("Retrying", "the branch has moved, or did not take the push")
            }
        }
    }
}

impl StandardError {
    fn bar(&self) -> MutexGuard<'_, Option<JobBar>> {
        self.bar.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn show_run(&self, event: Run<'_>) {
        match event {
            Run::Started { cases, targets } => announce(
                "Running",
                &format!("{} on {}", count(cases, "case"), count(targets, "target")),
            ),
            Run::JobsPlanned { jobs } => self.bar().get_or_insert_with(JobBar::new).add(jobs),
            Run::JobFinished {
                case,
                target,
                failure,
            } => {
                if let Some(bar) = self.bar().as_mut() {
                    bar.finish_one(case, target, failure);
                }
            }
            Run::JobsEnded => *self.bar() = None,
            Run::Cold(reason) => announce("Cold", &why_cold(reason)),
            Run::FlakyCasesRepeated { cases, times } => announce(
                "Repeating",
                &format!(
                    "{} that the history knows as flaky, {times} times",
                    count(cases, "case")
                ),
            ),
            Run::AddressesMove { target } => announce(
                "Note",
                &format!(
                    "on {target}, --shake holds the heap still, but this system keeps randomising \
                     the addresses of programs and stacks"
                ),
            ),
            Run::WarmResultsChecked { checked, warm } => {
                let warm = count(warm, "warm result");
                let them = if checked == 1 { "it" } else { "them" };
                announce(
                    "Checked",
                    &format!("{checked} of {warm} by running {them} cold"),
                );
            }
            Run::Reused { results } => {
                let results = count(results, "emulated result");
                announce(
                    "Reused",
                    &format!("{results} whose inputs have not changed; --fresh runs everything"),
                );
            }
            Run::Recorded { folder, took } => {
                let seconds = took.as_secs_f64();
                announce(
                    "Recorded",
                    &format!("{} in {seconds:.1} s", folder.display()),
                );
            }
            Run::Merged {
                merged,
                given,
                folder,
            } => {
                let given = count(given, "run");
                announce(
                    "Merged",
                    &format!("{merged} of {given} into {}", folder.display()),
                );
            }
        }
    }
}

fn consequence_of_skipping(step: OptionalStep) -> &'static str {
    match step {
        OptionalStep::InstallCompilersForWarmStarts => {
            "going on without the compilers for warm starts"
        }
        OptionalStep::InstallCcache => "going on without ccache",
        OptionalStep::InstallDebugger => "going on without a debugger",
        OptionalStep::InstallInContainer => "nothing was installed",
        OptionalStep::RemoveImage => "an image is left",
        OptionalStep::ReadOpDefinitions => "some of the project's own ops stay unknown",
        OptionalStep::Investigate => "nothing was investigated",
        OptionalStep::RememberFailures => "--failed and `accept` will not know of this run",
        OptionalStep::AddToHistory => "the run is not in the history",
        OptionalStep::ReadHistory => "flaky cases get no extra runs",
        OptionalStep::OpenEarlierResults => "no result is reused",
        OptionalStep::KeepResults => "a later run cannot reuse these results",
        OptionalStep::RecordBisection => "the answer is not in the history",
    }
}

fn show_preparation(event: Prepare<'_>) {
    let (verb, what) = match event {
        Prepare::InstallingPackages { packages } => ("Installing", command_line(packages)),
        Prepare::InstallingImage { image } => ("Installing", format!("the image {image}")),
        Prepare::SavingImage { image } => ("Saving", format!("the packages as {image}")),
        Prepare::EnteringContainer { image, engine } => {
            ("Entering", format!("{image} with {engine}"))
        }
        Prepare::StandingInForImage {
            image,
            release,
            is_known_to_match: true,
        } => (
            "Note",
            format!("this is Debian {release} already, so {image} is not started"),
        ),
        Prepare::StandingInForImage { image, release, .. } => (
            "Warning",
            format!("{image} is not started: this container of Debian {release} is taken to be it"),
        ),
        Prepare::InstallingRustTarget { triple } => (
            "Installing",
            format!("Rust's standard library for {triple}"),
        ),
        Prepare::RustTargetNotInstalled { log } => (
            "Note",
            format!("rustup could not install it, as {} tells", log.display()),
        ),
        Prepare::FetchingSysroot {
            architecture,
            packages,
        } => (
            "Fetching",
            format!("the {architecture} sysroot: {}", packages.join(" ")),
        ),
        Prepare::LookingUpLlvm { version } => {
            ("Checking", format!("which targets have LLVM {version}"))
        }
        Prepare::FetchingRust {
            version,
            architectures,
        } => (
            "Fetching",
            format!("Debian's Rust {version} for {}", list(architectures)),
        ),
        Prepare::BuildingLlvm { name } => ("Building", name.to_string()),
        Prepare::BuiltLlvm { name, took } => {
            ("Built", format!("{name} in {:.0} s", took.as_secs_f64()))
        }
        Prepare::Building { target } => ("Building", format!("for {target}")),
        Prepare::Built { target, took } => (
            "Built",
            format!("for {target} in {:.0} s", took.as_secs_f64()),
        ),
        Prepare::BuildIsFresh { target } => ("Fresh", format!("the {target} build is up to date")),
        Prepare::Archived { file } => ("Archived", file.display().to_string()),
        Prepare::Problem {
            message,
            targets: [],
        } => ("Problem", message.to_owned()),
        Prepare::Problem { message, targets } => {
            ("Problem", format!("{message} ({})", list(targets)))
        }
    };
    announce(verb, &what);
}

/// Which tools start as fresh processes, in place of running in a warm server, and why.
fn why_cold(reason: ColdStart<'_>) -> String {
    match reason {
        ColdStart::RepeatOrShake => {
            "every tool: --repeat and --shake ask what fresh processes do".into()
        }
        ColdStart::NoPool { error } => format!("every tool: {error:#}"),
        ColdStart::Tools {
            tools,
            targets,
            reason,
        } => {
            let tools = list(tools.iter().map(|tool| format!("`{tool}`")));
            format!("{tools} on {}: {reason}", list(targets))
        }
        ColdStart::Tool { tool, reason } => format!("`{tool}`: {reason}"),
        ColdStart::Steps { reason } => format!("some steps: {reason}"),
    }
}

fn show_bisection(event: Bisect<'_>) {
    match event {
        Bisect::Trying {
            commit,
            subject,
            suspects,
        } => {
            announce(
                "Trying",
                &format!(
                    "{commit:.7} ({subject}); {} left",
                    count(suspects, "commit")
                ),
            );
        }
        Bisect::Seeking {
            kind,
            targets,
            runs,
        } => {
            let runs = runs.map_or(String::new(), |runs| {
                format!(", with {runs} runs at each commit")
            });
            announce("Seeking", &format!("`{kind}` on {}{runs}", list(targets)));
        }
        Bisect::Good => announce("Good", "it does not have the finding"),
        Bisect::Bad => announce("Bad", "it has the finding"),
        Bisect::Skipped { reason } => announce("Skipped", reason),
    }
}

/// The progress of `samebits why`, which traces a finding to a pass and a source line.
fn show_investigation(event: Why<'_>) {
    let (verb, what) = match event {
        Why::Started { case } => ("Asking", format!("why: {case}")),
        Why::Tracing {
            passes,
            tool,
            sides,
        } => {
            let noun = if passes == 1 { "pass" } else { "passes" };
            (
                "Tracing",
                format!("{passes} {noun} of `{tool}` on {}", list(sides)),
            )
        }
        Why::Reducing { size, unit } => ("Reducing", count(size, unit)),
        Why::Reduced {
            size,
            unit,
            attempts,
        } => (
            "Reducing",
            format!("{} after {}", count(size, unit), count(attempts, "attempt")),
        ),
        Why::Debugging { tool, target } => ("Debugging", format!("`{tool}` on {target}")),
        Why::Recompiling { files } => (
            "Compiling",
            format!("{} with full debug information", list(files)),
        ),
        Why::ProvingFix { file } => (
            "Proving",
            format!("a patch to {file}, in a copy of the project"),
        ),
        Why::CheckingPatch { file, line } => (
            "Checking",
            format!("CHECK-DAG for {file}:{line} on every target"),
        ),
        Why::OutOfTime { left, causes } => (
            "Note",
            format!("{left} of {causes} causes were not investigated"),
        ),
    };
    announce(verb, &what);
}

struct JobBar {
    /// Hidden where there is no terminal; it still keeps the count and the estimate.
    bar: ProgressBar,
    last_line: Instant,
}

impl JobBar {
    fn new() -> Self {
        let bar = if std::io::stderr().is_terminal() {
            ProgressBar::new(0)
        } else {
            ProgressBar::hidden()
        };
        if let Ok(style) = ProgressStyle::with_template(BAR) {
            bar.set_style(style.progress_chars("=> "));
        }
        bar.set_prefix("Running");
        bar.set_length(0);
        bar.enable_steady_tick(Duration::from_millis(250));
        Self {
            bar,
            last_line: Instant::now(),
        }
    }

    fn add(&self, jobs: usize) {
        self.bar.inc_length(jobs as u64);
    }

    /// `failure` is the word for the job's result, if that deserves a line of its own.
    fn finish_one(&mut self, case: &str, target: &str, failure: Option<&str>) {
        self.bar.inc(1);
        self.bar.set_message(printable(case));
        if let Some(result) = failure {
            self.bar
                .suspend(|| announce(result, &format!("{case} on {target}")));
        }
        if self.bar.is_hidden() && self.last_line.elapsed() > LINE_INTERVAL {
            self.last_line = Instant::now();
            let done = self.bar.position();
            let all = self.bar.length().unwrap_or(0);
            let seconds = self.bar.eta().as_secs();
            announce("Running", &format!("{done}/{all}, about {seconds} s left"));
        }
    }
}

impl Drop for JobBar {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
