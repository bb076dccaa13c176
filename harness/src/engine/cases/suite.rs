//! Finds the tests of a plain suite: a folder of files with RUN lines, which samebits reads without
//! lit.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;

use super::Case;
use super::case::Origin;
use super::directives::{self, Directive, Keyword};
use crate::base::system::files::read;
use crate::project::config::{Config, Suite};
use crate::project::glob;

/// By lit's conventions, these folders and files hold no test.
const NEVER_TESTS: [&str; 3] = ["Inputs", "Output", "CMakeLists.txt"];
const NO_RUN_LINE: &str =
    "it has no RUN line; add one, or move the file to Inputs/ or list it under `exclude:`";

/// A file that may be a test.
struct Candidate {
    /// Its path in the suite.
    name: String,
    directives: Result<Vec<Directive>, String>,
}

impl Candidate {
    /// A file whose directives are malformed was meant to be a test too.
    fn is_written_as_test(&self) -> bool {
        match &self.directives {
            Ok(directives) => directives
                .iter()
                .any(|directive| directive.keyword == Keyword::Run),
            Err(_) => true,
        }
    }

    fn extension(&self) -> Option<OsString> {
        Path::new(&self.name).extension().map(ToOwned::to_owned)
    }

    fn into_case(self, suite: &Suite) -> Case<'_> {
        let directives = if self.is_written_as_test() {
            self.directives
        } else {
            Err(NO_RUN_LINE.into())
        };
        let file = format!("{}/{}", suite.path.value.trim_end_matches('/'), self.name);
        Case {
            id: format!("{}::{}", suite.name, self.name),
            file: file.trim_start_matches("./").to_owned(),
            timeout: suite.timeout,
            group: &suite.name,
            comparing: &suite.comparing,
            origin: Origin::PlainTest {
                suite,
                path: suite.folder.join(&self.name),
                directives,
            },
        }
    }
}

pub fn cases<'a>(config: &Config, suite: &'a Suite) -> Result<Vec<Case<'a>>> {
    let mut candidates = read_candidates(config, suite)?;
    if suite.suffixes.is_none() {
        drop_other_kinds_of_file(&mut candidates);
    }
    if candidates.is_empty() {
        return Err(config.source.error(
            &suite.path,
            format!("suite `{}` has no tests", suite.name),
            "a test is a file with a `RUN:` line",
        ));
    }
    let tests = candidates.into_iter();
    Ok(tests.map(|test| test.into_case(suite)).collect())
}

fn read_candidates(config: &Config, suite: &Suite) -> Result<Vec<Candidate>> {
    let is_excluded = glob::exclusion(config, &suite.exclude)?;
    let is_skipped = |path: &Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_lit_configuration = pattern!(r"^lit\.(.*\.)?cfg").is_match(&name);
        glob::is_hidden(path)
            || NEVER_TESTS.contains(&name.as_ref())
            || is_lit_configuration
            || Some(path) == config.golden.as_deref()
            || is_excluded(path.strip_prefix(&suite.folder).unwrap_or(path))
    };
    let mut candidates = Vec::new();
    for name in glob::files_under(&suite.folder, usize::MAX, |path| !is_skipped(path))? {
        if has_test_suffix(&name, suite) {
            let directives = directives::parse(&read(&suite.folder.join(&name))?);
            candidates.push(Candidate { name, directives });
        }
    }
    Ok(candidates)
}

fn has_test_suffix(name: &str, suite: &Suite) -> bool {
    match &suite.suffixes {
        Some(suffixes) => suffixes.iter().any(|suffix| name.ends_with(suffix)),
        None => !pattern!(r"(\.(md|rst|orig|rej|bak|pyc)|~)$").is_match(name),
    }
}

/// For a suite that lists no suffixes: drops the files without a RUN line, except those with the
/// same extension as a file that has one. As in lit, those are broken tests.
fn drop_other_kinds_of_file(candidates: &mut Vec<Candidate>) {
    let test_extensions: HashSet<OsString> = candidates
        .iter()
        .filter(|file| file.is_written_as_test())
        .filter_map(Candidate::extension)
        .collect();
    candidates.retain(|file| {
        file.is_written_as_test()
            || file
                .extension()
                .is_some_and(|extension| test_extensions.contains(&extension))
    });
}
