//! `samebits accept`: lists the last run's findings under `known:`, so that existing debt fails no run.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::base::limits::{self, LARGEST_CONFIGURATION};
use crate::base::system::files::{read_start, rewrite_in_place};
use crate::base::text::BYTE_ORDER_MARK;
use crate::model::kind::Kind;
use crate::model::policy::Known;
use crate::model::report::Verdict;
use crate::project::config::Config;
use crate::store::cache::Cache;
use crate::store::project::{LastFindings, Project};

pub struct Accepted {
    pub added: Vec<Known>,
    /// The ids of the cases that miss their golden, which only `bless` can accept.
    pub refused: Vec<String>,
}

/// Only the cases whose id contains one of `filters` count, or all if there is none.
pub fn accept(config: &Config, reason: &str, filters: &[String]) -> Result<Accepted> {
    ensure!(
        !reason.trim().is_empty(),
        "--reason is empty; say why these findings are accepted"
    );
    let LastFindings {
        failing: mut findings,
        verdict,
    } = Project::of(&Cache::open()?, config)?
        .last_findings()
        .context("this configuration has not been run yet; start with `samebits run`")?;
    ensure!(
        verdict != Verdict::Incomplete,
        "the last run was incomplete, so its findings may not be all; mend that and run it again"
    );
    for filter in filters {
        ensure!(
            findings.iter().any(|(case, _)| case.contains(filter)),
            "no case that failed in the last run has `{filter}` in its id"
        );
    }
    // An earlier `accept` may have listed some since the run.
    let listed: HashSet<(&String, Kind)> = config
        .policy
        .known
        .iter()
        .map(|known| (&known.case, known.kind))
        .collect();
    findings.retain(|(case, kind)| {
        let is_selected = filters.is_empty() || filters.iter().any(|filter| case.contains(filter));
        is_selected && !listed.contains(&(case, *kind))
    });
    let (acceptable, others): (Vec<_>, Vec<_>) = findings
        .into_iter()
        .partition(|(_, kind)| kind.can_be_accepted());
    let added = Vec::from_iter(acceptable.into_iter().map(|(case, kind)| Known {
        case,
        pattern: None,
        kind,
        reason: reason.to_owned(),
    }));
    if !added.is_empty() {
        write(config, &added)?;
    }
    let refused = others.into_iter().map(|(case, _)| case).collect();
    Ok(Accepted { added, refused })
}

fn write(config: &Config, entries: &[Known]) -> Result<()> {
    let path = Path::new(&config.source.name);
    let mut text = config.source.with_known(entries)?;
    ensure!(
        (text.len() as u64) < LARGEST_CONFIGURATION,
        "with these entries, {} would be over {}; write a pattern under `known:` in their place",
        path.display(),
        limits::size(LARGEST_CONFIGURATION)
    );
    if read_start(path).starts_with(BYTE_ORDER_MARK.to_string().as_bytes()) {
        text.insert(0, BYTE_ORDER_MARK);
    }
    rewrite_in_place(path, text.as_bytes())
}
