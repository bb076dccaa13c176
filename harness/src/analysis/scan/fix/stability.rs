//! Makes sure that nothing holds on to an element while the container changes.
//!
//! The ordered containers are vectors. Erasing shifts the later elements, which no hash table or tree
//! does. Inserting may move them all, which the standard containers never do.

use std::ops::Range;

use super::component::refuse;
use crate::analysis::scan::flow::is_iterated;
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
    for container in uses {
        let Some(held) = span_of_hold(index, *container) else {
            continue;
        };
        if held.is_empty() {
            return Err(refuse(container.parent().unwrap_or(*container)));
        }
        let function = container
            .outermost_function()
            .into_iter()
            .flat_map(Node::descendants);
        let mut meanwhile =
            function.filter(|node| held.start <= node.span().start && node.span().end < held.end);
        let may_change = |node: &Node<'a>| {
            let calls_changer = Call::of(*node).is_some_and(|call| match &changers {
                Some(changers) => index
                    .callees(call)
                    .iter()
                    .any(|callee| changers.contains(callee)),
                None => true,
            });
            calls_changer || (changes.contains(node) && !node.contains(*container))
        };
        if let Some(change) = meanwhile.find(may_change) {
            return Err(refuse(change));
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

/// The code during which this use keeps an iterator, a reference or a pointer. It is empty if that
/// leaves the function.
fn span_of_hold<'a>(index: &Index<'a>, container: Node<'a>) -> Option<Range<usize>> {
    let method = Call::on(container);
    let gives_iterator = method.is_some_and(|method| {
        pattern!(r"^(begin|find|insert|emplace|try_emplace)$").is_match(method.name())
    });
    let gives_reference = container.parent_if(Kind::Subscript).is_some();
    if !gives_iterator && !gives_reference && !is_iterated(container) {
        return None;
    }
    let is_step = |outer: &Node| {
        matches!(
            outer.kind(),
            Kind::Member | Kind::Subscript | Kind::Pointer | Kind::Parenthesized
        ) || method.is_some_and(|method| method.node == *outer)
    };
    let held = container
        .ancestors()
        .take_while(is_step)
        .last()
        .unwrap_or(container);
    let is_address = held.is(Kind::Pointer) && held.operator() == "&";
    let is_iterator = gives_iterator && !held.is(Kind::Pointer) && !held.code().ends_with("second");
    let user = held.parent()?;
    let from_here = |end: usize| Some(held.span().end..end + 1);
    if let Some(variable) = Declaration::initialized_by(held).or_else(|| assigned_by(index, held)) {
        return if variable.is_reference || is_address || is_iterator {
            from_here(end_of_life(variable, held))
        } else {
            None
        };
    }
    match user.kind() {
        Kind::RangeFor => from_here(user.span().end),
        Kind::Return if is_address || returns_reference(held) => Some(0..0),
        // As in `m[a] = m[b]`.
        Kind::Assignment if held.field() == Field::Right && gives_reference => {
            Some(user.span().start..user.span().end)
        }
        Kind::Arguments if is_address => Some(0..0),
        Kind::Arguments => {
            // An adaptor's result may be looped over.
            let statement = user
                .ancestors()
                .find(|outer| !matches!(outer.kind(), Kind::Call | Kind::Arguments))?;
            let call = if statement.is(Kind::RangeFor) {
                statement
            } else {
                user.parent()?
            };
            let is_erased = Call::of(call).is_some_and(|call| call.name() == "erase");
            if is_erased {
                None
            } else {
                Some(call.span().start..call.span().end + 1)
            }
        }
        _ => None,
    }
}

fn assigned_by<'a>(index: &Index<'a>, value: Node<'a>) -> Option<Declaration<'a>> {
    let target = value.parent_if(Kind::Assignment)?.child(Field::Left)?;
    if target == value {
        None
    } else {
        index.variable(target)
    }
}

fn returns_reference(value: Node<'_>) -> bool {
    value
        .function()
        .and_then(Declaration::of_definition)
        .is_some_and(|function| function.is_reference)
}

/// The end of its last mention, or of a later loop around one.
fn end_of_life<'a>(variable: Declaration<'a>, start: Node<'a>) -> usize {
    let scope = variable
        .local_scope()
        .or(start.outermost_function())
        .unwrap_or(start);
    let bindings = variable
        .identifier
        .parent_if(Kind::Bindings)
        .into_iter()
        .flat_map(Node::children);
    let names = bindings.filter_map(Declaration::of).chain([variable]);
    let ends = names.flat_map(|name| name.mentions(scope)).map(|mention| {
        let loops = mention
            .ancestors()
            .take_while(|outer| scope.contains(*outer));
        let repeating = loops
            .filter(|outer| outer.kind().is_loop() && (*outer == scope || !outer.contains(start)));
        repeating.last().unwrap_or(mention).span().end
    });
    ends.max().unwrap_or(start.span().end)
}
