//! Which files each file sees through its `#include`s, found without the build's include paths.

use std::sync::OnceLock;

use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};

use crate::analysis::scan::syntax::Source;

pub struct Includes<'a> {
    /// By the key of the file.
    files: HashMap<usize, Links<'a>>,
    /// The files that include none of the others.
    pub without_known_includes: Vec<&'a Source>,
}

#[derive(Default)]
struct Links<'a> {
    included: Vec<&'a Source>,
    includers: Vec<&'a Source>,
    seen: OnceLock<HashSet<usize>>,
}

impl<'a> Includes<'a> {
    pub fn new(sources: &[&'a Source]) -> Self {
        let mut by_suffix: HashMap<&str, Vec<&Source>> = HashMap::new();
        for source in sources {
            let starts = source
                .full_path
                .match_indices('/')
                .map(|(slash, _)| slash + 1);
            for start in [0].into_iter().chain(starts) {
                by_suffix
                    .entry(&source.full_path[start..])
                    .or_default()
                    .push(source);
            }
        }
        let mut files: HashMap<usize, Links> = HashMap::new();
        for source in sources {
            files.entry(source.key()).or_default();
            for include in &source.preprocessed.includes {
                let suffix = include.path.rsplit("./").next().unwrap_or_default();
                let candidates = by_suffix.get(suffix).into_iter().flatten();
                let nearest = candidates
                    .max_by_key(|candidate| closeness(&source.full_path, &candidate.full_path));
                if let Some(header) = nearest {
                    files.entry(source.key()).or_default().included.push(header);
                    files
                        .entry(header.key())
                        .or_default()
                        .includers
                        .push(source);
                }
            }
        }
        let includes_nothing = |source: &&Source| files[&source.key()].included.is_empty();
        Self {
            without_known_includes: sources.iter().copied().filter(includes_nothing).collect(),
            files,
        }
    }

    /// The keys of `source` and of all that it includes, directly or not.
    pub fn seen_from(&self, source: &'a Source) -> &HashSet<usize> {
        self.files[&source.key()].seen.get_or_init(|| {
            let reached = self.reach(source, |links| &links.included);
            reached.into_iter().map(Source::key).collect()
        })
    }

    pub fn sees(&self, source: &'a Source, other: &Source) -> bool {
        self.seen_from(source).contains(&other.key())
    }

    /// `source`, and the files that include it, directly or not.
    pub fn seeing(&self, source: &'a Source) -> Vec<&'a Source> {
        self.reach(source, |links| &links.includers)
    }

    /// `source`, and the files that it includes, directly or not.
    pub fn seen(&self, source: &'a Source) -> Vec<&'a Source> {
        self.reach(source, |links| &links.included)
    }

    fn reach(
        &self,
        start: &'a Source,
        next: for<'l> fn(&'l Links<'a>) -> &'l Vec<&'a Source>,
    ) -> Vec<&'a Source> {
        let mut reached = vec![start];
        let mut known = HashSet::new();
        known.insert(start.key());
        let mut done = 0;
        while let Some(source) = reached.get(done) {
            let neighbours = next(&self.files[&source.key()]).iter();
            reached.extend(neighbours.filter(|neighbour| known.insert(neighbour.key())));
            done += 1;
        }
        reached
    }
}

/// Greater for a path that shares more folders, and then for a shorter one.
pub fn closeness(path: &str, other: &str) -> (usize, isize) {
    let shared = path
        .split('/')
        .zip(other.split('/'))
        .take_while(|(a, b)| a == b);
    (shared.count(), -other.len().cast_signed())
}
