//! What must change with a container because it gives that container its value.

use super::{Component, refuse};
use crate::analysis::scan::library;
use crate::analysis::scan::syntax::{Call, Field, Kind, Node};
use crate::model::hazard::Refusal;

impl<'a> Component<'_, 'a> {
    /// Adds whatever gives `value` its type.
    pub(super) fn add_source(&mut self, value: Node<'a>) -> Result<(), Refusal> {
        let value = value.without_parentheses();
        if matches!(
            value.kind(),
            Kind::BracedList | Kind::Arguments | Kind::BracedValue
        ) {
            return self.add_construction(value);
        }
        if value.is(Kind::Pointer) {
            return self.add_source(value.first_child().ok_or_else(|| refuse(value))?);
        }
        if value.code() == "nullptr" {
            return Ok(());
        }
        let declarations = match Call::of(value) {
            Some(call) if call.name() == "move" => return self.add_source(call.list),
            Some(call) if self.index.constructed(call).is_some() => {
                self.add_type(call.callee)?;
                return self.add_construction(call.list);
            }
            Some(call) => self.index.callees(call),
            None => self.index.variable(value).into_iter().collect(),
        };
        if declarations.is_empty() {
            return Err(if value.is(Kind::Call) {
                Refusal::DeclaredByLibrary
            } else {
                refuse(value)
            });
        }
        declarations
            .into_iter()
            .for_each(|declaration| self.add(declaration));
        Ok(())
    }

    /// The ordered containers can be made empty, as copies, and, if they are sets, from two iterators.
    pub(super) fn add_construction(&mut self, list: Node<'a>) -> Result<(), Refusal> {
        if let (Some(written), Some(inner)) = (list.child(Field::Type), list.child(Field::Value)) {
            self.add_type(written)?;
            return self.add_construction(inner);
        }
        let is_iterator =
            |argument: Node| Call::of(argument).is_some_and(|call| call.name().ends_with("begin"));
        match list.children().collect::<Vec<_>>()[..] {
            [] => Ok(()),
            [only] if self.is_container(only) => self.add_source(only),
            [first, _] if is_iterator(first) && !self.is_map() => Ok(()),
            _ => Err(refuse(list)),
        }
    }

    fn is_container(&self, value: Node<'a>) -> bool {
        self.index
            .type_of(value)
            .is_some_and(|found| library::arrangement(found.name).is_some())
    }

    fn is_map(&self) -> bool {
        let mut types = self
            .declarations
            .iter()
            .filter_map(|declaration| self.index.declared_type(*declaration));
        types
            .next()
            .is_some_and(|found| library::is_map(found.name))
    }
}
