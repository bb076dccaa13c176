//! Gets each target's programs: by building the project, or from an archive.

use std::path::PathBuf;

use anyhow::Result;

use super::archives::Archived;
use super::{Prepared, Provisioned, Request};
use crate::model::kind::Kind;
use crate::project::config::{Config, Target};
use crate::toolchain::build::archive::{self, BuildTimePaths};
use crate::toolchain::build::{self, Attempt, Built};
use crate::toolchain::compilers::Toolchain;

/// A target whose build is over, and whose requirements and tools are still to be checked.
pub struct Candidate<'p, 'a> {
    pub provisioned: &'p Provisioned<'a>,
    /// `None` if nothing was built here.
    pub toolchain: Option<Toolchain<'p>>,
    pub outcome: Outcome,
}

pub enum Outcome {
    /// The configuration has no build: its tools exist already.
    NothingToBuild,
    /// The outer error means that the build could not be tried. An `Attempt` is the build, or the
    /// problems that made it fail.
    Attempted(Box<Result<Attempt>>),
    /// The build came from another machine, by way of `samebits build --archive`.
    Unpacked(Box<Archived>),
}

/// Where a target's tools come from.
#[derive(Default)]
pub struct Products {
    /// `None` if the configuration has no build.
    pub built: Option<Built>,
    /// For an archive: where things were when they were built.
    pub build_time_paths: Option<BuildTimePaths>,
    /// The preloaded library that lets a tool's process be reused, if an archive brought it.
    pub archived_shim: Option<PathBuf>,
}

/// Returns a candidate for each of `provisioned`, in the same order.
pub fn build_or_unpack<'p, 'a>(
    request: &Request<'_>,
    provisioned: &'p [Provisioned<'a>],
    archives: Vec<Archived>,
) -> Result<Vec<Candidate<'p, 'a>>> {
    let Some(build) = request.build_to_run() else {
        return Ok(without_building(provisioned, archives));
    };
    let toolchains: Vec<Toolchain<'p>> = provisioned
        .iter()
        .map(|item| Toolchain::new(item.target, &item.sysroot, item.host_llvm.clone()))
        .collect();
    let attempts = build::build_all(
        request.config,
        build,
        request.cache,
        &toolchains,
        &request.build_settings(),
    )?;
    let mut candidates = Vec::new();
    for ((provisioned, toolchain), attempt) in provisioned.iter().zip(toolchains).zip(attempts) {
        candidates.push(Candidate {
            provisioned,
            toolchain: Some(toolchain),
            outcome: Outcome::Attempted(Box::new(attempt)),
        });
    }
    Ok(candidates)
}

fn without_building<'p, 'a>(
    provisioned: &'p [Provisioned<'a>],
    mut archives: Vec<Archived>,
) -> Vec<Candidate<'p, 'a>> {
    let mut candidates = Vec::new();
    for provisioned in provisioned {
        let position = archives
            .iter()
            .position(|archived| archived.is_for(provisioned.target));
        let outcome = match position {
            Some(index) => Outcome::Unpacked(Box::new(archives.swap_remove(index))),
            None => Outcome::NothingToBuild,
        };
        candidates.push(Candidate {
            provisioned,
            toolchain: None,
            outcome,
        });
    }
    candidates
}

/// Adds the build's compiler, survey (what it found and made) and problems to `prepared`. Returns
/// `None` if it failed.
pub fn record(
    config: &Config,
    target: &Target,
    toolchain: Option<&Toolchain<'_>>,
    outcome: Outcome,
    prepared: &mut Prepared<'_>,
) -> Option<Products> {
    // A Rust project's compiler is rustc, which its survey names.
    if let Some(toolchain) = toolchain
        && config.cargo().is_none()
    {
        prepared.record_of(target).compiler = Some(toolchain.version.clone());
    }
    match outcome {
        Outcome::NothingToBuild => Some(Products::default()),
        // Its survey was recorded when the archive was opened.
        Outcome::Unpacked(archived) => Some(Products {
            archived_shim: archive::shim_with(&archived.built),
            built: config.build.is_some().then_some(archived.built),
            build_time_paths: archived.manifest.places,
        }),
        Outcome::Attempted(attempt) => {
            match prepared.keep(*attempt, target, Kind::Build, "build")? {
                Ok(mut built) => {
                    prepared.add_survey(target, std::mem::take(&mut built.survey));
                    Some(Products {
                        built: Some(built),
                        ..Products::default()
                    })
                }
                Err(problems) => {
                    prepared.add_on(target, problems);
                    None
                }
            }
        }
    }
}
