//! Explains a package that one architecture lacks by what the others have: which targets have it,
//! the newest version that all have, or the name that was probably meant.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use indexmap::IndexSet;

use super::downloads::{Downloads, Unavailable};
use crate::base::debian::advice::PACKAGE_MANAGER;
use crate::base::debian::offer::{Numbered, Offer};
use crate::base::debian::version::{newest_pin, without_pin};
use crate::base::system::process::in_parallel;
use crate::base::text::{closest, list};
use crate::model::problem::Problem;
use crate::project::config::Config;
use crate::project::config::target::host_debian;
use crate::store::cache::Cache;

/// Keeps each architecture's offer, since several targets may lack a package.
pub struct Shortages<'a> {
    config: &'a Config,
    cache: &'a Cache,
    offers: HashMap<String, Option<Offer>>,
}

impl<'a> Shortages<'a> {
    pub fn new(config: &'a Config, cache: &'a Cache) -> Self {
        Self {
            config,
            cache,
            offers: HashMap::new(),
        }
    }

    /// Any other `error` than `Unavailable` is returned as it is. apt's output goes to `log`.
    pub fn explain(&mut self, error: anyhow::Error, log: &Path) -> anyhow::Error {
        let Unavailable {
            architecture,
            packages,
            offer,
            unreachable_source,
            problem,
        } = match error.downcast() {
            Ok(unavailable) => unavailable,
            Err(other) => return other,
        };
        let mut targets = Vec::new();
        let mut named = Vec::new();
        for target in &self.config.targets {
            if let (Some(architecture), None) = (&target.debian, &target.sysroot) {
                targets.push((target.name.as_str(), architecture));
                named.extend(target.packages.iter().cloned());
            }
        }
        let host = host_debian();
        let mut others: Vec<&String> = targets
            .iter()
            .map(|(_, other)| *other)
            .chain(&host)
            .collect();
        others.retain(|other| **other != architecture);
        self.fetch_offers(others, &named, log);
        let offer_of = |other: &String| {
            if *other == architecture {
                return Some(&offer);
            }
            self.offers.get(other)?.as_ref()
        };
        named.retain(|package| packages.contains(package));
        let shortage = Shortage {
            architecture: &architecture,
            offer: &offer,
            named: &named,
            targets: targets
                .iter()
                .map(|(name, architecture)| (*name, offer_of(architecture)))
                .collect(),
            host: host.as_ref().and_then(offer_of),
        };
        let (message, fix) = shortage.describe(&problem.name);
        let mut problem = Problem { message, ..problem }.with_fix(fix);
        if !shortage.is_offered_anywhere(&problem.name) {
            problem.output.extend(unreachable_source);
        }
        problem.into()
    }

    fn fetch_offers(&mut self, mut architectures: Vec<&String>, pins: &[String], log: &Path) {
        architectures.sort();
        architectures.dedup();
        architectures.retain(|architecture| !self.offers.contains_key(*architecture));
        let offers = in_parallel(&architectures, architectures.len(), |architecture| {
            let offer = fetch_offer(self.cache, architecture, pins, log);
            offer.ok().filter(Offer::has_distribution)
        });
        self.offers
            .extend(architectures.into_iter().cloned().zip(offers));
    }
}

fn fetch_offer(cache: &Cache, architecture: &str, pins: &[String], log: &Path) -> Result<Offer> {
    let downloads = Downloads::open(cache, architecture, log)?;
    downloads.repository.update_lists()?;
    Offer::of(&downloads.repository, pins)
}

struct Shortage<'a> {
    /// The one that lacks a package, and what it has.
    architecture: &'a str,
    offer: &'a Offer,
    /// Those of its packages that the configuration names.
    named: &'a [String],
    /// Each target's name and offer, if that is known.
    targets: Vec<(&'a str, Option<&'a Offer>)>,
    host: Option<&'a Offer>,
}

