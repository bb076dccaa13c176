//! Finds the lit script that reads a suite, and the Python that runs that script.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::base::debian;
use crate::base::system::files::read;
use crate::base::system::programs;
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::project::config::{Config, LitSuite};
use crate::toolchain::provision::llvm;
use crate::toolchain::shell::Places;

/// The lit that the suite names under `with:`, or else the default one.
pub fn lit(config: &Config, suite: &LitSuite, places: &Places) -> Result<PathBuf> {
    let Some(named) = &suite.with else {
        return default_lit(places).ok_or_else(|| {
            let message = format!(
                "suite `{}` needs lit, which is not in the build, the target's LLVM or PATH",
                suite.name
            );
            let fix = "add llvm-N-tools to `packages:`, or name your lit with `with:`";
            missing_lit(message, fix)
        });
    };
    let named = places.fill(named);
    let in_project = config.root.join(&named);
    if in_project.is_file() {
        return Ok(in_project);
    }
    programs::find(&named).ok_or_else(|| {
        let message = format!("suite `{}`: its lit, {named}, does not exist", suite.name);
        missing_lit(message, "correct `with:`, or remove it")
    })
}

fn missing_lit(message: String, fix: &str) -> anyhow::Error {
    Problem::error(Kind::Dependency, "lit", message)
        .with_fix(fix)
        .into()
}

/// The first lit that exists: in the build, in the target's LLVM, or on the host.
fn default_lit(places: &Places) -> Option<PathBuf> {
    let mut candidates = Vec::new();
    if let Some(build) = places.build.as_deref().map(Path::new) {
        candidates.extend(in_cmake_cache(build));
        candidates.push(build.join("bin/llvm-lit"));
    }
    if let Some(prefix) = &places.llvm {
        candidates.extend(llvm::lit_in(Path::new(prefix)));
    }
    candidates.extend(programs::find("lit"));
    candidates.extend(programs::find("llvm-lit"));
    candidates.extend(debian::llvm::lit(Path::new("/")));
    candidates.into_iter().find(|path| path.is_file())
}

fn in_cmake_cache(build: &Path) -> Option<PathBuf> {
    let cache = std::fs::read_to_string(build.join("CMakeCache.txt")).ok()?;
    let entry = pattern!(r"(?m)^LLVM_EXTERNAL_LIT:\w+=(.+)$").captures(&cache)?;
    Some(PathBuf::from(&entry[1]))
}

/// A lit in a virtual environment works only with that environment's Python, which it names in its
/// `#!` line. pip moves a path that cannot go there to an `exec` on the next line.
pub fn python_for(lit: &Path) -> Result<PathBuf> {
    let script = String::from_utf8_lossy(&read(lit)?).into_owned();
    let shebang = pattern!(r#"\A#! ?(?:/bin/sh\n'''exec' "?)?(/[^"\n]*?/python[\d.]*)\b"#);
    if let Some(parts) = shebang.captures(&script)
        && Path::new(&parts[1]).is_file()
    {
        return Ok(PathBuf::from(&parts[1]));
    }
    programs::require("python3")
}
