//! `llvm: { source }`, with a stand-in for LLVM's sources.

use std::fs;

use crate::support::{NATIVE, Project, sha256};

/// The names in a folder of the one LLVM that is kept for `label`.
fn installed(project: &Project, label: &str, folder: &str) -> Vec<String> {
    let folder = project.cached("llvm", label).join("prefix").join(folder);
    let entries = fs::read_dir(folder).unwrap().flatten();
    let mut names = Vec::from_iter(entries.map(|entry| entry.file_name().into_string().unwrap()));
    names.sort();
    names
}

fn output_of_tool(project: &Project) -> String {
    let words = ["exec", "--target", "x86_64", "--", "pinned-opt"];
    project.samebits(&words).exits(0).stdout
}

#[test]
fn only_a_change_of_llvms_sources_or_arguments_builds_it_again() {
    let project = Project::with_pinned_llvm(NATIVE, "args: [-DLLVM_ANSWER=2]");
    let keys = |config: &str| {
        let printed = project
            .samebits(&["github", "caches", "-c", config])
            .exits(0)
            .stdout;
        let keys = printed
            .lines()
            .filter(|line| line.contains("-key=samebits"));
        Vec::from_iter(keys.map(str::to_owned))
    };
    let first = keys("samebits.yaml");
    assert_eq!(first.len(), 2);
    assert_eq!(output_of_tool(&project), "first 7 72\n");

    project.git(&["clone", "--recurse-submodules", ".", "../second"]);
    assert_eq!(keys("../second/samebits.yaml"), first);
    let second = project.run(&["-c", "../second/samebits.yaml"]).exits(0);
    assert_eq!(second.never_says("Building LLVM").results("test"), "pass");

    project.edit("samebits.yaml", "ANSWER=2", "ANSWER=3");
    let with_other_arguments = keys("samebits.yaml");
    assert_eq!(with_other_arguments[0], first[0]);
    assert_ne!(with_other_arguments[1], first[1]);

    // The edit is not committed.
    project
        .samebits(&["build", "--archive", "../builds"])
        .exits(0);
    project.edit("llvm-project/llvm/lib/core.c", "10 *", "100 *");
    assert_eq!(output_of_tool(&project), "first 7 703\n");
    let from_archive = project.run(&["--archive", "../builds"]).exits(2);
    from_archive.says("it was built from other sources of LLVM");
}

#[test]
fn a_key_covers_all_that_its_build_reads() {
    let project = Project::with_pinned_llvm(NATIVE, "programs: [opt], args: [-Cinitial.cmake]");
    let keys = || project.samebits(&["github", "caches"]).exits(0).stdout;
    let host_key = || keys().lines().next().unwrap().to_owned();
    project.write("initial.cmake", "");
    let before = host_key();
    let edit = r#"file(APPEND ${CMAKE_SOURCE_DIR}/lib/unused.c " ")"#;
    project.write("initial.cmake", edit);
    assert_ne!(host_key(), before);
    let ran = project.samebits(&["build", "--host-llvm-only"]).exits(2);
    ran.says("llvm-project changed while LLVM was being built");

    let source = "source: llvm-project, programs: [opt], args: [-Cinitial.cmake]";
    project.edit(
        "samebits.yaml",
        source,
        "script: sh build.sh, inputs: [llvm-project]",
    );
    project.write("build.sh", "patch <fix.patch >build.log");
    project
        .write(".gitignore", "*.log")
        .write("fix.patch", "one");
    let before = host_key();
    project.write("build.log", "patching");
    assert_eq!(host_key(), before);
    project.write("fix.patch", "two");
    assert_ne!(host_key(), before);
}

#[test]
fn a_project_builds_inside_llvms_tree() {
    let external = "args: [-DLLVM_EXTERNAL_PROJECTS=pinned, -DLLVM_EXTERNAL_PINNED_SOURCE_DIR=.]";
    let project = Project::with_pinned_llvm(NATIVE, external);
    project.edit("samebits.yaml", "{build}/test", "{build}/tools/pinned/test");
    assert_eq!(project.run(&[]).exits(0).results("test"), "pass");
    let built = |file: &str| project.cached("builds", "x86_64").join("build").join(file);
    assert!(built("libLLVMCore.a").exists());
    assert!(!built("libLLVMUnused.a").exists() && !built("bin/llvm-tblgen").exists());

    project.edit("name.c", "first", "second");
    assert_eq!(output_of_tool(&project), "second 7 71\n");
}

