//! The documents that `--json` prints. They are a contract: fields may be added, and none changes.
//!
//! Each has types of its own, so that the model can change and the documents do not.
//!
//! docs/commands.md, docs/why.md and docs/history.md describe them, each under "JSON".

pub mod bisect;
pub mod commands;
mod excerpt;
mod explanation;
mod finding;
pub mod history;
mod problem;
pub mod report;
pub mod scan;
mod target;

use anyhow::Result;
use serde::Serialize;

use crate::store::format::convert_all;

/// The `schema` field of every document.
pub const SCHEMA: u32 = 1;

pub fn render(document: &impl Serialize) -> Result<String> {
    let json = serde_json::to_string_pretty(document)?;
    // Two things are escaped that JSON allows: DEL, which the colour filter on standard output
    // would drop, and `##[`, which a CI runner would take for a command.
    Ok(json.replace('\x7f', "\\u007f").replace("##[", "##\\u005b") + "\n")
}
