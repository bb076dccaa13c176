//! Chooses the version of Debian's LLVM that `samebits init` proposes: the nearest to the project's
//! that every proposed target has.

use super::TARGETS;
use crate::base::debian::advice::PACKAGE_MANAGER;
use crate::base::debian::host::{self, Supply};
use crate::base::debian::llvm::{DEFAULT_VERSION, Libraries};
use crate::base::debian::{images, offer};
use crate::base::progress;
use crate::base::text::list;
use crate::project::config::target::debian_architecture;

/// Each target's name, and its major versions if they could be found out.
type Versions<'a> = [(&'a str, Option<Vec<u32>>)];

/// The version nearest to `aim`. Only for another `aim` than the default does it ask apt's sources.
pub fn choose(aim: u32, libraries: Libraries, with_clang: bool, warnings: &mut Vec<String>) -> u32 {
    if aim == DEFAULT_VERSION {
        return aim;
    }
    // A run will take its packages from the default image, whatever this host's apt has.
    if host::supply() != Supply::EveryArchitecture {
        return nearest(aim, images::DEFAULT_LLVM_VERSIONS.into()).unwrap_or(aim);
    }
    progress::report(progress::Prepare::LookingUpLlvm { version: aim });
    let architectures = TARGETS.map(|name| debian_architecture(name).unwrap_or_default());
    let versions: Vec<_> = TARGETS
        .into_iter()
        .zip(offer::look_up_quickly(&architectures))
        .map(|(name, offer)| {
            (
                name,
                offer.map(|offer| libraries.versions_in(&offer, with_clang)),
            )
        })
        .collect();
    let safe_aim = safe_aim(aim, &versions);
    let version = nearest_for_all(safe_aim, &versions)
        .or_else(|| nearest_on_host(safe_aim, libraries.versions_on_offer()))
        .unwrap_or(safe_aim);
    warnings.extend(caveats(aim, version, &versions));
    version
}

/// Debian adds newer versions than the default to a release later, and not for every architecture.
/// So those are proposed only if every target is known to have them.
fn safe_aim(aim: u32, targets: &Versions<'_>) -> u32 {
    if targets.iter().all(|(_, versions)| versions.is_some()) {
        aim
    } else {
        aim.min(DEFAULT_VERSION)
    }
}

/// Of the versions that all the targets have of which that is known.
fn nearest_for_all(aim: u32, targets: &Versions<'_>) -> Option<u32> {
    let mut known = targets.iter().filter_map(|(_, versions)| versions.as_ref());
    let mut common = known.next()?.clone();
    for versions in known {
        common.retain(|version| versions.contains(version));
    }
    nearest(aim, common)
}

/// A late version that the host has, or has installed, says nothing about the other targets.
fn nearest_on_host(aim: u32, mut offered: Vec<u32>) -> Option<u32> {
    offered.retain(|version| *version <= aim.max(DEFAULT_VERSION));
    nearest(aim, offered)
}

/// The newer wins a tie.
fn nearest(aim: u32, offered: Vec<u32>) -> Option<u32> {
    offered
        .into_iter()
        .min_by_key(|version| (version.abs_diff(aim), *version < aim))
}

fn caveats(aim: u32, chosen: u32, targets: &Versions<'_>) -> Vec<String> {
    let mut having_aim = Vec::new();
    let mut lacking_chosen = Vec::new();
    let mut unknown = Vec::new();
    for (name, versions) in targets {
        let Some(versions) = versions else {
            unknown.push(name);
            continue;
        };
        if versions.contains(&aim) {
            having_aim.push(name);
        }
        if !versions.contains(&chosen) {
            lacking_chosen.push(name);
        }
    }
    let mut caveats = Vec::new();
    if chosen != aim && !having_aim.is_empty() && unknown.is_empty() {
        let having = list(having_aim);
        caveats.push(format!(
            "{PACKAGE_MANAGER} has LLVM {aim} only for {having}"
        ));
    }
    if !lacking_chosen.is_empty() {
        let lacking = list(lacking_chosen);
        caveats.push(format!(
            "{PACKAGE_MANAGER} has no LLVM {chosen} for {lacking}, and no other for every target"
        ));
    }
    if !unknown.is_empty() {
        caveats.push(format!(
            "it could not be checked that LLVM {aim} exists for {}, as {PACKAGE_MANAGER} got no list of packages. \
             `samebits doctor` checks the version under `packages:`",
            list(unknown)
        ));
    }
    caveats
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_late_version_on_the_host_is_taken_only_if_it_is_the_aim() {
        assert_eq!(nearest_on_host(19, vec![22]), None);
        assert_eq!(nearest_on_host(18, vec![14, 19, 22]), Some(19));
        assert_eq!(nearest_on_host(22, vec![19, 22]), Some(22));
    }

    #[test]
    fn the_nearest_version_that_all_have_is_chosen_and_doubts_are_told() {
        for (aim, other, expected, caveat) in [
            (15, Some(vec![15, 19]), Some(15), ""),
            (17, Some(vec![15, 19]), Some(19), ""),
            (17, Some(vec![16, 19]), Some(16), ""),
            (22, Some(vec![16, 19]), Some(19), "has LLVM 22 only for a"),
            (22, None, Some(19), "checked that LLVM 22 exists for b,"),
            (16, None, Some(16), "checked that LLVM 16 exists for b,"),
            (22, Some(vec![]), None, "no LLVM 22 for b, and no other"),
        ] {
            let targets = [("a", Some(vec![15, 16, 19, 22])), ("b", other)];
            assert_eq!(nearest_for_all(safe_aim(aim, &targets), &targets), expected);
            let told = caveats(aim, expected.unwrap_or(aim), &targets).join("\n");
            assert!(
                told.contains(caveat) && told.is_empty() == caveat.is_empty(),
                "{told}"
            );
        }
    }
}
