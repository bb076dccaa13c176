//! Gets each target ready for cases to run: fetches its sysroot, builds the project or unpacks an
//! archived build, checks `requires:`, and sees that each tool under test starts.
//!
//! A target that fails on the way becomes a problem in the result, and the others go on.

mod archives;
mod asking;
mod builds;
mod host_programs;
mod llvm;
mod prepared;
mod provision;
mod request;
mod requirements;
mod tools;

use std::path::PathBuf;

use anyhow::Result;

use crate::base::system::files::is_disk_full;
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::toolchain::require::{Depth, SearchScope};
pub use asking::{ask_tool, world_of};
use builds::Candidate;
pub use prepared::{Prepared, Ready};
pub use provision::{Blocking, Provisioned, host_llvm_folders, provision, provision_host_llvm};
pub use request::{BuildOptions, Purpose, Request};

/// With fewer bytes free than this, a disk counts as full.
const LEAST_FREE_SPACE: u64 = 16 << 20;

pub fn prepare<'a>(request: &Request<'a>) -> Result<Prepared<'a>> {
    let mut prepared = Prepared::new(request);
    let archives = archives::open_all(request, &mut prepared);
    let provisioned = provision(request, &archives, Blocking::AnyProgram, &mut prepared)?;
    let host_llvm = host_llvm_folders(&provisioned);
    for candidate in builds::build_or_unpack(request, &provisioned, archives)? {
        if let Some(ready) = check_candidate(request, candidate, &host_llvm, &mut prepared) {
            prepared.ready.push(ready);
        }
    }
    report_full_disk(request, &mut prepared);
    Ok(prepared)
}

/// Checks one target's build, requirements and tools, in that order.
fn check_candidate<'a>(
    request: &Request<'a>,
    candidate: Candidate<'_, 'a>,
    host_llvm: &[PathBuf],
    prepared: &mut Prepared<'a>,
) -> Option<Ready<'a>> {
    let Candidate {
        provisioned,
        toolchain,
        outcome,
    } = candidate;
    let target = provisioned.target;
    let products = builds::record(
        request.config,
        target,
        toolchain.as_ref(),
        outcome,
        prepared,
    );

    // Even if the build failed, as a missing requirement may be the reason.
    let scope = SearchScope {
        config: request.config,
        target,
        sysroot: &provisioned.sysroot,
        toolchain: toolchain.as_ref(),
        host_llvm,
        depth: Depth::Quick,
    };
    let features = requirements::check(request, &scope, prepared);
    let features = prepared.keep(features, target, Kind::Dependency, "requires")?;

    let ready = tools::prove_all(request.config, provisioned, products?, features);
    let ready = prepared.keep(ready, target, Kind::Build, "tools")?;
    prepared.record_of(target).qemu = tools::qemu_version(target);
    Some(ready)
}

/// A program that cannot write tends to blame something else, and its log may be cut short. So
/// after any error, the disk is looked at too.
fn report_full_disk(request: &Request<'_>, prepared: &mut Prepared<'_>) {
    if !prepared.findings.iter().any(Problem::is_error) {
        return;
    }
    let folders = [&request.cache.root, &request.logs];
    if let Some(folder) = folders
        .iter()
        .find(|folder| is_disk_full(folder, LEAST_FREE_SPACE))
    {
        let message = format!("the disk of {} is full, or nearly", folder.display());
        let fix =
            "free some space, as with `samebits clean`, or set SAMEBITS_CACHE to another disk";
        prepared.add(Problem::error(Kind::Harness, "disk", message).with_fix(fix));
    }
}
