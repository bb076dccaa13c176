//! A build's survey: the dependencies that it found, and those that it lacked. It is kept beside
//! the build, because a build that is up to date prints nothing.

pub(super) mod format;

use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result};
use memchr::memmem;

use super::Alias;
use super::builder::BuildDir;
use crate::analysis::diagnose::{catalog, first_errors, log};
use crate::base::system::files::{read, relative, text_of, write_atomically};
use crate::model::dialect::OpDefinitions;
use crate::model::kind::Kind;
use crate::model::problem::{Problem, Severity};
use crate::model::record::Dependency;
use crate::project::submodules;

const FILE: &str = "survey.json";

#[derive(Clone, Default)]
pub struct Survey {
    /// What to tell the user, such as a dependency that the build did without.
    pub findings: Vec<Problem>,
    pub dependencies: Vec<Dependency>,
    /// The programs and libraries that the project builds.
    pub products: Vec<String>,
    /// The version of the compiler that built it, if that is not the target's C++ compiler.
    pub compiler: Option<String>,
    /// What its `.td` files say about its ops.
    pub op_definitions: OpDefinitions,
    /// Programs that the project would use, and that were not on PATH. Once one is, CMake reruns.
    pub(super) awaited: Vec<String>,
}

impl Survey {
    pub fn new(
        findings: Vec<Problem>,
        dependencies: Vec<Dependency>,
        products: Vec<String>,
    ) -> Self {
        Self {
            findings,
            dependencies,
            products,
            ..Self::default()
        }
    }

    pub(super) fn load(dir: &BuildDir<'_>) -> Option<Self> {
        let bytes = fs::read(dir.state(FILE)).ok()?;
        let stored: format::Survey = serde_json::from_slice(&bytes).ok()?;
        Some(stored.into())
    }

    pub(super) fn discard(dir: &BuildDir<'_>) {
        let _ = fs::remove_file(dir.state(FILE));
    }

    pub(super) fn save(&self, dir: &BuildDir<'_>) -> Result<()> {
        let bytes = serde_json::to_vec(&format::Survey::from(self))?;
        write_atomically(&dir.state(FILE), &bytes)
    }

    /// Adds a finding for each dependency that a successful build did without, whether or not its
    /// `log` mentions it. Paths in the log are relative to `source`, and in findings to `root`.
    pub(super) fn with_log(
        mut self,
        dir: &BuildDir<'_>,
        log: &Path,
        root: &Path,
        source: &Path,
    ) -> Result<Self> {
        for problem in problems_in_log(dir, log, root, source)? {
            if problem.kind == Kind::Dependency {
                self.add_logged_miss(problem);
            }
        }
        self.add_silent_misses();
        Ok(self)
    }

    fn add_logged_miss(&mut self, mut problem: Problem) {
        let has_name = |other: &&Dependency| other.name.eq_ignore_ascii_case(&problem.name);
        if let Some(dependency) = self.dependencies.iter().find(has_name) {
            if !is_missed_by_project(dependency) {
                return;
            }
            if problem.location.is_none() {
                problem.location.clone_from(&dependency.location);
            }
        }
        // The build succeeded, so this did not stop it.
        if problem.is_error() {
            problem.severity = Severity::Note;
        }
        self.findings.push(problem);
    }

    fn add_silent_misses(&mut self) {
        for dependency in &self.dependencies {
            if !is_missed_by_project(dependency) {
                continue;
            }
            let name = &dependency.name;
            // Equal for two names of one thing, such as `ZLIB` and `libz.so`.
            let identity = catalog::identity(name);
            if self
                .findings
                .iter()
                .any(|problem| catalog::identity(&problem.name) == identity)
            {
                continue;
            }
            let message = format!("CMake did not find {name}, and went on without it");
            self.findings.push(Problem {
                severity: Severity::Note,
                location: dependency.location.clone(),
                fix: dependency.fix.clone(),
                ..Problem::error(Kind::Dependency, name, message)
            });
        }
    }
}

/// Whether the project's own files ask for `dependency` in vain. What only LLVM's files look for
/// has no location, and matters only if targets disagree on it.
fn is_missed_by_project(dependency: &Dependency) -> bool {
    !dependency.found && dependency.location.is_some()
}

