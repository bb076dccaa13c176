//! `samebits init`, from a project to its first run.

use crate::support::{Project, REPOSITORY, apt};

const TOOL: &str = include_str!("fixtures/tool.c");

#[test]
fn a_suite_is_looked_for_where_cmake_puts_it() {
    for (child, start, output) in [
        ("sub", "", "lit.site.cfg.py"),
        ("sub EXCLUDE_FROM_ALL", "", "./t/lit.site.cfg"),
        (
            "sub elsewhere",
            "",
            "${CMAKE_CURRENT_BINARY_DIR}/lit.site.cfg.py",
        ),
        (
            "${PROJECT_SOURCE_DIR}/sub ${CMAKE_BINARY_DIR}/a/b",
            "",
            "t/lit.site.cfg.py",
        ),
        (
            "sub",
            "project(inner NONE)",
            "${PROJECT_BINARY_DIR}/t/lit.site.cfg.py",
        ),
        ("sub", "", "${top_BINARY_DIR}/lit.site.cfg.py"),
    ] {
        let project = Project::empty();
        let top = format!(
            "cmake_minimum_required(VERSION 3.20)\nproject(top NONE)\nadd_subdirectory({child})"
        );
        project
            .write("CMakeLists.txt", top)
            .write("sub/site.in", "");
        project.write(
            "sub/CMakeLists.txt",
            format!("{start}\nconfigure_file(site.in {output})"),
        );
        project.samebits(&["init"]).exits(0);
        let mut cmake = std::process::Command::new("cmake");
        assert!(
            cmake
                .args(["-GNinja", "-B", "out"])
                .current_dir(&project.root)
                .output()
                .unwrap()
                .status
                .success()
        );
        let site = project
            .files("out")
            .into_iter()
            .find(|file| file.contains("lit.site"))
            .unwrap();
        let folder = site.rsplit_once('/').map_or("", |(folder, _)| folder);
        let written = project.read("samebits.yaml");
        assert!(
            written.contains(&format!("lit: \"{{build}}/{folder}\"")),
            "{site}\n{written}"
        );
    }
}

#[test]
fn a_pinned_llvm_is_built_as_the_projects_own_instructions_say() {
    let project = Project::with_pinned_llvm("[x86_64]", "");
    let init = |expected: &[&str]| {
        project.samebits(&["init", "--force"]).exits(0);
        let written = project.read("samebits.yaml");
        for line in expected {
            assert!(written.contains(line), "{line}\n{written}");
        }
        assert!(!written.contains("packages:"), "{written}");
    };
    init(&["  source: llvm-project\n  args: [\"-DLLVM_ENABLE_PROJECTS=\"]\n"]);
    let ran = project.run(&["--target", "x86_64"]).exits(0);
    assert_eq!(ran.results("test"), "pass");

    project.edit("CMakeLists.txt", "find_package(LLVM REQUIRED CONFIG)", "");
    project.edit("CMakeLists.txt", "LLVMCore", "MLIRExecutionEngine");
    let flags =
        "-DLLVM_ENABLE_RTTI=OFF -DLLVM_ENABLE_ASSERTIONS:BOOL=On -DLLVM_EXTERNAL_PROJECTS='my-hls'";
    project.write("build.sh", format!("cmake llvm-project/llvm {flags}"));
    project.write(
        "test/b.test",
        "RUN: pinned-opt | mlir-translate --mlir-to-llvmir\nCHECK: a | opt b",
    );
    init(&[
        r#"args: ["-DLLVM_ENABLE_ASSERTIONS=ON", "-DLLVM_TARGETS_TO_BUILD=host", "#,
        r#""-DLLVM_EXTERNAL_PROJECTS=my-hls", "-DLLVM_EXTERNAL_MY_HLS_SOURCE_DIR=."]"#,
        r#"mlir-translate: "{build}/bin/mlir-translate""#,
        "{build}/tools/my-hls/test",
    ]);
}

#[test]
fn without_lists_of_packages_the_llvm_version_is_said_to_be_unchecked() {
    let mut project = Project::empty();
    apt::offer(&mut project, &[("other", 1, String::new())]);
    project.write("CMakeLists.txt", "find_package(MLIR 22 REQUIRED)");
    project
        .samebits(&["init"])
        .exits(0)
        .says("could not be checked that LLVM 22 exists");
    assert!(project.read("samebits.yaml").contains("libmlir-19-dev"));
}

#[test]
fn the_llvm_version_and_a_pin_are_noticed() {
    let submodule = "[submodule \"llvm\"]\n\tpath = llvm\n\turl = https://example.invalid/llvm/llvm-project.git\n";
    let fetch =
        "FetchContent_Declare(llvm\n  GIT_REPOSITORY https://example.invalid/llvm-project\n)";
    for (file, text, package, warning) in [
        (
            "CMakeLists.txt",
            "find_package(LLVM 3.9...16.0)",
            "llvm-16-dev",
            "",
        ),
        (
            ".github/workflows/ci.yml",
            "run: apt install libmlir-16-dev",
            "libmlir-16-dev",
            "",
        ),
        (
            "build/CMakeCache.txt",
            "A:PATH=llvm-14\nMLIR_DIR:PATH=/usr/lib/llvm-16/lib",
            "libmlir-16-dev",
            "",
        ),
        (
            "README.md",
            "See llvm/llvm-project.",
            "libmlir-19-dev",
            "does not say which LLVM",
        ),
        (
            "README.md",
            "Needs LLVM 99.",
            "libmlir-19-dev",
            "README.md names LLVM 99",
        ),
        (
            "README.md",
            "Needs LLVM 22.",
            "libmlir-19-dev",
            "LLVM 22 only for x86_64",
        ),
        (
            ".gitmodules",
            submodule,
            "llvm:\n  source: llvm\n",
            "the submodule llvm is empty",
        ),
        (
            "cmake/llvm.cmake",
            fetch,
            "llvm: /opt",
            "cmake/llvm.cmake pins an LLVM",
        ),
        (
            "cmake/llvm-hash.txt",
            "0123abc",
            "llvm: /opt",
            "llvm-hash.txt pins an LLVM",
        ),
    ] {
        let mut project = Project::empty();
        apt::offer_unevenly(&mut project);
        project
            .write("CMakeLists.txt", "find_package(MLIR REQUIRED)")
            .write(file, text);
        let ran = project.samebits(&["init"]).exits(0).says(warning);
        assert_eq!(
            ran.stderr.contains("pins an LLVM"),
            warning.contains("pins"),
            "{ran}"
        );
        assert!(
            project.read("samebits.yaml").contains(package),
            "{file}: {}",
            project.read("samebits.yaml")
        );
        project.samebits(&["github", "matrix"]).exits(0);
    }
}

