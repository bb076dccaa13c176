//! Builds recorded runs in memory, for the tests of what judges, merges and reports them.

use std::collections::BTreeMap;
use std::sync::Mutex;

use anyhow::{Context, Result};
use nix::libc::SIGSEGV;

use super::judge;
use crate::base::digest::Digest;
use crate::model::kind::Kind;
use crate::model::policy::{Known, Policy};
use crate::model::problem::DependencyKind;
use crate::model::record::{
    Activity, Blobs, CaseRecord, Dependency, Exit, Expects, FORMAT, Frame, Golden, Observation,
    Obstacle, Outcome, Rerun, Run, Selection, Step, TargetRecord, TestResult, Variation,
    WrittenFile, transcript,
};
use crate::model::report::Report;

pub const TARGETS: [&str; 3] = ["x86_64", "aarch64", "s390x"];

/// Two constants, and the same in the other order.
pub const IN_ORDER: &str = "func.func @f() -> i32 {\n  %a = arith.constant 1 : i32\n  %b = arith.constant 2 : i32\n  %c = arith.subi %a, %b : i32\n  return %c : i32\n}\n";
pub const REORDERED: &str = "func.func @f() -> i32 {\n  %b = arith.constant 2 : i32\n  %a = arith.constant 1 : i32\n  %c = arith.subi %a, %b : i32\n  return %c : i32\n}\n";

/// The outputs of every test's runs. They are keyed by their hash, so tests cannot disturb each other.
pub struct Outputs;

static OUTPUTS: Mutex<BTreeMap<Digest, Vec<u8>>> = Mutex::new(BTreeMap::new());

impl Blobs for Outputs {
    fn get(&self, digest: Digest) -> Result<Vec<u8>> {
        OUTPUTS
            .lock()
            .unwrap()
            .get(&digest)
            .cloned()
            .context("no such output")
    }
}

pub fn stored(text: &str) -> Digest {
    let digest = Digest::of(text.as_bytes());
    OUTPUTS.lock().unwrap().insert(digest, text.into());
    digest
}

pub fn step(stdout: &str, stderr: &str, exit: Option<Exit>) -> Step {
    Step {
        line: 1,
        tool: "opt".into(),
        args: vec!["in.mlir".into()],
        expects: Expects::Success,
        exit,
        stdin: stored(""),
        stdout: stored(stdout),
        stderr: stored(stderr),
        frames: Vec::new(),
        activity: None,
        compared_stderr: None,
    }
}

/// `step` with standard error that is compared.
pub fn complaining(step: Step, stderr: &str) -> Step {
    Step {
        stderr: stored(stderr),
        compared_stderr: Some(stored(stderr)),
        ..step
    }
}

/// `step` as it was seen to write `files`, each a name and its contents.
pub fn observed(step: Step, files: &[(&str, &str)]) -> Step {
    let file = |(name, contents): &(&str, &str)| WrittenFile {
        name: name.to_string(),
        contents: stored(contents),
    };
    let activity = Activity {
        written: files.iter().map(file).collect(),
        started: Vec::new(),
        read: stored(""),
    };
    Step {
        activity: Some(activity),
        ..step
    }
}

/// A script of `steps`, which ends as `result` says. `stderr` is the script's own.
pub fn script(result: TestResult, steps: Vec<Step>, stderr: &str) -> Outcome {
    let exit = match result {
        TestResult::Timeout => None,
        TestResult::Pass | TestResult::Xpass => Some(Exit::SUCCESS),
        _ => Some(Exit::Code(1)),
    };
    let observed = Observation {
        exit,
        line: 1,
        command: "opt in.mlir".into(),
        stdout: stored(""),
        stderr: stored(stderr),
        steps,
        files: BTreeMap::new(),
        ignored_files: BTreeMap::new(),
        compared_stderr: None,
    };
    rehashed(Outcome {
        observation: Some(observed),
        ..Outcome::without_running(result)
    })
}

fn rehashed(mut outcome: Outcome) -> Outcome {
    let observed = outcome.observation.as_ref().unwrap();
    outcome.sha256 = Some(transcript::hash(outcome.result, observed, &Outputs).unwrap());
    outcome
}

pub fn prints(stdout: &str) -> Outcome {
    script(
        TestResult::Pass,
        vec![step(stdout, "", Some(Exit::SUCCESS))],
        "",
    )
}

