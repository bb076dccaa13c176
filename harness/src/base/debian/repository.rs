//! Downloads one architecture's packages from the host's apt sources, to be unpacked into a sysroot
//! or a toolchain.
//!
//! apt runs with a state folder of its own, so it needs no root and leaves the host's state alone.

use std::fmt::Write;
use std::fs;
use std::io::{BufRead, BufReader, Seek};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use percent_encoding::percent_decode_str;

use super::complaints::{Failure, failure_in};
use super::version::split_pin;
use crate::base::system::files::{create_folder, write_unsynced};
use crate::base::system::process::{ask, run_logged, run_logged_within};
use crate::base::system::programs;

/// The state folder's `apt.conf`, where `#clear` is a directive and not a comment. The host's hooks
/// are cleared, because they would refresh or delete the host's own caches.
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

/// Each of apt's `Dir::` options, and where in the state folder it points.
const LOCATIONS: [(&str, &str); 7] = [
    ("State", ""),
    ("State::lists", "lists"),
    ("State::status", "status"),
    ("Cache", ""),
    ("Cache::archives", "archives"),
    ("Log", ""),
    ("Etc::Preferences", "preferences"),
];

/// Reading the lists takes about a second.
const LISTING_LIMIT: Duration = Duration::from_secs(120);

/// A downloaded `.deb` file.
pub struct PackageFile {
    pub package: String,
    pub version: String,
    pub path: PathBuf,
}

pub enum Download {
    Complete(Vec<PackageFile>),
    Failed {
        reason: Failure,
        /// What apt printed.
        log: String,
    },
}

/// Fails unless the host has the programs that download and unpack packages.
pub fn require_tools() -> Result<()> {
    for program in ["apt-get", "apt-cache", "dpkg-deb"] {
        programs::require(program)?;
    }
    Ok(())
}

/// The packages on offer for one architecture.
pub struct Repository<'a> {
    /// Debian's name for it, such as `arm64`.
    pub architecture: &'a str,
    /// The file to which apt's output is appended.
    pub log: &'a Path,
    state: PathBuf,
}

impl<'a> Repository<'a> {
    /// The folder `state` keeps the lists and downloads. Nothing else may use it meanwhile.
    pub fn open(architecture: &'a str, state: PathBuf, log: &'a Path) -> Result<Self> {
        for folder in ["lists/partial", "archives/partial", "nothing/partial"] {
            create_folder(&state.join(folder))?;
        }
        for (file, text) in [("status", ""), ("preferences", ""), ("apt.conf", SETTINGS)] {
            write_unsynced(&state.join(file), text.as_bytes())?;
        }
        Ok(Self {
            architecture,
            log,
            state,
        })
    }

    /// Downloads `packages`, each `name` or (pinned) `name=version`, and all that they depend on.
    /// If apt cannot get them, that is `Download::Failed` and not an `Err`.
    pub fn download(&self, packages: &[String]) -> Result<Download> {
        self.update_lists()?;
        self.pin_siblings(packages)?;
        let earlier_output = self.log_text().len();
        let mut command = self.command("apt-get");
        command
            .args(["install", "-y", "--download-only"])
            .args(packages);
        if run_logged(&mut command, self.log)? {
            return Ok(Download::Complete(self.downloaded_files(packages)?));
        }
        let log = self.log_text().split_off(earlier_output);
        let reason = failure_in(&log);
        Ok(Download::Failed { reason, log })
    }

