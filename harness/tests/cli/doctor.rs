//! `samebits doctor`, with real CMake, pkg-config, linkers and QEMU.

use serde_json::json;

use crate::support::{NATIVE, Project, REPOSITORY, Ran, THREE};

fn doctor(project: &Project) -> Ran {
    project.samebits(&["doctor", "--json"])
}

#[track_caller]
fn states(ran: &Ran, name: &str) -> String {
    let rows = ran.json()["dependencies"].clone();
    let row = rows
        .as_array()
        .unwrap()
        .iter()
        .find(|row| row["name"] == name)
        .unwrap_or_else(|| panic!("no {name} in {ran}"));
    let of = |target| row["targets"][target]["state"].as_str();
    ["x86_64", "aarch64", "s390x"]
        .into_iter()
        .filter_map(of)
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn a_programs_version_is_read_however_it_is_put_and_its_interpreter_must_exist() {
    let mut project = Project::with_tool(NATIVE, "requires: [a 5.36, b 1.2, c 7, d]");
    project.hide(&[]);
    for (name, says) in [
        ("a", "This is a 5, version 36 (v5.36.0)"),
        ("b", "b-1.2.3"),
        ("c", "c version 7"),
        ("d", ""),
    ] {
        project.write_script(&format!("../path/{name}"), &format!("echo '{says}'"));
    }
    project.edit("../path/d", "/bin/sh", "/usr/bin/env python1");
    assert_eq!(
        doctor(&project)
            .exits(1)
            .says("a script for python1")
            .by_name(),
        ["error dependency d"]
    );
}

#[test]
fn a_malformed_requirement_is_refused_with_the_way_out() {
    for (entry, help) in [
        ("LLVM >=16, <20", "put quotes around"),
        ("'LLVM ^19'", "is not a version range"),
        ("{ cmake: A, library: b }", "exactly one of"),
        ("{ pkgconfig: a }", "did you mean `pkg-config`?"),
        ("{ library: z, components: [A] }", "it goes with `cmake:`"),
        ("{ cmake: 'A) b(' }", "cannot name a requirement"),
    ] {
        let ran = doctor(&Project::with_tool(NATIVE, &format!("requires: [{entry}]")))
            .exits(2)
            .says(help);
        assert_eq!(ran.run_findings(), ["configuration"]);
    }
}

mod needs_cross {
    use super::*;

    #[test]
    fn this_repository_is_healthy_and_mlir_is_held_to_a_range() {
        let mut project = Project::empty();
        project.share_cache();
        let table = project
            .samebits(&["doctor", "-c", &format!("{REPOSITORY}/samebits.yaml")])
            .exits(0)
            .never_says("Building");
        for row in [
            r"^ +x86_64 +aarch64 +s390x$",
            r"^QEMU +- +[\d.]+ +[\d.]+$",
            r"^lit( +19\.[\d.]+){3}$",
            r"^pybind11( +2\.[\d.]+){3}$",
        ] {
            assert!(
                regex::Regex::new(&format!("(?m){row}"))
                    .unwrap()
                    .is_match(&table.stdout),
                "{table}"
            );
        }

        let config = "version: 1\ntargets: [s390x]\npackages: [libmlir-19-dev, pybind11-dev, libpython3-dev, python3]
build: { script: 'false' }\ntools: { t: '{build}/t' }\nrequires: [MLIR 19, 'LLVM >=20, <22', Python3, FileCheck<10]";
        let ran = doctor(project.write("samebits.yaml", config)).exits(1);
        assert_eq!(
            ran.by_name(),
            ["error dependency FileCheck", "error dependency LLVM"]
        );
        assert!(
            ran.named("LLVM")["instead"][0]
                .as_str()
                .unwrap()
                .starts_with("{sysroot}/usr/lib/llvm-19/lib/cmake/llvm, version 19.")
        );
    }

    #[test]
    fn each_sort_of_requirement_is_looked_for_in_its_own_sysroot() {
        let requires = "pipelines: { p: tool echo }
requires:
  - { cmake: ZLIB, version: '>=1.2' }
  - { pkg-config: zlib }
  - { library: z, version: 1 }
  - { python: json }
  - { python: acme_missing, package: python3-acme }
  - { program: bash, version: '<3' }";
        let project = Project::with_tool(
            "[{ name: x86_64, packages: [zlib1g-dev] }, { name: s390x, packages: [zlib1g] }]",
            requires,
        );
        project.borrow_sysroots();
        let ran = doctor(&project).exits(1);
        for row in ["ZLIB >=1.2", "zlib", "z 1"] {
            assert_eq!(states(&ran, row), "found missing", "{row}");
        }
        assert_eq!(states(&ran, "json"), "found found");
        assert_eq!(ran.named("ZLIB")["fix"], "add zlib1g-dev to `packages:`");
        assert!(
            ran.named("ZLIB")["searched"]
                .to_string()
                .contains("find_package(ZLIB)")
        );
        assert!(
            ran.named("ZLIB")["instead"]
                .to_string()
                .contains("libz.so.1, which can be run against but not linked"),
            "{ran}"
        );
        assert_eq!(
            ran.named("acme_missing")["fix"],
            "install python3-acme on the host"
        );
        assert_eq!(ran.named("bash")["targets"], json!(["x86_64", "s390x"]));
        assert!(
            ran.named("bash")["instead"][0]
                .as_str()
                .unwrap()
                .contains("bash, version ")
        );
        assert_eq!(project.run(&[]).exits(2).by_name(), ran.by_name());

        let library = |label, triple| {
            project
                .cached("sysroots", label)
                .join(format!("root/usr/lib/{triple}-linux-gnu/libz.so"))
        };
        std::fs::copy(library("amd64", "x86_64"), library("s390x", "s390x")).unwrap();
        project.configure(
            "[{ name: s390x, packages: [zlib1g] }]",
            "requires: [{ library: z }]",
        );
        assert_eq!(
            doctor(&project).exits(1).named("z")["instead"][0],
            "{sysroot}/usr/lib/s390x-linux-gnu/libz.so, for x86_64"
        );
    }

    #[test]
    fn clang_finds_a_library_in_the_folder_of_the_targets_gcc() {
        let target = "[{ name: s390x, cc: clang, cxx: clang++ }]";
        let project = Project::with_tool(target, "requires: [{ library: gcc_s }]");
        doctor(&project).exits(0).says("gcc-cross/s390x-linux-gnu");
    }

    #[test]
    fn one_missing_program_hides_no_other() {
        let mut project =
            Project::with_tests(THREE, &[("a.test", "RUN: tool echo | FileCheck %s")]);
        project.edit(
            "samebits.yaml",
            "suites:",
            "requires: [{ library: m }]\nsuites:",
        );
        project.hide(&["qemu-s390x", "aarch64-linux-gnu-g++", "FileCheck", "ninja"]);
        let ran = doctor(&project).exits(1);
        assert_eq!(
            ran.by_name(),
            [
                "error dependency FileCheck",
                "error dependency aarch64-linux-gnu-g++",
                "error dependency qemu-s390x"
            ]
        );
        assert_eq!(states(&ran, "QEMU"), "not-needed found missing");
        assert_eq!(states(&ran, "C++ compiler"), "found missing found");
        assert_eq!(states(&ran, "Ninja"), "absent absent absent");
        assert_eq!(states(&ran, "m"), "found not-checked found");
        assert!(project.files("../cache/builds").is_empty());
    }

    #[test]
    fn a_compiler_an_emulator_or_a_helper_that_is_there_must_also_work() {
        let mut project = Project::with_tool(
            "[{ name: aarch64, cc: gcc }, { name: s390x, qemu: bin/qemu }]",
            "requires: [FileCheck]",
        );
        project.write_script("bin/qemu", "exit 0");
        let path = project.hide(&["FileCheck"]);
        std::fs::copy("/usr/s390x-linux-gnu/lib/libc.so.6", path.join("FileCheck")).unwrap();
        let ran = doctor(&project)
            .exits(1)
            .says("makes programs for another architecture")
            .says("FileCheck, a program for s390x");
        assert_eq!(
            (
                states(&ran, "C compiler").as_str(),
                states(&ran, "QEMU").as_str()
            ),
            ("unusable found", "found unusable")
        );
    }
}
