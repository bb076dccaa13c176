//! Version ranges under `requires:`, such as `19` or `>=2.10, <3`.

use std::cmp::Ordering;
use std::fmt;

#[derive(Clone)]
pub struct VersionRange {
    text: String,
    bounds: Vec<(String, Vec<u64>)>,
}

/// The numbers that a version starts with: 19.1.7 for `19.1.7git`.
fn numbers(version: &str) -> Option<Vec<u64>> {
    pattern!(r"^\d+(\.\d+)*")
        .find(version)?
        .as_str()
        .split('.')
        .map(|part| part.parse().ok())
        .collect()
}

impl VersionRange {
    pub fn parse(text: &str) -> Option<Self> {
        let bound = pattern!(r"(>=|<=|==|!=|>|<|=)? *([0-9]+(?:\.[0-9]+)*)");
        let is_whole = bound
            .split(text)
            .all(|between| between.trim_matches([' ', ',']).is_empty());
        let read = |parts: regex::Captures<'_>| {
            Some((
                parts.get(1).map_or("=", |sign| sign.as_str()).to_owned(),
                numbers(&parts[2])?,
            ))
        };
        let bounds = bound
            .captures_iter(text)
            .map(read)
            .collect::<Option<Vec<_>>>()?;
        (is_whole && !bounds.is_empty()).then(|| Self {
            text: text.trim().to_owned(),
            bounds,
        })
    }

    /// A bound is compared in as many places as it has, so 19.1.7 is `19` and `<=19`, and is not `>19`.
    pub fn admits(&self, version: &str) -> bool {
        let Some(version) = numbers(version) else {
            return false;
        };
        self.bounds.iter().all(|(sign, bound)| {
            match version
                .iter()
                .chain(std::iter::repeat(&0))
                .take(bound.len())
                .cmp(bound)
            {
                Ordering::Less => sign.starts_with(['<', '!']),
                Ordering::Equal => sign.ends_with('=') && sign != "!=",
                Ordering::Greater => sign.starts_with(['>', '!']),
            }
        })
    }
}

impl fmt::Display for VersionRange {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_compare_by_number() {
        for (range, version, expected) in [
            ("19", "19.1.7git", true),
            ("19", "1.9", false),
            (">=2.9", "2.10.3", true),
            (">=2.9, <2.10", "2.10.3", false),
            (">= 16 < 20", "19.1.7", true),
            ("<=19", "19.1.7", true),
            (">19", "19.1.7", false),
            (">=3.0.0", "3", true),
            ("!=7.2.0", "7.2.22", true),
            ("!=7.2.0", "7.2", false),
            (">=1", "unknown", false),
        ] {
            assert_eq!(
                VersionRange::parse(range).unwrap().admits(version),
                expected,
                "{version} in {range}"
            );
        }
        for range in ["", "^1", "1.x", "=>2", "16..19", "99999999999999999999999"] {
            assert!(VersionRange::parse(range).is_none(), "{range}");
        }
    }
}
