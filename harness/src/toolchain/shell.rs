//! Puts paths into the user's shell commands, so that a file name never becomes shell code.

use std::path::Path;

use crate::base::system::files::text_of;
use crate::base::text::is_shell_safe;
use crate::toolchain::provision::sysroot::Sysroot;

/// In every script: the case's own folder.
pub const CASE_VARIABLE: &str = "samebits_case";

/// The values of `{target}`, `{sysroot}`, `{llvm}` and `{build}` for one target.
#[derive(Clone)]
pub struct Places {
    pub target: String,
    /// Empty for the host's own root, so that `{sysroot}/usr` reads `/usr`.
    pub sysroot: String,
    pub llvm: Option<String>,
    pub build: Option<String>,
}

impl Places {
    pub fn new(target: &str, sysroot: &Sysroot, build: Option<&Path>) -> Self {
        Self {
            target: target.to_owned(),
            sysroot: text_of(&sysroot.root).trim_end_matches('/').to_owned(),
            llvm: sysroot.llvm_with("bin").as_deref().map(text_of),
            build: build.map(text_of),
        }
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        match name {
            "target" => Some(&self.target),
            "sysroot" => Some(&self.sysroot),
            "llvm" => self.llvm.as_deref(),
            "build" => self.build.as_deref(),
            _ => None,
        }
    }

    /// `text` with placeholders for the folders, so that it reads the same for every target.
    pub fn abbreviate(&self, text: &str) -> String {
        let folders = ["build", "llvm", "sysroot"]
            .into_iter()
            .filter_map(|name| Some((name, self.get(name)?)));
        folders
            .filter(|(_, path)| !path.is_empty())
            // The host's own LLVM is the same folder for every target.
            .filter(|(name, path)| *name != "llvm" || !path.starts_with("/usr/"))
            .fold(text.to_owned(), |text, (name, path)| {
                text.replace(path, &format!("{{{name}}}"))
            })
    }

    /// Replaces the placeholders in text that no shell will read.
    pub fn fill(&self, text: &str) -> String {
        let value =
            |found: &regex::Captures<'_>| self.get(&found[1]).unwrap_or(&found[0]).to_owned();
        pattern!(r"\{(\w+)\}").replace_all(text, value).into_owned()
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Context {
    Single,
    Double,
    Parentheses,
}

/// Values that commands refer to through shell variables. A variable's contents are never parsed,
/// so the worst that a misjudged quote can do is split a word.
#[derive(Clone, Default)]
pub struct Variables(pub Vec<String>);

impl Variables {
    pub fn name(index: usize) -> String {
        format!("samebits_path_{index}")
    }

    /// Appends `value` to `command` as literal text, whatever quotes are open there.
    pub fn append(&mut self, command: &mut String, value: &str) {
        if value.is_empty() || is_shell_safe(value) {
            return command.push_str(value);
        }
        let name = Self::name(self.0.len());
        self.0.push(value.to_owned());
        append_variable(command, &name);
    }
}

pub fn is_quoted(command: &str) -> bool {
    matches!(
        open_context(command),
        Some(Context::Single | Context::Double)
    )
}

/// Appends the contents of the variable `name` as literal text, whatever quotes are open there.
pub fn append_variable(command: &mut String, name: &str) {
    command.push_str(&match open_context(command) {
        Some(Context::Single) => format!("'\"${{{name}}}\"'"),
        Some(Context::Double) => format!("${{{name}}}"),
        _ => format!("\"${{{name}}}\""),
    });
}

fn open_context(command: &str) -> Option<Context> {
    let mut open = Vec::new();
    let mut previous = '\n';
    let mut chars = command.chars();
    while let Some(c) = chars.next() {
        match (open.last(), c) {
            (Some(Context::Single), '\'')
            | (Some(Context::Double), '"')
            | (Some(Context::Parentheses), ')') => open.truncate(open.len() - 1),
            (Some(Context::Single), _) => {}
            (_, '\\') => drop(chars.next()),
            (Some(Context::Double), '(') if previous == '$' => open.push(Context::Parentheses),
            (Some(Context::Double), _) => {}
            (_, '#') if previous.is_whitespace() => drop(chars.find(|c| *c == '\n')),
            (_, '\'') => open.push(Context::Single),
            (_, '"') => open.push(Context::Double),
            (_, '(') => open.push(Context::Parentheses),
            _ => {}
        }
        previous = c;
    }
    open.last().copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hostile_name_stays_one_word_inside_any_quotes() {
        let name = "a b'c\"$(echo x);`echo y`\\*";
        for (before, after) in [
            ("", ""),
            ("\"", "\""),
            ("'", "'"),
            ("\"$(printf %s ", ")\""),
            ("''\"\"", ""),
            ("\"\"\\\n'", "'"),
        ] {
            let mut variables = Variables::default();
            let mut command = format!("# it's a comment\nprintf '[%s]' {before}");
            variables.append(&mut command, name);
            let mut shell = std::process::Command::new("bash");
            let output = shell
                .arg("-c")
                .arg(command + after)
                .env(Variables::name(0), name)
                .output()
                .unwrap();
            assert_eq!(
                String::from_utf8_lossy(&output.stdout),
                format!("[{name}]"),
                "after {before}"
            );
        }
    }
}
