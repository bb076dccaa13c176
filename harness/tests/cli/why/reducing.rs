//! The smallest input, and the folder for a bug report.

use std::process::{Command, Stdio};

use super::{NAN, assert_lacks_only_a_source_line, ops_in, with_mlir};
use crate::support::{Project, Ran, eventually};

/// How the copier treats an input of fewer than 20 lines.
enum ShortInput {
    Copies,
    Hangs,
}

/// A tool that knows no MLIR: it copies its input, but prints a `char` in place of a line with `bug`.
fn with_copier(short_input: ShortInput) -> Project {
    let project = Project::with_tool("[x86_64, s390x]", "pipelines: { p: 'tool {input}' }");
    let copier = r#"#include <stdio.h>
#include <string.h>
#include <unistd.h>
int main(int argc, char **argv) {
  FILE *input = fopen(argv[argc - 1], "r");
  int lines = 0;
  for (char line[99]; input && fgets(line, sizeof line, input); lines++)
    strstr(line, "bug") ? printf("%d\n", (char)200) : printf("%s", line);
  return lines > 0 && lines < HANGS_BELOW ? sleep(60) : 0;
}"#;
    let hangs_below = match short_input {
        ShortInput::Copies => "0",
        ShortInput::Hangs => "20",
    };
    project.write("tool.c", copier.replace("HANGS_BELOW", hangs_below));
    project.write(
        "in/a.txt",
        "a\n".repeat(60) + "block {\n  b\n  bug\n}\n" + &"c\n".repeat(36),
    );
    project
}

mod needs_cross {
    use super::*;

    #[test]
    fn a_nan_among_fifty_functions_is_upstreams_and_its_script_needs_only_qemu() {
        let mut project =
            with_mlir("pipelines: { fold: 'mlir-opt {input} --cse --canonicalize --symbol-dce' }");
        let other = |n| {
            format!(
                "func.func @f{n}(%x: f32) -> f32 {{\n  %c = arith.constant {n}.5 : f32\n  %y = math.powf %x, %c : f32\n  return %y : f32\n}}\n"
            )
        };
        let many = |range: std::ops::Range<u32>| range.map(other).collect::<String>();
        project.write("in.mlir", many(0..31) + NAN + &many(31..50));
        let folder = project.outside("a bug's report");
        let answer = project
            .why(&["fold", "--out", folder.to_str().unwrap()])
            .exits(1)
            .json();
        assert_eq!(
            (&answer["pass"], &answer["upstream"]),
            (&"canonicalize".into(), &true.into())
        );
        let ops = ops_in(&answer);
        assert!(ops.len() == 6 && ops[4].contains("math.powf"), "{ops:?}");
        assert!(answer["source"].is_null(), "{answer}");
        assert_eq!(
            answer["notes"],
            serde_json::json!(["no source line: the code at fault is not this project's"])
        );
        assert!(
            project
                .read("../a bug's report/versions.txt")
                .contains("emulator: qemu-aarch64")
        );
        assert!(
            project
                .read("../a bug's report/outputs/aarch64/stdout")
                .contains("0x7FC00000")
        );

        std::fs::remove_dir_all(&project.root).unwrap();
        let path = project.hide(&["samebits"]);
        let script = |variables: &[(&str, &str)]| {
            let mut command = Command::new(folder.join("reproduce.sh"));
            Ran::from(
                command
                    .current_dir("/")
                    .env_clear()
                    .env("PATH", &path)
                    .envs(variables.iter().copied())
                    .output()
                    .unwrap(),
            )
        };
        script(&[])
            .exits(1)
            .says("-    %cst = arith.constant 0xFFC00000")
            .says("+    %cst = arith.constant 0x7FC00000");
        script(&[("PROGRAM_AARCH64", "/no/such")])
            .exits(2)
            .says("set PROGRAM_AARCH64");
        script(&[("SYSROOT_AARCH64", "/no/such")])
            .exits(2)
            .never_says("0xFFC00000");
        std::fs::write(folder.join("reduced.mlir"), many(0..1)).unwrap();
        script(&[]).exits(0).says("does not show");
    }

