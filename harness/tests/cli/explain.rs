//! `samebits explain`, on what the real tools print. Each rule's own samples are unit tests.

use std::process::Command;

use serde_json::json;

use crate::support::{Project, Ran};

const LIT: &str = "python3 -B /usr/lib/llvm-19/build/utils/lit/lit.py";

fn explain_output_of(project: &Project, script: &str) -> Ran {
    let path = format!("/usr/lib/llvm-19/bin:{}", std::env::var("PATH").unwrap());
    let mut shell = Command::new("bash");
    shell
        .args(["-c", &format!("{{ {script}\n}} >log 2>&1")])
        .current_dir(&project.root)
        .env("PATH", path)
        .status()
        .unwrap();
    let mut ran = project.samebits(&["explain", "log", "--json"]);
    ran.stderr += &project.read("log");
    ran
}

#[track_caller]
fn check(ran: Ran, expected: &[&str]) {
    assert_eq!(ran.by_name(), expected, "{ran}");
    ran.exits(i32::from(
        expected.iter().any(|finding| finding.starts_with("error")),
    ));
}

#[test]
fn cmakes_heading_decides_whether_a_miss_mattered() {
    for (lists, expected) in [
        (
            "find_package(Acme 2 REQUIRED)",
            &["error dependency Acme"][..],
        ),
        (
            "find_package(Acme)\nfind_package(SWIG 99)",
            &["note dependency SWIG", "warning dependency Acme"],
        ),
        ("find_package(SWIG 99 REQUIRED)", &["error dependency SWIG"]),
        (
            "find_package(Old 2 REQUIRED PATHS ${CMAKE_SOURCE_DIR})",
            &["error dependency Old"],
        ),
        (
            "find_program(SIM acme-sim REQUIRED)",
            &["error dependency acme-sim"],
        ),
        (
            "find_package(PkgConfig)\npkg_check_modules(A absent)\npkg_check_modules(B REQUIRED needed too)",
            &[
                "error dependency needed",
                "error dependency too",
                "note dependency absent",
            ],
        ),
        (
            "find_library(ISL acme-isl)\nadd_library(a a.c)\ntarget_link_libraries(a ${ISL})",
            &["error dependency ISL"],
        ),
        (
            "execute_process(COMMAND sh -c acme-probe)\ninclude(CheckIncludeFile)\ncheck_include_file(no.h NO)",
            &["note dependency acme-probe"],
        ),
        ("no_such_command()", &["error build build"]),
    ] {
        let project = Project::empty();
        project.write(
            "CMakeLists.txt",
            format!("cmake_minimum_required(VERSION 3.20)\nproject(p C)\n{lists}"),
        );
        project
            .write("a.c", "")
            .write("OldConfig.cmake", "")
            .write("OldConfigVersion.cmake", "set(PACKAGE_VERSION 1.5)");
        check(
            explain_output_of(&project, "CLICOLOR_FORCE=1 cmake -G Ninja -B b"),
            expected,
        );
    }
}

#[test]
fn a_lit_log_gives_its_counts_and_each_tests_real_cause() {
    let project = Project::empty();
    let check_it = "| FileCheck %s\n// CHECK: func";
    for (name, text) in [
        (
            "passes",
            "// RUN: not python3 -c 'import acme_expected'".to_owned(),
        ),
        ("excused", "// XFAIL: *\n// RUN: acme-excused".to_owned()),
        ("skipped", "// REQUIRES: gpu\n// RUN: true".to_owned()),
        (
            "verifier",
            format!("// RUN: mlir-opt %s {check_it}\n%0 = \"arith.addi\"() : () -> i32"),
        ),
        (
            "crashes",
            format!("// RUN: mlir-opt %s --test-pass-crash {check_it}"),
        ),
        (
            "mismatch",
            format!("// RUN: not mlir-opt %S/verifier.mlir\n// RUN: mlir-opt %s {check_it}"),
        ),
        ("command", format!("// RUN: acme-sim {check_it}")),
        (
            "module",
            format!("// RUN: python3 -c 'import acme' 2>&1 {check_it}"),
        ),
        ("mended", "// XFAIL: *\n// RUN: true".to_owned()),
    ] {
        project.write(&format!("test/{name}.mlir"), text);
    }
    // Debian's lit takes an unexpected pass for no failure, and names it only with -a.
    for (uses_bash, flags, named) in [("True", "-sv", 5), ("False", "-a", 6)] {
        let config = "config.name = 'T'\nconfig.suffixes = ['.mlir']\nconfig.environment['PATH'] = os.environ['PATH']";
        project.write(
            "test/lit.cfg.py",
            format!("import os, lit.formats\n{config}\nconfig.test_format = lit.formats.ShTest({uses_bash})"),
        );
        let ran = explain_output_of(&project, &format!("{LIT} {flags} test")).exits(1);
        let lit = &ran.json()["lit"];
        assert_eq!(
            lit["counts"],
            json!({ "passed": 1, "xfail": 1, "unsupported": 1, "failed": 5, "xpass": 1 })
        );
        assert_eq!(lit["failed"].as_array().unwrap().len(), named, "{ran}");
        for (test, kind, name) in [
            ("verifier", "diagnostic", "arith.addi"),
            ("crashes", "crash", "mlir-opt+0x"),
            ("mismatch", "check", "mismatch.mlir:3"),
            ("command", "dependency", "acme-sim"),
            ("module", "dependency", "acme"),
            ("mended", "check", "XFAIL"),
        ]
        .into_iter()
        .take(named)
        {
            let failed = lit["failed"]
                .as_array()
                .unwrap()
                .iter()
                .find(|failed| failed["test"] == format!("T :: {test}.mlir"))
                .unwrap();
            assert!(
                failed["kind"] == kind && failed["name"].as_str().unwrap().contains(name),
                "{failed} in {ran}"
            );
        }
    }
    check(
        explain_output_of(
            &project,
            &format!("{LIT} -a test --filter 'passes|excused'"),
        ),
        &[],
    );
    check(
        explain_output_of(&project, &format!("{LIT} test --filter skipped")),
        &["warning dependency lit"],
    );
    check(
        explain_output_of(&project, &format!("{LIT} -s test --filter crashes")),
        &["error check no output"],
    );
    let twice = format!(
        "{LIT} -v test --filter command; sed -i s/acme-sim/acme-new/ test/command.mlir; {LIT} -v test --filter command"
    );
    check(
        explain_output_of(&project, &twice),
        &["error dependency acme-new", "error dependency acme-sim"],
    );
    check(
        explain_output_of(&project, &format!("{LIT} nowhere")),
        &["error configuration lit"],
    );
}

