//! Turns a container into a `SetVector` or a `MapVector`, which keep the order of insertion.

use super::component::{Component, refuse};
use super::{Plan, edit};
use crate::analysis::scan::flow::Unordered;
use crate::analysis::scan::index::Index;
use crate::analysis::scan::library;
use crate::analysis::scan::syntax::{Kind, Name, Node, Source};
use crate::base::text::BYTE_ORDER_MARK;
use crate::model::hazard::{Edit, KeyOrder, Refusal};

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
    let mut edits = component.edits;
    for spelling in &component.spellings {
        if is_standard && !uses_llvm(index, spelling.source) {
            return Err(Refusal::NoLlvm);
        }
        let (ordered, header) =
            ordered_type(*spelling, component.spellings.len()).ok_or_else(|| refuse(*spelling))?;
        edits.push(edit(spelling.source, spelling.span(), ordered));
        edits.extend(include(spelling.source, header));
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

/// Adds `header` among LLVM's other headers, or else after the includes at the top.
fn include(source: &Source, header: &str) -> Option<Edit> {
    let includes = &source.preprocessed.includes;
    if includes.iter().any(|include| include.path == header) {
        return None;
    }
    let first_code = source
        .root()
        .children()
        .find(|node| !node.is(Kind::Error))
        .map_or(0, |node| node.span().start);
    let at_top = || {
        includes
            .iter()
            .filter(|include| include.span.start < first_code && !include.path.ends_with(".inc"))
    };
    let outermost = at_top().map(|include| include.depth).min();
    let neighbours: Vec<_> = at_top()
        .filter(|include| Some(include.depth) == outermost)
        .collect();
    let of_llvm = || {
        neighbours
            .iter()
            .filter(|include| include.path.starts_with("llvm/"))
    };
    let is_quoted = |span: &std::ops::Range<usize>| source.text[span.clone()].contains('"');
    let line_after = |end: usize| {
        source.text[end..]
            .find('\n')
            .map_or(source.text.len(), |length| end + length + 1)
    };
    let offset = if let Some(later) = of_llvm().find(|include| include.path.as_str() > header) {
        later.span.start
    } else if let Some(last) = of_llvm()
        .next_back()
        .or(neighbours.iter().rfind(|include| is_quoted(&include.span)))
        .or(neighbours.last())
    {
        line_after(last.span.end)
    } else {
        source.start_of_line(first_code)
    };
    // A byte-order mark stays first.
    let offset =
        offset.max(source.text.len() - source.text.trim_start_matches(BYTE_ORDER_MARK).len());
    Some(edit(
        source,
        offset..offset,
        format!("#include \"{header}\"{}", source.line_ending(offset)),
    ))
}
