//! `x86_64-reverse`, on which a project's own code walks LLVM's address-ordered containers backwards.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use crate::reference::{PACKAGES, repository};
use crate::support::{Project, sha256};

const CAUSE: &str = "x86_64-reverse is x86_64 with those running backwards";

#[test]
fn a_reversed_target_needs_a_build_that_compiles_cpp() {
    let project = Project::empty();
    let start = "version: 1\ntargets: [x86_64, x86_64-reverse]\ncorpus: [Cargo.toml]";
    let cases = "tools: { tool: /bin/cat }\npipelines: { p: tool }";
    project.write("Cargo.toml", "");
    for (build, reason) in [
        ("", "there is no `build:`"),
        ("build: { cargo: {} }", "this project is built by Cargo"),
    ] {
        project.write("samebits.yaml", format!("{start}\n{cases}\n{build}"));
        project
            .run(&[])
            .exits(2)
            .says("`x86_64-reverse`")
            .says(reason);
    }
}

#[test]
fn a_tool_without_llvms_containers_gets_a_warning_that_nothing_was_reversed() {
    let project = Project::with_tool(
        "[x86_64, x86_64-reverse]",
        "pipelines: { p: 'tool cat {input}' }",
    );
    project
        .run(&[])
        .exits(0)
        .says("byte for byte those of x86_64");
}

pub mod needs_cross {
    use super::*;

    /// Without optimisation nothing is inlined, and the library comes first. So the linker takes its
    /// plain copy of any function whose symbol the reversed code shares.
    const CONFIGURATION: &str = r#"version: 1
targets: [x86_64-reverse, x86_64]
llvm:
  inputs: [containers.cpp]
  script: |
    echo "$TARGET" >>../built
    mkdir -p "$PREFIX"/lib/cmake/llvm
    echo 'set(LLVM_PACKAGE_VERSION 19.0.0)' >"$PREFIX/lib/cmake/llvm/LLVMConfig.cmake"
    "$CXX" -Iinclude -DIN_LIBRARY -c containers.cpp -o "$PREFIX/lib/plain.o"
build:
  inputs: [containers.cpp]
  script: |
    "$CXX" -Iinclude "$LLVM_PREFIX/lib/plain.o" containers.cpp lib/libLLVM{Support,Demangle}.a -o "$BUILD_DIR/walk"
tools: { walk: '{build}/walk' }
corpus: [containers.cpp]
pipelines:
  small: walk small
  dense: walk dense
  handles: walk handles
  pairs: walk pairs
  numbers: walk numbers
  library-a: walk small in-library
  library-b: walk dense in-library
suites: { lit: { path: test } }"#;

    /// Its prefix in the shared sysroot.
    pub fn debians_llvm() -> PathBuf {
        let mut project = Project::empty();
        project.share_cache();
        let rest = "build: { script: 'true' }\ntools: { opt: '{llvm}/bin/mlir-opt' }\ncorpus: [samebits.yaml]\npipelines: { p: opt }";
        project.write(
            "samebits.yaml",
            format!("version: 1\ntargets: [x86_64]\n{PACKAGES}\n{rest}"),
        );
        let printed = project.samebits(&["build"]).exits(0).stdout;
        let (_, tool) = printed.trim_end().split_once(" opt ").unwrap();
        Path::new(tool).ancestors().nth(2).unwrap().to_owned()
    }

    #[test]
    fn only_the_projects_own_loops_over_addresses_run_backwards() {
        let project = Project::empty();
        let llvm = debians_llvm();
        for folder in ["include", "lib"] {
            symlink(llvm.join(folder), project.root.join(folder)).unwrap();
        }
        project
            .write("samebits.yaml", CONFIGURATION)
            .write("containers.cpp", include_str!("fixtures/containers.cpp"))
            .write(
                "test/order.test",
                "RUN: walk small | FileCheck %s\nCHECK: 012\n",
            );
        let ran = project.run(&[]).exits(1);
        for case in ["small", "dense", "handles"] {
            assert_eq!(ran.hash(case, "x86_64"), sha256("012"), "{case}");
            assert_eq!(ran.hash(case, "x86_64-reverse"), sha256("210"), "{case}");
        }
        for case in ["small", "pairs", "lit::"] {
            assert!(ran.detail(case, "cause").contains(CAUSE), "{case}: {ran}");
        }
        assert_eq!(ran.findings("lit::")[0], "check x86_64-reverse");
        assert!(ran.findings("numbers").is_empty(), "{ran}");
        for case in ["library-a", "library-b"] {
            assert_eq!(ran.hash(case, "x86_64-reverse"), sha256("012"), "{case}");
        }
        assert_eq!(project.read("../built").lines().count(), 1);
    }

    /// The test above is the short version, and `scripts/try-reverse` the long one.
    #[test]
    #[ignore = "builds the reference compiler a fourth time"]
    fn a_small_set_that_every_architecture_hides_is_found_and_gets_its_loop() {
        let project = repository();
        let ran = project.run(&["-c", "reverse.yaml"]).exits(1).says(CAUSE);
        assert_eq!(ran.findings("small-set"), ["effect-order x86_64-reverse"]);
        project
            .samebits(&["why", "-c", "reverse.yaml", "scale.mlir"])
            .exits(1)
            .says("`taps`, a SmallPtrSet")
            .says(", in smallSet")
            .says("│   for (Value tap : taps)");
    }
}
