//! Version ranges under `requires:`, such as `19` or `>=2.10, <3`.

use std::cmp::Ordering;
use std::fmt;
use std::iter;

/// Bounds that a version must all meet.
#[derive(Clone)]
pub struct VersionRange {
    text: String,
    bounds: Vec<Bound>,
}

#[derive(Clone)]
struct Bound {
    /// Given how a version compares with `numbers`, says whether it meets the bound.
    accepts: fn(Ordering) -> bool,
    numbers: Vec<u64>,
}

impl VersionRange {
    pub fn parse(text: &str) -> Option<Self> {
        let bound = pattern!(r"(>=|<=|==|!=|>|<|=)? *([0-9]+(?:\.[0-9]+)*)");
        let has_only_bounds = bound
            .split(text)
            .all(|between| between.trim_matches([' ', ',']).is_empty());
        let mut bounds = Vec::new();
        for parts in bound.captures_iter(text) {
            let accepts = match parts.get(1).map(|operator| operator.as_str()) {
                Some(">=") => Ordering::is_ge,
                Some("<=") => Ordering::is_le,
                Some("!=") => Ordering::is_ne,
                Some(">") => Ordering::is_gt,
                Some("<") => Ordering::is_lt,
                _ => Ordering::is_eq,
            };
            let numbers = leading_numbers(&parts[2])?;
            bounds.push(Bound { accepts, numbers });
        }
        if !has_only_bounds || bounds.is_empty() {
            return None;
        }
        Some(Self {
            text: text.trim().to_owned(),
            bounds,
        })
    }

    pub fn admits(&self, version: &str) -> bool {
        let Some(version) = leading_numbers(version) else {
            return false;
        };
        self.bounds.iter().all(|bound| bound.admits(&version))
    }
}

impl Bound {
    /// Only as many numbers are compared as the bound has. So 19.1.7 meets `19` and `<=19`, and
    /// does not meet `>19`.
    fn admits(&self, version: &[u64]) -> bool {
        let padded = version.iter().chain(iter::repeat(&0));
        (self.accepts)(padded.take(self.numbers.len()).cmp(&self.numbers))
    }
}

/// The numbers that a version starts with: 19, 1 and 7 for `19.1.7git`.
fn leading_numbers(version: &str) -> Option<Vec<u64>> {
    let dotted = pattern!(r"^\d+(\.\d+)*").find(version)?.as_str();
    dotted.split('.').map(|part| part.parse().ok()).collect()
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
