//! Turns a test's directives into a script for one target.

use std::path::Path;

use indexmap::IndexMap;

use super::condition::{holds, wanting};
use super::directives::{Directive, Keyword};
use super::{Plan, Script, ScriptLine, WORK_FOLDER};
use crate::base::limits::{self, LONGEST_COMMAND, LONGEST_SCRIPT, MOST_SUBSTITUTIONS};
use crate::base::system::files::text_of;
use crate::model::record::Skip;
use crate::project::config::target::Endian;
use crate::project::config::{Suite, Target};
use crate::toolchain::shell::{Places, Variables};

/// Stands in for `%%` while other patterns are expanded; a directive cannot contain it.
const PERCENT: &str = "\0";

pub fn features(suite: &Suite, target: &Target) -> Vec<String> {
    let order = if target.elf.endian == Endian::Big {
        "big"
    } else {
        "little"
    };
    let mut features = vec![
        format!("target={}", target.triple),
        format!("target-{}", target.processor),
        format!("target-byteorder-{order}-endian"),
        "system-linux".to_owned(),
        "shell".to_owned(),
    ];
    features.extend(target.qemu.is_none().then(|| "native".to_owned()));
    features.extend(target.features.iter().chain(&suite.features).cloned());
    features
}

/// `file` is the test's absolute path. An error says what is wrong with the test.
pub fn plan(
    directives: &[Directive],
    file: &Path,
    substitutions: &IndexMap<String, String>,
    features: &[String],
    places: &Places,
) -> Result<Plan, String> {
    let mut expects_failure = false;
    let (mut unsupported, mut lacks) = (None, Vec::new());
    for Directive {
        keyword,
        line,
        text,
    } in directives
    {
        if !matches!(
            keyword,
            Keyword::Requires | Keyword::Unsupported | Keyword::Xfail
        ) {
            continue;
        }
        for item in text
            .split(',')
            .map(str::trim)
            .filter(|item| !item.is_empty())
        {
            let always = *keyword == Keyword::Xfail && item == "*";
            let holds = always
                || holds(item, features).map_err(|problem| format!("line {line}: {problem}"))?;
            match keyword {
                Keyword::Requires if !holds => {
                    unsupported = Some(format!("REQUIRES: {item}"));
                    lacks.extend(wanting(item, features));
                }
                Keyword::Unsupported if holds => unsupported = Some(format!("UNSUPPORTED: {item}")),
                Keyword::Xfail => expects_failure |= holds,
                _ => {}
            }
        }
    }
    if let Some(directive) = unsupported {
        return Ok(Plan::Unsupported {
            directive,
            lacks,
            skip: Skip::Directive,
        });
    }

    let mut script = Script {
        expects_failure,
        ..Script::default()
    };
    let mut definitions: Vec<(String, String)> = substitutions.clone().into_iter().collect();
    let mut length = 0;
    for Directive {
        keyword,
        line,
        text,
    } in directives
    {
        let at_line = |problem| format!("line {line}: {problem}");
        match keyword {
            Keyword::Define | Keyword::Redefine => {
                define(&mut definitions, text, *keyword == Keyword::Redefine).map_err(at_line)?
            }
            Keyword::Run => {
                let text = expand_text(text, &definitions, features).map_err(at_line)?;
                script.names_target |= text.contains("%{target}");
                let command = insert_paths(&text, file, places, &mut script.variables)
                    .map_err(at_line)?
                    .replace(PERCENT, "%");
                length += command.len();
                if length > LONGEST_SCRIPT {
                    return Err(at_line(format!(
                        "the commands grow past {}; split the test",
                        limits::size(LONGEST_SCRIPT)
                    )));
                }
                script.lines.push(ScriptLine {
                    number: *line,
                    command,
                });
            }
            _ => {}
        }
    }
    Ok(Plan::Run(script))
}

fn within_limit(count: usize, what: &str) -> Result<(), String> {
    match count {
        0..=MOST_SUBSTITUTIONS => Ok(()),
        _ => Err(format!(
            "there are more than {} {what}; split it",
            limits::number(MOST_SUBSTITUTIONS)
        )),
    }
}

