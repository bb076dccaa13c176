//! Finds the calls of `find_package` and its relatives in a project's CMake files.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Captures;

use crate::base::system::files::{relative, text_of};
use crate::model::location::Location;
use crate::model::problem::DependencyKind;

const MOST_ARGUMENTS: usize = 20;

pub struct FindCall {
    pub kind: DependencyKind,
    /// The first argument: the package, or the variable that gets the result.
    pub subject: String,
    /// What the user would call the dependency.
    pub name: String,
    /// The words after the subject, some of which are other names for the dependency.
    pub arguments: Vec<String>,
    pub location: Location,
}

/// The calls in `scripts`, with locations that are relative to `root`.
pub fn in_scripts(scripts: &[PathBuf], root: &Path) -> Vec<FindCall> {
    let mut calls = Vec::new();
    for script in scripts {
        calls.extend(in_text(
            &read_or_empty(script),
            &text_of(&relative(script, root)),
        ));
    }
    calls
}

pub fn read_or_empty(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

fn in_text(text: &str, file: &str) -> Vec<FindCall> {
    // In `find_program(TOOL NAMES a b)`, the subject is `TOOL` and the first name is `a`.
    let call = pattern!(
        r#"(?mix)
        ^[\ \t]*
        (?<command>find_package|find_program|find_library|find_path|find_file
            |pkg_check_modules|pkg_search_module)
        \s*\(\s*
        "?(?<subject>[\w.+-]+)"?
        (?:\s+(?:NAMES|REQUIRED|QUIET|IMPORTED_TARGET|GLOBAL)\b)*
        \s*"?(?<first_name>[\w./+-]*)"#
    );
    call.captures_iter(text)
        .map(|found| read_call(&found, text, file))
        .collect()
}

fn read_call(found: &Captures<'_>, text: &str, file: &str) -> FindCall {
    let (_, [command, subject, first_name]) = found.extract();
    let kind = match command.to_lowercase().as_str() {
        "find_package" => DependencyKind::Cmake,
        "find_program" => DependencyKind::Program,
        "find_library" => DependencyKind::Library,
        "find_path" | "find_file" => DependencyKind::Header,
        _ => DependencyKind::PkgConfig,
    };
    let name = if kind == DependencyKind::Cmake || first_name.is_empty() {
        subject.to_owned()
    } else if kind == DependencyKind::Library {
        format!("lib{}", first_name.trim_start_matches("lib"))
    } else {
        first_name.to_owned()
    };
    let subject_end = found.name("subject").map_or(0, |subject| subject.end());
    let rest_of_call = text[subject_end..].split(')').next().unwrap_or("");
    let arguments = pattern!(r"\b[A-Za-z][\w.+-]*")
        .find_iter(rest_of_call)
        .take(MOST_ARGUMENTS)
        .map(|word| word.as_str().to_owned())
        .collect();
    let lines_before = text[..found.get_match().start()].matches('\n').count();
    FindCall {
        kind,
        subject: subject.to_owned(),
        name,
        arguments,
        location: Location {
            file: file.to_owned(),
            line: lines_before as u32 + 1,
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_names_what_the_user_would_install() {
        use DependencyKind::{Cmake, Header, Library, PkgConfig, Program};
        for (text, kind, name) in [
            ("find_package(ZLIB 1.2 REQUIRED)", Cmake, "ZLIB"),
            (" \tFIND_PROGRAM (DOT NAMES dot)", Program, "dot"),
            ("find_program(DOT ${names})", Program, "DOT"),
            ("find_library(Z\n  \"z\")", Library, "libz"),
            ("find_library(Z libz)", Library, "libz"),
            ("find_path(H a/b.h)", Header, "a/b.h"),
            ("pkg_check_modules(F QUIET GLOBAL ffi)", PkgConfig, "ffi"),
        ] {
            let calls = in_text(text, "");
            assert_eq!(
                (calls[0].kind, calls[0].name.as_str()),
                (kind, name),
                "{text}"
            );
        }
    }

    #[test]
    fn a_call_has_its_line_and_its_own_arguments() {
        let text = "# find_package(A)\nfind_program(B NAMES b b-2)\nproject(c)\n";
        let calls = in_text(text, "");
        assert_eq!(calls.len(), 1);
        assert_eq!(calls[0].location.line, 2);
        assert_eq!(calls[0].arguments, ["NAMES", "b", "b-2"]);
    }
}