/// Why the build failed: what it lacked, or else its first errors.
pub(super) fn explain_failure(
    dir: &BuildDir<'_>,
    root: &Path,
    source: &Path,
) -> Result<Vec<Problem>> {
    let mut problems = problems_in_log(dir, &dir.log, root, source)?;
    // Beside an error, notes on optional packages would only mislead.
    problems.retain(|problem| problem.severity != Severity::Note);
    if !problems.iter().any(Problem::is_error) {
        let failure = Problem::of_whole_build("the build failed");
        problems.push(failure.with_output(first_errors_in(&dir.log)?));
    }
    for problem in problems.iter_mut().filter(|problem| problem.is_error()) {
        problem.blocks_target = true;
        if problem.is_of_whole_build() {
            problem.fix = Some(format!("the whole log is {}", dir.log.display()));
        } else {
            problem.logs.push(text_of(&dir.log));
        }
        // A generator that crashed during the build must not be excused by `allow: [crash]`.
        if problem.kind.can_be_accepted() {
            problem.kind = Kind::Build;
        }
    }
    for mut submodule in empty_submodules(&dir.log, root, &problems)? {
        // The log can only guess that a folder is a submodule. This knows, and has the command.
        let guess = problems.iter().position(|problem| {
            problem.kind == Kind::Dependency && Path::new(&submodule.name).ends_with(&problem.name)
        });
        if let Some(index) = guess {
            submodule.severity = problems.remove(index).severity;
        }
        problems.push(submodule);
    }
    Ok(problems)
}

/// The empty submodules that may be why a build failed. They are warnings, as a project may have
/// some that it does not need.
fn empty_submodules(log: &Path, root: &Path, problems: &[Problem]) -> Result<Vec<Problem>> {
    let log = read(log)?;
    let lacks_something = problems
        .iter()
        .any(|problem| problem.is_error() && problem.kind == Kind::Dependency);
    let mut warnings = Vec::new();
    for submodule in submodules::around(root) {
        let is_in_log = memmem::find(&log, submodule.path.as_bytes()).is_some();
        if submodule.is_empty() && (is_in_log || lacks_something) {
            warnings.push(submodule.problem().with_severity(Severity::Warning));
        }
    }
    Ok(warnings)
}

pub(super) fn first_errors_in(log: &Path) -> Result<Vec<String>> {
    Ok(first_errors(&String::from_utf8_lossy(&read(log)?)))
}

/// The problems that `log` shows, with paths that read the same for every target.
fn problems_in_log(
    dir: &BuildDir<'_>,
    log: &Path,
    root: &Path,
    source: &Path,
) -> Result<Vec<Problem>> {
    let sysroot = dir.toolchain.sysroot;
    let file = File::open(log).with_context(|| format!("cannot read {}", log.display()))?;
    let mut problems = log::read(file, sysroot.audience())?.findings;
    for problem in &mut problems {
        problem.log_line = None;
        problem.message = sysroot.abbreviate(&problem.message);
        for candidate in &mut problem.instead {
            *candidate = sysroot.abbreviate(candidate);
        }
        if let Some(location) = &mut problem.location {
            // The linker takes its paths from the debug information.
            let Alias { link, folder } = dir.checkout;
            let path = source.join(location.file.replace(link, folder));
            location.file = if path.starts_with(source) || path.starts_with(root) {
                text_of(&relative(&path, root))
            } else {
                sysroot.abbreviate(&text_of(&path))
            };
        }
    }
    Ok(problems)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::location::Location;

    #[test]
    fn each_dependency_that_the_project_missed_gets_one_note() {
        let line_of_project = Location {
            file: "CMakeLists.txt".into(),
            line: 3,
        };
        let missing = |name: &str| Dependency {
            name: name.into(),
            location: Some(line_of_project.clone()),
            ..Dependency::default()
        };
        let dependencies = vec![
            missing("Logged"),
            missing("Silent"),
            Dependency {
                found: true,
                ..missing("Found")
            },
            Dependency {
                location: None,
                ..missing("OnlyForLlvm")
            },
        ];
        let mut survey = Survey::new(Vec::new(), dependencies, Vec::new());
        for name in ["logged", "Found", "OnlyForLlvm", "Unlisted"] {
            survey.add_logged_miss(Problem::error(Kind::Dependency, name, ""));
        }
        survey.add_silent_misses();

        let mut notes = Vec::new();
        for problem in &survey.findings {
            assert_eq!(problem.severity, Severity::Note);
            notes.push((problem.name.as_str(), problem.location.is_some()));
        }
        assert_eq!(
            notes,
            [("logged", true), ("Unlisted", false), ("Silent", true)]
        );
    }
}
