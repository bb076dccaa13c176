//! Rewords the YAML parser's errors, and guesses what the user should do about each.

use serde_saphyr::{Error, UserMessageFormatter};

use crate::base::text::suggest;

pub struct Mistake {
    pub message: String,
    pub help: String,
}

impl Mistake {
    fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            help: help.into(),
        }
    }
}

/// `line` is the line of the file that `error` points at.
pub fn explain(error: &Error, line: &str) -> Mistake {
    match error {
        Error::SerdeUnknownField {
            field, expected, ..
        } => Mistake::new(
            format!("unknown key `{field}`"),
            suggest(field, expected.iter().copied()),
        ),
        Error::SerdeUnknownVariant {
            variant, expected, ..
        } => Mistake::new(
            format!("unknown value `{variant}`"),
            suggest(variant, expected.iter().copied()),
        ),
        Error::SerdeMissingField { field, .. } => Mistake::new(
            format!("`{field}` is missing"),
            format!("add `{field}:`; docs/configuration.md describes it"),
        ),
        Error::Budget { .. }
        | Error::AliasReplayLimitExceeded { .. }
        | Error::AliasExpansionLimitExceeded { .. } => Mistake::new(
            "this is nested too deeply, or expands too far",
            "close the brackets, or use fewer aliases",
        ),
        Error::DuplicateMappingKey { key, .. } => Mistake::new(
            format!("`{}` appears twice", key.as_deref().unwrap_or("a key")),
            "remove or rename one of them",
        ),
        _ => guess_from_text(&parser_message(error), line),
    }
}

/// The parser's own words, without the position, which the excerpt shows.
fn parser_message(error: &Error) -> String {
    let rendered = error.render_with_formatter(&UserMessageFormatter);
    let first_line = rendered.lines().next().unwrap_or("");
    pattern!(r" at line \d+, column \d+")
        .replace_all(first_line, "")
        .into_owned()
}

fn guess_from_text(message: &str, line: &str) -> Mistake {
    if line.trim_start_matches(' ').starts_with('\t') {
        Mistake::new(message, "indent with spaces, not tabs")
    } else if needs_quotes(line) {
        let help = "put quotes around a value that starts with `{` or `*`, or contains `: `";
        Mistake::new(message, help)
    } else if pattern!(r"^invalid [uif]\d+$").is_match(message) {
        // The parser names the Rust type that it wanted, as in `invalid u32`.
        let help = "write it in digits, without quotes or a sign";
        Mistake::new("this has to be a number", help)
    } else if message.contains("unit value") {
        Mistake::new("this has no value", "give it one, or remove the key")
    } else if message.contains("sequence") {
        Mistake::new(message, "write a list, such as `[first, second]`")
    } else {
        let help =
            "check the indentation, brackets and quotes here; docs/configuration.md has an example";
        Mistake::new(message, help)
    }
}

/// Whether `line` has an unquoted value that YAML takes for an alias or a mapping.
fn needs_quotes(line: &str) -> bool {
    let starts_with_glob_or_placeholder = pattern!(r"[:\[,-]\s*(\*|\{\w+\})");
    let has_brace_in_list = pattern!(r#"\[[^"']*\{"#);
    let has_second_colon = pattern!(r#":\s[^"'{\[]*:\s"#);
    starts_with_glob_or_placeholder.is_match(line)
        || has_brace_in_list.is_match(line)
        || has_second_colon.is_match(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_that_yaml_misreads_need_quotes() {
        for (line, expected) in [
            ("corpus: [*.mlir]", true),
            ("  my-opt: {build}/bin/my-opt", true),
            ("args: [-DA={sysroot}]", true),
            ("  p: echo a: b", true),
            ("corpus: [\"*.mlir\"]", false),
            ("tools: { a: b }", false),
        ] {
            assert_eq!(needs_quotes(line), expected, "{line}");
        }
    }
}
