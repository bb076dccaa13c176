//! Real MLIR: the reference compiler, its planted faults, and Debian's own `mlir-opt`.

use std::path::PathBuf;

use crate::lit;
use crate::support::{Project, REPOSITORY};

/// The packages of this repository's matrix, so that its sysroots serve.
pub const PACKAGES: &str = "packages: [libmlir-19-dev, pybind11-dev, libpython3-dev, python3]";

pub fn repository() -> Project {
    let mut project = Project::empty();
    project.root = PathBuf::from(REPOSITORY);
    project.share_cache();
    project
}

fn cases_of_passes(project: &Project) -> String {
    project
        .samebits(&["list", "pass=", "--target", "x86_64"])
        .exits(0)
        .stdout
}

mod needs_cross {
    use super::*;

    #[test]
    fn every_planted_fault_gets_its_kind() {
        let project = repository();
        let out = project.outside("out").display().to_string();
        let ran = project
            .run(&["-c", "faults.yaml", "--out", &out, "scale.mlir", "lit::"])
            .exits(1);
        for (fault, expected) in [
            ("evaluation-order", "op-order aarch64,s390x"),
            ("own-ops", "op-order aarch64,s390x"),
            ("byte-order", "byte-order s390x"),
            ("signed-char", "value aarch64,s390x"),
            ("fma", "float aarch64,s390x"),
            ("use-after-free", "crash x86_64,aarch64,s390x"),
            ("verifier", "diagnostic x86_64,aarch64,s390x"),
        ] {
            assert_eq!(ran.findings(fault), [expected]);
        }
        assert_eq!(ran.findings("pointer-order").len(), 1);
        assert_eq!(ran.detail("pointer-order", "kind"), "unstable");
        assert_eq!(ran.detail("listed-set", "kind"), "unstable");
        for fault in ["clock", "start-up-seed"] {
            assert_eq!(ran.findings(fault), ["unstable x86_64,aarch64,s390x"]);
        }
        assert!(
            ran.detail("evaluation-order", "cause")
                .contains("right to left")
        );
        assert!(
            ran.detail("use-after-free", "signature")
                .ends_with("useAfterFree"),
            "{ran}"
        );
        assert!(
            ran.detail("use-after-free", "location")
                .contains("compiler/lib/Faults.cpp")
        );
        assert_eq!(
            ran.findings("lit::"),
            ["check aarch64,s390x", "op-order aarch64,s390x"]
        );
        assert!(
            ran.detail("lit::", "cause")
                .contains("changed places (`arith.constant`)")
        );

        let shown = project.samebits(&["report", &out]).exits(1).stdout;
        let side_by_side = r"x86_64 +aarch64, s390x\n.*%c1 = arith.constant 1 : index .*%c0 = arith.constant 0 : index\n.*%c0 = .*%c1 = ";
        assert!(
            regex::Regex::new(side_by_side).unwrap().is_match(&shown),
            "{shown}"
        );
        project.samebits(&["build"]).exits(0).never_says("Building");
    }

