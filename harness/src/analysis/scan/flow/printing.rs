//! Whether the order shows in which a loop prints, or emits diagnostics.

use super::Reach;
use super::each::Each;
use crate::analysis::scan::index::Declaration;
use crate::analysis::scan::library;
use crate::analysis::scan::syntax::{Call, Field, Kind, Name, Node};
use crate::model::hazard::{Action, Level};

/// `node` prints to `stream`, through `depth` helpers.
pub fn shows_output<'a>(
    stream: Option<Node<'a>>,
    depth: u8,
    node: Node<'a>,
    each: Each<'_, 'a>,
) -> bool {
    let is_getter = Call::of(node).is_some_and(|call| call.name().starts_with("get"));
    let is_meant = stream.is_some_and(|stream| node.contains(stream)) || (depth <= 2 && !is_getter);
    is_meant && tells_elements_apart(node, each)
}

/// If the loop ends with it, the order picks one of an input's errors. A step that was not meant to
/// fail, or a check of the program's own state, is no such error.
pub fn shows_diagnostic<'a>(report: Node<'a>, each: Each<'_, 'a>) -> bool {
    let leaves =
        |statement: Node<'a>| each.is_left_by(statement) || statement.code().contains("abort()");
    let ends_loop = each.around(report).any(|outer| match outer.kind() {
        Kind::Block => outer.children().last().is_some_and(leaves),
        _ => leaves(outer),
    });
    let conditions = each
        .around(report)
        .filter_map(|branch| branch.child(Field::Condition));
    let is_step_failed = conditions
        .take(1)
        .any(|test| pattern!(r"\bfailed\(").is_match(test.code()));
    let is_self_check = each.code.code().contains("errs(")
        && Declaration::name_of_function_around(report)
            .to_lowercase()
            .starts_with("verify");
    !(is_self_check || (ends_loop && is_step_failed)) && tells_elements_apart(report, each)
}

/// The same text for every element reads the same in any order.
fn tells_elements_apart<'a>(output: Node<'a>, each: Each<'_, 'a>) -> bool {
    let is_statement =
        |node: &Node| node.is(Kind::ExpressionStatement) || node.field() == Field::Condition;
    let statement = each.around(output).find(is_statement).unwrap_or(output);
    let has_alternative = each
        .around(output)
        .any(|outer| outer.is(Kind::Switch) || outer.child(Field::Alternative).is_some());
    has_alternative || each.depends_on_element(statement)
}

/// Printers mostly end in a virtual method or a member's stream, so they are known by their names.
pub fn of_emitter<'a>(call: Call<'a>, each: Each<'_, 'a>) -> Option<Reach<'a>> {
    if !pattern!(r"^([Pp]rint|[Ee]mit|[Ww]rite)([A-Z_]|$)").is_match(call.name())
        || !call.node.is_discarded()
    {
        return None;
    }
    // These two have effects of their own.
    let is_diagnostic =
        pattern!(r"emit(Op)?(Error|Warning|Remark)|dbgs\(|errs\(").is_match(call.node.code());
    let mut types = call
        .arguments()
        .filter_map(|argument| each.index.type_of(argument));
    if is_diagnostic
        || Declaration::name_of_function_around(call.node)
            .to_lowercase()
            .starts_with("verify")
        || types.any(|found| library::is_stream(found.name))
        || !(each.depends_on_element(call.node)
            || call.arguments().any(|argument| each.fills(argument)))
    {
        return None;
    }
    Some(Reach::new(
        Level::Likely,
        Action::Prints,
        Name::around(call.name.identifier),
    ))
}
