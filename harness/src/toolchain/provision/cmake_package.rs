//! Finds an installed CMake package and its version by reading its files. This lets samebits check
//! and report a project's dependencies quickly, and where there is no CMake to run.

use std::fs;
use std::path::{Path, PathBuf};

/// Whether `folder` has the file that `find_package(name)` loads.
fn has_config(folder: &Path, name: &str) -> bool {
    let wanted = config_file_names(name);
    sorted_entries(folder)
        .iter()
        .any(|file| wanted.iter().any(|wanted| file.ends_with(wanted)))
}

/// The two names under which `find_package(name)` looks for that file.
pub fn config_file_names(name: &str) -> [String; 2] {
    [
        format!("{name}Config.cmake"),
        format!("{}-config.cmake", name.to_lowercase()),
    ]
}

/// The version that the package in `folder` declares.
pub fn version_in_config(folder: &Path) -> Option<String> {
    let file = sorted_entries(folder).into_iter().find(|file| {
        let path = file.to_string_lossy().to_lowercase();
        path.ends_with("version.cmake")
    })?;
    let text = fs::read_to_string(file).ok()?;
    let setting = pattern!(r#"(?i)set *\(PACKAGE_VERSION +"?([0-9][^")\s]*)"#).captures(&text)?;
    Some(setting[1].to_owned())
}

/// The folders of the package `name` among `PARENT/cmake/NAME*` and `PARENT/NAME*/cmake`.
pub fn folders_below(parent: &Path, name: &str) -> Vec<PathBuf> {
    let mut folders = entries_named_like(&parent.join("cmake"), name);
    for folder in entries_named_like(parent, name) {
        folders.push(folder.join("cmake"));
    }
    folders.retain(|folder| has_config(folder, name));
    folders
}

/// Like CMake, this ignores case and allows a suffix, such as a version.
fn entries_named_like(folder: &Path, name: &str) -> Vec<PathBuf> {
    let prefix = name.to_lowercase();
    let mut entries = sorted_entries(folder);
    entries.retain(|entry| {
        let own_name = entry.file_name().unwrap_or_default().to_string_lossy();
        own_name.to_lowercase().starts_with(&prefix)
    });
    entries
}

fn sorted_entries(folder: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(folder) else {
        return Vec::new();
    };
    let mut paths: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_package_is_found_in_either_layout_with_its_version() {
        let parent = tempfile::tempdir().unwrap();
        for (file, text) in [
            ("cmake/acme-2.1/AcmeConfig.cmake", ""),
            (
                "cmake/acme-2.1/AcmeConfigVersion.cmake",
                "set(PACKAGE_VERSION \"2.1.0\")",
            ),
            ("cmake/acme-extras/AcmeExtrasConfig.cmake", ""),
            ("Acme/cmake/acme-config.cmake", ""),
        ] {
            let file = parent.path().join(file);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, text).unwrap();
        }
        let expected = ["cmake/acme-2.1", "Acme/cmake"].map(|folder| parent.path().join(folder));
        assert_eq!(folders_below(parent.path(), "Acme"), expected);
        assert_eq!(version_in_config(&expected[0]).as_deref(), Some("2.1.0"));
        assert_eq!(version_in_config(&expected[1]), None);
    }
}
