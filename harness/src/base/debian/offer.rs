//! Which packages the host's apt sources have for an architecture, and in which numbered versions.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;

use super::repository::Repository;
use super::version::split_pin;
use crate::base::system::process::in_parallel;
use crate::base::system::temporary::Temporary;

/// Every architecture of a distribution has it, and no third-party source does.
const C_LIBRARY: &str = "libc6";
/// For a command that has to stay quick, and can do without an answer.
const QUICK_LIMIT: Duration = Duration::from_secs(15);

/// The names of the packages, and `name=version` for those whose versions were asked for.
pub struct Offer(pub BTreeSet<String>);

impl Offer {
    /// What the lists of `repository` have now. It can tell whether the pins among `packages` are met.
    pub fn of(repository: &Repository<'_>, packages: &[String]) -> Result<Self> {
        let mut offered: BTreeSet<String> = repository.names()?.into_iter().collect();
        for (name, _) in packages.iter().filter_map(|package| split_pin(package)) {
            for version in repository.versions(name)? {
                offered.insert(super::version::pin(name, &version));
            }
        }
        Ok(Self(offered))
    }

    /// False if the sources lack the architecture, or could not be reached.
    pub fn has_distribution(&self) -> bool {
        self.has(C_LIBRARY)
    }

    /// `package` is `name` or `name=version`.
    pub fn has(&self, package: &str) -> bool {
        self.0.contains(package)
    }

    /// All that has `package`'s name but for its pin or, if it has none, its number: `llvm-19-dev`
    /// for `llvm-22-dev`.
    pub fn other_versions<'o>(&'o self, package: &str) -> Vec<&'o str> {
        let offered = self.0.iter().map(String::as_str);
        if let Some((name, _)) = split_pin(package) {
            return offered
                .filter(|other| split_pin(other).is_some_and(|(other, _)| other == name))
                .collect();
        }
        let Some(wanted) = Numbered::parse(package) else {
            return Vec::new();
        };
        offered
            .filter(|other| other.starts_with(wanted.before))
            .filter(|other| Numbered::parse(other).is_some_and(|other| other.is_like(&wanted)))
            .collect()
    }
}

/// A package's name with a major version in it, such as `libmlir-19-dev`.
pub struct Numbered<'a> {
    before: &'a str,
    pub number: u32,
    after: &'a str,
}

impl<'a> Numbered<'a> {
    pub fn parse(package: &'a str) -> Option<Self> {
        let form = pattern!(r"^([^=]+?-|libllvm)(\d+)((?:-[^=]+)?)$");
        let [before, number, after] = form.captures(package)?.extract().1;
        Some(Self {
            before,
            number: number.parse().ok()?,
            after,
        })
    }

    pub fn with_number(&self, number: u32) -> String {
        format!("{}{number}{}", self.before, self.after)
    }

    fn is_like(&self, other: &Self) -> bool {
        self.before == other.before && self.after == other.after
    }
}

/// The offer for each of `architectures`, or `None` where it cannot be had within seconds. It
/// leaves nothing behind.
pub fn look_up_quickly(architectures: &[String]) -> Vec<Option<Offer>> {
    in_parallel(architectures, architectures.len(), |architecture| {
        let folder = Temporary::new().ok()?;
        let log = folder.path().join("log");
        let repository = Repository::open(architecture, folder.path().to_owned(), &log).ok()?;
        if !repository.update_lists_within(QUICK_LIMIT).ok()? {
            return None;
        }
        Offer::of(&repository, &[])
            .ok()
            .filter(Offer::has_distribution)
    })
}