impl Shortage<'_> {
    /// The message and the fix for the lack of the package called `name`.
    fn describe(&self, name: &str) -> (String, String) {
        let named = self.named.iter().find(|named| without_pin(named) == name);
        let package = named.map_or(name, String::as_str);
        let mut having = Vec::new();
        let mut lacking = Vec::new();
        let mut unknown = Vec::new();
        for (target, offer) in &self.targets {
            match offer {
                Some(offer) if offer.has(package) => having.push(*target),
                Some(_) => lacking.push(*target),
                None => unknown.push(*target),
            }
        }
        // The host's architecture needs packages too, for tablegen, even where it is no target.
        if lacking.is_empty() {
            lacking.push(self.architecture);
        }

        // It is the same for every target that lacks the package, so that they share one finding.
        let mut message = format!("{PACKAGE_MANAGER} has no {package} for {}", list(lacking));
        if !having.is_empty() {
            message += &format!(", only for {}", list(&having));
        } else if self.host.is_some_and(|host| host.has(package)) {
            message += ", only for the host's architecture";
        } else if unknown.is_empty() {
            message = format!("{PACKAGE_MANAGER} has no {package} for any target");
        }
        if !unknown.is_empty() {
            message += &format!("; {} could not be checked", list(&unknown));
        }

        let all = if unknown.is_empty() {
            "every target"
        } else {
            "every checked target"
        };
        let fix = if let Some(replacements) = self.newest_for_all(package) {
            format!(
                "under `packages:`, use the newest that {all} has: {}",
                list(replacements)
            )
        } else if named.is_none() {
            "another package or the build needs it; drop that, or give the target a `sysroot:` that has it".into()
        } else if !having.is_empty() {
            format!(
                "move it into the `packages:` of {}. A program that only has to run on the host belongs under `requires:`",
                list(&having)
            )
        } else if self.is_offered_anywhere(name) {
            "take it out of `packages:`. A program that only has to run on the host belongs under `requires:`".into()
        } else {
            match closest(name, self.offer.0.iter().map(String::as_str)) {
                Some(meant) => format!("check its name under `packages:`; did you mean `{meant}`?"),
                None => "check its name under `packages:`".into(),
            }
        };
        (message, fix)
    }

    fn known_offers(&self) -> impl Iterator<Item = &Offer> {
        let of_targets = self.targets.iter().filter_map(|(_, offer)| *offer);
        of_targets.chain([self.offer])
    }

    fn is_offered_anywhere(&self, name: &str) -> bool {
        self.known_offers()
            .chain(self.host)
            .any(|offer| offer.has(name))
    }

    /// What to name in place of `package`, and of the other packages that have its number, so that
    /// every target has them.
    fn newest_for_all(&self, package: &str) -> Option<Vec<String>> {
        let all_have = |package: &str| self.known_offers().all(|offer| offer.has(package));
        let mut versions = self.offer.other_versions(package);
        versions.retain(|other| all_have(other));
        let Some(Numbered { number, .. }) = Numbered::parse(package) else {
            return Some(vec![newest_pin(&versions)?.to_owned()]);
        };
        let mut family: Vec<Numbered<'_>> = self
            .named
            .iter()
            .filter_map(|named| Numbered::parse(named))
            .collect();
        family.retain(|named| named.number == number);
        if family.is_empty() {
            return None;
        }
        let renumbered = |number: u32| -> Vec<String> {
            let names = family.iter().map(|named| named.with_number(number));
            names.collect::<IndexSet<_>>().into_iter().collect()
        };
        versions
            .into_iter()
            .filter_map(|other| Some(Numbered::parse(other)?.number))
            .filter(|number| renumbered(*number).iter().all(|name| all_have(name)))
            .max()
            .map(renumbered)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn offer(packages: &str) -> Offer {
        Offer(packages.split(' ').map(str::to_owned).collect())
    }

    #[test]
    fn a_lack_is_explained_by_what_the_other_targets_have() {
        let common = "libmlir-9-dev libmlir-16-dev libmlir-19-dev clang-16 zlib zlib=1.9 zlib=1.10";
        let intel = offer(&format!(
            "{common} libmlir-22-dev clang-22 yosys zlib=1.11 wine"
        ));
        let arm = offer(&format!("{common} yosys"));
        let ibm = offer(common);
        let three = [
            ("x86_64", Some(&intel)),
            ("aarch64", Some(&arm)),
            ("s390x", Some(&ibm)),
        ];
        let unchecked = [("aarch64", None), ("s390x", Some(&ibm))];
        for (targets, named, lacking, message, fix) in [
            (
                &three[..],
                "yosys",
                "yosys",
                "for s390x, only for x86_64, aarch64",
                "`packages:` of x86_64, aarch64.",
            ),
            (
                &three,
                "libmlir-22-dev",
                "libmlir-22-dev",
                "only for x86_64",
                "target has: libmlir-19-dev",
            ),
            (
                &three,
                "clang-22 libmlir-22-dev",
                "clang-22",
                "only for x86_64",
                "has: clang-16, libmlir-16-dev",
            ),
            (
                &three,
                "libmlir-23-dev",
                "libmlir-23-dev",
                "for any target",
                "has: libmlir-19-dev",
            ),
            (
                &three,
                "zlib=1.11",
                "zlib",
                "zlib=1.11 for aarch64, s390x, only for x86_64",
                "has: zlib=1.10",
            ),
            (
                &three,
                "yosis-x",
                "yosis-x",
                "no yosis-x for any target",
                "check its name",
            ),
            (
                &three,
                "zlob",
                "zlob",
                "no zlob for any target",
                "did you mean `zlib`?",
            ),
            (
                &three,
                "zlib",
                "yosys",
                "only for x86_64, aarch64",
                "another package",
            ),
            (
                &three[1..],
                "wine",
                "wine",
                "only for the host's",
                "take it out",
            ),
            (
                &unchecked,
                "zlob",
                "zlob",
                "for s390x; aarch64 could not be checked",
                "`zlib`",
            ),
        ] {
            let named: Vec<String> = named.split(' ').map(str::to_owned).collect();
            let shortage = Shortage {
                architecture: "s390x",
                offer: &ibm,
                named: &named,
                targets: targets.to_vec(),
                host: Some(&intel),
            };
            let found = shortage.describe(lacking);
            assert!(
                found.0.contains(message) && found.1.contains(fix),
                "{found:?}"
            );
        }
    }
}
