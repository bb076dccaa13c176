//! Adapts one use of a container to `SetVector` or `MapVector`, as they are from LLVM 14 on.

mod maps;
mod sets;

use self::maps::{adapt_map, is_kept_from_stable_map, pair_accessors};
use self::sets::{adapt_set, by_value, check_constant_elements};
use super::component::refuse;
use crate::analysis::scan::flow::is_iterated;
use crate::analysis::scan::index::{Declaration, Index};
use crate::analysis::scan::library;
use crate::analysis::scan::syntax::{Call, Field, Kind, Node, Source};
use crate::model::hazard::{Edit, Refusal};
use crate::model::location::Location;

/// The edits for a method, a subscript, a loop or an algorithm. `None` for any other use.
pub fn adapt<'a>(index: &Index<'a>, container: Node<'a>) -> Result<Option<Vec<Edit>>, Refusal> {
    let found = index.type_of(container).unwrap_or_default();
    let template = found.name;
    let Some(parent) = container.parent() else {
        return Ok(None);
    };
    if is_iterated(container) && !library::is_map(template) {
        if let Some(header) = container.parent_if(Kind::RangeFor) {
            return Ok(Some(Vec::from_iter(by_value(header))));
        }
        check_constant_elements(container, &found)?;
    }
    if let Some(method) = Call::on(container) {
        check_loops_around(method, container)?;
        let edits = if library::is_map(template) {
            adapt_map(index, method, &found)
        } else {
            adapt_set(index, method)
        };
        return edits.map(Some).ok_or_else(|| refuse(method.node));
    }
    if parent.is(Kind::Subscript) && container.field() == Field::Operand {
        return if is_kept_from_stable_map(parent, template) {
            Err(refuse(parent))
        } else {
            Ok(Some(Vec::new()))
        };
    }
    if parent.is(Kind::RangeFor) && container.field() == Field::Right {
        let names_the_pair = parent.child(Field::Type).is_some_and(|written| {
            pattern!(r"DenseMapPair|pair<\s*(const|[^,]*const\s*,)|value_type")
                .is_match(written.code())
        });
        return if names_the_pair {
            Err(refuse(parent.child(Field::Type).unwrap_or(parent)))
        } else {
            Ok(Some(pair_accessors(container)))
        };
    }
    let is_read_by_algorithm = Call::given(container).is_some_and(|call| {
        let only_reads = matches!(
            call.name(),
            "any_of" | "all_of" | "none_of" | "count_if" | "is_contained" | "hasSingleElement"
        );
        call.receiver.is_none()
            && (only_reads || (is_iterated(container) && call.name() != "set_union"))
    });
    Ok(if is_read_by_algorithm {
        Some(pair_accessors(container))
    } else {
        None
    })
}

/// A vector's iterators do not survive a change, where those of a hash table or a tree may.
fn check_loops_around(method: Call<'_>, container: Node<'_>) -> Result<(), Refusal> {
    if !matches!(
        method.name(),
        "erase" | "insert" | "emplace" | "try_emplace"
    ) {
        return Ok(());
    }
    let loops = container
        .ancestors()
        .filter(|outer| matches!(outer.kind(), Kind::For | Kind::RangeFor));
    let headers = loops
        .flat_map(Node::children)
        .filter(|part| part.field() != Field::Body);
    if headers
        .flat_map(Node::descendants)
        .any(|node| node.code() == container.code() && is_iterated(node))
    {
        return Err(refuse(method.node));
    }
    Ok(())
}

fn is_iterator<'a>(index: &Index<'a>, argument: Node<'a>) -> bool {
    if let Some(found) = index.type_of(argument) {
        return found.name.ends_with("iterator");
    }
    pattern!(r"(?i)^(it|iter|iterator|i)\b|[a-z]It(er)?$|\+\+|\b(begin|find)\(")
        .is_match(argument.code())
}

/// As in `DenseSet<Value>::iterator it = …`, which names a type that no longer fits.
fn has_spelled_iterator(value: Node<'_>) -> bool {
    let variable = Declaration::initialized_by(value);
    variable
        .and_then(Declaration::written_type)
        .is_some_and(|written| written.code().contains(">::"))
}

/// Debugging code may ask for the size, look a key up, or loop.
pub fn check_hidden(source: &Source, offset: usize, name: &str) -> Result<(), Refusal> {
    let line_start = source.start_of_line(offset);
    let (before, after) = (
        &source.text[line_start..offset],
        &source.text[offset + name.len()..],
    );
    let is_quoted = before.matches('"').count() % 2 == 1 || before.contains("//");
    let is_looped_over = before.trim_end().ends_with(':') && after.starts_with(')');
    let is_queried =
        pattern!(r"^(\[|(\.|->)(size|empty|count|contains|lookup|begin|end)\()").is_match(after);
    if is_quoted || is_looped_over || is_queried {
        return Ok(());
    }
    let at = Location {
        file: source.path.clone(),
        line: source.line_of(offset),
    };
    Err(Refusal::Use {
        code: name.to_owned(),
        at,
    })
}
