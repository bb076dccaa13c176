//! Turns the directives of a test in a plain suite into a plan for one target.
//!
//! A plain suite is a folder of files with lit's RUN lines, which samebits reads without lit.

use std::path::Path;

use indexmap::IndexMap;

use super::condition::{holds, missing_features};
use super::directives::{Directive, Keyword};
use super::substitution::Substitutions;
use super::{Plan, Script, ScriptLine};
use crate::base::limits::{self, LONGEST_SCRIPT};
use crate::model::record::Skip;
use crate::project::config::target::Endian;
use crate::project::config::{Suite, Target};
use crate::toolchain::shell::Places;

/// The lit features that `target` has, apart from those that optional entries of `requires:` add.
pub fn features(suite: &Suite, target: &Target) -> Vec<String> {
    let byte_order = if target.elf.endian == Endian::Big {
        "big"
    } else {
        "little"
    };
    let mut features = vec![
        format!("target={}", target.triple),
        format!("target-{}", target.processor),
        format!("target-byteorder-{byte_order}-endian"),
        "system-linux".to_owned(),
        "shell".to_owned(),
    ];
    if target.qemu.is_none() {
        features.push("native".to_owned());
    }
    features.extend_from_slice(&target.features);
    features.extend_from_slice(&suite.features);
    features
}

/// `file` is the test's absolute path. An error says what is wrong with the test.
pub fn plan(
    directives: &[Directive],
    file: &Path,
    suite_substitutions: &IndexMap<String, String>,
    features: &[String],
    places: &Places,
) -> Result<Plan, String> {
    let mut conditions = Conditions::default();
    for directive in directives {
        if directive.keyword.is_condition() {
            conditions
                .evaluate(directive, features)
                .map_err(|problem| at_line(directive, &problem))?;
        }
    }
    if let Some(directive) = conditions.ruled_out_by {
        return Ok(Plan::Unsupported {
            directive,
            lacks: conditions.missing_features,
            skip: Skip::Directive,
        });
    }
    let substitutions = Substitutions::new(suite_substitutions, file, features, places);
    Ok(Plan::Run(Script {
        expects_failure: conditions.expects_failure,
        ..script(directives, substitutions)?
    }))
}

fn at_line(directive: &Directive, problem: &str) -> String {
    format!("line {}: {problem}", directive.line)
}

/// What REQUIRES, UNSUPPORTED and XFAIL say about one target.
#[derive(Default)]
struct Conditions {
    /// The last condition that keeps the test from running.
    ruled_out_by: Option<String>,
    missing_features: Vec<String>,
    expects_failure: bool,
}

