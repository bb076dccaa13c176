//! `samebits scan --fix`: the order that it chooses, and how it writes.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use super::HAZARD;
use crate::support::{Project, Ran};

#[test]
fn a_dry_run_prints_the_patch_that_fix_applies_and_only_changed_lines_are_formatted() {
    let project = Project::empty();
    let nested = "int  untouched ;\n\nvoid f(OpBuilder &b) {\n  g(b.create<MulOp>(), b.create<IfOp>([&] {\n    g(b.create<SubOp>(), b.create<AddOp>());\n  }));\n}\n";
    project.write("a.cpp", nested).write(
        ".clang-format",
        "BasedOnStyle: LLVM\nSpacesInParentheses: true\n",
    );
    fs::set_permissions(project.root.join("a.cpp"), Permissions::from_mode(0o755)).unwrap();
    project.commit(".");
    let patch = project
        .samebits(&["scan", "--fix", "--dry-run"])
        .exits(1)
        .stdout;
    assert_eq!(project.read("a.cpp"), nested);

    project
        .samebits(&["scan", "--fix"])
        .exits(0)
        .says("Fixed 2 hazards in 1 file");
    let fixed = project.read("a.cpp");
    assert!(
        fixed.starts_with("int  untouched ;") && fixed.contains("g( sub, add );"),
        "{fixed}"
    );
    project.write("../fix.patch", patch);
    project.git(&["apply", "--reverse", "../fix.patch"]);
    assert_eq!(project.git(&["status", "--porcelain"]).stdout, "");
}

#[test]
fn a_file_that_cannot_be_written_stops_the_whole_fix() {
    let project = Project::empty();
    project.write("a.cpp", HAZARD).write("b.cpp", HAZARD);
    fs::set_permissions(project.root.join("b.cpp"), Permissions::from_mode(0o444)).unwrap();
    project
        .samebits(&["scan", "--fix"])
        .exits(2)
        .says("b.cpp is read-only, so nothing was written");
    assert_eq!(project.read("a.cpp"), HAZARD);
}

#[test]
fn arguments_get_the_order_of_the_reference_target_unless_one_is_chosen() {
    for (targets, options, first) in [
        ("", &[][..], "mul"),
        ("[x86_64, s390x]", &[], "add"),
        ("[s390x, x86_64]", &[], "mul"),
        ("[x86_64-clang, x86_64]", &[], "mul"),
        ("[x86_64]", &["--order", "left-to-right"], "mul"),
        ("", &["--order", "right-to-left"], "add"),
    ] {
        let project = Project::empty();
        if !targets.is_empty() {
            project.configure(targets, "pipelines: { p: tool echo }");
        }
        project
            .write("a.cpp", HAZARD)
            .samebits(&[&["scan", "--fix"], options].concat())
            .exits(0);
        assert!(
            project
                .read("a.cpp")
                .contains(&format!("{{\n  auto {first} =")),
            "{targets} {options:?}"
        );
    }
}

mod needs_cross {
    use super::*;
    use crate::reversed::needs_cross::debians_llvm;

    #[test]
    fn fixed_code_compiles_and_gives_what_gcc_gave_on_x86_64_with_every_compiler() {
        let project = Project::empty();
        project.write("hazards.cpp", include_str!("../fixtures/hazards.cpp"));
        project.configure("[x86_64]", "pipelines: { p: tool echo }");
        let llvm = debians_llvm();
        let outputs = |compiler: &str| {
            let mut build = Command::new(compiler);
            build
                .args(["-std=c++17", "hazards.cpp", "-o", "../hazards", "-I"])
                .arg(llvm.join("include"));
            build.args(
                ["libLLVMSupport.a", "libLLVMDemangle.a"].map(|name| llvm.join("lib").join(name)),
            );
            Ran::from(build.current_dir(&project.root).output().unwrap()).exits(0);
            [&[][..], &["containers"]].map(|args| {
                Ran::from(
                    Command::new(project.outside("hazards"))
                        .args(args)
                        .output()
                        .unwrap(),
                )
                .exits(0)
                .stdout
            })
        };
        let [arguments, containers] = outputs("g++");
        assert_ne!(arguments, outputs("clang++")[0]);

        project
            .samebits(&["scan", "--fix", "hazards.cpp"])
            .exits(0)
            .says("Fixed 7 hazards");
        let numbers = (101..140).chain(100..140);
        let in_order: String = numbers
            .enumerate()
            .map(|(id, number)| format!("%{id} = constant {number}\n"))
            .collect();
        assert_ne!(containers, in_order);
        for compiler in ["g++", "clang++"] {
            assert_eq!(
                outputs(compiler),
                [arguments.as_str(), &in_order],
                "{compiler}"
            );
        }
    }
}
