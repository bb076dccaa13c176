//! Finds where a loop picks one element, or numbers them all, by the order in which it meets them.

use super::Reach;
use super::each::Each;
use crate::analysis::scan::effects::{is_value_kept, root_of};
use crate::analysis::scan::index::{Declaration, Role, Type};
use crate::analysis::scan::library;
use crate::analysis::scan::syntax::{Call, Field, Kind, Node};
use crate::model::hazard::{Action, Level};

pub fn of_return<'a>(statement: Node<'a>, each: Each<'_, 'a>) -> Option<Reach<'a>> {
    let (function, value) = (statement.function()?, statement.first_child()?);
    if each.code.contains(function) || !each.depends_on_element(value) {
        return None;
    }
    let result = Declaration::of_definition(function)
        .and_then(|function| each.index.declared_type(function));
    if result.is_some_and(|result| is_verdict(&result))
        || pattern!(r"(?i)^err$|error").is_match(value.code())
    {
        return None;
    }
    Some(Reach::new(
        level_of_match(statement, each),
        Action::TakesFirst,
        value,
    ))
}

pub fn of_assignment<'a>(assignment: Node<'a>, each: Each<'_, 'a>) -> Option<Reach<'a>> {
    let (target, value) = (
        assignment.child(Field::Left)?,
        assignment.child(Field::Right)?,
    );
    if each.depends_on_element(target) {
        if target.is(Kind::Subscript) && each.is_position(value) {
            return Some(Reach::new(Level::Likely, Action::Numbers, value));
        }
        // As in `ids[x] = ids.size()`.
        let size = Call::of(value).filter(|call| call.name() == "size")?;
        if size.receiver?.code() != root_of(target).code() {
            return None;
        }
        return Some(Reach::new(Level::Likely, Action::Numbers, value));
    }
    let assigned = each.index.type_of(target).unwrap_or_default();
    let is_folded = value.descendants().any(|node| node.code() == target.code());
    if is_verdict(&assigned) || is_folded || !each.depends_on_element(value) {
        return None;
    }
    if target.is(Kind::Subscript) {
        // As in `array[next++] = x`.
        target.descendants().find(|node| node.is(Kind::Update))?;
        return Some(Reach::new(Level::Likely, Action::Appends, root_of(target)));
    }
    if leaves_after(assignment, each) {
        return Some(Reach::new(
            level_of_match(assignment, each),
            Action::TakesFirst,
            value,
        ));
    }
    // A loop that reads it as well seeks the best element, or makes sure that there is only one.
    let is_read = each
        .code
        .descendants()
        .any(|node| node != target && node.code() == target.code());
    let is_ranked = each
        .code
        .descendants()
        .any(|node| node.is(Kind::Binary) && matches!(node.operator(), "<" | ">" | "<=" | ">="));
    let is_ir = assigned.pointers > 0 || library::is_handle(assigned.name);
    let reach = Reach::new(level_of_match(assignment, each), Action::KeepsLast, target);
    Some(reach.at_most(Level::likely_if(is_ir && !is_read && !is_ranked)))
}

/// The loop hands its first match to `call`, and ends.
pub fn of_last_action<'a>(call: Call<'a>, each: Each<'_, 'a>) -> Option<Reach<'a>> {
    let is_action =
        call.node.is_discarded() && pattern!(r"^(set|add|push_back|replace)").is_match(call.name());
    let block = call.node.parent()?.parent_if(Kind::Block)?;
    let ends_search = block
        .children()
        .last()
        .is_some_and(|last| last.is(Kind::Break) && each.is_left_by(last));
    let mut operands = call.receiver.into_iter().chain(call.arguments());
    let takes_element = operands.any(|operand| each.is_element(root_of(operand)));
    if !is_action || !ends_search || !takes_element {
        return None;
    }
    Some(Reach::new(
        level_of_match(call.node, each),
        Action::TakesFirst,
        call.node,
    ))
}

fn leaves_after<'a>(assignment: Node<'a>, each: Each<'_, 'a>) -> bool {
    let block = assignment
        .parent()
        .and_then(|statement| statement.parent_if(Kind::Block));
    block
        .and_then(|block| block.children().last())
        .is_some_and(|last| each.is_left_by(last))
}

/// A search for one name, or for one element, finds the same in any order.
fn level_of_match<'a>(found: Node<'a>, each: Each<'_, 'a>) -> Level {
    let conditions = each
        .around(found)
        .filter_map(|branch| branch.child(Field::Condition));
    let mut equalities = conditions
        .flat_map(Node::descendants)
        .filter(|node| node.is(Kind::Binary) && node.operator() == "==");
    let is_identity = |side: Node<'a>| {
        let is_pointer = side.is(Kind::Identifier)
            && each
                .index
                .type_of(side)
                .is_some_and(|found| found.pointers > 0);
        // As in `find(Value wanted)`. Many elements can have one type or one attribute.
        let is_wanted = each.index.variable(side).is_some_and(|wanted| {
            let of = each.index.declared_type(wanted).unwrap_or_default();
            wanted.role == Role::Parameter
                && !each.code.contains(wanted.identifier)
                && (of.name == "Value" || of.is_number())
        });
        is_wanted
            || (is_pointer && each.depends_on_element(side))
            || pattern!(r"(?i)(name|id|reg)(attr)?(\(\))?$").is_match(side.code())
    };
    let is_constant = |side: Node| matches!(side.kind(), Kind::Literal | Kind::String);
    let is_unique = equalities.any(|equality| {
        !equality.children().any(is_constant) && equality.children().any(is_identity)
    });
    Level::likely_if(!is_unique)
}

/// `step` changes a number. That is mere counting, unless its values along the way are kept.
pub fn of_counter<'a>(step: Node<'a>, each: Each<'_, 'a>) -> Option<Reach<'a>> {
    let counter = step.first_child()?;
    if each.depends_on_element(counter) || !each.index.type_of(counter)?.is_number() {
        return None;
    }
    let body = each.code.child(Field::Body)?;
    let mut reads = body
        .descendants()
        .filter(|node| *node != counter && node.code() == counter.code());
    let is_stored = |read: Node<'a>| {
        let is_assigned = read.field() == Field::Right
            && read
                .parent_if(Kind::Assignment)
                .is_some_and(|to| to.operator() == "=");
        let is_passed =
            Call::given(read).is_some_and(|call| !matches!(call.name(), "max" | "min" | "alignTo"));
        is_assigned || is_passed || read.parent_if(Kind::BracedList).is_some()
    };
    if (step.is(Kind::Update) && is_value_kept(step)) || reads.any(is_stored) {
        return Some(Reach::new(Level::Likely, Action::Numbers, counter));
    }
    None
}

/// Whether it only says that something was found, or went wrong.
fn is_verdict(of: &Type<'_>) -> bool {
    matches!(
        of.name,
        "bool" | "LogicalResult" | "WalkResult" | "ParseResult" | "ChangeResult" | "Error" | "void"
    )
}
