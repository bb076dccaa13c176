//! Cuts the output of an MLIR tool into the parts that are programs of their own, so that each can
//! be parsed and compared even if the output as a whole is not valid MLIR.

use foldhash::HashSet;
use memchr::memmem;

use crate::analysis::compare::languages::Part;

/// The chunks of `--split-input-file` output or of an IR dump.
pub fn chunks(output: Part<'_>) -> Vec<Part<'_>> {
    let newlines = memmem::find_iter(output.text.as_bytes(), "\n// -----");
    output.split_at(newlines.map(|newline| newline + 1))
}

/// Separates printed IR from the remarks and logs around it. The two alternate, and the first part
/// is IR, even if it is empty. `None` if there are no messages, or if some IR uses an alias that
/// another part defines.
pub fn split_at_messages(chunk: Part<'_>) -> Option<Vec<Part<'_>>> {
    let boundaries = boundaries_of_messages(chunk.text);
    if boundaries.is_empty() {
        return None;
    }
    let parts = chunk.split_at(boundaries);
    let all_aliases = aliases_defined_in(chunk.text);
    // Messages are compared as text, so only the IR between them has to have its aliases.
    let mut ir = parts.iter().step_by(2);
    if ir.any(|part| uses_foreign_alias(part.text, &all_aliases)) {
        return None;
    }
    Some(parts)
}

/// The offsets at which IR gives way to messages, or messages to IR.
fn boundaries_of_messages(text: &str) -> Vec<usize> {
    let mut boundaries = Vec::new();
    let mut offset = 0;
    let mut is_in_ir = true;
    for line in text.split_inclusive('\n') {
        if !continues_previous_line(line) && starts_ir(line) != is_in_ir {
            is_in_ir = !is_in_ir;
            boundaries.push(offset);
        }
        offset += line.len();
    }
    boundaries
}

fn continues_previous_line(line: &str) -> bool {
    line.starts_with([' ', '\t', '\r', '\n', '}', ')', '^'])
        || ["//", "{-#", "#-}"]
            .iter()
            .any(|start| line.starts_with(start))
}

/// Whether the line starts an op (`%a = dialect.op` or `"dialect.op"(`, with or without results), a
/// module, or the definition of an alias (`#map = `).
fn starts_ir(line: &str) -> bool {
    pattern!(
        r#"^((%\S+(, %\S+)* = )?("[\w$]+\.[^"]+"\(|[\w$]+\.[\w$.]+(\s|\(|$))|module\b|func (private )?@|[#!]\S+ = )"#
    )
    .is_match(line)
}

/// Whether `part` uses one of `all_aliases` that it does not define itself.
fn uses_foreign_alias(part: &str, all_aliases: &HashSet<&str>) -> bool {
    let own_aliases = aliases_defined_in(part);
    pattern!(r"[#!][\w$.]+")
        .find_iter(part)
        .any(|name| all_aliases.contains(name.as_str()) && !own_aliases.contains(name.as_str()))
}

fn aliases_defined_in(text: &str) -> HashSet<&str> {
    let mut names = HashSet::default();
    for definition in pattern!(r"(?m)^([#!][\w$.]+) = ").captures_iter(text) {
        let (_, [name]) = definition.extract();
        names.insert(name);
    }
    names
}