#[test]
fn an_mlir_project_gets_its_tools_its_suite_and_its_passes() {
    let project = Project::empty();
    let copied = std::process::Command::new("cp")
        .arg("-rT")
        .arg(format!("{REPOSITORY}/compiler"))
        .arg(&project.root)
        .status();
    assert!(copied.unwrap().success());
    project.write(
        "test/plugin.mlir",
        "// RUN: mlir-opt %s --load-pass-plugin=a.so",
    );
    project.samebits(&["init"]).exits(0);
    let written = project.read("samebits.yaml");
    for line in [
        "packages: [libmlir-19-dev,",
        "  hls-translate: \"{build}/**/hls-translate\"",
        "  mlir-opt: \"{llvm}/bin/mlir-opt\"",
        "passes: [\"{hls-*,plant-fault}\"]",
        "\"kernels/**/*.mlir\"",
        "test: { lit: \"{build}/test\" }",
    ] {
        assert!(written.contains(line), "no {line} in {written}");
    }
}

mod needs_cross {
    use super::*;

    #[test]
    fn a_cmake_project_with_a_lit_suite_goes_from_init_to_a_run() {
        let project = Project::empty();
        let lists = r#"cmake_minimum_required(VERSION 3.20)
project(acme C) # add_executable(commented x.c)
option(ACME_BUILD_TESTS "Its (tests)" OFF)
option(ACME_EXTRAS "More" OFF)
option(ACME_SKIP_TESTS "" OFF)
if(ACME_SKIP_TESTS)
  message(FATAL_ERROR skipped)
endif()
add_subdirectory(${PROJECT_SOURCE_DIR}/tools)
if(ACME_BUILD_TESTS)
  configure_file(test/lit.site.cfg.py.in ${CMAKE_BINARY_DIR}/check/lit.site.cfg.py @ONLY)
endif()"#;
        let tools =
            "foreach(name cc link)\n add_executable(${PROJECT_NAME}-${name} tool.c)\nendforeach()
set_target_properties(acme-link PROPERTIES OUTPUT_NAME acme-ld RUNTIME_OUTPUT_DIRECTORY deep/er)
if(ACME_EXTRAS)\n add_executable(extra tool.c)\nendif()";
        let site =
            "import lit.formats\nconfig.name, config.suffixes, config.test_format = 'A', ['.t'], lit.formats.ShTest()
config.test_source_root, config.test_exec_root = '@CMAKE_SOURCE_DIR@/test', '@CMAKE_BINARY_DIR@/check'";
        project
            .write("CMakeLists.txt", lists)
            .write("tools/CMakeLists.txt", tools)
            .write("tools/tool.c", TOOL);
        project
            .write("test/lit.site.cfg.py.in", site)
            .write("test/a.t", "RUN: acme-cc word | acme-ld cat\n");
        project
            .samebits(&["init"])
            .exits(0)
            .says("they are in comments: extra")
            .never_says("LLVM");
        assert!(!project.read("samebits.yaml").contains("commented"));
        assert_eq!(
            project.run(&[]).exits(1).findings("check::a.t"),
            ["byte-order s390x"]
        );

        project.edit("samebits.yaml", "  # extra", "  extra");
        project
            .run(&[])
            .exits(2)
            .says("{build}/**/extra matches no program");
        let edited = project.read("samebits.yaml");
        project.samebits(&["init"]).exits(2).says("--force");
        project
            .samebits(&["init", "--workflow", "acme/samebits"])
            .exits(0);
        assert_eq!(project.read("samebits.yaml"), edited);
        let workflow = project.read(".github/workflows/samebits.yml");
        assert!(
            workflow.contains("uses: acme/samebits/.github/workflows/samebits.yml@v")
                && workflow.contains("config: samebits.yaml")
        );
        project
            .samebits(&["init", "--workflow", "a: b"])
            .exits(2)
            .says("OWNER/NAME");
        project.samebits(&["init", "--force"]).exits(0);
        assert_ne!(project.read("samebits.yaml"), edited);
    }

    #[test]
    fn a_makefile_is_built_outside_its_tree() {
        let project = Project::empty();
        project
            .samebits(&["init"])
            .exits(2)
            .says("has no CMakeLists.txt or Makefile");
        project
            .write(
                "Makefile",
                "NAME = acme\nall: $(NAME)\n$(NAME): tool.o\n\t$(CC) $^ -o $@\n",
            )
            .write("tool.c", TOOL);
        project.write("tests/a.t", "RUN: acme echo a\n");
        project.samebits(&["init"]).exits(0);
        assert_eq!(
            project.run(&[]).exits(0).results("tests::a.t"),
            "pass pass pass"
        );
        assert_eq!(
            project.files(""),
            ["Makefile", "samebits.yaml", "tests/a.t", "tool.c"]
        );
    }
}
