//! Checks the configuration's `requires:`, its list of programs, libraries and the like, for one
//! target. This comes after the build, so that what the build itself found can be used.

use anyhow::Result;

use super::{Prepared, Request};
use crate::model::problem::DependencyKind;
use crate::project::config::Requirement;
use crate::toolchain::require::{self, SearchScope};

/// Returns the names of the optional requirements that are met, which become the target's lit
/// features. An unmet requirement is no `Err`: any problem with it goes into `prepared`.
pub fn check(
    request: &Request<'_>,
    scope: &SearchScope<'_>,
    prepared: &mut Prepared<'_>,
) -> Result<Vec<String>> {
    let requirements = &request.config.requires;
    let mut features = Vec::new();
    for requirement in requirements {
        if requirement.is_optional
            && prepared
                .helpers
                .found
                .contains_key(requirement.name.as_str())
        {
            features.push(requirement.name.clone());
        }
    }

    // The needed lit helpers, such as FileCheck, have been looked for already, once for all
    // targets.
    let helpers = request.needed_helpers();
    for requirement in requirements {
        if helpers.contains(&requirement.name.as_str()) {
            continue;
        }
        let is_met = if request.archive.is_some() && is_needed_only_to_build(requirement) {
            was_met_when_archived(requirement, scope, prepared)
        } else {
            check_and_record(requirement, scope, prepared)?
        };
        if is_met && requirement.is_optional {
            features.push(requirement.name.clone());
        }
    }
    Ok(features)
}

fn is_needed_only_to_build(requirement: &Requirement) -> bool {
    !matches!(
        requirement.sought,
        Some(DependencyKind::Program | DependencyKind::Python)
    )
}

/// Only the machine that built the archive could ask CMake and the linker. Its problems came with
/// the archive, so none is added here.
fn was_met_when_archived(
    requirement: &Requirement,
    scope: &SearchScope<'_>,
    prepared: &mut Prepared<'_>,
) -> bool {
    let mut recorded = prepared.record_of(scope.target).dependencies.iter();
    recorded
        .find(|dependency| dependency.name == requirement.name)
        .is_some_and(|dependency| dependency.found)
}

/// Says whether `requirement` is met, or `Err` if that could not be checked. The result replaces
/// what the build recorded under its name.
fn check_and_record(
    requirement: &Requirement,
    scope: &SearchScope<'_>,
    prepared: &mut Prepared<'_>,
) -> Result<bool> {
    let recorded = &mut prepared.record_of(scope.target).dependencies;
    let position = recorded
        .iter()
        .position(|dependency| dependency.name == requirement.name);
    let from_build = position.map(|index| recorded.remove(index));
    let checked = require::check(requirement, scope, from_build.as_ref())?;
    let is_met = checked.dependency.found;
    recorded.push(checked.dependency);
    if let Some(problem) = checked.problem {
        prepared.add(problem);
    }
    Ok(is_met)
}
