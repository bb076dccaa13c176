//! Makes sure that nothing holds on to an element while the container changes.
//!
//! The ordered containers are vectors. Erasing shifts the later elements, which no hash table or tree
//! does. Inserting may move them all, which the standard containers never do.

use super::component::refuse;
use super::holding::holds_from;
use crate::analysis::scan::index::{Declaration, Index};
use crate::analysis::scan::syntax::{Call, Field, Kind, Node};
use crate::model::hazard::Refusal;

/// With more functions that lead to a change, any call is taken to be one of them.
const MOST_CHANGERS: usize = 50;

/// `uses` are the expressions for the container at its methods, subscripts and loops.
pub fn check<'a>(index: &Index<'a>, uses: &[Node<'a>]) -> Result<(), Refusal> {
    let changes: Vec<Node> = uses
        .iter()
        .filter_map(|container| invalidating_change(index, *container))
        .collect();
    if changes.is_empty() {
        return Ok(());
    }
    let changers = functions_leading_to(index, &changes);
    let calls_changer = |call: Call<'a>| match &changers {
        Some(changers) => index
            .callees(call)
            .iter()
            .any(|callee| changers.contains(callee)),
        None => true,
    };
    for container in uses {
        for hold in holds_from(index, *container)? {
            let function = container.outermost_function();
            let mut meanwhile = function
                .into_iter()
                .flat_map(Node::descendants)
                .filter(|node| {
                    hold.span.start <= node.span().start && node.span().end < hold.span.end
                });
            let may_change = |node: &Node<'a>| {
                // The change that gives the element comes before the hold.
                let gives_element = node.contains(*container) && hold.taken_by.contains(*container);
                Call::of(*node).is_some_and(calls_changer)
                    || (changes.contains(node) && !gives_element)
            };
            if let Some(change) = meanwhile.find(may_change) {
                return Err(refuse(change));
            }
        }
    }
    Ok(())
}

fn invalidating_change<'a>(index: &Index<'a>, container: Node<'a>) -> Option<Node<'a>> {
    let template = index.type_of(container)?.name;
    let had_fixed_elements =
        template.starts_with(char::is_lowercase) && !template.starts_with("flat_");
    match Call::on(container) {
        Some(method) if method.name() == "erase" => Some(method.node),
        Some(method)
            if had_fixed_elements && pattern!(r"insert|emplace").is_match(method.name()) =>
        {
            Some(method.node)
        }
        None if had_fixed_elements && container.field() == Field::Operand => {
            container.parent_if(Kind::Subscript)
        }
        _ => None,
    }
}

/// The functions and named lambdas that make the changes, directly or not. `None` if there are too many.
fn functions_leading_to<'a>(
    index: &Index<'a>,
    changes: &[Node<'a>],
) -> Option<Vec<Declaration<'a>>> {
    let named_around = |code: Node<'a>| {
        let mut functions = code.ancestors().filter(|outer| outer.kind().is_function());
        functions.find_map(|function| {
            Declaration::of_definition(function).or_else(|| Declaration::initialized_by(function))
        })
    };
    let mut found: Vec<Declaration> = Vec::new();
    let mut pending: Vec<Node> = changes.to_vec();
    while let Some(code) = pending.pop() {
        let Some(function) = named_around(code).filter(|function| !found.contains(function)) else {
            continue;
        };
        if found.len() == MOST_CHANGERS {
            return None;
        }
        found.push(function);
        pending.extend(index.calls_of(function).into_iter().map(|call| call.node));
    }
    Some(found)
}
