//! What is observed of a step: the files that it writes and looks for, and the programs that it starts.

mod files;
mod programs;

use crate::support::Project;

/// Two native targets on which `driver value` prints -12 and 244.
const TWO: &str = "[x86_64, { name: other, from: x86_64, flags: [-funsigned-char] }]";

/// Builds `fixtures/driver.c` as the tool `driver`, and as its unlisted `helper`.
fn project(targets: &str, rest: &str) -> Project {
    let project = Project::empty();
    project
        .write("driver.c", include_str!("../fixtures/driver.c"))
        .write("in/a.txt", "alpha\n");
    let script = r#"mkdir -p "$BUILD_DIR"/{bin,libexec}; for name in bin/driver libexec/helper; do "$CC" -Wall -Werror driver.c -o "$BUILD_DIR/$name"; done"#;
    project.write(
        "samebits.yaml",
        format!(
            "version: 1\ntargets: {targets}\nbuild: {{ script: '{script}', inputs: [driver.c] }}\n\
             tools: {{ driver: '{{build}}/bin/driver' }}\ncorpus: [in/*.txt]\n{rest}\n"
        ),
    );
    project
}

/// A suite with a test for each name and RUN line.
fn suite(targets: &str, tests: &[(&str, &str)]) -> Project {
    let project = project(targets, "suites: { t: { path: test, suffixes: [.test] } }");
    for (name, command) in tests {
        project.write(&format!("test/{name}.test"), format!("RUN: {command}\n"));
    }
    project
}

#[test]
fn a_signal_interrupts_no_call_that_it_otherwise_would_not() {
    let project = project("[x86_64]", "pipelines: { p: driver signals }");
    let ran = project.run(&[]).exits(0);
    assert_eq!(ran.hash("p::", "x86_64"), crate::support::sha256("same\n"));
}

#[test]
fn leak_sanitizer_can_still_trace_a_tool_and_its_helper() {
    let target = "[{ name: asan, from: x86_64, flags: [-fsanitize=address] }]";
    let project = suite(
        target,
        &[
            ("clean", "driver helper exec same"),
            (
                "leaks",
                "not driver self 2>&1 | grep 'detected memory leaks'",
            ),
        ],
    );
    project.edit(
        "samebits.yaml",
        "suites:",
        "mask: [{ pattern: '==[0-9]+==|0x[0-9a-f]+', with: N }]\nsuites:",
    );
    let ran = project.run(&["--repeat", "1"]).exits(0);
    assert_eq!(ran.results("t::leaks"), "pass");
}

#[test]
fn where_steps_cannot_be_observed_the_run_says_what_it_did_not_see() {
    let inner = project("[x86_64]", "pipelines: { p: driver same }");
    let report = inner.outside("report");
    let command = format!(
        "tool echo a; cd {}; SAMEBITS_CACHE={} {} run >{}",
        inner.root.display(),
        inner.outside("cache").display(),
        env!("CARGO_BIN_EXE_samebits"),
        report.display(),
    );
    // The outer samebits has the only listener that a process can be under.
    let outer = Project::with_tool("[x86_64]", &format!("pipelines: {{ p: '{command}' }}"));
    outer.run(&["--repeat", "1"]).exits(0);
    let report = std::fs::read_to_string(report).unwrap();
    assert!(report.contains("PASS"), "{report}");
    assert!(report.contains("seccomp"), "{report}");
}
