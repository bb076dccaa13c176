//! Works out the type of an expression, as far as the project's declarations show it.

use super::{Declaration, Index, Role, Type};
use crate::analysis::scan::library;
use crate::analysis::scan::syntax::{Call, Field, Kind, Node};

/// The steps from one expression or declaration to the next. It also ends circles.
pub(super) const BUDGET: u8 = 10;

impl<'a> Index<'a> {
    pub fn type_of(&self, expression: Node<'a>) -> Option<Type<'a>> {
        self.infer(expression, BUDGET)
    }

    /// For a function, the type of its result.
    pub fn declared_type(&self, declaration: Declaration<'a>) -> Option<Type<'a>> {
        self.infer_declared(declaration, BUDGET)
    }

    fn infer(&self, expression: Node<'a>, budget: u8) -> Option<Type<'a>> {
        let budget = budget.checked_sub(1)?;
        let node = expression.without_parentheses();
        let operand = || self.infer(node.child(Field::Operand)?, budget);
        match node.kind() {
            Kind::Identifier | Kind::Qualified => {
                self.infer_declared(self.variable_within(node, budget)?, budget)
            }
            Kind::Member => self.infer_member(node, budget),
            Kind::Call => self.infer_result(Call::of(node)?, budget),
            Kind::This => {
                let class = self.classes_around(node).into_iter().next()?;
                let spelling = class
                    .definition
                    .and_then(Declaration::of_definition)
                    .map(|class| class.identifier);
                Some(Type {
                    name: class.name,
                    pointers: 1,
                    spelling,
                    ..Type::default()
                })
            }
            Kind::Subscript => {
                let indexed = operand()?;
                if indexed.pointers > 0 {
                    indexed.pointee()
                } else if library::is_map(indexed.name) {
                    indexed.mapped()
                } else {
                    indexed.element()
                }
            }
            Kind::Pointer if node.operator() == "&" => Some(operand()?.with_pointers(1)),
            Kind::Pointer => operand()?.pointee(),
            Kind::Conditional => self.infer(node.child(Field::Body)?, budget),
            Kind::Cast | Kind::BracedValue => self.written(node.child(Field::Type)?),
            Kind::New => Some(self.written(node.child(Field::Type)?)?.with_pointers(1)),
            _ => None,
        }
    }

    /// The type whose member `access` names.
    pub(super) fn accessed_type(&self, access: Node<'a>, budget: u8) -> Option<Type<'a>> {
        let object = self.infer(access.child(Field::Operand)?, budget)?;
        if access.operator() == "->" {
            object.pointee()
        } else {
            Some(object)
        }
    }

    fn infer_member(&self, access: Node<'a>, budget: u8) -> Option<Type<'a>> {
        let position = match access.child(Field::Name)?.code() {
            "first" => 0,
            "second" => 1,
            _ => return self.infer_declared(self.variable_within(access, budget)?, budget),
        };
        let pair = self
            .accessed_type(access, budget)
            .filter(|object| object.name == "pair");
        pair?.argument(position)
    }

    fn infer_declared(&self, declaration: Declaration<'a>, budget: u8) -> Option<Type<'a>> {
        let written = declaration.written_type()?;
        if written.is(Kind::Decltype) {
            return self.infer(written.first_child()?, budget);
        }
        if !written.is(Kind::Auto) {
            let declared = self.written(written)?.with_pointers(declaration.pointers);
            return Some(if declaration.is_array {
                Type::named("array", vec![declared])
            } else {
                declared
            });
        }
        let value = if declaration.role == Role::Function {
            self.infer(declaration.definition()?.returned().next()?, budget)?
        } else if declaration.holder.is(Kind::RangeFor) {
            self.infer(declaration.holder.child(Field::Right)?, budget)?
                .element()?
        } else {
            let value = declaration.initializer()?;
            let is_list = matches!(value.kind(), Kind::Arguments | Kind::BracedList);
            self.infer(if is_list { value.first_child()? } else { value }, budget)?
        };
        if declaration.identifier.parent_if(Kind::Bindings).is_none() {
            return Some(value);
        }
        if matches!(value.name, "pair" | "tuple") {
            return value.argument(declaration.identifier.position());
        }
        let fields = self.fields_of(&value);
        self.infer_declared(*fields.get(declaration.identifier.position())?, budget)
    }

    /// The data members of a class of the project.
    pub fn fields_of(&self, class: &Type<'a>) -> Vec<Declaration<'a>> {
        let body = self
            .definition_of(class)
            .and_then(|class| class.holder.child(Field::Body));
        let members = body
            .into_iter()
            .flat_map(Node::children)
            .filter(|member| member.is(Kind::MemberDeclaration));
        let declarations = members.filter_map(Declaration::of_definition);
        declarations
            .filter(|member| member.role == Role::Member)
            .collect()
    }

    fn infer_result(&self, call: Call<'a>, budget: u8) -> Option<Type<'a>> {
        let name = call.name();
        if let Some(argument) = call.first_template_argument()
            && library::returns_its_template_argument(name)
        {
            let result = self.written(argument)?;
            if let Some(owner) = name.strip_prefix("make_") {
                let owner = if owner == "unique" {
                    "unique_ptr"
                } else {
                    "shared_ptr"
                };
                return Some(Type::named(owner, vec![result]));
            }
            // LLVM's casts keep a pointer a pointer.
            let is_pointer = library::is_cast(name) && !library::is_handle(result.name);
            let pointers = u8::from(is_pointer).max(result.pointers);
            return Some(Type { pointers, ..result });
        }
        if call.receiver.is_none() {
            if let Some(result) = self.infer_adapted(call, budget) {
                return Some(result);
            }
            let qualifier = call.name.qualifier();
            if (name == "create" && qualifier.ends_with("Op"))
                || (name.starts_with("atBlock") && library::is_builder(qualifier))
            {
                return self.written(call.name.scope?);
            }
        }
        let object = self.accessed_type_of(call, budget);
        let class = object.as_ref().map_or("", |object| object.name);
        let callees = match object {
            Some(object) if library::is_known_type(object.name) => {
                return result_of_method(&object, name);
            }
            Some(object) => self.methods_called(call, &object),
            // The receiver's type was just found to be unknown, so no steps are spent on it again.
            None if call.receiver.is_some() => self.callees_within(call, 0),
            None => self.callees_within(call, budget),
        };
        match callees.first() {
            Some(function)
                if function.role == Role::Function && function.written_type().is_some() =>
            {
                self.infer_declared(*function, budget)
            }
            Some(variable) if variable.role != Role::Function => {
                self.infer_lambda(variable.definition()?, budget)
            }
            _ => library::result_of(call, class).or_else(|| self.constructed(call)),
        }
    }

    fn accessed_type_of(&self, call: Call<'a>, budget: u8) -> Option<Type<'a>> {
        if call.receiver.is_some() {
            self.accessed_type(call.callee, budget)
        } else {
            None
        }
    }

    /// The type that `call` makes, if it is a constructor's.
    pub fn constructed(&self, call: Call<'a>) -> Option<Type<'a>> {
        let name = call.name();
        let is_type = library::is_known_type(name)
            || library::is_view(name)
            || matches!(
                name,
                "OpBuilder" | "ImplicitLocOpBuilder" | "IRRewriter" | "IRBuilder"
            )
            || call.callee.is(Kind::Primitive)
            || self.declaration_of_type(call.name).is_some();
        if call.receiver.is_none() && is_type {
            self.written(call.callee)
        } else {
            None
        }
    }

    fn infer_lambda(&self, lambda: Node<'a>, budget: u8) -> Option<Type<'a>> {
        let signature = lambda.child(Field::Declarator);
        match signature.and_then(|signature| signature.child_of_kind(Kind::TrailingReturn)) {
            Some(trailing) => self.written(trailing.first_child()?),
            None => self.infer(lambda.returned().next()?, budget),
        }
    }

    /// The result of a library's function that passes its argument on, or its elements.
    fn infer_adapted(&self, call: Call<'a>, budget: u8) -> Option<Type<'a>> {
        let argument = || self.infer(call.argument(0)?, budget);
        let element = match call.name() {
            "move" | "as_const" => return argument(),
            "reverse"
            | "make_early_inc_range"
            | "make_filter_range"
            | "drop_begin"
            | "to_vector" => argument()?.element()?,
            "make_first_range" => argument()?.element()?.argument(0)?,
            "make_second_range" => argument()?.element()?.argument(1)?,
            "enumerate" => Type::named(
                "pair",
                vec![Type::named("size_t", Vec::new()), argument()?.element()?],
            ),
            _ => return None,
        };
        Some(Type::named("SmallVector", vec![element]))
    }
}

fn result_of_method<'a>(object: &Type<'a>, method: &str) -> Option<Type<'a>> {
    let iterator = || Some(Type::named("iterator", vec![object.element()?]));
    match method {
        "lookup" | "at" if library::is_map(object.name) => object.mapped(),
        "front" | "back" | "pop_back_val" | "at" | "top" => object.element(),
        "begin" | "find" | "cbegin" | "rbegin" => iterator(),
        "insert" | "try_emplace" | "emplace" => Some(Type::named("pair", vec![iterator()?])),
        "getFirst" if object.name == "pair" => object.argument(0),
        "getSecond" | "getValue" | "value" if object.name == "pair" => object.argument(1),
        "value" => object.argument(0),
        "get" if library::is_wrapper(object.name) => Some(object.argument(0)?.with_pointers(1)),
        _ => None,
    }
}
