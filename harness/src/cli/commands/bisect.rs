//! `samebits bisect`: finds the first commit at which a test case has its finding.

use anyhow::Result;

use super::Project;
use crate::cli::args::BisectArgs;
use crate::cli::status::Status;
use crate::engine::bisect::bisect;
use crate::present::output::{print, print_json};
use crate::present::{json, text};

pub fn command(project: &Project<'_>, args: &BisectArgs) -> Result<Status> {
    let answer = match project
        .enter()
        .and_then(|config| bisect(&config, &args.question()))
    {
        Ok(answer) => answer,
        Err(error) if args.json => {
            print_json(&json::bisect::failure(&args.case, &error))?;
            return Err(error);
        }
        Err(error) => return Err(error),
    };
    if args.json {
        print_json(&json::bisect::answer(&answer))?;
    } else {
        print(text::bisect::render(&answer))?;
    }
    Ok(match answer.first_bad() {
        Some(_) => Status::Success,
        None => Status::Undecided,
    })
}
