//! Splits a CMake listfile into its commands, for `samebits init`, which reads a project without
//! running CMake. Malformed text is never an error.

pub struct Command {
    /// In lower case, as CMake ignores the case of a command.
    pub name: String,
    /// Without their quotes, and with variables not yet expanded.
    pub arguments: Vec<String>,
}

pub fn parse(listfile: &str) -> Vec<Command> {
    // A bracket comment, a line comment, a quoted argument, a parenthesis, or a bare word.
    let tokens = pattern!(r##"(?s)#\[=*\[.*?\]=*\]|#[^\n]*|"((?:[^"\\]|\\.)*)"|[()]|[^\s()"#]+"##);
    let mut commands: Vec<Command> = Vec::new();
    let mut name = String::new();
    let mut open_parentheses = 0usize;
    for token in tokens.captures_iter(listfile) {
        match &token[0] {
            comment if comment.starts_with('#') => {}
            "(" => {
                if open_parentheses == 0 {
                    commands.push(Command {
                        name: name.clone(),
                        arguments: Vec::new(),
                    });
                }
                open_parentheses += 1;
            }
            ")" => open_parentheses = open_parentheses.saturating_sub(1),
            word if open_parentheses == 0 => name = word.to_lowercase(),
            word => {
                let argument = token.get(1).map_or(word, |quoted| quoted.as_str());
                if let Some(command) = commands.last_mut() {
                    command.arguments.push(argument.to_owned());
                }
            }
        }
    }
    commands
}

/// Splits the commands after a `foreach`, `function` or `macro` into its body and the rest.
pub fn split_block<'a>(opener: &str, commands: &'a [Command]) -> (&'a [Command], &'a [Command]) {
    let closer = format!("end{opener}");
    let mut open_blocks = 1;
    for (index, command) in commands.iter().enumerate() {
        if command.name == opener {
            open_blocks += 1;
        } else if command.name == closer {
            open_blocks -= 1;
        }
        if open_blocks == 0 {
            return commands.split_at(index);
        }
    }
    (commands, &[])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_quotes_and_inner_parentheses_are_dropped() {
        for (listfile, expected) in [
            ("SET (a \"b c\")", &["set: a|b c"][..]),
            ("# a(b)\nc(d # e\n f)", &["c: d|f"]),
            ("#[[ a(b)\nc(d) ]] e()", &["e: "]),
            (
                "if(a AND (b OR c))\nendif()",
                &["if: a|AND|b|OR|c", "endif: "],
            ),
        ] {
            let found: Vec<String> = parse(listfile)
                .iter()
                .map(|command| format!("{}: {}", command.name, command.arguments.join("|")))
                .collect();
            assert_eq!(found, expected);
        }
    }
}