pub fn writes(file: &str, contents: &str) -> Outcome {
    let mut outcome = prints("");
    outcome
        .observation
        .as_mut()
        .unwrap()
        .files
        .insert(file.into(), stored(contents));
    rehashed(outcome)
}

/// A step of `tool` that succeeds, was observed, and has an empty standard error.
pub fn tool(tool: &str, stdout: &str) -> Step {
    let step = Step {
        tool: tool.into(),
        ..step(stdout, "", Some(Exit::SUCCESS))
    };
    complaining(observed(step, &[]), "")
}

pub fn passes(steps: impl IntoIterator<Item = Step>) -> Outcome {
    script(TestResult::Pass, Vec::from_iter(steps), "")
}

/// `opt | emit`, which print `first` and `second`.
pub fn pipe(first: &str, second: &str) -> Outcome {
    let reader = Step {
        stdin: stored(first),
        ..tool("emit", second)
    };
    passes([tool("opt", first), reader])
}

pub fn edited(mut outcome: Outcome, change: impl FnOnce(&mut Observation)) -> Outcome {
    change(outcome.observation.as_mut().unwrap());
    rehashed(outcome)
}

/// `run` as a samebits that did not observe steps would have recorded it.
pub fn unobserved(mut run: Run) -> Run {
    for outcome in run
        .cases
        .iter_mut()
        .flat_map(|case| case.outcomes.values_mut())
    {
        let observed = outcome.observation.as_mut().unwrap();
        observed.compared_stderr = None;
        for step in &mut observed.steps {
            step.compared_stderr = None;
            step.activity = None;
        }
    }
    run
}

/// One case, in which only s390x does something else.
pub fn apart(usual: Outcome, on_s390x: Outcome) -> Run {
    run([case("p::a.mlir", [usual.clone(), usual, on_s390x])])
}

pub fn fails(stderr: &str) -> Outcome {
    script(
        TestResult::Fail,
        vec![step("", stderr, Some(Exit::Code(1)))],
        stderr,
    )
}

/// The tool prints `stdout`, and FileCheck fails on the directive in `line`.
pub fn fails_check(stdout: &str, line: u32) -> Outcome {
    let stderr = format!(
        "a.mlir:{line}:10: error: CHECK-NEXT: expected string not found in input\n// CHECK-NEXT: two\n"
    );
    script(
        TestResult::Fail,
        vec![step(stdout, "", Some(Exit::SUCCESS))],
        &stderr,
    )
}

pub fn crashing_step(signal: i32, function: &str) -> Step {
    let frame = Frame {
        function: format!("{function}(int)"),
        file: Some("lib/Lower.cpp".into()),
        line: Some(40),
        is_own: true,
    };
    Step {
        frames: vec![frame],
        ..step("", "", Some(Exit::Signal(signal)))
    }
}

/// Each frame is `FUNCTION` or `FUNCTION @FILE:LINE`, after a `*` if it is the project's own.
pub fn dying_step(signal: i32, stderr: &str, stack: &[&str]) -> Step {
    let frame = |text: &&str| {
        let (function, place) = text.split_once(" @").unwrap_or((text, ""));
        let place = place.split_once(':');
        Frame {
            function: function.trim_start_matches('*').into(),
            file: place.map(|(file, _)| file.into()),
            line: place.map(|(_, line)| line.parse().unwrap()),
            is_own: function.starts_with('*'),
        }
    };
    Step {
        frames: stack.iter().map(frame).collect(),
        ..step("", stderr, Some(Exit::Signal(signal)))
    }
}

pub fn crashes(function: &str) -> Outcome {
    script(TestResult::Fail, vec![crashing_step(SIGSEGV, function)], "")
}

pub fn times_out() -> Outcome {
    script(TestResult::Timeout, vec![step("", "", None)], "")
}

/// A registered pass turns the input down.
pub fn rejects(diagnostic: &str) -> Outcome {
    Outcome {
        rejection: Some(diagnostic.into()),
        ..fails(diagnostic)
    }
}

pub fn unsupported(lacks: &[&str]) -> Outcome {
    Outcome {
        skipped_by: Some("REQUIRES: something".into()),
        lacks: names(lacks),
        ..Outcome::without_running(TestResult::Unsupported)
    }
}

