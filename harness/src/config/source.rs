//! The configuration's text, and errors that point into it.

use std::io::Read;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use anyhow::{Context, Result, anyhow, bail};
use serde::de::DeserializeOwned;
use serde_saphyr::{Error as YamlError, Location, Spanned, UserMessageFormatter};

use crate::text::suggest;

const LARGEST_FILE: u64 = 4 << 20;

pub struct Source {
    /// The path as the user gave it.
    pub name: String,
    pub text: String,
}

impl Source {
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let mut bytes = Vec::new();
        std::fs::File::open(path)
            .and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes))
            .with_context(|| format!("cannot read the configuration {name}"))?;
        if bytes.len() as u64 > LARGEST_FILE {
            bail!("{name} is over {} MiB, too large for a configuration", LARGEST_FILE >> 20);
        }
        match String::from_utf8(bytes) {
            Ok(text) if !text.contains('\0') => Ok(Self { name, text: text.trim_start_matches('\u{feff}').to_owned() }),
            _ => bail!("{name} is not UTF-8 text; save it as UTF-8"),
        }
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        serde_saphyr::from_str(&self.text).map_err(|error| {
            let (message, help) = explain(error.without_snippet(), self.line_at(error.location()));
            self.render(error.location(), &message, &help)
        })
    }

    /// An error about `place`, with the way out.
    pub fn error<T>(&self, place: &Spanned<T>, message: impl AsRef<str>, help: impl AsRef<str>) -> anyhow::Error {
        self.render(Some(place.referenced), message.as_ref(), help.as_ref())
    }

    fn line_at(&self, location: Option<Location>) -> &str {
        let index = location.map_or(0, |at| at.line().saturating_sub(1));
        self.text.lines().nth(index as usize).unwrap_or("")
    }

    pub fn render(&self, location: Option<Location>, message: &str, help: &str) -> anyhow::Error {
        let (offset, length) =
            location.filter(|at| at.line() > 0).map_or((0, 0), |at| (at.span().offset(), at.span().len()));
        let offset_of =
            |characters| self.text.char_indices().nth(characters as usize).map_or(self.text.len(), |(at, _)| at);
        let start = offset_of(offset);
        let line_end = self.text[start..].find(['\r', '\n']).map_or(self.text.len(), |length| start + length);
        let end = offset_of(offset + length).min(line_end);
        let snippet = Snippet::source(&self.text).path(&self.name).annotation(AnnotationKind::Primary.span(start..end));
        let report =
            [Level::ERROR.no_name().primary_title(message).element(snippet).element(Level::HELP.message(help))];
        anyhow!(Renderer::plain().render(&report))
    }
}

fn explain(error: &YamlError, line: &str) -> (String, String) {
    match error {
        YamlError::SerdeUnknownField { field, expected, .. } => {
            (format!("unknown key `{field}`"), suggest(field, expected.iter().copied()))
        }
        YamlError::SerdeUnknownVariant { variant, expected, .. } => {
            (format!("unknown value `{variant}`"), suggest(variant, expected.iter().copied()))
        }
        YamlError::SerdeMissingField { field, .. } => {
            (format!("`{field}` is missing"), format!("add `{field}:`; docs/configuration.md describes it"))
        }
        YamlError::DuplicateMappingKey { key, .. } => {
            (format!("`{}` appears twice", key.as_deref().unwrap_or("a key")), "remove or rename one of them".into())
        }
        _ => {
            let rendered = error.render_with_formatter(&UserMessageFormatter);
            let message = pattern!(r" at line \d+, column \d+").replace_all(rendered.lines().next().unwrap_or(""), "");
            let help = if line.trim_start_matches(' ').starts_with('\t') {
                "indent with spaces, not tabs"
            } else if pattern!(r#"[:\[,-]\s*(\*|\{\w+\})|\[[^"']*\{|:\s[^"'{\[]*:\s"#).is_match(line) {
                "put quotes around a value that starts with `{` or `*`, or contains `: `"
            } else if message.contains("sequence") {
                "write a list, such as `[first, second]`"
            } else {
                "check the indentation, brackets and quotes here; docs/configuration.md has an example"
            };
            (message.into_owned(), help.into())
        }
    }
}
