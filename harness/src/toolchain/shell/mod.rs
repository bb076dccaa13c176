//! Puts paths into the user's shell commands, so that a file name never becomes shell code.
//!
//! A path with special characters goes into a shell variable, and the command gets a reference to
//! that: `cat a;b.mlir` is written as `cat "${samebits_path_0}"`. The script around the command
//! sets the variables.

mod places;

use crate::base::text::is_shell_safe;

pub use self::places::Places;

/// The variable that holds the case's own folder, in every script.
pub const CASE_VARIABLE: &str = "samebits_case";

/// Values that commands refer to through shell variables. A shell never parses a variable's
/// contents, so the worst that a misjudged quote can do is split a word.
#[derive(Clone, Default, serde::Serialize)]
pub struct Variables(pub Vec<String>);

impl Variables {
    /// The shell variable for the value at `index`.
    pub fn name(index: usize) -> String {
        format!("samebits_path_{index}")
    }

    /// Appends `value` to `command` as literal text, whatever quotes are open there.
    pub fn append(&mut self, command: &mut String, value: &str) {
        if value.is_empty() || is_shell_safe(value) {
            command.push_str(value);
        } else {
            append_variable(command, &Self::name(self.0.len()));
            self.0.push(value.to_owned());
        }
    }
}

/// Whether `command` ends inside quotes.
pub fn is_quoted(command: &str) -> bool {
    matches!(
        innermost_open(command),
        Some(Delimiter::SingleQuote | Delimiter::DoubleQuote)
    )
}

/// Appends the contents of the variable `name` as literal text, whatever quotes are open there.
pub fn append_variable(command: &mut String, name: &str) {
    let expansion = format!("${{{name}}}");
    let quoted = match innermost_open(command) {
        // Closes the single quotes, expands the variable in double quotes, and opens them again.
        Some(Delimiter::SingleQuote) => format!("'\"{expansion}\"'"),
        Some(Delimiter::DoubleQuote) => expansion,
        Some(Delimiter::Parenthesis) | None => format!("\"{expansion}\""),
    };
    command.push_str(&quoted);
}

#[derive(Clone, Copy)]
enum Delimiter {
    SingleQuote,
    DoubleQuote,
    /// Quoting starts afresh inside `$(…)`, even between double quotes.
    Parenthesis,
}

/// The innermost delimiter that is still open at the end of `command`.
fn innermost_open(command: &str) -> Option<Delimiter> {
    let mut open = Vec::new();
    let mut previous = '\n';
    let mut chars = command.chars();
    while let Some(current) = chars.next() {
        match (open.last(), current) {
            (Some(Delimiter::SingleQuote), '\'')
            | (Some(Delimiter::DoubleQuote), '"')
            | (Some(Delimiter::Parenthesis), ')') => {
                open.pop();
            }
            (Some(Delimiter::SingleQuote), _) => {}
            // Skip the escaped character.
            (_, '\\') => {
                chars.next();
            }
            (Some(Delimiter::DoubleQuote), '(') if previous == '$' => {
                open.push(Delimiter::Parenthesis);
            }
            (Some(Delimiter::DoubleQuote), _) => {}
            // Skip a comment.
            (_, '#') if previous.is_whitespace() => {
                chars.find(|next| *next == '\n');
            }
            (_, '\'') => open.push(Delimiter::SingleQuote),
            (_, '"') => open.push(Delimiter::DoubleQuote),
            (_, '(') => open.push(Delimiter::Parenthesis),
            _ => {}
        }
        previous = current;
    }
    open.last().copied()
}

#[cfg(test)]
mod tests {
    use std::process::Command;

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
            let mut shell = Command::new("bash");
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
