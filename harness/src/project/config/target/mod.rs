//! A target with all its settings, and the targets that ship with samebits in `targets/`.
//!
//! A target is one way to build and run the compiler under test: an architecture with a C++
//! compiler, flags and libraries. It is where that compiler runs, not what it generates code for.

mod resolve;
pub(super) mod reversal;

use std::path::{Path, PathBuf};

use anyhow::Result;
use include_dir::{Dir, include_dir};
use indexmap::IndexMap;

use super::document::TargetEntry;
use super::llvm::OwnLlvm;
use super::source::ConfigFile;
use crate::base::system::files::text_of;

pub(super) use self::resolve::Resolver;
pub use super::document::{ElfKind, Endian, Iteration};

static TARGET_FILES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/targets");

#[derive(Clone, Debug)]
pub struct Target {
    pub name: String,
    pub aliases: Vec<String>,
    /// As `uname -m` prints it.
    pub processor: String,
    pub triple: String,
    /// Debian's name for the architecture, such as `arm64`.
    pub debian: Option<String>,
    /// What the ELF header of every tool must say.
    pub elf: ElfKind,
    pub cc: String,
    pub cxx: String,
    pub flags: Vec<String>,
    /// The direction in which the project's C++ walks LLVM's address-ordered containers.
    pub iteration: Iteration,
    /// For a reversed target: the configuration's target that differs from it in nothing else.
    pub forward_twin: Option<String>,
    /// The emulator, or `None` if the host runs this target itself.
    pub qemu: Option<String>,
    /// The emulator's `-cpu`.
    pub cpu: Option<String>,
    /// The user's own sysroot, in place of one made of `packages`.
    pub sysroot: Option<PathBuf>,
    /// The Debian packages that are unpacked to make its sysroot, as `name` or `name=version`.
    pub packages: Vec<String>,
    /// The user's own LLVM, in place of one from `packages`.
    pub llvm: Option<OwnLlvm>,
    /// Features for REQUIRES, UNSUPPORTED and XFAIL.
    pub features: Vec<String>,
}

impl Target {
    pub fn is_called(&self, name: &str) -> bool {
        self.name == name || self.aliases.iter().any(|alias| alias == name)
    }

    pub fn is_host_architecture(&self) -> bool {
        self.processor == host_processor()
    }

    /// Whether its C++ compiler evaluates a call's last argument first, as GCC does on x86.
    pub fn evaluates_right_to_left(&self) -> bool {
        let is_x86 = pattern!(r"^(x86_64|i\d86)$").is_match(&self.processor);
        is_x86
            && !self
                .cxx
                .rsplit('/')
                .next()
                .unwrap_or_default()
                .contains("clang")
    }

    /// The `--target` flag that `compiler` needs as its first argument, if any. One clang serves
    /// every architecture, while each GCC serves only one.
    pub fn target_flag(&self, compiler: &str) -> Option<String> {
        let is_clang = pattern!(r"(^|/)clang(\+\+)?(-\d+)?$").is_match(compiler);
        if !is_clang || self.is_host_architecture() {
            return None;
        }
        Some(format!("--target={}", self.triple.replace("-unknown", "")))
    }
}

/// The host's processor, as `uname -m` prints it.
fn host_processor() -> &'static str {
    match std::env::consts::ARCH {
        "powerpc64" if cfg!(target_endian = "little") => "ppc64le",
        other => other,
    }
}

/// The shipped targets by name. They are sorted, so an architecture comes before its variants.
pub(super) fn shipped() -> Result<IndexMap<String, TargetEntry>> {
    let mut targets = IndexMap::new();
    for file in TARGET_FILES.files() {
        let source = ConfigFile {
            name: format!("targets/{}", file.path().display()),
            text: String::from_utf8_lossy(file.contents()).into_owned(),
        };
        targets.insert(text_of(&file.path().with_extension("")), source.parse()?);
    }
    targets.sort_keys();
    Ok(targets)
}

/// The shipped target that the host runs itself.
pub fn host() -> Result<Target> {
    // The processor's name, read as if it were an item of `targets:`.
    let source = ConfigFile {
        name: "the host's target".into(),
        text: host_processor().into(),
    };
    let resolver = Resolver {
        source: &source,
        root: Path::new("/"),
        shared_packages: &[],
        shared_llvm: None,
    };
    resolver.resolve(source.parse()?)
}

/// Debian's name for the host's architecture.
pub fn host_debian() -> Option<String> {
    let is_host = |entry: &TargetEntry| entry.processor.as_deref() == Some(host_processor());
    let host = shipped().ok()?.into_values().find(is_host)?;
    Some(host.debian?.value)
}

/// Debian's name for the architecture of the shipped target called `name`.
pub fn debian_architecture(name: &str) -> Option<String> {
    Some(shipped().ok()?.shift_remove(name)?.debian?.value)
}

/// The name of the shipped target whose programs are of this `kind`, or else the header's numbers.
pub fn describe_elf(kind: ElfKind) -> String {
    for (name, entry) in shipped().unwrap_or_default() {
        if entry.elf == Some(kind) {
            return name;
        }
    }
    format!("{}-bit ELF machine {}", kind.bits, kind.machine)
}
