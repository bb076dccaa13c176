//! Tells what the checkouts of one project have in common, wherever they are.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::project::config::{Build, Config};

/// The name that the project declares, or else that of the first tool that it builds. Git has
/// nothing better: a shallow clone lacks the first commit, and a fork has another address.
///
/// Two projects of one name take turns like two checkouts, which costs them no build.
pub fn project_name(config: &Config) -> String {
    let declared = match &config.build {
        Some(Build::Cmake { source, .. }) => find_in(&source.join("CMakeLists.txt"), cmake_name()),
        Some(Build::Cargo(cargo)) => find_in(&cargo.source.join("Cargo.toml"), cargo_name()),
        _ => None,
    };
    let built_tool = config
        .tools
        .iter()
        .find(|(_, path)| path.contains("{build}"));
    let tool = built_tool.or(config.tools.first());
    declared
        .or(tool.map(|(name, _)| name.clone()))
        .unwrap_or_default()
}

fn cmake_name() -> &'static Regex {
    pattern!(r#"(?mi)^\s*project\s*\(\s*"?([\w.+-]+)["\s)]"#)
}

fn cargo_name() -> &'static Regex {
    pattern!(r#"(?m)^\[package\]\s*\n(?:[^\[\n].*\n|\n)*?name\s*=\s*["']([\w-]+)"#)
}

fn find_in(file: &Path, name: &Regex) -> Option<String> {
    let text = fs::read_to_string(file).ok()?;
    Some(name.captures(&text)?[1].to_owned())
}

/// The top of the git work tree. Without one, the configuration's folder, or the sources' if the
/// configuration is inside that.
pub fn top_folder(config: &Config) -> PathBuf {
    let source = match &config.build {
        Some(Build::Cmake { source, .. }) => source,
        Some(Build::Cargo(cargo)) => &cargo.source,
        _ => &config.root,
    };
    let above = config.root.ancestors().find(|folder| folder == source);
    let outer = above.unwrap_or(&config.root);
    let work_tree = outer.ancestors().find(|up| up.join(".git").exists());
    work_tree.unwrap_or(outer).to_owned()
}

/// `json` with a placeholder for `folder`, in every path that starts with it.
pub fn without_folder(json: &str, folder: &str) -> String {
    let quoted = serde_json::Value::from(folder).to_string();
    let opening = &quoted[..quoted.len() - 1];
    json.replace(&quoted, "\"<checkout>\"")
        .replace(&format!("{opening}/"), "\"<checkout>/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_project_declares_its_name() {
        for (name, text, expected) in [
            (cmake_name(), "if(X)\n  PROJECT( a-b C)", Some("a-b")),
            (cmake_name(), "# project(a)\nproject(\"b\")", Some("b")),
            (cmake_name(), "project(a${NAME})", None),
            (cargo_name(), "[package]\nx = 1\n\nname = \"a\"", Some("a")),
            (cargo_name(), "[package]\n[[bin]]\nname = \"a\"", None),
        ] {
            let found = name.captures(text).map(|found| found.extract::<1>().1[0]);
            assert_eq!(found, expected, "{text}");
        }
    }

    #[test]
    fn only_paths_in_the_checkout_lose_their_start() {
        assert_eq!(
            without_folder(r#"["/a","/a/cc","/a-cache","/b/a"]"#, "/a"),
            r#"["<checkout>","<checkout>/cc","/a-cache","/b/a"]"#
        );
    }
}
