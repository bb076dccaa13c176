//! Reads the configuration's `tools:`, `env:` and `mask:`: the programs under test, their
//! environment variables, and the text in their outputs that is expected to vary, such as a time.

use anyhow::Result;
use indexmap::IndexMap;
use regex::bytes::{Regex, RegexBuilder};

use super::document::{self, Spanned, Text};
use super::source::ConfigFile;
use super::validate;
use crate::base::text::list;

/// Variables that samebits sets for every case.
const RESERVED_VARIABLES: [&str; 3] = ["PATH", "TMPDIR", "HOME"];

/// Text to replace in every output, before outputs are compared.
pub struct Mask {
    pub pattern: Regex,
    pub with: String,
}

/// Each tool's name and path.
pub fn read_paths(
    source: &ConfigFile,
    entries: Spanned<IndexMap<Text, Text>>,
    has_build: bool,
) -> Result<IndexMap<String, String>> {
    if entries.value.is_empty() {
        let help = "add one, such as `my-opt: \"{build}/bin/my-opt\"`";
        return Err(source.error(&entries, "there are no tools to test", help));
    }
    let mut tools = IndexMap::new();
    for (name, path) in entries.value {
        validate::name(source, &name, "tool")?;
        validate::placeholders(source, &path, has_build)?;
        tools.insert(name.value, path.value);
    }
    Ok(tools)
}

pub fn read_env(
    source: &ConfigFile,
    entries: IndexMap<Text, String>,
) -> Result<IndexMap<String, String>> {
    let mut env = IndexMap::new();
    for (name, value) in entries {
        let is_identifier = pattern!(r"^[A-Za-z_][A-Za-z0-9_]*$").is_match(&name.value);
        if !is_identifier || RESERVED_VARIABLES.contains(&name.value.as_str()) {
            let reserved = list(RESERVED_VARIABLES);
            return Err(source.error(
                &name,
                format!("the variable `{}` cannot be set", name.value),
                format!("use letters, digits and `_`; samebits sets {reserved} itself"),
            ));
        }
        env.insert(name.value, value);
    }
    Ok(env)
}

pub fn read_masks(source: &ConfigFile, entries: Vec<document::Mask>) -> Result<Vec<Mask>> {
    let mut masks = Vec::new();
    for entry in entries {
        masks.push(Mask {
            pattern: compile_mask(source, &entry.pattern)?,
            with: entry.with,
        });
    }
    Ok(masks)
}

fn compile_mask(source: &ConfigFile, pattern: &Text) -> Result<Regex> {
    match RegexBuilder::new(&pattern.value).multi_line(true).build() {
        Ok(regex) if regex.is_match(b"") => Err(source.error(
            pattern,
            "this pattern matches empty text",
            "make it match only the volatile part",
        )),
        Ok(regex) => Ok(regex),
        Err(error) => {
            // The lines before the last one repeat the pattern, which the snippet shows already.
            let rendered = error.to_string();
            let last_line = rendered.lines().last().unwrap_or("");
            let reason = last_line.trim_start_matches("error: ");
            Err(source.error(
                pattern,
                format!("this is not a regular expression: {reason}"),
                "the syntax is that of Rust's `regex` crate",
            ))
        }
    }
}
