//! Where a `MapVector` differs from the other maps.

use super::{has_spelled_iterator, is_iterator};
use crate::analysis::scan::fix::edit;
use crate::analysis::scan::index::{Declaration, Index, Type};
use crate::analysis::scan::library;
use crate::analysis::scan::syntax::{Call, Field, Kind, Node};
use crate::model::hazard::Edit;

pub(super) fn adapt_map<'a>(
    index: &Index<'a>,
    method: Call<'a>,
    map: &Type<'a>,
) -> Option<Vec<Edit>> {
    let source = method.node.source;
    let rename = |name: &str| edit(source, method.name.identifier.span(), name);
    if is_kept_from_stable_map(method.node, map.name) || has_spelled_iterator(method.node) {
        return None;
    }
    let mut edits = pair_accessors(method.node);
    match (method.name(), method.arguments().count()) {
        (
            "size" | "empty" | "clear" | "count" | "lookup" | "find" | "begin" | "end" | "reserve",
            _,
        )
        | ("insert", 1) => {}
        // `MapVector` has these two only from LLVM 17 and 18 on.
        ("contains", 1) => edits.push(rename("count")),
        ("try_emplace" | "emplace", 2) => {
            let (list, value) = (method.list.span(), method.argument(1)?);
            // The arguments of the value's constructor cannot go into a pair.
            let mapped = map.argument(1)?;
            let is_simple =
                mapped.pointers > 0 || library::is_handle(mapped.name) || mapped.is_primitive();
            if !is_simple
                && index
                    .type_of(value)
                    .is_none_or(|given| given.name != mapped.name)
            {
                return None;
            }
            edits.extend([
                rename("insert"),
                edit(source, list.start..list.start + 1, "({"),
                edit(source, list.end - 1..list.end, "})"),
            ]);
        }
        ("erase", 1)
            if !is_iterator(index, method.argument(0)?) || is_found(index, method.argument(0)?) => {
        }
        _ => return None,
    }
    Some(edits)
}

/// Whether it comes from a search, and so is not one by which a loop goes on.
fn is_found<'a>(index: &Index<'a>, iterator: Node<'a>) -> bool {
    let value = index
        .variable(iterator)
        .and_then(Declaration::initializer)
        .unwrap_or(iterator);
    Call::of(value).is_some_and(|search| search.name().starts_with("find"))
}

/// A reference into a standard map outlives later insertions, and one into a `MapVector` does not.
pub(super) fn is_kept_from_stable_map(access: Node<'_>, template: &str) -> bool {
    if template.contains("Dense") || template.starts_with("flat_") {
        return false;
    }
    let whole = access
        .ancestors()
        .take_while(|outer| matches!(outer.kind(), Kind::Member | Kind::Parenthesized))
        .last()
        .unwrap_or(access);
    let is_bound = Declaration::initialized_by(whole).is_some_and(|variable| variable.is_reference);
    let is_shared = whole.parent().is_some_and(|parent| match parent.kind() {
        Kind::Pointer => parent.operator() == "&",
        Kind::Return => true,
        // As in `m[a] = m[b]`.
        Kind::Assignment => parent.children().all(|side| side.is(Kind::Subscript)),
        _ => false,
    });
    is_bound || (access.is(Kind::Subscript) && is_shared)
}

/// Turns `DenseMap`'s `getFirst()` and `getSecond()` into members, in the elements that come from `origin`.
pub(super) fn pair_accessors(origin: Node<'_>) -> Vec<Edit> {
    let is_statement = |node: &Node| {
        matches!(
            node.kind(),
            Kind::RangeFor
                | Kind::Declaration
                | Kind::ExpressionStatement
                | Kind::Return
                | Kind::Condition
        )
    };
    let Some(statement) = origin.ancestors().find(is_statement) else {
        return Vec::new();
    };
    let header = statement.descendants_except(|node| node.field() == Field::Body);
    let variables: Vec<Declaration> = header
        .filter(|node| node.is(Kind::Identifier))
        .filter_map(Declaration::of)
        .collect();
    let uses = variables.into_iter().flat_map(|variable| {
        variable
            .local_scope()
            .into_iter()
            .flat_map(move |scope| variable.mentions(scope))
    });
    let mut edits = Vec::new();
    for element in uses.chain([origin]) {
        // `.first` and `*` lead from the result of `insert`, and from an iterator, to the element.
        let steps = element
            .ancestors()
            .take_while(|outer| !outer.is(Kind::Call) && !is_statement(outer));
        let accessors =
            steps.filter_map(|step| Call::of(step.parent()?).filter(|call| call.callee == step));
        for accessor in accessors.filter(|call| matches!(call.name(), "getFirst" | "getSecond")) {
            let span = accessor.name.identifier.span().start..accessor.node.span().end;
            edits.push(edit(
                origin.source,
                span,
                accessor.name()["get".len()..].to_lowercase(),
            ));
        }
    }
    edits
}
