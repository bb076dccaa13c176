//! The tree of headers and libraries that a target's programs are built and run against.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::apt::{Apt, Archive};
use super::llvm;
use crate::analysis::diagnose::catalog::Audience;
use crate::base::progress;
use crate::base::system::files::{create_folder, read, text_of, write_atomically};
use crate::project::config::Target;
use crate::store::cache::{Area, Cache};

use crate::base::system::process::{ask, first_line};

/// Part of every sysroot's identity; raise it when unpacking changes.
const LAYOUT: u32 = 1;

#[derive(Clone)]
pub struct Sysroot {
    /// Where a running program's absolute paths lead.
    pub root: PathBuf,
    pub origin: Origin,
    /// The version of each package in it.
    pub packages: BTreeMap<String, String>,
    /// Further folders of libraries: its own LLVM's, and for programs that were built elsewhere, where
    /// the folders in their RUNPATHs now are.
    pub moved_libraries: Option<String>,
    /// The project's own LLVM, in place of any under `root`.
    pub own_llvm: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Packages,
    User,
    /// The C library that came with the compiler, which finds it unaided.
    Toolchain,
}

impl Sysroot {
    /// What to ask apt for; `builds` says whether a compiler will use the sysroot.
    pub fn packages_for(target: &Target, builds: bool) -> Vec<String> {
        let mut packages = target.packages.clone();
        if builds && !packages.is_empty() {
            packages.extend(build_packages(target));
        }
        packages
    }

    /// Finds or makes `target`'s sysroot.
    pub fn provide(
        cache: &Cache,
        target: &Target,
        packages: &[String],
        log: &Path,
    ) -> Result<Self> {
        match (&target.sysroot, &target.debian) {
            (Some(root), _) => Ok(Self {
                root: root.clone(),
                origin: Origin::User,
                ..Self::of_host()
            }),
            (None, Some(architecture)) if !packages.is_empty() => {
                Self::of_packages(cache, architecture, packages, log)
            }
            _ => Ok(Self {
                root: toolchain_root(target),
                ..Self::of_host()
            }),
        }
    }

    pub fn of_packages(
        cache: &Cache,
        architecture: &str,
        packages: &[String],
        log: &Path,
    ) -> Result<Self> {
        let is_pinned = |name: &str| {
            packages.iter().any(|other| {
                other
                    .split_once('=')
                    .is_some_and(|(pinned, _)| pinned == name)
            })
        };
        let distinct: BTreeSet<String> = packages
            .iter()
            .filter(|package| !is_pinned(package))
            .cloned()
            .collect();
        let packages = Vec::from_iter(distinct);
        let entry = cache.entry(
            Area::Sysroots,
            architecture,
            &(LAYOUT, host_release(), &packages),
        )?;
        entry.make_once(&format!("the {architecture} sysroot"), |folder| {
            progress::report(progress::Prepare::FetchingSysroot {
                architecture,
                packages: &packages,
            });
            unpack(
                &Apt::open(cache, architecture, log)?.download(&packages)?,
                folder,
            )
        })?;
        let damaged = || {
            format!(
                "the sysroot {} is damaged; run `samebits clean`",
                entry.folder.display()
            )
        };
        let versions = read(&entry.folder.join("packages.json")).with_context(damaged)?;
        let packages = serde_json::from_slice(&versions).with_context(damaged)?;
        Ok(Self {
            root: entry.folder.join("root"),
            origin: Origin::Packages,
            packages,
            ..Self::of_host()
        })
    }

    pub fn of_host() -> Self {
        Self {
            root: PathBuf::from("/"),
            origin: Origin::Toolchain,
            packages: BTreeMap::new(),
            moved_libraries: None,
            own_llvm: None,
        }
    }

    pub fn use_llvm(&mut self, prefix: PathBuf) {
        (self.moved_libraries, self.own_llvm) = (Some(text_of(&prefix.join("lib"))), Some(prefix));
    }

    /// The prefix of its LLVM, if that has `file`.
    pub fn llvm_with(&self, file: &str) -> Option<PathBuf> {
        match &self.own_llvm {
            Some(prefix) => prefix.join(file).exists().then(|| prefix.clone()),
            None => llvm::installed(&self.root, file).map(|llvm| llvm.prefix),
        }
    }

    /// The same for a build, which finds the host's LLVM unaided.
    pub fn llvm_for_builds(&self, file: &str) -> Option<PathBuf> {
        self.llvm_with(file)
            .filter(|_| self.own_llvm.is_some() || self.for_compiler().is_some())
    }

    /// `text` with `{sysroot}` for the root, so that it reads the same for every target and cache.
    pub fn abbreviate(&self, text: &str) -> String {
        if self.origin == Origin::Packages {
            text.replace(&text_of(&self.root), "{sysroot}")
        } else {
            text.to_owned()
        }
    }

    pub fn audience(&self) -> Audience {
        match self.origin {
            Origin::User => Audience::OwnSysroot,
            _ => Audience::Run {
                llvm: self
                    .for_compiler()
                    .and_then(|root| llvm::installed(root, ""))
                    .map(|llvm| llvm.version),
            },
        }
    }

    pub fn pkg_config_folders(&self, processor: &str) -> Vec<PathBuf> {
        let folders = self
            .library_folders(processor)
            .into_iter()
            .chain([self.inside("/usr/share")]);
        folders.map(|folder| folder.join("pkgconfig")).collect()
    }

