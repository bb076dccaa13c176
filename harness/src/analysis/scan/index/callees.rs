//! Finds the functions and lambdas of the project that a call can start.

use super::expressions::BUDGET;
use super::{Declaration, Index, Role, Type};
use crate::analysis::scan::library;
use crate::analysis::scan::syntax::{Call, Field, Kind, Name, Node};

impl<'a> Index<'a> {
    /// The declarations and definitions of the overloads that fit, or the variable that is called.
    pub fn callees(&self, call: Call<'a>) -> Vec<Declaration<'a>> {
        self.callees_within(call, BUDGET)
    }

    pub(super) fn callees_within(&self, call: Call<'a>, budget: u8) -> Vec<Declaration<'a>> {
        fitting(
            self.values(call.callee, budget),
            call.list.children().count(),
        )
    }

    pub(super) fn methods_called(&self, call: Call<'a>, object: &Type<'a>) -> Vec<Declaration<'a>> {
        fitting(
            self.methods(object, call.name(), call.node),
            call.list.children().count(),
        )
    }

    pub fn methods(
        &self,
        object: &Type<'a>,
        name: &'a str,
        user: Node<'a>,
    ) -> Vec<Declaration<'a>> {
        let mut members = self.members_of(self.class_of(object, user), name);
        members.retain(|member| !member.is_type());
        members
    }

    /// Whether it is one of the project's macros, or is named like a library's.
    pub fn is_macro(&self, call: Call<'a>) -> bool {
        let name = call.name();
        let is_named_so =
            name == "assert" || (name.len() > 2 && !name.contains(char::is_lowercase));
        let is_defined = !self.macro_bodies(name, call.node.source).is_empty();
        call.callee.is(Kind::Identifier)
            && (is_defined || (is_named_so && self.callees(call).is_empty()))
    }

    /// The functions or lambdas that `name` refers to where it is passed, and not called.
    pub fn functions_named(&self, name: Node<'a>) -> Vec<Declaration<'a>> {
        let mut found = self.values(name, BUDGET);
        found.retain(|found| found.definition().is_some());
        found
    }

    /// The callees that have a body, without overloads whose parameters plainly do not fit.
    pub fn definitions_called(&self, call: Call<'a>) -> Vec<Declaration<'a>> {
        let mut callees = self.callees(call);
        if let [variable] = callees[..]
            && let Some(factory) = self.factory_of(variable)
        {
            return vec![factory];
        }
        if let [object] = callees[..]
            && object.role != Role::Function
            && object.definition().is_none()
            && let Some(class) = self.declared_type(object)
        {
            callees = fitting(
                self.methods(&class, "operator()", call.node),
                call.list.children().count(),
            );
        }
        callees.retain(|callee| callee.definition().is_some());
        // An overload that calls its own name mostly passes the work to another.
        if callees.len() > 1 {
            callees.retain(|callee| !callee.holder.contains(call.node));
        }
        if callees.len() > 1 {
            let types: Vec<Option<Type>> = call
                .arguments()
                .map(|argument| self.type_of(argument))
                .collect();
            let scores: Vec<isize> = callees
                .iter()
                .map(|callee| score(*callee, &types))
                .collect();
            let best = scores.iter().max().copied();
            let mut scores = scores.into_iter();
            callees.retain(|_| scores.next() == best);
        }
        callees
    }

    /// The function that returned the lambda in `variable`. That lambda's effects count as its own.
    fn factory_of(&self, variable: Declaration<'a>) -> Option<Declaration<'a>> {
        let made = Call::of(variable.initializer()?)?;
        let returns_lambda = |function: &Declaration| {
            function
                .definition()
                .into_iter()
                .flat_map(Node::returned)
                .any(|result| result.is(Kind::Lambda))
        };
        self.callees(made).into_iter().find(returns_lambda)
    }

    /// The project's overloads of the operator in `expression` for the class of its operands.
    pub fn operators_called(&self, expression: Node<'a>) -> Vec<Declaration<'a>> {
        let Some(name) = library::name_of_operator(expression.operator()) else {
            return Vec::new();
        };
        let operands = expression
            .children()
            .filter(|operand| !operand.is(Kind::Literal));
        let Some(class) = operands.last().and_then(|operand| self.type_of(operand)) else {
            return Vec::new();
        };
        if class.pointers > 0 || class.spelling.is_none_or(|name| name.is(Kind::Primitive)) {
            return Vec::new();
        }
        let mut found = fitting(self.methods(&class, name, expression), 1);
        let free = self.globals.get(name).into_iter().flatten();
        let seen = free.filter(|function| {
            self.includes
                .sees(expression.source, function.identifier.source)
        });
        found.extend(seen.filter(|function| {
            function
                .parameters()
                .iter()
                .all(|parameter| type_name(*parameter) == class.name)
        }));
        found.retain(|function| function.definition().is_some());
        found
    }

    /// Every declaration and the definition of `function`, and of overloads with as many parameters.
    pub fn redeclarations(&self, function: Declaration<'a>) -> Vec<Declaration<'a>> {
        if function.role != Role::Function {
            return vec![function];
        }
        let mut found = self.values(Name::around(function.identifier), BUDGET);
        found.retain(|other| {
            other.role == Role::Function && other.parameters().len() == function.parameters().len()
        });
        if !found.contains(&function) {
            found.push(function);
        }
        found
    }
}

/// Drops the functions that cannot take `count` arguments.
fn fitting(mut candidates: Vec<Declaration<'_>>, count: usize) -> Vec<Declaration<'_>> {
    // A definition does not repeat the defaults of its declaration.
    let mut lengths = Vec::new();
    for candidate in &candidates {
        let parameters = candidate.parameters();
        let required = parameters
            .iter()
            .filter(|parameter| parameter.is(Kind::Parameter))
            .count();
        let is_variadic = parameters
            .iter()
            .any(|parameter| parameter.is(Kind::VariadicParameter));
        if required <= count && (count <= parameters.len() || is_variadic) {
            lengths.push(parameters.len());
        }
    }
    candidates.retain(|candidate| {
        candidate.role != Role::Function || lengths.contains(&candidate.parameters().len())
    });
    candidates
}

/// Higher for a function whose parameters look more like the `arguments`.
fn score(function: Declaration<'_>, arguments: &[Option<Type<'_>>]) -> isize {
    let mut score = 0;
    for (parameter, argument) in function.parameters().into_iter().zip(arguments) {
        let (name, Some(argument)) = (type_name(parameter), argument) else {
            continue;
        };
        if library::is_builder(name) != library::is_builder(argument.name) {
            score -= 1;
        } else if name == argument.name {
            score += 1;
        }
    }
    score
}

fn type_name(parameter: Node<'_>) -> &str {
    parameter
        .child(Field::Type)
        .and_then(Name::of)
        .map_or("", Name::text)
}
