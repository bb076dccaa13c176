//! Reads `ignore:` and `stderr:`, which say what is not compared. Both stand at the top of the
//! configuration, and in a pipeline or a suite.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use globset::{Glob, GlobBuilder, GlobSet};

use super::document::{Stderr, Text};
use super::source::ConfigFile;

/// Caches, coverage counters and command histories, which say nothing about a tool's output.
const IGNORED_BY_DEFAULT: [&str; 17] = [
    "*.pyc",
    "__pycache__",
    ".mypy_cache",
    ".pytest_cache",
    "*.gcda",
    "*.profraw",
    "jit-*.dump",
    "perf-*.map",
    "*.sancov",
    "gmon.out",
    ".coverage",
    ".coverage.*",
    "abc.history",
    "~/.cache",
    "~/.ccache",
    "~/.*_history",
    "/var/cache",
];

/// Other ways to start a pattern, and the start of the masked names that each means.
const PREFIXES: [(&str, &str); 3] = [
    ("{build}/", "<build>/"),
    ("{sysroot}/", "/"),
    ("~/", "<scratch>/home/"),
];

/// The settings of one pipeline or suite.
#[derive(Clone)]
pub struct Comparing {
    pub ignored_files: IgnoredFiles,
    pub stderr: Stderr,
}

impl Comparing {
    pub fn by_default() -> Result<Self> {
        let mut rules = Vec::new();
        for pattern in IGNORED_BY_DEFAULT {
            rules.extend(Rule::parse(pattern)?);
        }
        Ok(Self {
            ignored_files: IgnoredFiles::new(rules)?,
            stderr: Stderr::Compare,
        })
    }

    /// These settings with further patterns, and with `stderr` if that is given.
    pub fn with(
        &self,
        source: &ConfigFile,
        ignore: &[Text],
        stderr: Option<Stderr>,
    ) -> Result<Self> {
        let mut settings = self.clone();
        settings.stderr = stderr.unwrap_or(self.stderr);
        if ignore.is_empty() {
            return Ok(settings);
        }
        let mut rules = self.ignored_files.rules.to_vec();
        for pattern in ignore {
            if pattern.value.trim_matches(['!', '/', '.', ' ']).is_empty() {
                let help = "write a pattern such as \"*.log\"";
                return Err(source.error(pattern, "this pattern names no file", help));
            }
            let help = "patterns use `*`, `**`, `?`, `[ab]` and `{a,b}`";
            let parsed = Rule::parse(&pattern.value)
                .map_err(|error| source.error(pattern, error.kind().to_string(), help))?;
            rules.extend(parsed);
        }
        settings.ignored_files = IgnoredFiles::new(rules)?;
        Ok(settings)
    }
}

/// The written files that are not compared. The rules are those of `.gitignore`: a pattern without
/// `/` matches at any depth, a folder stands for all that is in it, and the last match decides.
#[derive(Clone)]
pub struct IgnoredFiles {
    rules: Arc<[Rule]>,
    globs: Arc<GlobSet>,
}

impl IgnoredFiles {
    fn new(rules: Vec<Rule>) -> Result<Self> {
        let mut globs = GlobSet::builder();
        for rule in &rules {
            globs.add(rule.glob.clone());
        }
        Ok(Self {
            rules: rules.into(),
            globs: Arc::new(globs.build()?),
        })
    }

    /// Each rule's glob, and whether it is an exception.
    pub fn patterns(&self) -> Vec<(&str, bool)> {
        let rules = self.rules.iter();
        Vec::from_iter(rules.map(|rule| (rule.glob.glob(), rule.is_exception)))
    }

    /// `name` is masked, as in `WrittenFile`.
    pub fn matches(&self, name: &str) -> bool {
        let file_and_folders = Path::new(name).ancestors();
        let last = file_and_folders
            .filter(|path| path.file_name().is_some())
            .flat_map(|path| self.globs.matches(path))
            .max();
        last.is_some_and(|index| !self.rules[index].is_exception)
    }
}

#[derive(Clone)]
struct Rule {
    glob: Glob,
    /// The pattern starts with `!`, so what it matches is compared after all.
    is_exception: bool,
}

impl Rule {
    fn parse(written: &str) -> Result<Vec<Self>, globset::Error> {
        let pattern = written.strip_prefix('!').unwrap_or(written);
        let rule = |glob: &String| {
            Ok(Self {
                glob: GlobBuilder::new(glob).literal_separator(true).build()?,
                is_exception: written.starts_with('!'),
            })
        };
        globs_of(pattern).iter().map(rule).collect()
    }
}

/// The globs that match the masked names which `pattern` means.
fn globs_of(pattern: &str) -> Vec<String> {
    for (prefix, masked) in PREFIXES {
        if let Some(rest) = pattern.strip_prefix(prefix) {
            return vec![format!("{masked}{rest}").trim_end_matches('/').to_owned()];
        }
    }
    let pattern = pattern.trim_end_matches('/');
    if let Some(rest) = pattern.strip_prefix("<temporary>") {
        return vec![format!("<temporary*>{rest}")];
    }
    if pattern.starts_with(['/', '<']) {
        return vec![pattern.to_owned()];
    }
    if !pattern.contains('/') {
        return vec![format!("**/{pattern}")];
    }
    let relative = pattern.trim_start_matches("./");
    vec![relative.to_owned(), format!("<root>/{relative}")]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_masked_names_as_in_gitignore() {
        let table: [(&[&str], &[&str], &[&str]); 10] = [
            (
                &[],
                &[
                    "a.pyc",
                    "/usr/lib/python3/__pycache__/a.pyc.1403",
                    "<build>/CMakeFiles/a.gcda",
                    "<scratch>/home/.cache/clang/a.pcm",
                    "<scratch>/home/.yosys_history",
                ],
                &["a.py", "a.gcno", ".cache/a", "<temporary 1>"],
            ),
            (
                &["*.log"],
                &["a.log", "b/a.log", "/var/a.log", "<temporary 2>/a.log"],
                &["a.logs"],
            ),
            (
                &["**/*.log"],
                &["a.log", "/a.log", "<root>/b/a.log", "<build>/a.log"],
                &["log"],
            ),
            (
                &["logs/*.txt", "./a"],
                &["logs/a.txt", "<root>/logs/a.txt", "a"],
                &["b/logs/a.txt", "logs/b/a.txt", "b/a"],
            ),
            (&["logs/"], &["logs/a/b", "c/logs/a"], &["logs.txt"]),
            (
                &["{build}/stamp", "<root>/*.h", "/var/x", "~/.tool"],
                &[
                    "<build>/stamp",
                    "<root>/a.h",
                    "/var/x/y",
                    "<scratch>/home/.tool",
                ],
                &["stamp", "a.h", "var/x", ".tool"],
            ),
            (
                &["<temporary>"],
                &["<temporary>", "<temporary 1>", "<temporary 12>/a"],
                &["temporary"],
            ),
            (&["<temporary 2>"], &["<temporary 2>"], &["<temporary 1>"]),
            (&["!out.pyc"], &["a.pyc"], &["out.pyc"]),
            (&["out", "!*.v"], &["out/a.txt"], &["out/a.v"]),
        ];
        for (patterns, ignored, compared) in table {
            let patterns = IGNORED_BY_DEFAULT.iter().chain(patterns);
            let rules = patterns.flat_map(|pattern| Rule::parse(pattern).unwrap());
            let files = IgnoredFiles::new(rules.collect()).unwrap();
            for name in ignored {
                assert!(files.matches(name), "{name} is compared");
            }
            for name in compared {
                assert!(!files.matches(name), "{name} is ignored");
            }
        }
    }
}
