//! Edits the bodies of functions, of any dialect, and keeps their `function_type` in step. The
//! verifier would otherwise reject each input in which the reducer changed a function's arguments
//! or results.
//!
//! An op's `head` and `tail` are its generic-form text before and after its regions.

use std::ops::Range;

use crate::engine::investigate::brackets::{depths, find_outside};
use crate::engine::investigate::ir::{Module, Op};

const FUNCTION_TYPE: &str = "function_type = (";
/// These have an element for each argument or result, so they go when the signature changes.
const PER_VALUE_ATTRIBUTES: [&str; 2] = ["arg_attrs = [", "res_attrs = ["];

pub fn is_function(op: &Op) -> bool {
    op.head.contains(FUNCTION_TYPE) || op.tail.contains(FUNCTION_TYPE)
}

/// The terminators of its blocks that leave the function.
pub fn returns(function: &mut Op) -> impl Iterator<Item = &mut Op> {
    function
        .blocks_mut()
        .filter_map(|block| block.ops.last_mut())
        .filter(|terminator| !terminator.has_successors())
}

/// Applies `edit` to each function that has a body, and updates its type to fit the new body.
pub fn edit_functions(module: &mut Module, mut edit: impl FnMut(&mut Op)) {
    let mut top = std::mem::take(&mut module.top);
    top.walk_mut(&mut |op| {
        if is_function(op)
            && let Some(old_type) = type_of_body(op, module)
        {
            edit(op);
            if let Some(new_type) = type_of_body(op, module)
                && new_type != old_type
            {
                set_type(op, &new_type);
            }
        }
    });
    module.top = top;
}

/// The `function_type` entry that fits the function's entry block and its first return.
fn type_of_body(function: &mut Op, module: &Module) -> Option<String> {
    let arguments = module.types_of(&function.blocks().next()?.arguments);
    let results = match returns(function).next() {
        Some(first) => module.types_of(&first.operands),
        None => String::new(),
    };
    Some(format!("{FUNCTION_TYPE}{arguments}) -> ({results})"))
}

fn set_type(function: &mut Op, entry: &str) {
    // The type is a property or an attribute, depending on the version of MLIR.
    for dictionary in [&mut function.head, &mut function.tail] {
        if let Some(old) = find_entry(dictionary, FUNCTION_TYPE) {
            dictionary.replace_range(old, entry);
        }
        for attribute in PER_VALUE_ATTRIBUTES {
            remove_entry(dictionary, attribute);
        }
    }
}

/// Where the entry that begins with `prefix` lies in `dictionary`.
fn find_entry(dictionary: &str, prefix: &str) -> Option<Range<usize>> {
    let start = dictionary.find(prefix)?;
    let rest = &dictionary[start..];
    let comma = find_outside(rest, ", ").next();
    let closing_brace = depths(rest)
        .find(|(offset, depth)| *depth == 0 && rest.as_bytes()[*offset] == b'}')
        .map(|(offset, _)| offset);
    let length = [comma, closing_brace].into_iter().flatten().min()?;
    Some(start..start + length)
}

/// Removes the entry with one of the commas beside it.
fn remove_entry(dictionary: &mut String, prefix: &str) {
    let Some(mut entry) = find_entry(dictionary, prefix) else {
        return;
    };
    if dictionary[entry.end..].starts_with(", ") {
        entry.end += 2;
    } else if dictionary[..entry.start].ends_with(", ") {
        entry.start -= 2;
    }
    dictionary.replace_range(entry, "");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_is_removed_with_one_comma() {
        for (dictionary, expected) in [
            ("{x = [{a}, {}], y = 1}", "{y = 1}"),
            ("<{w = 1, x = [\"}, \"]}>", "<{w = 1}>"),
            ("{w, x = [], y}", "{w, y}"),
            ("{x = []}", "{}"),
            ("{y = 1}", "{y = 1}"),
        ] {
            let mut dictionary = dictionary.to_owned();
            remove_entry(&mut dictionary, "x = [");
            assert_eq!(dictionary, expected);
        }
    }
}
