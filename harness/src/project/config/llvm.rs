//! `llvm:`, for a project that pins an LLVM of its own.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_saphyr::Spanned;

use super::schema::{self, ShortOr, Text};
use super::source::ConfigFile;

pub type Entry = Spanned<ShortOr<schema::Llvm>>;

#[derive(Clone, Debug)]
pub enum OwnLlvm {
    /// An installation that the user has made. `host` is one of the same version that runs here.
    Prefix {
        prefix: PathBuf,
        host: Option<PathBuf>,
    },
    /// A step that installs one.
    Script { script: String, inputs: Vec<Text> },
}

pub fn read(source: &ConfigFile, root: &Path, entry: &Entry, target: &str) -> Result<OwnLlvm> {
    // They need not exist yet: a machine that tests one target has only that one's.
    let path = |text: &String| root.join(text.replace("{target}", target));
    match &entry.value {
        ShortOr::Short(prefix) => Ok(OwnLlvm::Prefix {
            prefix: path(prefix),
            host: None,
        }),
        ShortOr::Long(long) => match long.as_ref() {
            schema::Llvm {
                prefix: Some(prefix),
                host,
                script: None,
                inputs: None,
            } => Ok(OwnLlvm::Prefix {
                prefix: path(prefix),
                host: host.as_ref().map(path),
            }),
            schema::Llvm {
                prefix: None,
                host: None,
                script: Some(script),
                inputs,
            } => Ok(OwnLlvm::Script {
                script: script.clone(),
                inputs: inputs.clone().unwrap_or_default(),
            }),
            _ => Err(source.error(
                entry,
                "`llvm` is either an installation or a step that makes one",
                "write `prefix:` with optional `host:`, or `script:` with optional `inputs:`",
            )),
        },
    }
}
