//! Turns a container into a `SetVector` or a `MapVector`, which keep the order of insertion.

use indexmap::IndexSet;

use super::component::{Component, refuse};
use super::header::include;
use super::methods::pair_accessors;
use super::{Plan, edit, stability};
use crate::analysis::scan::flow::Unordered;
use crate::analysis::scan::index::Index;
use crate::analysis::scan::library;
use crate::analysis::scan::syntax::{Name, Node, Source};
use crate::model::hazard::{KeyOrder, Refusal};

/// `SmallSetVector` takes no larger size.
const LARGEST_INLINE_SIZE: u32 = 32;

pub fn plan<'a>(index: &Index<'a>, container: Node<'a>) -> Plan {
    let unordered = Unordered::at(index, container).ok_or(Refusal::NotUnderstood)?;
    let (template, key) = (unordered.of.name, unordered.of.key().unwrap_or_default());
    let is_standard = template.starts_with(char::is_lowercase);
    // These need `DenseMapInfo`, which every key of LLVM's own hash tables has.
    let key_can_be_hashed = !is_standard || key.pointers > 0 || key.name.ends_with("Op");
    let has_own_meaning =
        template.contains("multi") || template == "ValueMap" || library::has_string_keys(template);
    if has_own_meaning || !key_can_be_hashed || unordered.order == KeyOrder::UnknownHash {
        return Err(Refusal::UnsuitableKey);
    }
    let component = Component::of(index, container)?;
    stability::check(index, &component.uses)?;
    let mut edits = component.edits;
    if template.ends_with("DenseMap") {
        let functions: IndexSet<Node> = component
            .uses
            .iter()
            .filter_map(|used| used.outermost_function())
            .collect();
        for function in functions {
            edits.extend(pair_accessors(index, function)?);
        }
    }
    for spelling in &component.spellings {
        if is_standard && !uses_llvm(index, spelling.source) {
            return Err(Refusal::NoLlvm);
        }
        let (ordered, header) =
            ordered_type(*spelling, component.spellings.len()).ok_or_else(|| refuse(*spelling))?;
        edits.push(edit(spelling.source, spelling.span(), ordered));
        edits.extend(include(index, *spelling, header)?);
    }
    edits.sort_by(|a, b| {
        (&a.file, a.span.start, a.span.end).cmp(&(&b.file, b.span.start, b.span.end))
    });
    edits.dedup();
    Ok(edits)
}

/// The type to put in place of `spelling`, and its header. Several must all get one type.
fn ordered_type(spelling: Node<'_>, spellings: usize) -> Option<(String, &'static str)> {
    let name = Name::of(spelling)?;
    let arguments: Vec<&str> = name
        .template_arguments?
        .children()
        .map(|argument| &spelling.source.text[argument.span()])
        .collect();
    let (template, header, kept) = if library::is_map(name.text()) {
        ("MapVector", "llvm/ADT/MapVector.h", 2)
    } else {
        ("SetVector", "llvm/ADT/SetVector.h", 1)
    };
    let (types, rest) = arguments.split_at_checked(kept)?;
    let types = types.join(", ");
    let is_small = name.text().starts_with("Small");
    let ordered = match rest {
        [size]
            if is_small
                && spellings == 1
                && size.parse().is_ok_and(|size: u32| {
                    size <= LARGEST_INLINE_SIZE && size.is_power_of_two()
                }) =>
        {
            format!("llvm::Small{template}<{types}, {size}>")
        }
        [_size] if is_small => format!("llvm::{template}<{types}>"),
        [] => format!("llvm::{template}<{types}>"),
        _ => return None,
    };
    Some((ordered, header))
}

fn uses_llvm<'a>(index: &Index<'a>, source: &'a Source) -> bool {
    let mut includes = index
        .includes
        .seen(source)
        .into_iter()
        .flat_map(|seen| &seen.preprocessed.includes);
    includes.any(|include| include.path.starts_with("llvm/") || include.path.starts_with("mlir/"))
}
