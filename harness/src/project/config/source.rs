//! The configuration's text, and errors that point into it.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use anyhow::{Context, Result, anyhow, bail};
use serde::de::DeserializeOwned;
use serde_saphyr::Location;

use super::document::Spanned;
use super::yaml_error;
use crate::base::limits::{self, LARGEST_CONFIGURATION};
use crate::base::text::saved::false_space;

/// Stops YAML aliases that expand exponentially. An ordinary file meets the size limit first.
const MOST_NODES: usize = LARGEST_CONFIGURATION as usize / 4;

pub struct ConfigFile {
    /// The path as the user gave it.
    pub name: String,
    pub text: String,
}

impl ConfigFile {
    pub(super) fn read(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(LARGEST_CONFIGURATION + 1).read_to_end(&mut bytes))
            .with_context(|| format!("cannot read the configuration {name}"))?;
        if bytes.len() as u64 > LARGEST_CONFIGURATION {
            let limit = limits::size(LARGEST_CONFIGURATION);
            bail!("{name} is over {limit}, too large for a configuration");
        }
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        if is_malformed || text.contains('\0') {
            bail!("{name} is not UTF-8 text; save it as UTF-8");
        }
        Ok(Self {
            name,
            text: text.into_owned(),
        })
    }

    pub(super) fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        let budget = serde_saphyr::budget! { max_nodes: MOST_NODES, max_events: 2 * MOST_NODES };
        let options = serde_saphyr::options! { budget: budget };
        serde_saphyr::from_str_with_options(&self.text, options).map_err(|error| {
            let line = self.line_at(error.location());
            let mistake = yaml_error::explain(error.without_snippet(), line);
            self.render(error.location(), &mistake.message, &mistake.help)
        })
    }

    /// An error that underlines `value`. `help` says how to mend it.
    pub fn error<T>(
        &self,
        value: &Spanned<T>,
        message: impl AsRef<str>,
        help: impl AsRef<str>,
    ) -> anyhow::Error {
        self.error_at(value.location, message, help)
    }

    pub(super) fn error_at(
        &self,
        location: Location,
        message: impl AsRef<str>,
        help: impl AsRef<str>,
    ) -> anyhow::Error {
        self.render(Some(location), message.as_ref(), help.as_ref())
    }

    /// An error with an excerpt of the file. Without a `location`, it points at the file's start.
    pub fn render(&self, location: Option<Location>, message: &str, help: &str) -> anyhow::Error {
        let snippet = Snippet::source(&self.text)
            .path(&self.name)
            .annotation(AnnotationKind::Primary.span(self.underlined_bytes(location)));
        let mut group = Level::ERROR
            .no_name()
            .primary_title(message)
            .element(snippet);
        if let Some(space) = false_space(self.line_at(location)) {
            let hint = format!("this line has {space}; type a plain one");
            group = group.element(Level::HELP.message(hint));
        }
        group = group.element(Level::HELP.message(help));
        anyhow!(Renderer::plain().render(&[group]))
    }

    /// The line that `location` starts on, or else the first line.
    fn line_at(&self, location: Option<Location>) -> &str {
        let index = location.map_or(0, |location| location.line().saturating_sub(1));
        self.text.lines().nth(index as usize).unwrap_or("")
    }

    /// The part of `location` that is on its first line.
    fn underlined_bytes(&self, location: Option<Location>) -> Range<usize> {
        // The parser gives line 0 for a position that it does not know.
        let Some(location) = location.filter(|location| location.line() > 0) else {
            return 0..0;
        };
        let span = location.span();
        let start = self.byte_offset(span.offset() as usize);
        let end = self.byte_offset((span.offset() + span.len()) as usize);
        match self.text[start..end].find(['\r', '\n']) {
            Some(length) => start..start + length,
            None => start..end,
        }
    }

    /// The parser counts characters, and the renderer bytes.
    fn byte_offset(&self, characters: usize) -> usize {
        match self.text.char_indices().nth(characters) {
            Some((offset, _)) => offset,
            None => self.text.len(),
        }
    }
}
