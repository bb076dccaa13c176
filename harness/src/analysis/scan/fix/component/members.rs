//! The uses of a member that do not name it.

use super::refuse;
use crate::analysis::scan::index::{Declaration, Index};
use crate::analysis::scan::library;
use crate::analysis::scan::syntax::{Field, Kind, Node};
use crate::model::hazard::Refusal;

/// Refuses a class that is taken apart by bindings, filled from braces, or kept in its own map.
pub fn check<'a>(index: &Index<'a>, member: Declaration<'a>) -> Result<(), Refusal> {
    let (Some(class), Some(container)) = (
        member.class().and_then(Declaration::of_definition),
        index.declared_type(member),
    ) else {
        return Ok(());
    };
    // A `MapVector` needs the whole type of its values.
    if container
        .arguments
        .iter()
        .any(|argument| argument.pointers == 0 && argument.name == class.name())
    {
        return Err(refuse(member.holder));
    }
    if !class.holder.code().starts_with("struct") {
        return Ok(());
    }
    let takes_it_apart = |bindings: Node<'a>| {
        let names = bindings.children().filter_map(Declaration::of);
        let mut types = names.filter_map(|name| index.declared_type(name));
        types.any(|found| found.spelling.is_some() && found.spelling == container.spelling)
    };
    let is_like_it = |value: Node<'a>| {
        index
            .type_of(value)
            .is_some_and(|found| found.name == container.name && library::is_known_type(found.name))
    };
    let sources = index.includes.seeing(member.identifier.source);
    let users = sources
        .into_iter()
        .filter(|source| source.preprocessed.code.contains(class.name()));
    let found = users
        .flat_map(|source| source.root().descendants())
        .find(|node| match node.kind() {
            Kind::Bindings => takes_it_apart(*node),
            Kind::BracedList if node.parent_if(Kind::MemberInitializer).is_none() => node
                .children()
                .any(|element| is_like_it(element.child(Field::Value).unwrap_or(element))),
            _ => false,
        });
    found.map_or(Ok(()), |node| Err(refuse(node)))
}
