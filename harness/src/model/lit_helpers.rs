//! The programs that lit tests take for granted: FileCheck and its companions.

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

/// Arguments on which the helper `name` must succeed.
pub fn harmless_arguments(name: &str) -> Option<&'static [&'static str]> {
    HELPERS
        .iter()
        .find(|(helper, _)| *helper == name)
        .map(|(_, arguments)| *arguments)
}
