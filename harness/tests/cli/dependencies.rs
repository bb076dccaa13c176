//! What a run says of missing dependencies: once, on which target, and whether it mattered.

use serde_json::json;

use crate::support::{NATIVE, Project, THREE};

fn cmake_project(targets: &str, lists: &str, rest: &str) -> Project {
    let project = Project::with_tool(targets, "");
    let tools = "build: { cmake: { source: src } }\ntools: { tool: '{build}/tool' }\ncorpus: [in/*]\npipelines: { p: tool echo a }";
    project.write(
        "samebits.yaml",
        format!("version: 1\ntargets: {targets}\n{tools}\n{rest}\n"),
    );
    let start =
        "cmake_minimum_required(VERSION 3.20)\nproject(p C CXX)\nadd_executable(tool ../tool.c)";
    project.write("src/CMakeLists.txt", format!("{start}\n{lists}\n"));
    project
}

#[test]
fn a_requirement_follows_what_is_there_now() {
    let lists =
        "find_program(SIM acme-sim)\nfind_package(Acme QUIET PATHS ${CMAKE_SOURCE_DIR}/../dep)
find_package(Threads)\nfind_package(Threads CONFIG QUIET)";
    let mut project = cmake_project(
        NATIVE,
        lists,
        "requires: [acme-sim, { cmake: Acme }, { cmake: Threads }, { library: stdc++ }]",
    );
    project.hide(&[]);
    project.write_script("../path/acme-sim", "");
    assert_eq!(
        project.run(&[]).exits(2).by_name(),
        ["error dependency Acme"]
    );
    assert!(
        project
            .write("dep/AcmeConfig.cmake", "")
            .run(&[])
            .exits(0)
            .by_name()
            .is_empty()
    );
    std::fs::remove_file(project.outside("path/acme-sim")).unwrap();
    assert_eq!(
        project.run(&[]).exits(2).by_name(),
        ["error dependency acme-sim"]
    );
}

#[test]
fn a_failing_tests_output_is_read_but_an_expected_complaint_is_not_blamed() {
    let complaint = "a.c:1:1: fatal error: a.h: No such file or directory";
    let tests = [
        (
            "module.test",
            "XFAIL: *\nRUN: tool echo && python3 -c 'import acme_missing'",
        ),
        (
            "header.test",
            "RUN: tool echo a '#include <ap_int.h>' | gcc -fsyntax-only -xc -",
        ),
        (
            "quoted.test",
            &format!("RUN: tool echo a '{complaint}' | FileCheck %s\nCHECK: other"),
        ),
        (
            "piped.test",
            "XFAIL: *\nRUN: tool echo && python3 -c 'import acme_piped' 2>&1 | FileCheck %s\nCHECK: ok",
        ),
        (
            "survived.test",
            "RUN: not python3 -c 'import acme_missing'\nRUN: tool echo a | FileCheck %s\nCHECK: b",
        ),
        (
            "negated.test",
            "RUN: tool echo && not python3 -c 'import acme_missing'",
        ),
    ];
    let ran = Project::with_tests(NATIVE, &tests).run(&[]).exits(2);
    for (test, name) in [
        ("t::module", "acme_missing"),
        ("t::header", "ap_int.h"),
        ("t::piped", "acme_piped"),
    ] {
        assert_eq!(
            (
                ran.results(test),
                ran.findings(test),
                ran.detail(test, "name")
            ),
            (
                "error".into(),
                vec!["dependency x86_64".into()],
                name.into()
            )
        );
    }
    assert_eq!(ran.findings("t::quoted"), ["check x86_64"]);
    assert_eq!(ran.findings("t::survived"), ["check x86_64"]);
    assert_eq!(ran.results("t::negated"), "pass");
}

mod needs_cross {
    use super::*;

