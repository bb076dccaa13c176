//! Builds the compiler under test for each target, incrementally, in the cache.

pub mod archive;
mod cmake;
mod inventory;
mod llvm_step;
pub mod rust;
mod script;
mod survey;

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;

use crate::project::config::{Build, Config};

use crate::base::progress;
use crate::base::system::files::create_folder;
use crate::base::system::lock::{Lock, Mode};
use crate::base::system::process::in_parallel;
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::store::cache::{Area, Cache, Entry};
use crate::toolchain::compilers::Toolchain;
pub use cmake::configure_command;
pub use llvm_step::LlvmStep;
pub use survey::Survey;

trait Builder: Sync {
    /// Everything about the project that calls for a new build folder when it changes.
    fn identity(&self) -> serde_json::Value;

    /// Whether building again would change nothing. It may only read the folder.
    fn is_fresh(&self, site: &Site<'_>) -> Result<bool>;

    /// Builds with up to `jobs` processes, and says whether that worked.
    fn build(&self, site: &Site<'_>, jobs: usize) -> Result<bool>;

    /// What the build that has just succeeded found, and did without.
    fn survey(&self, site: &Site<'_>) -> Result<Survey>;

    /// What is unusual about this build, and so may be why it fails.
    fn caveat(&self) -> Option<Problem> {
        None
    }

    /// The folder to which the paths in its messages are relative.
    fn source(&self) -> &Path;

    /// Whether builds for several targets can run at once without meeting.
    fn stays_in_its_folder(&self) -> bool;
}

/// Where one target is built.
struct Site<'a> {
    toolchain: &'a Toolchain<'a>,
    entry: Entry,
    log: PathBuf,
}

impl Site<'_> {
    /// The project's build folder: `{build}`.
    fn products(&self) -> PathBuf {
        self.entry.folder.join("build")
    }

    /// One of samebits's own files, beside the build folder.
    fn own(&self, name: &str) -> PathBuf {
        self.entry.folder.join(name)
    }
}

/// A finished build. No other samebits changes it while this lives.
pub struct Built {
    pub folder: PathBuf,
    pub survey: Survey,
    /// One from an archive never changes, and needs none.
    _in_use: Option<Lock>,
}

/// A build, or the findings that say why there is none.
pub type Attempt<T = Built> = Result<T, Vec<Problem>>;

pub fn build_all(
    config: &Config,
    build: &Build,
    cache: &Cache,
    toolchains: &[Toolchain<'_>],
    logs: &Path,
    jobs: usize,
    install: bool,
) -> Result<Vec<Result<Attempt>>> {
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
                    let finding = Problem::from_error(error, Kind::Dependency, "rustc");
                    return Ok(targets
                        .iter()
                        .map(|_| Err(finding.clone().into()))
                        .collect());
                }
            }
        }
    };
    let mut sites = Vec::new();
    for toolchain in toolchains {
        let name = &toolchain.target.name;
        let entry = cache.entry(
            Area::Builds,
            name,
            &(builder.identity(), toolchain.identity()),
        )?;
        sites.push(Site {
            toolchain,
            entry,
            log: logs.join(format!("build-{name}.log")),
        });
    }

    // Every process claims folders in the same order, so none can wait for another in a circle.
    let mut order: Vec<usize> = (0..sites.len()).collect();
    order.sort_by_key(|index| &sites[*index].entry.folder);
    let mut claims = Vec::new();
    for index in order {
        claims.push((index, claim(builder.as_ref(), &sites[index])?));
    }
    claims.sort_by_key(|(index, _)| *index);

    let stale = claims
        .iter()
        .filter(|(_, claim)| claim.fresh.is_none())
        .count();
    let at_once = if builder.stays_in_its_folder() && jobs > 1 {
        stale.clamp(1, jobs + 1)
    } else {
        1
    };
    let results = in_parallel(&claims, at_once, |(index, claim)| {
        let site = &sites[*index];
        if let Some(survey) = &claim.fresh {
            progress::report(progress::Prepare::BuildIsFresh {
                target: &site.toolchain.target.name,
            });
            return Ok(Ok(survey.clone()));
        }
        let attempt = rebuild(builder.as_ref(), site, &config.root, jobs.div_ceil(at_once))?;
        claim.lock.share().map(|()| attempt)
    });
    let finish = |((index, claim), result): ((usize, Claim), Result<Attempt<Survey>>)| {
        Ok(result?.map(|survey| Built {
            folder: sites[index].products(),
            survey,
            _in_use: Some(claim.lock),
        }))
    };
    Ok(claims.into_iter().zip(results).map(finish).collect())
}

struct Claim {
    lock: Lock,
    /// The survey of a build that is up to date.
    fresh: Option<Survey>,
}

/// Shares a fresh folder with other runs, and takes a stale one for itself.
fn claim(builder: &dyn Builder, site: &Site<'_>) -> Result<Claim> {
    let what = format!("the {} build", site.toolchain.target.name);
    let lock = site.entry.lock(Mode::Shared, &what)?;
    if builder.is_fresh(site)?
        && let Some(survey) = Survey::load(site)
    {
        return Ok(Claim {
            lock,
            fresh: Some(survey),
        });
    }
    drop(lock);
    Ok(Claim {
        lock: site.entry.lock(Mode::Exclusive, &what)?,
        fresh: None,
    })
}

fn rebuild(
    builder: &dyn Builder,
    site: &Site<'_>,
    root: &Path,
    jobs: usize,
) -> Result<Attempt<Survey>> {
    let name = &site.toolchain.target.name;
    let started = Instant::now();
    progress::report(progress::Prepare::Building { target: name });
    create_folder(&site.products())?;
    if !builder.build(site, jobs)? {
        return Ok(Err(survey::of_failure(site, root, builder.source())?
            .into_iter()
            .chain(builder.caveat())
            .collect()));
    }
    let survey = builder.survey(site)?;
    survey.save(site)?;
    progress::report(progress::Prepare::Built {
        target: name,
        took: started.elapsed(),
    });
    Ok(Ok(survey))
}
