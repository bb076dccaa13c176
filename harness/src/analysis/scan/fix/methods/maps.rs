//! Where a `MapVector` differs from the other maps.

use super::is_iterator;
use crate::analysis::scan::fix::edit;
use crate::analysis::scan::index::{Declaration, Index, Type};
use crate::analysis::scan::library;
use crate::analysis::scan::syntax::{Call, Node};
use crate::model::hazard::Edit;

/// `None` if it has nothing like the method.
pub fn adapt<'a>(index: &Index<'a>, method: Call<'a>, map: &Type<'a>) -> Option<Vec<Edit>> {
    match (method.name(), method.arguments().count()) {
        (
            "size" | "empty" | "clear" | "count" | "contains" | "lookup" | "find" | "begin" | "end"
            | "reserve",
            _,
        )
        | ("insert", 1) => Some(Vec::new()),
        ("try_emplace" | "emplace", 2) => as_insert(index, method, map),
        ("erase", 1)
            if !is_iterator(index, method.argument(0)?) || is_found(index, method.argument(0)?) =>
        {
            Some(Vec::new())
        }
        _ => None,
    }
}

/// `MapVector` has `try_emplace` only from LLVM 18 on.
fn as_insert<'a>(index: &Index<'a>, method: Call<'a>, map: &Type<'a>) -> Option<Vec<Edit>> {
    let (source, list) = (method.node.source, method.list.span());
    let (value, mapped) = (method.argument(1)?, map.argument(1)?);
    // The arguments of the value's constructor cannot go into a pair, and a pair moves from its value in any case.
    let is_simple = mapped.pointers > 0 || library::is_handle(mapped.name) || mapped.is_primitive();
    let is_whole = is_simple
        || index
            .type_of(value)
            .is_some_and(|given| given.name == mapped.name);
    if !is_whole || value.code().contains("move(") {
        return None;
    }
    Some(vec![
        edit(source, method.name.identifier.span(), "insert"),
        edit(source, list.start..list.start + 1, "({"),
        edit(source, list.end - 1..list.end, "})"),
    ])
}

/// Whether it comes from a search, and so is not one by which a loop goes on.
fn is_found<'a>(index: &Index<'a>, iterator: Node<'a>) -> bool {
    let value = index
        .variable(iterator)
        .and_then(Declaration::initializer)
        .unwrap_or(iterator);
    Call::of(value).is_some_and(|search| search.name().starts_with("find"))
}
