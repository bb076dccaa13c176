//! `toolchain: debian`: Debian's rustc and Cargo, with every target's standard library, in one folder.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::base::progress;
use crate::base::system::files::{create_folder, remove_tree, write_script};
use crate::base::system::process::ask;
use crate::base::system::programs::TRACE_LIBRARIES;
use crate::base::text::list;
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::project::config::Config;
use crate::project::config::target::host_debian;
use crate::store::cache::{Area, Cache};
use crate::toolchain::provision::apt::Apt;
use crate::toolchain::provision::sysroot::{self, Sysroot};

/// Part of the folder's identity; raise it when the layout changes.
const LAYOUT: u32 = 1;
/// A stable release has a newer Rust under `-web`, for its browsers.
const SUFFIXES: [&str; 2] = ["", "-web"];
/// By relative paths, as cross mounts the folder elsewhere.
const WRAPPER: &str = r#"top=${0%/*}/..
LD_LIBRARY_PATH=$top/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} exec "$top/libexec/${0##*/}" "$@""#;

/// It is for every configured target, so that machines which each build one agree on the version.
pub fn provide(config: &Config, cache: &Cache, log: &Path) -> Result<PathBuf> {
    let host =
        host_debian().context("`toolchain: debian` does not know this host's architecture")?;
    let architectures: BTreeSet<&String> = config
        .targets
        .iter()
        .filter_map(|target| target.debian.as_ref())
        .chain([&host])
        .collect();
    let entry = cache.entry(
        Area::Sysroots,
        "rust",
        &(LAYOUT, sysroot::host_release(), &architectures),
    )?;
    entry.make_once("the Rust toolchain", |folder| {
        let release = newest_for_all(cache, &architectures, log)?;
        progress::report(progress::Prepare::FetchingRust {
            version: &release.number,
            architectures: &Vec::from_iter(architectures.iter().map(ToString::to_string)),
        });
        let (suffix, unpacked) = (release.suffix, folder.join("unpacked"));
        let compiler = [
            format!("rustc{suffix}={}", release.versions[&host]),
            format!("cargo{suffix}"),
        ];
        sysroot::unpack(
            &Apt::open(cache, &host, log)?.download(&compiler)?,
            &unpacked,
        )?;
        for (architecture, version) in release
            .versions
            .iter()
            .filter(|(architecture, _)| **architecture != host)
        {
            let package = format!("libstd-rust{suffix}-dev");
            let mut archives =
                Apt::open(cache, architecture, log)?.download(&[format!("{package}={version}")])?;
            archives.retain(|archive| archive.package.starts_with("libstd-rust"));
            sysroot::unpack(&archives, &unpacked)?;
        }
        gather(
            &Sysroot {
                root: unpacked.join("root"),
                ..Sysroot::of_host()
            },
            folder,
        )?;
        remove_tree(&unpacked)
    })?;
    Ok(entry.folder)
}

struct Release {
    suffix: &'static str,
    number: String,
    /// The package's version for each architecture. A rebuild can change it for one alone.
    versions: BTreeMap<String, String>,
}

/// A standard library serves only the compiler that built it, and updates reach some architectures late.
fn newest_for_all(cache: &Cache, architectures: &BTreeSet<&String>, log: &Path) -> Result<Release> {
    let mut releases: BTreeMap<(Vec<u32>, &str), Release> = BTreeMap::new();
    for &architecture in architectures {
        let apt = Apt::open(cache, architecture, log)?;
        apt.update()?;
        for suffix in SUFFIXES {
            for version in apt.versions(&format!("libstd-rust{suffix}-dev"))? {
                let Some(number) = pattern!(r"^\d+(\.\d+)*").find(&version) else {
                    continue;
                };
                let order = number
                    .as_str()
                    .split('.')
                    .filter_map(|part| part.parse().ok())
                    .collect();
                let new = || Release {
                    suffix,
                    number: number.as_str().to_owned(),
                    versions: BTreeMap::new(),
                };
                let release = releases.entry((order, suffix)).or_insert_with(new);
                release
                    .versions
                    .entry(architecture.clone())
                    .or_insert(version);
            }
        }
    }
    releases.into_values().rfind(|release| release.versions.len() == architectures.len()).ok_or_else(|| {
        let message = format!("apt has no one version of Rust for {}", list(architectures));
        let fix = format!(
            "check that the host's apt sources can be reached and carry these, or use rustup; the log is {}",
            log.display()
        );
        Problem::error(Kind::Dependency, "rustc", message).with_fix(fix).into()
    })
}

/// Takes the programs, the standard libraries, and every shared library but glibc's own.
fn gather(unpacked: &Sysroot, folder: &Path) -> Result<()> {
    let search_path = std::env::join_paths(unpacked.library_folders(std::env::consts::ARCH))?;
    let is_glibc = pattern!(r"^lib(c|m|dl|rt|pthread|resolv|util)\.so");
    for name in ["lib", "libexec"] {
        create_folder(&folder.join(name))?;
    }
    for name in ["rustc", "cargo"] {
        let program = unpacked.inside("/usr/bin").join(name);
        let listing = ask(Command::new(&program)
            .env("LD_LIBRARY_PATH", &search_path)
            .env(TRACE_LIBRARIES, "1"))?;
        ensure!(
            listing.success,
            "Debian's {name} does not start on this host: {}",
            listing.text.trim()
        );
        for found in pattern!(r"(?m)^\t(\S+) => (/.*) \(0x").captures_iter(&listing.text) {
            let [library, path] = found.extract().1;
            if !is_glibc.is_match(library) {
                fs::copy(path, folder.join("lib").join(library))
                    .with_context(|| format!("cannot copy {path}"))?;
            }
        }
        fs::copy(&program, folder.join("libexec").join(name))?;
        write_script(&folder.join("bin").join(name), WRAPPER)?;
    }
    Ok(fs::rename(
        unpacked.inside("/usr/lib/rustlib"),
        folder.join("lib/rustlib"),
    )?)
}
