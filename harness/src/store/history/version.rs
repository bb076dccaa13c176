//! The version of the files in a history (a folder of stored runs), and the refusal to read those
//! of a later samebits. Machines with different releases may share one history.

use std::error::Error;
use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde::de::DeserializeOwned;

/// The version of the layout and of each summary. Fields may be added without raising it.
pub const FORMAT: u32 = 1;

/// A file that a later samebits wrote. A damaged file is worked around, but this stops the command.
#[derive(Debug)]
pub struct NewerFormat {
    path: PathBuf,
    format: u32,
}

impl fmt::Display for NewerFormat {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "{} has format {}, and this samebits reads {FORMAT}; upgrade it",
            self.path.display(),
            self.format
        )
    }
}

impl Error for NewerFormat {}

#[derive(Deserialize)]
struct Versioned {
    format: u32,
}

/// Checks the `format` field of `json`, which was read from `path`.
pub fn check(path: &Path, json: &[u8]) -> Result<()> {
    let Versioned { format } = from_json(path, json)?;
    if format > FORMAT {
        let path = path.to_owned();
        bail!(NewerFormat { path, format });
    }
    Ok(())
}

/// Checks the version before it parses the rest, which a later format may have changed.
pub fn parse<T: DeserializeOwned>(path: &Path, json: &[u8]) -> Result<T> {
    check(path, json)?;
    from_json(path, json)
}

fn from_json<T: DeserializeOwned>(path: &Path, json: &[u8]) -> Result<T> {
    serde_json::from_slice(json).with_context(|| format!("{} is damaged", path.display()))
}
