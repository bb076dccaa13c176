//! Reads `container:`, which says whether samebits runs itself in a container, and in which image.

use std::fmt;
use std::str::FromStr;

use anyhow::Result;
use serde_json::{Map, Value};

use super::Config;
use super::document::Text;
use super::source::ConfigFile;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Container {
    /// `false`: always on the host.
    Never,
    Image(String),
}

/// A value that is neither `false` nor an image's name.
#[derive(Debug)]
pub struct NotAnImage;

impl fmt::Display for NotAnImage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("name an image such as debian:13, or write false for none")
    }
}

impl std::error::Error for NotAnImage {}

impl FromStr for Container {
    type Err = NotAnImage;

    fn from_str(text: &str) -> Result<Self, NotAnImage> {
        // An optional registry, a name in lower case, an optional tag and an optional digest.
        let reference = pattern!(
            r"^(?-u)([[:alnum:]][\w.-]*(:\d+)?/)?[a-z0-9][a-z0-9._/-]*(:\w[\w.-]*)?(@\w+:[0-9a-f]+)?$"
        );
        match text.to_ascii_lowercase().as_str() {
            "false" => Ok(Self::Never),
            // These are meant as answers, and nobody should pull an image of that name.
            "true" | "yes" | "no" | "on" | "off" | "none" | "0" | "1" => Err(NotAnImage),
            _ if reference.is_match(text) => Ok(Self::Image(text.to_owned())),
            _ => Err(NotAnImage),
        }
    }
}

pub fn read(source: &ConfigFile, entry: Option<&Text>) -> Result<Option<Container>> {
    let Some(entry) = entry else {
        return Ok(None);
    };
    let parsed = entry.value.parse().map_err(|help: NotAnImage| {
        let message = format!("`{}` is not the name of an image", entry.value);
        source.error(entry, message, help.to_string())
    })?;
    Ok(Some(parsed))
}

/// The keys under which a path is only text to match or to show.
const KEYS_WITHOUT_FILES: [&str; 3] = ["ignore", "mask", "known"];

impl Config {
    /// Every text of the file that may name something which a container has to see.
    pub fn texts_with_paths(&self) -> Result<Vec<String>> {
        let mut file: Map<String, Value> = self.source.parse()?;
        file.retain(|key, _| !KEYS_WITHOUT_FILES.contains(&key.as_str()));
        let mut unread = vec![Value::Object(file)];
        let mut texts = Vec::new();
        while let Some(value) = unread.pop() {
            match value {
                Value::String(text) => texts.push(text),
                Value::Array(items) => unread.extend(items),
                Value::Object(entries) => unread.extend(entries.into_values()),
                _ => {}
            }
        }
        Ok(texts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_container_is_an_image_or_false() {
        assert_eq!("false".parse::<Container>().unwrap(), Container::Never);
        for (text, is_image) in [
            ("debian:13", true),
            ("localhost:5000/acme/ci:V1.2-slim", true),
            ("registry.example/debian@sha256:0123abcd", true),
            ("true", false),
            ("no", false),
            ("", false),
            ("--privileged", false),
            ("Debian", false),
            ("debian 13", false),
            ("debian:13\nother=1", false),
        ] {
            let expected = is_image.then(|| Container::Image(text.into()));
            assert_eq!(text.parse().ok(), expected, "{text}");
        }
    }
}
