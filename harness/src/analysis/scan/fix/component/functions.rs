//! What must change with a parameter or a result: the function's other declarations, and its callers.

use super::{Component, call_by, declared_by, refuse};
use crate::analysis::scan::index::{Declaration, Role};
use crate::analysis::scan::syntax::{Field, Kind, Name, Node};
use crate::model::hazard::Refusal;

impl<'a> Component<'_, 'a> {
    /// The same parameter of each of its function's declarations, and the argument of each call.
    pub(super) fn visit_parameter(&mut self, parameter: Node<'a>) -> Result<(), Refusal> {
        let position = parameter.position();
        let signature = parameter
            .parent()
            .and_then(Node::parent)
            .ok_or_else(|| refuse(parameter))?;
        let function = match signature.parent_if(Kind::Lambda) {
            Some(lambda) => Declaration::initialized_by(lambda),
            None => Declaration::of_definition(signature),
        };
        let function = function
            .filter(|function| function.written_type().is_some())
            .ok_or_else(|| refuse(parameter))?;
        for other in self.signatures(function)? {
            let own = *other
                .parameters()
                .get(position)
                .ok_or_else(|| refuse(other.identifier))?;
            self.add_parameter(own)?;
            for mention in self.mentions(other)? {
                if let Some(argument) = call_by(mention)?.argument(position) {
                    self.add_source(argument)?;
                }
            }
        }
        Ok(())
    }

    fn add_parameter(&mut self, parameter: Node<'a>) -> Result<(), Refusal> {
        match parameter.child(Field::Declarator).and_then(declared_by) {
            Some(named) => self.add(named),
            None => self.add_type(
                parameter
                    .child(Field::Type)
                    .ok_or_else(|| refuse(parameter))?,
            )?,
        }
        Ok(())
    }

    /// An override would have to change too, and may be in no file of the project.
    pub(super) fn signatures(
        &self,
        function: Declaration<'a>,
    ) -> Result<Vec<Declaration<'a>>, Refusal> {
        let all = self.index.redeclarations(function);
        let is_virtual = |one: &Declaration| {
            let head = one.holder.code().split('{').next().unwrap_or_default();
            one.role == Role::Function && pattern!(r"\b(virtual|override|final)\b").is_match(head)
        };
        // A method of a generated class is declared in a `.td` file.
        let has_prototype = all.iter().any(|one| one.definition().is_none());
        let is_generated = |one: &Declaration| !one.qualifier().is_empty() && !has_prototype;
        match all.iter().find(|one| is_virtual(one) || is_generated(one)) {
            Some(one) => Err(refuse(Name::around(one.identifier))),
            None if all.iter().all(|one| one.definition().is_none()) => {
                Err(Refusal::DeclaredByLibrary)
            }
            None => Ok(all),
        }
    }
}
