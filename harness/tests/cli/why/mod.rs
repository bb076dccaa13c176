//! `samebits why` and `run --why`, with real MLIR, QEMU and gdb.

mod any_tool;
mod helpers;
mod llvm;
mod passes;
mod reducing;
mod reports;
mod source;
mod yosys;

use std::os::unix::fs::symlink;
use std::sync::LazyLock;

use serde_json::Value;

use crate::reference::{PACKAGES, repository};
use crate::support::{Project, Ran};

const NAN: &str = "func.func @root() -> f32 {
  %base = arith.constant -2.0 : f32
  %half = arith.constant 0.5 : f32
  %0 = math.powf %base, %half : f32
  return %0 : f32
}\n";

impl Project {
    fn why(&self, args: &[&str]) -> Ran {
        self.samebits(&[&["why", "--json"], args].concat())
    }
}

/// Has the reference compiler's `hls-opt`, as it is built already, and Debian's `mlir-opt`, on x86_64 and aarch64.
pub fn with_mlir(rest: &str) -> Project {
    static BUILT: LazyLock<String> = LazyLock::new(|| {
        repository()
            .samebits(&["build", "-c", "faults.yaml"])
            .exits(0)
            .stdout
    });
    let mut project = Project::empty();
    project.share_cache();
    for line in BUILT.lines() {
        let (target, program) = line.split_once(" hls-opt ").unwrap();
        std::fs::create_dir(project.root.join(target)).unwrap();
        symlink(program, project.root.join(target).join("hls-opt")).unwrap();
    }
    let tools = "tools: { hls-opt: '{target}/hls-opt', mlir-opt: '{llvm}/bin/mlir-opt' }\ncorpus: [in.mlir]";
    let start = format!(
        "version: 1\ntargets: [x86_64, aarch64]\n{PACKAGES}\nbuild: {{ script: 'true' }}\n{tools}"
    );
    project
        .write("samebits.yaml", format!("{start}\n{rest}\n"))
        .write("in.mlir", NAN);
    project
}

fn line_of(text: &str, part: &str) -> usize {
    1 + text.lines().position(|line| line.contains(part)).unwrap()
}

/// The lines of a reduced input that hold an op.
fn ops_in(answer: &Value) -> Vec<&str> {
    answer["reduced"]
        .as_str()
        .unwrap()
        .lines()
        .map(str::trim)
        .filter(|line| line.contains(char::is_alphabetic))
        .collect()
}

/// For a tool without debug information: every other answer is given, and `reproduce.sh` works.
#[track_caller]
fn assert_lacks_only_a_source_line(answer: &Value) {
    let notes = answer["notes"].as_array().unwrap();
    let is_about_source = |note: &Value| note.as_str().unwrap().starts_with("no source line");
    assert!(notes.iter().all(is_about_source), "{answer}");
}