#[test]
fn a_log_can_be_piped_in_and_what_is_no_log_is_refused() {
    let project = Project::empty();
    project
        .write("log", "\x1b]0;title\x07sh: 1: flex: not found \u{202e}\n")
        .write("log.gz", b"\x1f\x8b\x08\0");
    let mut piped = project.command(&["explain"]);
    piped.stdin(std::fs::File::open(project.root.join("log")).unwrap());
    Ran::from(piped.output().unwrap())
        .exits(1)
        .says("the program flex was not found")
        .never_says("\x1b")
        .never_says("\u{202e}");
    project
        .samebits(&["explain", "log.gz"])
        .exits(2)
        .says("zcat FILE | samebits explain -");
    project
        .samebits(&["explain", "absent"])
        .exits(2)
        .says("cannot read the log absent");
    project
        .samebits(&["explain", "."])
        .exits(2)
        .says("directory");
    project.samebits(&["explain", "-"]).exits(0).says("0 lines");
}

mod needs_cross {
    use super::*;

    #[test]
    fn compilers_linkers_loaders_meson_and_cargo_are_understood() {
        let project = Project::empty();
        project
            .write("main.c", "int main(void) { return 0; }")
            .write("src/main.rs", "fn main() {}");
        project.write(
            "Cargo.toml",
            "[package]\nname = 'a'\nedition = '2021'\n[workspace]",
        );
        project.write(
            "build.rs",
            "fn main() { std::process::Command::new(\"acme-gen\").status().expect(\"failed to run acme-gen\"); }",
        );
        project.write(
            "meson.build",
            "project('p', 'c')\nfind_program('acme-doc', required: false)\ndependency('acme')",
        );
        for (script, expected) in [
            (
                "gcc -fdiagnostics-color=always -include ap_int.h main.c",
                &["error dependency ap_int.h"][..],
            ),
            ("gcc main.c -lacme", &["error dependency libacme"]),
            (
                "gcc -shared main.c -o libhost.so && s390x-linux-gnu-gcc main.c ./libhost.so",
                &["error dependency libhost.so"],
            ),
            (
                "s390x-linux-gnu-gcc main.c -L. -lhost",
                &["error dependency libhost"],
            ),
            (
                "gcc main.c -L. -Wl,--no-as-needed -lhost && ./a.out",
                &["error dependency libhost.so"],
            ),
            (
                "s390x-linux-gnu-gcc main.c -o acme-tblgen && qemu-s390x -L /nowhere acme-tblgen",
                &["error emulator ld64.so.1"],
            ),
            ("qemu-aarch64 acme-tblgen", &["error emulator qemu-aarch64"]),
            ("python3 -c 'import acme.core'", &["error dependency acme"]),
            (
                "printf 'a:\\n\\tacme-lex x' | make -f -",
                &["error dependency acme-lex"],
            ),
            (
                "meson setup b",
                &["error dependency acme", "note dependency acme-doc"],
            ),
            (
                concat!(env!("CARGO"), " build --offline --target-dir t"),
                &["error dependency acme-gen"],
            ),
            ("gcc -Wall main.c && ./a.out", &[]),
        ] {
            check(explain_output_of(&project, script), expected);
        }
    }
}
