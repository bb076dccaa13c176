//! The line of C++.

use std::path::PathBuf;

use serde_json::json;

use super::{NAN, line_of, ops_in, with_mlir};
use crate::reference::{PACKAGES, repository};
use crate::support::Project;

const FAULTS: &str = "compiler/lib/Faults.cpp";
const SEARCH: &str = "compiler/lib/Search.cpp";

/// `why`, with these further arguments, blames the line of `file` that has `code`.
#[track_caller]
fn assert_blames(args: &[&str], file: &str, code: &str, mistake: &str) {
    let project = repository();
    let answer = project.why(args).exits(1).json();
    let source = &answer["source"];
    assert_eq!(
        json!([
            source["file"],
            source["line"],
            source["mistake"],
            answer["candidates"],
            answer["notes"]
        ]),
        json!([file, line_of(&project.read(file), code), mistake, [], []]),
        "{answer}"
    );
}

mod needs_cross {
    use super::*;

    #[test]
    fn an_evaluation_order_fault_among_ten_passes_and_fifty_functions_gets_its_pass_its_input_and_its_line()
     {
        let project = repository();
        let answer = project
            .why(&["-c", "faults.yaml", "buried"])
            .exits(1)
            .says("(pass 5 of 10)")
            .json();
        assert_eq!(answer["pass"], "plant-fault");
        assert_eq!(ops_in(&answer).len(), 3);
        let source = &answer["source"];
        let line = line_of(&project.read(FAULTS), "(index(0), index(1))");
        assert_eq!(
            json!([source["file"], source["line"], source["mistake"]]),
            json!([FAULTS, line, "arguments"])
        );
        assert_eq!(answer["notes"], json!([]));
    }

    #[test]
    fn a_fault_that_shows_on_one_target_gets_the_line_of_its_mistake() {
        for (fault, file, code, mistake) in [
            (
                "listed-set::",
                SEARCH,
                "for (Value value : distinct)",
                "loop",
            ),
            ("clock::", FAULTS, "std::srand(", "clock"),
            ("start-up-seed::", SEARCH, "guesses.seed(", "clock"),
            (
                "verifier::",
                FAULTS,
                "b.create<hls::PipelineOp>(1)",
                "invalid-op",
            ),
        ] {
            assert_blames(
                &["-c", "faults.yaml", fault, "-t", "x86_64"],
                file,
                code,
                mistake,
            );
        }
    }

    #[track_caller]
    fn assert_blames_between_targets(fault: &str, code: &str, mistake: &str) {
        let args = ["-c", "faults.yaml", fault, "-t", "x86_64,s390x", "--cold"];
        assert_blames(&args, FAULTS, code, mistake);
    }

    #[test]
    fn a_fault_between_targets_gets_the_line_of_its_mistake_and_not_the_helpers() {
        assert_blames_between_targets("signed-char::", "probeInteger(b, weights[0])", "value");
    }

    #[test]
    #[ignore = "follows MLIR with a debugger under QEMU three more times"]
    fn each_other_fault_between_targets_gets_its_line_too() {
        assert_blames_between_targets("own-ops::", "(lanes(8), lanes(2))", "arguments");
        assert_blames_between_targets("byte-order::", "std::memcpy(&width", "value");
        assert_blames_between_targets("fma::", "period * cycles + slack", "value");
    }

    #[test]
    fn a_race_is_called_a_race_and_gets_no_line() {
        let project = repository();
        let race = ["-c", "faults.yaml", "race::", "-t", "x86_64", "--shake"];
        project
            .samebits(&[&["why"], &race[..]].concat())
            .exits(1)
            .says("a race between the threads of `plant-fault`. The case is stable with one");
        let answer = project.why(&race).exits(1).json();
        assert_eq!(
            json!([answer["race"], answer["varies_with"], answer["source"]]),
            json!([true, "thread-count", null])
        );
    }