pub fn cannot_import(module: &str) -> Outcome {
    let obstacle = Obstacle {
        name: Some(module.into()),
        sought: Some(DependencyKind::Python),
        ..Obstacle::new(Kind::Dependency, format!("no module named {module}"))
    };
    Outcome {
        obstacle: Some(obstacle),
        ..Outcome::without_running(TestResult::Error)
    }
}

pub fn names(names: &[&str]) -> Vec<String> {
    names.iter().map(|name| name.to_string()).collect()
}

/// The outcomes are those of `TARGETS`, from the first. An id that starts with `test` is a test's.
pub fn case(id: &str, outcomes: impl IntoIterator<Item = Outcome>) -> CaseRecord {
    let (group, file) = id.split_once("::").unwrap();
    CaseRecord {
        id: id.into(),
        file: file.into(),
        is_pipeline: !id.starts_with("test"),
        pass: group.split_once('=').map(|(_, pass)| pass.into()),
        timeout_seconds: 60.0,
        outcomes: names(&TARGETS).into_iter().zip(outcomes).collect(),
        ..CaseRecord::default()
    }
}

pub fn everywhere(id: &str, outcome: Outcome) -> CaseRecord {
    case(id, vec![outcome; TARGETS.len()])
}

pub fn with_golden(mut case: CaseRecord, golden: Option<&str>) -> CaseRecord {
    let golden = golden.map(|text| Golden {
        path: "golden/a.golden".into(),
        targets: Vec::new(),
        sha256: stored(text),
    });
    case.goldens = Some(Vec::from_iter(golden));
    case
}

/// Adds reruns on the first target. Each is what was varied, and its outcome if that differs.
pub fn with_reruns(
    mut case: CaseRecord,
    reruns: Vec<(Option<Variation>, Option<Outcome>)>,
) -> CaseRecord {
    let rerun = |(variation, outcome): (Option<Variation>, Option<Outcome>)| Rerun {
        variation,
        is_shaken: variation.is_some(),
        has_moving_addresses: false,
        differently: outcome.map(Box::new),
    };
    case.reruns
        .insert(TARGETS[0].into(), reruns.into_iter().map(rerun).collect());
    case
}

pub fn dependency(name: &str, version: Option<&str>) -> Dependency {
    Dependency {
        name: name.into(),
        found: version.is_some(),
        version: version.map(str::to_owned),
        ..Dependency::default()
    }
}

pub fn known(case: &str, kind: Kind) -> Known {
    Known {
        case: case.into(),
        pattern: Known::pattern_of(case),
        kind,
        reason: "reported upstream".into(),
    }
}

/// A whole run on `TARGETS`.
pub fn run(cases: impl IntoIterator<Item = CaseRecord>) -> Run {
    let target = |name: &str| TargetRecord {
        name: name.into(),
        processor: name.into(),
        big_endian: name == "s390x",
        emulated: name != "x86_64",
        ..TargetRecord::default()
    };
    Run {
        format: FORMAT,
        samebits: "0.1.0".into(),
        started: "2026-01-01T00:00:00.000Z".into(),
        milliseconds: 1000,
        config: "samebits.yaml".into(),
        config_in_repository: None,
        config_sha256: Digest::of(b""),
        commit: None,
        origin: None,
        logs: None,
        partial: false,
        selection: Some(Selection {
            targets: names(&TARGETS),
            ..Selection::default()
        }),
        policy: Policy::default(),
        targets: TARGETS.map(target).into(),
        findings: Vec::new(),
        cases: cases.into_iter().collect(),
    }
}

/// `run` after `change`.
pub fn changed(mut run: Run, change: impl FnOnce(&mut Run)) -> Run {
    change(&mut run);
    run
}

pub fn judged(run: &Run) -> Report {
    judge(run, &Outputs).unwrap()
}

/// The verdict, then each finding of a case as `KIND STATUS TARGETS`, then each of the run as `NAME SEVERITY TARGETS`.
pub fn outline(report: &Report) -> Vec<String> {
    let mut lines = vec![report.verdict.to_string()];
    for (_, finding) in report.case_findings() {
        lines.push(format!(
            "{} {:?} {}",
            finding.kind(),
            finding.status(),
            finding.targets.join(",")
        ));
    }
    for finding in &report.findings {
        lines.push(format!(
            "{} {:?} {}",
            finding.name(),
            finding.severity,
            finding.targets.join(",")
        ));
    }
    lines
        .iter()
        .map(|line| line.trim_end().replace(&TARGETS.join(","), "all"))
        .collect()
}
