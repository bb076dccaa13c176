//! The line of the mistake in a tool that is not like `mlir-opt`, and `why --fix`.

use serde_json::{Value, json};

use super::line_of;
use crate::support::Project;

const MAIN: &str = include_str!("../fixtures/emitter/main.cpp");
const OUTPUT: &str = include_str!("../fixtures/emitter/output.cpp");

/// Each of `mistakes` is a pipeline. One of the two files is in a shared library.
fn emitter(targets: &str, mistakes: &[&str]) -> Project {
    let project = Project::empty();
    let pipelines: Vec<String> = mistakes
        .iter()
        .map(|name| format!("{name}: emit {name}"))
        .collect();
    let configuration = format!(
        r#"version: 1
targets: {targets}
build:
  inputs: ["*.cpp", "*.h"]
  script: |
    "$CXX" -O2 -g1 -fPIC -shared -Wl,-soname,liboutput.so output.cpp -o "$BUILD_DIR/liboutput.so"
    "$CXX" -O2 -g1 -c main.cpp -o "$BUILD_DIR/main.o"
    "$CXX" "$BUILD_DIR/main.o" -L"$BUILD_DIR" -loutput -Wl,-rpath,"$BUILD_DIR" -o "$BUILD_DIR/emit"
tools: {{ emit: '{{build}}/emit' }}
corpus: [in.txt]
pipelines: {{ {} }}
"#,
        pipelines.join(", ")
    );
    project
        .write("samebits.yaml", configuration)
        .write("in.txt", "")
        .write("main.cpp", MAIN)
        .write("output.cpp", OUTPUT)
        .write("output.h", include_str!("../fixtures/emitter/output.h"));
    project
}

fn place_in(answer: &Value) -> Value {
    let source = &answer["source"];
    json!([source["file"], source["line"], source["mistake"]])
}

mod needs_cross {
    use super::*;

    #[test]
    fn an_unstable_output_gets_the_reading_or_the_loop_behind_it() {
        let project = emitter("[x86_64]", &["clock", "random", "heap"]);
        for (case, marker, mistake, varied) in [
            ("clock", "The reading that matters", "clock", "clock"),
            ("random", "Reads random bytes", "random", "random-bytes"),
            ("heap", "The loop over addresses", "loop", "heap-layout"),
        ] {
            let answer = project.why(&[case, "--shake"]).exits(1).json();
            assert_eq!(
                place_in(&answer),
                json!(["main.cpp", line_of(MAIN, marker), mistake]),
                "{answer}"
            );
            assert_eq!(answer["varies_with"], varied);
            assert_eq!(answer["candidates"], json!([]));
        }
        project
            .samebits(&["run", "clock", "--why"])
            .exits(1)
            .says("this reads the clock")
            .never_says("--shake tells");
    }

    #[test]
    fn a_value_is_followed_to_where_it_is_computed_or_else_has_only_candidates() {
        let project = emitter("[x86_64, aarch64]", &["passed", "returned", "member"]);
        let passed = project
            .why(&["passed"])
            .exits(1)
            .says("-62 on one target, and 194")
            .json();
        assert_eq!(
            place_in(&passed),
            json!(["main.cpp", line_of(MAIN, "Reads a plain char"), "value"])
        );
        let returned = project.why(&["returned"]).exits(1).json();
        assert_eq!(
            place_in(&returned),
            json!([
                "output.cpp",
                line_of(OUTPUT, "Returns a plain char"),
                "value"
            ]),
            "{returned}"
        );

        let member = project
            .why(&["member"])
            .exits(1)
            .says("may come from `weight`")
            .json();
        assert!(member["source"].is_null(), "{member}");
        assert_ne!(member["candidates"], json!([]));
    }

    #[test]
    fn a_fix_is_proved_in_a_copy_and_applied_only_on_request() {
        let project = emitter("[x86_64, aarch64]", &["wires"]);
        // The second test expects the order that the patch ends.
        project
            .write("test/kept.txt", "// RUN: emit wires | FileCheck %s\n// CHECK: w1 = arith.constant 0\n")
            .write("test/changed.txt", "// REQUIRES: target-aarch64\n// RUN: emit wires | FileCheck %s\n// CHECK: w0 = arith.constant 0\n")
            .write("samebits.yaml", project.read("samebits.yaml") + "suites: { t: { path: test, suffixes: [.txt] } }\n");
        let ran = project
            .why(&["wires::", "--fix", "--out", "report"])
            .exits(1);
        let answer = ran.json();
        assert_eq!(
            place_in(&answer),
            json!(["main.cpp", line_of(MAIN, "The first call"), "arguments"]),
            "{answer}"
        );
        let fix = &answer["fix"];
        assert_eq!(fix["proved_on"], json!(["x86_64", "aarch64"]), "{answer}");
        assert_eq!(
            fix["changes"],
            json!(["the CHECK line at test/changed.txt:3"])
        );
        assert_eq!(fix["patch"], project.read("report/fix.patch"));
        assert_eq!(project.read("main.cpp"), MAIN);

        let run = ran
            .stderr
            .lines()
            .find_map(|line| line.trim().strip_prefix("Recorded "))
            .unwrap();
        let (run, _) = run.rsplit_once(" in ").unwrap();
        let sha = "1".repeat(40);
        project
            .samebits(&[
                "github",
                "publish",
                run,
                "--dry-run",
                "--repo",
                "a/b",
                "--sha",
                &sha,
            ])
            .exits(0)
            .says("**Proved patch:** with this the finding is gone on `x86_64`")
            .says("-  print_gate(fresh_wire(), fresh_wire());");
        project
            .samebits(&["dashboard", "--export", "site"])
            .exits(0);
        let pages = project.files("site");
        let mut texts = pages
            .iter()
            .filter(|page| page.ends_with(".html"))
            .map(|page| project.read(&format!("site/{page}")));
        assert!(
            texts.any(|text| text.contains("Proved patch") && text.contains("test/changed.txt:3")),
            "{pages:?}"
        );

        project
            .samebits(&["why", "wires::", "--apply"])
            .exits(1)
            .says("It has been applied");
        assert!(
            project
                .read("main.cpp")
                .contains("print_gate(fresh_wire(), fresh_wire()); // The second")
        );
        project.samebits(&["run", "wires::", "kept"]).exits(0);
    }

    #[test]
    fn half_a_fix_is_refused_and_never_applied() {
        let project = emitter("[x86_64, aarch64]", &["wires"]);
        project.edit("samebits.yaml", "emit wires", "emit wires; emit more-wires");
        let answer = project
            .why(&["wires", "--apply"])
            .exits(1)
            .says("It may have a second mistake")
            .json();
        assert_eq!(answer["source"]["line"], line_of(MAIN, "The first call"));
        assert!(answer["fix"].is_null(), "{answer}");
        assert_eq!(project.read("main.cpp"), MAIN);
    }
}
