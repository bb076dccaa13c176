//! Makes a `Target`, an architecture with its compilers and libraries, of an item of the
//! configuration's `targets:`.
//!
//! samebits ships the settings of common targets, so an item gives only what differs. In
//! `{ name: old-arm, from: aarch64, cpu: cortex-a53 }`, the item is `own` and the shipped `aarch64`
//! is its `base`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use indexmap::IndexMap;

use super::{Target, host_processor, reversal, shipped};
use crate::base::text::suggest;
use crate::project::config::document::{ShortOr, Spanned, TargetEntry, Text};
use crate::project::config::source::ConfigFile;
use crate::project::config::{llvm, validate};

type Item = Spanned<ShortOr<TargetEntry>>;

/// What every target takes from the rest of the file.
pub struct Resolver<'a> {
    pub source: &'a ConfigFile,
    pub root: &'a Path,
    pub shared_packages: &'a [Text],
    pub shared_llvm: Option<&'a llvm::Entry>,
}

impl Resolver<'_> {
    pub fn resolve_all(&self, items: Spanned<Vec<Item>>) -> Result<Vec<Target>> {
        if items.value.is_empty() {
            let help = "write `targets: [x86_64, aarch64, s390x]`";
            return Err(self.source.error(&items, "there are no targets", help));
        }
        let mut targets: Vec<Target> = Vec::new();
        for item in items.value {
            let location = item.location;
            let target = self.resolve(item)?;
            if targets.iter().any(|other| other.is_called(&target.name)) {
                let Target {
                    name, processor, ..
                } = target;
                return Err(self.source.error_at(
                    location,
                    format!("target `{name}` is listed twice"),
                    format!("for a variant, write `{{ name: ANOTHER_NAME, from: {processor} }}`"),
                ));
            }
            targets.push(target);
        }
        reversal::find_twins(&mut targets);
        Ok(targets)
    }

    pub fn resolve(&self, item: Item) -> Result<Target> {
        let own = match item.value {
            ShortOr::Long(own) => *own,
            ShortOr::Short(name) => TargetEntry {
                name: Some(Text::new(name, item.location)),
                ..TargetEntry::default()
            },
        };
        let Some(written_name) = own.name.as_ref().or(own.from.as_ref()).cloned() else {
            let message = "this target has no name";
            return Err(self.source.error_at(item.location, message, "add `name:`"));
        };
        validate::name(self.source, &written_name, "target")?;

        let (base_name, mut base) = self.find_base(&own, &written_name)?;
        // An entry with a shipped target's name or alias changes that target. One with any other
        // name is a new target, which does not inherit the base's aliases.
        let name = if written_name.value == base_name || base.aliases.contains(&written_name.value)
        {
            base_name
        } else {
            base.aliases.clear();
            written_name.value.clone()
        };
        self.overlay(name, &written_name, own, base)
    }

    /// The shipped target that `own` starts from, and its name. Both are empty for an entry that
    /// describes a new architecture in full.
    fn find_base(&self, own: &TargetEntry, name: &Text) -> Result<(String, TargetEntry)> {
        let wanted = own.from.as_ref().unwrap_or(name);
        let mut other_names = Vec::new();
        for (name, entry) in shipped()? {
            if name == wanted.value || entry.aliases.contains(&wanted.value) {
                return Ok((name, entry));
            }
            other_names.push(name);
        }
        if own.from.is_none() && own.triple.is_some() {
            return Ok((String::new(), TargetEntry::default()));
        }
        let suggestion = suggest(&wanted.value, other_names.iter().map(String::as_str));
        let help = format!(
            "{suggestion}\nto make a new target, \
             write `{{ name: NAME, from: ONE_OF_THOSE }}` with your changes"
        );
        let message = format!("unknown target `{}`", wanted.value);
        Err(self.source.error(wanted, message, help))
    }

    /// Takes each setting from `own`, or else from `base`. Errors point at `written_name`.
    fn overlay(
        &self,
        name: String,
        written_name: &Text,
        own: TargetEntry,
        base: TargetEntry,
    ) -> Result<Target> {
        let missing = |key| self.missing_key(written_name, key);
        let program = |name| validate::program(self.root, name);

        let processor = own.processor.as_ref().or(base.processor.as_ref());
        let processor = processor.ok_or_else(|| missing("processor"))?.clone();
        let qemu = emulator(&processor, &own, &base).map(program);
        let sysroot = self.own_sysroot(&own)?;
        let packages = match sysroot {
            Some(_) => Vec::new(),
            None => self.packages(&own, &base)?,
        };
        let debian = own.debian.or(base.debian);
        match &debian {
            Some(architecture) => validate::name(self.source, architecture, "Debian architecture")?,
            None if !packages.is_empty() => return Err(missing("debian")),
            None => {}
        }
        let llvm = match own.llvm.as_ref().or(self.shared_llvm) {
            Some(entry) => Some(llvm::read(self.source, self.root, entry, &name)?),
            None => None,
        };
        Ok(Target {
            name,
            aliases: [own.aliases, base.aliases].concat(),
            processor,
            triple: own
                .triple
                .or(base.triple)
                .ok_or_else(|| missing("triple"))?,
            debian: debian.map(|architecture| architecture.value),
            elf: own.elf.or(base.elf).ok_or_else(|| missing("elf"))?,
            cc: program(own.cc.or(base.cc).ok_or_else(|| missing("cc"))?),
            cxx: program(own.cxx.or(base.cxx).ok_or_else(|| missing("cxx"))?),
            flags: own.flags.or(base.flags).unwrap_or_default(),
            iteration: own.iteration.or(base.iteration).unwrap_or_default(),
            forward_twin: None,
            qemu,
            cpu: own.cpu.or(base.cpu),
            sysroot,
            packages,
            llvm,
            features: [base.features, own.features].concat(),
        })
    }

    fn missing_key(&self, name: &Text, key: &str) -> anyhow::Error {
        let message = format!("target `{}` has no `{key}`", name.value);
        let help = "add it, or start `from:` another target";
        self.source.error(name, message, help)
    }

    fn own_sysroot(&self, own: &TargetEntry) -> Result<Option<PathBuf>> {
        let Some(path) = &own.sysroot else {
            return Ok(None);
        };
        let folder = validate::folder(self.source, self.root, path)?;
        if let Some(package) = own.packages.first() {
            return Err(self.source.error(
                package,
                "packages cannot be added to a sysroot of your own",
                "remove `packages:` or `sysroot:`",
            ));
        }
        Ok(Some(folder))
    }

    /// A later entry for a package wins, so that a target can pin its own version.
    fn packages(&self, own: &TargetEntry, base: &TargetEntry) -> Result<Vec<String>> {
        let mut by_name = IndexMap::new();
        for package in self
            .shared_packages
            .iter()
            .chain(&base.packages)
            .chain(&own.packages)
        {
            let name = validate::package(self.source, package)?;
            by_name.insert(name, package.value.clone());
        }
        Ok(by_name.into_values().collect())
    }
}

