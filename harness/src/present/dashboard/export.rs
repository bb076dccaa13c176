//! The same pages as files, within a limit on their size.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use super::{CASE_LIST, FIRST_PAGE, SCRIPT, STYLE, Site, Tab, case, layout, run_link};
use crate::base::system::files::{write_atomically, write_unsynced};
use crate::present::progress::announce;
use crate::store::history::timeline::is_main;

const MARKER: &str = ".samebits-export";

#[derive(Default)]
pub struct Written {
    pub files: usize,
    pub bytes: u64,
    pub left_out: usize,
}

/// The pages that are always there, in an order that reads each run's findings once.
fn fixed_pages(site: &Site) -> Vec<String> {
    let mut names = Vec::from([STYLE, SCRIPT, CASE_LIST].map(str::to_owned));
    names.extend(site.timeline.entries.iter().map(run_link));
    let mut cases: Vec<usize> = (0..site.timeline.cases.len()).collect();
    cases.sort_by_cached_key(|number| case::shown(site, *number, None).map(|entry| &entry.head.id));
    names.extend(cases.into_iter().map(|number| site.case_link(number)));
    names.extend(
        site.branches
            .iter()
            .flat_map(|branch| Tab::ALL.map(|tab| site.tab_link(tab, branch))),
    );
    names.retain(|name| name != FIRST_PAGE);
    names.push(FIRST_PAGE.to_owned());
    names
}

/// Each distinct set of findings with its page, the newest first.
fn evidence_pages(site: &Site) -> Vec<((usize, u64), String)> {
    let mut seen = HashSet::new();
    let all = site.timeline.entries.iter().rev().flat_map(|entry| {
        entry
            .evidence
            .iter()
            .map(move |(case, hash)| (entry, (*case, *hash)))
    });
    all.filter(|(_, evidence)| !site.left_out.contains(evidence) && seen.insert(*evidence))
        .map(|(entry, evidence)| (evidence, site.case_link_at(evidence.0, entry)))
        .collect()
}

pub fn write(mut site: Site, folder: &Path, limit: u64) -> Result<Written> {
    let is_free = !folder.exists()
        || fs::read_dir(folder).is_ok_and(|mut entries| {
            entries.all(|entry| entry.is_ok_and(|entry| entry.file_name() == ".git"))
        });
    ensure!(
        is_free || folder.join(MARKER).exists(),
        "{} is not empty, and is no earlier export; name a new folder",
        folder.display()
    );
    write_atomically(&folder.join(MARKER), b"")?;
    // It is for others to read, so it opens on what CI says of the main branch.
    if site
        .timeline
        .entries
        .iter()
        .any(|entry| entry.head.is_from_ci)
    {
        site.branches.sort_by_key(|branch| !is_main(branch));
    }
    let names = loop {
        match attempt(&site, folder, limit)? {
            Ok(names) => break names,
            // The pages that were written link to these, so all are written again.
            Err(surplus) => site.left_out.extend(surplus),
        }
    };
    let is_ours = pattern!(r"^(run|case|overview|runs|flaky|known|slowest)-[0-9a-f-]+\.html$");
    for entry in fs::read_dir(folder)?.flatten() {
        if entry
            .file_name()
            .to_str()
            .is_some_and(|name| is_ours.is_match(name) && !names.0.contains(name))
        {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(Written {
        files: names.0.len(),
        bytes: names.1,
        left_out: site.left_out.len(),
    })
}

/// The names and their size, or else the findings for which there is no room.
type Attempt = Result<(BTreeSet<String>, u64), Vec<(usize, u64)>>;

fn attempt(site: &Site, folder: &Path, limit: u64) -> Result<Attempt> {
    let (mut names, mut bytes) = (BTreeSet::new(), 0);
    let mut add = |name: String| -> Result<u64> {
        let instead = |error: anyhow::Error| {
            announce("Warning", &format!("{name} cannot be made: {error:#}"));
            Some(layout::failure(site, &error))
        };
        if let Some(page) = site.page(&name).unwrap_or_else(instead) {
            write_unsynced(&folder.join(&name), page.as_bytes())?;
            bytes += page.len() as u64;
            names.insert(name);
        }
        Ok(bytes)
    };
    let (optional, mut size) = (evidence_pages(site), 0);
    fixed_pages(site)
        .into_iter()
        .try_for_each(|name| add(name).map(|total| size = total))?;
    ensure!(
        size <= limit || !optional.is_empty(),
        "the runs and cases alone take {} MB; raise --max-size, or keep fewer runs",
        size / 1_000_000 + 1
    );
    let surplus = |from: usize| {
        Ok(Err(optional[from..]
            .iter()
            .map(|(evidence, _)| *evidence)
            .collect()))
    };
    // A case's own page shows its newest findings, and shrinks when they go.
    if size > limit {
        return surplus(optional.len() * 3 / 4);
    }
    for (index, (_, name)) in optional.iter().enumerate() {
        if add(name.clone())? > limit {
            return surplus(index);
        }
    }
    Ok(Ok((names, bytes)))
}
