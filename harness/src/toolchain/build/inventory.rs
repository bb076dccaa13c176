//! What a configured CMake project found and did not find, from its cache and `survey.cmake`.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::Survey;
use crate::analysis::diagnose::catalog;
use crate::base::system::files::{relative, text_of};
use crate::model::location::Location;
use crate::model::problem::DependencyKind;
use crate::model::record::Dependency;
use crate::toolchain::provision::sysroot::Sysroot;
use crate::toolchain::require::version_in_config;

/// A `find_…` command in the project's own files.
struct Call {
    sought: DependencyKind,
    /// The package, or the variable that gets the result.
    subject: String,
    /// What the user would call the thing.
    name: String,
    /// Every word after the variable, some of which are other names for it.
    words: Vec<String>,
    location: Location,
}

fn calls(root: &Path, scripts: &[PathBuf]) -> Vec<Call> {
    let call = pattern!(
        r#"(?mi)^[ \t]*(find_package|find_program|find_library|find_path|find_file|pkg_check_modules|pkg_search_module)\s*\(\s*"?([\w.+-]+)"?(?:\s+(?:NAMES|REQUIRED|QUIET|IMPORTED_TARGET|GLOBAL)\b)*\s*"?([\w./+-]*)"#
    );
    let mut calls = Vec::new();
    for script in scripts {
        let text = String::from_utf8_lossy(&fs::read(script).unwrap_or_default()).into_owned();
        for found in call.captures_iter(&text) {
            let [command, subject, first] = found.extract().1;
            let (sought, name) = match command.to_lowercase().as_str() {
                "find_package" => (DependencyKind::Cmake, subject.to_owned()),
                "find_program" => (DependencyKind::Program, first.to_owned()),
                "find_library" => (
                    DependencyKind::Library,
                    format!("lib{}", first.trim_start_matches("lib")),
                ),
                "find_path" | "find_file" => (DependencyKind::Header, first.to_owned()),
                _ => (DependencyKind::PkgConfig, first.to_owned()),
            };
            let name = if sought != DependencyKind::Cmake && first.is_empty() {
                subject.to_owned()
            } else {
                name
            };
            let line = text[..found.get_match().start()].matches('\n').count() as u32 + 1;
            let arguments = text[found.get(2).map_or(0, |subject| subject.end())..]
                .split(')')
                .next()
                .unwrap_or("");
            let words = pattern!(r"\b[A-Za-z][\w.+-]*")
                .find_iter(arguments)
                .map(|word| word.as_str().to_owned())
                .take(20)
                .collect();
            let location = Location {
                file: text_of(&relative(script, root)),
                line,
            };
            calls.push(Call {
                sought,
                subject: subject.to_owned(),
                name,
                words,
                location,
            });
        }
    }
    calls
}

