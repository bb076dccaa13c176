//! The tree of headers and libraries that a target's programs are built and run against.

mod provide;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::analysis::diagnose::catalog::Audience;
use crate::base::debian;
use crate::base::system::files::text_of;
pub use provide::{from_packages, packages_for, provide};

#[derive(Clone)]
pub struct Sysroot {
    /// Where a running program's absolute paths lead.
    pub root: PathBuf,
    pub origin: Origin,
    /// The version of each package in it.
    pub packages: BTreeMap<String, String>,
    /// Further folders of libraries, separated by colons: that of the project's own LLVM, and for
    /// programs that were built on another machine, the new places of their RUNPATH folders.
    pub moved_libraries: Option<String>,
    /// The prefix of the project's own LLVM, which is used in place of any under `root`.
    pub own_llvm: Option<PathBuf>,
    /// That LLVM was built by samebits's recipe, from `llvm: { source }`.
    pub llvm_is_from_source: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// Unpacked from the target's `packages:`.
    Packages,
    /// The target's `sysroot:`.
    User,
    /// The C library that came with the compiler, which finds it unaided.
    Toolchain,
}

impl Sysroot {
    fn new(root: PathBuf, origin: Origin) -> Self {
        Self {
            root,
            origin,
            packages: BTreeMap::new(),
            moved_libraries: None,
            own_llvm: None,
            llvm_is_from_source: false,
        }
    }

    pub fn of_host() -> Self {
        Self::new(PathBuf::from("/"), Origin::Toolchain)
    }

    pub fn is_host(&self) -> bool {
        self.root == Path::new("/")
    }

    /// What to give a compiler as `--sysroot`, if anything.
    pub fn for_compiler(&self) -> Option<&Path> {
        match self.origin {
            Origin::Packages | Origin::User => Some(&self.root),
            Origin::Toolchain => None,
        }
    }

    /// Where `absolute` leads for a program that runs in this sysroot.
    pub fn inside(&self, absolute: &str) -> PathBuf {
        self.root.join(absolute.trim_start_matches('/'))
    }

    /// Its folders of libraries, in the order in which they are searched.
    pub fn library_folders(&self, processor: &str) -> Vec<PathBuf> {
        debian::layout::library_folders(&self.root, processor)
    }

    pub fn pkg_config_folders(&self, processor: &str) -> Vec<PathBuf> {
        let mut parents = self.library_folders(processor);
        parents.push(self.inside("/usr/share"));
        parents
            .iter()
            .map(|parent| parent.join("pkgconfig"))
            .collect()
    }

    /// Makes pkg-config, wherever `command` calls it, look only in this sysroot.
    pub fn confine_pkg_config(&self, command: &mut Command, processor: &str) {
        command.env_remove("PKG_CONFIG_PATH");
        if self.is_host() {
            return;
        }
        let folders = self.pkg_config_folders(processor);
        let folders: Vec<String> = folders.iter().map(|folder| text_of(folder)).collect();
        command
            .env("PKG_CONFIG_LIBDIR", folders.join(":"))
            .env("PKG_CONFIG_SYSROOT_DIR", &self.root);
    }

    /// Makes the installation at `prefix` this sysroot's LLVM.
    pub fn use_llvm(&mut self, prefix: PathBuf) {
        self.moved_libraries = Some(text_of(&prefix.join("lib")));
        self.own_llvm = Some(prefix);
    }

    /// The prefix of this sysroot's LLVM, if that has `file`. Of several from packages, it is the
    /// newest that has it.
    pub fn llvm_with(&self, file: &str) -> Option<PathBuf> {
        match &self.own_llvm {
            Some(prefix) if prefix.join(file).exists() => Some(prefix.clone()),
            Some(_) => None,
            None => debian::llvm::newest_with(&self.root, file).map(|llvm| llvm.prefix),
        }
    }

    /// Like `llvm_with`, but `None` for the host's LLVM, which a build finds without being told.
    pub fn llvm_for_builds(&self, file: &str) -> Option<PathBuf> {
        if self.origin == Origin::Toolchain && self.own_llvm.is_none() {
            return None;
        }
        self.llvm_with(file)
    }

    /// `text` with `{sysroot}` for the root, so that it reads the same for every target and cache.
    pub fn abbreviate(&self, text: &str) -> String {
        if self.origin == Origin::Packages {
            text.replace(&text_of(&self.root), "{sysroot}")
        } else {
            text.to_owned()
        }
    }

    /// Which advice suits a user who has to add a dependency to this sysroot. `packages:` adds
    /// nothing to a sysroot of the user's own, and elsewhere a package should match the LLVM's
    /// major version.
    pub fn audience(&self) -> Audience {
        match self.origin {
            Origin::User => Audience::OwnSysroot,
            _ if self.llvm_is_from_source => Audience::PinnedLlvm,
            Origin::Toolchain => Audience::Run { llvm: None },
            Origin::Packages => Audience::Run {
                llvm: debian::llvm::newest_with(&self.root, "").map(|llvm| llvm.version),
            },
        }
    }
}
