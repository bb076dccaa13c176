//! Reads the configuration's keys that say which differences between outputs do not fail a run.
//!
//! `allow:` accepts one kind of finding, such as `op-order`, in every test case. `known:` accepts
//! one kind in the cases that it names, with a reason. `pure:` and `commutative:` describe ops.

use anyhow::Result;

use super::document::{self, Spanned, Text};
use super::source::ConfigFile;
use crate::model::kind::Kind;
use crate::model::policy::{Declared, Known, Policy};

pub fn read(
    source: &ConfigFile,
    allow: &[Spanned<Kind>],
    known: Vec<document::Known>,
    ops: Declared,
) -> Result<Policy> {
    let allow = allow.iter().map(|kind| acceptable_kind(source, kind));
    let known = known.into_iter().map(|entry| read_known(source, entry));
    Ok(Policy {
        allow: allow.collect::<Result<_>>()?,
        known: known.collect::<Result<_>>()?,
        ops,
    })
}

fn read_known(source: &ConfigFile, entry: document::Known) -> Result<Known> {
    let pattern = Known::pattern_of(&entry.case.value);
    if pattern.is_none() && !entry.case.value.contains("::") {
        let help = "`samebits list` prints the ids; for many, write a pattern such as NAME::*";
        return Err(source.error(&entry.case, "a case's id reads NAME::PATH", help));
    }
    if entry.reason.value.trim().is_empty() {
        let help = "say why this difference is accepted";
        return Err(source.error(&entry.reason, "the reason is empty", help));
    }
    Ok(Known {
        kind: acceptable_kind(source, &entry.kind)?,
        case: entry.case.value,
        pattern,
        reason: entry.reason.value,
    })
}

fn acceptable_kind(source: &ConfigFile, kind: &Spanned<Kind>) -> Result<Kind> {
    if kind.value.can_be_accepted() {
        return Ok(kind.value);
    }
    let message = format!("`{}` findings cannot be accepted", kind.value);
    let help = match kind.value {
        Kind::Golden => "run `samebits bless` to accept new outputs",
        _ => "it means that something was not tested, which never passes",
    };
    Err(source.error(kind, message, help))
}

/// The ops that the user declares free of side effects, or commutative. Outputs that differ only by
/// moving such ops, or by swapping their operands, count as equivalent.
pub fn read_declared_ops(
    source: &ConfigFile,
    pure: Vec<Text>,
    commutative: Vec<Text>,
) -> Result<Declared> {
    Ok(Declared {
        pure: op_names(source, pure)?,
        commutative: op_names(source, commutative)?,
        ..Declared::default()
    })
}

fn op_names(source: &ConfigFile, names: Vec<Text>) -> Result<Vec<String>> {
    for name in &names {
        if !Declared::is_valid_name(&name.value) {
            return Err(source.error(
                name,
                format!("`{}` is not an op's name", name.value),
                "write `dialect.op`, `dialect.*` or a C++ function's name",
            ));
        }
    }
    Ok(names.into_iter().map(|name| name.value).collect())
}
