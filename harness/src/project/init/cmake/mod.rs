//! Interprets a CMake project's listfiles just far enough to see its programs and lit suites.
//!
//! `samebits init` proposes a configuration from them. It runs none of the project's code, so it
//! cannot ask CMake. The result is a guess, which the user reviews.

mod syntax;
mod variables;

use std::path::{Path, PathBuf};

use encoding_rs::UTF_8;

use super::outline::{BuildSystem, Dependency, Outline, Program};
use syntax::Command;
use variables::{BUILD_ROOT, SOURCE_ROOT, Variables};

/// Nothing is interpreted at this depth. A subdirectory is one level deeper than its parent.
const DEPTH_LIMIT: usize = 32;
/// A loop, or a jump to a folder by its absolute path, counts as this many levels. Both multiply
/// the work, so nesting them has to reach the limit soon.
const COSTLY_LEVELS: usize = DEPTH_LIMIT / 3;

/// `source` is the folder in `root` that has the top listfile.
pub fn read(root: &Path, source: &'static str) -> (BuildSystem, Outline) {
    let mut interpreter = Interpreter {
        source_root: root.join(source),
        variables: Variables::predefined(),
        branches: Vec::new(),
        test_options: Vec::new(),
        outline: Outline::default(),
    };
    let top = Scope {
        folder: Path::new(""),
        depth: 0,
    };
    interpreter.run_listfile(top, BUILD_ROOT);
    let build_system = BuildSystem::Cmake {
        source,
        test_options: interpreter.test_options,
    };
    (build_system, interpreter.outline)
}

struct Interpreter {
    source_root: PathBuf,
    variables: Variables,
    /// For each open `if`, whether its current branch is taken; `None` if that is unknown.
    /// Every branch is interpreted: this only decides whether a program is optional.
    branches: Vec<Option<bool>>,
    /// Options that are off by default and seem to enable tests, such as `FOO_BUILD_TESTS`.
    test_options: Vec<String>,
    outline: Outline,
}

#[derive(Clone, Copy)]
struct Scope<'a> {
    /// The current source folder, relative to the top one.
    folder: &'a Path,
    depth: usize,
}

impl Interpreter {
    fn run_listfile(&mut self, scope: Scope<'_>, build_folder: &str) {
        let path = self.source_root.join(scope.folder).join("CMakeLists.txt");
        let bytes = std::fs::read(path).unwrap_or_default();
        let (listfile, _) = UTF_8.decode_with_bom_removal(&bytes);

        let outer_branches = self.branches.len();
        let outer_variables = self.variables.clone();
        self.variables.set_build_folder(build_folder);
        self.run_commands(&syntax::parse(&listfile), scope);
        self.branches.truncate(outer_branches);
        self.variables = outer_variables;
    }

    fn run_commands(&mut self, mut commands: &[Command], scope: Scope<'_>) {
        if scope.depth >= DEPTH_LIMIT {
            return;
        }
        while let [command, rest @ ..] = commands {
            commands = rest;
            let name = command.name.as_str();
            let arguments: Vec<String> = command
                .arguments
                .iter()
                .map(|argument| self.variables.expand(argument))
                .collect();
            if matches!(name, "foreach" | "function" | "macro") {
                let (body, after_block) = syntax::split_block(name, commands);
                commands = after_block;
                // Functions and macros are never called.
                if name == "foreach" {
                    self.run_loop(&arguments, body, scope);
                }
            } else {
                self.run_command(name, &arguments, scope);
            }
        }
    }

    fn run_loop(&mut self, arguments: &[String], body: &[Command], scope: Scope<'_>) {
        let [variable, lists @ ..] = arguments else {
            return;
        };
        let depth = scope.depth + COSTLY_LEVELS;
        for item in lists.iter().flat_map(|list| list.split(';')) {
            if !matches!(item, "IN" | "ITEMS") {
                self.variables.set(variable, item);
                self.run_commands(body, Scope { depth, ..scope });
            }
        }
    }

