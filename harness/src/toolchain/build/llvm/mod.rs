//! Builds a project's own LLVM. That takes hours, so each result is kept under a key that holds no
//! checkout's path, and a build that is stopped keeps its progress.

mod arguments;
mod checkout;
mod recipe;
mod script;
mod workshop;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use self::workshop::Workshop;
use super::Settings;
use crate::base::digest::Digest;
use crate::base::system::files::{create_folder, relative, remove_tree, write_atomically};
use crate::base::system::lock::Mode;
use crate::base::{debian, progress};
use crate::project::config::{Config, LlvmScript, LlvmSource, OwnLlvm, Placement, Target, target};
use crate::store::cache::{Area, Cache, Entry};
use crate::toolchain::compilers::Toolchain;
use crate::toolchain::provision::sysroot::Sysroot;

pub(super) use self::recipe::in_tree_arguments;

/// Part of every key. Raise it when the recipe or the entry's layout changes.
const RECIPE_VERSION: u32 = 1;
/// The name of the log of a build for the host, among a run's logs.
pub(super) const HOST_LOG: &str = "host-llvm.log";
const PREFIX: &str = "prefix";
const DONE: &str = "done";

/// One build of LLVM, whether or not it has been carried out.
pub struct LlvmBuild<'a> {
    config: &'a Config,
    /// What it is compiled for.
    pub target: Target,
    pub kind: Kind<'a>,
}

