//! Builds the compiler under test for each target, incrementally, in the cache.

pub mod archive;
mod builder;
mod checkout;
mod cmake;
mod commands;
mod compiled;
mod debug_copy;
mod digests;
pub mod llvm;
pub mod named_files;
mod products;
mod provenance;
mod receipt;
mod reuse;
pub mod rust;
mod script;
mod survey;
pub mod tablegen;
mod time_limits;
mod wildcard;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;

use self::builder::{BuildDir, Builder};
use self::checkout::Checkout;
use self::products::ToolPath;
use self::provenance::{Provenance, Recording};
use self::receipt::Receipt;
use self::reuse::Reuse;
use self::time_limits::TimeLimits;
use crate::base::progress;
use crate::base::system::files::create_folder;
use crate::base::system::lock::{Lock, Mode};
use crate::base::system::process::{in_parallel, interrupted};
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::project::config::{Build, Config};
use crate::store::cache::Cache;
use crate::store::project::Project;
use crate::toolchain::compilers::Toolchain;
use crate::toolchain::shell::Places;

pub use self::checkout::{Alias, top_folder};
pub use self::cmake::configure_command;
pub use self::debug_copy::{DebugCopy, Optimisation};
pub use self::provenance::run_if_invoked as record_if_invoked;
pub use self::provenance::{UnfitCode, Usage};
pub use self::survey::Survey;

/// A finished build. No other samebits changes it while this value lives.
pub struct Built {
    pub folder: PathBuf,
    /// The dependencies that the build found, and those that it did without.
    pub survey: Survey,
    /// What its steps must not start or load.
    pub unfit: UnfitCode,
    /// `None` for a build from an archive, which never changes.
    _in_use: Option<Lock>,
    /// Keeps the paths in the compiled code leading to this checkout.
    checkout: Arc<Checkout>,
}

impl Built {
    pub fn checkout(&self) -> &Alias {
        &self.checkout.alias
    }
}

/// A build, or the problems that say why there is none.
pub type Attempt<T = Built> = Result<T, Vec<Problem>>;

/// What the command line says about building.
pub struct Settings<'a> {
    /// The folder for the builds' logs.
    pub logs: &'a Path,
    pub jobs: usize,
    /// A Rust build may install what it lacks.
    pub install: bool,
    /// When a build that is still going on is stopped.
    pub deadline: Option<Instant>,
}