fn define(definitions: &mut Vec<(String, String)>, text: &str, again: bool) -> Result<(), String> {
    let parts = pattern!(r"^(%\{[A-Za-z_][-\w:]*\})\s*=\s*(.*)$")
        .captures(text)
        .ok_or("write `%{name} = value`")?;
    let [name, value] = parts.extract().1;
    within_limit(definitions.len() + usize::from(!again), "definitions")?;
    match (
        definitions.iter_mut().find(|(known, _)| known == name),
        again,
    ) {
        (Some((_, old)), true) => *old = value.to_owned(),
        // In front, so that it can use earlier definitions.
        (None, false) => definitions.insert(0, (name.to_owned(), value.to_owned())),
        (Some(_), false) => return Err(format!("{name} is already defined; use REDEFINE")),
        (None, true) => return Err(format!("{name} is not defined yet; use DEFINE")),
    }
    Ok(())
}

fn expand_text(
    text: &str,
    definitions: &[(String, String)],
    features: &[String],
) -> Result<String, String> {
    let mut text = choose_branches(text.replace("%%", PERCENT), features)?;
    for (name, value) in definitions {
        if text.len() + text.matches(name.as_str()).count() * value.len() > LONGEST_COMMAND {
            return Err(format!(
                "the command grows past {}; check its definitions",
                limits::size(LONGEST_COMMAND)
            ));
        }
        text = text.replace(name, &value.replace("%%", PERCENT));
    }
    choose_branches(text, features)
}

/// Resolves `%if CONDITION %{ … %} %else %{ … %}`. The last one is always innermost.
fn choose_branches(mut text: String, features: &[String]) -> Result<String, String> {
    let mut chosen_so_far = 0;
    while let Some(start) = text.rfind("%if ") {
        chosen_so_far += 1;
        within_limit(chosen_so_far, "`%if`s")?;
        let form = pattern!(r"^%if (.*?)%\{(.*?)%\}(?:\s*%else\s*%\{(.*?)%\})?");
        let parts = form
            .captures(&text[start..])
            .ok_or("write `%if CONDITION %{ … %} %else %{ … %}`")?;
        let chosen = if holds(&parts[1], features)? {
            parts.get(2)
        } else {
            parts.get(3)
        };
        let (end, chosen) = (
            start + parts[0].len(),
            chosen.map_or("", |branch| branch.as_str()).to_owned(),
        );
        text.replace_range(start..end, &chosen);
    }
    Ok(text)
}

fn insert_paths(
    text: &str,
    file: &Path,
    places: &Places,
    variables: &mut Variables,
) -> Result<String, String> {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let mut command = String::new();
    let (mut done, mut inserted) = (0, 0);
    for found in pattern!(r"%(basename_t|python|/?[sSptT]|\{[-\w:]+\})").find_iter(text) {
        let value = match found.as_str()[1..].trim_start_matches('/') {
            "s" => text_of(file),
            "S" | "p" => file.parent().map(text_of).unwrap_or_default(),
            "t" => format!("{WORK_FOLDER}/Output/{name}.tmp"),
            "T" => format!("{WORK_FOLDER}/Output"),
            "basename_t" | "{t:stem}" | "{s:basename}" => name.to_string(),
            "python" => "python3".into(),
            "{pathsep}" => ":".into(),
            "{fs-sep}" => "/".into(),
            braced => match places.get(braced.trim_matches(['{', '}'])) {
                Some(place) => place.to_owned(),
                None => continue,
            },
        };
        inserted += 1;
        within_limit(inserted, "paths")?;
        command.push_str(&text[done..found.start()]);
        variables.append(&mut command, &value);
        done = found.end();
    }
    Ok(command + &text[done..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conditionals_nest() {
        let text = "a %if x %{b %if y %{c%} %else %{d%}%} %else %{e%} %if y %{f%}";
        assert_eq!(expand_text(text, &[], &["x".into()]).unwrap(), "a b d ");
        assert_eq!(expand_text(text, &[], &["y".into()]).unwrap(), "a e f");
    }

    #[test]
    fn a_definition_sees_earlier_ones_as_they_are_when_used() {
        let mut definitions = Vec::new();
        define(&mut definitions, "%{flag} = -a", false).unwrap();
        define(&mut definitions, "%{run} = tool %{flag}", false).unwrap();
        define(&mut definitions, "%{flag} = -b", true).unwrap();
        assert_eq!(expand_text("%{run}", &definitions, &[]).unwrap(), "tool -b");
        assert!(define(&mut definitions, "%{flag} = -c", false).is_err());
    }
}
