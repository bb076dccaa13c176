//! Adapts one use of a container to `SetVector` or `MapVector`, or refuses it.

mod accessors;
mod maps;
mod sets;

pub use accessors::pair_accessors;

use super::component::refuse;
use super::edit;
use crate::analysis::scan::flow::is_iterated;
use crate::analysis::scan::index::{Declaration, Index, Type};
use crate::analysis::scan::library;
use crate::analysis::scan::syntax::{Call, Field, Kind, Node, Source};
use crate::model::hazard::{Edit, Refusal};
use crate::model::location::Location;

/// The edits for a method, a subscript, a loop or an algorithm. `None` for any other use.
pub fn adapt<'a>(index: &Index<'a>, container: Node<'a>) -> Result<Option<Vec<Edit>>, Refusal> {
    let found = index.type_of(container).unwrap_or_default();
    let is_map = library::is_map(found.name);
    if let Some(method) = Call::on(container) {
        let edits = if is_map {
            maps::adapt(index, method, &found)
        } else {
            sets::adapt(index, method, &found)
        };
        let mut edits = edits.ok_or_else(|| refuse(method.node))?;
        if has_constant_key(index, method, &found) {
            return Err(refuse(method.node));
        }
        if matches!(method.name(), "begin" | "end" | "find") {
            check_algorithm(method.node, &found)?;
            edits.extend(adapt_iterator(index, method.node)?);
        }
        return Ok(Some(edits));
    }
    if container.parent_if(Kind::Subscript).is_some() && container.field() == Field::Operand {
        return Ok(Some(Vec::new()));
    }
    if let Some(header) = container.parent_if(Kind::RangeFor) {
        check_element_type(header)?;
        return Ok(Some(if is_map {
            Vec::new()
        } else {
            sets::by_value(header)?
        }));
    }
    let is_read_by_algorithm = Call::given(container).is_some_and(|call| {
        let only_reads = matches!(
            call.name(),
            "any_of" | "all_of" | "none_of" | "count_if" | "is_contained" | "hasSingleElement"
        );
        call.receiver.is_none()
            && (only_reads || (is_iterated(container) && call.name() != "set_union"))
    });
    if !is_read_by_algorithm {
        return Ok(None);
    }
    check_algorithm(container, &found)?;
    Ok(Some(Vec::new()))
}

/// `range` is the container or one of its iterators, and may be an algorithm's argument.
fn check_algorithm<'a>(range: Node<'a>, container: &Type<'a>) -> Result<(), Refusal> {
    let Some(algorithm) = Call::given(range) else {
        return Ok(());
    };
    let needs_sorting = pattern!(
        r"^(includes|equal|merge|mismatch|binary_search|lexicographical_compare|set_\w+|\w+_bound)$"
    );
    if needs_sorting.is_match(algorithm.name()) {
        return Err(refuse(algorithm.node));
    }
    for parameter in algorithm
        .list
        .descendants()
        .filter(|node| node.kind().is_parameter())
    {
        check_element_type(parameter)?;
        let is_mutable = sets::has_op_classes(container) || !parameter.has_specifier("const");
        if !library::is_map(container.name) && parameter.code().contains('&') && is_mutable {
            return Err(refuse(parameter));
        }
    }
    Ok(())
}

/// `declaration` must not spell the old container's type of element.
fn check_element_type(declaration: Node<'_>) -> Result<(), Refusal> {
    let old_pair = pattern!(r"DenseMapPair|pair<\s*(const\s+\w+\s*,|[^,]*const\s*,)|value_type");
    match declaration.child(Field::Type) {
        Some(written) if old_pair.is_match(written.code()) => Err(refuse(written)),
        _ => Ok(()),
    }
}

/// What keeps an iterator must not spell the old container's type. A new variable can take `auto`.
fn adapt_iterator<'a>(index: &Index<'a>, iterator: Node<'a>) -> Result<Option<Edit>, Refusal> {
    let is_outdated =
        |written: &Node| !written.is(Kind::Auto) && !written.code().starts_with("decltype");
    if let Some(variable) = Declaration::initialized_by(iterator) {
        let written = variable.written_type().filter(is_outdated);
        return Ok(written.map(|written| edit(iterator.source, written.span(), "auto")));
    }
    let keeper = match iterator.parent() {
        Some(outer) if outer.is(Kind::Return) => {
            iterator.function().and_then(Declaration::of_definition)
        }
        Some(outer) if outer.is(Kind::Assignment) => outer
            .first_child()
            .and_then(|target| index.variable(target)),
        _ => None,
    };
    // An iterator that is named through an alias of the container changes with it.
    let follows_alias =
        |written: &Node| written.is(Kind::Qualified) && !written.code().contains('<');
    match keeper
        .and_then(Declaration::written_type)
        .filter(is_outdated)
    {
        Some(written) if !follows_alias(&written) => Err(refuse(iterator)),
        _ => Ok(None),
    }
}

/// LLVM's hash tables look up a pointer to a constant, where the ordered containers need the key's own type.
fn has_constant_key<'a>(index: &Index<'a>, method: Call<'a>, container: &Type<'a>) -> bool {
    let key = container
        .key()
        .filter(|key| key.pointers > 0)
        .and_then(|key| key.spelling);
    let written_key =
        key.and_then(|key| key.ancestors().find(|outer| outer.is(Kind::TypeDescriptor)));
    let (Some(written_key), Some(argument)) = (written_key, method.argument(0)) else {
        return false;
    };
    let declaration = match Call::of(argument) {
        Some(call) => index.callees(call).into_iter().next(),
        None => index.variable(root_of_address(argument)),
    };
    let is_constant = declaration.is_some_and(|found| {
        let is_deduced = found
            .written_type()
            .is_some_and(|written| written.is(Kind::Auto));
        found.holder.has_specifier("const")
            && (found.pointers > 0 || (argument.is(Kind::Pointer) && !is_deduced))
    });
    is_constant && !written_key.has_specifier("const")
}

fn root_of_address(argument: Node<'_>) -> Node<'_> {
    match argument.child(Field::Operand) {
        Some(operand) if argument.is(Kind::Pointer) => operand,
        _ => argument,
    }
}

fn is_iterator<'a>(index: &Index<'a>, argument: Node<'a>) -> bool {
    if let Some(found) = index.type_of(argument) {
        return found.name.ends_with("iterator");
    }
    pattern!(r"(?i)^(it|iter|iterator|i)\b|[a-z]It(er)?$|\+\+|\b(begin|find)\(")
        .is_match(argument.code())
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
    Err(refuse_hidden(source, offset, name))
}

fn refuse_hidden(source: &Source, offset: usize, code: &str) -> Refusal {
    let at = Location {
        file: source.path.clone(),
        line: source.line_of(offset),
    };
    Refusal::Use {
        code: code.to_owned(),
        at,
    }
}
