//! `argument-order`: two arguments of a call, or both operands of an operator, create IR or take a
//! fresh name. C++ does not say which is evaluated first, and compilers differ.

use super::{Rule, Site};
use crate::analysis::scan::effects::{
    Anchor, Effect, Effects, Found, Place, evaluated, folding, is_value_kept,
};
use crate::analysis::scan::library;
use crate::analysis::scan::syntax::{Call, Field, Kind, Name, Node};
use crate::model::hazard::{CallForm, Detail, Level, Product};

pub struct ArgumentOrder;

/// The code in an operand that has an effect.
#[derive(Clone, Copy)]
struct Producer<'a> {
    operand: Node<'a>,
    node: Node<'a>,
    effect: Effect<'a>,
    level: Level,
}

impl Rule for ArgumentOrder {
    fn check<'a>(&self, effects: &Effects<'a>, node: Node<'a>) -> Option<Site<'a>> {
        let mut operands = unordered_operands(node)?;
        operands.retain(|operand| may_have_effects(*operand));
        let pack = operands
            .iter()
            .find(|operand| operand.is(Kind::PackExpansion))
            .copied();
        operands.extend(pack);
        let mut producers: Vec<Vec<Producer>> = Vec::new();
        for (position, operand) in operands.iter().enumerate() {
            // The last has nothing to conflict with.
            if producers.is_empty() && position + 1 == operands.len() {
                return None;
            }
            let found = producers_in(effects, *operand);
            if !found.is_empty() {
                producers.push(found);
            }
        }
        let (level, conflicting) = worst_conflict(&producers)?;
        if node
            .ancestors()
            .any(|outer| matches!(outer.kind(), Kind::Unevaluated | Kind::Decltype))
        {
            return None;
        }
        // A macro's arguments are evaluated wherever its body puts them.
        let is_macro = Call::of(node).is_some_and(|call| effects.index.is_macro(call))
            && !has_product(effects, node);
        let form = match (node.kind(), pack) {
            (Kind::Binary, _) => CallForm::Operator,
            (_, Some(_)) if conflicting[0].operand == conflicting[1].operand => CallForm::Pack,
            _ => CallForm::Function,
        };
        Some(Site {
            node,
            marks: conflicting.iter().map(|producer| producer.node).collect(),
            level: level.min(Level::likely_if(
                !is_macro
                    && !folding::is_guarded_as_constant(node)
                    && !folding::is_detached(&effects.index, conflicting[0].node),
            )),
            detail: Detail::Arguments {
                callee: callee_of(node),
                form,
                product: if matches!(conflicting[0].effect, Effect::Creates(_)) {
                    Product::Ir
                } else {
                    Product::Name
                },
                producers: conflicting
                    .iter()
                    .map(|producer| title(producer.node))
                    .collect(),
            },
        })
    }
}

/// The arguments or operands of `node`, if C++17 leaves their order open.
pub fn unordered_operands(node: Node<'_>) -> Option<Vec<Node<'_>>> {
    let list = match node.kind() {
        Kind::Call | Kind::New | Kind::InitDeclarator | Kind::MemberInitializer => {
            node.child_of_kind(Kind::Arguments)?
        }
        Kind::Binary if !matches!(node.operator(), "&&" | "||" | "and" | "or" | "<<" | ">>") => {
            node
        }
        _ => return None,
    };
    Some(list.children().collect())
}

/// Whether `node` itself creates IR or takes a name.
pub fn has_product<'a>(effects: &Effects<'a>, node: Node<'a>) -> bool {
    !products_at(effects, node).is_empty()
}

fn products_at<'a>(effects: &Effects<'a>, node: Node<'a>) -> Vec<Found<'a>> {
    // In one statement, even a function's own counter is shared.
    if node.is(Kind::Update) && is_value_kept(node) {
        let counter = node.child(Field::Operand).map_or("", Node::code);
        return vec![Found::direct(Effect::TakesName(counter), node)];
    }
    if Call::of(node).is_some_and(|call| call.name() == "addArgument") {
        return vec![Found::direct(
            Effect::Creates(Place::ChosenBy("addArgument")),
            node,
        )];
    }
    let mut found = effects.at(node);
    found.retain(|found| matches!(found.effect, Effect::Creates(_) | Effect::TakesName(_)));
    found
}

fn may_have_effects(operand: Node<'_>) -> bool {
    let is_active = |node: Node| match node.kind() {
        Kind::Identifier => node.code().starts_with("NEW_ID"),
        kind => matches!(kind, Kind::Call | Kind::Update | Kind::New | Kind::Binary),
    };
    !operand.is(Kind::Lambda) && operand.descendants().any(is_active)
}

fn producers_in<'a>(effects: &Effects<'a>, operand: Node<'a>) -> Vec<Producer<'a>> {
    let mut producers: Vec<Producer> = Vec::new();
    for node in evaluated(operand).filter(|node| runs_now(*node, operand)) {
        for Found {
            effect,
            depth,
            anchor,
            ..
        } in products_at(effects, node)
        {
            let is_direct = depth == 0;
            let is_given_place = matches!(anchor, Anchor::At(place) if node.contains(place) && is_position(effects, place));
            let is_sure = is_direct
                || ((depth <= deepest_likely(effects, node, effect) || is_given_place)
                    && !yields_no_ir(effects, node, effect));
            let level = Level::likely_if(is_sure && !folding::folds(&effects.index, node));
            if !producers
                .iter()
                .any(|known| known.effect == effect && known.level >= level)
            {
                producers.push(Producer {
                    operand,
                    node,
                    effect,
                    level,
                });
            }
        }
    }
    producers
}

