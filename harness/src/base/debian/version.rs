//! Debian's syntax for versions, and for a package that is pinned to one: `name=version`.

use std::collections::BTreeSet;

/// The name and the version, if `package` is pinned.
pub(super) fn split_pin(package: &str) -> Option<(&str, &str)> {
    package.split_once('=')
}

pub(super) fn pin(name: &str, version: &str) -> String {
    format!("{name}={version}")
}

/// The name of a package that may be pinned.
pub fn without_pin(package: &str) -> &str {
    split_pin(package).map_or(package, |(name, _)| name)
}

/// `packages` sorted and without repeats. One that is there both plain and pinned stays pinned.
pub fn normalize(packages: &[String]) -> Vec<String> {
    let mut distinct: BTreeSet<&str> = packages.iter().map(String::as_str).collect();
    for (name, _) in packages.iter().filter_map(|package| split_pin(package)) {
        distinct.remove(name);
    }
    distinct.into_iter().map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pin_replaces_the_plain_name() {
        let packages = ["zlib1g", "libc6", "libc6=2.36-9", "zlib1g", "libc6-dev"];
        assert_eq!(
            normalize(&packages.map(str::to_owned)),
            ["libc6-dev", "libc6=2.36-9", "zlib1g"]
        );
    }
}
