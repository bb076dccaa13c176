//! Whether a value can move into a local, and whether it may run before the code that it passes.

use crate::analysis::scan::effects::{Effect, Effects, evaluated, root_of};
use crate::analysis::scan::index::{Declaration, Index, Type};
use crate::analysis::scan::library;
use crate::analysis::scan::syntax::{Call, Field, Kind, Node};
use crate::model::hazard::Refusal;

/// The members of members that are looked at.
const DEEPEST_PART: u8 = 3;

/// What C++ says of the order between code that stays behind and the code that is hoisted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Relation {
    /// It must run first.
    Before,
    /// Either may, but in the chosen order it does.
    ChosenBefore,
    After,
}

/// `node` stays in the statement, while the `hoisted` values move in front of that.
pub fn check_overtaken<'a>(
    effects: &Effects<'a>,
    node: Node<'a>,
    relation: Relation,
    hoisted: &[Node<'a>],
) -> Result<(), Refusal> {
    let index = &effects.index;
    let mut hoisted_effects = hoisted
        .iter()
        .flat_map(|value| evaluated(*value))
        .flat_map(|inner| effects.at(inner));
    let conflicts = match (node.kind(), Call::of(node)) {
        (Kind::Assignment | Kind::Update, _) => true,
        _ if relation == Relation::After => false,
        (Kind::Binary, _) if node.operator() == "<<" => {
            hoisted_effects.any(|found| !matches!(found.effect, Effect::TakesName(_)))
        }
        (Kind::Identifier, _) => hoisted_effects.any(|found| match found.effect {
            Effect::TakesName(counter) => counter == node.code(),
            Effect::Appends(sequence) => root_of(sequence).code() == node.code(),
            _ => false,
        }),
        (_, Some(call)) if call.name() == "move" => {
            let mut names = hoisted.iter().flat_map(|value| value.descendants());
            names.any(|name| Some(name.code()) == call.argument(0).map(Node::code))
        }
        (_, Some(call)) => {
            let definitions = index.definitions_called(call);
            if !definitions.is_empty() {
                definitions
                    .into_iter()
                    .any(|callee| changes_state(index, callee))
                    || !effects.at(node).is_empty()
            } else if relation == Relation::Before {
                !is_named_as_query(call)
            } else {
                pattern!(r"^(pop|set[A-Z]|consume|take[A-Z]|read|next|advance|parse)")
                    .is_match(call.name())
            }
        }
        _ => false,
    };
    if conflicts {
        Err(Refusal::SideEffect(node.quoted()))
    } else {
        Ok(())
    }
}

/// Whether its own body assigns to something that outlives it, or has a statement that is only a call.
fn changes_state<'a>(index: &Index<'a>, function: Declaration<'a>) -> bool {
    let Some(definition) = function.definition() else {
        return false;
    };
    let is_own = |target: Node<'a>| {
        index
            .variable(root_of(target))
            .is_some_and(|variable| variable.is_private_to(definition))
    };
    evaluated(definition).any(|node| match Call::of(node) {
        Some(call) => {
            node.is_discarded()
                && !index.is_macro(call)
                && call.name() != "llvm_unreachable"
                && !call.receiver.is_some_and(is_own)
        }
        None => {
            matches!(node.kind(), Kind::Assignment | Kind::Update)
                && !node.first_child().is_some_and(is_own)
        }
    })
}

/// Or as a type, which it constructs.
fn is_named_as_query(call: Call<'_>) -> bool {
    let is_type = call.receiver.is_none()
        && (library::is_view(call.name()) || library::is_handle(call.name()));
    is_type || library::is_cast(call.name()) || pattern!(r"^(get|is|has)([A-Z_]|$)|^(size|front|back|begin|end|lookup|at|value|index|outs|errs|str)$").is_match(call.name())
}

/// Whether a local that is declared with `auto` can stand in for `value`.
pub fn check_result<'a>(index: &Index<'a>, value: Node<'a>) -> Result<(), Refusal> {
    if value.is(Kind::Conditional) {
        let mut branches = value
            .children()
            .filter(|part| part.field() != Field::Condition);
        return branches.try_for_each(|branch| check_result(index, branch.without_parentheses()));
    }
    let call = Call::of(value);
    let title = || call.map_or(value, |call| call.name.identifier).quoted();
    let callees = call
        .map(|call| index.definitions_called(call))
        .unwrap_or_default();
    let result = index.type_of(value).unwrap_or_default();
    let is_lazy = call.is_some_and(|call| call.name().ends_with("_range"));
    let is_concatenation =
        value.is(Kind::Binary) && result.name.is_empty() && value.code().contains("Twine");
    if has_part(index, &result, library::is_view, DEEPEST_PART)
        || is_lazy
        || is_concatenation
        || callees.into_iter().any(returns_reference)
    {
        return Err(Refusal::WouldDangle(title()));
    }
    let is_move_only = |name: &str| {
        matches!(
            name,
            "unique_ptr" | "OwningOpRef" | "Expected" | "Error" | "InFlightDiagnostic" | "void"
        )
    };
    let binds_temporary = Call::given(value).is_some_and(|outer| {
        let parameters = index
            .callees(outer)
            .into_iter()
            .filter_map(|callee| callee.parameters().get(value.position()).copied());
        // A template's `T &&` binds to anything.
        let mut typed = parameters.filter(|parameter| {
            parameter
                .child(Field::Type)
                .and_then(|written| index.written(written))
                .is_some()
        });
        typed.any(|parameter| parameter.code().contains("&&"))
    });
    if has_part(index, &result, is_move_only, DEEPEST_PART) || binds_temporary {
        return Err(Refusal::NeedsTemporary(title()));
    }
    Ok(())
}

fn returns_reference(function: Declaration<'_>) -> bool {
    let signature = function
        .definition()
        .and_then(|definition| definition.child(Field::Declarator));
    let trailing = signature.and_then(|signature| signature.child_of_kind(Kind::TrailingReturn));
    (function.is_reference && function.holder.is(Kind::Function))
        || trailing.is_some_and(|result| result.code().ends_with('&'))
}

/// Whether the type, one of its arguments or one of its members has a name that `is_wanted`.
fn has_part<'a>(index: &Index<'a>, of: &Type<'a>, is_wanted: fn(&str) -> bool, budget: u8) -> bool {
    if of.pointers > 0 {
        return false;
    }
    if is_wanted(of.name) {
        return true;
    }
    if budget == 0 || library::is_handle(of.name) {
        return false;
    }
    let fields = if library::is_known_type(of.name) {
        Vec::new()
    } else {
        index.fields_of(of)
    };
    let owned = fields
        .into_iter()
        .filter(|field| !field.is_reference && !field.holder.has_specifier("static"));
    let mut parts = owned
        .filter_map(|field| index.declared_type(field))
        .chain(of.arguments.clone());
    parts.any(|part| has_part(index, &part, is_wanted, budget - 1))
}
