//! Reads a configure, build or lit log of any size in one pass, and says what was missing and what
//! failed. This is `samebits explain`, and is also applied to the logs of samebits' own builds.
//!
//! `lines` yields clean lines. `reader` hands each to `cmake`, `lit` or `dump` if it is part of a
//! longer message, and otherwise matches it against the `rules`, the patterns for known messages.
//! `ledger` decides what mattered.

mod cmake;
mod cues;
mod dump;
mod ledger;
mod lines;
pub mod lit;
mod missing;
mod reader;
mod rules;
#[cfg(test)]
mod tests;
mod triage;
mod wrapping;

use std::io::Read;

use anyhow::Result;

use super::catalog::Audience;
use crate::model::problem::Problem;
pub use lit::Summary as LitSummary;
pub use missing::{Needed, missing_in};
use reader::Reader;
pub use triage::missing_in_checked_input;

pub struct Reading {
    /// How many lines the log has.
    pub lines: u64,
    /// The gravest first.
    pub findings: Vec<Problem>,
    /// How many more findings were dropped to bound the memory.
    pub left_out: usize,
    /// `None` if lit did not run.
    pub lit: Option<lit::Summary>,
}

/// `audience` decides which remedies are advised. An error means that the log could not be read,
/// not that it reports a failure.
pub fn read(log: impl Read, audience: Audience) -> Result<Reading> {
    let mut reader = Reader::new(audience);
    let line_count = lines::for_each(log, |number, line| reader.read_line(number, line))?;
    Ok(reader.finish(line_count))
}
