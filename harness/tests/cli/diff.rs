//! `samebits diff`, and the classifier's settings in a run.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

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

#[test]
fn two_folders_are_compared_by_relative_path() {
    let project = Project::empty();
    let netlist = |net: &str| format!("module m;\nwire {net};\nendmodule\n");
    for (side, net) in [("a", "w1"), ("b", "w2")] {
        project
            .write(&format!("{side}/same.txt"), "same\n")
            .write(&format!("{side}/.rtl/m.v"), netlist(net));
    }
    project
        .samebits(&["diff", "a", "a"])
        .exits(0)
        .says("The folders are identical");
    project
        .samebits(&["diff", "a", "b/"])
        .exits(1)
        .says(".rtl/m.v\nrename")
        .says("2 files: 1 identical, 1 equivalent, 0 different")
        .says("the programs are equivalent");

    project.write("b/extra", "");
    let answer = project
        .samebits(&["diff", "a", "b", "--json"])
        .exits(1)
        .json();
    let files = &answer["files"];
    assert_eq!(
        json!([answer["equivalent"], answer["kinds"], answer["compared"]]),
        json!([false, ["rename", "structure"], 3])
    );
    assert_eq!(
        json!([
            files[0]["equivalent"],
            files[1]["path"],
            files[1]["findings"][0]["message"]
        ]),
        json!([true, "extra", "the file is on the right only"])
    );
    project
        .samebits(&["diff", "a/same.txt", "b"])
        .exits(2)
        .says("b is a folder and a/same.txt is not");
}

#[test]
fn the_sections_and_symbols_of_elf_files_are_named() {
    let project = Project::empty();
    for (name, value) in [("a.o", "5"), ("b.o", "9")] {
        project.write(
            "f.c",
            format!("int same = 1;\nint other = {value};\nint f(void) {{ return same; }}\n"),
        );
        let mut compile = Command::new("cc");
        compile
            .args(["-c", "f.c", "-o", name])
            .current_dir(&project.root);
        assert!(compile.status().unwrap().success());
    }
    project
        .samebits(&["diff", "a.o", "b.o"])
        .exits(1)
        .says("sections differ (`.data`), and symbols do (`other`): 1 byte changed");
}

mod needs_cross {
    use super::*;
    use crate::reference::PACKAGES;

    #[test]
    fn a_projects_td_files_say_which_of_its_ops_may_move() {
        let mut project = Project::empty();
        project.share_cache();
        let generate = "mlir-tblgen-19 -gen-op-decls -DWITH_MIN -I $(LLVM)/include -I 'my includes' Ops.td -o $@";
        project
            .write("Ops.td", include_str!("fixtures/Ops.td"))
            .write("my includes/Dialect.td", "def Acme_Dialect : Dialect { let name = \"acme\"; }\n")
            .write("tool.c", include_str!("fixtures/tool.c"))
            .write("Makefile", format!("LLVM = $(SYSROOT)/usr/lib/llvm-19\n$(BUILD_DIR)/tool: tool.c $(BUILD_DIR)/Ops.inc\n\t$(CC) tool.c -o $@\n$(BUILD_DIR)/Ops.inc: Ops.td\n\t{}\n", generate))
            .write("samebits.yaml", format!("version: 1\ntargets: [x86_64, s390x]\n{PACKAGES}\nbuild: {{ script: make }}\ntools: {{ tool: '{{build}}/tool' }}\ncorpus: [a.mlir]\npipelines: {{ p: tool pick a.mlir b.mlir }}\n"));
        with_pair(&project, "%a = acme.mac %x, %y", "%b = acme.min %x, %y");
        let kinds = || {
            project
                .samebits(&["diff", "-c", "samebits.yaml", "a.mlir", "b.mlir", "--json"])
                .exits(1)
                .json()["kinds"]
                .take()
        };
        assert_eq!(kinds(), json!(["op-order"]));

        let [archives, run] =
            ["archives", "run"].map(|name| project.outside(name).display().to_string());
        project
            .samebits(&["build", "--archive", &archives])
            .exits(0);
        project
            .run(&["--archive", &archives, "--out", &run])
            .exits(1);
        let stored: Value =
            serde_json::from_slice(&fs::read(format!("{run}/run.json")).unwrap()).unwrap();
        assert_eq!(
            stored["policy"]["ops"]["definitions"],
            json!({
                "acme.mac": ["pure", "commutative"],
                "acme.min": ["pure"],
                "acme.div": ["may-trap"],
                "acme.loop": ["pure"],
                "acme.peek": ["reads"],
                "acme.poke": ["writes"],
                "acme.drop": ["writes"],
                "acme.make": ["allocates"],
                "acme.in_cpp": [],
                "acme.plain": [],
                "acme.done": ["terminator"],
                "acme.task": ["symbol"],
                "acme.design": ["symbol-table", "graph-regions"],
                "acme.net": ["graph-regions"],
            })
        );

        project.edit("Ops.td", "\"min\", [Pure]", "\"min\"");
        project.edit("Ops.td", "[Pure, Commutative]", "[]");
        assert_eq!(kinds(), json!(["effect-order"]));
        let report = project.samebits(&["report", &run, "--json"]).exits(1);
        assert_eq!(report.findings("p"), ["op-order s390x"]);
    }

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
