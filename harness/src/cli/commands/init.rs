//! `samebits init`: writes a first configuration, and on request a GitHub workflow.

use std::path::Path;

use anyhow::Result;

use crate::base::system::files::write_atomically;
use crate::cli::args::InitArgs;
use crate::cli::status::Status;
use crate::engine::init::{InitOptions, plan};
use crate::present::output::print_line;
use crate::present::progress::announce;
use crate::project::init::REQUIRED_STATUS;

pub fn command(config: Option<&Path>, args: &InitArgs) -> Result<Status> {
    let plan = plan(&InitOptions {
        config,
        workflow: args.workflow.as_ref().map(Option::as_deref),
        force: args.force,
    })?;
    for (file, text) in &plan.files {
        write_atomically(file, text.as_bytes())?;
        print_line(&format!("wrote {}", file.display()))?;
    }
    for warning in &plan.warnings {
        announce("Warning", warning);
    }
    announce("Next", "samebits run --install");
    if args.workflow.is_some() {
        let advice =
            format!("commit and push, and make `{REQUIRED_STATUS}` a required status check");
        announce("Then", &advice);
    }
    match super::scan::in_brief(&plan.root) {
        Ok(found) => announce("Scanned", &found),
        Err(error) => announce(
            "Warning",
            &format!("the sources were not scanned: {error:#}"),
        ),
    }
    Ok(Status::Success)
}
