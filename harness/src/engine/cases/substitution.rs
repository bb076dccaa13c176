//! Expands lit's substitutions in a RUN line: definitions, `%if`, and paths such as `%s`.
//!
//! Every error here says what is wrong with the test.
//!
//! This is for the suites that samebits reads without lit.

use std::path::Path;

use indexmap::IndexMap;

use super::WORK_FOLDER;
use super::condition::holds;
use crate::base::limits::{self, LONGEST_COMMAND, MOST_SUBSTITUTIONS};
use crate::base::system::files::text_of;
use crate::toolchain::shell::{Places, Variables};

/// Stands in for `%%` while other patterns are expanded. A directive cannot contain it.
const ESCAPED_PERCENT: &str = "\0";

/// The substitutions of one test on one target.
pub struct Substitutions<'a> {
    /// Names and values, in the order in which they are applied.
    definitions: Vec<(String, String)>,
    /// The test's absolute path.
    file: &'a Path,
    features: &'a [String],
    /// The target's values for `%{build}`, `%{sysroot}` and the like.
    places: &'a Places,
}

impl<'a> Substitutions<'a> {
    pub fn new(
        of_suite: &IndexMap<String, String>,
        file: &'a Path,
        features: &'a [String],
        places: &'a Places,
    ) -> Self {
        Self {
            definitions: of_suite.clone().into_iter().collect(),
            file,
            features,
            places,
        }
    }

    /// `text` is what follows `DEFINE:`.
    pub fn define(&mut self, text: &str) -> Result<(), String> {
        let [name, value] = parse_definition(text)?;
        check_limit(self.definitions.len() + 1, "definitions")?;
        if self.definitions.iter().any(|(known, _)| known == name) {
            return Err(format!("{name} is already defined; use REDEFINE"));
        }
        // In front, so that its value can use earlier definitions.
        self.definitions
            .insert(0, (name.to_owned(), value.to_owned()));
        Ok(())
    }

    /// `text` is what follows `REDEFINE:`.
    pub fn redefine(&mut self, text: &str) -> Result<(), String> {
        let [name, value] = parse_definition(text)?;
        check_limit(self.definitions.len(), "definitions")?;
        let Some((_, old_value)) = self.definitions.iter_mut().find(|(known, _)| known == name)
        else {
            return Err(format!("{name} is not defined yet; use DEFINE"));
        };
        *old_value = value.to_owned();
        Ok(())
    }

    /// The first step: expands `%if` and the definitions. Its result goes to `insert_paths`.
    pub fn expand(&self, run_line: &str) -> Result<String, String> {
        let mut text = self.choose_branches(run_line.replace("%%", ESCAPED_PERCENT))?;
        for (name, value) in &self.definitions {
            let growth = text.matches(name.as_str()).count() * value.len();
            if text.len() + growth > LONGEST_COMMAND {
                return Err(format!(
                    "the command grows past {}; check its definitions",
                    limits::size(LONGEST_COMMAND)
                ));
            }
            text = text.replace(name, &value.replace("%%", ESCAPED_PERCENT));
        }
        // A definition may have brought another `%if`.
        self.choose_branches(text)
    }

    /// Resolves each `%if CONDITION %{ … %} %else %{ … %}`. It works from the last to the first,
    /// because the last cannot have another nested in it.
    fn choose_branches(&self, mut text: String) -> Result<String, String> {
        let mut resolved = 0;
        while let Some(start) = text.rfind("%if ") {
            resolved += 1;
            check_limit(resolved, "`%if`s")?;
            let parts = pattern!(r"^%if (.*?)%\{(.*?)%\}(?:\s*%else\s*%\{(.*?)%\})?")
                .captures(&text[start..])
                .ok_or("write `%if CONDITION %{ … %} %else %{ … %}`")?;
            let branch = if holds(&parts[1], self.features)? {
                parts.get(2)
            } else {
                parts.get(3)
            };
            let branch = branch.map_or("", |branch| branch.as_str()).to_owned();
            let end = start + parts[0].len();
            text.replace_range(start..end, &branch);
        }
        Ok(text)
    }

    /// The second step, which gives the command. A path that a shell would misread is put in
    /// `variables`.
    pub fn insert_paths(&self, text: &str, variables: &mut Variables) -> Result<String, String> {
        let mut command = String::new();
        let mut copied_to = 0;
        let mut inserted = 0;
        for found in pattern!(r"%(basename_t|python|/?[sSptT]|\{[-\w:]+\})").find_iter(text) {
            let Some(path) = self.built_in(found.as_str()) else {
                continue;
            };
            inserted += 1;
            check_limit(inserted, "paths")?;
            command.push_str(&text[copied_to..found.start()]);
            variables.append(&mut command, &path);
            copied_to = found.end();
        }
        command.push_str(&text[copied_to..]);
        Ok(command.replace(ESCAPED_PERCENT, "%"))
    }

    fn built_in(&self, substitution: &str) -> Option<String> {
        let name = self.file.file_name().unwrap_or_default().to_string_lossy();
        // `%/s` asks for forward slashes, which every path here has.
        Some(match substitution.trim_start_matches(['%', '/']) {
            "s" => text_of(self.file),
            "S" | "p" => self.file.parent().map(text_of).unwrap_or_default(),
            "t" => format!("{WORK_FOLDER}/Output/{name}.tmp"),
            "T" => format!("{WORK_FOLDER}/Output"),
            "basename_t" | "{t:stem}" | "{s:basename}" => name.into_owned(),
            "python" => "python3".into(),
            "{pathsep}" => ":".into(),
            "{fs-sep}" => "/".into(),
            braced => self.places.get(braced.trim_matches(['{', '}']))?.to_owned(),
        })
    }
}

/// The name and the value in `%{name} = value`.
fn parse_definition(text: &str) -> Result<[&str; 2], String> {
    let parts = pattern!(r"^(%\{[A-Za-z_][-\w:]*\})\s*=\s*(.*)$")
        .captures(text)
        .ok_or("write `%{name} = value`")?;
    Ok(parts.extract().1)
}

fn check_limit(count: usize, what: &str) -> Result<(), String> {
    if count > MOST_SUBSTITUTIONS {
        return Err(format!(
            "there are more than {} {what}; split it",
            limits::number(MOST_SUBSTITUTIONS)
        ));
    }
    Ok(())
}