impl Conditions {
    fn evaluate(&mut self, directive: &Directive, features: &[String]) -> Result<(), String> {
        let expressions = directive.text.split(',').map(str::trim);
        for expression in expressions.filter(|expression| !expression.is_empty()) {
            match directive.keyword {
                Keyword::Requires if !holds(expression, features)? => {
                    self.ruled_out_by = Some(format!("REQUIRES: {expression}"));
                    self.missing_features
                        .extend(missing_features(expression, features));
                }
                Keyword::Unsupported if holds(expression, features)? => {
                    self.ruled_out_by = Some(format!("UNSUPPORTED: {expression}"));
                }
                Keyword::Xfail if expression == "*" || holds(expression, features)? => {
                    self.expects_failure = true;
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// Each RUN line is expanded with the definitions that come before it.
fn script(
    directives: &[Directive],
    mut substitutions: Substitutions<'_>,
) -> Result<Script, String> {
    let mut script = Script::default();
    let mut length = 0;
    for directive in directives {
        let located = |problem: String| at_line(directive, &problem);
        match directive.keyword {
            Keyword::Define => substitutions.define(&directive.text).map_err(located)?,
            Keyword::Redefine => substitutions.redefine(&directive.text).map_err(located)?,
            Keyword::Run => {
                let text = substitutions.expand(&directive.text).map_err(located)?;
                script.names_target |= text.contains("%{target}");
                let command = substitutions
                    .insert_paths(&text, &mut script.variables)
                    .map_err(located)?;
                length += command.len();
                if length > LONGEST_SCRIPT {
                    return Err(located(format!(
                        "the commands grow past {}; split the test",
                        limits::size(LONGEST_SCRIPT)
                    )));
                }
                script.lines.push(ScriptLine {
                    number: directive.line,
                    command,
                });
            }
            Keyword::Requires | Keyword::Unsupported | Keyword::Xfail => {}
        }
    }
    Ok(script)
}

/// For the fuzzers: the script of a test with these `contents`, under a file name that a shell
/// would misread unless it is quoted.
#[cfg(feature = "internals")]
pub fn script_of_test(contents: &[u8]) -> Option<Script> {
    match plan_of_sample(contents, "/it's/$(hostile).mlir") {
        Ok(Plan::Run(script)) => Some(script),
        _ => None,
    }
}

/// The plan of a test on a made-up target, which has the feature `a`.
#[cfg(any(test, feature = "internals"))]
fn plan_of_sample(contents: &[u8], file: &str) -> Result<Plan, String> {
    let places = Places {
        target: "s390x".into(),
        sysroot: "/a b".into(),
        llvm: None,
        build: Some("/build".into()),
    };
    plan(
        &super::directives::parse(contents)?,
        Path::new(file),
        &IndexMap::new(),
        &["a".into(), "target=s390x".into()],
        &places,
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The plan in one line.
    fn summary(test: &str) -> String {
        match plan_of_sample(test.as_bytes(), "/suite/x.mlir") {
            Ok(Plan::Run(script)) => {
                let commands: Vec<&str> = script.lines.iter().map(|line| &*line.command).collect();
                let xfail = if script.expects_failure { "xfail " } else { "" };
                format!("{xfail}{}", commands.join("; "))
            }
            Ok(Plan::Unsupported {
                directive, lacks, ..
            }) => format!("{directive} {lacks:?}"),
            Ok(Plan::Invalid(problem)) | Err(problem) => problem,
        }
    }

    fn check(table: &[(&str, &str)]) {
        for (test, expected) in table {
            assert_eq!(summary(test), *expected, "{test}");
        }
    }

    #[test]
    fn conditions_decide_whether_a_test_runs() {
        check(&[
            ("REQUIRES: a\nUNSUPPORTED: b\nXFAIL: b\nRUN: t", "t"),
            ("RUN: t\nREQUIRES: b, a, c", r#"REQUIRES: c ["b", "c"]"#),
            ("UNSUPPORTED: b, a\nRUN: t", "UNSUPPORTED: a []"),
            ("XFAIL: *\nRUN: t", "xfail t"),
            ("XFAIL: target=s390x, b\nRUN: t", "xfail t"),
            ("RUN: t\nREQUIRES: *", "line 2: unexpected `*` in `*`"),
        ]);
    }

    #[test]
    fn paths_are_substituted() {
        check(&[
            (
                "RUN: t %s %S %p %/s",
                "t /suite/x.mlir /suite /suite /suite/x.mlir",
            ),
            ("RUN: t %t", "t /proc/self/fd/200/Output/x.mlir.tmp"),
            ("RUN: t %T %basename_t", "t /proc/self/fd/200/Output x.mlir"),
            ("RUN: %python %{build}%{pathsep}", "python3 /build:"),
            ("RUN: t %{sysroot}", r#"t "${samebits_path_0}""#),
            ("RUN: t %%s %{llvm} %x", "t %s %{llvm} %x"),
        ]);
    }

    #[test]
    fn conditionals_nest() {
        check(&[
            (
                "RUN: t %if a %{b %if y %{c%} %else %{d%}%} %else %{e%} %if y %{f%}",
                "t b d ",
            ),
            (
                "RUN: t %if x %{b %if a %{c%} %else %{d%}%} %else %{e%} %if a %{f%}",
                "t e f",
            ),
            (
                "RUN: t %if a",
                "line 1: write `%if CONDITION %{ … %} %else %{ … %}`",
            ),
        ]);
    }

    #[test]
    fn a_definition_sees_earlier_ones_as_they_are_when_used() {
        check(&[
            (
                "DEFINE: %{flag} = -a\nDEFINE: %{run} = t %{flag}\nRUN: %{run}\n\
                 REDEFINE: %{flag} = -b\nRUN: %{run}",
                "t -a; t -b",
            ),
            (
                "DEFINE: %{x} = 1\nDEFINE: %{x} = 2",
                "line 2: %{x} is already defined; use REDEFINE",
            ),
            (
                "REDEFINE: %{x} = 1",
                "line 1: %{x} is not defined yet; use DEFINE",
            ),
            ("DEFINE: x = 1", "line 1: write `%{name} = value`"),
        ]);
    }
}
