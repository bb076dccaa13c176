//! Reads a CMake project's listfiles far enough to see its programs and suites, without configuring it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

const DEEPEST: usize = 32;
/// Stands for the top source folder.
const TOP: &str = "{source}";
const BUILD_FOLDER: &str = "CMAKE_CURRENT_BINARY_DIR";

#[derive(Default)]
pub struct Outline {
    /// The names that it gives `find_package`, each with the version that it asks for.
    pub packages: Vec<(String, Option<u32>)>,
    pub programs: Vec<Program>,
    /// Folders with a lit site configuration, below `{build}`.
    pub suites: Vec<String>,
    /// Options that are off, and that its tests depend on.
    pub test_options: Vec<String>,
}

pub struct Program {
    pub name: String,
    /// It is built only under a condition that may not hold.
    pub is_optional: bool,
}

struct Call {
    name: String,
    words: Vec<String>,
}

fn calls(text: &str) -> Vec<Call> {
    let token = pattern!(r##"(?s)#\[=*\[.*?\]=*\]|#[^\n]*|"((?:[^"\\]|\\.)*)"|[()]|[^\s()"#]+"##);
    let (mut calls, mut name, mut depth) = (Vec::<Call>::new(), String::new(), 0usize);
    for found in token
        .captures_iter(text.trim_start_matches('\u{feff}'))
        .filter(|found| !found[0].starts_with('#'))
    {
        match (&found[0], calls.last_mut()) {
            ("(", _) => {
                calls.extend((depth == 0).then(|| Call {
                    name: name.to_lowercase(),
                    words: Vec::new(),
                }));
                depth += 1;
            }
            (")", _) => depth = depth.saturating_sub(1),
            (word, Some(call)) if depth > 0 => call.words.push(
                found
                    .get(1)
                    .map_or(word, |quoted| quoted.as_str())
                    .to_owned(),
            ),
            (word, _) => word.clone_into(&mut name),
        }
    }
    calls
}

#[derive(Default)]
struct Reader {
    root: PathBuf,
    variables: HashMap<String, String>,
    /// For each open `if`, whether its branch is taken, where that can be told.
    branches: Vec<Option<bool>>,
    outline: Outline,
}

pub fn read(root: &Path) -> Outline {
    let mut reader = Reader {
        root: root.to_owned(),
        ..Reader::default()
    };
    for name in ["CMAKE_BINARY_DIR", "PROJECT_BINARY_DIR"] {
        reader.variables.insert(name.into(), "{build}".into());
    }
    for name in ["CMAKE_SOURCE_DIR", "PROJECT_SOURCE_DIR"] {
        reader.variables.insert(name.into(), TOP.into());
    }
    reader.folder(Path::new(""), "{build}".into(), 0);
    reader.outline
}

fn turns_tests_on(option: &str) -> bool {
    pattern!("_TEST(S|ING)?$").is_match(option)
        && !pattern!("(^|_)(SKIP|DISABLE|NO|WITHOUT|EXCLUDE)_").is_match(option)
}

/// Another project's programs are not under test.
fn is_foreign(folder: &str) -> bool {
    pattern!(r"(?i)^/|\.\.|(^|/)(third[-_]?party|extern(als?)?|vendor|llvm-project)(/|$)")
        .is_match(folder)
}

impl Reader {
    fn folder(&mut self, folder: &Path, build_folder: String, depth: usize) {
        let text = std::fs::read(self.root.join(folder).join("CMakeLists.txt")).unwrap_or_default();
        let (open, variables) = (self.branches.len(), self.variables.clone());
        self.variables.insert(BUILD_FOLDER.into(), build_folder);
        self.run(&calls(&String::from_utf8_lossy(&text)), folder, depth);
        self.branches.truncate(open);
        self.variables = variables;
    }

    /// A relative path of an output is below the current build folder.
    fn output(&self, path: &str) -> String {
        let is_rooted =
            path.starts_with("{build}") || path.starts_with(['/', '$']) || path.starts_with(TOP);
        let whole = if is_rooted {
            path.to_owned()
        } else {
            format!("{}/{path}", self.variables[BUILD_FOLDER])
        };
        Path::new(&whole)
            .components()
            .collect::<PathBuf>()
            .to_string_lossy()
            .into_owned()
    }

    fn expand(&self, word: &str) -> String {
        let value = |found: &regex::Captures<'_>| match &found[1] {
            "CMAKE_CURRENT_SOURCE_DIR" | "CMAKE_CURRENT_LIST_DIR" => ".".into(),
            name => self
                .variables
                .get(name)
                .cloned()
                .unwrap_or_else(|| found[0].to_owned()),
        };
        pattern!(r"\$\{(\w+)\}")
            .replace_all(word, value)
            .chars()
            .take(4096)
            .collect()
    }

    fn run(&mut self, mut calls: &[Call], folder: &Path, depth: usize) {
        while let [call, rest @ ..] = calls
            && depth < DEEPEST
        {
            calls = rest;
            let words: Vec<String> = call.words.iter().map(|word| self.expand(word)).collect();
            if !["foreach", "function", "macro"].contains(&call.name.as_str()) {
                self.call(&call.name, &words, folder, depth);
                continue;
            }
            let mut open = 1;
            let is_end = |other: &Call| {
                open += i32::from(other.name == call.name)
                    - i32::from(other.name == format!("end{}", call.name));
                open == 0
            };
            let body;
            (body, calls) = calls.split_at(calls.iter().position(is_end).unwrap_or(calls.len()));
            let Some((variable, items)) = words.split_first().filter(|_| call.name == "foreach")
            else {
                continue;
            };
            for item in items
                .iter()
                .flat_map(|item| item.split(';'))
                .filter(|item| !["IN", "ITEMS"].contains(item))
            {
                self.variables.insert(variable.clone(), item.to_owned());
                // Deep at once, so that loops within loops cannot take for ever.
                self.run(body, folder, depth + DEEPEST / 3);
            }
        }
    }

    fn call(&mut self, name: &str, words: &[String], folder: &Path, depth: usize) {
        match (name, words) {
            ("if", _) => {
                let holds = self.holds(words);
                self.branches.push(holds);
            }
            ("elseif", _) => _ = self.branches.last_mut().map(Option::take),
            ("else", _) => {
                _ = self
                    .branches
                    .last_mut()
                    .map(|branch| *branch = branch.map(|holds| !holds))
            }
            ("endif", _) => _ = self.branches.pop(),
            ("project", [project, ..]) => {
                self.variables
                    .insert("PROJECT_NAME".into(), project.clone());
                for prefix in ["PROJECT", project] {
                    self.variables
                        .insert(format!("{prefix}_BINARY_DIR"), self.output(""));
                    self.variables.insert(
                        format!("{prefix}_SOURCE_DIR"),
                        format!("{TOP}/{}", folder.display()),
                    );
                }
            }
            ("option", [option, rest @ ..]) => {
                _ = self
                    .variables
                    .entry(option.clone())
                    .or_insert(rest.get(1).map_or("OFF".into(), Clone::clone));
            }
            ("set", [variable, values @ ..]) => {
                let values: Vec<&str> = values
                    .iter()
                    .map(String::as_str)
                    .take_while(|word| *word != "CACHE")
                    .collect();
                self.variables.insert(variable.clone(), values.join(";"));
            }
            ("find_package", [package, rest @ ..]) => {
                let version = rest
                    .first()
                    .and_then(|range| range.rsplit("...").next()?.split('.').next()?.parse().ok());
                self.outline.packages.push((package.clone(), version));
            }
            ("add_subdirectory", [child, rest @ ..]) => {
                let chosen = rest
                    .first()
                    .filter(|word| !["EXCLUDE_FROM_ALL", "SYSTEM"].contains(&word.as_str()));
                let (from, below, depth) = match child.strip_prefix(TOP) {
                    Some(below) => (
                        Path::new(""),
                        below.trim_start_matches('/'),
                        depth + DEEPEST / 3,
                    ),
                    None => (folder, child.as_str(), depth),
                };
                let path: PathBuf = from
                    .join(below.trim_start_matches("./"))
                    .components()
                    .collect();
                let own = path.strip_prefix(folder).unwrap_or(&path).to_string_lossy();
                let build_folder = self.output(chosen.map_or(&own, |word| word));
                if !is_foreign(below) && below != "." && path != from {
                    self.folder(&path, build_folder, depth + 1);
                }
            }
            ("set_target_properties", [target, rest @ ..])
            | ("set_property", [_, target, rest @ ..]) => {
                let renamed = rest.iter().skip_while(|word| *word != "OUTPUT_NAME").nth(1);
                let program = self
                    .outline
                    .programs
                    .iter_mut()
                    .find(|program| program.name == *target);
                program
                    .zip(renamed)
                    .into_iter()
                    .for_each(|(program, name)| program.name.clone_from(name));
            }
            ("configure_lit_site_cfg" | "configure_file", [_, output, ..]) => {
                let output = self.output(output);
                let site =
                    pattern!(r"^\{build\}/([^$]*?)/?lit\.site\.cfg(?:\.py)?$").captures(&output);
                self.outline
                    .suites
                    .extend(site.map(|site| format!("{{build}}/{}", &site[1])));
            }
            (_, [program, rest @ ..])
                if pattern!(r"^add_(\w+_)?(executable|tool)$").is_match(name) =>
            {
                let has = |wanted: &[&str]| rest.iter().any(|word| wanted.contains(&word.as_str()));
                let is_optional = has(&["EXCLUDE_FROM_ALL"])
                    || self.branches.iter().any(|branch| *branch != Some(true));
                if !has(&["IMPORTED", "ALIAS"])
                    && self
                        .outline
                        .programs
                        .iter()
                        .all(|other| other.name != *program)
                {
                    self.outline.programs.push(Program {
                        name: program.clone(),
                        is_optional,
                    });
                }
            }
            _ => {}
        }
    }

    fn holds(&mut self, condition: &[String]) -> Option<bool> {
        match condition {
            [not, variable] if not == "NOT" => self.value_of(variable).map(|holds| !holds),
            [option] if self.value_of(option) == Some(false) && turns_tests_on(option) => {
                self.outline.test_options.push(option.clone());
                self.variables.insert(option.clone(), "ON".into());
                Some(true)
            }
            [variable] => self.value_of(variable),
            _ => None,
        }
    }

    fn value_of(&self, variable: &str) -> Option<bool> {
        match self.variables.get(variable)?.to_uppercase().as_str() {
            "ON" | "TRUE" | "YES" | "1" => Some(true),
            "OFF" | "FALSE" | "NO" | "0" => Some(false),
            _ => None,
        }
    }
}