    fn run_command(&mut self, name: &str, arguments: &[String], scope: Scope<'_>) {
        match (name, arguments) {
            ("if" | "elseif" | "else" | "endif", _) => self.branch(name, arguments),
            ("project", [project, ..]) => self.variables.start_project(project, scope.folder),
            ("option", [option, _help, default, ..]) => {
                self.variables.set_if_unset(option, default)
            }
            ("option", [option, ..]) => self.variables.set_if_unset(option, "OFF"),
            ("set", [variable, rest @ ..]) => {
                let end = rest.iter().position(|word| word == "CACHE");
                let values = &rest[..end.unwrap_or(rest.len())];
                self.variables.set(variable, &values.join(";"));
            }
            ("find_package", [package, rest @ ..]) => self.outline.dependencies.push(Dependency {
                name: package.clone(),
                major_version: rest.first().and_then(|range| newest_major_version(range)),
            }),
            ("add_subdirectory", [child, rest @ ..]) => self.add_subdirectory(child, rest, scope),
            ("set_target_properties", [target, properties @ ..])
            | ("set_property", [_, target, properties @ ..]) => self.rename(target, properties),
            ("configure_lit_site_cfg" | "configure_file", [_, output, ..]) => {
                self.configure_file(output);
            }
            (_, [program, rest @ ..]) if adds_a_program(name) => self.add_program(program, rest),
            _ => {}
        }
    }

    fn branch(&mut self, keyword: &str, condition: &[String]) {
        match (keyword, self.branches.last_mut()) {
            ("if", _) => {
                let is_taken = self.evaluate(condition);
                self.branches.push(is_taken);
            }
            ("elseif", Some(is_taken)) => *is_taken = None,
            ("else", Some(Some(is_taken))) => *is_taken = !*is_taken,
            ("endif", _) => {
                self.branches.pop();
            }
            _ => {}
        }
    }

    /// The value of `VARIABLE` or `NOT VARIABLE`; `None` for any other condition. An option that
    /// would enable tests is turned on here, as the proposed configuration will turn it on.
    fn evaluate(&mut self, condition: &[String]) -> Option<bool> {
        match condition {
            [not, variable] if not == "NOT" => Some(!self.variables.truth(variable)?),
            [variable] => {
                if self.variables.truth(variable) == Some(false) && enables_tests(variable) {
                    self.test_options.push(variable.clone());
                    self.variables.set(variable, "ON");
                }
                self.variables.truth(variable)
            }
            _ => None,
        }
    }

    fn add_subdirectory(&mut self, child: &str, rest: &[String], scope: Scope<'_>) {
        let mut base = scope.folder;
        let mut relative = child;
        let mut depth = scope.depth + 1;
        if let Some(below_root) = child.strip_prefix(SOURCE_ROOT) {
            base = Path::new("");
            relative = below_root.trim_start_matches('/');
            depth += COSTLY_LEVELS;
        }
        let joined = base.join(relative.trim_start_matches("./"));
        let folder: &Path = &joined.components().collect::<PathBuf>();
        if is_third_party(relative) || relative == "." || folder == base {
            return;
        }
        let build_folder = match rest.first() {
            Some(named) if named != "EXCLUDE_FROM_ALL" && named != "SYSTEM" => named.into(),
            _ => folder
                .strip_prefix(scope.folder)
                .unwrap_or(folder)
                .to_string_lossy(),
        };
        let build_folder = self.variables.output_path(&build_folder);
        self.run_listfile(Scope { folder, depth }, &build_folder);
    }

    fn add_program(&mut self, name: &str, arguments: &[String]) {
        let has = |keyword: &str| arguments.iter().any(|word| word == keyword);
        let is_known = self.outline.programs.iter().any(|known| known.name == name);
        if is_known || has("IMPORTED") || has("ALIAS") {
            return;
        }
        let is_certain = self.branches.iter().all(|is_taken| *is_taken == Some(true));
        self.outline.programs.push(Program {
            name: name.to_owned(),
            is_optional: has("EXCLUDE_FROM_ALL") || !is_certain,
        });
    }

