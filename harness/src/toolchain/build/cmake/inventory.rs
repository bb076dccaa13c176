//! What a configured CMake project found and did not find, from CMake's cache and from the table
//! that `survey.cmake` writes.

use std::collections::HashMap;
use std::path::Path;

use regex::Regex;

use super::find_calls::{FindCall, read_or_empty};
use crate::analysis::diagnose::catalog;
use crate::model::problem::DependencyKind;
use crate::model::record::Dependency;
use crate::toolchain::build::Survey;
use crate::toolchain::provision::cmake_package::version_in_config;
use crate::toolchain::provision::sysroot::Sysroot;

/// Variables that start so belong to CMake or to its pkg-config module, not to the project.
const INTERNAL_PREFIXES: [&str; 4] = ["CMAKE_", "PKGCFG_", "PKG_CONFIG_", "_"];

/// Lists the dependencies and the built programs and libraries of CMake's build folder `products`.
/// `calls` are the `find_package` and similar calls in the project's own files.
pub fn take(products: &Path, calls: &[FindCall], sysroot: &Sysroot) -> Survey {
    let cache_text = read_or_empty(&products.join("CMakeCache.txt"));
    let cache = CmakeCache::parse(&cache_text);
    let table_text = read_or_empty(&products.join("samebits-survey.tsv"));
    let table = Table::parse(&table_text);

    let mut searches = Vec::new();
    for package in &table.packages {
        searches.push(package_search(package, &cache, calls));
    }
    searches.extend(calls.iter().filter_map(|call| direct_search(call, &cache)));
    searches.extend(searches_without_call(&cache, &table.packages, calls));

    let dependencies = merge_by_name(searches, sysroot);
    Survey {
        awaited: awaited_programs(calls, &dependencies),
        dependencies,
        products: table.products,
        ..Survey::default()
    }
}

/// CMakeCache.txt, whose entries read `NAME:TYPE=VALUE`.
struct CmakeCache<'a> {
    text: &'a str,
    entries: HashMap<&'a str, &'a str>,
}

impl<'a> CmakeCache<'a> {
    fn parse(text: &'a str) -> Self {
        let entries = text
            .lines()
            .filter_map(|line| Some((line.split_once(':')?.0, line.split_once('=')?.1)))
            .collect();
        Self { text, entries }
    }

    /// The value of `variable`, unless it says that nothing was found.
    fn result(&self, variable: &str) -> Option<&'a str> {
        let value = self.entries.get(variable).copied();
        value.filter(|value| !value.is_empty() && !value.ends_with("NOTFOUND"))
    }
}

/// What `survey.cmake` writes.
#[derive(Default)]
struct Table<'a> {
    products: Vec<String>,
    packages: Vec<PackageRow<'a>>,
}

struct PackageRow<'a> {
    name: &'a str,
    found: bool,
    /// Empty if the package sets none.
    version: &'a str,
}

impl<'a> Table<'a> {
    fn parse(text: &'a str) -> Self {
        let mut table = Self::default();
        for row in text.lines() {
            match row.split('\t').collect::<Vec<_>>()[..] {
                ["product", name] => table.products.push(name.to_owned()),
                [outcome, name, version] => table.packages.push(PackageRow {
                    name,
                    found: outcome == "FOUND",
                    version,
                }),
                _ => {}
            }
        }
        table
    }
}

/// One search that CMake made, and its result.
struct Search<'a> {
    name: &'a str,
    kind: DependencyKind,
    /// `None` if no call in the project's own files is known to have made it.
    call: Option<&'a FindCall>,
    found: bool,
    version: Option<String>,
    path: Option<&'a str>,
}

/// The search of a `find_package`.
fn package_search<'a>(
    package: &PackageRow<'a>,
    cache: &CmakeCache<'a>,
    calls: &'a [FindCall],
) -> Search<'a> {
    let name = package.name;
    let config_folder = cache.result(&format!("{name}_DIR"));
    // A find module that succeeds leaves a summary such as `[/usr/lib/libz.so][v1.3()]`.
    let summary = cache.result(&format!("FIND_PACKAGE_MESSAGE_DETAILS_{name}"));
    let in_summary = |part: &Regex| Some(part.captures(summary?)?.get(1)?.as_str());
    // The table has only the last attempt, and a project may try again after one that worked.
    let found = package.found || summary.is_some();
    let version = if !found {
        None
    } else if !package.version.is_empty() {
        Some(package.version.to_owned())
    } else if let Some(version) = in_summary(pattern!(r"\[v([0-9][^(\]]*)")) {
        Some(version.to_owned())
    } else {
        config_folder.and_then(|folder| version_in_config(Path::new(folder)))
    };
    Search {
        name,
        kind: DependencyKind::Cmake,
        call: calls
            .iter()
            .find(|call| call.kind == DependencyKind::Cmake && call.subject == name),
        found,
        version,
        path: config_folder.or(in_summary(pattern!(r"^\[(/[^\];]*)"))),
    }
}

/// The search of a call other than `find_package`, if it ran.
fn direct_search<'a>(call: &'a FindCall, cache: &CmakeCache<'a>) -> Option<Search<'a>> {
    // The calls in a find module are reported through its package.
    let is_in_find_module = pattern!(r"(^|/)Find\w+\.cmake$").is_match(&call.location.file);
    if call.kind == DependencyKind::Cmake || is_in_find_module {
        return None;
    }
    let subject = &call.subject;
    let (variable, version) = if call.kind == DependencyKind::PkgConfig {
        (
            format!("{subject}_FOUND"),
            cache.result(&format!("{subject}_VERSION")),
        )
    } else {
        (subject.clone(), None)
    };
    // A call in a branch that was not taken leaves nothing in the cache.
    if !cache.entries.contains_key(variable.as_str()) {
        return None;
    }
    let result = cache.result(&variable);
    Some(Search {
        name: &call.name,
        kind: call.kind,
        call: Some(call),
        found: result.is_some(),
        version: version.map(str::to_owned),
        path: result.filter(|path| path.starts_with('/')),
    })
}

