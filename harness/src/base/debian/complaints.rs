//! Reads from apt's output why it could not get packages, or their lists.

#[derive(Debug, PartialEq, Eq)]
pub enum Failure {
    /// The lists lack the package of this name, or the version to which it is pinned.
    Unavailable(String),
    /// A file that the lists name could not be downloaded.
    Transfer,
    Other,
}

pub(super) fn failure_in(log: &str) -> Failure {
    let complaints = [
        pattern!(r"Unable to locate package (\S+)"),
        pattern!(r"Version '.*' for '(.*)' was not found"),
        pattern!(r"Package '(.*)' has no installation"),
        pattern!(r"Depends: ([^\s:]+).* but it is not installable"),
    ];
    if let Some(found) = complaints.iter().find_map(|form| form.captures(log)) {
        return Failure::Unavailable(found[1].to_owned());
    }
    if log.contains("Failed to fetch") {
        return Failure::Transfer;
    }
    Failure::Other
}

/// Whether a source answered, and had no list for the architecture.
pub fn was_refused_a_list(log: &str) -> bool {
    let refusal =
        pattern!(r"(?m)^[EW]: Failed to fetch \S+/Packages\S* +404|doesn't support architecture");
    refusal.is_match(log)
}

/// The first complaint of a source that did not answer.
pub fn unreachable_source(log: &str) -> Option<String> {
    let complaint = pattern!(r"(?m)^[EW]: Failed to fetch \S+/(In)?Release .*").find(log)?;
    Some(complaint.as_str().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_without_the_architecture_is_told_from_one_that_does_not_answer() {
        let absent = "E: Failed to fetch http://deb.example/binary-s390x/Packages  404  Not Found";
        let silent =
            "W: Failed to fetch http://deb.example/InRelease  Could not resolve 'deb.example'";
        assert!(was_refused_a_list(absent) && !was_refused_a_list(silent));
        assert_eq!(unreachable_source(absent), None);
        assert_eq!(unreachable_source(silent).as_deref(), Some(silent));
    }

    #[test]
    fn the_package_that_is_not_on_offer_is_named() {
        let lacks = |name: &str| Failure::Unavailable(name.to_owned());
        for (log, expected) in [
            ("E: Unable to locate package acme", lacks("acme")),
            ("E: Version '9' for 'libc6' was not found", lacks("libc6")),
            (
                "E: Package 'yosys' has no installation candidate",
                lacks("yosys"),
            ),
            (
                " a : Depends: b (>= 2) but it is not installable",
                lacks("b"),
            ),
            (" a : Conflicts: b but 2 is to be installed", Failure::Other),
            (
                "E: Failed to fetch http://deb.example/a.deb",
                Failure::Transfer,
            ),
        ] {
            assert_eq!(failure_in(log), expected, "{log}");
        }
    }
}