/// Builds the project with each of `toolchains`, and returns a result for each, in their order. An
/// outer error concerns every target, and an inner one only its own.
pub fn build_all(
    config: &Config,
    build: &Build,
    cache: &Cache,
    toolchains: &[Toolchain<'_>],
    settings: &Settings<'_>,
) -> Result<Vec<Result<Attempt>>> {
    let Settings {
        logs,
        jobs,
        install,
        deadline,
    } = *settings;
    let builder: Box<dyn Builder> = match build {
        Build::Cmake {
            source,
            args,
            targets,
        } => Box::new(cmake::Cmake {
            root: &config.root,
            source,
            args,
            targets,
            requires: &config.requires,
        }),
        Build::Script { script, inputs } => {
            Box::new(script::Script::new(config, script, inputs.as_deref())?)
        }
        Build::Cargo(settings) => {
            let targets: Vec<_> = toolchains
                .iter()
                .map(|toolchain| toolchain.target)
                .collect();
            let project = rust::Project::open(config, settings, cache, &targets, install, logs);
            match project.and_then(rust::Project::into_builder) {
                Ok(builder) => builder,
                Err(error) => {
                    let problem = Problem::from_error(error, Kind::Dependency, "rustc");
                    return Ok(targets
                        .iter()
                        .map(|_| Err(problem.clone().into()))
                        .collect());
                }
            }
        }
    };
    let checkout = Arc::new(Checkout::take_turn(config, cache)?);
    let mut dirs = Vec::new();
    for toolchain in toolchains {
        let name = &toolchain.target.name;
        let identity = (builder.identity(), toolchain.identity());
        let entry = checkout.build_folder(cache, name, &identity)?;
        let products = builder::products_in(&entry.folder);
        let places = Places::new(name, toolchain.sysroot, Some(&products));
        dirs.push(BuildDir {
            toolchain,
            entry,
            log: logs.join(format!("build-{name}.log")),
            tools: ToolPath::all(config, &places),
            checkout: &checkout.alias,
            reuse: Reuse::new(cache, toolchain, &checkout.alias),
            limits: TimeLimits::of_project(config.build_timeout, deadline),
        });
    }
    let claims = claim_all(builder.as_ref(), &dirs)?;
    let mut results = update_all(builder.as_ref(), &claims, &config.root, jobs);
    let provenance = Provenance::open(config, cache)?;
    let rebuilt = claims.iter().filter(|claim| claim.fresh.is_none());
    let mut unfit = BTreeMap::new();
    if !interrupted() {
        provenance.settle(
            builder.as_ref(),
            &Vec::from_iter(rebuilt.map(|claim| claim.dir)),
        )?;
        unfit = add_verdicts(&provenance, &dirs, &mut results);
    }

    if let Some((dir, _)) = dirs
        .iter()
        .zip(&results)
        .find(|(_, result)| matches!(result, Ok(Ok(_))))
    {
        tablegen::remember(dir, &Project::of(cache, config)?)?;
    }

    let mut builds = Vec::new();
    for (claim, result) in claims.into_iter().zip(results) {
        claim.lock.share()?;
        let to_built = |survey| Built {
            folder: claim.dir.products(),
            survey,
            unfit: unfit.remove(&claim.dir.entry.folder).unwrap_or_default(),
            _in_use: Some(claim.lock),
            checkout: Arc::clone(&checkout),
        };
        builds.push(result.map(|attempt| attempt.map(to_built)));
    }
    Ok(builds)
}

/// Fails each successful build whose code was not compiled for its target. Returns, by each
/// one's entry in the cache, the code that its steps must not use.
fn add_verdicts(
    provenance: &Provenance<'_>,
    dirs: &[BuildDir<'_>],
    results: &mut [Result<Attempt<Survey>>],
) -> BTreeMap<PathBuf, UnfitCode> {
    let pairs = dirs.iter().zip(results);
    let (dirs, results): (Vec<_>, Vec<_>) = pairs
        .filter(|(_, result)| matches!(result, Ok(Ok(_))))
        .unzip();
    let mut unfit = BTreeMap::new();
    for ((dir, result), verdict) in dirs.iter().zip(results).zip(provenance.judge(&dirs)) {
        unfit.insert(dir.entry.folder.clone(), verdict.unfit);
        match (verdict.problem, &mut *result) {
            (Some(error), _) if error.is_error() => *result = Ok(Err(vec![error])),
            (Some(warning), Ok(Ok(survey))) => survey.findings.push(warning),
            _ => {}
        }
    }
    unfit
}

/// A locked build folder. The lock is shared if the build is up to date, and else exclusive.
struct Claim<'a> {
    dir: &'a BuildDir<'a>,
    lock: Lock,
    /// For a build that is up to date: its saved list of the dependencies that it found and lacked.
    fresh: Option<Survey>,
}

/// Returns the claims in the order of `dirs`.
fn claim_all<'a>(builder: &dyn Builder, dirs: &'a [BuildDir<'a>]) -> Result<Vec<Claim<'a>>> {
    // Every process locks folders in the same order, so that processes cannot deadlock.
    let mut by_path: Vec<_> = dirs.iter().enumerate().collect();
    by_path.sort_by_key(|(_, dir)| &dir.entry.folder);
    let mut claims = BTreeMap::new();
    for (index, dir) in by_path {
        claims.insert(index, claim(builder, dir)?);
    }
    Ok(claims.into_values().collect())
}

fn claim<'a>(builder: &dyn Builder, dir: &'a BuildDir<'a>) -> Result<Claim<'a>> {
    let description = format!("the {} build", dir.toolchain.target.name);
    let shared = dir.entry.lock(Mode::Shared, &description)?;
    if !provenance::is_pending(dir)
        && Receipt::load(dir).is_some_and(|receipt| receipt.is_current(dir))
        && tablegen::is_read(dir)
        && builder.is_fresh(dir)?
        && let Some(survey) = Survey::load(dir)
    {
        return Ok(Claim {
            dir,
            lock: shared,
            fresh: Some(survey),
        });
    }
    drop(shared);
    Ok(Claim {
        dir,
        lock: dir.entry.lock(Mode::Exclusive, &description)?,
        fresh: None,
    })
}

/// Rebuilds the stale folders, several at once if the builder allows it, and divides `jobs` among
/// them.
fn update_all(
    builder: &dyn Builder,
    claims: &[Claim<'_>],
    root: &Path,
    jobs: usize,
) -> Vec<Result<Attempt<Survey>>> {
    let stale = claims.iter().filter(|claim| claim.fresh.is_none()).count();
    let at_once = if builder.stays_in_its_folder() && jobs > 1 {
        stale.clamp(1, jobs + 1)
    } else {
        1
    };
    in_parallel(claims, at_once, |claim| {
        update(builder, claim, root, jobs.div_ceil(at_once))
    })
}

fn update(
    builder: &dyn Builder,
    claim: &Claim<'_>,
    root: &Path,
    jobs: usize,
) -> Result<Attempt<Survey>> {
    if let Some(survey) = &claim.fresh {
        let target = &claim.dir.toolchain.target.name;
        progress::report(progress::Prepare::BuildIsFresh { target });
        return Ok(Ok(survey.clone()));
    }
    rebuild(builder, claim.dir, root, jobs)
}

fn rebuild(
    builder: &dyn Builder,
    dir: &BuildDir<'_>,
    root: &Path,
    jobs: usize,
) -> Result<Attempt<Survey>> {
    let target = &dir.toolchain.target.name;
    let started = Instant::now();
    progress::report(progress::Prepare::Building { target });
    create_folder(&dir.products())?;
    debug_copy::remove_all(&dir.entry.folder)?;
    if !build_and_repair(builder, dir, jobs)? {
        let mut problems = survey::explain_failure(dir, root, builder.source())?;
        problems.extend(builder.caveat());
        return Ok(Err(problems));
    }
    let mut survey = builder.survey(dir)?;
    survey.op_definitions = tablegen::read(dir, root, jobs)?;
    survey.save(dir)?;
    let took = started.elapsed();
    progress::report(progress::Prepare::Built { target, took });
    Ok(Ok(survey))
}

/// Builds, and makes again whatever of the last build is gone or damaged.
fn build_and_repair(builder: &dyn Builder, dir: &BuildDir<'_>, jobs: usize) -> Result<bool> {
    let was_interrupted = provenance::is_pending(dir);
    let _recording = Recording::start(dir)?;
    let started = receipt::now(dir)?;
    let receipt = Receipt::load(dir).unwrap_or_default();
    let damaged = receipt.damaged();
    receipt::remove(dir, &damaged)?;
    let mut succeeded = builder.build(dir, jobs)?;
    // A build that goes by stamp files does not notice that a product is missing. After an
    // interrupt, though, a product that differs from the receipt was most likely just made.
    let mut expected = if was_interrupted { Vec::new() } else { damaged };
    if succeeded {
        let is_tool = |path: &&Path| {
            dir.tools
                .iter()
                .any(|tool| tool.matches(path) && !tool.exists())
        };
        expected.extend(
            receipt
                .products
                .keys()
                .map(PathBuf::as_path)
                .filter(is_tool),
        );
    }
    if expected
        .iter()
        .any(|path| path.starts_with(dir.products()) && !path.exists())
    {
        dir.empty_products()?;
        succeeded = builder.build(dir, jobs)?;
    }
    receipt.renew(dir, started)?;
    Ok(succeeded)
}
