//! Builds the compiler under test for each target, incrementally, in the cache.

mod cmake;
mod script;
mod toolchain;

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;

use crate::config::{Build, Config};
use crate::diagnose::first_errors;
use crate::finding::{Kind, RunFinding};
use crate::provision::cache::{Area, Cache, Entry};
use crate::report::progress::announce;
use crate::system::files::{create_folder, read};
use crate::system::lock::{Lock, Mode};
use crate::system::process::in_parallel;
pub use toolchain::Toolchain;

trait Builder: Sync {
    /// Everything about the project that calls for a new build folder when it changes.
    fn identity(&self) -> serde_json::Value;

    /// Whether building again would change nothing. It may only read the folder.
    fn is_fresh(&self, site: &Site<'_>) -> Result<bool>;

    /// Builds with up to `jobs` processes, and says whether that worked.
    fn build(&self, site: &Site<'_>, jobs: usize) -> Result<bool>;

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
    _in_use: Lock,
}

pub fn build_all(
    config: &Config,
    build: &Build,
    cache: &Cache,
    toolchains: &[Toolchain<'_>],
    logs: &Path,
    jobs: usize,
) -> Result<Vec<Result<Built>>> {
    let builder: Box<dyn Builder> = match build {
        Build::Cmake { source, args, targets } => Box::new(cmake::Cmake { root: &config.root, source, args, targets }),
        Build::Script { script, inputs } => Box::new(script::Script::new(config, script, inputs.as_deref())?),
    };
    let mut sites = Vec::new();
    for toolchain in toolchains {
        let name = &toolchain.target.name;
        let entry = cache.entry(Area::Builds, name, &(builder.identity(), toolchain.identity()))?;
        sites.push(Site { toolchain, entry, log: logs.join(format!("build-{name}.log")) });
    }

    // Every process claims folders in the same order, so none can wait for another in a circle.
    let mut order: Vec<usize> = (0..sites.len()).collect();
    order.sort_by_key(|index| &sites[*index].entry.folder);
    let mut claims = Vec::new();
    for index in order {
        claims.push((index, claim(builder.as_ref(), &sites[index])?));
    }
    claims.sort_by_key(|(index, _)| *index);

    let stale = claims.iter().filter(|(_, claim)| !claim.fresh).count();
    let at_once = if builder.stays_in_its_folder() && jobs > 1 { stale.clamp(1, jobs + 1) } else { 1 };
    let results = in_parallel(&claims, at_once, |(index, claim)| {
        let site = &sites[*index];
        if claim.fresh {
            announce("Fresh", &format!("the {} build is up to date", site.toolchain.target.name));
            return Ok(());
        }
        rebuild(builder.as_ref(), site, jobs.div_ceil(at_once))?;
        claim.lock.share()
    });
    let finish = |((index, claim), result): ((usize, Claim), Result<()>)| {
        result.map(|()| Built { folder: sites[index].products(), _in_use: claim.lock })
    };
    Ok(claims.into_iter().zip(results).map(finish).collect())
}

struct Claim {
    lock: Lock,
    fresh: bool,
}

/// Shares a fresh folder with other runs, and takes a stale one for itself.
fn claim(builder: &dyn Builder, site: &Site<'_>) -> Result<Claim> {
    let what = format!("the {} build", site.toolchain.target.name);
    let lock = site.entry.lock(Mode::Shared, &what)?;
    if builder.is_fresh(site)? {
        return Ok(Claim { lock, fresh: true });
    }
    drop(lock);
    Ok(Claim { lock: site.entry.lock(Mode::Exclusive, &what)?, fresh: false })
}

fn rebuild(builder: &dyn Builder, site: &Site<'_>, jobs: usize) -> Result<()> {
    let name = &site.toolchain.target.name;
    let started = Instant::now();
    announce("Building", &format!("for {name}"));
    create_folder(&site.products())?;
    if builder.build(site, jobs)? {
        announce("Built", &format!("for {name} in {:.0} s", started.elapsed().as_secs_f64()));
        return Ok(());
    }
    let log = read(&site.log)?;
    Err(RunFinding::error(Kind::Build, "build", "the build failed")
        .with_output(first_errors(&String::from_utf8_lossy(&log)))
        .with_fix(format!("the whole log is {}", site.log.display()))
        .into())
}
