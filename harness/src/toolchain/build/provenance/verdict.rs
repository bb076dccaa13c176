//! Decides from the ledger whether each target's build may be tested, and says why not.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use super::journal::Maker;
use super::ledger::{Fault, Index, Ledger, Origin};
use super::reach::{Reach, Units, file_name};
use super::recorder::installed_folders;
use super::unfit::{Flaw, UnfitCode};
use crate::base::digest::Digest;
use crate::base::system::files::text_of;
use crate::model::kind::Kind;
use crate::model::problem::{Problem, Severity};
use crate::project::config::{Build, Config};
use crate::toolchain::build::builder::BuildDir;
use crate::toolchain::build::compiled::Code;
use crate::toolchain::build::receipt::{Receipt, Time};
use crate::toolchain::launch::elf::Program;

const KEEP_APART: &str = "build everything in $BUILD_DIR and name it through `{build}`, as with \
    `cp -a . \"$BUILD_DIR\" && make -C \"$BUILD_DIR\" -B CC=\"$CC\" CXX=\"$CXX\"`; with CMake, \
    write no program or library into the source tree";
const USE_SUPPLIED_COMPILERS: &str = "build it with the compilers that samebits supplies: $CC and \
    $CXX in a script, which make needs as arguments; with CMake, do not set CMAKE_C_COMPILER or \
    CMAKE_CXX_COMPILER";

/// A build that succeeded.
pub struct Finished<'a> {
    config: &'a Config,
    dir: &'a BuildDir<'a>,
    reach: Reach<'a>,
    tools: Units,
}

impl<'a> Finished<'a> {
    pub fn new(config: &'a Config, dir: &'a BuildDir<'a>, ledger: &Ledger) -> Self {
        let mut reach = Reach::new(config, dir);
        reach.add_outside(&ledger.linked_files(&Maker::of(dir.toolchain)), dir.cache());
        let tools = reach.tools();
        Self {
            config,
            dir,
            reach,
            tools,
        }
    }

    fn target(&self) -> &str {
        &self.dir.toolchain.target.name
    }

    /// Whether this target's build wrote the file at `path`, which has `code`. A prebuilt file may
    /// have the same code as a product, but is older.
    fn has_built(&self, path: &Path, code: Code, index: &Index<'_>) -> bool {
        let modified = path.metadata().map(|file| Time::modified(&file));
        index.records(code).any(|record| {
            record.maker.target == self.target()
                && record.origin != Origin::Prebuilt
                && modified.as_ref().is_ok_and(|time| *time >= record.since)
        })
    }

