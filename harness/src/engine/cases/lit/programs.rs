//! Redirects the programs in lit's commands, which lit names by their paths: a tool under test to
//! its trampoline, and FileCheck and its companions to the host's.
//!
//! A trampoline is a link to samebits that has a tool's name. It starts the real tool for the
//! target, and records what that does.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use regex::Match;

use crate::base::system::files::text_of;
use crate::base::text::quote;
use crate::engine::prepare::Ready;
use crate::model::lit_helpers::helper_names;
use crate::toolchain::launch::elf::Program;
use crate::toolchain::shell::{self, CASE_VARIABLE};

/// Any program that has the host's architecture.
const HOST_PROGRAM: &str = "/bin/sh";

/// What kind of program a path names, which decides how it is redirected.
#[derive(Clone, Copy)]
enum Role<'a> {
    /// The tool with this name under `tools:`.
    Tool(&'a str),
    /// FileCheck or one of its companions.
    Helper(&'a str),
    /// A program of the build that is not under `tools:`, so nothing would launch or compare it.
    UnlistedBuilt,
    /// A program for another architecture that is neither in the build nor under `tools:`.
    UnlistedForeign,
    /// A program of the host's, or no program.
    Other,
}

/// Redirects the commands of one target. It remembers what it has looked up, as a suite's tests
/// name the same few programs.
pub struct Redirector<'a> {
    ready: &'a Ready<'a>,
    roles: HashMap<PathBuf, Role<'a>>,
    /// For a bare name and a PATH, the program that is found.
    lookups: HashMap<(String, String), Option<PathBuf>>,
}

impl<'a> Redirector<'a> {
    pub fn new(ready: &'a Ready<'a>) -> Self {
        Self {
            ready,
            roles: HashMap::new(),
            lookups: HashMap::new(),
        }
    }

    /// `command` with its programs redirected. An error says what the configuration lacks.
    pub fn command(&mut self, command: &str, search_path: &str) -> Result<String, String> {
        let started = started_programs(command);
        let mut words = [started.clone(), absolute_paths(command)].concat();
        words.sort_by_key(Match::start);

        let mut redirected = String::new();
        let mut copied_to = 0;
        for word in words {
            // A program with an absolute path is in both lists.
            if word.start() < copied_to {
                continue;
            }
            redirected.push_str(&command[copied_to..word.start()]);
            copied_to = word.end();
            let Some(path) = self.resolve(word.as_str(), search_path) else {
                redirected.push_str(word.as_str());
                continue;
            };
            let is_started = started.iter().any(|other| other.start() == word.start());
            match self.role(&path) {
                Role::Tool(name) if !is_started || changes_search_path(&redirected) => {
                    append_trampoline(&mut redirected, name);
                }
                Role::Tool(name) | Role::Helper(name) => redirected.push_str(name),
                Role::UnlistedBuilt => return Err(self.unlisted_problem(&path)),
                Role::UnlistedForeign if is_started => return Err(self.unlisted_problem(&path)),
                // As an argument, a foreign program from outside the build is most likely an input.
                Role::UnlistedForeign | Role::Other => redirected.push_str(word.as_str()),
            }
        }
        Ok(redirected + &command[copied_to..])
    }

    /// A variable's value as a word for the shell, redirected if it is a program's path.
    pub fn variable_value(&mut self, value: &str) -> String {
        let mut word = String::new();
        match self.role(Path::new(value)) {
            Role::Tool(name) => append_trampoline(&mut word, name),
            Role::Helper(name) => word.push_str(name),
            _ => word.push_str(&quote(value)),
        }
        word
    }

    /// The absolute path that `word` stands for. The bare name of a tool or a helper needs no
    /// redirecting, and gives `None`.
    fn resolve(&mut self, word: &str, search_path: &str) -> Option<PathBuf> {
        if word.starts_with('/') {
            return Some(word.into());
        }
        if word.contains('/')
            || self.ready.tools.contains_key(word)
            || helper_names().any(|name| name == word)
        {
            return None;
        }
        self.lookups
            .entry((word.to_owned(), search_path.to_owned()))
            .or_insert_with(|| which::which_in(word, Some(search_path), "/").ok())
            .clone()
    }

    fn role(&mut self, path: &Path) -> Role<'a> {
        let ready = self.ready;
        *self
            .roles
            .entry(path.to_owned())
            .or_insert_with(|| role_of(path, ready))
    }

    fn unlisted_problem(&self, path: &Path) -> String {
        let name = path.file_name().unwrap_or_default().display();
        let path = self.ready.places.abbreviate(&text_of(path));
        format!(
            "it runs a program of the target's that is not under `tools:`; add `{name}: \"{path}\"`"
        )
    }
}

