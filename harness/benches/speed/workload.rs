//! The same work, written once for samebits and once for lit.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub const NATIVE_TARGET: &str = "x86_64";
pub const TARGETS: [&str; 3] = [NATIVE_TARGET, "aarch64", "s390x"];
pub const TOOLS: [&str; 2] = ["mlir-opt", "mlir-translate"];
pub const LLVM: &str = "/usr/lib/llvm-19";

const UPSTREAM_FOLDERS: [&str; 5] = [
    "Dialect/Affine",
    "Dialect/EmitC",
    "Target/Cpp",
    "Bytecode",
    "IR",
];
/// The name of each pipeline, and its arguments for `mlir-opt`.
const PIPELINES: [(&str, &str); 13] = [
    ("print", "--mlir-print-op-generic"),
    ("fold", "--canonicalize --cse --symbol-dce"),
    ("tile", "--affine-loop-tile=tile-size=4 --canonicalize"),
    ("fuse", "--affine-loop-fusion --affine-scalrep --cse"),
    (
        "unroll",
        "--affine-loop-unroll=unroll-factor=4 --canonicalize --cse",
    ),
    (
        "jam",
        "--affine-loop-unroll-jam=unroll-jam-factor=2 --affine-simplify-structures",
    ),
    (
        "hoist",
        "--affine-loop-invariant-code-motion --affine-loop-normalize",
    ),
    ("coalesce", "--affine-loop-coalescing --canonicalize"),
    ("parallel", "--affine-parallelize --lower-affine"),
    (
        "copy",
        "--affine-data-copy-generate=generate-dma=false --canonicalize",
    ),
    ("inline", "--inline --sccp --loop-invariant-code-motion"),
    (
        "branches",
        "--lower-affine --convert-scf-to-cf --canonicalize",
    ),
    (
        "llvm",
        "--lower-affine --convert-scf-to-cf --convert-math-to-llvm --convert-arith-to-llvm --finalize-memref-to-llvm \
         --convert-func-to-llvm --reconcile-unrealized-casts",
    ),
];

pub struct Workload {
    pub title: String,
    pub folder: PathBuf,
    /// The configuration for samebits.
    pub config: PathBuf,
    /// The `.mlir` files below it are lit's tests.
    pub tests: PathBuf,
    /// The file that `change_one_file` changes.
    changing: PathBuf,
}

/// The start of a configuration for Debian's MLIR on every target.
pub fn stock_mlir_config() -> String {
    let tools = TOOLS
        .map(|tool| format!("{tool}: '{{sysroot}}{LLVM}/bin/{tool}'"))
        .join(", ");
    format!(
        "version: 1\ntargets: [{}]\npackages: [mlir-19-tools]\ntools: {{ {tools} }}\n",
        TARGETS.join(", ")
    )
}

impl Workload {
    /// Every pipeline on every kernel of the reference compiler.
    pub fn pipelines(folder: &Path) -> Result<Self> {
        let kernels = copy_tests(
            &Path::new(env!("CARGO_MANIFEST_DIR")).join("compiler/kernels"),
            &folder.join("kernels"),
        )?;
        let mut cases = "corpus: [kernels/**/*.mlir]\npipelines:\n".to_owned();
        for (name, passes) in PIPELINES {
            writeln!(cases, "  {name}: 'mlir-opt {{input}} {passes}'")?;
            for (number, kernel) in kernels.iter().enumerate() {
                let test = folder.join(format!("tests/{name}-{number}.mlir"));
                write(
                    &test,
                    format!("// RUN: mlir-opt '{}' {passes}\n", kernel.display()),
                )?;
            }
        }
        Self::new(
            format!("{} pipeline cases", kernels.len() * PIPELINES.len()),
            folder,
            &cases,
            kernels.first().context("there is no kernel")?,
        )
    }

    /// A part of upstream MLIR's own lit suite.
    pub fn upstream(folder: &Path) -> Result<Self> {
        Self::of_tests(folder, &copy_upstream_tests(folder)?)
    }

    /// So many tests of that part, evenly spread over it.
    pub fn some_of_upstream(folder: &Path, count: usize) -> Result<Self> {
        let all = copy_upstream_tests(folder)?;
        let kept = Vec::from_iter((0..count).map(|number| all[number * all.len() / count].clone()));
        for test in all.iter().filter(|test| !kept.contains(test)) {
            fs::remove_file(test)?;
        }
        Self::of_tests(folder, &kept)
    }

    fn of_tests(folder: &Path, tests: &[PathBuf]) -> Result<Self> {
        Self::new(
            format!("{} upstream tests", tests.len()),
            folder,
            "suites: { mlir: { path: tests, suffixes: [.mlir] } }\n",
            tests.first().context("there is no test")?,
        )
    }

    /// `cases` is the part of the configuration that says what to run.
    fn new(title: String, folder: &Path, cases: &str, changing: &Path) -> Result<Self> {
        let config = folder.join("samebits.yaml");
        write(&config, stock_mlir_config() + cases)?;
        Ok(Self {
            title,
            folder: folder.to_owned(),
            config,
            tests: folder.join("tests"),
            changing: changing.to_owned(),
        })
    }

    /// Adds a function whose name has `number` to one kernel or test.
    pub fn change_one_file(&self, number: usize) -> Result<()> {
        let function = format!("\nfunc.func @added_{number}() {{\n  return\n}}\n");
        write(
            &self.changing,
            fs::read_to_string(&self.changing)? + &function,
        )
    }
}

fn copy_upstream_tests(folder: &Path) -> Result<Vec<PathBuf>> {
    let upstream = PathBuf::from(std::env::var("MLIR_TESTS").context("run scripts/bench-speed")?);
    let mut tests = Vec::new();
    for part in UPSTREAM_FOLDERS {
        tests.extend(copy_tests(
            &upstream.join(part),
            &folder.join("tests").join(part),
        )?);
    }
    Ok(tests)
}

/// Writes `file`, and makes its folder first.
pub fn write(file: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    fs::create_dir_all(file.parent().context("no folder")?)?;
    Ok(fs::write(file, contents)?)
}

/// Copies a folder without lit's own configuration, which needs a build tree. Returns the paths of
/// the copied `.mlir` files.
fn copy_tests(from: &Path, to: &Path) -> Result<Vec<PathBuf>> {
    let mut mlir_files = Vec::new();
    for entry in walkdir::WalkDir::new(from).sort_by_file_name() {
        let entry = entry?;
        if !entry.file_type().is_file() || entry.file_name() == "lit.local.cfg" {
            continue;
        }
        let copy = to.join(entry.path().strip_prefix(from)?);
        write(&copy, fs::read(entry.path())?)?;
        if copy.extension().is_some_and(|suffix| suffix == "mlir") {
            mlir_files.push(copy);
        }
    }
    Ok(mlir_files)
}
