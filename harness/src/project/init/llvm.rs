//! Which LLVM a project wants, and whether it pins one of its own.

use std::process::Command;

use super::files::Files;
use crate::base::system::process::ask;

/// The file that shows it, if the project builds against one commit of LLVM.
pub fn pin(files: &Files) -> Option<String> {
    let hash_file = pattern!(r"(?i)(^|/)llvm[-_.]?(hash|commit|revision|sha)(\.txt)?$");
    let fetch = pattern!(
        r"(?m)^[^#\n]*\b(url *=|GIT_REPOSITORY|URL|clone|fetch|wget|curl)\s.*/llvm(-project\b|(\.git)?\s*$)"
    );
    let mut scripts = files.texts(pattern!(
        r"(^\.gitmodules|CMakeLists\.txt|\.cmake|\.sh|Dockerfile|\.ya?ml)$"
    ));
    let by_name = files.names.iter().find(|file| hash_file.is_match(file));
    by_name
        .or_else(|| {
            scripts
                .find(|(_, text)| fetch.is_match(text))
                .map(|(file, _)| file)
        })
        .cloned()
}

/// The major version, and the file that names it. A configured build counts most, and prose least.
pub fn version(files: &Files) -> Option<(u32, String)> {
    let named = pattern!(
        r"(?i)\b(?:lib)?(?:llvm|mlir)(?:org-|[- ]|_(?:major_)?version(?:_major)?\W{1,4})([1-9]\d)\b"
    );
    let scripts = pattern!(r"(CMake\w+\.(txt|json)|\.cmake|\.ya?ml|Dockerfile|\.sh)$");
    let kinds = [
        pattern!(r"CMakeCache\.txt$"),
        scripts,
        pattern!(r"(?i)^readme"),
    ];
    kinds
        .into_iter()
        .flat_map(|kind| files.texts(kind))
        .find_map(|(file, text)| {
            // A cache also lists whatever else CMake came across.
            let is_telling = |line: &&str| {
                !file.ends_with("CMakeCache.txt") || pattern!("^(LLVM|MLIR)_DIR:").is_match(line)
            };
            let version = text
                .lines()
                .filter(is_telling)
                .find_map(|line| named.captures(line))?[1]
                .parse()
                .ok()?;
            Some((version, file.clone()))
        })
}

/// The versions of `family` (`libmlir` or `llvm`) that apt knows of. Empty if it has no lists.
pub fn on_offer(family: &str) -> Vec<u32> {
    let names = ask(Command::new("apt-cache").args(["pkgnames", family]))
        .map(|answer| answer.text)
        .unwrap_or_default();
    let version = |name: &str| {
        name.strip_prefix(family)?
            .strip_prefix('-')?
            .strip_suffix("-dev")?
            .parse()
            .ok()
    };
    names.lines().filter_map(version).collect()
}
