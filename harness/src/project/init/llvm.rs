//! Guesses from a project's files which LLVM it needs, so that `samebits init` can propose Debian's
//! packages of that version, or warn that the project pins a commit of its own.

use super::files::{CMAKE_CACHE, Files};
use super::llvm_version;
use super::outline::Outline;
use crate::base::debian::llvm::{DEFAULT_VERSION, Libraries};

struct WantedVersion<'a> {
    major: u32,
    /// Where the version was found, for a warning: a file's name, or `find_package`.
    named_by: &'a str,
}

/// The name of a file which shows that the project builds against one commit of LLVM, if any does.
pub fn pinned_by(files: &Files) -> Option<String> {
    let hash_file = pattern!(r"(?i)(^|/)llvm[-_.]?(hash|commit|revision|sha)(\.txt)?$");
    if let Some(file) = files.names_matching(hash_file).next() {
        return Some(file.to_owned());
    }
    let script = pattern!(r"(CMakeLists\.txt|\.cmake|\.sh|Dockerfile|\.ya?ml)$");
    // Outside a comment: a CMake download or a shell command, followed by the address of
    // LLVM's repository.
    let fetches_llvm = pattern!(
        r"(?m)^[^#\n]*\b(GIT_REPOSITORY|URL|clone|fetch|wget|curl)\s.*/llvm(-project\b|(\.git)?\s*$)"
    );
    let (file, _) = files
        .texts(script)
        .find(|(_, text)| fetches_llvm.is_match(text))?;
    Some(file.to_owned())
}

/// The packages that give the project its LLVM. Empty if it uses none.
pub fn packages(files: &Files, outline: &Outline, warnings: &mut Vec<String>) -> Vec<String> {
    let libraries = if outline.depends_on("MLIR") {
        Libraries::Mlir
    } else if outline.depends_on("LLVM") || outline.depends_on("Clang") {
        Libraries::Llvm
    } else {
        return Vec::new();
    };
    let wanted = version_in_find_package(outline).or_else(|| version_in_files(files));
    let aim = wanted
        .as_ref()
        .map_or(DEFAULT_VERSION, |wanted| wanted.major);
    let version = llvm_version::choose(aim, libraries, outline.depends_on("Clang"), warnings);
    match wanted {
        None => warnings.push(format!(
            "the project does not say which LLVM it needs, so the configuration has {version}"
        )),
        Some(WantedVersion { major, named_by }) if major != version => warnings.push(format!(
            "{named_by} names LLVM {major}, and the nearest that every target is known to have is {version}. `llvm:` names one of your own"
        )),
        Some(_) => {}
    }

    libraries.packages(version, outline.depends_on("Clang"))
}

fn version_in_find_package(outline: &Outline) -> Option<WantedVersion<'static>> {
    let major = outline
        .dependencies
        .iter()
        .filter(|dependency| dependency.name == "MLIR" || dependency.name == "LLVM")
        .find_map(|dependency| dependency.major_version)?;
    Some(WantedVersion {
        major,
        named_by: "find_package",
    })
}

/// A configured build is the best evidence, then scripts, and then prose.
fn version_in_files(files: &Files) -> Option<WantedVersion<'_>> {
    let caches = pattern!(r"CMakeCache\.txt$");
    let scripts = pattern!(r"(CMake\w+\.(txt|json)|\.cmake|\.ya?ml|Dockerfile|\.sh)$");
    let prose = pattern!(r"(?i)^readme");
    for names in [caches, scripts, prose] {
        for (file, text) in files.texts(names) {
            if let Some(major) = version_in(file, &text) {
                return Some(WantedVersion {
                    major,
                    named_by: file,
                });
            }
        }
    }
    None
}

fn version_in(file: &str, text: &str) -> Option<u32> {
    // The two digits in `llvm-19`, `libmlir-19`, `LLVM 19`, `llvmorg-19` or `LLVM_VERSION: 19`.
    let version = pattern!(
        r"(?i)\b(?:lib)?(?:llvm|mlir)(?:org-|[- ]|_(?:major_)?version(?:_major)?\W{1,4})([1-9]\d)\b"
    );
    // A cache also lists whatever else CMake came across, so only the LLVM that it chose counts.
    let is_cache = file.ends_with(CMAKE_CACHE);
    let found = text
        .lines()
        .filter(|line| !is_cache || line.starts_with("LLVM_DIR:") || line.starts_with("MLIR_DIR:"))
        .find_map(|line| version.captures(line))?;
    found[1].parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_read_from_scripts_and_prose_and_from_the_choice_in_a_cache() {
        for (file, text, expected) in [
            ("ci.yml", "install libmlir-18-dev", Some(18)),
            ("build.sh", "git checkout llvmorg-17.0.6", Some(17)),
            ("README.md", "Needs LLVM 20.", Some(20)),
            ("README.md", "Needs LLVM.", None),
            (
                "b/CMakeCache.txt",
                "AR:FILEPATH=/usr/lib/llvm-14/bin/ar\nLLVM_DIR:PATH=/usr/lib/llvm-16",
                Some(16),
            ),
        ] {
            assert_eq!(version_in(file, text), expected, "{text}");
        }
    }
}