    /// All that apt has printed so far.
    pub fn log_text(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.log).unwrap_or_default()).into_owned()
    }

    /// Tries each source once. Returns false if the time ran out.
    pub(super) fn update_lists_within(&self, limit: Duration) -> Result<bool> {
        let mut command = self.command("apt-get");
        command.args(["update", "-o", "Acquire::Retries=0"]);
        Ok(run_logged_within(&mut command, None, self.log, limit)?.is_some())
    }

    /// The names of this architecture's packages. `apt-cache pkgnames` would add those of others,
    /// from a source that has one list for all.
    pub(super) fn names(&self) -> Result<Vec<String>> {
        let mut records = tempfile::tempfile()?;
        let mut command = self.command("apt-cache");
        command.arg("dumpavail");
        let ended = run_logged_within(
            &mut command,
            Some(records.try_clone()?),
            self.log,
            LISTING_LIMIT,
        )?;
        ensure!(
            ended == Some(true),
            "apt cannot read its lists; see {}",
            self.log.display()
        );
        records.rewind()?;

        let mut names = Vec::new();
        let mut name = String::new();
        for line in BufReader::new(records).split(b'\n') {
            let line = line?;
            if let Some(value) = line.strip_prefix(b"Package: ") {
                name = String::from_utf8_lossy(value).into_owned();
            } else if let Some(value) = line.strip_prefix(b"Architecture: ")
                && (value == b"all" || value == self.architecture.as_bytes())
            {
                names.push(name.clone());
            }
        }
        Ok(names)
    }

    pub fn update_lists(&self) -> Result<()> {
        // The result is ignored: one source that lacks this architecture fails the update, and
        // the others may still have every package.
        run_logged(self.command("apt-get").arg("update"), self.log)?;
        Ok(())
    }

    /// The versions of `package` that are on offer, the newest first.
    pub(super) fn versions(&self, package: &str) -> Result<Vec<String>> {
        // Each line reads `NAME | VERSION | INDEX`. An index of binaries ends in `Packages`.
        let listing = ask(self.command("apt-cache").args(["madison", package]))?.text;
        let binaries = listing.lines().filter(|line| line.ends_with("Packages"));
        let versions = binaries.filter_map(|line| line.split('|').nth(1));
        Ok(versions.map(|version| version.trim().to_owned()).collect())
    }

    /// Holds everything that is built from a pinned package's source at the same version. apt would
    /// otherwise choose the newest of its dependencies, and then refuse the mixture.
    fn pin_siblings(&self, packages: &[String]) -> Result<()> {
        let mut preferences = String::new();
        for package in packages {
            let Some((name, version)) = split_pin(package) else {
                continue;
            };
            let record = ask(self.command("apt-cache").args(["show", package]))?.text;
            let source = pattern!(r"(?m)^Source: (\S+)").captures(&record);
            let source = source.as_ref().map_or(name, |found| &found[1]);
            // A priority above 1000 makes apt take the version even if there is a newer one.
            writeln!(
                preferences,
                "Package: src:{source}\nPin: version {version}\nPin-Priority: 1001\n"
            )?;
        }
        write_unsynced(&self.state.join("preferences"), preferences.as_bytes())
    }

    fn downloaded_files(&self, packages: &[String]) -> Result<Vec<PackageFile>> {
        // apt lists only what it has yet to fetch, so it is shown an empty download folder.
        let empty_folder = self.state.join("nothing");
        let mut command = self.command("apt-get");
        command
            .arg("-o")
            .arg(format!("Dir::Cache::archives={}", empty_folder.display()))
            .args(["install", "-qq", "--print-uris"])
            .args(packages);
        let listing = ask(&mut command)?;
        let files = parse_uris(&listing.text, &self.state.join("archives"));
        ensure!(
            listing.success && !files.is_empty(),
            "apt listed no packages: {}",
            listing.text
        );
        Ok(files)
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env("LC_ALL", "C");
        command.arg("-c").arg(self.state.join("apt.conf"));
        for option in ["APT::Architecture", "APT::Architectures"] {
            command.args(["-o", &format!("{option}={}", self.architecture)]);
        }
        for (option, path) in LOCATIONS {
            let path = self.state.join(path);
            command.args(["-o", &format!("Dir::{option}={}", path.display())]);
        }
        command
    }
}

/// Reads the output of `--print-uris`, whose lines are `'URI' PACKAGE_VERSION_ARCH.deb SIZE HASH`.
fn parse_uris(listing: &str, download_folder: &Path) -> Vec<PackageFile> {
    let mut files = Vec::new();
    for line in pattern!(r"(?m)^'(.+)' (([^_\s]+)_([^_\s]+)_\S+) \d+").captures_iter(listing) {
        let [uri, file_name, package, version] = line.extract().1;
        let path = match uri.strip_prefix("file:") {
            // apt reads a local repository's files in place.
            Some(local) => PathBuf::from(percent_decode(local)),
            None => download_folder.join(file_name),
        };
        files.push(PackageFile {
            package: package.to_owned(),
            version: percent_decode(version),
            path,
        });
    }
    files
}

fn percent_decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_listed_file_is_in_the_download_folder_unless_its_repository_is_local() {
        let listing = "\
'http://deb.example/pool/zlib1g_1.2.13-1_s390x.deb' zlib1g_1%3a1.2.13-1_s390x.deb 79000 MD5Sum:00
'file:/my%20repository/acme_2.0_all.deb' acme_2.0_all.deb 512 MD5Sum:00
";
        let files: Vec<String> = parse_uris(listing, Path::new("/downloads"))
            .iter()
            .map(|file| format!("{} {} {}", file.package, file.version, file.path.display()))
            .collect();
        assert_eq!(
            files,
            [
                "zlib1g 1:1.2.13-1 /downloads/zlib1g_1%3a1.2.13-1_s390x.deb",
                "acme 2.0 /my repository/acme_2.0_all.deb",
            ]
        );
    }
}