    #[test]
    fn pybind11_absent_from_one_sysroot_is_one_finding_with_its_cost_and_its_package() {
        let targets = "[{ name: x86_64, packages: [pybind11-dev] }, s390x]";
        let lists = "set(PYBIND11_NOPYTHON ON)
find_package(Python3 REQUIRED COMPONENTS Development)
find_package(pybind11 CONFIG QUIET)
if(pybind11_FOUND)
  add_library(acme MODULE acme.cpp)
  target_link_libraries(acme pybind11::headers Python3::Module)
  set_target_properties(acme PROPERTIES PREFIX \"\")
endif()";
        let mut project = cmake_project(
            targets,
            lists,
            "packages: [python3, libpython3-dev]\nsuites: { t: { path: test } }",
        );
        project.share_cache();
        project.edit(
            "samebits.yaml",
            "tools: {",
            "tools: { python3: '{sysroot}/usr/bin/python3',",
        );
        let python = "RUN: env PYTHONHOME=%{sysroot}/usr PYTHONPATH=%{build} python3 -BS -c";
        project
            .write(
                "src/acme.cpp",
                "#include <pybind11/pybind11.h>\nPYBIND11_MODULE(acme, m) { m.attr(\"width\") = 32; }",
            )
            .write(
                "test/bound.test",
                format!("{python} 'import acme; print(acme.width)' | FileCheck %s\nCHECK: 32"),
            )
            .write(
                "test/excused.test",
                format!("XFAIL: *\n{python} 'import acme; assert acme.width == 8'"),
            )
            .write("test/plain.test", format!("{python} 'print(1)'"));

        // The build is up to date after the first of these, and says nothing more.
        for change in ["", "requires: [pybind11]"] {
            project.edit("samebits.yaml", "suites:", &format!("{change}\nsuites:"));
            let ran = project.run(&[]).exits(2);
            assert_eq!(ran.run_findings(), ["dependency s390x"], "{ran}");
            let finding = ran.named("pybind11");
            assert_eq!(
                finding["cases"],
                json!(["t::bound.test", "t::excused.test"])
            );
            assert_eq!(finding["fix"], "add pybind11-dev to `packages:`");
            assert_eq!(
                finding["location"],
                json!({ "file": "src/CMakeLists.txt", "line": 6 })
            );
            assert!(
                finding["message"]
                    .as_str()
                    .unwrap()
                    .contains("only there is acme built"),
                "{ran}"
            );
            assert_eq!(ran.results("t::bound"), "pass error");
            assert_eq!(ran.results("t::excused"), "xfail error");
            assert_eq!(ran.results("t::plain"), "pass pass");
            assert!(ran.findings("t::bound").is_empty(), "{ran}");
        }

        // As an option it only switches tests off.
        project.edit(
            "samebits.yaml",
            "[pybind11]",
            "[{ name: pybind11, optional: true }, { python: json }]",
        );
        project.edit("test/bound.test", "RUN:", "REQUIRES: pybind11\nRUN:");
        let ran = project.run(&["bound", "plain"]).exits(0);
        assert_eq!(ran.run_findings(), ["dependency s390x warning"]);
        assert_eq!(ran.named("pybind11")["cases"], json!(["t::bound.test"]));
        let doctor = project.samebits(&["doctor"]).exits(0).stdout;
        assert!(
            regex::Regex::new(r"pybind11 +2\.\S+ +absent\njson( +2\.\S+){2}\n")
                .unwrap()
                .is_match(&doctor),
            "{doctor}"
        );

        project.edit("src/CMakeLists.txt", "QUIET", "REQUIRED");
        let ran = project
            .run(&["bound", "plain"])
            .exits(2)
            .says("build-s390x.log");
        assert_eq!(ran.run_findings(), ["dependency s390x"]);
        assert_eq!(
            ran.named("pybind11")["cases"],
            json!(["t::bound.test", "t::plain.test"])
        );
        assert_eq!(ran.results("t::bound"), "pass not-run");
    }

    #[test]
    fn without_filecheck_that_is_said_once_and_outputs_are_still_compared() {
        let tests = [
            (
                "agrees.test",
                "RUN: tool echo a | FileCheck %s\nRUN: tool echo b | count 1\nCHECK: a",
            ),
            (
                "differs.test",
                "RUN: tool echo a | not FileCheck %s\nRUN: tool word | FileCheck %s\nCHECK: width",
            ),
            (
                "excused.test",
                "XFAIL: *\nRUN: tool echo a | FileCheck %s\nCHECK: b",
            ),
            ("fails.test", "RUN: tool exit 3 | FileCheck %s\nCHECK: a"),
            ("negated.test", "RUN: not tool exit 1"),
            ("unchecked.test", "RUN: tool echo a"),
        ];
        for (hidden, negated) in [
            (&["FileCheck"][..], "pass pass pass"),
            (&["FileCheck", "not", "count"], "not-run not-run not-run"),
        ] {
            let mut project = Project::with_tests(THREE, &tests);
            let with_it = project.run(&["agrees"]).exits(0);
            project.hide(hidden);
            let ran = project.run(&[]).exits(2).says("llvm-19-tools");
            assert_eq!(ran.json()["verdict"], "incomplete");
            assert_eq!(ran.by_name(), ["error dependency FileCheck"]);
            for test in ["t::agrees", "t::excused"] {
                assert_eq!(
                    (ran.results(test).as_str(), ran.findings(test).len()),
                    ("not-run not-run not-run", 0),
                    "{ran}"
                );
                assert!(ran.named("FileCheck")["cases"].to_string().contains(test));
            }
            assert_eq!(
                ran.hash("t::agrees", "s390x"),
                with_it.hash("t::agrees", "s390x")
            );
            assert_eq!(ran.findings("t::differs"), ["byte-order s390x"]);
            assert_eq!(ran.results("t::fails"), "fail fail fail");
            assert_eq!(ran.results("t::negated"), negated);
            assert_eq!(ran.results("t::unchecked"), "pass pass pass");
            let shown = project.samebits(&["run"]).exits(2);
            assert_eq!(shown.stdout.matches("was not found").count(), 1, "{shown}");
        }
    }

    #[test]
    fn silent_misses_are_found_and_an_installed_program_is_picked_up() {
        let lists = "find_program(SIMULATOR NAMES acme-sim acme-old)
find_library(ZLIB_FILE z)
include(CheckIncludeFile)
check_include_file(mach/mach.h HAVE_MACH)
find_package(Acme)
message(STATUS \"Failed to find LLVM FileCheck\")";
        let mut project = cmake_project(
            "[{ name: x86_64, packages: [zlib1g-dev] }, s390x]",
            lists,
            "",
        );
        project.borrow_sysroots();
        let path = project.hide(&[]);
        let all = [
            "note dependency FileCheck",
            "note dependency acme-sim",
            "warning dependency Acme",
            "warning dependency libz",
        ];
        assert_eq!(project.run(&[]).exits(0).by_name(), all);
        let ran = project.run(&[]).exits(0).never_says("Building");
        assert_eq!(ran.by_name(), all);
        assert_eq!(ran.named("libz")["targets"], json!(["s390x"]));
        assert_eq!(ran.named("libz")["fix"], "add zlib1g-dev to `packages:`");
        assert_eq!(ran.named("acme-sim")["targets"], json!(["x86_64", "s390x"]));
        project
            .samebits(&["build"])
            .exits(0)
            .says("libz")
            .says("acme-sim");

        std::os::unix::fs::symlink("/bin/true", path.join("acme-old")).unwrap();
        project.edit("samebits.yaml", "tool echo a", "tool char");
        let ran = project
            .run(&["--junit", "../junit.xml"])
            .exits(1)
            .never_says("did not find acme-sim");
        assert!(
            project
                .read("../junit.xml")
                .contains("libz was not found on s390x")
        );
        assert_eq!(ran.findings("p"), ["value s390x"]);
        project.run(&[]).never_says("Building");
    }

    #[test]
    fn a_gap_is_charged_with_its_own_tests_only_however_the_project_looks() {
        let lists = "foreach(name z)\n  find_library(${name}_FILE ${name})\nendforeach()
if(z_FILE)\n  add_executable(packer ../tool.c)\nendif()
if(CMAKE_SYSTEM_PROCESSOR STREQUAL s390x)\n  add_executable(mainframe ../tool.c)\nendif()";
        let targets = "[{ name: x86_64, packages: [zlib1g-dev], features: [vitis] }, s390x]";
        let project = cmake_project(
            targets,
            lists,
            "suites: { t: { path: test } }\nrequires: [{ name: FileCheck, optional: true }]",
        );
        project
            .write("test/packs.test", "RUN: tool echo && %{build}/packer echo")
            .write("test/vitis.test", "REQUIRES: vitis\nRUN: tool echo a")
            .write(
                "test/checks.test",
                "REQUIRES: FileCheck\nRUN: tool echo a | FileCheck %s\nCHECK: a",
            )
            .write(
                "test/other.test",
                "RUN: tool echo && %if native %{ true %} %else %{ acme-sim %}",
            );
        project.borrow_sysroots();
        let ran = project.run(&[]).exits(2);
        assert_eq!(
            ran.by_name(),
            [
                "error dependency z_FILE",
                "warning build mainframe",
                "warning dependency vitis"
            ],
            "{ran}"
        );
        assert_eq!(ran.named("z_FILE")["cases"], json!(["t::packs.test"]));
        assert_eq!(
            (
                ran.detail("t::other", "name").as_str(),
                ran.results("t::checks").as_str()
            ),
            ("acme-sim", "pass pass")
        );
    }

    #[test]
    fn different_versions_are_told_and_a_required_range_is_held() {
        let lists = "find_package(Acme REQUIRED PATHS ${CMAKE_SOURCE_DIR}/${CMAKE_SYSTEM_PROCESSOR} NO_CMAKE_FIND_ROOT_PATH)";
        let project = cmake_project(
            "[x86_64, s390x]",
            lists,
            "requires: [{ cmake: Acme, version: '>=1.9' }]",
        );
        for (target, version) in [("x86_64", "1.10"), ("s390x", "1.9")] {
            project.write(&format!("src/{target}/AcmeConfig.cmake"), "");
            project.write(
                &format!("src/{target}/AcmeConfigVersion.cmake"),
                format!("set(PACKAGE_VERSION {version})"),
            );
        }
        let ran = project
            .run(&[])
            .exits(0)
            .says("1.10 on x86_64; 1.9 on s390x");
        assert_eq!(ran.run_findings(), ["dependency s390x note"]);
        project.edit("samebits.yaml", "'>=1.9'", "1.10");
        let ran = project.run(&[]).exits(2).says("s390x, version 1.9");
        assert_eq!(ran.run_findings(), ["dependency s390x"]);
    }

    #[test]
    fn a_failed_build_names_what_it_lacked_and_its_log() {
        let project = Project::with_tool(
            "[{ name: x86_64, packages: [zlib1g-dev] }, { name: s390x, packages: [libc6] }]",
            "pipelines: { p: tool echo a }",
        );
        project.edit(
            "tool.c",
            "static int copy",
            "#include <zlib.h>\nstatic int copy",
        );
        project.borrow_sysroots();
        let ran = project.run(&[]).exits(2);
        assert_eq!(ran.by_name(), ["error dependency zlib.h"]);
        assert_eq!(ran.named("zlib.h")["fix"], "add zlib1g-dev to `packages:`");
        assert!(
            std::fs::read_to_string(ran.named("zlib.h")["logs"][0].as_str().unwrap())
                .unwrap()
                .contains("zlib.h")
        );
        assert_eq!(ran.results("p"), "pass not-run");
    }

    #[test]
    fn tests_that_are_switched_off_are_told_by_reason() {
        let project = Project::with_tool(
            "[{ name: x86_64, features: [vitis] }, s390x]",
            "suites: { t: { path: test }, sim: { path: sim } }",
        );
        project
            .write("test/runs.test", "RUN: tool echo a")
            .write(
                "test/typo.test",
                "REQUIRES: asserst, shell\nRUN: tool echo a",
            )
            .write(
                "test/chosen.test",
                "UNSUPPORTED: target={{s390x.*}}\nRUN: tool echo a",
            )
            .write("sim/a.test", "REQUIRES: vitis\nRUN: tool echo a");
        let ran = project.run(&[]).exits(0);
        assert_eq!(
            ran.by_name(),
            [
                "note configuration on-some-targets",
                "warning dependency asserst",
                "warning dependency sim",
                "warning dependency vitis"
            ]
        );
        for (name, targets, case) in [
            ("asserst", json!(["x86_64", "s390x"]), "t::typo.test"),
            ("vitis", json!(["s390x"]), "sim::a.test"),
            ("on-some-targets", json!(["s390x"]), "t::chosen.test"),
        ] {
            assert_eq!(
                (&ran.named(name)["targets"], &ran.named(name)["cases"]),
                (&targets, &json!([case]))
            );
        }
        assert_eq!(ran.named("sim")["targets"], json!(["s390x"]));
        assert_eq!(
            project.run(&["runs", "sim::"]).exits(0).by_name(),
            ["warning dependency vitis"]
        );
    }
}