/// The words that start a command, after any keywords, assignments and prefixes such as `not`.
fn started_programs(command: &str) -> Vec<Match<'_>> {
    let command_start = pattern!(concat!(
        // Where a command can start.
        r"(?:^|[|;&({])\s*",
        // What may come before its program.
        r"(?:(?:!|not|--crash|env|-i|-u \S+|if|while|then|do|else|time|exec|timeout \S+",
        r"|\w+=\S*)\s+)*",
        // The program's opening quote, if any, and the program.
        r#"(["']?)([^\s'"|;&<>(){]+)"#,
    ));
    let mut programs = Vec::new();
    for parts in command_start.captures_iter(command) {
        if let (Some(own_quote), Some(program)) = (parts.get(1), parts.get(2))
            && !shell::is_quoted(&command[..own_quote.start()])
        {
            programs.push(program);
        }
    }
    programs
}

/// Also finds those within a word, as in `--tool=/bin/x` or `/a:/b`.
fn absolute_paths(command: &str) -> Vec<Match<'_>> {
    pattern!(r#"(?:^|[\s'"=,:@(`])(/[^\s'"|;&<>(),:`]+)"#)
        .captures_iter(command)
        .filter_map(|parts| parts.get(1))
        .collect()
}

/// Whether `command` sets or clears PATH. After that, a tool's bare name may no longer lead to its
/// trampoline.
fn changes_search_path(command: &str) -> bool {
    pattern!(r"\bPATH=|\benv\s+-i\b").is_match(command)
}

/// Appends the trampoline's full path: whatever is handed a tool's path may check that it exists.
fn append_trampoline(command: &mut String, tool: &str) {
    shell::append_variable(command, CASE_VARIABLE);
    command.push_str(&format!("/bin/{tool}"));
}

fn role_of<'a>(path: &Path, ready: &'a Ready<'a>) -> Role<'a> {
    let Some(name) = path.file_name().and_then(|name| name.to_str()) else {
        return Role::Other;
    };
    if !path.is_absolute() {
        return Role::Other;
    }
    // lit guesses the path of a program that the host's LLVM lacks, and each target's may have it.
    let is_program = which::which(path).is_ok();
    if (is_program || path.parent() == ready.host_llvm.as_deref())
        && let Some(tool) = tool_at(path, name, ready)
    {
        return Role::Tool(tool);
    }
    if !is_program {
        return Role::Other;
    }
    if let Some(helper) = helper_names().find(|helper| *helper == name) {
        return Role::Helper(helper);
    }
    // `None` for a file that is not ELF.
    let architecture_of = |path: &Path| Program::read(path).ok()?.kind;
    let architecture = architecture_of(path);
    // A plugin is an executable ELF file too.
    if architecture.is_none() || pattern!(r"\.so(\.|$)").is_match(name) {
        return Role::Other;
    }
    let build = ready.places.build.as_ref();
    if build.is_some_and(|build| path.starts_with(build)) {
        Role::UnlistedBuilt
    } else if architecture != architecture_of(Path::new(HOST_PROGRAM)) {
        Role::UnlistedForeign
    } else {
        Role::Other
    }
}

/// The tool under test that lit means by `path`, whose last part is `name`.
fn tool_at<'a>(path: &Path, name: &str, ready: &'a Ready<'a>) -> Option<&'a str> {
    // A cross build is told that LLVM's programs are the host's. One of them may stand for a tool
    // under test in the target's LLVM.
    let is_in_host_llvm = ready.host_llvm.as_deref().is_some_and(|folder| {
        let real_path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        real_path.starts_with(folder)
    });
    let meant = match &ready.places.llvm {
        Some(llvm) if is_in_host_llvm => Path::new(llvm).join("bin").join(name),
        _ => path.to_owned(),
    };
    // The names must match too: started as `clang++`, the file `clang` is another program.
    let (tool, _) = ready.tools.iter().find(|(_, invocation)| {
        name_without_version(&invocation.program) == name_without_version(path)
            && invocation.program.canonicalize().ok() == meant.canonicalize().ok()
    })?;
    Some(tool)
}

/// `mlir-opt-19` becomes `mlir-opt`.
fn name_without_version(program: &Path) -> String {
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    pattern!(r"-\d+$").replace(&name, "").into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_is_found_after_prefixes_and_not_within_quotes() {
        for (command, expected) in [
            ("/bin/opt a | FileCheck b", &["/bin/opt", "FileCheck"][..]),
            ("not --crash env -u A B=1 opt a", &["opt"]),
            ("{ ! '/bin/opt' a; }", &["/bin/opt", "}"]),
            ("echo 'a; opt'", &["echo"]),
        ] {
            let programs = started_programs(command);
            let programs: Vec<&str> = programs.iter().map(Match::as_str).collect();
            assert_eq!(programs, expected, "{command}");
        }
    }
}
