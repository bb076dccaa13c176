//! Renders a judged run for people and for programs.
//!
//! `terminal`, `json` and `junit` are the formats. `entry`, `excerpt`, `layout` and `why` draw the
//! parts of a text report.

pub mod entry;
pub mod excerpt;
mod json;
mod junit;
pub mod layout;
pub mod terminal;
#[cfg(test)]
mod tests;
pub mod why;

use std::io::Write;
use std::path::Path;

use anyhow::Result;

use crate::base::system::files::write_output;
use crate::model::report::Report;
use crate::present::output;
pub use json::Json;
pub use junit::Junit;
pub use terminal::Terminal;

pub trait Format {
    fn write(&self, report: &Report, out: &mut dyn Write) -> Result<()>;
}

fn render(report: &Report, format: &dyn Format) -> Result<Vec<u8>> {
    let mut rendered = Vec::new();
    format.write(report, &mut rendered)?;
    Ok(rendered)
}

pub fn print(report: &Report, format: &dyn Format) -> Result<()> {
    output::print(render(report, format)?)
}

pub fn save(report: &Report, format: &dyn Format, path: &Path) -> Result<()> {
    write_output(path, &render(report, format)?)
}
