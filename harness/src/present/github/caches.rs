//! Writes what a workflow should cache as step outputs, in the form of `$GITHUB_OUTPUT`.

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::base::system::files::text_of;
use crate::engine::caches::Caches;

/// Ends a value of several lines. Every line of such a value is an absolute path, so none is this.
const END: &str = "END";

pub fn cache_outputs(caches: &Caches) -> Result<String> {
    let mut text = String::new();
    for (name, part) in [("host-llvm", &caches.host_llvm), ("llvm", &caches.llvm)] {
        writeln!(text, "{name}-key={}", part.key.as_deref().unwrap_or(""))?;
        writeln!(text, "{name}-finished={}", part.is_finished)?;
        text += &paths(&format!("{name}-paths"), &part.results)?;
        text += &paths(&format!("{name}-progress"), &part.progress)?;
    }
    text += &paths("ccache-paths", [&caches.ccache])?;
    Ok(text + &paths("results-paths", [&caches.results])?)
}

fn paths<'a>(name: &str, paths: impl IntoIterator<Item = &'a PathBuf>) -> Result<String> {
    let mut text = format!("{name}<<{END}\n");
    for path in paths {
        let path = text_of(path);
        ensure!(
            !path.contains(['\n', '\r']),
            "the cache's path has a line break; set SAMEBITS_CACHE to another folder"
        );
        writeln!(text, "{path}")?;
    }
    Ok(format!("{text}{END}\n"))
}
