//! Targets: the files in `targets/`, and a configuration's changes to them.

use std::path::{Path, PathBuf};

use anyhow::Result;
use include_dir::{Dir, include_dir};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_saphyr::Spanned;

use super::llvm::{self, OwnLlvm};
use super::schema::{ShortOr, TargetEntry, Text};
use super::source::ConfigFile;
use super::validate;
use crate::base::system::files::text_of;
use crate::base::text::suggest;

static TARGET_FILES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/targets");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Endian {
    Little,
    Big,
}

/// What the header of a program for a target must say.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ElfKind {
    pub machine: u16,
    pub bits: u8,
    pub endian: Endian,
}

#[derive(Clone, Debug)]
pub struct Target {
    pub name: String,
    pub aliases: Vec<String>,
    pub processor: String,
    pub triple: String,
    pub debian: Option<String>,
    pub elf: ElfKind,
    pub cc: String,
    pub cxx: String,
    pub flags: Vec<String>,
    /// The emulator, or `None` if the host runs this target itself.
    pub qemu: Option<String>,
    pub cpu: Option<String>,
    /// The user's own sysroot, in place of one made of `packages`.
    pub sysroot: Option<PathBuf>,
    pub packages: Vec<String>,
    pub llvm: Option<OwnLlvm>,
    pub features: Vec<String>,
}

impl Target {
    pub fn is_called(&self, name: &str) -> bool {
        self.name == name || self.aliases.iter().any(|alias| alias == name)
    }

    pub fn is_host_architecture(&self) -> bool {
        self.processor == host_processor()
    }

    /// What `compiler` needs before any other argument. One clang serves every architecture.
    pub fn selector(&self, compiler: &str) -> Option<String> {
        let is_clang = pattern!(r"(^|/)clang(\+\+)?(-\d+)?$").is_match(compiler);
        (is_clang && !self.is_host_architecture())
            .then(|| format!("--target={}", self.triple.replace("-unknown", "")))
    }
}

fn host_processor() -> &'static str {
    match std::env::consts::ARCH {
        "powerpc64" if cfg!(target_endian = "little") => "ppc64le",
        other => other,
    }
}

pub(super) fn shipped() -> Result<IndexMap<String, TargetEntry>> {
    let read = |file: &include_dir::File<'_>| {
        let text = String::from_utf8_lossy(file.contents()).into_owned();
        let entry = ConfigFile {
            name: format!("targets/{}", file.path().display()),
            text,
        }
        .parse()?;
        Ok((text_of(&file.path().with_extension("")), entry))
    };
    let mut targets: IndexMap<String, TargetEntry> =
        TARGET_FILES.files().map(read).collect::<Result<_>>()?;
    // An architecture's own target comes before its variants.
    targets.sort_keys();
    Ok(targets)
}

/// The shipped target that the host runs itself.
pub fn host() -> Result<Target> {
    let source = ConfigFile {
        name: "the host's target".into(),
        text: host_processor().into(),
    };
    resolve(&source, Path::new("/"), source.parse()?, &[], None)
}

/// Debian's name for the host's architecture.
pub fn host_debian() -> Option<String> {
    let is_host = |entry: &TargetEntry| entry.processor.as_deref() == Some(host_processor());
    Some(shipped().ok()?.into_values().find(is_host)?.debian?.value)
}

/// The name by which people know programs of this kind.
pub fn describe_elf(kind: ElfKind) -> String {
    let known = shipped()
        .unwrap_or_default()
        .into_iter()
        .find(|(_, entry)| entry.elf == Some(kind));
    known.map_or_else(
        || format!("{}-bit ELF machine {}", kind.bits, kind.machine),
        |(name, _)| name,
    )
}