/// A helper that is further than this from the effect has it only in passing.
fn deepest_likely<'a>(effects: &Effects<'a>, call: Node<'a>, effect: Effect<'a>) -> u8 {
    let uses_callers_builder =
        effect == Effect::Creates(Place::InsertionPoint) && effects.is_given_builder(call);
    if uses_callers_builder { u8::MAX } else { 2 }
}

fn is_position<'a>(effects: &Effects<'a>, place: Node<'a>) -> bool {
    effects
        .index
        .type_of(place)
        .is_some_and(|found| matches!(found.name, "iterator" | "InsertPoint" | "InsertPosition"))
}

/// A lambda in `operand` runs now only if a function there is given it that does not just keep it.
fn runs_now<'a>(node: Node<'a>, operand: Node<'a>) -> bool {
    let lambdas = node
        .ancestors()
        .take_while(|outer| operand.contains(*outer))
        .filter(|outer| outer.is(Kind::Lambda));
    lambdas.last().is_none_or(|lambda| {
        let keeps_it = |call: Call| {
            let is_lazy = call.name().ends_with("_range") && call.node == operand;
            is_lazy
                || pattern!(r"^(function|function_ref|make_\w+|[A-Z]\w*)$").is_match(call.name())
        };
        lambda.field() == Field::Function || Call::given(lambda).is_some_and(|call| !keeps_it(call))
    })
}

/// A helper that returns a type, an attribute or a truth is not called for the IR that it may create.
fn yields_no_ir<'a>(effects: &Effects<'a>, node: Node<'a>, effect: Effect<'a>) -> bool {
    let Some(result) = effects.index.type_of(node) else {
        return false;
    };
    let is_description = ["Type", "Attr", "Attribute", "Map", "Location"]
        .iter()
        .any(|ending| result.name.ends_with(ending));
    // A number that is taken deep in a lookup is no part of what that returns.
    let is_lookup = matches!(effect, Effect::TakesName(_))
        && library::is_handle(result.name)
        && !result.name.ends_with("Attr");
    result.name == "bool"
        || is_lookup
        || (is_description && matches!(effect, Effect::Creates(_)) && !result.name.contains("Op"))
}

/// The highest level at which operands conflict, and one producer of each of those.
fn worst_conflict<'a>(operands: &[Vec<Producer<'a>>]) -> Option<(Level, Vec<Producer<'a>>)> {
    let one_of_each = |is_wanted: &dyn Fn(&Producer<'a>) -> bool| {
        let found: Vec<Producer> = operands
            .iter()
            .filter_map(|producers| producers.iter().find(|one| is_wanted(one)).copied())
            .collect();
        Some(found).filter(|found| found.len() > 1)
    };
    let mut candidates: Vec<&Producer> = operands.iter().flatten().collect();
    candidates.sort_by_key(|producer| producer.effect != Effect::Creates(Place::InsertionPoint));
    for first in &candidates {
        let is_alike =
            |other: &Producer<'a>| other.level == Level::Likely && goes_to_same_place(first, other);
        if let Some(found) = one_of_each(&is_alike) {
            return Some((Level::Likely, found));
        }
    }
    let creating = one_of_each(&|producer| matches!(producer.effect, Effect::Creates(_)));
    Some((Level::Possible, creating?))
}

fn goes_to_same_place(one: &Producer<'_>, other: &Producer<'_>) -> bool {
    let have_two_owners =
        matches!((owner(one), owner(other)), (Some(one), Some(other)) if one != other);
    one.effect == other.effect && !have_two_owners
}

/// The builder, the block or the object with the counter, where the code names it.
fn owner<'a>(producer: &Producer<'a>) -> Option<&'a str> {
    let call = Call::of(producer.node)?;
    let owner = match (producer.effect, call.receiver) {
        (Effect::Creates(Place::InsertionPoint), None) if call.name() == "create" => {
            call.argument(0)
        }
        (Effect::Creates(Place::InsertionPoint), _)
            if call.name() != "create" && !call.name().starts_with("Create") =>
        {
            None
        }
        (_, receiver) => receiver.filter(|receiver| !receiver.is(Kind::This)),
    };
    owner.map(Node::code)
}

fn callee_of(node: Node<'_>) -> String {
    match node.kind() {
        Kind::Binary => node.operator().to_owned(),
        Kind::Call => title(node),
        Kind::InitDeclarator => node
            .parent()
            .and_then(|declaration| declaration.child(Field::Type))
            .unwrap_or(node)
            .quoted(),
        _ => node
            .child(Field::Type)
            .or(node.first_child())
            .unwrap_or(node)
            .quoted(),
    }
}

fn title(node: Node<'_>) -> String {
    match Call::of(node) {
        Some(call) => Name::around(call.name.identifier).quoted(),
        None => node.child(Field::Function).unwrap_or(node).quoted(),
    }
}
