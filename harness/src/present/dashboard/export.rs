//! Writes the dashboard as static files, for `samebits dashboard --export`. To stay within a limit
//! on their size, it leaves out the oldest `Evidence` pages, each of which shows one set of
//! findings of one test case.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use indexmap::IndexSet;

use super::address::{FIRST_PAGE, without_branch};
use super::page::{Page, Rendered};
use super::site::{CasePages, Evidence, Site, Tab};
use super::{case, layout};
use crate::base::system::files::{create_folder, write_atomically, write_unsynced};
use crate::present::progress::announce;

/// With more cases times branches than this, a case that always passes has a page only on the
/// default branch.
const MOST_CASE_PAGES: usize = 20_000;
/// The start of the name of the folder in which the pages are written until all have been made.
const STAGING: &str = ".samebits-staging";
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

/// `limit` is in bytes. If it is refused, `folder` stays as it was.
pub fn write(mut site: Site, folder: &Path, limit: u64) -> Result<Written> {
    ensure!(
        is_unused(folder) || folder.join(MARKER).exists(),
        "{} is not empty, and is no earlier export; name a new folder",
        folder.display()
    );
    if site.timeline.cases.len() * site.branches.len() > MOST_CASE_PAGES {
        site.case_pages = CasePages::Notable;
    }
    // On the same file system, so that the pages can be renamed into place.
    let nearest = std::path::absolute(folder)?
        .ancestors()
        .find(|above| above.exists())
        .map(Path::to_owned);
    let staging = tempfile::Builder::new()
        .prefix(STAGING)
        .tempdir_in(nearest.unwrap_or_default())
        .with_context(|| format!("cannot write {}", folder.display()))?;
    let files = loop {
        match attempt(&site, staging.path(), limit)? {
            Attempt::Fits(files) => break files,
            // The pages that were written link to these, so all are written again.
            Attempt::TooLarge(surplus) => site.left_out.extend(surplus),
        }
    };
    create_folder(folder)?;
    write_atomically(&folder.join(MARKER), b"")?;
    // The first page comes last, once all that it links to is there.
    let others = files
        .names
        .iter()
        .map(String::as_str)
        .filter(|name| *name != FIRST_PAGE);
    for name in others.chain([FIRST_PAGE]) {
        fs::rename(staging.path().join(name), folder.join(name))
            .with_context(|| format!("cannot write {}", folder.join(name).display()))?;
    }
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
            let is_ignored = |name: &str| name == ".git" || name.starts_with(STAGING);
            entries.all(|entry| {
                entry.is_ok_and(|entry| is_ignored(&entry.file_name().to_string_lossy()))
            })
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

/// The pages that every export has.
fn required_pages(site: &Site) -> Vec<Page<'_>> {
    let mut pages = vec![Page::StyleSheet, Page::Script, Page::CaseList, Page::First];
    pages.extend(site.timeline.entries.iter().map(Page::Run));
    for branch in &site.branches {
        pages.extend(Tab::ALL.map(|tab| Page::Tab(tab, branch)));
        let mut cases = Vec::from_iter(0..site.timeline.cases.len());
        let runs = site.runs_with_ancestors(branch);
        cases.retain(|case| {
            let was_there = branch.notable_cases(&site.timeline).contains(case)
                || runs.iter().rev().any(|run| run.has_case(*case));
            was_there && site.has_case_page(*case, branch)
        });
        // By the run whose findings they show, so that each run is read once.
        cases.sort_by_cached_key(|case| {
            case::run_to_show(site, *case, branch).map(|run| run.number())
        });
        pages.extend(cases.into_iter().map(|case| Page::Case(case, branch)));
    }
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
        if self.names.contains(&name) {
            return Ok(());
        }
        let Rendered { bytes, outputs } = match page.render(site) {
            Ok(Some(rendered)) => rendered,
            Ok(None) => return Ok(()),
            Err(error) if name == FIRST_PAGE => return Err(error),
            Err(error) => {
                announce("Warning", &format!("{name} cannot be made: {error:#}"));
                layout::error_page(site, &error).into()
            }
        };
        for output in outputs {
            self.write(site, folder, Page::Output(output))?;
        }
        if let Some(old_name) = without_branch(&name)
            && !self.names.contains(&old_name)
            && Page::named(site, &old_name).is_some_and(|meant| meant.name(site) == name)
        {
            self.add(folder, old_name, layout::redirection(&name).as_bytes())?;
        }
        self.add(folder, name, &bytes)
    }

    fn add(&mut self, folder: &Path, name: String, bytes: &[u8]) -> Result<()> {
        write_unsynced(&folder.join(&name), bytes)?;
        self.bytes += bytes.len() as u64;
        self.names.insert(name);
        Ok(())
    }
}

/// Removes the pages of an earlier export, and nothing that the user has put there.
fn remove_stale_pages(folder: &Path, current: &BTreeSet<String>) -> Result<()> {
    let page_name = pattern!(
        r"^(run|case|overview|runs|flaky|known|slowest|output|transcript)-([0-9a-f-]|-on-)+\.(html|txt|bin)$"
    );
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
