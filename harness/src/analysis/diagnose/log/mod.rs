//! Reads a configure, build or lit log of any size in one pass, and says what was missing and what
//! failed.
//!
//! `lines` yields clean lines. `reader` hands each to `cmake`, `lit` or `dump` if it is part of a
//! longer message, and otherwise matches it against the `rules`. `ledger` decides what mattered.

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
    pub lines: u64,
    /// The gravest first.
    pub findings: Vec<Problem>,
    /// The number of findings beyond the limit.
    pub left_out: usize,
    /// `None` if lit did not run.
    pub lit: Option<lit::Summary>,
}

pub fn read(log: impl Read, audience: Audience) -> Result<Reading> {
    let mut reader = Reader::new(audience);
    let line_count = lines::for_each(log, |number, line| reader.read_line(number, line))?;
    Ok(reader.finish(line_count))
}
