//! Turns what the observer saw of one step into its record: the files that it left written, under
//! names that are the same on every target, the programs that it started and the files that it read.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use indexmap::IndexSet;

use super::written_files::too_many_files;
use super::{Collector, StreamRules, output};
use crate::base::limits::MOST_WRITTEN_FILES;
use crate::base::system::files::text_of;
use crate::model::record::{Activity, StartedProgram, WrittenFile};
use crate::toolchain::observe::StepFacts;

pub fn record(
    collector: &Collector<'_>,
    facts: &StepFacts,
    rules: StreamRules,
) -> Result<Activity> {
    let mut started: Vec<StartedProgram> = Vec::new();
    for program in &facts.started {
        started.push(StartedProgram {
            name: collector.masker.name(&program.name),
            path: name_of(collector, &program.path),
            side: program.side,
        });
    }
    started.sort();
    started.dedup();
    let read = facts
        .read
        .iter()
        .map(|path| name_of(collector, path) + "\n");
    Ok(Activity {
        written: written_files(collector, facts, rules)?,
        started,
        read: collector.store.put(read.collect::<String>().as_bytes())?,
    })
}

fn written_files(
    collector: &Collector<'_>,
    facts: &StepFacts,
    rules: StreamRules,
) -> Result<Vec<WrittenFile>> {
    let ignored = collector.case.ignored_files();
    let mut random_parts = IndexSet::new();
    // If a file was kept twice, the later copy counts.
    let mut by_path = BTreeMap::new();
    for file in &facts.written {
        let mut name = name_of(collector, &file.path);
        if ignored.matches(&name) {
            continue;
        }
        if let Some(random_part) = &file.random_part {
            let (index, _) = random_parts.insert_full(random_part);
            let rest = file.path.strip_prefix(random_part)?;
            name = temporary_name(index + 1, &collector.masker.name(&text_of(rest)));
        }
        if !ignored.matches(&name) {
            by_path.insert(&file.path, (name, &file.copy));
        }
    }
    ensure!(by_path.len() <= MOST_WRITTEN_FILES, too_many_files());

    let mut files = BTreeMap::new();
    for (mut name, copy) in by_path.into_values() {
        let contents = output::store(collector, copy, rules)
            .with_context(|| format!("cannot compare {name}"))?;
        // Names that are not UTF-8 can be the same after masking.
        while files.contains_key(&name) {
            name.push('\'');
        }
        files.insert(name, contents);
    }
    let files = files.into_iter();
    Ok(files
        .map(|(name, contents)| WrittenFile { name, contents })
        .collect())
}

fn temporary_name(number: usize, rest: &str) -> String {
    if rest.is_empty() {
        format!("<temporary {number}>")
    } else {
        format!("<temporary {number}>/{rest}")
    }
}

/// `path` as it reads on every target. The observer's paths have no links, unlike those that the
/// masker knows, so the folders are matched here.
pub fn name_of(collector: &Collector<'_>, path: &Path) -> String {
    let Collector { world, folder, .. } = *collector;
    if let Ok(below) = path.strip_prefix(folder.start()) {
        return collector.masker.name(&text_of(below));
    }
    let folders = [
        (Some(&folder.path), "<scratch>"),
        (world.build.as_ref(), "<build>"),
        // A target without a sysroot has no prefix, so none has.
        (world.sysroot.as_ref(), ""),
        (Some(&world.project), "<root>"),
    ];
    for (known, placeholder) in folders {
        if let Some(below) = known.and_then(|known| path.strip_prefix(known).ok()) {
            return format!("{placeholder}/{}", collector.masker.name(&text_of(below)));
        }
    }
    collector.masker.outside_name(path)
}
