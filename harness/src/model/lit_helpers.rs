//! The programs that lit tests take for granted: FileCheck and its companions.

use std::ffi::OsStr;

/// Only makes a crash's stack readable, for any architecture.
const SYMBOLIZER: &str = "llvm-symbolizer";

/// Each one's name, and arguments on which it succeeds, to prove that it starts.
const HELPERS: [(&str, &[&str]); 4] = [
    ("FileCheck", &["--version"]),
    ("not", &["/bin/false"]),
    ("count", &["0"]),
    ("split-file", &["--version"]),
];

pub fn helper_names() -> impl Iterator<Item = &'static str> {
    HELPERS.iter().map(|(name, _)| *name)
}

/// Whether the program `name` may be the host's on any target.
pub fn is_meant_for_host(name: &OsStr) -> bool {
    name == SYMBOLIZER || helper_names().any(|helper| name == helper)
}

/// Arguments on which the helper `name` must succeed.
pub fn harmless_arguments(name: &str) -> Option<&'static [&'static str]> {
    HELPERS
        .iter()
        .find(|(helper, _)| *helper == name)
        .map(|(_, arguments)| *arguments)
}
