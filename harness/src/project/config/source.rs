//! The configuration's text, and errors that point into it.

use std::io::Read;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use anyhow::{Context, Result, anyhow, bail};
use serde::de::DeserializeOwned;
use serde_saphyr::{Error as YamlError, Location, Spanned, UserMessageFormatter};

use crate::base::limits::{self, LARGEST_CONFIGURATION};
use crate::base::text::saved::false_space;
use crate::base::text::suggest;

const MOST_NODES: usize = LARGEST_CONFIGURATION as usize / 4;

pub struct ConfigFile {
    /// The path as the user gave it.
    pub name: String,
    pub text: String,
}

impl ConfigFile {
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let mut bytes = Vec::new();
        std::fs::File::open(path)
            .and_then(|file| file.take(LARGEST_CONFIGURATION + 1).read_to_end(&mut bytes))
            .with_context(|| format!("cannot read the configuration {name}"))?;
        if bytes.len() as u64 > LARGEST_CONFIGURATION {
            bail!(
                "{name} is over {}, too large for a configuration",
                limits::size(LARGEST_CONFIGURATION)
            );
        }
        match encoding_rs::UTF_8.decode(&bytes) {
            (text, _, false) if !text.contains('\0') => Ok(Self {
                name,
                text: text.into_owned(),
            }),
            _ => bail!("{name} is not UTF-8 text; save it as UTF-8"),
        }
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        // The file's size is the limit that users meet; these stop aliases that multiply.
        let budget = serde_saphyr::budget! { max_nodes: MOST_NODES, max_events: 2 * MOST_NODES };
        serde_saphyr::from_str_with_options(&self.text, serde_saphyr::options! { budget: budget })
            .map_err(|error| {
                let (message, help) =
                    explain(error.without_snippet(), self.line_at(error.location()));
                self.render(error.location(), &message, &help)
            })
    }

    /// An error about `place`, with the way out.
    pub fn error<T>(
        &self,
        place: &Spanned<T>,
        message: impl AsRef<str>,
        help: impl AsRef<str>,
    ) -> anyhow::Error {
        self.render(Some(place.referenced), message.as_ref(), help.as_ref())
    }

    fn line_at(&self, location: Option<Location>) -> &str {
        let index = location.map_or(0, |at| at.line().saturating_sub(1));
        self.text.lines().nth(index as usize).unwrap_or("")
    }

    pub fn render(&self, location: Option<Location>, message: &str, help: &str) -> anyhow::Error {
        let (offset, length) = location
            .filter(|at| at.line() > 0)
            .map_or((0, 0), |at| (at.span().offset(), at.span().len()));
        let offset_of = |characters| {
            self.text
                .char_indices()
                .nth(characters as usize)
                .map_or(self.text.len(), |(at, _)| at)
        };
        let start = offset_of(offset);
        let line_end = self.text[start..]
            .find(['\r', '\n'])
            .map_or(self.text.len(), |length| start + length);
        let end = offset_of(offset + length).min(line_end);
        let hidden = false_space(self.line_at(location))
            .map(|space| format!("this line has {space}; type a plain one"));
        let snippet = Snippet::source(&self.text)
            .path(&self.name)
            .annotation(AnnotationKind::Primary.span(start..end));
        let helps = hidden
            .as_deref()
            .into_iter()
            .chain([help])
            .map(|help| Level::HELP.message(help));
        let report = [Level::ERROR
            .no_name()
            .primary_title(message)
            .element(snippet)
            .elements(helps)];
        anyhow!(Renderer::plain().render(&report))
    }
}

fn explain(error: &YamlError, line: &str) -> (String, String) {
    match error {
        YamlError::SerdeUnknownField {
            field, expected, ..
        } => (
            format!("unknown key `{field}`"),
            suggest(field, expected.iter().copied()),
        ),
        YamlError::SerdeUnknownVariant {
            variant, expected, ..
        } => (
            format!("unknown value `{variant}`"),
            suggest(variant, expected.iter().copied()),
        ),
        YamlError::SerdeMissingField { field, .. } => (
            format!("`{field}` is missing"),
            format!("add `{field}:`; docs/configuration.md describes it"),
        ),
        YamlError::Budget { .. }
        | YamlError::AliasReplayLimitExceeded { .. }
        | YamlError::AliasExpansionLimitExceeded { .. } => (
            "this is nested too deeply, or expands too far".into(),
            "close the brackets, or use fewer aliases".into(),
        ),
        YamlError::DuplicateMappingKey { key, .. } => (
            format!("`{}` appears twice", key.as_deref().unwrap_or("a key")),
            "remove or rename one of them".into(),
        ),
        _ => {
            let rendered = error.render_with_formatter(&UserMessageFormatter);
            let message = pattern!(r" at line \d+, column \d+")
                .replace_all(rendered.lines().next().unwrap_or(""), "");
            let help = if line.trim_start_matches(' ').starts_with('\t') {
                "indent with spaces, not tabs"
            } else if pattern!(r#"[:\[,-]\s*(\*|\{\w+\})|\[[^"']*\{|:\s[^"'{\[]*:\s"#)
                .is_match(line)
            {
                "put quotes around a value that starts with `{` or `*`, or contains `: `"
            } else if pattern!(r"^invalid [uif]\d+$").is_match(&message) {
                return (
                    "this has to be a number".into(),
                    "write it in digits, without quotes or a sign".into(),
                );
            } else if message.contains("unit value") {
                return (
                    "this has no value".into(),
                    "give it one, or remove the key".into(),
                );
            } else if message.contains("sequence") {
                "write a list, such as `[first, second]`"
            } else {
                "check the indentation, brackets and quotes here; docs/configuration.md has an example"
            };
            (message.into_owned(), help.into())
        }
    }
}
