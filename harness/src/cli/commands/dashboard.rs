//! `samebits dashboard`: shows a project's stored runs (its history) as web pages, served on
//! loopback or, with `--export`, written as files.

use std::path::Path;

use anyhow::Result;
use indicatif::HumanBytes;

use crate::base::text::count;
use crate::cli::args::DashboardArgs;
use crate::cli::status::Status;
use crate::engine::history;
use crate::present::dashboard::{Site, export, server};
use crate::present::output::print_line;
use crate::present::progress::announce;

const BYTES_IN_A_MEGABYTE: u64 = 1_000_000;

pub fn command(config: Option<&Path>, args: &DashboardArgs) -> Result<Status> {
    let site = Site::open(history::open(args.place.which(config))?.history)?;
    match &args.export {
        Some(folder) => export(
            site,
            folder,
            args.max_size.get().saturating_mul(BYTES_IN_A_MEGABYTE),
        )?,
        None => server::serve(site, args.port)?,
    }
    Ok(Status::Success)
}

fn export(site: Site, folder: &Path, most_bytes: u64) -> Result<()> {
    let written = export::write(site, folder, most_bytes)?;
    if written.left_out > 0 {
        let pages = count(written.left_out, "page");
        announce(
            "Note",
            &format!("to stay under --max-size, {pages} of older findings are left out"),
        );
    }
    let files = count(written.files, "file");
    let index = folder.join("index.html");
    print_line(&format!(
        "Wrote {files}, {}: open {}",
        HumanBytes(written.bytes),
        index.display()
    ))
}