#[test]
fn doctor_builds_nothing_and_a_build_that_runs_out_of_time_says_so() {
    let mut project = Project::with_pinned_llvm(NATIVE, "");
    project.hide(&["lit", "llvm-", "FileCheck"]);
    project.edit(
        "samebits.yaml",
        "build:",
        "requires: [FileCheck, MLIR]\nbuild:",
    );
    let doctor = project.samebits(&["doctor"]).exits(0);
    doctor.never_says("Building").never_says("missing");

    let stopped = project.run(&["--stop-after", "0"]).exits(2);
    stopped.says("the time ran out for building LLVM's programs for the host");
    project.samebits(&["build", "--host-llvm-only"]).exits(0);
    assert_eq!(
        installed(&project, "host", "bin"),
        ["FileCheck", "count", "llvm-tblgen", "not"]
    );

    let archive = ["build", "--stop-after", "0", "--archive", "../builds"];
    project.samebits(&archive).exits(2);
    let from_archive = project.run(&["--archive", "../builds"]).exits(2);
    from_archive.says("the time ran out for building LLVM for x86_64");
}

#[test]
fn a_mistake_about_the_sources_is_named() {
    let project = Project::with_pinned_llvm(NATIVE, "libraries: [LLVMCor]");
    let misspelt = project.run(&[]).exits(2);
    misspelt
        .says("names LLVMCor")
        .says("did you mean `LLVMCore`?");

    project.edit("samebits.yaml", "LLVMCor]", "LLVMSupport]");
    let cut_too_far = project.run(&[]).exits(2);
    cut_too_far.says("add LLVMCore to `libraries:`");

    project.git(&["submodule", "deinit", "--all", "--force"]);
    let names_submodule = |args: &[&str]| {
        let ran = project.samebits(args).exits(2);
        ran.says("the submodule llvm-project is empty")
            .says("submodule update --init");
    };
    names_submodule(&["run"]);
    project
        .samebits(&["github", "caches"])
        .exits(0)
        .says("\nllvm-key=\n");

    let without_llvm = |rest: &str| {
        let start = "version: 1\ntargets: [x86_64]\ntools: { cat: /bin/cat }\n";
        project.write("other.yaml", format!("{start}{rest}"));
        names_submodule(&["run", "-c", "other.yaml"]);
    };
    without_llvm("pipelines: { p: { run: cat, corpus: ['llvm-project/**/*.ll'] } }");
    without_llvm("build: { cmake: { source: llvm-project/llvm } }");
    project.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.20)\nproject(p NONE)\nadd_subdirectory(llvm-project)",
    );
    without_llvm("build: { cmake: {} }\npipelines: { p: { run: cat, corpus: [main.c] } }");

    project.edit("samebits.yaml", "source: llvm-project", "source: test");
    project
        .run(&[])
        .exits(2)
        .says("test does not hold LLVM's sources");
    project.edit("samebits.yaml", "source: test", "prefix: test");
    project
        .run(&[])
        .exits(2)
        .says("`libraries` goes only with `source:`");
}

mod needs_cross {
    use super::*;

    #[test]
    fn each_target_gets_what_it_needs_and_an_archive_carries_that() {
        let mut project = Project::with_pinned_llvm(
            "[x86_64, s390x]",
            "libraries: [LLVMCore], programs: [llvm-config]",
        );
        project.edit(
            "samebits.yaml",
            "tools: {",
            "tools: { opt: '{llvm}/bin/opt',",
        );
        project.edit(
            "CMakeLists.txt",
            "check FileCheck",
            "check llvm-config opt FileCheck",
        );
        project.write("test/opt.test", "RUN: opt").commit(".");
        let built = project
            .samebits(&["build", "--archive", "../builds"])
            .exits(0);
        assert_eq!(built.stderr.matches("Building LLVM").count(), 3, "{built}");
        let libraries = ["cmake", "libLLVMCore.a", "libLLVMSupport.a"];
        assert_eq!(installed(&project, "s390x", "lib"), libraries);
        assert_eq!(installed(&project, "s390x", "bin"), ["llvm-config", "opt"]);

        // Another machine has another-cache and checkout, no submodule and no CMake.
        project.git(&["clone", ".", "../second"]);
        fs::remove_dir_all(project.outside("cache")).unwrap();
        project.set_env("SAMEBITS_CACHE", project.outside("other-cache"));
        project.hide(&["cmake", "ninja", "lit", "llvm-", "FileCheck"]);
        let args = ["-c", "../second/samebits.yaml", "--archive", "../builds"];
        let ran = project.run(&args).exits(0).never_says("Building");
        assert_eq!(ran.results("test::basic"), "pass pass");
        assert_eq!(ran.hash("test::opt", "s390x"), sha256("opt 71\n"));
        assert_eq!(ran.json()["targets"][1]["llvm"], "99.0.0git");
    }
}