/// `scripts` are the project's own CMake files, and `root` the folder that locations are relative to.
pub fn take(products: &Path, root: &Path, scripts: &[PathBuf], sysroot: &Sysroot) -> Survey {
    let read = |name| {
        String::from_utf8_lossy(&fs::read(products.join(name)).unwrap_or_default()).into_owned()
    };
    let (entries, table) = (read("CMakeCache.txt"), read("samebits-survey.tsv"));
    let cache: HashMap<&str, &str> = entries
        .lines()
        .filter_map(|line| Some((line.split_once(':')?.0, line.split_once('=')?.1)))
        .collect();
    let value = |name: String| {
        cache
            .get(name.as_str())
            .copied()
            .filter(|value| !value.is_empty() && !value.ends_with("NOTFOUND"))
    };
    let calls = calls(root, scripts);
    let mut survey = Survey::default();
    let mut add =
        |name: &str, sought, call: Option<&Call>, found: bool, version, path: Option<&str>| {
            let dependency = Dependency {
                name: name.to_owned(),
                found,
                version,
                path: path.filter(|_| found).map(|path| sysroot.abbreviate(path)),
                location: call.map(|call| call.location.clone()),
                fix: (!found).then(|| catalog::advice(name, sought, sysroot.audience(), None)),
            };

            match survey
                .dependencies
                .iter_mut()
                .find(|other| other.name.eq_ignore_ascii_case(name))
            {
                Some(other) if found && !other.found => *other = dependency,
                Some(_) => {}
                None => survey.dependencies.push(dependency),
            }
        };
    let (mut products, mut prefixes) = (
        Vec::new(),
        ["CMAKE_", "PKGCFG_", "PKG_CONFIG_", "_"]
            .map(String::from)
            .to_vec(),
    );
    for row in table.lines() {
        match row.split('\t').collect::<Vec<_>>()[..] {
            ["product", name] => products.push(name.to_owned()),
            [outcome, name, version] => {
                let folder = value(format!("{name}_DIR"));
                let details = value(format!("FIND_PACKAGE_MESSAGE_DETAILS_{name}")).unwrap_or("");
                // CMake's list has only the last attempt, and a project may try a second way after one that worked.
                let found = outcome == "FOUND" || !details.is_empty();
                prefixes.push(name.to_uppercase());
                let detail = |form: &regex::Regex| Some(form.captures(details)?.get(1)?.as_str());
                let version = Some(version)
                    .filter(|version| !version.is_empty())
                    .or(detail(pattern!(r"\[v([0-9][^(\]]*)")));
                let version = version
                    .map(str::to_owned)
                    .or_else(|| version_in_config(Path::new(folder?)))
                    .filter(|_| found);
                let call = calls
                    .iter()
                    .find(|call| call.sought == DependencyKind::Cmake && call.subject == name);
                add(
                    name,
                    DependencyKind::Cmake,
                    call,
                    found,
                    version,
                    folder.or(detail(pattern!(r"^\[(/[^\];]*)"))),
                );
            }
            _ => {}
        }
    }
    // A find module's own calls are its package's business.
    let is_direct = |call: &&Call| {
        call.sought != DependencyKind::Cmake
            && !pattern!(r"(^|/)Find\w+\.cmake$").is_match(&call.location.file)
    };
    for call in calls.iter().filter(is_direct) {
        let variable = if call.sought == DependencyKind::PkgConfig {
            format!("{}_FOUND", call.subject)
        } else {
            call.subject.clone()
        };
        // A call in a branch that was not taken leaves nothing in the cache.
        if cache.contains_key(variable.as_str()) {
            let result = value(variable);
            let version = value(format!("{}_VERSION", call.subject))
                .filter(|_| call.sought == DependencyKind::PkgConfig);
            add(
                &call.name,
                call.sought,
                Some(call),
                result.is_some(),
                version.map(str::to_owned),
                result.filter(|path| path.starts_with('/')),
            );
        }
    }
    // The cache also has the results of calls whose variable is computed.
    for entry in
        pattern!(r"(?m)^//Path to a (program|library|file)\.\n(\w+):").captures_iter(&entries)
    {
        let [sort, variable] = entry.extract().1;
        let is_known = prefixes
            .iter()
            .any(|prefix| variable.to_uppercase().starts_with(prefix))
            || calls.iter().any(|call| call.subject == variable);
        if !is_known {
            let result = value(variable.to_owned());
            add(
                variable,
                if sort == "program" {
                    DependencyKind::Program
                } else {
                    DependencyKind::Library
                },
                None,
                result.is_some(),
                None,
                result,
            );
        }
    }
    let missed = |call: &&Call| {
        survey
            .dependencies
            .iter()
            .any(|each| !each.found && each.name == call.name)
    };
    let awaited = calls
        .iter()
        .filter(missed)
        .flat_map(|call| match call.sought {
            DependencyKind::Program => call.words.clone(),
            _ => vec![call.name.to_lowercase()],
        });
    Survey {
        products,
        awaited: awaited.collect(),
        ..survey
    }
}