    /// The first reason not to test this build, which is one of `all`.
    pub fn error(&self, all: &[Finished<'_>], index: &Index<'_>) -> Option<Problem> {
        // A tool for the wrong machine gets a plainer message when it is proved to start.
        if self
            .reach
            .tool_files()
            .any(|path| self.is_for_other_machine(path))
        {
            return None;
        }
        if let Some(problem) = self
            .shared_file(all, index)
            .or_else(|| self.fault_in(&self.tools, index))
        {
            return Some(problem);
        }
        for path in self.reach.built.keys().chain(&self.reach.outside) {
            if !self.tools.contains_key(path)
                && let Some(problem) = self.fault_in(&self.reach.loaded_by(path), index)
                && !self.is_for_other_machine(path)
                && self.reach.may_use(path, &self.tools)
            {
                return Some(problem);
            }
        }
        None
    }

    fn is_for_other_machine(&self, path: &Path) -> bool {
        let kind = Program::read(path).ok().and_then(|program| program.kind);
        kind.is_some_and(|kind| kind != self.dir.toolchain.target.elf)
    }

    /// The files that no other target's build may write. Scripts take turns, so each can link a
    /// static library at the same path. CMake's builds run at once, and would get either's by
    /// chance.
    fn exclusive_files<'s>(&'s self, index: &Index<'s>) -> BTreeMap<&'s Path, Code> {
        let mut files = BTreeMap::new();
        let maker = Maker::of(self.dir.toolchain);
        for (path, unit) in &self.tools {
            files.insert(path.as_path(), unit.code);
            if matches!(self.config.build, Some(Build::Cmake { .. }))
                && let Some(link) = index
                    .records(unit.code)
                    .filter(|record| record.maker == maker)
                    .last()
            {
                files.extend(
                    link.archives
                        .iter()
                        .map(|(path, code)| (path.as_path(), *code)),
                );
            }
        }
        files
    }

    /// One file cannot be the product of two builds, even if each would write the same bytes.
    fn shared_file(&self, all: &[Finished<'_>], index: &Index<'_>) -> Option<Problem> {
        for (path, code) in self.exclusive_files(index) {
            let shares = |other: &&Finished<'_>| {
                other.target() != self.target() && other.exclusive_files(index).contains_key(path)
            };
            if !path.starts_with(self.dir.cache())
                && let Some(other) = all.iter().find(shares)
                && [self, other]
                    .iter()
                    .any(|build| build.has_built(path, code, index))
            {
                let mut targets = [self.target(), other.target()];
                targets.sort_unstable();
                let message = format!(
                    "the builds for {} share {}, so it is not tested for each",
                    targets.join(" and "),
                    self.show(path)
                );
                return Some(self.problem(path, message).with_fix(KEEP_APART));
            }
        }
        None
    }

    fn fault_in(&self, units: &Units, index: &Index<'_>) -> Option<Problem> {
        let maker = Maker::of(self.dir.toolchain);
        let target = self.target();
        for (path, unit) in units {
            let Some((fault, record)) = index.fault(unit.code, &maker) else {
                continue;
            };
            let file = self.show(path);
            let subject = if record.code != unit.code {
                format!("{file} is linked from {}, which", self.show(&record.path))
            } else if record.path.starts_with(&self.config.root) && record.path != *path {
                format!("{file} is a copy of {}, which", self.show(&record.path))
            } else {
                file
            };
            let (complaint, fix) = describe(fault, target);
            return Some(
                self.problem(path, format!("{subject} {complaint}"))
                    .with_fix(fix),
            );
        }
        None
    }

    /// Every program and library in the ledger that is not fit for this target.
    pub fn unfit(&self, index: &Index<'_>) -> UnfitCode {
        let maker = Maker::of(self.dir.toolchain);
        let mut flaws = HashMap::new();
        for code in index.linked_code() {
            let Some((fault, record)) = index.fault(code, &maker) else {
                continue;
            };
            let (mut complaint, fix) = describe(fault, self.target());
            if record.code != code {
                complaint = format!(
                    "is linked from {}, which {complaint}",
                    self.show(&record.path)
                );
            }
            let flaw = Flaw {
                complaint,
                fix: fix.to_owned(),
                made_since: index.made_since(code),
            };
            flaws.insert(code, flaw);
        }
        UnfitCode::new(flaws, installed_folders(self.dir), &self.reach.built)
    }

    /// A warning if this build's tools are byte for byte those of one of the `earlier` targets,
    /// although its compiler or flags differ.
    pub fn warning(&self, earlier: &[&Finished<'_>], index: &Index<'_>) -> Option<Problem> {
        // A variant's compiler and flags mean nothing to Rust.
        if self.config.cargo().is_some() {
            return None;
        }
        let settings = |build: &Finished<'_>| {
            let toolchain = build.dir.toolchain;
            (
                toolchain.cc.clone(),
                toolchain.cxx.clone(),
                toolchain.target.flags.clone(),
                toolchain.target.iteration,
            )
        };
        let digests = self.digests(index);
        let twin = earlier
            .iter()
            .find(|other| settings(other) != settings(self) && other.digests(index) == digests)?;
        if digests.is_empty() {
            return None;
        }
        let message = format!(
            "the tools of {} are byte for byte those of {}, so comparing the two shows nothing",
            self.target(),
            twin.target()
        );
        let fix =
            "nothing is wrong if the variant's compiler and flags make no difference to this code";
        let problem = Problem::error(Kind::Build, "identical tools", message);
        Some(problem.with_severity(Severity::Warning).with_fix(fix))
    }

    /// The contents of the build's programs and shared libraries, if it compiled some tool.
    fn digests(&self, index: &Index<'_>) -> Vec<Digest> {
        if !self
            .tools
            .iter()
            .any(|(path, unit)| self.has_built(path, unit.code, index))
        {
            return Vec::new();
        }
        let products = Receipt::load(self.dir)
            .unwrap_or_default()
            .products
            .into_values();
        let compiled = products.filter(|product| product.unit.is_some());
        compiled.map(|product| product.digest).collect()
    }

    fn problem(&self, path: &Path, message: String) -> Problem {
        Problem {
            blocks_target: true,
            logs: Vec::from_iter(self.dir.log.exists().then(|| text_of(&self.dir.log))),
            ..Problem::error(Kind::Build, file_name(path), message)
        }
    }

    fn show(&self, path: &Path) -> String {
        match path.strip_prefix(self.dir.products()) {
            Ok(inside) => format!("{{build}}/{}", inside.display()),
            // Another target's folder, whose long name says nothing.
            Err(_) if path.starts_with(self.dir.cache()) => file_name(path),
            Err(_) => text_of(path.strip_prefix(&self.config.root).unwrap_or(path)),
        }
    }
}

/// The complaint about a file that has `fault` for `target`, and the fix.
fn describe(fault: Fault, target: &str) -> (String, &'static str) {
    match fault {
        Fault::SharedWith(other) => (
            format!("belongs to the build for {other}, and was not compiled for {target}"),
            KEEP_APART,
        ),
        Fault::EarlierSettings => (
            format!("was compiled when {target} had other compilers, flags or packages"),
            "remove it, as with `make clean`, or build in $BUILD_DIR",
        ),
        Fault::OtherCompiler(name) => (
            format!("was compiled by `{name}`, not with the compiler and flags of {target}"),
            USE_SUPPLIED_COMPILERS,
        ),
        Fault::UnseenCompiler => (
            format!("was not compiled with the compiler and flags of {target}"),
            USE_SUPPLIED_COMPILERS,
        ),
        Fault::Outdated => (
            "is left from an earlier build, as the command that makes it now fails".into(),
            "mend the error in the log; a script goes on after a failure inside `a && b`",
        ),
    }
}
