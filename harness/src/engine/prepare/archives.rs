//! Packs a target's build into an archive for `samebits build --archive`, and opens that on another
//! machine, so that CI can build once and run the cases in several jobs.

use std::path::Path;

use anyhow::Result;

use super::{Prepared, Request};
use crate::base::digest::Digest;
use crate::base::progress;
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::model::record::TargetRecord;
use crate::project::config::Target;
use crate::toolchain::build::archive::{self, BuildTimePaths, Manifest};
use crate::toolchain::build::{Built, Survey};
use crate::toolchain::launch::warm::shim;

/// A target's archive, unpacked.
pub struct Archived {
    target: String,
    pub manifest: Manifest,
    /// The unpacked build folder.
    pub built: Built,
}

impl Archived {
    pub fn is_for(&self, target: &Target) -> bool {
        self.target == target.name
    }
}

/// A target that is not ready gets an archive too, which carries its problems and no tools.
/// `sources` is the hash of the sources that were built.
pub fn write(
    request: &Request<'_>,
    prepared: &Prepared<'_>,
    target: &Target,
    record: &TargetRecord,
    sources: Digest,
    folder: &Path,
) -> Result<()> {
    let mut manifest = Manifest::new(request.config, target, sources, &request.logs);
    manifest.compiler.clone_from(&record.compiler);
    // The survey is what the build found and made.
    manifest.survey = Survey::new(
        problems_of(target, prepared),
        record.dependencies.clone(),
        record.products.clone(),
    );
    manifest
        .survey
        .op_definitions
        .clone_from(&prepared.op_definitions);
    let mut warm_shim = None;
    let mut unfit = None;
    let mut llvm = None;
    if let Some(ready) = prepared
        .ready
        .iter()
        .find(|ready| ready.target.name == target.name)
    {
        let built = ready.built.as_ref();
        let paths = BuildTimePaths::of(request.config, &ready.places, &ready.sysroot, built);
        manifest.places = Some(paths);
        llvm = ready.built_llvm.as_ref();
        unfit = ready.built.as_ref().map(|built| &built.unfit);
        if target.qemu.is_some() {
            // The shim is the library that lets a tool's process be reused. Failing to build it is
            // no error: a run then compiles its own, or says why it starts new processes.
            warm_shim = shim::provide(request.cache, target).ok();
        }
    }
    let file = archive::write(folder, &manifest, warm_shim.as_deref(), unfit, llvm)?;
    progress::report(progress::Prepare::Archived { file: &file });
    Ok(())
}

/// The problems of `target`, with their lists of targets emptied. `open_all` puts `target` back.
fn problems_of(target: &Target, prepared: &Prepared<'_>) -> Vec<Problem> {
    prepared
        .findings
        .iter()
        .filter(|problem| problem.targets.contains(&target.name))
        .map(|problem| Problem {
            targets: Vec::new(),
            ..problem.clone()
        })
        .collect()
}

/// Returns the archives that hold tools. Each other target has a problem in `prepared`.
pub fn open_all(request: &Request<'_>, prepared: &mut Prepared<'_>) -> Vec<Archived> {
    let Some(folder) = request.archive else {
        return Vec::new();
    };
    let mut archives = Vec::new();
    for target in request.targets {
        let opened = open(request, folder, target).map_err(|error| unusable(target, &error).into());
        let Some(mut archived) = prepared.keep(opened, target, Kind::Build, "archive") else {
            continue;
        };
        prepared.record_of(target).compiler = archived.manifest.compiler.take();
        prepared.add_survey(target, std::mem::take(&mut archived.manifest.survey));
        let has_tools = archived.manifest.places.is_some();
        if has_tools {
            archives.push(archived);
        }
    }
    archives
}

fn open(request: &Request<'_>, folder: &Path, target: &Target) -> Result<Archived> {
    let (mut manifest, built) = archive::open(folder, request.config, target, request.cache)?;
    manifest.hand_over_logs(&built, &request.logs)?;
    Ok(Archived {
        target: target.name.clone(),
        manifest,
        built,
    })
}

fn unusable(target: &Target, error: &anyhow::Error) -> Problem {
    let fix = format!(
        "make it with `samebits build --target {} --archive DIR`, at this commit",
        target.name
    );
    Problem::error(Kind::Build, "archive", format!("{error:#}")).with_fix(fix)
}
