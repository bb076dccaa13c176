//! Says what a CI workflow should cache so that nothing is built or run twice, and under which keys.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;

use crate::base::digest::Digest;
use crate::project::config::{Config, Target};
use crate::store::cache::Cache;
use crate::store::results;
use crate::toolchain::build::llvm::{Kept, LlvmBuild};
use crate::toolchain::ccache;

pub struct Caches {
    /// The LLVM builds that give the host its programs.
    pub host_llvm: Part,
    /// The targets' own, unless they are among those.
    pub llvm: Part,
    /// The objects of the project's build.
    pub ccache: PathBuf,
    /// The results that later runs may reuse.
    pub results: PathBuf,
}

/// Some builds of LLVM, which are cached together.
pub struct Part {
    /// `None` if there is nothing to build.
    pub key: Option<String>,
    pub results: BTreeSet<PathBuf>,
    /// What is worth keeping while any is unfinished.
    pub progress: BTreeSet<PathBuf>,
    pub is_finished: bool,
}

pub fn of(config: &Config, target_names: &[String]) -> Result<Caches> {
    let cache = Cache::open()?;
    let mut for_host = Vec::new();
    let mut for_targets = Vec::new();
    for target in config.select_targets(target_names)? {
        // Sources that cannot be read are left for the build to report, so that a check says why.
        let kept = |build: Option<LlvmBuild<'_>>| build?.kept(&cache).ok();
        for_host.extend(kept(LlvmBuild::for_host(config, target)?));
        for_targets.extend(kept(LlvmBuild::for_target(config, target)));
    }
    let host_llvm = Part::of(&for_host);
    for_targets.retain(|kept| !host_llvm.results.contains(&kept.result.folder));
    Ok(Caches {
        host_llvm,
        llvm: Part::of(&for_targets),
        ccache: ccache::folder(&cache),
        results: results::folder(&cache),
    })
}

impl Part {
    fn of(builds: &[Kept]) -> Self {
        let results = BTreeSet::from_iter(builds.iter().map(|kept| kept.result.folder.clone()));
        let mut progress = results.clone();
        progress.extend(builds.iter().map(|kept| kept.objects.clone()));
        let names = results
            .iter()
            .filter_map(|folder| folder.file_name()?.to_str());
        let key = match Vec::from_iter(names).as_slice() {
            [] => None,
            [name] => Some(format!("samebits-llvm-{name}")),
            names => {
                let all = Digest::of(names.join(" ").as_bytes()).first_word();
                Some(format!("samebits-llvm-all-{all:016x}"))
            }
        };
        Self {
            key,
            results,
            progress,
            is_finished: builds.iter().all(Kept::is_finished),
        }
    }
}

/// One target for each different build of LLVM's programs for the host. This reads no sources.
pub fn one_target_per_host_llvm(config: &Config) -> Result<Vec<&Target>> {
    let mut builds = Vec::new();
    let mut targets = Vec::new();
    for target in &config.targets {
        let Some(build) = LlvmBuild::for_host(config, target)? else {
            continue;
        };
        let identity = (build.settings(), build.source_name());
        if !builds.contains(&identity) {
            builds.push(identity);
            targets.push(target);
        }
    }
    Ok(targets)
}