    /// `flakiness.rs` has the short version, with a tool in C.
    #[test]
    #[ignore = "starts MLIR under QEMU some twenty times"]
    fn shake_names_heap_layout_and_clock() {
        let ran = repository()
            .run(&[
                "-c",
                "faults.yaml",
                "--shake",
                "pointer-order",
                "clock",
                "-t",
                "x86_64,s390x",
            ])
            .exits(1);
        for (fault, cause) in [
            ("pointer-order", r#"["heap-layout"]"#),
            ("clock", r#"["clock"]"#),
        ] {
            assert_eq!(ran.findings(fault), ["unstable x86_64,s390x"]);
            assert_eq!(ran.detail(fault, "varies_with"), cause);
        }
    }

    #[test]
    fn pointer_order_is_unstable_even_where_qemu_fixes_every_address() {
        let ran = repository()
            .run(&[
                "-c",
                "faults.yaml",
                "pointer-order",
                "--target",
                "aarch64,s390x",
            ])
            .exits(1);
        assert_eq!(ran.findings("pointer-order"), ["unstable aarch64,s390x"]);
    }

    #[test]
    fn a_project_gets_the_hosts_tablegen_filecheck_and_lit_without_an_edit() {
        let mut project = Project::empty();
        project.share_cache();
        project.write(
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.20)\nproject(p C CXX)\nadd_subdirectory(sub)",
        );
        let lists = r#"find_package(MLIR REQUIRED CONFIG)
add_custom_target(uses ALL
  COMMAND ${MLIR_TABLEGEN_EXE} --version
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-tblgen --version
  COMMAND FileCheck --version
  COMMAND test -f ${LLVM_EXTERNAL_LIT})"#;
        let tools = "tools: { opt: '{sysroot}/usr/lib/llvm-19/bin/mlir-opt' }";
        project.write("sub/CMakeLists.txt", lists);
        project.write(
            "samebits.yaml",
            format!(
                "version: 1\ntargets: [x86_64, s390x]\n{PACKAGES}\nbuild: {{ cmake: {{}} }}\n{tools}"
            ),
        );
        let version = project.samebits(&["exec", "--target", "s390x", "--", "opt", "--version"]);
        version.exits(0).says("Built for s390x").says("version 19");
    }

    #[test]
    fn a_crash_in_a_stripped_tool_is_one_finding_and_is_not_blamed_on_the_pass_manager() {
        let mut project = Project::empty();
        project.share_cache();
        let rest = "build: { script: 'true' }
tools: { opt: '{sysroot}/usr/lib/llvm-19/bin/mlir-opt' }
pipelines: { p: { corpus: [a.mlir], run: 'opt {input} --test-pass-crash' } }";
        project.write("a.mlir", "module {}").write(
            "samebits.yaml",
            format!("version: 1\ntargets: [x86_64, s390x]\n{PACKAGES}\n{rest}"),
        );
        let ran = project.run(&[]).exits(1);
        assert_eq!(ran.findings("p"), ["crash x86_64,s390x"]);
        assert!(
            ran.detail("p", "signature").starts_with("mlir-opt+0x"),
            "{ran}"
        );
    }

    #[test]
    fn the_reference_suite_has_the_results_of_real_lit_behind_wrapper_scripts() {
        assert_results_of_real_lit(&["x86_64"]);
    }

    #[test]
    #[ignore = "runs the suite under QEMU twice for each target"]
    fn the_reference_suite_has_the_results_of_real_lit_on_every_target() {
        assert_results_of_real_lit(&["x86_64", "aarch64", "s390x"]);
    }

    fn assert_results_of_real_lit(targets: &[&str]) {
        let (project, wrappers) = (repository(), Project::empty());
        let ran = project.run(&["lit::", "-t", &targets.join(",")]).exits(0);
        let built = project.samebits(&["build"]).exits(0).stdout;
        for &target in targets {
            let tools = built
                .lines()
                .filter_map(|line| line.strip_prefix(target)?.trim().split_once(' '));
            let tools: std::collections::HashMap<&str, &str> = tools.collect();
            let sysroot = tools["python3"].strip_suffix("/usr/bin/python3").unwrap();
            let wrap = |(name, program): (&&str, &&str)| {
                wrappers.write_script(
                    name,
                    &format!("exec qemu-{target} -L '{sysroot}' '{program}' \"$@\""),
                );
                format!("-D{name}={}", wrappers.root.join(name).display())
            };
            let suite = PathBuf::from(tools["hls-opt"].replace("/bin/hls-opt", "/test"));
            let theirs = lit::results_of(
                lit::LIT_19,
                &suite,
                &tools.iter().map(wrap).collect::<Vec<_>>(),
            );
            assert_eq!(lit::results_on(&ran, target), theirs, "{target}");
            assert!(
                theirs["python/compile.test"] == "pass"
                    && theirs.values().any(|result| result == "xfail")
            );
        }
        assert!(
            ran.json()["findings"]
                .as_array()
                .unwrap()
                .iter()
                .all(|finding| finding["name"] != "not-compared")
        );
    }

    #[test]
    fn the_reference_compilers_passes_get_cases() {
        let listed = cases_of_passes(&repository());
        for pass in ["optimize", "unroll-loops"] {
            assert!(listed.contains(&format!("pass=hls-{pass}::")), "{listed}");
        }
    }

    /// `passes.rs` has the short version, with a tool in C.
    #[test]
    #[ignore = "builds the reference compiler a second time"]
    fn a_new_pass_gets_cases_with_no_edit_to_the_configuration() {
        let before = cases_of_passes(&repository());
        // At one place, so that the shared cache holds one build of it however often this runs.
        let mut copy = repository();
        copy.root = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("with-new-pass");
        let script = r#"rm -rf "$1" && mkdir -p "$1" && cp -a compiler samebits.yaml "$1""#;
        let copied = std::process::Command::new("sh")
            .args(["-c", script, "sh"])
            .arg(&copy.root)
            .current_dir(REPOSITORY)
            .status();
        assert!(copied.unwrap().success());
        let pass = r#"struct Strip : PassWrapper<Strip, OperationPass<ModuleOp>> {
  StringRef getArgument() const final { return "hls-strip"; }
  void runOnOperation() final { getOperation().getBody()->clear(); }
};
void hls::registerPasses() {
  PassRegistration<Strip>();"#;
        copy.edit(
            "compiler/lib/Registration.cpp",
            "void hls::registerPasses() {",
            pass,
        );
        let after = cases_of_passes(&copy);
        let added: Vec<&str> = after.lines().filter(|id| !before.contains(id)).collect();
        assert_eq!(added.len(), before.matches("pass=hls-optimize::").count());
        assert!(
            !added.is_empty() && added.iter().all(|id| id.starts_with("pass=hls-strip::")),
            "{added:?}"
        );
    }
}
