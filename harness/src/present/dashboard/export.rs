//! Writes the dashboard as static files, for `samebits dashboard --export`. To stay within a limit
//! on their size, it leaves out the oldest `Evidence` pages, each of which shows one set of
//! findings of one test case.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use indexmap::IndexSet;

use super::page::Page;
use super::site::{Evidence, Site, Tab};
use super::{case, layout};
use crate::base::system::files::{write_atomically, write_unsynced};
use crate::present::progress::announce;
use crate::store::history::timeline::is_main;

/// Marks a folder as an export, which a later one may overwrite.
const MARKER: &str = ".samebits-export";

pub struct Written {
    pub files: usize,
    pub bytes: u64,
    /// How many pages of findings there was no room for.
    pub left_out: usize,
}

/// The files that one attempt has written.
#[derive(Default)]
struct Files {
    names: BTreeSet<String>,
    bytes: u64,
}

enum Attempt {
    Fits(Files),
    /// With the findings that the next attempt should leave out.
    TooLarge(Vec<Evidence>),
}

/// `limit` is in bytes.
pub fn write(mut site: Site, folder: &Path, limit: u64) -> Result<Written> {
    ensure!(
        is_unused(folder) || folder.join(MARKER).exists(),
        "{} is not empty, and is no earlier export; name a new folder",
        folder.display()
    );
    write_atomically(&folder.join(MARKER), b"")?;
    // An export is for others to read, so it opens on the main branch if CI has had a part in it.
    if site.timeline.entries.iter().any(|run| run.head.is_from_ci) {
        site.branches.sort_by_key(|branch| !is_main(branch));
    }
    let files = loop {
        match attempt(&site, folder, limit)? {
            Attempt::Fits(files) => break files,
            // The pages that were written link to these, so all are written again.
            Attempt::TooLarge(surplus) => site.left_out.extend(surplus),
        }
    };
    remove_stale_pages(folder, &files.names)?;
    Ok(Written {
        files: files.names.len(),
        bytes: files.bytes,
        left_out: site.left_out.len(),
    })
}

/// Whether `folder` is absent or empty. A checkout with nothing in it counts as empty.
fn is_unused(folder: &Path) -> bool {
    match fs::read_dir(folder) {
        Ok(mut entries) => {
            entries.all(|entry| entry.is_ok_and(|entry| entry.file_name() == ".git"))
        }
        Err(_) => !folder.exists(),
    }
}

/// Writes the pages, and stops as soon as it is clear that they exceed `limit`.
fn attempt(site: &Site, folder: &Path, limit: u64) -> Result<Attempt> {
    let mut files = Files::default();
    for page in required_pages(site) {
        files.write(site, folder, page)?;
    }
    let mut evidence = evidence_newest_first(site);
    if files.bytes > limit {
        ensure!(
            !evidence.is_empty(),
            "the runs and cases alone take {} MB; raise --max-size, or keep fewer runs",
            files.bytes / 1_000_000 + 1
        );
        // A case's own page shows its newest findings, so it too shrinks as findings are left out.
        let oldest_quarter = evidence.split_off(evidence.len() * 3 / 4);
        return Ok(Attempt::TooLarge(oldest_quarter));
    }
    for index in 0..evidence.len() {
        files.write(site, folder, Page::Evidence(evidence[index]))?;
        if files.bytes > limit {
            return Ok(Attempt::TooLarge(evidence.split_off(index)));
        }
    }
    Ok(Attempt::Fits(files))
}

/// The pages that every export has. The first page comes last, once all that it links to is there.
fn required_pages(site: &Site) -> Vec<Page<'_>> {
    let mut pages = vec![Page::StyleSheet, Page::Script, Page::CaseList];
    pages.extend(site.timeline.entries.iter().map(Page::Run));

    // By the run whose findings they show, so that each run is read once.
    let mut cases: Vec<usize> = (0..site.timeline.cases.len()).collect();
    cases
        .sort_by_cached_key(|case| case::newest_with_findings(site, *case).map(|run| &run.head.id));
    pages.extend(cases.into_iter().map(Page::Case));

    for branch in &site.branches {
        for tab in Tab::ALL {
            if !site.is_first_page(tab, branch) {
                pages.push(Page::Tab(tab, branch));
            }
        }
    }
    pages.push(Page::First);
    pages
}

/// Each distinct set of findings that has not been left out.
fn evidence_newest_first(site: &Site) -> Vec<Evidence> {
    let mut distinct = IndexSet::new();
    for run in site.timeline.entries.iter().rev() {
        let cases = run.evidence.keys();
        distinct.extend(cases.filter_map(|case| site.evidence(*case, run)));
    }
    Vec::from_iter(distinct)
}

impl Files {
    /// A page that cannot be made is replaced by one that says why, so that no link is dead.
    fn write(&mut self, site: &Site, folder: &Path, page: Page<'_>) -> Result<()> {
        let name = page.name(site);
        let text = match page.render(site) {
            Ok(Some(text)) => text,
            Ok(None) => return Ok(()),
            Err(error) => {
                announce("Warning", &format!("{name} cannot be made: {error:#}"));
                layout::error_page(site, &error)
            }
        };
        write_unsynced(&folder.join(&name), text.as_bytes())?;
        self.bytes += text.len() as u64;
        self.names.insert(name);
        Ok(())
    }
}

/// Removes the pages of an earlier export or attempt, and nothing that the user has put there.
fn remove_stale_pages(folder: &Path, current: &BTreeSet<String>) -> Result<()> {
    let page_name = pattern!(r"^(run|case|overview|runs|flaky|known|slowest)-[0-9a-f-]+\.html$");
    for entry in fs::read_dir(folder)?.flatten() {
        if let Some(name) = entry.file_name().to_str()
            && page_name.is_match(name)
            && !current.contains(name)
        {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}