/// Searches that show only in the cache, such as those of calls that compute their variable's name.
fn searches_without_call<'a>(
    cache: &CmakeCache<'a>,
    packages: &[PackageRow<'_>],
    calls: &[FindCall],
) -> Vec<Search<'a>> {
    let mut covered_prefixes = Vec::from(INTERNAL_PREFIXES.map(String::from));
    covered_prefixes.extend(packages.iter().map(|package| package.name.to_uppercase()));

    let mut searches = Vec::new();
    // CMake writes this comment above the variable that holds the result of a `find_…` call.
    let search_result = pattern!(r"(?m)^//Path to a (program|library|file)\.\n(\w+):");
    for entry in search_result.captures_iter(cache.text) {
        let (_, [noun, variable]) = entry.extract();
        let uppercase = variable.to_uppercase();
        if covered_prefixes
            .iter()
            .any(|prefix| uppercase.starts_with(prefix))
            || calls.iter().any(|call| call.subject == variable)
        {
            continue;
        }
        let path = cache.result(variable);
        searches.push(Search {
            name: variable,
            kind: match noun {
                "program" => DependencyKind::Program,
                _ => DependencyKind::Library,
            },
            call: None,
            found: path.is_some(),
            version: None,
            path,
        });
    }
    searches
}

/// One dependency for each name: from the first search that found it, or else from the very first.
fn merge_by_name(searches: Vec<Search<'_>>, sysroot: &Sysroot) -> Vec<Dependency> {
    let mut dependencies: Vec<Dependency> = Vec::new();
    for search in searches {
        let earlier = dependencies
            .iter_mut()
            .find(|other| other.name.eq_ignore_ascii_case(search.name));
        match earlier {
            Some(earlier) if search.found && !earlier.found => {
                *earlier = to_dependency(search, sysroot);
            }
            Some(_) => {}
            None => dependencies.push(to_dependency(search, sysroot)),
        }
    }
    dependencies
}

fn to_dependency(search: Search<'_>, sysroot: &Sysroot) -> Dependency {
    let mut dependency = Dependency {
        name: search.name.to_owned(),
        found: search.found,
        version: search.version,
        location: search.call.map(|call| call.location.clone()),
        ..Dependency::default()
    };
    if search.found {
        dependency.path = search.path.map(|path| sysroot.abbreviate(path));
    } else {
        dependency.fix = Some(catalog::advice(
            search.name,
            search.kind,
            sysroot.audience(),
            None,
        ));
    }
    dependency
}

/// The programs whose arrival on PATH may mean that a missing dependency has been installed.
fn awaited_programs(calls: &[FindCall], dependencies: &[Dependency]) -> Vec<String> {
    let mut programs = Vec::new();
    for call in calls {
        let is_missing = dependencies
            .iter()
            .any(|dependency| !dependency.found && dependency.name == call.name);
        if !is_missing {
            continue;
        }
        if call.kind == DependencyKind::Program {
            programs.extend(call.arguments.iter().cloned());
        } else {
            // A package such as Doxygen is a program of that name.
            programs.push(call.name.to_lowercase());
        }
    }
    programs
}

#[cfg(test)]
mod tests {
    use super::*;

    const CACHE: &str = "\
FIND_PACKAGE_MESSAGE_DETAILS_ZLIB:INTERNAL=[/lib/libz.so][/include][v1.3()]
Foo_DIR:PATH=/lib/cmake/Foo
Bar_DIR:PATH=Bar_DIR-NOTFOUND
//Path to a library.
ZLIB_LIBRARY:FILEPATH=/lib/libz.so
//Path to a program.
CMAKE_AR:FILEPATH=/bin/ar
//Path to a program.
TOOL_dot:FILEPATH=TOOL_dot-NOTFOUND
";
    const TABLE: &str = "FOUND\tFoo\t2\nNOT_FOUND\tZLIB\t\nNOT_FOUND\tBar\t3\nproduct\topt\n";

    #[test]
    fn a_package_is_found_if_any_attempt_found_it() {
        let cache = CmakeCache::parse(CACHE);
        let table = Table::parse(TABLE);
        assert_eq!(table.products, ["opt"]);
        let expected = [
            (true, Some("2"), Some("/lib/cmake/Foo")),
            (true, Some("1.3"), Some("/lib/libz.so")),
            (false, None, None),
        ];
        assert_eq!(table.packages.len(), expected.len());
        for (package, expected) in table.packages.iter().zip(expected) {
            let search = package_search(package, &cache, &[]);
            let actual = (search.found, search.version.as_deref(), search.path);
            assert_eq!(actual, expected, "{}", package.name);
        }
    }

    #[test]
    fn the_variables_of_cmake_and_of_packages_are_no_searches_of_their_own() {
        let packages = Table::parse(TABLE).packages;
        let searches = searches_without_call(&CmakeCache::parse(CACHE), &packages, &[]);
        let results: Vec<_> = searches
            .iter()
            .map(|search| (search.name, search.found))
            .collect();
        assert_eq!(results, [("TOOL_dot", false)]);
    }
}
