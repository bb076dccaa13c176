//! `FILE:LINE:COLUMN: error: …`, as compilers and FileCheck print it.

use crate::base::text::shorten;
use crate::model::finding::Finding;
use crate::model::kind::Kind;
use crate::model::location::Location;

struct SourceError<'a> {
    location: Location,
    message: &'a str,
    /// The source lines and notes under it.
    context: Vec<&'a str>,
}

fn all(errors: &str) -> impl Iterator<Item = SourceError<'_>> {
    let form = pattern!(
        r#"^(?:within split at .*?#\d+: )?(?:loc\(")?(.+?)"?:(\d+)(?::\d+)?\)?(?: offset :\d+:\d+)?: (?:fatal )?error: (.*)"#
    );
    let mut lines = errors.lines();
    std::iter::from_fn(move || {
        let found = lines
            .by_ref()
            .filter(|line| line.contains("error: "))
            .find_map(|line| form.captures(line))?;
        let context = lines
            .clone()
            .take_while(|line| !line.is_empty() && !line.contains(" error: "))
            .take(8)
            .collect();
        let location = Location {
            file: found[1].trim_start_matches("<root>/").to_owned(),
            line: found[2].parse().unwrap_or(0),
        };
        Some(SourceError {
            location,
            message: found.get(3)?.as_str(),
            context,
        })
    })
}

impl SourceError<'_> {
    fn is_filechecks(&self) -> bool {
        pattern!(
            r"^[\w-]+(\{LITERAL\})?: (expected string|excluded string|is not on|is on the same)"
        )
        .is_match(self.message)
    }

    /// The op that the message names, or else the one in the lines under it.
    fn op(&self) -> Option<String> {
        let quoted = pattern!(r#"['"`]([a-z_]\w*(?:\.\w+)+)['"`]"#).captures(self.message);
        let written = pattern!(r#"(?:^\s*|= |operation: )"?([a-z_]\w*(?:\.\w+)+)(?:["\s(<]|$)"#);
        quoted
            .or_else(|| self.context.iter().find_map(|line| written.captures(line)))
            .map(|op| op[1].to_owned())
    }

    fn finding(self, kind: Kind, name: String, signature: String) -> Finding {
        Finding {
            name: Some(name),
            signature: Some(signature),
            location: Some(self.location),
            output: self
                .context
                .into_iter()
                .map(|line| shorten(line, 200))
                .collect(),
            ..Finding::new(kind, Vec::new(), shorten(self.message, 500))
        }
    }
}

/// A tool's first error.
pub fn diagnostic(errors: &str) -> Option<Finding> {
    let error = all(errors).find(|error| !error.is_filechecks())?;
    // Numbers and types vary from input to input while the complaint stays the same.
    let signature = pattern!(r"\d+|<[^']*>")
        .replace_all(&shorten(error.message, 500), "…")
        .into_owned();
    let name = error.op().unwrap_or_else(|| shorten(&signature, 80));
    Some(error.finding(Kind::Diagnostic, name, signature))
}

/// FileCheck's first directive that did not hold.
pub fn failed_check(errors: &str) -> Option<Finding> {
    let error = all(errors).find(SourceError::is_filechecks)?;
    let place = format!("{}:{}", error.location.file, error.location.line);
    Some(error.finding(Kind::Check, place.clone(), place))
}
