//! Chooses what Ninja builds: the configured targets or `all`, and every tool under test, because
//! a tool may be outside `all`.

use std::path::{Path, PathBuf};

use crate::toolchain::build::products::ToolPath;

/// A file that Ninja can make.
pub struct Output {
    /// As Ninja knows it, which is mostly relative to the build folder.
    pub name: String,
    pub path: PathBuf,
    is_program: bool,
}

/// Reads the `listing` of `ninja -t targets all` in the folder `products`.
pub fn outputs(listing: &str, products: &Path) -> Vec<Output> {
    let rules = listing.lines().filter_map(|line| line.rsplit_once(": "));
    rules
        .filter(|(name, rule)| *rule != "phony" && !name.contains("CMakeFiles/"))
        .map(|(name, rule)| Output {
            name: name.to_owned(),
            path: products.join(name),
            is_program: rule.contains("_EXECUTABLE_LINKER"),
        })
        .collect()
}

/// Whether the usual goals have been built yet. Of several programs that a tool's path could mean,
/// the one that they make is the tool.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Before,
    After,
}

/// The goals that make `tool` in the build folder `products`.
pub fn for_tool<'a>(
    tool: &ToolPath,
    products: &Path,
    outputs: &'a [Output],
    stage: Stage,
) -> Vec<&'a str> {
    let mut candidates: Vec<&Output> = outputs
        .iter()
        .filter(|each| tool.matches(&each.path))
        .collect();
    if candidates.is_empty() && tool.is_below(products) {
        // The tool may be a copy that is made after a program of its name is linked.
        let name = tool.known_part().file_name();
        candidates.extend(
            outputs
                .iter()
                .filter(|each| each.is_program && each.path.file_name() == name),
        );
    }
    // Ninja lists what a custom command makes under two names.
    candidates.sort_by_key(|each| &each.path);
    candidates.dedup_by_key(|each| each.path.clone());
    if candidates.len() > 1 && (stage == Stage::Before || tool.exists()) {
        candidates.retain(|each| each.path.exists());
    }
    candidates.iter().map(|each| each.name.as_str()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tool_is_built_by_the_name_of_its_file() {
        let listing = "all: phony\nopt: phony\nbin/opt: CXX_EXECUTABLE_LINKER__driver_\n\
            run.sh: CUSTOM_COMMAND\n/b/run.sh: CUSTOM_COMMAND\n/src/out/t: C_EXECUTABLE_LINKER__t_\n\
            x/two: C_EXECUTABLE_LINKER__a_\ny/two: C_EXECUTABLE_LINKER__b_";
        let outputs = outputs(listing, Path::new("/b"));
        let exact = |path: &str| ToolPath::Exact(path.into());
        let below = |name: &str| ToolPath::Below {
            folder: "/b".into(),
            name: name.into(),
        };
        for (tool, stage, expected) in [
            (exact("/b/bin/opt"), Stage::Before, "bin/opt"),
            (below("opt"), Stage::Before, "bin/opt"),
            (exact("/b/copies/opt"), Stage::Before, "bin/opt"),
            (exact("/usr/bin/opt"), Stage::Before, ""),
            (exact("/b/run.sh"), Stage::Before, "run.sh"),
            (exact("/src/out/t"), Stage::Before, "/src/out/t"),
            (below("two"), Stage::Before, ""),
            (below("two"), Stage::After, "x/two y/two"),
            (below("all"), Stage::After, ""),
        ] {
            assert_eq!(
                for_tool(&tool, Path::new("/b"), &outputs, stage).join(" "),
                expected
            );
        }
    }
}
