//! Adds entries to `known:` in a configuration's text. The rest stays as it is, comments included.

use anyhow::{Result, bail};

use super::document;
use super::source::ConfigFile;
use crate::model::policy::Known;

impl ConfigFile {
    /// The text with `entries` added. It is read again, so that a layout which is not foreseen here
    /// gives an error and no broken file.
    pub fn with_known(&self, entries: &[Known]) -> Result<String> {
        let lines = Vec::from_iter(entries.iter().map(as_yaml));
        let edited = Self {
            name: self.name.clone(),
            text: insert(&self.text, &lines),
        };
        let mut expected = self.known_entries()?;
        expected.extend(
            entries
                .iter()
                .map(|known| (known.case.clone(), known.reason.clone())),
        );
        expected.sort();
        if edited.known_entries().is_ok_and(|found| found == expected) {
            return Ok(edited.text);
        }
        bail!(
            "{} is laid out in a way that cannot be edited safely; add these under `known:` yourself:\n  - {}",
            self.name,
            lines.join("\n  - ")
        )
    }

    /// Each entry's case and reason, sorted.
    fn known_entries(&self) -> Result<Vec<(String, String)>> {
        let file: document::File = self.parse()?;
        let entries = file.known.into_iter();
        let mut entries =
            Vec::from_iter(entries.map(|known| (known.case.value, known.reason.value)));
        entries.sort();
        Ok(entries)
    }
}

fn as_yaml(known: &Known) -> String {
    format!(
        "{{ case: {}, kind: {}, reason: {} }}",
        quoted(&known.case),
        known.kind,
        quoted(&known.reason)
    )
}

/// JSON's strings are YAML's too, but for a few characters that only YAML wants escaped.
fn quoted(text: &str) -> String {
    let json = serde_json::Value::from(text).to_string();
    let unprintable = pattern!(r"[\x7f-\x9f\u{2028}\u{2029}\u{feff}\u{fffe}\u{ffff}]");
    let escape = |found: &regex::Captures<'_>| {
        String::from_iter(found[0].encode_utf16().map(|unit| format!("\\u{unit:04x}")))
    };
    unprintable.replace_all(&json, escape).into_owned()
}

fn insert(text: &str, entries: &[String]) -> String {
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let each = |before: &str, after: &str| {
        String::from_iter(
            entries
                .iter()
                .map(|entry| format!("{newline}{before}{entry}{after}")),
        )
    };
    let splice =
        |start: usize, end: usize, new: String| format!("{}{new}{}", &text[..start], &text[end..]);

    let key = pattern!(r#"(?m)^["']?known["']?[ \t]*:([ \t]*(?:\[[ \t]*\]|null\b|~))?"#);
    let Some(found) = key.captures(text) else {
        let end_marker = pattern!(r"(?m)^\.\.\.").find(text);
        let end = text[..end_marker.map_or(text.len(), |marker| marker.start())]
            .trim_end()
            .len();
        return splice(end, end, format!("{newline}known:{}", each("  - ", "")));
    };
    let after_key = found.get_match().end();
    let rest = &text[after_key..];
    if let Some(empty) = found.get(1) {
        let line = rest.lines().next().unwrap_or("");
        return splice(
            empty.start(),
            after_key + line.len(),
            format!("{line}{}", each("  - ", "")),
        );
    }
    if let Some(opening) = pattern!(r"^(\s|#.*)*\[")
        .find(rest)
        .filter(|found| starts_list(found.as_str()))
    {
        let start = after_key + opening.end();
        return splice(start, start, each("  ", ","));
    }
    let first_item = pattern!(r"^.*\n(?:\s*(?:#.*)?\n)*( *)- ").captures(rest);
    let indent = first_item.as_ref().map_or("  ", |item| {
        item.get(1).map_or("", |indent| indent.as_str())
    });
    let end = after_key + length_of_block(rest);
    splice(end, end, each(&format!("{indent}- "), ""))
}

/// Whether the bracket at the end of `text` is outside a comment.
fn starts_list(text: &str) -> bool {
    text.lines().last().is_some_and(|line| !line.contains('#'))
}

/// Up to the end of the last line that belongs to the key before `rest`. A comment after that is
/// taken to be about what follows.
fn length_of_block(rest: &str) -> usize {
    let (mut length, mut start) = (0, 0);
    for line in rest.split_inclusive('\n') {
        let content = line.trim();
        let is_content = !content.is_empty() && !content.starts_with('#');
        if start > 0 && is_content && !line.starts_with([' ', '\t']) && !line.starts_with("- ") {
            break;
        }
        if start == 0 || is_content {
            length = start + line.trim_end_matches(['\r', '\n']).len();
        }
        start += line.len();
    }
    length
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::kind::Kind;

    const HEAD: &str = "version: 1\ntargets: [x86_64]\ntools: { cat: /bin/cat }\n";

    fn add(text: &str, reason: &str) -> Result<String> {
        let file = ConfigFile {
            name: "samebits.yaml".to_owned(),
            text: text.to_owned(),
        };
        file.with_known(&[Known {
            case: "p::b".to_owned(),
            pattern: None,
            kind: Kind::Float,
            reason: reason.to_owned(),
        }])
    }

    #[test]
    fn every_way_to_write_the_list_is_extended_and_keeps_its_comments() {
        for (before, after) in [
            ("", "known:\n  - NEW\n"),
            ("# end", "# end\nknown:\n  - NEW"),
            ("...\n", "known:\n  - NEW\n...\n"),
            (
                "known: [] # none\nallow: []\n",
                "known: # none\n  - NEW\nallow: []\n",
            ),
            ("known: [OLD]\n", "known: [\n  NEW,OLD]\n"),
            ("known: # [x]\n  [OLD]\n", "known: # [x]\n  [\n  NEW,OLD]\n"),
            (
                "known:\n- OLD # a\n\n# b\nallow: []\n",
                "known:\n- OLD # a\n- NEW\n\n# b\nallow: []\n",
            ),
            (
                "known: # [x]\n\n  # a\n    - OLD",
                "known: # [x]\n\n  # a\n    - OLD\n    - NEW",
            ),
            (
                "known:\n  - case: p::a\n    kind: value\n    reason: >\n      long\nallow: []\n",
                "known:\n  - case: p::a\n    kind: value\n    reason: >\n      long\n  - NEW\nallow: []\n",
            ),
        ] {
            for newline in ["\n", "\r\n"] {
                let spelt_out = |text: &str| {
                    format!("{HEAD}{text}")
                        .replace("OLD", "{ case: 'p::a', kind: value, reason: old }")
                        .replace("NEW", r#"{ case: "p::b", kind: float, reason: "why" }"#)
                        .replace('\n', newline)
                };
                assert_eq!(add(&spelt_out(before), "why").unwrap(), spelt_out(after));
            }
        }
    }

    #[test]
    fn a_reason_stays_text() {
        let added = add(HEAD, "\" }\nallow: [crash] # \\ \u{85}\u{2028}\u{7f}é").unwrap();
        assert_eq!(added.lines().count(), HEAD.lines().count() + 2);
    }

    #[test]
    fn an_unforeseen_layout_is_refused_with_the_entries_to_paste() {
        let in_braces = "{ version: 1, targets: [x86_64], tools: { cat: /bin/cat } }\n";
        let error = add(in_braces, "why").unwrap_err().to_string();
        assert!(
            error.ends_with(r#"- { case: "p::b", kind: float, reason: "why" }"#),
            "{error}"
        );
    }
}
