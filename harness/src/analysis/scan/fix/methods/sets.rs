//! Where a `SetVector` differs from the other sets.

use super::{has_spelled_iterator, is_iterator};
use crate::analysis::scan::fix::component::refuse;
use crate::analysis::scan::fix::edit;
use crate::analysis::scan::index::{Index, Type};
use crate::analysis::scan::syntax::{Call, Field, Kind, Node};
use crate::model::hazard::{Edit, Refusal};

pub(super) fn adapt_set<'a>(index: &Index<'a>, method: Call<'a>) -> Option<Vec<Edit>> {
    let source = method.node.source;
    let rename = |name: &str| edit(source, method.name.identifier.span(), name);
    let member_of_result = method.node.parent_if(Kind::Member);
    match (method.name(), method.arguments().count()) {
        ("size" | "empty" | "clear" | "count" | "contains", _) => Some(Vec::new()),
        ("begin" | "end", 0) if !has_spelled_iterator(method.node) => Some(Vec::new()),
        ("insert", _)
            if method.argument(0)?.is(Kind::BracedList)
                && !method.node.code().contains("make_pair") =>
        {
            None
        }
        ("insert", _) if method.node.is_discarded() => Some(Vec::new()),
        // `SetVector::insert` returns only whether the key was new.
        ("insert", 1) => {
            let access = member_of_result.filter(|access| access.code().ends_with(".second"))?;
            Some(vec![edit(
                source,
                method.node.span().end..access.span().end,
                "",
            )])
        }
        ("erase", 1) if !is_iterator(index, method.argument(0)?) => Some(vec![rename("remove")]),
        // `s.find(x) != s.end()` becomes `s.contains(x)`.
        ("find", 1) => {
            let comparison = method.node.parent_if(Kind::Binary)?;
            let end =
                Call::of(comparison.child(Field::Right)?).filter(|end| end.name() == "end")?;
            let start = comparison.span().start;
            let negation = match comparison.operator() {
                "!=" => "",
                "==" => "!",
                _ => return None,
            };
            let rest = method.node.span().end..end.node.span().end;
            Some(vec![
                edit(source, start..start, negation),
                rename("contains"),
                edit(source, rest, ""),
            ])
        }
        _ => None,
    }
}

/// A `SetVector`'s elements are constant, where a `DenseSet`'s are not. A copy of one is cheap.
pub(super) fn by_value(range_for: Node<'_>) -> Option<Edit> {
    let declarator = range_for
        .child(Field::Declarator)
        .filter(|declarator| declarator.is(Kind::ReferenceDeclarator))?;
    let signs = declarator.span().start..declarator.first_child()?.span().start;
    let has_space = range_for.source.text[..signs.start].ends_with(char::is_whitespace);
    if range_for.has_specifier("const") {
        None
    } else {
        Some(edit(
            range_for.source,
            signs,
            if has_space { "" } else { " " },
        ))
    }
}

/// The methods of an op class cannot be called on a constant, nor can a plain reference bind to one.
pub(super) fn check_constant_elements<'a>(
    container: Node<'a>,
    set: &Type<'a>,
) -> Result<(), Refusal> {
    let start = Call::on(container).map_or(container, |begin| begin.node);
    let has_op_classes = set.key().is_some_and(|key| {
        key.pointers == 0 && pattern!(r"(Op|Interface|Like)$").is_match(key.name)
    });
    let is_risky = match Call::given(start) {
        Some(algorithm) => algorithm.list.descendants().any(|node| {
            node.kind().is_parameter()
                && node.code().contains('&')
                && (has_op_classes || !node.has_specifier("const"))
        }),
        None => {
            has_op_classes
                && !start
                    .parent()
                    .is_some_and(|list| matches!(list.kind(), Kind::Arguments | Kind::BracedList))
        }
    };
    if is_risky { Err(refuse(start)) } else { Ok(()) }
}
