//! Debian's syntax for versions, and for a package that is pinned to one: `name=version`.

use std::collections::BTreeSet;
use std::process::Command;

use crate::base::system::process::ask;

/// `version` without Debian's own revision: `2.36`, for `2.36-9+deb12u4`.
pub fn upstream(version: &str) -> &str {
    version
        .rsplit_once('-')
        .map_or(version, |(upstream, _)| upstream)
}

/// Like `upstream`, but also without a snapshot's date: `14`, for `14-20240412-1`.
pub fn release(version: &str) -> &str {
    version
        .split_once('-')
        .map_or(version, |(release, _)| release)
}

/// The package's name, if `text` is a well-formed `name` or `name=version`.
pub fn parse_name(text: &str) -> Option<&str> {
    let form = pattern!(r"^([a-z0-9][a-z0-9+.-]*[a-z0-9+])(?:=[0-9][A-Za-z0-9.+:~-]*)?$");
    let (_, [name]) = form.captures(text)?.extract();
    Some(name)
}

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

/// Of several `name=version`, the one with the newest version, as dpkg orders them.
pub fn newest_pin<'a>(pins: &[&'a str]) -> Option<&'a str> {
    let version = |package| split_pin(package).map_or("", |(_, version)| version);
    pins.iter().copied().reduce(|newest, other| {
        let arguments = ["--compare-versions", version(other), "gt", version(newest)];
        match ask(Command::new("dpkg").args(arguments)) {
            Ok(answer) if answer.success => other,
            _ => newest,
        }
    })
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
    fn the_revision_is_what_follows_the_last_hyphen() {
        for (version, expected_upstream, expected_release) in [
            ("2.36-9+deb12u4", "2.36", "2.36"),
            ("1:19.1.7-3~deb12u1", "1:19.1.7", "1:19.1.7"),
            ("14-20240412-1", "14-20240412", "14"),
            ("12.4", "12.4", "12.4"),
        ] {
            assert_eq!(upstream(version), expected_upstream);
            assert_eq!(release(version), expected_release);
        }
    }

    #[test]
    fn only_a_name_with_an_optional_pin_is_well_formed() {
        for (text, expected) in [
            ("libstdc++6", Some("libstdc++6")),
            ("libmlir-19=1:19.1.7-3~deb12u1", Some("libmlir-19")),
            ("libc6:s390x", None),
            ("libc6=", None),
            ("libc6-", None),
            ("--purge", None),
        ] {
            assert_eq!(parse_name(text), expected, "{text}");
        }
    }

    #[test]
    fn a_pin_replaces_the_plain_name() {
        let packages = ["zlib1g", "libc6", "libc6=2.36-9", "zlib1g", "libc6-dev"];
        assert_eq!(
            normalize(&packages.map(str::to_owned)),
            ["libc6-dev", "libc6=2.36-9", "zlib1g"]
        );
    }
}