/// The host's own processor is emulated only if the configuration gives it a `qemu:` or a `cpu:`.
fn emulator(processor: &str, own: &TargetEntry, base: &TargetEntry) -> Option<String> {
    if processor == host_processor() && own.qemu.is_none() && own.cpu.is_none() {
        return None;
    }
    let configured = own.qemu.as_ref().or(base.qemu.as_ref()).cloned();
    Some(configured.unwrap_or_else(|| format!("qemu-{processor}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolve(item: &str) -> Target {
        let source = ConfigFile {
            name: "test".into(),
            text: format!("[{item}, [aa, bb=1]]"),
        };
        let (item, shared_packages): (Item, Vec<Text>) = source.parse().unwrap();
        let resolver = Resolver {
            source: &source,
            root: Path::new("/usr"),
            shared_packages: &shared_packages,
            shared_llvm: None,
        };
        resolver.resolve(item).unwrap()
    }

    #[test]
    fn only_a_shipped_target_keeps_its_name_and_aliases() {
        for (item, name, aliases) in [
            ("arm64", "aarch64", &["arm64"][..]),
            ("{ from: arm64, aliases: [a] }", "aarch64", &["a", "arm64"]),
            ("{ name: variant, from: arm64 }", "variant", &[]),
        ] {
            let target = resolve(item);
            assert_eq!(target.name, name, "{item}");
            assert_eq!(target.aliases, aliases, "{item}");
        }
    }

    #[test]
    fn a_target_pins_or_replaces_the_shared_packages() {
        for (item, packages) in [
            ("s390x", &["aa", "bb=1"][..]),
            (
                "{ name: s390x, packages: [cc, aa=2] }",
                &["aa=2", "bb=1", "cc"],
            ),
            ("{ name: s390x, sysroot: lib }", &[]),
        ] {
            assert_eq!(resolve(item).packages, packages, "{item}");
        }
    }

    #[test]
    fn the_hosts_processor_is_emulated_only_on_request() {
        let host = host_processor();
        assert_eq!(resolve(host).qemu, None);
        assert!(
            resolve(&format!("{{ name: {host}, cpu: max }}"))
                .qemu
                .is_some()
        );
        let with_path = resolve(&format!("{{ name: {host}, qemu: bin/q }}"));
        assert_eq!(with_path.qemu.as_deref(), Some("/usr/bin/q"));
    }
}