    #[test]
    fn an_op_is_cut_out_of_a_chunk_a_call_a_loop_and_a_long_chain() {
        let project = with_mlir("suites: { t: { path: test } }");
        let test = r#"// RUN: mlir-opt %s --split-input-file --verify-diagnostics --cse -o %t
// RUN: mlir-opt %t --split-input-file --canonicalize | FileCheck %s
// CHECK: module
func.func @first() {
  return
}
// -----
func.func @inner(%n: index, %x: f32, %flag: i1, %out: memref<f32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  cf.cond_br %flag, ^work(%x : f32), ^done(%x : f32)
^work(%start: f32):
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%so_far = %start) -> f32 {
    %base = arith.constant -2.0 : f32
    %half = arith.constant 0.5 : f32
    %root = math.powf %base, %half : f32
    %pick = arith.select %flag, %root, %so_far : f32
    %next = math.atan2 %pick, %so_far : f32
    memref.store %so_far, %out[] : memref<f32>
    scf.yield %next : f32
  }
  cf.br ^done(%sum : f32)
^done(%result: f32):
  %whole = arith.fptosi %result : f32 to i32
  return %whole : i32
}
func.func @outer(%n: index, %x: f32, %flag: i1, %out: memref<f32>) -> i32 {
  %0 = call @inner(%n, %x, %flag, %out) : (index, f32, i1, memref<f32>) -> i32
  return %0 : i32
}"#;
        let answer = project
            .write("test/a.mlir", test)
            .why(&["t::"])
            .exits(1)
            .json();
        let ops = ops_in(&answer);
        assert!(
            ops.len() <= 6 && ops.iter().any(|op| op.contains("math.powf")),
            "{answer}"
        );
    }

    #[test]
    fn a_tool_that_knows_no_mlir_gets_its_input_reduced_by_lines() {
        let answer = with_copier(ShortInput::Copies).why(&["p"]).exits(1).json();
        assert_eq!(
            (&answer["reduced"], &answer["pass"]),
            (&"block {\n  bug\n}\n".into(), &serde_json::Value::Null)
        );
        assert_eq!(
            answer["reduction"],
            serde_json::json!({ "from": 100, "to": 3, "unit": "line", "finished": true })
        );
    }

    #[test]
    fn errors_that_a_script_keeps_in_a_file_are_traced_too() {
        let project = with_copier(ShortInput::Copies);
        project.edit("tool.c", r#"printf("%d"#, r#"fprintf(stderr, "%d"#);
        project.edit(
            "samebits.yaml",
            "'tool {input}'",
            "'tool {input} 2>log; tool {input}'",
        );
        let answer = project.why(&["p"]).exits(1).json();
        assert_eq!(
            (&answer["command"], &answer["reduction"]["to"]),
            (&"tool in/a.txt 2>&1".into(), &3.into()),
            "{answer}"
        );
    }

    #[test]
    fn a_status_that_differs_is_traced_and_a_report_has_every_file_whatever_it_is_called() {
        let project = with_copier(ShortInput::Copies);
        project.edit(
            "tool.c",
            "return lines",
            "if (access(argv[1], R_OK)) return 2;\n  return (char)200 > 0 && lines > 2 ? 255 : lines",
        );
        project.edit(
            "samebits.yaml",
            "pipelines: { p: 'tool {input}' }",
            "suites: { t: { path: test } }",
        );
        project.write("test/Inputs/side", "").write(
            "test/{build} a.test",
            "RUN: not tool %S/Inputs/side '%s'\n1\n2\n3\n4\n",
        );
        let answer = project
            .why(&["t::", "--out", "../report"])
            .exits(1)
            .says("ends differently")
            .never_says("agree")
            .json();
        assert_eq!(answer["reduction"]["to"], 3);
        assert_lacks_only_a_source_line(&answer);
        std::fs::remove_dir_all(project.root.join("test")).unwrap();
        Ran::from(
            Command::new(project.outside("report/reproduce.sh"))
                .output()
                .unwrap(),
        )
        .exits(1)
        .says("+255");

        let project = with_copier(ShortInput::Hangs);
        project.edit("samebits.yaml", "pipelines", "timeout: 1\npipelines");
        std::fs::remove_file(project.root.join("in/a.txt")).unwrap();
        project
            .write("in/{build}.txt", "a\n")
            .why(&["p", "-t", "x86_64"])
            .exits(1)
            .says("a timeout is not traced");
        project
            .write("in/{build}.txt", "bug\n")
            .edit("tool.c", "< 20", "< 0");
        assert_eq!(
            project.why(&["p"]).exits(1).json()["command"],
            "tool 'in/{build}.txt'"
        );
    }

    #[test]
    fn the_best_input_so_far_is_kept_when_time_runs_out_or_on_an_interrupt() {
        let project = with_copier(ShortInput::Hangs);
        let is_partly_reduced =
            |text: &str| text.contains("bug") && (20..100).contains(&text.lines().count());
        let answer = project
            .why(&["p", "--budget", "8"])
            .exits(1)
            .says("the time ran out")
            .json();
        assert!(
            is_partly_reduced(answer["reduced"].as_str().unwrap())
                && answer["reduction"]["finished"] == false
        );

        let mut command = project.command(&["why", "--json", "p", "--out", "report"]);
        let child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let best =
            || std::fs::read_to_string(project.root.join("report/reduced.txt")).unwrap_or_default();
        eventually("the input shrinks", || is_partly_reduced(&best()));
        nix::sys::signal::kill(
            nix::unistd::Pid::from_raw(child.id().cast_signed()),
            nix::sys::signal::SIGINT,
        )
        .unwrap();
        let answer = Ran::from(child.wait_with_output().unwrap()).exits(2).json();
        assert!(is_partly_reduced(&best()) && answer["reduced"] == best());
        Ran::from(
            Command::new(project.root.join("report/reproduce.sh"))
                .output()
                .unwrap(),
        )
        .exits(1)
        .says("+200");
    }
}
