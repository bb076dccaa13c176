//! The lines on which real tools' crashes and errors are reported and annotated.

use pulldown_cmark::{Event, Parser};

use super::publish;
use super::server::Server;
use crate::support::{NATIVE, Project};

const DYING: &str = include_str!("../fixtures/dying.c");
const BUILD: &str = r#"printf 'void width(int *op) {\n  *op += 1;\n}\n' >"$BUILD_DIR/generated.inc"
"$CC" $CFLAGS -g -O0 -I"$BUILD_DIR" dying.c -l:libLLVM.so.19.1 -o "$BUILD_DIR/dying""#;

/// Each as `FILE:LINE`, sorted.
fn annotated(project: &Project, server: &Server) -> Vec<String> {
    publish(project, server, &[]).exits(0);
    let mut places = server.annotations();
    for place in &mut places {
        *place = place.trim_start_matches("failure ").to_owned();
    }
    places.sort();
    places
}

#[test]
fn a_crash_is_one_annotation_in_the_sources_even_without_a_stack() {
    let (project, server) = (Project::empty(), Server::start());
    project
        .write("dying.c", DYING)
        .write("build.sh", BUILD)
        .write(
            "samebits.yaml",
            "version: 1
targets: [{ name: mute, from: x86_64 }, { name: stack, from: x86_64, flags: [-DSTACK] }]
build: { script: sh -e build.sh, inputs: [dying.c] }
tools: { dying: '{build}/dying' }
corpus: [build.sh]
pipelines: { assert: dying assert, heap: dying heap, generated: dying generated }",
        );
    let ran = project.run(&["--out", "../run"]).exits(1);
    for case in ["assert", "heap", "generated"] {
        assert_eq!(ran.findings(case), ["crash mute,stack"], "{ran}");
    }
    let message = ran.detail("heap", "message");
    assert!(
        message.contains("in release: free(): double free detected"),
        "{message}"
    );
    assert_eq!(
        ran.detail("generated", "location"),
        r#"{"file":"<build>/generated.inc","line":2}"#
    );

    assert!(ran.detail("assert", "output").contains("__assert_fail"));

    let place = |mark| {
        let index = DYING.lines().position(|line| line.ends_with(mark));
        format!("dying.c:{}", index.unwrap() + 1)
    };
    let expected = ["// asserts", "// frees", "// calls"].map(place);
    assert_eq!(annotated(&project, &server), expected);
    let condition = r#"loops > 3 && "a `tile` isn't *small*""#;
    let summary = server.summary("samebits");
    assert!(Parser::new(&summary).any(|event| event == Event::Code(condition.into())));

    let alone = project.run(&["assert", "--target", "mute"]).exits(1);
    let location = &alone.case("assert")["findings"][0]["location"];
    assert_eq!(format!("dying.c:{}", location["line"]), expected[0]);
}

#[test]
fn errors_of_mlir_opt_and_filecheck_are_annotated_on_their_lines() {
    let (project, server) = (Project::empty(), Server::start());
    let tools = "tools: { opt: /usr/lib/llvm-19/bin/mlir-opt }";
    project
        .write(
            "samebits.yaml",
            format!("version: 1\ntargets: {NATIVE}\n{tools}\nsuites: {{ t: {{ path: t }} }}"),
        )
        .write(
            "t/split.mlir",
            "// RUN: opt --split-input-file %s\n\n// -----\n\n\"\u{ffff}\"() : () -> ()\n",
        )
        .write(
            "t/variable.mlir",
            "// RUN: opt %s | FileCheck %s\n\n// CHECK: [[X]]\n",
        );
    let ran = project
        .run(&["--out", "../run", "--junit", "../junit.xml"])
        .exits(1);
    assert_eq!(ran.findings("t::variable"), ["check x86_64"]);
    assert_eq!(
        annotated(&project, &server),
        ["t/split.mlir:5", "t/variable.mlir:3"]
    );

    assert!(project.read("../junit.xml").contains(r"\u{ffff}"));
    let parse = "import sys, xml.dom.minidom as dom; dom.parse(sys.argv[1])";
    let mut python = std::process::Command::new("python3");
    python.args(["-c", parse]).arg(project.outside("junit.xml"));
    assert!(python.status().unwrap().success());
}
