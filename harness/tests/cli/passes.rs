//! A case for each pass that a tool registers.

use serde_json::json;

use crate::support::{Project, Ran, sha256};
use crate::why::with_mlir;

fn project(passes: &str) -> Project {
    let project = Project::with_tool(
        "[x86_64, s390x]",
        &format!("pipelines: {{ p: {{ run: 'tool {{input}} --{{pass}}', {passes} }} }}"),
    );
    project
        .write("tool.c", include_str!("fixtures/passes.c"))
        .write("in/b.txt", "beta\n");
    project
}

mod needs_cross {
    use super::*;

    #[test]
    fn a_pass_takes_its_options_and_inputs_from_run_lines() {
        let project = with_mlir(
            "pipelines:\n  p: { run: 'mlir-opt {input} --{pass}', passes: [affine-loop-tile, affine-loop-unroll] }",
        );
        let unexercised = |ran: &Ran| ran.json()["summary"]["unexercised"].clone();
        assert_eq!(
            unexercised(&project.run(&["-t", "x86_64"])),
            json!(["affine-loop-tile", "affine-loop-unroll"])
        );

        project.edit(
            "samebits.yaml",
            "passes:",
            "options-from: [test/*], passes:",
        );
        project.write("test/loop.mlir", r#"// RUN: mlir-opt %s -allow-unregistered-dialect -affine-loop-tile="tile-size=2 separate" --cse | FileCheck %s
// RUN: mlir-opt %s --allow-unregistered-dialect \
// RUN:   --pass-pipeline='builtin.module(func.func(affine-loop-unroll{unroll-full}))'
func.func @f() {
  affine.for %i = 0 to 3 { "acme.use"(%i) : (index) -> () }
  return
}"#);
        let ran = project.run(&["-t", "x86_64"]).exits(0);
        assert_eq!(unexercised(&ran), json!(null));
        assert_eq!(
            ran.ids()[3..],
            [
                "p::test/loop.mlir",
                "p=affine-loop-tile::test/loop.mlir#tile-size=2+separate",
                "p=affine-loop-unroll::test/loop.mlir#unroll-full"
            ]
        );
    }

    #[test]
    fn an_input_that_every_target_rejects_alike_is_not_applicable_and_idle_passes_are_named() {
        let project = project("passes: ['my-*']");
        let ran = project.run(&[]).exits(0);
        let passes = [
            "",
            "=my-idle",
            "=my-picky",
            "=my-rare",
            "=my-refuse",
            "=my-tag",
        ];
        assert_eq!(
            ran.ids(),
            passes
                .map(|pass| ["a", "b"].map(|file| format!("p{pass}::in/{file}.txt")))
                .concat()
        );
        assert_eq!(ran.hash("p=my-tag", "s390x"), sha256("alpha\nmy-tag"));
        assert_eq!(
            [
                ran.results("p=my-picky::in/a"),
                ran.results("p=my-picky::in/b")
            ],
            ["pass pass", "not-applicable not-applicable"]
        );
        assert_eq!(ran.results("p=my-rare"), "unsupported pass");
        assert_eq!(
            ran.json()["summary"]["unexercised"],
            json!(["my-refuse", "my-idle"])
        );
        assert_eq!(
            ran.by_name(),
            [
                "warning configuration absent",
                "warning configuration unexercised"
            ]
        );
        let shown = project
            .samebits(&["run"])
            .says("Every input is rejected by:\n    my-refuse")
            .says("3 not applicable");
        shown.says("No input is changed by:\n    my-idle");

        project.edit("tool.c", "\"other\"", "\"my-new\"");
        project
            .samebits(&["list"])
            .exits(0)
            .says("p=my-new::in/b.txt");
        project.edit(
            "samebits.yaml",
            "['my-*']",
            "['my-*', '!my-r*'], passes-listed-by: [--list]",
        );
        project
            .samebits(&["list"])
            .exits(0)
            .says("p=my-new::in/b.txt")
            .never_says("my-refuse");
    }

    #[test]
    fn a_crash_or_a_rejection_that_differs_is_a_finding() {
        let ran = project("passes: ['bad-*']").run(&["a.txt"]).exits(1);
        assert_eq!(ran.findings("p=bad-crash"), ["crash x86_64,s390x"]);
        assert_eq!(ran.results("p=bad-fatal"), "fail fail");
        assert_eq!(
            ran.findings("p=bad-words"),
            ["diagnostic x86_64", "diagnostic s390x"]
        );
        assert_eq!(ran.findings("p=bad-on-big"), ["diagnostic s390x"]);

        // What a pass prints is not its input.
        let project = project("passes: [my-tag]");
        project.edit(
            "samebits.yaml",
            "--{pass}'",
            "--{pass} >out; tail -n 1 out | sed s/^my/!/ | tool /dev/stdin'",
        );
        let ran = project.run(&[]).exits(1);
        assert_eq!(
            [ran.results("p::"), ran.results("p=my-tag")],
            ["pass pass", "fail fail"]
        );
    }

    #[test]
    fn rejecting_everything_is_not_a_pass_and_a_golden_notices_a_new_rejection() {
        let project = project("passes: [my-picky]");
        project.edit("samebits.yaml", "pipelines:", "golden: golden\npipelines:");
        project.samebits(&["bless"]).exits(0);
        assert_eq!(
            project.files("golden"),
            [
                "p/in/a.txt.golden",
                "p/in/b.txt.golden",
                "p=my-picky/in/a.txt.golden"
            ]
        );
        project.run(&[]).exits(0);

        project.write("in/a.txt", "!");
        let ran = project.run(&[]).exits(1);
        assert_eq!(ran.findings("p=my-picky::in/a"), ["golden x86_64,s390x"]);
        assert_eq!(
            ran.named("rejected inputs")["cases"],
            json!(["p::in/a.txt"])
        );
        project.samebits(&["bless"]).exits(0).says("2 removed");
        project.write("in/b.txt", "!");
        project.edit("samebits.yaml", "golden: golden\n", "");
        assert_eq!(
            project.run(&[]).exits(2).named("rejected inputs")["severity"],
            "error"
        );
        project
            .run(&["picky"])
            .exits(2)
            .says("no case ran a tool under test");
    }

    #[test]
    fn mistakes_in_the_setting_are_refused() {
        let project = project("passes: [my-tga]");
        project.run(&[]).exits(2).says("did you mean `my-tag`?");
        for (old, new, message) in [
            ("[my-tga]", "[my-tag, '!my-*']", "leaves out every pass"),
            (
                "[my-tag, '!my-*']",
                "['*'], passes-listed-by: [in/none, --bad-crash]",
                "`tool in/none --bad-crash` failed",
            ),
            ("['*']", "['!a']", "`passes` selects nothing"),
            (
                "--{pass}', passes: ['!a']",
                "', passes: [a]",
                "gives them to no tool",
            ),
        ] {
            project.edit("samebits.yaml", old, new);
            project.run(&[]).exits(2).says(message);
        }
    }
}
