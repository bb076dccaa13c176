//! `samebits why`: runs one case, and investigates it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};

use super::{Status, run, show_error};
use crate::analysis::judge::judge;
use crate::base::system::files::{create_folder, write_atomically};
use crate::base::system::process::interrupted;
use crate::base::text::printable;
use crate::cli::args::{RunArgs, WhyArgs};
use crate::engine::cases;
use crate::engine::investigate::{Scope, WhyOptions};
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::model::record::Explanation;
use crate::model::report::Verdict;
use crate::model::run_finding::RunFinding;
use crate::present::json;
use crate::present::report::{self, entry, layout, terminal, why};
use crate::project::config::Config;
use crate::store::cache::Cache;
use crate::store::project::Project;

struct Answer {
    case: String,
    verdict: Verdict,
    explanation: Explanation,
    folder: Option<PathBuf>,
    findings: Vec<RunFinding>,
}

pub fn command(config: Option<&Path>, options: WhyArgs) -> Result<Status> {
    let (as_json, case) = (options.json, options.case.clone());
    let (answer, text) = match answer(config, options) {
        Err(error) if as_json => {
            show_error(&error);
            let findings = vec![Problem::from_error(error, Kind::Configuration, "samebits").into()];
            let (verdict, explanation) = (Verdict::Incomplete, Explanation::default());
            (
                Answer {
                    case,
                    verdict,
                    explanation,
                    folder: None,
                    findings,
                },
                String::new(),
            )
        }
        other => other?,
    };
    if as_json {
        report::print_json(&json::commands::why(
            &answer.case,
            answer.verdict,
            &answer.explanation,
            answer.folder.as_deref(),
            &answer.findings,
        ))
    } else {
        report::print(text)
    }?;
    Ok(answer.verdict.into())
}

fn answer(config: Option<&Path>, options: WhyArgs) -> Result<(Answer, String)> {
    let config = Config::load(config)?;
    let cache = Cache::open()?;
    let folder = match &options.out {
        Some(folder) => {
            create_folder(folder)?;
            let is_empty = std::fs::read_dir(folder)?.next().is_none();
            ensure!(
                is_empty,
                "{} is not an empty folder; remove it, or give --out a new one",
                folder.display()
            );
            std::path::absolute(folder)?
        }
        None => Project::of(&cache, &config)?.new_bug_report(),
    };
    let scope = Scope::OnlyCase {
        folder: folder.clone(),
        pass: options.pass,
    };
    let brief = WhyOptions {
        budget: Duration::from_secs(options.budget.get()),
        is_cold: options.cold,
        scope,
    };
    let selection = RunArgs {
        filters: vec![options.case.clone()],
        is_for_one_case: true,
        build: options.build,
        archive: options.archive,
        shake: options.shake,
        // One case would not repay a warm server.
        cold: true,
        ..RunArgs::default()
    };
    let (run, recorded) = run::record(
        &config,
        &cache,
        cases::discover(&config)?,
        &selection,
        Some(&brief),
    )?;
    let report = judge(&run, &recorded.store)?;
    let verdict = if interrupted() {
        Verdict::Incomplete
    } else {
        report.verdict
    };
    let (case, explanation) = run.cases.last().map_or((options.case, None), |case| {
        (case.id.clone(), case.explanations.last().cloned())
    });
    if !interrupted() && !run.cases.is_empty() {
        super::history::record(&config, &cache, &recorded, run, &report);
    }

    let found = explanation.as_ref().map_or(String::new(), |explanation| {
        why::in_full(&case, explanation)
    });
    let explanation = explanation.unwrap_or_default();
    let folder = Some(folder).filter(|folder| folder.exists() && explanation.command.is_some());
    if let Some(folder) = &folder {
        write_atomically(
            &folder.join("report.txt"),
            anstream::adapter::strip_str(&found).to_string().as_bytes(),
        )?;
        explanation.patch.iter().try_for_each(|patch| {
            write_atomically(&folder.join("check-dag.patch"), patch.as_bytes())
        })?;
    }
    let mut text = String::new();
    for (mut finding, ids) in terminal::by_cause(&report, |finding| {
        Some(finding.kind()) != explanation.kind || explanation.first.is_none()
    }) {
        finding.explanation = None;
        finding.next = None;
        text += &(entry::of_finding(&finding, &ids) + "\n");
    }
    text += &(entry::of_problems(&report.findings) + &found);
    text.extend(folder.iter().map(|folder| {
        format!(
            "\n{}",
            layout::labelled(
                "bug report",
                Some(&printable(&folder.display().to_string()))
            )
        )
    }));
    Ok((
        Answer {
            case,
            verdict,
            explanation,
            folder,
            findings: report.findings,
        },
        text,
    ))
}
