//! Whether the order shows in which a loop creates, moves or erases IR. It mostly does not if each
//! element's IR has a place of its own.

use super::each::Each;
use crate::analysis::scan::effects::{Anchor, Effect, Effects, Found, Place, anchors};
use crate::analysis::scan::index::Declaration;
use crate::analysis::scan::library;
use crate::analysis::scan::syntax::{Call, Field, Kind, Node};

pub fn shows_creation<'a>(
    effects: &Effects<'a>,
    found: Found<'a>,
    node: Node<'a>,
    each: Each<'_, 'a>,
) -> bool {
    // A helper that is further than this from the builder creates IR only in passing.
    let deepest = match (found.effect, found.anchor) {
        (Effect::Creates(Place::InsertionPoint), _) if effects.is_given_builder(node) => u8::MAX,
        (Effect::Creates(Place::InsertionPoint), _) | (_, Anchor::At(_)) => 2,
        _ => 1,
    };
    (found.depth <= deepest && (is_shared(found.anchor, each) || carries_mapping(node, each)))
        || (found.depth == 0 && shows_anywhere(node, found.anchor, each))
}

/// What is moved in a destructor, or on the way to a failure, is about to be thrown away.
pub fn shows_move<'a>(anchor: Anchor<'a>, each: Each<'_, 'a>) -> bool {
    let last = each
        .code
        .parent_if(Kind::Block)
        .and_then(|block| block.children().last());
    let fails = last.is_some_and(|last| last.is(Kind::Return) && last.code().contains("failure()"));
    let is_in_destructor = Declaration::name_of_function_around(each.code).starts_with('~');
    !fails && !is_in_destructor && is_shared(anchor, each)
}

/// Whether the IR for several elements can go to one place.
fn is_shared<'a>(anchor: Anchor<'a>, each: Each<'_, 'a>) -> bool {
    let traced = match anchor {
        Anchor::At(place) => anchors::traced(each.index, place, each.code),
        other => other,
    };
    match traced {
        Anchor::Builder => true,
        Anchor::Shared => !elements_hold_ir(each),
        Anchor::At(place) => !each.depends_on_element(place),
        Anchor::Unknown => false,
    }
}

/// A conversion that is given a map of values looks up what the earlier elements became.
fn carries_mapping<'a>(call: Node<'a>, each: Each<'_, 'a>) -> bool {
    let mut arguments = Call::of(call).into_iter().flat_map(Call::arguments);
    arguments.any(|argument| {
        let given = each.index.type_of(argument).unwrap_or_default();
        let maps_values =
            library::is_map(given.name) && given.arguments.iter().all(|part| part.name == "Value");
        (maps_values || given.name == "IRMapping") && !each.depends_on_element(argument)
    })
}

/// What is done for a function or a region most likely stays inside it.
fn elements_hold_ir(each: Each<'_, '_>) -> bool {
    let container = each
        .code
        .child(Field::Right)
        .and_then(|range| each.index.type_of(range));
    let key = container.and_then(|container| container.key());
    key.is_some_and(|key| {
        pattern!(r"^Region$|(Func|Module)\w*(Op|Like|Interface)$").is_match(key.name)
    })
}

/// Whether the order of such creations can show even though each is at its own element. MLIR's
/// patterns visit ops by their lists of uses, and LLVM numbers equal names as they come.
fn shows_anywhere<'a>(creation: Node<'a>, anchor: Anchor<'a>, each: Each<'_, 'a>) -> bool {
    let Some(call) = Call::of(creation).filter(|call| call.name().starts_with(char::is_lowercase))
    else {
        return creation
            .descendants()
            .any(|node| node.is(Kind::String) && node.code() != "\"\"");
    };
    call.name() != "createBlock" && matches!(anchor, Anchor::At(place) if each.is_element(place))
}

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
    let is_of_one_kind = each
        .around(erasure)
        .filter_map(|outer| outer.child(Field::Condition))
        .any(|test| pattern!(r"\b(isa|dyn_cast)<").is_match(test.code()));
    may_have_uses
        && !is_of_one_kind
        && !is_filled_with_one_kind(each)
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
            each.index
                .type_of(op)
                .is_some_and(|found| library::is_handle(found.name))
        })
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