#[derive(Clone, Copy)]
pub enum Kind<'a> {
    /// The user's script. Its result for a native target also gives the host its programs.
    Script(&'a LlvmScript),
    /// The generators and lit's helpers, which run on the host and serve every target.
    HostPrograms(&'a LlvmSource),
    /// The libraries and headers for one target.
    Libraries(&'a LlvmSource),
}

/// Where a build is kept.
pub struct Kept {
    /// The result. Its name is different for every build that would give another.
    pub result: Entry,
    /// ccache's folder, with which an unfinished build goes on in a new checkout.
    pub objects: PathBuf,
}

impl Kept {
    pub fn prefix(&self) -> PathBuf {
        self.result.folder.join(PREFIX)
    }

    pub fn is_finished(&self) -> bool {
        self.result.folder.join(DONE).exists() && self.prefix().is_dir()
    }
}

/// A hash of the sources of `target`'s LLVM, if it has any and they are on this machine.
pub fn sources_here(config: &Config, target: &Target) -> Option<Digest> {
    checkout::of_llvm(config, target.llvm_source()?).ok()
}

impl<'a> LlvmBuild<'a> {
    /// The build of `target`'s LLVM, if samebits builds it.
    pub fn for_target(config: &'a Config, target: &'a Target) -> Option<Self> {
        let kind = match target.llvm.as_ref()? {
            OwnLlvm::Prefix { .. } => return None,
            OwnLlvm::Script(script) => Kind::Script(script),
            OwnLlvm::Source(source) => Kind::Libraries(source),
        };
        Some(Self {
            config,
            target: target.clone(),
            kind,
        })
    }

    /// The build from which the host gets the programs of `target`'s LLVM, if samebits builds it.
    pub fn for_host(config: &'a Config, target: &'a Target) -> Result<Option<Self>> {
        let (target, kind) = match &target.llvm {
            None | Some(OwnLlvm::Prefix { .. }) => return Ok(None),
            Some(OwnLlvm::Source(source)) => (target::host()?, Kind::HostPrograms(source)),
            Some(OwnLlvm::Script(own)) => {
                let (native, same) = script::native_target(config, target, own)?;
                (native, Kind::Script(same))
            }
        };
        Ok(Some(Self {
            config,
            target,
            kind,
        }))
    }

    /// All that decides the result, except the sources. The target's `packages` are left out, so
    /// that a new library for the project does not cost a new LLVM.
    pub fn settings(&self) -> Value {
        let recipe = match self.kind {
            Kind::Script(own) => json!(["script", own.script, self.target.packages]),
            Kind::HostPrograms(source) => recipe::host_settings(source),
            Kind::Libraries(source) => recipe::target_settings(self.config, &self.target, source),
        };
        let mut settings = self.compiler_settings();
        settings.push(recipe);
        Value::Array(settings)
    }

    fn compiler_settings(&self) -> Vec<Value> {
        let target = &self.target;
        let root = &self.config.root;
        let from_root = |program: &str| Path::new(program).strip_prefix(root).map(Path::to_owned);
        let compilers = [&target.cc, &target.cxx]
            .map(|compiler| from_root(compiler).unwrap_or_else(|_| compiler.into()));
        let own_sysroot = target.sysroot.as_ref().map(|sysroot| {
            let inside = sysroot.strip_prefix(root);
            inside.unwrap_or(sysroot).to_owned()
        });
        vec![
            json!(RECIPE_VERSION),
            json!(debian::host::release()),
            json!(target.triple),
            json!(compilers),
            json!(target.flags),
            json!(own_sysroot),
        ]
    }

    /// The folder of its sources, from the configuration's. It tells apart two builds whose
    /// settings are equal, without reading those sources.
    pub fn source_name(&self) -> Option<PathBuf> {
        match self.kind {
            Kind::Script(_) => None,
            Kind::HostPrograms(source) | Kind::Libraries(source) => {
                Some(relative(&source.folder, &self.config.root))
            }
        }
    }

    /// This reads the sources, but needs no compiler and no sysroot.
    pub fn kept(&self, cache: &Cache) -> Result<Kept> {
        let sources = match self.kind {
            Kind::Script(own) => script::sources(self.config, own)?,
            // The generators are built without the user's arguments.
            Kind::HostPrograms(source) if source.programs_for_host().is_empty() => {
                json!(checkout::of_llvm(self.config, source)?)
            }
            Kind::HostPrograms(source) | Kind::Libraries(source) => json!([
                checkout::of_llvm(self.config, source)?,
                recipe::other_sources(self.config, source)?
            ]),
        };
        Ok(Kept {
            result: cache.entry(Area::Llvm, self.label(), &(self.settings(), sources))?,
            objects: Workshop::objects_in(&self.workshop(cache)?),
        })
    }

    /// Builds it unless it is finished. `host_programs` is the folder of the same LLVM's programs
    /// for the host; the build that makes those has none.
    pub fn finish(
        &self,
        cache: &Cache,
        sysroot: &Sysroot,
        host_programs: Option<PathBuf>,
        settings: &Settings<'_>,
    ) -> Result<()> {
        let kept = self.kept(cache)?;
        let name = self.name();
        let _lock = kept.result.lock(Mode::Exclusive, &name)?;
        if kept.is_finished() {
            return Ok(());
        }
        let prefix = kept.prefix();
        let done = kept.result.folder.join(DONE);
        remove_tree(&kept.result.folder)?;
        create_folder(&kept.result.folder)?;
        // The project's own build compiles this LLVM.
        if let Kind::Libraries(source) = self.kind
            && source.placement == Placement::InTree
        {
            recipe::add_lit(source, &prefix)?;
            return write_atomically(&done, b"");
        }
        // A reversed target shares this LLVM with its twin.
        let forward = Target {
            iteration: target::Iteration::Forward,
            ..self.target.clone()
        };
        let toolchain = Toolchain::new(&forward, sysroot, host_programs);
        let workshop = Workshop::open(self, self.workshop(cache)?, &kept, &toolchain, settings)?;
        progress::report(progress::Prepare::BuildingLlvm { name: &name });
        match self.kind {
            Kind::Script(own) => script::run(&workshop, own, &prefix)?,
            Kind::HostPrograms(source) => recipe::build_for_host(&workshop, source, &prefix)?,
            Kind::Libraries(source) => recipe::build_for_target(&workshop, source, &prefix)?,
        }
        // A script may patch its sources.
        if !matches!(self.kind, Kind::Script(_)) {
            checkout::ensure_unchanged()?;
        }
        write_atomically(&done, b"")?;
        let took = workshop.close()?;
        progress::report(progress::Prepare::BuiltLlvm { name: &name, took });
        Ok(())
    }

    /// It depends on neither the sources nor the recipe. So after an edit of LLVM, or a new name in
    /// `libraries`, the paths are the same and ccache's objects still fit.
    fn workshop(&self, cache: &Cache) -> Result<Entry> {
        let label = format!("unfinished-{}", self.label());
        cache.entry(Area::Llvm, &label, &self.compiler_settings())
    }

    fn label(&self) -> &str {
        match self.kind {
            Kind::HostPrograms(_) => "host",
            Kind::Script(_) | Kind::Libraries(_) => &self.target.processor,
        }
    }

    fn name(&self) -> String {
        match self.kind {
            Kind::HostPrograms(_) => "LLVM's programs for the host".to_owned(),
            Kind::Script(_) | Kind::Libraries(_) => format!("LLVM for {}", self.target.name),
        }
    }
}
