//! What an archive (one target's build, packed for another machine) says about that build: what it
//! was built from, what it found, and where it was.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::tarball;
use crate::base::digest::Digest;
use crate::base::system::files::{read_untrusted, text_of, write_unsynced};
use crate::project::config::{Config, Target};
use crate::project::repository;
use crate::toolchain::build::llvm::{self, HOST_LOG};
use crate::toolchain::build::{Alias, Built, Survey};
use crate::toolchain::launch::elf::Program;
use crate::toolchain::provision::sysroot::{self, Sysroot};
use crate::toolchain::shell::Places;

pub struct Manifest {
    pub(super) target: String,
    pub(super) commit: Option<String>,
    pub(super) config_sha256: Digest,
    /// A hash of what the build depends on beyond its commit. See [`repository::build_sources`].
    pub(super) sources: Digest,
    /// The same for LLVM's sources, whose edits git does not count among the project's.
    pub(super) llvm_sources: Option<Digest>,
    /// The folder that the build's logs were in.
    pub(super) logs: String,
    /// The version of the compiler that built it.
    pub compiler: Option<String>,
    /// The packages that were asked for in the sysroot. The list depends on the compiler's version,
    /// and the machine that opens the archive may have no compiler to ask.
    pub packages: Vec<String>,
    /// The dependencies that the build found and lacked, and its problems.
    pub survey: Survey,
    /// `None` if there are no usable tools.
    pub places: Option<BuildTimePaths>,
}

impl Manifest {
    /// `sources` must be from before the build, which may change the tree.
    pub fn new(config: &Config, target: &Target, sources: Digest, logs: &Path) -> Self {
        Self {
            target: target.name.clone(),
            commit: repository::commit(config),
            config_sha256: config_digest(config),
            sources,
            llvm_sources: llvm::sources_here(config, target),
            logs: text_of(logs),
            packages: sysroot::packages_for(config, target),
            compiler: None,
            survey: Survey::default(),
            places: None,
        }
    }

    /// Refuses a build that is not the one that this checkout would make for `target`.
    pub(super) fn check_matches(&self, config: &Config, target: &Target) -> Result<()> {
        ensure!(self.target == target.name, "it is for {}", self.target);
        ensure!(
            self.config_sha256 == config_digest(config),
            "it was built with another configuration"
        );
        if let Some(built) = &self.commit
            && let Some(here) = repository::commit(config)
            && *built != here
        {
            bail!("it was built at the commit {built}, and this is {here}");
        }
        ensure!(
            self.sources == repository::build_sources(config)?,
            "it was built from other sources: the build's inputs or uncommitted changes differ"
        );
        if let Some(built) = self.llvm_sources
            && let Some(here) = llvm::sources_here(config, target)
        {
            ensure!(built == here, "it was built from other sources of LLVM");
        }
        Ok(())
    }

    /// The logs that go into the archive.
    pub(super) fn log_names(&self) -> Vec<String> {
        let own = ["sysroot", "llvm", "build"].map(|stage| format!("{stage}-{}.log", self.target));
        [&own[..], &[HOST_LOG.to_owned()]].concat()
    }

    /// Copies the logs that came with `built` into `logs`, and points the findings there.
    pub fn hand_over_logs(&mut self, built: &Built, logs: &Path) -> Result<()> {
        for name in self.log_names() {
            if let Ok(log) = read_untrusted(&built.folder.with_file_name(&name)) {
                write_unsynced(&logs.join(name), &log)?;
            }
        }
        for problem in &mut self.survey.findings {
            problem.move_logs(&self.logs, &text_of(logs));
        }
        Ok(())
    }
}

fn config_digest(config: &Config) -> Digest {
    Digest::of(config.source.text.as_bytes())
}

/// Where things were on the machine that built them. The programs still hold these paths.
#[derive(Clone)]
pub struct BuildTimePaths {
    /// The configuration's folder.
    pub root: String,
    pub sysroot: String,
    pub build: Option<String>,
    pub checkout: Option<Alias>,
    /// The prefix of the project's own LLVM.
    pub llvm: Option<String>,
    /// The folders in the RUNPATHs of the built programs and libraries.
    pub(super) library_folders: BTreeSet<String>,
}

impl BuildTimePaths {
    pub fn of(config: &Config, places: &Places, sysroot: &Sysroot, built: Option<&Built>) -> Self {
        let mut library_folders = BTreeSet::new();
        if let Some(build) = &places.build {
            for entry in tarball::products(Path::new(build)) {
                if entry.file_type().is_file()
                    && let Ok(program) = Program::read(entry.path())
                {
                    library_folders.extend(program.search_path);
                }
            }
        }
        Self {
            root: text_of(&config.root),
            sysroot: places.sysroot.clone(),
            build: places.build.clone(),
            checkout: built.map(|built| built.checkout().clone()),
            llvm: sysroot.own_llvm.as_deref().map(text_of),
            library_folders,
        }
    }

    /// A search path of the library folders that have moved, at the places where they are `now`.
    pub fn moved_libraries(&self, now: &Places) -> Option<String> {
        let mut folders = Vec::new();
        if let (Some(old), Some(new)) = (&self.build, &now.build) {
            folders.extend(self.libraries_moved(old, new));
        }
        folders.extend(self.libraries_moved(&self.sysroot, &now.sysroot));
        let path = folders.join(":");
        if path.is_empty() { None } else { Some(path) }
    }

    /// The library folders that were below `old`, as they are below `new`.
    fn libraries_moved(&self, old: &str, new: &str) -> Vec<String> {
        // The empty path is the host's own root, which does not move.
        if old == new || old.is_empty() {
            return Vec::new();
        }
        self.library_folders
            .iter()
            .filter_map(|folder| folder.strip_prefix(old))
            .filter(|rest| rest.is_empty() || rest.starts_with('/'))
            .map(|rest| format!("{new}{rest}"))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_library_folders_that_moved_are_searched() {
        for (old_sysroot, sysroot, build, expected) in [
            ("/s", "/s", "/b", None),
            ("/s", "/s", "/new", Some("/new/lib")),
            ("/s", "/t", "/new", Some("/new/lib:/t/usr/lib")),
            ("", "/t", "/b", None),
        ] {
            let build_time_paths = BuildTimePaths {
                checkout: None,
                llvm: None,
                root: "/project".into(),
                sysroot: old_sysroot.into(),
                build: Some("/b".into()),
                library_folders: ["/b/lib", "/s/usr/lib", "/opt"].map(String::from).into(),
            };
            let now = Places {
                target: "s390x".into(),
                sysroot: sysroot.into(),
                llvm: None,
                build: Some(build.into()),
            };
            assert_eq!(build_time_paths.moved_libraries(&now).as_deref(), expected);
        }
    }
}
