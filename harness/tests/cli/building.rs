//! The builders, inline targets and `--install`.

use crate::support::{NATIVE, Project, Ran, THREE, sha256};

const CMAKE: &str = "cmake_minimum_required(VERSION 3.20)
project(tool C)
add_executable(generator tool.c)
add_custom_command(OUTPUT made.txt COMMAND generator echo made > made.txt)
add_executable(tool tool.c made.txt)
";

fn cmake_project(targets: &str) -> Project {
    let project = Project::with_tool(targets, "");
    let rest = "build: { cmake: { source: . } }\ntools: { tool: '{build}/tool' }\npipelines: { p: { run: tool char, corpus: [in/*] } }";
    project.write("CMakeLists.txt", CMAKE).write(
        "samebits.yaml",
        format!("version: 1\ntargets: {targets}\n{rest}"),
    );
    project
}

#[test]
fn a_script_with_inputs_runs_only_when_they_change() {
    let project = Project::with_tool(NATIVE, "pipelines: { p: tool char }");
    project.samebits(&["build"]).exits(0).says("Building");
    project.samebits(&["build"]).exits(0).never_says("Building");
    project.edit("tool.c", "weight", "bias");
    assert_eq!(
        project.run(&[]).exits(0).hash("p", "x86_64"),
        sha256("bias = -63\n")
    );
    project.edit("samebits.yaml", ", inputs: [tool.c]", "");
    project.samebits(&["build"]).exits(0).says("Building");
}

mod needs_cross {
    use super::*;

    #[test]
    fn cmake_cross_builds_incrementally_outside_the_source_tree() {
        let project = cmake_project("[aarch64, s390x]");
        let before = project.files(".");
        project.run(&[]).exits(0).says("Building for s390x");
        project.run(&[]).exits(0).never_says("Building");
        project.edit("tool.c", "weight", "bias");
        assert_eq!(
            project.run(&[]).exits(0).hash("p", "s390x"),
            sha256("bias = 193\n")
        );
        assert_eq!(project.files("."), before);

        project.edit(
            "CMakeLists.txt",
            "add_executable(tool",
            "add_executable(renamed",
        );
        project.run(&[]).exits(2).says("does not exist");
    }

    #[test]
    fn a_targets_flags_reach_the_compiler_whatever_the_project_sets() {
        let project = cmake_project(
            "[s390x, { name: x86-unsigned, from: x86_64, flags: [-funsigned-char] }]",
        );
        project.edit(
            "samebits.yaml",
            "source: .",
            "source: ., args: [-DCMAKE_C_FLAGS=-O1]",
        );
        assert_eq!(
            project.run(&[]).exits(0).hash("p", "x86-unsigned"),
            sha256("weight = 193\n")
        );
    }

    #[test]
    fn a_target_can_be_defined_wholly_inline() {
        let target =
            "[{ name: mainframe, processor: s390x, triple: s390x-ibm-linux, elf: { machine: 22, bits: 64, endian: big },
      cc: s390x-linux-gnu-gcc, cxx: s390x-linux-gnu-g++, qemu: qemu-s390x, cpu: max }]";
        let ran = Project::with_tool(target, "pipelines: { p: tool word }")
            .run(&[])
            .exits(0);
        assert_eq!(ran.hash("p", "mainframe"), sha256("width = 1073807360\n"));
    }

    #[test]
    fn a_static_tool_runs() {
        let project = Project::with_tool(THREE, "pipelines: { p: 'tool cat {input}' }");
        project.edit("samebits.yaml", "-Wall", "-static");
        assert_eq!(
            project.run(&[]).exits(0).hash("p", "s390x"),
            sha256("alpha\n")
        );
    }

    #[test]
    fn a_product_for_the_wrong_machine_is_refused() {
        let project = Project::with_tool(THREE, "pipelines: { p: tool echo }");
        project.edit("samebits.yaml", "\"$CC\"", "gcc");
        let ran = project
            .run(&[])
            .exits(2)
            .says("is a program for x86_64, not for s390x");
        assert_eq!(ran.results("p"), "pass not-run not-run");
    }

    #[test]
    fn one_failed_build_shows_its_error_and_leaves_the_others_running() {
        let project = Project::with_tool(THREE, "pipelines: { p: tool echo }");
        project.edit(
            "tool.c",
            "static int copy",
            "_Static_assert((char)-1 < 0, \"needs signed char\");\nstatic int copy",
        );
        let ran = project
            .run(&[])
            .exits(2)
            .says("needs signed char")
            .says("build-s390x.log");
        assert_eq!(ran.run_findings(), ["build aarch64", "build s390x"]);
        assert_eq!(ran.results("p"), "pass not-run not-run");
    }

    #[test]
    fn one_install_line_covers_everything_that_is_missing() {
        let mut project = cmake_project(THREE);
        project.hide(&["ninja", "s390x-", "qemu"]);
        project.samebits(&["build"]).exits(2).says(
            "apt-get install -y --no-install-recommends ninja-build qemu-user g++-s390x-linux-gnu\n",
        );
    }

    /// apt and sudo are scripts here, because a test must not change the host. `scripts/test` uses the real ones.
    #[test]
    fn only_install_calls_apt() {
        let mut project = Project::with_tool("[s390x]", "pipelines: { p: tool echo }");
        let path = project.hide(&["qemu", "apt-get", "sudo"]);
        project.write_script(
            "../path/apt-get",
            &format!(
                "echo \"$@\" | tee -a ../asked; ln -sf /usr/bin/qemu-s390x {}",
                path.display()
            ),
        );
        project.write_script("../path/sudo", "exec \"$@\"");
        project.run(&[]).exits(2);
        assert!(!project.outside("asked").exists());
        assert_eq!(project.run(&["--install"]).exits(0).results("p"), "pass");
        assert_eq!(
            project.read("../asked"),
            "update -qq\ninstall -y --no-install-recommends qemu-user\n"
        );
    }

    #[test]
    fn exec_passes_input_arguments_and_status_through() {
        let project = Project::with_tool(THREE, "pipelines: { p: tool echo }");
        let exec = |words: &[&str]| {
            project.samebits(&[&["exec", "--target", "s390x", "--"], words].concat())
        };
        assert_eq!(
            exec(&["tool", "word"]).exits(0).stdout,
            "width = 1073807360\n"
        );
        exec(&["tool", "exit", "7"]).exits(7);
        exec(&["tol"]).exits(125).says("did you mean `tool`?");
        let mut piped = project.command(&["exec", "--target", "arm64", "--", "tool", "cat"]);
        let input = std::fs::File::open(project.root.join("in/a.txt")).unwrap();
        assert_eq!(
            Ran::from(piped.stdin(input).output().unwrap()).stdout,
            "alpha\n"
        );
    }
}
