//! `samebits doctor`: checks every dependency on every target, without building.

use anyhow::Result;

use super::{Project, shown_as_problem};
use crate::cli::args::DoctorArgs;
use crate::cli::status::Status;
use crate::engine::doctor::{Diagnosis, diagnose};
use crate::model::run_finding::RunFinding;
use crate::present::output::{print, print_json};
use crate::present::{json, text};

pub fn command(project: &Project<'_>, args: &DoctorArgs) -> Result<Status> {
    let diagnosis = match project
        .enter()
        .and_then(|config| diagnose(&config, &args.build.options()))
    {
        Ok(diagnosis) => diagnosis,
        // A script that asked for JSON gets it even now, with the error as its one finding.
        Err(error) if args.json => {
            let findings = vec![shown_as_problem(error).into()];
            print_json(&json::commands::doctor(&Diagnosis {
                findings,
                dependencies: Vec::new(),
            }))?;
            return Ok(Status::Undecided);
        }
        Err(error) => return Err(error),
    };
    if args.json {
        print_json(&json::commands::doctor(&diagnosis))?;
    } else {
        print(text::doctor::render(&diagnosis))?;
    }
    Ok(Status::findings_if(
        diagnosis.findings.iter().any(RunFinding::is_error),
    ))
}
