//! Downloads one architecture's packages with the host's apt sources and a state of our own.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::analysis::diagnose::first_errors;
use crate::base::system::files::{create_folder, write_unsynced};
use crate::base::system::lock::{Lock, Mode};
use crate::base::system::process::{ask, run_logged};
use crate::base::system::programs;
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::store::cache::{Area, Cache};

/// The host's hooks would refresh or delete the host's own caches.
const SETTINGS: &str = r#"#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
#clear APT::Update::Post-Invoke-Stats;
#clear APT::Install::Pre-Invoke;
#clear APT::Install::Post-Invoke-Success;
#clear AptCli::Hooks;
#clear Binary::apt-get::AptCli::Hooks;
#clear DPkg;
#clear APT::Architectures;
#clear Acquire::IndexTargets::deb::DEP-11;
Acquire::Languages "none";
Acquire::Retries "3";
APT::Cmd::Pattern-Only "true";
APT::Install-Recommends "false";
APT::Install-Suggests "false";
Debug::NoLocking "true";
"#;

pub struct Archive {
    pub package: String,
    pub version: String,
    pub path: PathBuf,
}

pub struct Apt<'a> {
    architecture: &'a str,
    state: PathBuf,
    log: &'a Path,
    _alone: Lock,
}

impl<'a> Apt<'a> {
    pub fn open(cache: &Cache, architecture: &'a str, log: &'a Path) -> Result<Self> {
        for program in ["apt-get", "apt-cache", "dpkg-deb"] {
            programs::require(program).context(
                "`packages:` needs Debian's tools; elsewhere, give each target a `sysroot:`",
            )?;
        }
        let entry = cache.entry(Area::Downloads, architecture, &architecture)?;
        let lock = entry.lock(
            Mode::Exclusive,
            &format!("the {architecture} package lists"),
        )?;
        for folder in ["lists/partial", "archives/partial", "nothing/partial"] {
            create_folder(&entry.folder.join(folder))?;
        }
        for (file, text) in [("status", ""), ("preferences", ""), ("apt.conf", SETTINGS)] {
            write_unsynced(&entry.folder.join(file), text.as_bytes())?;
        }
        Ok(Self {
            architecture,
            state: entry.folder,
            log,
            _alone: lock,
        })
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .env("LC_ALL", "C")
            .arg("-c")
            .arg(self.state.join("apt.conf"));
        for option in ["APT::Architecture", "APT::Architectures"] {
            command
                .arg("-o")
                .arg(format!("{option}={}", self.architecture));
        }
        for (option, path) in [
            ("State", ""),
            ("State::lists", "lists"),
            ("State::status", "status"),
            ("Cache", ""),
            ("Cache::archives", "archives"),
            ("Log", ""),
            ("Etc::Preferences", "preferences"),
        ] {
            command
                .arg("-o")
                .arg(format!("Dir::{option}={}", self.state.join(path).display()));
        }
        command
    }

    /// A source that lacks this architecture may fail the update; what is asked next decides.
    pub fn update(&self) -> Result<()> {
        run_logged(self.command("apt-get").arg("update"), self.log).map(drop)
    }

    /// The versions of `package` that are on offer, the newest first.
    pub fn versions(&self, package: &str) -> Result<Vec<String>> {
        let listing = ask(self.command("apt-cache").args(["madison", package]))?.text;
        let binaries = listing.lines().filter(|line| line.ends_with("Packages"));
        Ok(binaries
            .filter_map(|line| Some(line.split('|').nth(1)?.trim().to_owned()))
            .collect())
    }

    /// Downloads `packages` and all that they depend on.
    pub fn download(&self, packages: &[String]) -> Result<Vec<Archive>> {
        self.update()?;
        self.pin_siblings(packages)?;
        if !run_logged(
            self.command("apt-get")
                .args(["install", "-y", "--download-only"])
                .args(packages),
            self.log,
        )? {
            return Err(self.failure().into());
        }
        // apt lists only what it would still have to fetch, so show it an empty folder.
        let nothing = format!(
            "Dir::Cache::archives={}",
            self.state.join("nothing").display()
        );
        let listing = ask(self
            .command("apt-get")
            .args(["-o", &nothing, "install", "-qq", "--print-uris"])
            .args(packages))?;
        let lines =
            pattern!(r"(?m)^'(.+)' (([^_\s]+)_([^_\s]+)_\S+) \d+").captures_iter(&listing.text);
        let archives: Vec<Archive> = lines
            .map(|line| {
                let [uri, file, package, version] = line.extract().1;
                // apt reads a local repository's files in place.
                let in_place = uri
                    .strip_prefix("file:")
                    .map(|path| PathBuf::from(percent_decode(path)));
                let path = in_place.unwrap_or_else(|| self.state.join("archives").join(file));
                Archive {
                    package: package.to_owned(),
                    version: percent_decode(version),
                    path,
                }
            })
            .collect();
        anyhow::ensure!(
            listing.success && !archives.is_empty(),
            "apt listed no packages: {}",
            listing.text
        );
        Ok(archives)
    }

    /// Holds everything built from a pinned package's source at that version. apt would otherwise
    /// choose the newest of its dependencies, and then refuse the mixture.
    fn pin_siblings(&self, packages: &[String]) -> Result<()> {
        let mut preferences = String::new();
        for pinned in packages {
            let Some((name, version)) = pinned.split_once('=') else {
                continue;
            };
            let record = ask(self.command("apt-cache").args(["show", pinned]))?.text;
            let source = pattern!(r"(?m)^Source: (\S+)").captures(&record);
            let source = source.as_ref().map_or(name, |found| &found[1]);
            writeln!(
                preferences,
                "Package: src:{source}\nPin: version {version}\nPin-Priority: 1001\n"
            )?;
        }
        write_unsynced(&self.state.join("preferences"), preferences.as_bytes())
    }

    fn failure(&self) -> Problem {
        let log =
            String::from_utf8_lossy(&std::fs::read(self.log).unwrap_or_default()).into_owned();
        let unknown = pattern!(
            r"Unable to locate package (\S+)|Version '.*' for '(.*)' was not found|Package '(.*)' has no installation"
        );
        let name = unknown
            .captures(&log)
            .and_then(|found| found.iter().skip(1).flatten().next());
        let name = name.map_or("packages", |name| name.as_str());
        let fix = format!(
            "check `packages:`, and that the host's apt sources can be reached and carry {} (Ubuntu's do not: use a Debian container); the whole log is {}",
            self.architecture,
            self.log.display()
        );
        Problem::error(
            Kind::Dependency,
            name,
            format!("apt could not get {name} for {}", self.architecture),
        )
        .with_output(first_errors(&log))
        .with_fix(fix)
    }
}

fn percent_decode(text: &str) -> String {
    percent_encoding::percent_decode_str(text)
        .decode_utf8_lossy()
        .into_owned()
}
