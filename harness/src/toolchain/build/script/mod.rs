//! The `script` builder: any shell command, run in the configuration's folder.

mod stamp;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use walkdir::WalkDir;

use self::stamp::{Changes, Stamp, surroundings};
use super::Survey;
use super::builder::{BuildDir, Builder, products_in};
use super::digests::digests;
use super::named_files;
use super::products::ToolPath;
use super::provenance::{self, Activity, Journal, is_source};
use super::receipt::{self, Receipt, Time};
use crate::base::digest::Digest;
use crate::base::system::files::read;
use crate::project::config::{Config, Text};
use crate::project::glob;
use crate::toolchain::compilers::Toolchain;

pub struct Script<'a> {
    root: &'a Path,
    script: &'a str,
    /// `None` if no `inputs:` are declared. Then only the script can know what is out of date.
    inputs_hash: Option<String>,
    inputs: Vec<PathBuf>,
}

impl<'a> Script<'a> {
    pub fn new(config: &'a Config, script: &'a str, inputs: Option<&[Text]>) -> Result<Self> {
        let inputs_hash = match inputs {
            Some(patterns) => Some(hash_files(config, patterns)?),
            None => None,
        };
        let inputs = glob::expand(config, inputs.unwrap_or_default())?;
        Ok(Self {
            root: &config.root,
            script,
            inputs_hash,
            inputs: inputs.iter().map(|file| config.root.join(file)).collect(),
        })
    }

    /// Runs the script once. Returns what it did, unless it failed.
    fn run(&self, dir: &BuildDir<'_>, jobs: usize) -> Result<Option<Activity>> {
        let journal = Journal::from_now(dir);
        let mut command = command(dir.toolchain, self.script, &dir.entry.folder, jobs)?;
        command.env("PATH", provenance::path_with_stand_ins(dir)?);
        if !dir.run(command.current_dir(self.root))? {
            return Ok(None);
        }
        Ok(Some(journal.activity(self.root, &dir.products())))
    }

    /// Runs the script where an earlier build left `stamp`. Only the script knows what it still
    /// makes, so if something there may be out of date, it runs again in an empty folder.
    fn run_again(
        &self,
        dir: &BuildDir<'_>,
        jobs: usize,
        stamp: &mut Stamp,
        changes: &Changes,
    ) -> Result<Option<Activity>> {
        let started = receipt::now(dir)?;
        let Some(activity) = self.run(dir, jobs)? else {
            return Ok(None);
        };
        let has_new_failure = !activity.failures.is_subset(&stamp.failures);
        // Without make, a generated source that was left alone may be that of a failed generator.
        let left_something = || {
            Receipt::has_untouched(dir, started)
                || (!activity.ran_make && has_untouched_file(&dir.products(), started))
        };
        if has_new_failure || (changes.were_ignored_by(&activity) && left_something()) {
            dir.empty_products()?;
            stamp.compiled.clear();
            return self.run(dir, jobs);
        }
        Ok(Some(activity))
    }
}