pub fn resolve(
    source: &ConfigFile,
    root: &Path,
    entry: Spanned<ShortOr<TargetEntry>>,
    packages: &[Text],
    shared_llvm: Option<&llvm::Entry>,
) -> Result<Target> {
    let place = Spanned::new((), entry.referenced, entry.defined);
    let own = match entry.value {
        ShortOr::Long(own) => *own,
        ShortOr::Short(name) => TargetEntry {
            name: Some(Spanned::new(name, place.referenced, place.defined)),
            ..TargetEntry::default()
        },
    };
    let Some(name) = own.name.as_ref().or(own.from.as_ref()) else {
        return Err(source.error(&place, "this target has no name", "add `name:`"));
    };
    validate::name(source, name, "target")?;

    let mut shipped = shipped()?;
    let wanted = own.from.as_ref().unwrap_or(name);
    let found = shipped
        .iter()
        .position(|(file, entry)| *file == wanted.value || entry.aliases.contains(&wanted.value));
    let (base_name, base) = match found.and_then(|index| shipped.shift_remove_index(index)) {
        Some(base) => base,
        None if own.from.is_none() && own.triple.is_some() => Default::default(),
        None => {
            let help = suggest(&wanted.value, shipped.keys().map(String::as_str));
            let help = format!(
                "{help}\nto make a new target, write `{{ name: NAME, from: ONE_OF_THOSE }}` with your changes"
            );
            return Err(source.error(wanted, format!("unknown target `{}`", wanted.value), help));
        }
    };
    let is_shipped = name.value == base_name || base.aliases.contains(&name.value);
    let missing = |key| {
        source.error(
            name,
            format!("target `{}` has no `{key}`", name.value),
            "add it, or start `from:` another target",
        )
    };

    let processor = own
        .processor
        .or(base.processor)
        .ok_or_else(|| missing("processor"))?;
    let emulated = processor != host_processor() || own.qemu.is_some() || own.cpu.is_some();
    let qemu = own
        .qemu
        .or(base.qemu)
        .unwrap_or_else(|| format!("qemu-{processor}"));
    let program = |name: String| {
        if name.contains('/') {
            text_of(&root.join(name))
        } else {
            name
        }
    };

    let sysroot = own
        .sysroot
        .as_ref()
        .map(|path| validate::folder(source, root, path))
        .transpose()?;
    if let (Some(_), Some(package)) = (&sysroot, own.packages.first()) {
        return Err(source.error(
            package,
            "packages cannot be added to a sysroot of your own",
            "remove `packages:` or `sysroot:`",
        ));
    }
    // A later entry for a package wins, so that a target can pin its own version.
    let mut wanted = IndexMap::new();
    for package in packages
        .iter()
        .chain(&base.packages)
        .chain(&own.packages)
        .filter(|_| sysroot.is_none())
    {
        wanted.insert(validate::package(source, package)?, package.value.clone());
    }
    let debian = own.debian.or(base.debian);
    match &debian {
        Some(architecture) => validate::name(source, architecture, "Debian architecture")?,
        None if !wanted.is_empty() => return Err(missing("debian")),
        None => {}
    }

    let full_name = if is_shipped {
        base_name
    } else {
        name.value.clone()
    };
    Ok(Target {
        llvm: own
            .llvm
            .as_ref()
            .or(shared_llvm)
            .map(|entry| llvm::read(source, root, entry, &full_name))
            .transpose()?,
        name: full_name,
        aliases: own
            .aliases
            .into_iter()
            .chain(base.aliases.into_iter().filter(|_| is_shipped))
            .collect(),
        triple: own
            .triple
            .or(base.triple)
            .ok_or_else(|| missing("triple"))?,
        elf: own.elf.or(base.elf).ok_or_else(|| missing("elf"))?,
        cc: program(own.cc.or(base.cc).ok_or_else(|| missing("cc"))?),
        cxx: program(own.cxx.or(base.cxx).ok_or_else(|| missing("cxx"))?),
        flags: own.flags.or(base.flags).unwrap_or_default(),
        qemu: emulated.then(|| program(qemu)),
        cpu: own.cpu.or(base.cpu),
        packages: wanted.into_values().collect(),
        features: base.features.into_iter().chain(own.features).collect(),
        debian: debian.map(|architecture| architecture.value),
        processor,
        sysroot,
    })
}
