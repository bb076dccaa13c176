//! Where a `SetVector` differs from the other sets.

use super::is_iterator;
use crate::analysis::scan::fix::component::refuse;
use crate::analysis::scan::fix::edit;
use crate::analysis::scan::index::{Declaration, Index, Type};
use crate::analysis::scan::syntax::{Call, Field, Kind, Node};
use crate::model::hazard::{Edit, Refusal};

/// `None` if it has nothing like the method.
pub fn adapt<'a>(index: &Index<'a>, method: Call<'a>, set: &Type<'a>) -> Option<Vec<Edit>> {
    let rename = |name: &str| edit(method.node.source, method.name.identifier.span(), name);
    match (method.name(), method.arguments().count()) {
        ("size" | "empty" | "clear" | "count" | "contains" | "end", _) | ("insert", 2) => {
            Some(Vec::new())
        }
        ("begin", 0) if !needs_mutable_elements(method.node, set) => Some(Vec::new()),
        ("insert", 1) => adapt_insertion(method, set),
        ("emplace", 1) => Some([vec![rename("insert")], adapt_insertion(method, set)?].concat()),
        ("erase", 1) if !is_iterator(index, method.argument(0)?) => Some(vec![rename("remove")]),
        ("find", 1) => Some([vec![rename("contains")], without_comparison(method.node)?].concat()),
        _ => None,
    }
}

/// `SetVector::insert` takes one key, and returns only whether it was new.
fn adapt_insertion(method: Call<'_>, set: &Type<'_>) -> Option<Vec<Edit>> {
    if method.argument(0)?.is(Kind::BracedList) && !matches!(set.key()?.name, "pair" | "tuple") {
        return None;
    }
    if method.node.is_discarded() {
        return Some(Vec::new());
    }
    let access = method
        .node
        .parent_if(Kind::Member)
        .filter(|access| access.code().ends_with(".second"))?;
    Some(vec![edit(
        access.source,
        method.node.span().end..access.span().end,
        "",
    )])
}

/// Removes the rest of `s.find(x) != s.end()`.
fn without_comparison(search: Node<'_>) -> Option<Vec<Edit>> {
    let (source, comparison) = (search.source, search.parent_if(Kind::Binary)?);
    let end = Call::of(comparison.child(Field::Right)?).filter(|end| end.name() == "end")?;
    let (start, rest) = (
        comparison.span().start,
        search.span().end..end.node.span().end,
    );
    let has_comment = source.text[rest.clone()].contains('/');
    match comparison.operator() {
        "!=" if !has_comment => Some(vec![edit(source, rest, "")]),
        "==" if !has_comment => Some(vec![
            edit(source, start..start, "!"),
            edit(source, rest, ""),
        ]),
        _ => None,
    }
}

/// A `SetVector`'s elements are constant, where a `DenseSet`'s are not. A copy of one is cheap.
pub fn by_value(range_for: Node<'_>) -> Result<Vec<Edit>, Refusal> {
    let declarator = range_for
        .child(Field::Declarator)
        .filter(|declarator| declarator.is(Kind::ReferenceDeclarator));
    let Some((declarator, name)) =
        declarator.and_then(|declarator| Some((declarator, declarator.first_child()?)))
    else {
        return Ok(Vec::new());
    };
    let mut addresses = range_for
        .descendants()
        .filter(|node| node.is(Kind::Pointer) && node.operator() == "&");
    if let Some(address) = addresses.find(|address| address.code().ends_with(name.code())) {
        return Err(refuse(address));
    }
    if range_for.has_specifier("const") {
        return Ok(Vec::new());
    }
    let signs = declarator.span().start..name.span().start;
    let has_space = range_for.source.text[..signs.start].ends_with(char::is_whitespace);
    Ok(vec![edit(
        range_for.source,
        signs,
        if has_space { "" } else { " " },
    )])
}

/// Their methods cannot be called on a constant.
pub fn has_op_classes(set: &Type<'_>) -> bool {
    set.key().is_some_and(|key| {
        key.pointers == 0 && pattern!(r"(Op|Interface|Like)$").is_match(key.name)
    })
}

/// `start` is a call of `begin`.
fn needs_mutable_elements(start: Node<'_>, set: &Type<'_>) -> bool {
    if start
        .parent()
        .is_some_and(|list| matches!(list.kind(), Kind::Arguments | Kind::BracedList))
    {
        return false;
    }
    let mut elements = start
        .function()
        .into_iter()
        .flat_map(Node::descendants)
        .filter(|node| node.is(Kind::Pointer));
    let is_bound = |element: Node| {
        Declaration::initialized_by(element).is_some_and(|variable| {
            variable.is_reference
                && !variable.holder.has_specifier("const")
                && variable
                    .written_type()
                    .is_some_and(|written| !written.is(Kind::Auto))
        })
    };
    has_op_classes(set) || elements.any(is_bound)
}
