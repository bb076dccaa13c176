//! Finds the tests in a plain folder of RUN-line files.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;

use super::directives::{self, Keyword};
use super::{Case, Source};
use crate::base::system::files::read;
use crate::project::config::{Config, Suite};
use crate::project::glob;

const NEVER_TESTS: [&str; 3] = ["Inputs", "Output", "CMakeLists.txt"];
const NO_RUN_LINE: &str =
    "it has no RUN line; add one, or move the file to Inputs/ or list it under `exclude:`";

pub fn cases<'a>(config: &'a Config, suite: &'a Suite) -> Result<Vec<Case<'a>>> {
    let is_excluded = glob::exclusion(config, &suite.exclude)?;
    let enter = |path: &Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let relative = path.strip_prefix(&suite.folder).unwrap_or(path);
        let is_lit_configuration = pattern!(r"^lit\.(.*\.)?cfg").is_match(&name);
        !(glob::is_hidden(path)
            || NEVER_TESTS.contains(&name.as_ref())
            || is_lit_configuration
            || Some(path) == config.golden.as_deref()
            || is_excluded(relative))
    };
    let is_candidate = |file: &String| match &suite.suffixes {
        Some(suffixes) => suffixes.iter().any(|suffix| file.ends_with(suffix)),
        None => !pattern!(r"(\.(md|rst|orig|rej|bak|pyc)|~)$").is_match(file),
    };

    let mut files = Vec::new();
    for file in glob::files_under(&suite.folder, usize::MAX, enter)?
        .into_iter()
        .filter(is_candidate)
    {
        let parsed = directives::parse(&read(&suite.folder.join(&file))?);
        let runs = parsed.as_ref().map_or(true, |all| {
            all.iter()
                .any(|directive| directive.keyword == Keyword::Run)
        });
        files.push((file, runs.then_some(parsed)));
    }
    // As in lit, a file that looks like its neighbours but runs nothing is a broken test.
    let extension = |file: &str| Path::new(file).extension().map(ToOwned::to_owned);
    let test_extensions: HashSet<_> = files
        .iter()
        .filter(|(_, parsed)| parsed.is_some())
        .filter_map(|(file, _)| extension(file))
        .collect();
    files.retain(|(file, parsed)| {
        parsed.is_some()
            || suite.suffixes.is_some()
            || extension(file).is_some_and(|end| test_extensions.contains(&end))
    });
    if files.is_empty() {
        return Err(config.source.error(
            &suite.path,
            format!("suite `{}` has no tests", suite.name),
            "a test is a file with a `RUN:` line",
        ));
    }

    let case = |(file, parsed): (String, Option<_>)| Case {
        id: format!("{}::{file}", suite.name),
        file: format!("{}/{file}", suite.path.value.trim_end_matches('/'))
            .trim_start_matches("./")
            .to_owned(),
        timeout: suite.timeout,
        source: Source::Test {
            suite,
            path: suite.folder.join(&file),
            directives: parsed.unwrap_or(Err(NO_RUN_LINE.into())),
        },
    };
    Ok(files.into_iter().map(case).collect())
}
