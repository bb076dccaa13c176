//! `run --why` in every report, and the patch for a test.

use std::process::Command;

use super::line_of;
use crate::reference::repository;
use crate::support::{Project, Ran, THREE};

/// Prints two ops in the order in which C evaluates arguments.
fn with_two_ops(first: &str, second: &str) -> Project {
    let checks = format!(
        "// RUN: tool | FileCheck %s --check-prefix=IR\r\n// RUN: tool | FileCheck %s\r\n// IR-LABEL: func.func @f\r\n// IR-NEXT: memref.alloc\r\n\
         // IR-NEXT: {second}\r\n// IR-NEXT: {first}\r\n// IR-NEXT: return\r\n// CHECK: return\r\n"
    );
    let project = Project::with_tests(THREE, &[("a.mlir", &checks)]);
    let source = format!(
        r#"#include <stdio.h>
int both(int a, int b) {{ return a + b; }}
int main(void) {{
  puts("func.func @f(%x: i32) {{\n  %m = memref.alloc() : memref<i32>");
  both(puts("  {first}"), puts("  {second}"));
  puts("  return\n}}");
}}"#
    );
    project.write("tool.c", source);
    project
}

mod needs_cross {
    use super::*;

    #[test]
    fn run_why_puts_the_pass_and_the_line_in_every_report() {
        let project = repository();
        let [out, junit] =
            ["out", "junit.xml"].map(|name| project.outside(name).display().to_string());
        let plain = project
            .samebits(&[
                "run",
                "-c",
                "faults.yaml",
                "evaluation-order::",
                "-t",
                "x86_64,s390x",
            ])
            .exits(1);
        plain.says(
            "next:         samebits why -c faults.yaml evaluation-order::compiler/faults/scale.mlir",
        );

        let ran = project
            .run(&[
                "-c",
                "faults.yaml",
                "evaluation-order::",
                "buried",
                "--why",
                "--out",
                &out,
                "--junit",
                &junit,
            ])
            .exits(1);
        // The two have one cause.
        assert_eq!(ran.stderr.matches("Asking").count(), 1);
        let line = line_of(
            &project.read("compiler/lib/Faults.cpp"),
            "(index(0), index(1))",
        );
        let why = &ran.case("evaluation-order")["findings"][0]["why"];
        assert_eq!(
            (&why["pass"], &why["source"]["line"]),
            (&"plant-fault".into(), &line.into())
        );

        let (place, pass) = (
            format!("compiler/lib/Faults.cpp:{line}"),
            "--plant-fault=evaluation-order` (pass 1 of 1)",
        );
        project
            .samebits(&["report", &out])
            .exits(1)
            .says(&place)
            .says(pass)
            .says("a statement of its own");
        assert!(
            [place.as_str(), pass]
                .iter()
                .all(|text| std::fs::read_to_string(&junit).unwrap().contains(text))
        );
        let merged = project.outside("merged").display().to_string();
        project
            .samebits(&["merge", &out, "--out", &merged])
            .says(&place);

        let sha = "1".repeat(40);
        let requests = project
            .samebits(&[
                "github",
                "publish",
                &out,
                "--dry-run",
                "--repo",
                "a/b",
                "--sha",
                &sha,
            ])
            .exits(0);
        let annotation = format!(r#""path":"compiler/lib/Faults.cpp","start_line":{line},"#);
        let compact = requests.stdout.replace([' ', '\n'], "");
        assert!(compact.contains(&annotation), "{requests}");
        requests.says("**Source:**").says("**Pass:**");
    }

    #[test]
    fn only_the_lines_that_moved_become_check_dag_and_the_patch_makes_the_test_pass() {
        let project = with_two_ops("%a = arith.constant 0 : i32", "%b = arith.constant 1 : i32");
        let before = project.read("test/a.mlir");
        let patch = project.why(&["t::", "--out", "report"]).exits(1).json()["patch"].clone();
        assert_eq!(project.read("test/a.mlir"), before);
        assert_eq!(
            project.run(&["--why"]).exits(1).case("t::")["findings"][0]["why"]["patch"],
            patch
        );

        let applied = Command::new("git")
            .args(["apply", "report/check-dag.patch"])
            .current_dir(&project.root)
            .output();
        Ran::from(applied.unwrap()).exits(0);
        assert_eq!(
            project.read("test/a.mlir"),
            before.replace("IR-NEXT: %", "IR-DAG: %")
        );
        let ran = project.run(&[]).exits(1);
        assert_eq!(
            (ran.results("t::").as_str(), ran.findings("t::")),
            ("pass pass pass", vec!["op-order aarch64,s390x".into()])
        );
    }

    #[test]
    fn no_patch_is_offered_for_effect_order_or_one_that_would_not_pass() {
        let project = with_two_ops(
            "%a = memref.load %m[] : memref<i32>",
            "memref.store %x, %m[] : memref<i32>",
        );
        assert!(
            project
                .why(&["t::"])
                .exits(1)
                .says("not equivalent (effect-order)")
                .json()["patch"]
                .is_null()
        );

        let project = with_two_ops("%a = arith.constant 0 : i32", "%b = arith.constant 1 : i32");
        project.edit(
            "test/a.mlir",
            "IR-NEXT: %a",
            "IR-SAME: {{$}}\n// IR-NEXT: %a",
        );
        assert!(
            project
                .why(&["t::"])
                .exits(1)
                .says("no choice of CHECK-DAG lines passes")
                .json()["patch"]
                .is_null()
        );
    }

    #[test]
    fn a_reorder_in_two_functions_gets_one_patch() {
        let project = with_two_ops("%a = arith.constant 0 : i32", "%b = arith.constant 1 : i32");
        let test = project.read("test/a.mlir");
        let checks = &test[test.find("// IR-LABEL").unwrap()..test.find("// CHECK").unwrap()];
        let twice = format!(
            "// RUN: (tool; tool | sed s/@f/@g/) | FileCheck %s --check-prefix=IR\n{checks}{}",
            checks.replace("@f", "@g")
        );
        let patch = project
            .write("test/a.mlir", twice)
            .why(&["t::"])
            .exits(1)
            .json()["patch"]
            .take();
        assert_eq!(
            patch.as_str().unwrap().matches("+// IR-DAG: %").count(),
            4,
            "{patch}"
        );
    }
}