impl Builder for Script<'_> {
    fn identity(&self) -> serde_json::Value {
        serde_json::json!(["script", self.root, self.script])
    }

    fn is_fresh(&self, dir: &BuildDir<'_>) -> Result<bool> {
        let is_current = |stamp: Stamp| {
            stamp.inputs == self.inputs_hash
                && !stamp.has_edited_script(&named_files::find(self.root, self.script))
        };
        Ok(self.inputs_hash.is_some() && Stamp::load(dir).is_some_and(is_current))
    }

    fn build(&self, dir: &BuildDir<'_>, jobs: usize) -> Result<bool> {
        let named = named_files::find(self.root, self.script);
        // An edited script is another build, just as if the edit were in the configuration.
        let earlier = Stamp::load(dir).filter(|stamp| !stamp.has_edited_script(&named));
        let is_incremental = earlier.is_some();
        if !is_incremental {
            dir.empty_products()?;
        }
        let started = receipt::now(dir)?;
        let mut stamp = earlier.unwrap_or_default();
        stamp.scripts = digests(&named.scripts);
        let changes = stamp.changes(&named, self.inputs_hash.as_deref());
        // So that a build that fails or is killed does not look fresh.
        stamp.inputs = None;
        stamp.script_paths = Some(named.scripts.clone());
        stamp.save(dir)?;
        let is_data = |file: &&PathBuf| file.starts_with(self.root) && !is_source(file);
        let data = digests(named.others.iter().chain(&self.inputs).filter(is_data));

        let activity = if is_incremental {
            self.run_again(dir, jobs, &mut stamp, &changes)?
        } else {
            self.run(dir, jobs)?
        };
        let named = named_files::find(self.root, self.script);
        let mut succeeded = false;
        if let Some(activity) = activity {
            // If it went on after a failure, the errors say more than a missing file would.
            succeeded = activity.failures.is_empty() || dir.tools.iter().all(ToolPath::exists);
            stamp.named = data;
            stamp.surroundings = Some(surroundings(&named));
            stamp.compiled = digests(stamp.compiled.keys().chain(&activity.compiled));
            stamp.failures = activity.failures;
        }
        stamp
            .script_paths
            .get_or_insert_default()
            .extend(named.scripts);
        if succeeded {
            stamp.inputs.clone_from(&self.inputs_hash);
        }
        // What the build writes, such as a configured Makefile, changes with each target.
        for files in [&mut stamp.scripts, &mut stamp.named, &mut stamp.compiled] {
            files.retain(|file, _| !receipt::has_changed_since(file, started));
        }
        stamp.save(dir)?;
        Ok(succeeded)
    }

    fn survey(&self, dir: &BuildDir<'_>) -> Result<Survey> {
        Survey::default().with_log(dir, &dir.log, self.root, self.root)
    }

    fn named_files(&self) -> Vec<PathBuf> {
        Vec::from_iter(named_files::find(self.root, self.script).others)
    }

    fn make(&self, dir: &BuildDir<'_>) -> Result<Command> {
        with_variables(dir.toolchain, "make", &dir.entry.folder, 1)
    }

    fn source(&self) -> &Path {
        self.root
    }

    /// A script may leave object files beside its sources.
    fn stays_in_its_folder(&self) -> bool {
        false
    }
}

fn has_untouched_file(folder: &Path, since: Time) -> bool {
    let mut entries = WalkDir::new(folder).into_iter().flatten();
    entries.any(|entry| {
        entry.file_type().is_file() && !receipt::has_changed_since(entry.path(), since)
    })
}

/// One hash of the names and contents of the files that `patterns` match.
pub fn hash_files(config: &Config, patterns: &[Text]) -> Result<String> {
    let mut listing = String::new();
    for file in glob::expand(config, patterns)? {
        let digest = Digest::of(&read(&config.root.join(&file))?);
        listing += &format!("{digest} {file}\n");
    }
    Ok(Digest::of(listing.as_bytes()).to_string())
}

/// The command that runs `script`. `folder` gets its build folder, and the wrapper scripts that are
/// its `$CC` and `$CXX`.
pub fn command(
    toolchain: &Toolchain<'_>,
    script: &str,
    folder: &Path,
    jobs: usize,
) -> Result<Command> {
    let mut command = with_variables(toolchain, "bash", folder, jobs)?;
    command.args(["-e", "-o", "pipefail", "-c", script]);
    Ok(command)
}

/// The command that starts `program` with a build script's variables.
fn with_variables(
    toolchain: &Toolchain<'_>,
    program: &str,
    folder: &Path,
    jobs: usize,
) -> Result<Command> {
    let [cc, cxx] = toolchain.write_compilers(folder)?;
    // `for_compiler` is `None` if the target has only the C library that came with its compiler.
    // Debian's cross compilers accept `/` as their sysroot, but not that library's folder.
    let sysroot = toolchain.sysroot.for_compiler().unwrap_or(Path::new("/"));
    let mut command = toolchain.command(program);
    command
        .env("CC", cc)
        .env("CXX", cxx)
        .env("BUILD_DIR", products_in(folder))
        .env("SYSROOT", sysroot)
        .env("TARGET", &toolchain.target.name)
        .env("TRIPLE", &toolchain.target.triple)
        .env("JOBS", jobs.to_string());
    if let Some(prefix) = &toolchain.sysroot.own_llvm {
        command.env("LLVM_PREFIX", prefix).env(
            "HOST_LLVM_BIN",
            toolchain.host_llvm.clone().unwrap_or_default(),
        );
    }
    Ok(command)
}
