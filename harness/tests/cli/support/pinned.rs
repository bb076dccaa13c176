//! A project that pins a stand-in for LLVM's sources as a submodule.

use std::fs;
use std::path::Path;
use std::process::Command;

use super::{Project, REPOSITORY, Ran};

/// The lit whose copy the stand-in gets, as none may be committed here.
const LIT: &str = "/usr/lib/llvm-19/build/utils/lit";

impl Project {
    /// The committed project `fixtures/pinned`, whose one test is `test::basic.test`. Its submodule
    /// `llvm-project` is a clone of `outside("llvm-project")`. `llvm` is more keys for `llvm:`.
    pub fn with_pinned_llvm(targets: &str, llvm: &str) -> Self {
        let project = Self::empty();
        let fixtures = Path::new(REPOSITORY).join("harness/tests/cli/fixtures");
        let origin = project.outside("llvm-project");
        copy_tree(&fixtures.join("llvm-project"), &origin);
        copy_tree(Path::new(LIT), &origin.join("llvm/utils/lit"));
        let package = origin.join("llvm/utils/lit/lit/__init__.py");
        let marked = fs::read_to_string(&package).unwrap() + "\nis_pinned = True\n";
        fs::write(package, marked).unwrap();
        project.commit("../llvm-project");

        copy_tree(&fixtures.join("pinned"), &project.root);
        let configuration = format!(
            "version: 1\ntargets: {targets}\nllvm: {{ source: llvm-project, {llvm} }}\n\
             build: {{ cmake: {{}} }}\ntools: {{ pinned-opt: '{{build}}/bin/pinned-opt' }}\n\
             suites: {{ test: {{ lit: '{{build}}/test' }} }}\n"
        );
        project.write("samebits.yaml", configuration).commit(".");
        project.git(&["submodule", "add", origin.to_str().unwrap()]);
        project.commit(".");
        project
    }

    /// Runs git in the project, where it may clone submodules from folders.
    pub fn git(&self, args: &[&str]) -> Ran {
        let mut git = Command::new("git");
        git.args(["-c", "protocol.file.allow=always"]).args(args);
        Ran::from(git.current_dir(&self.root).output().unwrap()).exits(0)
    }
}

fn copy_tree(from: &Path, to: &Path) {
    let mut copy = Command::new("cp");
    copy.args(["--recursive", "--dereference", "--no-target-directory"]);
    Ran::from(copy.args([from, to]).output().unwrap()).exits(0);
}
