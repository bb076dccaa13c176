//! Turns `getFirst()` and `getSecond()`, which only a `DenseMap`'s elements have, into members.

use super::refuse_hidden;
use crate::analysis::scan::fix::component::refuse;
use crate::analysis::scan::fix::edit;
use crate::analysis::scan::index::{Index, Role};
use crate::analysis::scan::syntax::{Call, Kind, Node};
use crate::model::hazard::{Edit, Refusal};

/// For the whole of a function that uses the map, since its elements may be anywhere in that. The
/// members serve any other `DenseMap`'s elements as well.
pub fn pair_accessors<'a>(index: &Index<'a>, function: Node<'a>) -> Result<Vec<Edit>, Refusal> {
    let (source, start) = (function.source, function.span().start);
    let mut edits = Vec::new();
    for found in pattern!(r"\bget(First|Second)\(\)").find_iter(&source.text[function.span()]) {
        let span = start + found.start()..start + found.end();
        let access = source
            .node_at(span.start)
            .and_then(|name| name.parent_if(Kind::Member));
        let Some(receiver) = access.and_then(Node::first_child) else {
            if source.hides_code_in(&span) {
                return Err(refuse_hidden(source, span.start, found.as_str()));
            }
            continue;
        };
        let is_element = match index.type_of(receiver) {
            Some(found) => matches!(found.name, "pair" | "iterator"),
            None if is_parameter_in_algorithm(index, receiver) => true,
            None => return Err(refuse(access.unwrap_or(receiver))),
        };
        if is_element {
            let member = if found.as_str() == "getFirst()" {
                "first"
            } else {
                "second"
            };
            edits.push(edit(source, span, member));
        }
    }
    Ok(edits)
}

/// As in `any_of(map, [](auto &entry) { … })`.
fn is_parameter_in_algorithm<'a>(index: &Index<'a>, receiver: Node<'a>) -> bool {
    let parameter = index
        .variable(receiver)
        .filter(|variable| variable.role == Role::Parameter);
    let algorithm = parameter.and_then(|parameter| Call::given(parameter.local_scope()?));
    let range = algorithm.and_then(|algorithm| algorithm.argument(0));
    let element = range
        .and_then(|range| index.type_of(range))
        .and_then(|range| range.element().or(range.argument(0)));
    element.is_some_and(|element| element.name == "pair")
}
