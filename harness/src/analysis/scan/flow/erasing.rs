//! Whether the order shows in which a loop erases IR.

use super::each::Each;
use crate::analysis::scan::library;
use crate::analysis::scan::syntax::{Call, Field, Kind, Node};

/// Ops that may use each other must go in the right order. Functions and symbols have no such uses.
pub fn erases_element<'a>(erasure: Node<'a>, each: Each<'_, 'a>) -> bool {
    let call = Call::of(erasure).filter(|call| call.name().starts_with("erase"));
    let Some(erased) = call.and_then(|call| call.argument(0).or(call.receiver)) else {
        return false;
    };
    let may_have_uses = each.index.type_of(erased).is_some_and(|found| {
        let is_op = matches!(found.name, "Operation" | "Instruction") || found.name.ends_with("Op");
        is_op && !pattern!(r"Func|Module|Global").is_match(found.name)
    });
    // Users of one value, or ops of one kind, seldom use each other.
    let is_of_one_kind = each.around(erasure).any(tests_kind);
    may_have_uses
        && !is_of_one_kind
        && !is_filled_with_one_kind(each)
        && !is_repeated(each.code)
        && each.is_element(erased)
        && !detaches_first(each.code)
}

/// Whether all that its file inserts into the container is of an op class, and no mere `Operation *`.
fn is_filled_with_one_kind(each: Each<'_, '_>) -> bool {
    let container = each
        .code
        .child(Field::Right)
        .and_then(|range| each.index.variable(range));
    let mentions = container.into_iter().flat_map(|container| {
        container.mentions(container.local_scope().unwrap_or(each.code.source.root()))
    });
    let insertions = mentions
        .filter_map(Call::on)
        .filter(|call| call.name() == "insert");
    let mut inserted = insertions.filter_map(|call| call.argument(0)).peekable();
    inserted.peek().is_some()
        && inserted.all(|op| {
            let is_typed = each
                .index
                .type_of(op)
                .is_some_and(|found| library::is_handle(found.name));
            is_typed
                || op
                    .ancestors()
                    .take_while(|outer| !outer.kind().is_loop())
                    .any(tests_kind)
        })
}

fn tests_kind(branch: Node<'_>) -> bool {
    branch
        .child(Field::Condition)
        .is_some_and(|test| pattern!(r"\b(isa|dyn_cast)<").is_match(test.code()))
}

/// A loop that is run until nothing changes erases the same ops in any order.
fn is_repeated(code: Node<'_>) -> bool {
    let mut around = code
        .ancestors()
        .take_while(|outer| !outer.kind().is_function());
    around
        .any(|outer| outer.kind().is_loop() && !matches!(outer.kind(), Kind::For | Kind::RangeFor))
}

/// Whether the function, or another loop over the container, cuts the uses of what it erases, so that any order will do.
fn detaches_first<'a>(code: Node<'a>) -> bool {
    let calls = code
        .function()
        .into_iter()
        .flat_map(Node::descendants)
        .filter_map(Call::of);
    let earlier = calls.take_while(|call| call.node.span().start < code.span().end);
    let range = |code: Node<'a>| code.child(Field::Right).map(Node::code);
    let other_loops = code
        .source
        .root()
        .descendants()
        .filter(|other| other.is(Kind::RangeFor) && range(*other) == range(code));
    earlier
        .chain(other_loops.flat_map(Node::descendants).filter_map(Call::of))
        .any(|call| {
            let has_no_uses = call.name() == "assert" && call.node.code().contains("use_empty");
            has_no_uses || pattern!(r"^(dropAll|replaceAllUses|replaceOp)").is_match(call.name())
        })
}
