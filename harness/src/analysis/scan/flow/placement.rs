//! Whether the order shows in which a loop creates or moves IR. It mostly does not if each
//! element's IR has a place of its own.

use super::each::Each;
use crate::analysis::scan::effects::{Anchor, Effect, Effects, Found, Place, anchors, root_of};
use crate::analysis::scan::index::{Declaration, Type};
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
        (Effect::Creates(Place::ChosenBy(helper)), _) if helper.starts_with(char::is_lowercase) => {
            u8::MAX
        }
        (Effect::Creates(Place::InsertionPoint), _) | (_, Anchor::At(_)) => 2,
        _ => 1,
    };
    (found.depth <= deepest
        && (is_shared(found.anchor, each) || carries_mapping(node, each) || claims_others(each)))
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
        Anchor::At(place) => {
            !each.depends_on_element(place) || has_compound_key(each) || is_mapped_op(place, each)
        }
        Anchor::Unknown => false,
    }
}

/// Then two elements can agree in the part that decides the place, and differ in another.
fn has_compound_key(each: Each<'_, '_>) -> bool {
    key_of(each).is_some_and(|key| key.pointers == 0 && matches!(key.name, "pair" | "tuple"))
}

/// Two keys can map to one op.
fn is_mapped_op<'a>(place: Node<'a>, each: Each<'_, 'a>) -> bool {
    let map = each
        .code
        .child(Field::Right)
        .and_then(|range| each.index.type_of(range));
    let maps_to_ops = map
        .filter(|map| library::is_map(map.name))
        .and_then(|map| map.mapped())
        .is_some_and(|mapped| {
            matches!(mapped.name, "Operation" | "Instruction") || mapped.name.ends_with("Op")
        });
    maps_to_ops && each.is_mapped_value(place)
}

fn key_of<'a>(each: Each<'_, 'a>) -> Option<Type<'a>> {
    let container = each.index.type_of(each.code.child(Field::Right)?)?;
    container
        .key()
        .filter(|_| !library::is_sequence(container.name))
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

/// Whether the loop skips the elements that it has dealt with along with an earlier one. Then the
/// order decides which are grouped.
fn claims_others(each: Each<'_, '_>) -> bool {
    let skips = each.code.descendants().filter(|node| {
        let action = node.child(Field::Body).filter(|_| node.is(Kind::If));
        action.is_some_and(|action| action.code().contains("continue;"))
    });
    let tests = skips
        .filter_map(|skip| skip.child(Field::Condition))
        .flat_map(Node::children)
        .filter_map(Call::of);
    let mut sets = tests
        .filter(|test| {
            matches!(test.name(), "count" | "contains")
                && test.argument(0).is_some_and(|key| each.is_element(key))
        })
        .filter_map(|test| test.receiver);
    sets.any(|set| {
        let inserted = each
            .methods_called_on(set)
            .filter(|call| call.name() == "insert")
            .filter_map(|call| call.argument(0));
        let subscripts = each.code.descendants().filter(|node| {
            node.is(Kind::Subscript)
                && node.field() == Field::Left
                && root_of(*node).code() == set.code()
        });
        let keys =
            subscripts.filter_map(|subscript| subscript.child(Field::Arguments)?.first_child());
        inserted.chain(keys).any(|key| !each.is_element(key))
    })
}

/// What is done for a function or a region most likely stays inside it.
fn elements_hold_ir(each: Each<'_, '_>) -> bool {
    key_of(each).is_some_and(|key| {
        pattern!(r"^Region$|(Func|Module)\w*(Op|Like|Interface)$").is_match(key.name)
    })
}

/// Whether the order of such creations can show even though each is at its own element. MLIR's
/// patterns visit ops by their lists of uses, and LLVM numbers equal names as they come.
fn shows_anywhere<'a>(creation: Node<'a>, anchor: Anchor<'a>, each: Each<'_, 'a>) -> bool {
    let Some(call) = Call::of(creation).filter(|call| call.name().starts_with(char::is_lowercase))
    else {
        return anchors::is_named(creation);
    };
    call.name() != "createBlock" && matches!(anchor, Anchor::At(place) if each.is_element(place))
}