    #[test]
    #[ignore = "builds the reference compiler for three targets, twice"]
    fn both_order_faults_get_a_proved_patch() {
        let project = repository();
        let before = project.read(FAULTS);
        for (fault, added) in [
            ("evaluation-order::", "+  auto indexValue"),
            ("pointer-order::", "SetVector<Value> taps"),
        ] {
            let answer = project
                .why(&["-c", "faults.yaml", fault, "--fix"])
                .exits(1)
                .json();
            assert_eq!(
                answer["fix"]["proved_on"],
                json!(["x86_64", "aarch64", "s390x"]),
                "{answer}"
            );
            assert!(
                answer["fix"]["patch"].as_str().unwrap().contains(added),
                "{answer}"
            );
        }
        assert_eq!(project.read(FAULTS), before);
    }

    #[test]
    fn pointer_order_gets_its_loop() {
        assert_pointer_order_gets_its_loop("x86_64");
    }

    /// The last test of this file also debugs through QEMU's stub.
    #[test]
    #[ignore = "reduces an unstable case with every run under QEMU"]
    fn pointer_order_gets_its_loop_through_qemus_stub() {
        assert_pointer_order_gets_its_loop("s390x,aarch64");
    }

    fn assert_pointer_order_gets_its_loop(targets: &str) {
        let project = repository();
        let line = line_of(&project.read(FAULTS), "for (Value tap : taps)");
        let answer = project
            .why(&["-c", "faults.yaml", "pointer-order", "-t", targets])
            .exits(1)
            .says("`taps`, a DenseSet")
            .json();
        let source = &answer["source"];
        let found = json!([
            answer["pass"],
            source["file"],
            source["loop"],
            source["line"],
            source["mistake"]
        ]);
        assert_eq!(found, json!(["plant-fault", FAULTS, line, line, "loop"]));
        let declared = line_of(&project.read(FAULTS), "DenseSet<Value> taps");
        assert_eq!(
            source["declared"],
            json!({ "file": FAULTS, "line": declared })
        );
        assert_eq!(answer["notes"], json!([]));
    }

    #[test]
    fn a_use_after_free_gets_its_pass_and_its_frame() {
        let project = repository();
        let ran = project
            .samebits(&["why", "-c", "faults.yaml", "use-after-free", "-t", "x86_64"])
            .exits(1);
        let line = line_of(&project.read(FAULTS), "for (Operation &op : *b.getBlock())");
        ran.says("it starts in `--plant-fault=use-after-free`")
            .says(&format!("{FAULTS}:{line}, in useAfterFree"))
            .says("op.erase();");
    }

    /// The tests above find both mistakes in the reference compiler.
    #[test]
    #[ignore = "builds a second MLIR tool with two compilers"]
    fn other_shapes_of_the_two_mistakes_are_found_in_an_unoptimised_build() {
        const SOURCE: &str = include_str!("../fixtures/opt.cpp");
        // At one place, so that the shared cache holds one build of it however often this runs.
        let mut project = repository();
        project.root = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("other-shapes");
        let rest = r#"build:
  inputs: [opt.cpp]
  script: |
    llvm=$SYSROOT/usr/lib/llvm-19
    "$CXX" -std=c++17 -g1 -isystem "$llvm/include" opt.cpp -o "$BUILD_DIR/opt" -L"$llvm/lib" -lMLIROptLib -lMLIR -lLLVM -Wl,-rpath,"$llvm/lib"
tools: { opt: '{build}/opt' }
corpus: [in.mlir]
pipelines:
  call: opt {input} --allow-unregistered-dialect --lower
  loop: opt {input} --allow-unregistered-dialect --lanes"#;
        project.write(
            "samebits.yaml",
            format!("version: 1\ntargets: [x86_64, x86_64-clang]\n{PACKAGES}\n{rest}"),
        );
        project
            .write("opt.cpp", SOURCE)
            .write("in.mlir", "\"acme.top\"() : () -> ()\n");
        for targets in ["x86_64,x86_64-clang", "x86_64-clang,x86_64"] {
            let call = project.why(&["call", "-t", targets]).exits(1).json();
            let found = json!([
                call["pass"],
                call["source"]["line"],
                call["source"]["mistake"]
            ]);
            assert_eq!(
                found,
                json!(["wire", line_of(SOURCE, "The faulty call"), "arguments"]),
                "{call}"
            );
        }
        let looped = project
            .why(&["loop"])
            .exits(1)
            .says("`live`, a SmallPtrSet")
            .json();
        assert_eq!(looped["source"]["loop"], line_of(SOURCE, "The faulty loop"));
    }