    /// Follows an `OUTPUT_NAME` among the `properties`.
    fn rename(&mut self, target: &str, properties: &[String]) {
        let mut programs = self.outline.programs.iter_mut();
        if let Some([_, name]) = properties.windows(2).find(|pair| pair[0] == "OUTPUT_NAME")
            && let Some(program) = programs.find(|program| program.name == target)
        {
            program.name.clone_from(name);
        }
    }

    /// Notes a suite, if `output` is a lit site configuration.
    fn configure_file(&mut self, output: &str) {
        // Captures the folder below the build's top. One with a `$` has an unknown variable in it.
        let site_configuration = pattern!(r"^\{build\}/([^$]*?)/?lit\.site\.cfg(?:\.py)?$");
        if let Some(found) = site_configuration.captures(&self.variables.output_path(output)) {
            self.outline
                .lit_suites
                .push(format!("{BUILD_ROOT}/{}", &found[1]));
        }
    }
}

/// 19 for `19.1`, and for the range `17...19.1`.
fn newest_major_version(range: &str) -> Option<u32> {
    let newest = range.rsplit("...").next()?;
    newest.split('.').next()?.parse().ok()
}

/// `add_executable`, and wrappers such as `add_llvm_executable` and `add_mlir_tool`.
fn adds_a_program(command: &str) -> bool {
    pattern!(r"^add_(\w+_)?(executable|tool)$").is_match(command)
}

fn enables_tests(option: &str) -> bool {
    pattern!("_TEST(S|ING)?$").is_match(option)
        && !pattern!("(^|_)(SKIP|DISABLE|NO|WITHOUT|EXCLUDE)_").is_match(option)
}

/// Whether `folder` is outside the project, or is named like a vendored one. Another project's
/// programs are not under test.
fn is_third_party(folder: &str) -> bool {
    pattern!(r"(?i)^/|\.\.|(^|/)(third[-_]?party|extern(als?)?|vendor|llvm-project)(/|$)")
        .is_match(folder)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The programs of a project with this one listfile. An optional one ends in `?`.
    fn programs(listfile: &str) -> String {
        let root = tempfile::tempdir().unwrap();
        std::fs::write(root.path().join("CMakeLists.txt"), listfile).unwrap();
        let (_, outline) = read(root.path(), "");
        let mut names = Vec::new();
        for Program { name, is_optional } in outline.programs {
            names.push(if is_optional { name + "?" } else { name });
        }
        names.join(" ")
    }

    #[test]
    fn programs_are_found_through_variables_loops_and_conditions() {
        for (listfile, expected) in [
            ("\u{feff}add_executable(a) add_mlir_tool(b)", "a b"),
            (
                "add_executable(a IMPORTED) add_executable(b EXCLUDE_FROM_ALL)",
                "b?",
            ),
            ("project(p) add_executable(${PROJECT_NAME}-opt)", "p-opt"),
            (
                "set(L a b) foreach(T ${L}) add_executable(${T}) endforeach()",
                "a b",
            ),
            (
                "function(f) add_executable(a) endfunction() add_executable(b)",
                "b",
            ),
            (
                "option(X help ON) if(X) add_executable(a) else() add_executable(b) endif()",
                "a b?",
            ),
            (
                "if(UNKNOWN) add_executable(a) endif() add_executable(b)",
                "a? b",
            ),
            (
                "option(P_TESTS help) if(P_TESTS) add_executable(a) endif()",
                "a",
            ),
            (
                "add_executable(a) set_target_properties(a PROPERTIES OUTPUT_NAME b)",
                "b",
            ),
        ] {
            assert_eq!(programs(listfile), expected, "{listfile}");
        }
    }
}
