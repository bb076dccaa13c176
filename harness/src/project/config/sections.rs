//! Checks the sections of the file that are too small for a module of their own.

use std::path::Path;

use anyhow::Result;
use indexmap::IndexMap;
use serde_saphyr::Spanned;

use super::schema::{self, ShortOr, Text};
use super::source::ConfigFile;
use super::{Build, Mask, Target, cargo, llvm, target, validate};
use crate::base::text::list;
use crate::model::kind::Kind;
use crate::model::policy::Declared;
use crate::model::policy::{Known, Policy};

type TargetEntries = Spanned<Vec<Spanned<ShortOr<schema::TargetEntry>>>>;

pub fn read_targets(
    source: &ConfigFile,
    root: &Path,
    entries: TargetEntries,
    packages: &[Text],
    llvm: Option<&llvm::Entry>,
) -> Result<Vec<Target>> {
    if entries.value.is_empty() {
        return Err(source.error(
            &entries,
            "there are no targets",
            "write `targets: [x86_64, aarch64, s390x]`",
        ));
    }
    let mut targets: Vec<Target> = Vec::new();
    for entry in entries.value {
        let place = entry.referenced;
        let target = target::resolve(source, root, entry, packages, llvm)?;
        if targets.iter().any(|other| other.is_called(&target.name)) {
            let help = format!(
                "for a variant, write `{{ name: ANOTHER_NAME, from: {} }}`",
                target.processor
            );
            return Err(source.render(
                Some(place),
                &format!("target `{}` is listed twice", target.name),
                &help,
            ));
        }
        targets.push(target);
    }
    Ok(targets)
}

pub fn read_tools(
    source: &ConfigFile,
    tools: Spanned<IndexMap<Text, Text>>,
    has_build: bool,
) -> Result<IndexMap<String, String>> {
    if tools.value.is_empty() {
        return Err(source.error(
            &tools,
            "there are no tools to test",
            "add one, such as `my-opt: \"{build}/bin/my-opt\"`",
        ));
    }
    let read = |(name, path): (Text, Text)| {
        validate::name(source, &name, "tool")?;
        validate::tool_path(source, &path, has_build)?;
        Ok((name.value, path.value))
    };
    tools.value.into_iter().map(read).collect()
}

pub fn read_build(
    source: &ConfigFile,
    root: &Path,
    build: Spanned<schema::Build>,
) -> Result<Build> {
    let place = Spanned::new(".".to_owned(), build.referenced, build.defined);
    match build.value {
        schema::Build { cmake: Some(cmake), cargo: None, cross: None, script: None, inputs: None } => {
            let path = cmake.source.unwrap_or(place);
            let folder = validate::folder(source, root, &path)?;
            if !folder.join("CMakeLists.txt").is_file() {
                let message = format!("there is no CMakeLists.txt in {}", folder.display());
                return Err(source.error(&path, message, "set `source:` to the project's top folder"));
            }
            Ok(Build::Cmake { source: folder, args: cmake.args, targets: cmake.targets })
        }
        schema::Build { cmake: None, cargo: Some(entry), cross: None, script: None, inputs: None } => {
            cargo::read(source, root, place, entry, false).map(Build::Cargo)
        }
        schema::Build { cmake: None, cargo: None, cross: Some(entry), script: None, inputs: None } => {
            cargo::read(source, root, place, entry, true).map(Build::Cargo)
        }
        schema::Build { cmake: None, cargo: None, cross: None, script: Some(script), inputs } => {
            Ok(Build::Script { script: script.value, inputs })
        }
        _ => Err(source.error(
            &place,
            "`build` takes exactly one builder",
            "write one of `cmake: {}`, `cargo: {}` and `cross: {}`, or `script:` with optional `inputs:`",
        )),
    }
}

pub fn read_policy(
    source: &ConfigFile,
    allow: &[Spanned<Kind>],
    known: Vec<schema::Known>,
) -> Result<Policy> {
    let read_known = |entry: schema::Known| {
        if !entry.case.value.contains("::") {
            return Err(source.error(
                &entry.case,
                "a case's id reads NAME::PATH",
                "`samebits list` prints the ids",
            ));
        }
        if entry.reason.value.trim().is_empty() {
            return Err(source.error(
                &entry.reason,
                "the reason is empty",
                "say why this difference is accepted",
            ));
        }
        Ok(Known {
            kind: validate::acceptable(source, &entry.kind)?,
            case: entry.case.value,
            reason: entry.reason.value,
        })
    };
    Ok(Policy {
        allow: allow
            .iter()
            .map(|kind| validate::acceptable(source, kind))
            .collect::<Result<_>>()?,
        known: known.into_iter().map(read_known).collect::<Result<_>>()?,
        ops: Declared::default(),
    })
}

pub fn read_mask(source: &ConfigFile, mask: schema::Mask) -> Result<Mask> {
    let refuse = |message: &str, help: &str| source.error(&mask.pattern, message, help);
    let pattern = regex::bytes::RegexBuilder::new(&mask.pattern.value)
        .multi_line(true)
        .build()
        .map_err(|error| {
            let reason = error.to_string();
            let reason = reason
                .lines()
                .last()
                .unwrap_or("")
                .trim_start_matches("error: ");
            refuse(
                &format!("this is not a regular expression: {reason}"),
                "the syntax is that of Rust's `regex` crate",
            )
        })?;
    if pattern.is_match(b"") {
        return Err(refuse(
            "this pattern matches empty text",
            "make it match only the volatile part",
        ));
    }
    Ok(Mask {
        pattern,
        with: mask.with,
    })
}

pub fn read_env(
    source: &ConfigFile,
    env: IndexMap<Text, String>,
) -> Result<IndexMap<String, String>> {
    const RESERVED: [&str; 3] = ["PATH", "TMPDIR", "HOME"];
    let read = |(name, value): (Text, String)| {
        if RESERVED.contains(&name.value.as_str())
            || !pattern!(r"^[A-Za-z_][A-Za-z0-9_]*$").is_match(&name.value)
        {
            let help = format!(
                "use letters, digits and `_`; samebits sets {} itself",
                list(RESERVED)
            );
            return Err(source.error(
                &name,
                format!("the variable `{}` cannot be set", name.value),
                help,
            ));
        }
        Ok((name.value, value))
    };
    env.into_iter().map(read).collect()
}