    #[test]
    #[ignore = "builds a second MLIR tool for two targets, twice"]
    fn a_symptom_far_from_any_creation_gets_its_line_or_only_candidates() {
        const SOURCE: &str = include_str!("../fixtures/shapes.cpp");
        // At one place, so that the shared cache holds one build of it however often this runs.
        let mut project = repository();
        project.root = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("far-shapes");
        let rest = r#"build:
  inputs: [shapes.cpp]
  script: |
    llvm=$SYSROOT/usr/lib/llvm-19
    "$CXX" -std=c++17 -O2 -g1 -isystem "$llvm/include" shapes.cpp -o "$BUILD_DIR/shapes" -L"$llvm/lib" -lMLIROptLib -lMLIR -lLLVM -Wl,-rpath,"$llvm/lib"
tools: { shapes: '{build}/shapes' }
corpus: [in.mlir]
pipelines:
"#;
        let pipelines = ["attribute", "moved", "folded", "hidden"]
            .map(|name| format!("  {name}: shapes {{input}} --commit=mistake={name}\n"))
            .concat();
        project
            .write(
                "samebits.yaml",
                format!("version: 1\ntargets: [x86_64, s390x]\n{PACKAGES}\n{rest}{pipelines}"),
            )
            .write("shapes.cpp", SOURCE)
            .write("in.mlir", NAN);
        for (case, code) in [("attribute", "std::memcpy"), ("moved", "->moveBefore(")] {
            let answer = project.why(&[case]).exits(1).json();
            assert_eq!(answer["source"]["line"], line_of(SOURCE, code), "{answer}");
        }
        for (case, code) in [
            ("folded", "(void)applyPatterns"),
            ("hidden", "b.create<arith::AddIOp>"),
        ] {
            let answer = project.why(&[case]).exits(1).says("no source line").json();
            assert!(answer["source"].is_null(), "{answer}");
            assert_eq!(
                answer["candidates"][0]["line"],
                line_of(SOURCE, code),
                "{answer}"
            );
        }
    }

    #[test]
    fn without_a_debugger_or_debug_information_it_says_what_to_add_and_gives_the_other_answers() {
        let mut project =
            with_mlir("pipelines: { p: 'hls-opt {input} --plant-fault=evaluation-order' }");
        let tool = project.root.join("x86_64/hls-opt");
        let built = tool.canonicalize().unwrap();
        std::fs::remove_file(&tool).unwrap();
        assert!(
            std::process::Command::new("strip")
                .args(["-g", "-o"])
                .args([tool, built])
                .status()
                .unwrap()
                .success()
        );
        let check = |project: &Project, advice: &str| {
            let answer = project.why(&["p"]).exits(1).says(advice).json();
            assert!(
                answer["source"].is_null()
                    && answer["pass"] == "plant-fault"
                    && ops_in(&answer).len() == 3,
                "{answer}"
            );
        };
        check(&project, "build with -g1");
        project.hide(&["gdb"]);
        check(&project, "install the package gdb");
    }

    #[test]
    fn a_tool_that_prints_no_stack_gets_its_frame_from_the_debugger() {
        let project = Project::with_tool("[x86_64, s390x]", "pipelines: { p: 'tool <{input}' }");
        let source = "#include <stdio.h>\nstatic void store(int *volatile place) {\n  *place = 1;\n}\nint main(void) {\n  if (getchar() == 'a') store(0);\n}\n";
        project
            .write("tool.c", source)
            .edit("samebits.yaml", "-Wall", "-g");
        for target in ["x86_64", "s390x"] {
            let source = project.why(&["p", "-t", target]).exits(1).json()["source"].take();
            assert_eq!(
                json!([source["file"], source["line"], source["function"]]),
                json!(["tool.c", 3, "store"])
            );
        }
    }
}
