//! `samebits dashboard`: serves the history's pages, or writes them as files.

use std::path::Path;

use anyhow::Result;
use indicatif::HumanBytes;

use super::Status;
use crate::base::text::{count, printable};
use crate::cli::args::DashboardArgs;
use crate::present::dashboard::{Site, export, server};
use crate::present::progress::announce;
use crate::present::report::print;

pub fn command(config: Option<&Path>, options: &DashboardArgs) -> Result<Status> {
    let site = Site::open(super::history::open(config, &options.place, false)?.0)?;
    let Some(folder) = &options.export else {
        return server::serve(site, options.port).map(|()| Status::Success);
    };
    let written = export::write(
        site,
        folder,
        options.max_size.get().saturating_mul(1_000_000),
    )?;
    if written.left_out > 0 {
        announce(
            "Note",
            &format!(
                "to stay under --max-size, {} of older findings are left out",
                count(written.left_out, "page")
            ),
        );
    }
    let summary = format!(
        "Wrote {}, {}: open {}",
        count(written.files, "file"),
        HumanBytes(written.bytes),
        folder.join("index.html").display()
    );
    print(printable(&summary) + "\n").map(|()| Status::Success)
}
