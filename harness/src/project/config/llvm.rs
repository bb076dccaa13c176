//! Reads the configuration's `llvm:`, with which a project names an LLVM of its own, to be used in
//! place of one from Debian's packages.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use super::document::{self, ShortOr, Spanned, Text};
use super::source::ConfigFile;
use super::{DEFAULT_LLVM_TIMEOUT, validate};

/// The value as written: a bare path, which is short for `{ prefix: PATH }`, or a mapping.
pub type Entry = Spanned<ShortOr<document::Llvm>>;

#[derive(Clone, Debug)]
pub enum OwnLlvm {
    /// An installation that the user has made.
    Prefix {
        prefix: PathBuf,
        /// An installation of the same version that runs on the host, for programs such as tablegen
        /// and FileCheck.
        host: Option<PathBuf>,
    },
    /// A shell script that makes an installation. `inputs` are patterns for what it reads.
    Script {
        script: String,
        inputs: Vec<Text>,
        timeout: Duration,
    },
}

/// `target` is the name that replaces `{target}` in the paths, which are relative to `root`.
pub fn read(source: &ConfigFile, root: &Path, entry: &Entry, target: &str) -> Result<OwnLlvm> {
    // The paths need not exist: a machine that tests one target has only that target's LLVM.
    let resolve = |path: &str| root.join(path.replace("{target}", target));
    let long = match &entry.value {
        ShortOr::Short(prefix) => {
            return Ok(OwnLlvm::Prefix {
                prefix: resolve(prefix),
                host: None,
            });
        }
        ShortOr::Long(long) => long,
    };
    match (&long.prefix, &long.script) {
        (Some(prefix), None) if long.inputs.is_none() && long.timeout.is_none() => Ok(OwnLlvm::Prefix {
            prefix: resolve(prefix),
            host: long.host.as_deref().map(resolve),
        }),
        (None, Some(script)) if long.host.is_none() => Ok(OwnLlvm::Script {
            script: script.clone(),
            inputs: long.inputs.clone().unwrap_or_default(),
            timeout: validate::timeout(source, long.timeout.as_ref(), DEFAULT_LLVM_TIMEOUT)?,
        }),
        _ => Err(source.error(
            entry,
            "`llvm` is either an installation or a step that makes one",
            "write `prefix:` with optional `host:`, or `script:` with optional `inputs:` and `timeout:`",
        )),
    }
}
