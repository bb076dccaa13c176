//! Runs a compiler's command through ccache, in a form that is the same in every checkout.
//!
//! The recorder does this, so it sees each command as the project wrote it, and each object that
//! comes of it, whether that was compiled or found.

mod paths;
mod steps;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use serde::{Deserialize, Serialize};

use self::paths::Paths;
use self::steps::Steps;
use super::checkout::Alias;
use super::receipt::Time;
use crate::base::system::files::text_of;
use crate::store::cache::Cache;
use crate::toolchain::ccache;
use crate::toolchain::compilers::Toolchain;

/// How one target's build uses ccache.
#[derive(Clone, Serialize, Deserialize)]
pub struct Reuse {
    ccache: PathBuf,
    objects: PathBuf,
    compiler_version: String,
    paths: Paths,
}

impl Reuse {
    /// `None` if there is no ccache to use.
    pub fn new(cache: &Cache, toolchain: &Toolchain<'_>, checkout: &Alias) -> Option<Self> {
        Some(Self {
            ccache: ccache::find()?,
            objects: ccache::folder(cache).join(&toolchain.target.name),
            compiler_version: toolchain.version.clone(),
            paths: Paths {
                checkout: checkout.clone(),
                cache: text_of(&cache.root),
            },
        })
    }

    /// Does what `compiler` would do with `arguments`. `None` if that is nothing for ccache, or has
    /// failed. Nothing was then printed, and the caller runs the command as it is. So only the
    /// compiler itself can fail a build. `start` makes the command for a program.
    pub fn run(
        &self,
        compiler: &Path,
        arguments: &[String],
        scratch: &Path,
        start: impl Fn(&Path) -> Command,
    ) -> Option<()> {
        let objects = tempfile::tempdir_in(scratch).ok()?;
        let steps = Steps::of(arguments, objects.path())?;
        let mut messages = Vec::new();
        for arguments in &steps.compiles {
            messages.extend(self.compile(start(&self.ccache), compiler, arguments)?);
        }
        if let Some(arguments) = &steps.link {
            let output = start(compiler).args(arguments).output().ok()?;
            if !output.status.success() {
                return None;
            }
            let _ = io::stdout().write_all(&output.stdout);
            messages.extend(output.stderr);
        }
        let _ = io::stderr().write_all(&self.paths.restore_in_messages(&messages));
        Some(())
    }

    /// Returns the compiler's messages.
    fn compile(&self, mut ccache: Command, compiler: &Path, words: &[String]) -> Option<Vec<u8>> {
        ccache::isolate(&mut ccache, &self.compiler_version);
        ccache
            .env("CCACHE_DIR", &self.objects)
            .env("CCACHE_MAXSIZE", ccache::SIZE_FOR_TARGET)
            // The direct mode looks only at the headers that were read last time. It would miss a
            // new one that hides one of those, or that `__has_include` now finds.
            .env("CCACHE_NODIRECT", "1")
            .arg(compiler);
        match self.paths.through_link(words, compiler) {
            Some(words) => {
                ccache.args(words);
                // Compilers and ccache believe this variable if it leads to the working folder.
                if let Some(here) = self.paths.in_link(&text_of(&env::current_dir().ok()?)) {
                    ccache.env("PWD", here);
                }
            }
            None => {
                ccache.args(words);
            }
        }
        let outputs = steps::outputs(words)?;
        let written = || Some(Time::modified(&outputs.object.metadata().ok()?));
        let before = written();
        let output = ccache.stdout(Stdio::inherit()).output().ok()?;
        // An old object must not pass for the work of a ccache that does nothing.
        if !output.status.success() || written() == before {
            return None;
        }
        // make and Ninja know each file by one path, and have to find it without the cache.
        if let Some(file) = outputs.dependencies.filter(|file| file.is_file()) {
            let rules = fs::read(&file).ok()?;
            fs::write(file, self.paths.restore_in_rules(&rules)).ok()?;
        }
        Some(output.stderr)
    }
}