    /// Makes pkg-config, wherever `command` calls it, look only in this sysroot.
    pub fn confine_pkg_config(&self, command: &mut Command, processor: &str) {
        command.env_remove("PKG_CONFIG_PATH");
        if self.root != Path::new("/") {
            let folders: Vec<String> = self
                .pkg_config_folders(processor)
                .iter()
                .map(|folder| text_of(folder))
                .collect();
            command
                .env("PKG_CONFIG_LIBDIR", folders.join(":"))
                .env("PKG_CONFIG_SYSROOT_DIR", &self.root);
        }
    }

    /// What to give a compiler as `--sysroot`, if anything.
    pub fn for_compiler(&self) -> Option<&Path> {
        (self.origin != Origin::Toolchain).then_some(&self.root)
    }

    /// Where `absolute` leads for a program that runs in this sysroot.
    pub fn inside(&self, absolute: &str) -> PathBuf {
        self.root.join(absolute.trim_start_matches('/'))
    }

    /// `usr/lib/TRIPLE` and its like, then the plain library folders.
    pub fn library_folders(&self, processor: &str) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        for parent in ["lib", "usr/lib"] {
            let entries = fs::read_dir(self.root.join(parent))
                .into_iter()
                .flatten()
                .flatten();
            let mut multiarch: Vec<PathBuf> = entries
                .map(|entry| entry.path())
                .filter(|path| is_multiarch(path))
                .collect();
            multiarch.sort_by_key(|path| (!text_of(path).contains(processor), path.clone()));
            folders.extend(multiarch.into_iter().take(1));
        }
        folders.extend(["lib64", "usr/lib64", "lib", "usr/lib"].map(|plain| self.root.join(plain)));
        folders.retain(|folder| folder.is_dir());
        folders
    }
}

/// What decides which packages apt offers.
pub(super) fn host_release() -> Vec<String> {
    let release = fs::read_to_string("/etc/os-release").unwrap_or_default();
    release
        .lines()
        .filter(|line| line.starts_with("ID=") || line.starts_with("VERSION_ID="))
        .map(str::to_owned)
        .collect()
}

fn is_multiarch(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| pattern!(r"^\w+-linux-\w+$").is_match(&name.to_string_lossy()))
}

/// What every build needs besides the packages that the user named.
fn build_packages(target: &Target) -> Vec<String> {
    let ask_for_libgcc = |compiler: &String| {
        first_line(
            Command::new(compiler)
                .args(target.selector(compiler))
                .arg("-print-libgcc-file-name"),
        )
    };
    let libgcc = [&target.cxx, &target.cc]
        .into_iter()
        .find_map(ask_for_libgcc)
        .unwrap_or_default();
    let gcc = pattern!(r"/(\d+)/libgcc\.a$").captures(&libgcc);
    let mut packages = vec!["libc6-dev".to_owned()];
    packages.extend(gcc.map(|version| format!("libstdc++-{}-dev", &version[1])));
    packages.extend(llvm::companions(&target.packages));
    packages
}

fn toolchain_root(target: &Target) -> PathBuf {
    if target.is_host_architecture() {
        return PathBuf::from("/");
    }
    let libc = first_line(
        Command::new(&target.cc)
            .args(target.selector(&target.cc))
            .arg("-print-file-name=libc.so.6"),
    )
    .map(PathBuf::from);
    let folder = libc
        .filter(|path| path.is_absolute())
        .and_then(|path| path.parent()?.canonicalize().ok());
    let is_library_folder = |path: &&Path| path.ends_with("lib") || path.ends_with("lib64");
    let reported = folder
        .as_deref()
        .and_then(|folder| folder.ancestors().find(is_library_folder)?.parent());
    reported.map_or_else(
        || Path::new("/usr").join(target.triple.replace("-unknown", "")),
        Path::to_owned,
    )
}

/// Into `folder/root`.
pub(super) fn unpack(archives: &[Archive], folder: &Path) -> Result<()> {
    let root = folder.join("root");
    create_folder(&root.join("etc"))?;
    let mut versions = BTreeMap::new();
    for archive in archives {
        let answer = ask(Command::new("dpkg-deb")
            .arg("-x")
            .arg(&archive.path)
            .arg(&root)
            .env("TAR_OPTIONS", "--no-same-owner"))?;
        ensure!(
            answer.success,
            "cannot unpack {}: {}",
            archive.path.display(),
            answer.text.trim()
        );
        // At once, or the next package could be unpacked through an absolute link onto the host.
        make_links_relative(&root)?;
        versions.insert(&archive.package, &archive.version);
    }
    // Releases with a merged /usr leave these links to a package that a sysroot does not have.
    for name in ["lib", "lib64"] {
        if !root.join(name).exists() && root.join("usr").join(name).exists() {
            symlink(Path::new("usr").join(name), root.join(name))?;
        }
    }
    // QEMU would otherwise show the guest's loader the host's cache.
    fs::write(root.join("etc/ld.so.cache"), "")?;
    write_atomically(
        &folder.join("packages.json"),
        &serde_json::to_vec_pretty(&versions)?,
    )
}

fn make_links_relative(root: &Path) -> Result<()> {
    for entry in walkdir::WalkDir::new(root).min_depth(1) {
        let entry = entry?;
        if !entry.path_is_symlink() {
            continue;
        }
        if let Ok(inside) = fs::read_link(entry.path())?.strip_prefix("/") {
            let up: PathBuf = std::iter::repeat_n("..", entry.depth() - 1).collect();
            fs::remove_file(entry.path())?;
            symlink(Path::new(".").join(up).join(inside), entry.path())?;
        }
    }
    Ok(())
}
