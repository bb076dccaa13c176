//! The first step, and the first pass in it.

use super::{NAN, ops_in, with_mlir};
use crate::support::{NATIVE, Project};

#[test]
fn a_case_is_named_whole_or_by_a_part_that_only_it_has() {
    let project = Project::with_tool(NATIVE, "pipelines: { p: tool echo }");
    project.write("in/a.txt.old", "");
    assert_eq!(
        project.why(&["p::in/a.txt"]).exits(0).json()["case"],
        "p::in/a.txt"
    );
    assert_eq!(
        project.why(&["in/a"]).exits(2).says("part of 2 ids").json()["verdict"],
        "incomplete"
    );
    project.why(&["absent"]).exits(2);
    project
        .why(&[".old", "--out", "in"])
        .exits(2)
        .says("not an empty folder");
}

mod needs_cross {
    use super::*;

    #[test]
    fn the_pass_is_found_in_a_later_step_in_nested_text_and_in_a_registered_pipeline() {
        let project = with_mlir(
            r#"pipelines:
  nested: >-
    hls-opt {input} --cse | mlir-opt -o out.mlir
    --pass-pipeline='builtin.module(symbol-dce, func.func(cse, canonicalize{max-iterations=4 top-down=false}, cse), inline)'
  registered: hls-opt {input} --cse --hls-optimize --symbol-dce"#,
        );
        let nested = project
            .why(&["nested"])
            .exits(1)
            .says("(pass 3 of 5)")
            .json();
        assert_eq!(nested["pass"], "canonicalize");
        assert!(nested["step"].as_str().unwrap().starts_with("mlir-opt -o"));
        let alone = "mlir-opt '--pass-pipeline=builtin.module(func.func(canonicalize{max-iterations=4 top-down=false}))' <input.mlir";
        assert_eq!(nested["command"], alone);

        let registered = project
            .why(&["registered"])
            .exits(1)
            .says("(pass 4 of 9, in `hls-optimize`)")
            .json();
        assert_eq!(
            (&registered["pass"], &registered["upstream"]),
            (&"canonicalize".into(), &true.into())
        );
    }

    #[test]
    fn a_difference_that_a_later_pass_hides_is_traced_to_its_start() {
        let project = with_mlir(
            "pipelines:
  hidden: { corpus: [empty.mlir], run: 'hls-opt {input} --cse --plant-fault=evaluation-order --canonicalize' }
  twice: { corpus: [empty.mlir], run: 'hls-opt {input} --plant-fault=evaluation-order --canonicalize --cse --plant-fault=fma' }
  clean: hls-opt {input} --cse",
        );
        project.write("empty.mlir", "func.func @f() {\n  return\n}\n");
        let hidden = project
            .why(&["hidden"])
            .exits(0)
            .says("`--canonicalize` (pass 3 of 3) hides it")
            .json();
        assert_eq!(
            (&hidden["pass"], &hidden["first"]["kind"]),
            (&"plant-fault".into(), &"op-order".into())
        );
        assert_eq!(hidden["upstream"], false);

        let twice = project
            .why(&["twice"])
            .exits(1)
            .says("(pass 4 of 4) starts another: float")
            .json();
        assert_eq!(
            twice["course"][0],
            "it starts in `--plant-fault=evaluation-order` (pass 1 of 4)"
        );
        // A finding is explained by what reaches the output.
        let ran = project.run(&["twice", "--why"]).exits(1);
        assert_eq!(
            ran.case("twice")["findings"][0]["why"]["course"][0],
            "it starts in `--plant-fault=fma` (pass 4 of 4)"
        );
        let chosen = project
            .why(&["twice", "--pass", "plant-fault:4"])
            .exits(1)
            .json();
        assert_eq!(chosen["first"]["kind"], "float");

        let clean = project
            .why(&["clean"])
            .exits(0)
            .says("agree, also after every pass")
            .json();
        assert!(
            ["pass", "reduced", "source"]
                .iter()
                .all(|key| clean.get(key).unwrap().is_null())
        );
    }

    #[test]
    fn what_differs_with_no_pass_is_blamed_on_none() {
        let project = with_mlir("pipelines: { p: 'mlir-opt {input} --cse --emit-bytecode' }");
        project.edit("samebits.yaml", "aarch64", "s390x");
        let table = "memref.global constant @table : memref<2xi32> = dense<[1, 2]>\n";
        project.write("in.mlir", format!("{table}{}", NAN));
        let answer = project.why(&["p"]).exits(1).says("before any pass").json();
        assert!(answer["pass"].is_null());
        assert_eq!(ops_in(&answer), ["module {", table.trim()]);
    }

    #[test]
    fn a_wrong_input_or_argument_is_not_upstreams_bug_and_a_rejected_chunk_does_no_harm() {
        let project = with_mlir(
            "pipelines:
  flag: hls-opt {input} --no-such-pass
  typo: { corpus: [typo.mlir], run: 'mlir-opt {input} --cse' }
  split: { corpus: [split.mlir], run: 'mlir-opt {input} --split-input-file --verify-diagnostics --cse --canonicalize' }",
        );
        let typo =
            "func.func @f() -> i32 {\n  return %x : i32 // expected-error {{undeclared}}\n}\n";
        project
            .write("typo.mlir", typo)
            .write("split.mlir", format!("{typo}// -----\n{}", NAN));
        for case in ["flag", "typo"] {
            let answer = project
                .why(&[case, "-t", "x86_64"])
                .exits(1)
                .says("look at the input and the arguments")
                .json();
            assert!(
                answer["upstream"].is_null() && answer["reduced"].is_null(),
                "{answer}"
            );
        }
        let split = project.why(&["split"]).exits(1).json();
        assert!(
            split["pass"] == "canonicalize" && !split["command"].as_str().unwrap().contains("cse"),
            "{split}"
        );
    }
}
