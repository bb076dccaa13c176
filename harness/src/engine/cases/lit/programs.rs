//! Leads the programs that lit has named by their paths to the trampolines and the host's helpers.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::base::system::files::text_of;
use crate::engine::prepare::Ready;
use crate::model::lit_helpers::helper_names;
use crate::toolchain::launch::elf::Program;
use crate::toolchain::shell::{self, CASE_VARIABLE};

#[derive(Clone, Copy)]
enum Role<'a> {
    Tool(&'a str),
    Helper(&'a str),
    /// A program of the target's that is not under `tools:`, so nothing would launch or compare it.
    Unlisted {
        is_built: bool,
    },
    Other,
}

pub struct Programs<'a> {
    ready: &'a Ready<'a>,
    roles: HashMap<PathBuf, Role<'a>>,
    /// Where each bare name leads, by the PATH that it was looked for on.
    found: HashMap<(String, String), Option<PathBuf>>,
}

impl<'a> Programs<'a> {
    pub fn new(ready: &'a Ready<'a>) -> Self {
        Self {
            ready,
            roles: HashMap::new(),
            found: HashMap::new(),
        }
    }

    /// `command` with the new names. An error says what the configuration lacks.
    pub fn in_command(&mut self, command: &str, search_path: &str) -> Result<String, String> {
        let command_word = pattern!(
            r#"(?:^|[|;&({])\s*(?:(?:!|not|--crash|env|-i|-u \S+|if|while|then|do|else|time|exec|timeout \S+|\w+=\S*)\s+)*(["']?)([^\s'"|;&<>(){]+)"#
        );
        let commands = command_word
            .captures_iter(command)
            .filter_map(|found| found.get(1).zip(found.get(2)));
        let commands = commands.filter(|(quote, _)| !shell::is_quoted(&command[..quote.start()]));
        let commands: Vec<_> = commands.map(|(_, word)| word).collect();
        let paths = pattern!(r#"(?:^|[\s'"=,:@(`])(/[^\s'"|;&<>(),:`]+)"#).captures_iter(command);
        let mut words: Vec<_> = commands
            .iter()
            .copied()
            .chain(paths.filter_map(|found| found.get(1)))
            .collect();
        words.sort_by_key(regex::Match::start);

        let loses_path = |before: &str| pattern!(r"\bPATH=|\benv\s+-i\b").is_match(before);
        let (mut routed, mut done) = (String::new(), 0);
        for word in words {
            if word.start() < done {
                continue;
            }
            routed.push_str(&command[done..word.start()]);
            done = word.end();
            let is_command = commands.iter().any(|other| other.start() == word.start());
            let path = self.resolve(word.as_str(), search_path);
            match (
                path.as_deref().map_or(Role::Other, |path| self.role(path)),
                path,
            ) {
                (Role::Tool(name), _) if !is_command || loses_path(&routed) => {
                    Self::append_trampoline(&mut routed, name)
                }
                (Role::Tool(name) | Role::Helper(name), _) => routed.push_str(name),
                // As an argument, a foreign file of the source is most likely an input.
                (Role::Unlisted { is_built }, Some(path)) if is_command || is_built => {
                    return Err(self.unlisted(&path));
                }
                _ => routed.push_str(word.as_str()),
            }
        }
        Ok(routed + &command[done..])
    }

    /// A variable's value as a word for the shell.
    pub fn in_value(&mut self, value: &str) -> String {
        let mut word = String::new();
        match self.role(Path::new(value)) {
            Role::Tool(name) => Self::append_trampoline(&mut word, name),
            Role::Helper(name) => word.push_str(name),
            _ => word.push_str(&crate::base::text::quote(value)),
        }
        word
    }

    /// Whatever is handed a tool's path may check that it exists, so a bare name would not do.
    fn append_trampoline(command: &mut String, tool: &str) {
        shell::append_variable(command, CASE_VARIABLE);
        command.push_str(&format!("/bin/{tool}"));
    }

    fn resolve(&mut self, word: &str, search_path: &str) -> Option<PathBuf> {
        if word.contains('/') {
            return word.starts_with('/').then(|| word.into());
        }
        let is_ours =
            self.ready.tools.contains_key(word) || helper_names().any(|name| name == word);
        let look = || {
            which::which_in(word, Some(search_path), "/")
                .ok()
                .filter(|_| !is_ours)
        };
        self.found
            .entry((word.to_owned(), search_path.to_owned()))
            .or_insert_with(look)
            .clone()
    }

    fn role(&mut self, path: &Path) -> Role<'a> {
        let ready = self.ready;
        *self
            .roles
            .entry(path.to_owned())
            .or_insert_with(|| role_of(path, ready))
    }

    fn unlisted(&self, path: &Path) -> String {
        let name = path.file_name().unwrap_or_default().display();
        let path = self.ready.places.abbreviate(&text_of(path));
        format!(
            "it runs a program of the target's that is not under `tools:`; add `{name}: \"{path}\"`"
        )
    }
}

fn role_of<'a>(path: &Path, ready: &'a Ready<'a>) -> Role<'a> {
    let Some(name) = path
        .file_name()
        .and_then(|name| name.to_str())
        .filter(|_| path.is_absolute())
    else {
        return Role::Other;
    };
    if which::which(path).is_err() {
        return Role::Other;
    }
    // A cross build is told that LLVM's programs are the host's, and among them may be a tool under test.
    let is_hosts_llvm = ready.host_llvm.as_deref().is_some_and(|folder| {
        path.canonicalize()
            .is_ok_and(|path| path.starts_with(folder))
    });
    let meant = match &ready.places.llvm {
        Some(llvm) if is_hosts_llvm => Path::new(llvm).join("bin").join(name),
        _ => path.to_owned(),
    };
    // Under another name, such as `clang++`, one file is another program.
    let stem = |path: &Path| {
        pattern!(r"-\d+$")
            .replace(&path.file_name().unwrap_or_default().to_string_lossy(), "")
            .into_owned()
    };
    let is_it = |program: &Path| {
        stem(program) == stem(path) && program.canonicalize().ok() == meant.canonicalize().ok()
    };
    if let Some((tool, _)) = ready
        .tools
        .iter()
        .find(|(_, invocation)| is_it(&invocation.program))
    {
        return Role::Tool(tool);
    }
    if let Some(helper) = helper_names().find(|helper| *helper == name) {
        return Role::Helper(helper);
    }
    let kind_of = |path: &Path| Program::read(path).ok()?.kind;
    let is_built = ready
        .places
        .build
        .as_ref()
        .is_some_and(|build| path.starts_with(build));
    match kind_of(path) {
        // A plugin is executable too.
        Some(_) if pattern!(r"\.so(\.|$)").is_match(name) => Role::Other,
        Some(kind) if is_built || Some(kind) != kind_of(Path::new("/bin/sh")) => {
            Role::Unlisted { is_built }
        }
        _ => Role::Other,
    }
}
