//! `samebits diff`, and the classifier's settings in a run.

use serde_json::json;

use crate::support::{Project, THREE};

fn with_pair(project: &Project, first: &str, second: &str) {
    let function = |a: &str, b: &str| {
        format!("func.func @f(%x: i32, %y: i32) {{\n  {a}\n  {b}\n  return\n}}\n")
    };
    project
        .write("a.mlir", function(first, second))
        .write("b.mlir", function(second, first));
}

#[test]
fn diff_exits_zero_only_for_identical_files() {
    let project = Project::empty();
    with_pair(
        &project,
        "%a = arith.constant 1 : i32",
        "%b = arith.constant 2 : i32",
    );
    let verdict = |other: &str, status| {
        let answer = project
            .samebits(&["diff", "a.mlir", other, "--json"])
            .exits(status)
            .json();
        json!([
            answer["schema"],
            answer["identical"],
            answer["equivalent"],
            answer["kinds"]
        ])
    };
    assert_eq!(verdict("a.mlir", 0), json!([1, true, true, []]));
    assert_eq!(verdict("b.mlir", 1), json!([1, false, true, ["op-order"]]));
    project
        .samebits(&["diff", "a.mlir", "nowhere"])
        .exits(2)
        .says("cannot read nowhere");
}

mod needs_cross {
    use super::*;

    #[test]
    fn the_printed_declaration_makes_unknown_ops_movable() {
        let project = Project::with_tool(
            THREE,
            "pipelines: { p: tool pick a.mlir b.mlir }\nallow: [op-order]",
        );
        with_pair(&project, "%a = acme.mac %x, %y", "%b = acme.min %x, %y");
        project
            .samebits(&["diff", "a.mlir", "b.mlir"])
            .exits(1)
            .says("effect-order")
            .says("pass: --pure acme.mac --pure acme.min");
        project
            .samebits(&["diff", "a.mlir", "b.mlir", "--pure", "acme.*"])
            .exits(1)
            .says("the programs are equivalent");

        let fix = project.run(&[]).exits(1).detail("p", "fix");
        let line = fix.split_once("configuration: ").unwrap().1;
        project.write(
            "samebits.yaml",
            project.read("samebits.yaml") + line + "\ncommutative: [acme.min]",
        );
        assert_eq!(
            project.run(&[]).exits(0).findings("p"),
            ["op-order s390x allowed"]
        );

        project.edit("b.mlir", "min %x, %y", "min %y, %x");
        assert_eq!(
            project.run(&[]).exits(1).findings("p"),
            ["op-order s390x allowed", "operand-order s390x"]
        );
    }
}
