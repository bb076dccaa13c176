//! Reads a CMake project's listfiles far enough to see its programs and suites, without configuring it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

const DEEPEST: usize = 32;
/// Stands for the top source folder.
const TOP: &str = "{source}";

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
    for found in token.captures_iter(text.trim_start_matches('\u{feff}')).filter(|found| !found[0].starts_with('#')) {
        match (&found[0], calls.last_mut()) {
            ("(", _) => {
                calls.extend((depth == 0).then(|| Call { name: name.to_lowercase(), words: Vec::new() }));
                depth += 1;
            }
            (")", _) => depth = depth.saturating_sub(1),
            (word, Some(call)) if depth > 0 => {
                call.words.push(found.get(1).map_or(word, |quoted| quoted.as_str()).to_owned())
            }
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
    let mut reader = Reader { root: root.to_owned(), ..Reader::default() };
    for name in ["CMAKE_BINARY_DIR", "PROJECT_BINARY_DIR"] {
        reader.variables.insert(name.into(), "{build}".into());
    }
    for name in ["CMAKE_SOURCE_DIR", "PROJECT_SOURCE_DIR"] {
        reader.variables.insert(name.into(), TOP.into());
    }
    reader.folder(Path::new(""), 0);
    reader.outline
}

fn turns_tests_on(option: &str) -> bool {
    pattern!("_TEST(S|ING)?$").is_match(option) && !pattern!("(^|_)(SKIP|DISABLE|NO|WITHOUT|EXCLUDE)_").is_match(option)
}

impl Reader {
    fn folder(&mut self, folder: &Path, depth: usize) {
        let text = std::fs::read(self.root.join(folder).join("CMakeLists.txt")).unwrap_or_default();
        let (open, variables) = (self.branches.len(), self.variables.clone());
        self.run(&calls(&String::from_utf8_lossy(&text)), folder, depth);
        self.branches.truncate(open);
        self.variables = variables;
    }

    fn expand(&self, word: &str, folder: &Path) -> String {
        let value = |found: &regex::Captures<'_>| match &found[1] {
            "CMAKE_CURRENT_BINARY_DIR" => format!("{{build}}/{}", folder.display()),
            "CMAKE_CURRENT_SOURCE_DIR" | "CMAKE_CURRENT_LIST_DIR" => ".".into(),
            name => self.variables.get(name).cloned().unwrap_or_else(|| found[0].to_owned()),
        };
        pattern!(r"\$\{(\w+)\}").replace_all(word, value).chars().take(4096).collect()
    }

    fn run(&mut self, mut calls: &[Call], folder: &Path, depth: usize) {
        while let [call, rest @ ..] = calls
            && depth < DEEPEST
        {
            calls = rest;
            let words: Vec<String> = call.words.iter().map(|word| self.expand(word, folder)).collect();
            if !["foreach", "function", "macro"].contains(&call.name.as_str()) {
                self.call(&call.name, &words, folder, depth);
                continue;
            }
            let mut open = 1;
            let is_end = |other: &Call| {
                open += i32::from(other.name == call.name) - i32::from(other.name == format!("end{}", call.name));
                open == 0
            };
            let body;
            (body, calls) = calls.split_at(calls.iter().position(is_end).unwrap_or(calls.len()));
            let Some((variable, items)) = words.split_first().filter(|_| call.name == "foreach") else { continue };
            for item in items.iter().flat_map(|item| item.split(';')).filter(|item| !["IN", "ITEMS"].contains(item)) {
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
            ("else", _) => _ = self.branches.last_mut().map(|branch| *branch = branch.map(|holds| !holds)),
            ("endif", _) => _ = self.branches.pop(),
            ("project", [project, ..]) => _ = self.variables.insert("PROJECT_NAME".into(), project.clone()),
            ("option", [option, rest @ ..]) => {
                _ = self.variables.entry(option.clone()).or_insert(rest.get(1).map_or("OFF".into(), Clone::clone));
            }
            ("set", [variable, values @ ..]) => {
                let values: Vec<&str> = values.iter().map(String::as_str).take_while(|word| *word != "CACHE").collect();
                self.variables.insert(variable.clone(), values.join(";"));
            }
            ("find_package", [package, rest @ ..]) => {
                let version =
                    rest.first().and_then(|range| range.rsplit("...").next()?.split('.').next()?.parse().ok());
                self.outline.packages.push((package.clone(), version));
            }
            ("add_subdirectory", [child, ..]) => match child.strip_prefix(TOP) {
                Some(below) => self.subfolder(Path::new(""), below.trim_start_matches('/'), depth + DEEPEST / 3),
                None => self.subfolder(folder, child, depth),
            },
            ("set_target_properties", [target, rest @ ..]) | ("set_property", [_, target, rest @ ..]) => {
                let renamed = rest.iter().skip_while(|word| *word != "OUTPUT_NAME").nth(1);
                let program = self.outline.programs.iter_mut().find(|program| program.name == *target);
                program.zip(renamed).into_iter().for_each(|(program, name)| program.name.clone_from(name));
            }
            ("configure_lit_site_cfg" | "configure_file", [_, output, ..]) => {
                let site = pattern!(r"^(\{build\})?(.*?)/*lit\.site\.cfg(?:\.py)?$").captures(output);
                let below = site.map(|site| if site.get(1).is_some() { site[2].into() } else { folder.join(&site[2]) });
                let suite =
                    below.map(|below: PathBuf| format!("{{build}}/{}", below.to_string_lossy().trim_matches('/')));
                self.outline.suites.extend(suite.filter(|suite| !suite.contains('$')));
            }
            (_, [program, rest @ ..]) if pattern!(r"^add_(\w+_)?(executable|tool)$").is_match(name) => {
                let has = |wanted: &[&str]| rest.iter().any(|word| wanted.contains(&word.as_str()));
                let is_optional =
                    has(&["EXCLUDE_FROM_ALL"]) || self.branches.iter().any(|branch| *branch != Some(true));
                if !has(&["IMPORTED", "ALIAS"]) && self.outline.programs.iter().all(|other| other.name != *program) {
                    self.outline.programs.push(Program { name: program.clone(), is_optional });
                }
            }
            _ => {}
        }
    }

    fn subfolder(&mut self, folder: &Path, child: &str, depth: usize) {
        // Another project's programs are not under test.
        let foreign = pattern!(r"(?i)^/|\.\.|(^|/)(third[-_]?party|extern(als?)?|vendor|llvm-project)(/|$)");
        let path: PathBuf = folder.join(child.trim_start_matches("./")).components().collect();
        if !foreign.is_match(child) && child != "." && path != folder {
            self.folder(&path, depth + 1);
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
