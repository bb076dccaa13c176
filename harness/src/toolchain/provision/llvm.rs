//! Finds lit and the version number in an LLVM installation, to read lit suites with the one and to
//! tell by the other which LLVM a target uses.
//!
//! `prefix` is the installation's top folder. It comes from Debian's packages, as
//! `SYSROOT/usr/lib/llvm-19` does, or the user names it under `llvm:` in the configuration.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::base::debian;
use crate::base::system::files::{text_of, write_executable};

/// The folder that holds lit's Python package, below a prefix that is laid out like LLVM's source.
const LIT_FOLDER: &str = "utils/lit";

/// The script that starts the lit of the installation at `prefix`.
pub fn lit_in(prefix: &Path) -> Option<PathBuf> {
    ["utils/lit/lit.py", "bin/llvm-lit"]
        .into_iter()
        .chain(debian::llvm::LIT_SCRIPTS)
        .map(|script| prefix.join(script))
        .find(|path| path.is_file())
}

/// The folder that Python must search in order to run `script`, if that is the `bin/lit` of an
/// installation with lit's package. Debian's names the folder by an absolute path, which is wrong
/// once it is unpacked into a sysroot.
pub fn lit_search_path(script: &Path) -> Option<PathBuf> {
    let script = script.canonicalize().ok()?;
    if !script.ends_with("bin/lit") {
        return None;
    }
    let folder = script.parent()?.parent()?.join(LIT_FOLDER);
    folder.join("lit/main.py").is_file().then_some(folder)
}

/// A script that starts the same lit as `script`, and needs no help to find its package. That is
/// `script` itself, or else a new one in `folder`.
pub fn standalone_lit(script: PathBuf, folder: &Path) -> Result<PathBuf> {
    let Some(search_path) = lit_search_path(&script) else {
        return Ok(script);
    };
    // A JSON string is a Python string too.
    let search_path = serde_json::to_string(&text_of(&search_path))?;
    let text = format!(
        r#"#!/usr/bin/env python3
import sys
sys.path[0] = {search_path}
from lit.main import main
if __name__ == "__main__":
    main()
"#
    );
    let standalone = folder.join("llvm-lit");
    write_executable(&standalone, text.as_bytes())?;
    Ok(standalone)
}

/// The installation's full version from its CMake package, such as `19.1.7`, or else the major
/// version from the folder's name: `19` for `llvm-19`.
pub fn version_in(prefix: &Path) -> Option<String> {
    let package =
        fs::read_to_string(prefix.join("lib/cmake/llvm/LLVMConfig.cmake")).unwrap_or_default();
    match pattern!(r"set\(LLVM_PACKAGE_VERSION (\d[^)\s]*)\)").captures(&package) {
        Some(setting) => Some(setting[1].to_owned()),
        None => debian::llvm::version_of_prefix(prefix).map(|major| major.to_string()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lit_is_found_in_each_layout_with_the_folder_that_its_script_cannot_find() {
        for (script, package, search_path) in [
            ("build/utils/lit/lit.py", "build/utils/lit/lit", None),
            ("utils/lit/lit.py", "utils/lit/lit", None),
            ("bin/lit", "utils/lit/lit", Some("utils/lit")),
            ("bin/lit", "lib/python3.11/site-packages/lit", None),
            ("bin/llvm-lit", "utils/lit/lit", None),
        ] {
            let folder = tempfile::tempdir().unwrap();
            let prefix = folder.path().canonicalize().unwrap();
            let script = prefix.join(script);
            for file in [&script, &prefix.join(package).join("main.py")] {
                write_executable(file, b"").unwrap();
            }
            assert_eq!(lit_in(&prefix).as_ref(), Some(&script));
            let expected = search_path.map(|path| prefix.join(path));
            assert_eq!(lit_search_path(&script), expected, "{package}");
        }
    }
}
