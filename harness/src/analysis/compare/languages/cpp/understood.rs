//! Decides whether a piece of a C++ function means what its parse tree says. It may not if it has a
//! macro, or if the grammar had to guess whether a name is a type.

use foldhash::HashSet;

use super::declaration::name_of_type;
use super::function::Context;
use super::globals::Global;
use super::library;
use super::macros::Macro;
use crate::analysis::compare::languages::grammar::Node;
use crate::analysis::compare::lexer::Class;

/// These bring in no scope and no name, but for the variables of a declaration.
fn is_plain_kind(kind: &str) -> bool {
    matches!(
        kind.trim_start_matches("abstract_"),
        // Statements and declarations.
        "expression_statement" | "return_statement" | "break_statement" | "continue_statement"
        | "goto_statement" | "throw_statement" | "condition_clause" | "init_statement"
        | "declaration" | "parameter_declaration" | "optional_parameter_declaration"
        | "init_declarator" | "array_declarator" | "pointer_declarator" | "reference_declarator"
        | "parenthesized_declarator" | "storage_class_specifier" | "type_qualifier"
        // Types and names.
        | "primitive_type" | "sized_type_specifier" | "type_identifier" | "type_descriptor"
        | "template_type" | "template_argument_list" | "placeholder_type_specifier" | "auto"
        | "struct_specifier" | "union_specifier" | "enum_specifier"
        | "identifier" | "qualified_identifier" | "namespace_identifier"
        | "field_identifier" | "statement_identifier" | "template_function" | "template_method" | "this"
        // Expressions.
        | "assignment_expression" | "binary_expression" | "unary_expression" | "update_expression"
        | "conditional_expression" | "comma_expression" | "parenthesized_expression"
        | "cast_expression" | "pointer_expression" | "sizeof_expression" | "field_expression"
        | "subscript_expression" | "subscript_argument_list" | "call_expression" | "argument_list"
        | "initializer_list" | "initializer_pair" | "field_designator" | "compound_literal_expression"
        | "new_expression" | "new_declarator" | "delete_expression"
        | "number_literal" | "string_literal" | "char_literal" | "concatenated_string"
        | "true" | "false" | "null"
    )
}

impl<'a> Context<'a, '_> {
    /// `piece` is a simple statement, a parameter, or one part of the head of a loop or a branch.
    pub fn is_understood(&self, piece: Node<'_, 'a>) -> bool {
        if piece.has_error() || self.has_opaque_macro(piece) {
            return false;
        }
        let mut declared_here = HashSet::default();
        piece.descendants().all(|node| match node.kind() {
            "declaration" | "parameter_declaration" | "optional_parameter_declaration" => {
                self.is_sure_declaration(node, &mut declared_here)
            }
            "type_identifier" | "namespace_identifier" | "primitive_type" => {
                !declared_here.contains(node.text()) && self.may_be_type(node)
            }
            "template_function" => !declared_here.contains(node.text()) && self.may_be_type(node),
            "call_expression" => !self.may_call_macro(node),
            // `T(x);` declares `x`.
            "expression_statement" => {
                !self.is_type(node.text())
                    && node
                        .first_child()
                        .is_none_or(|only| only.kind() != "identifier")
            }
            kind => is_plain_kind(kind),
        })
    }

    fn has_opaque_macro(&self, piece: Node<'_, 'a>) -> bool {
        piece.tokens().iter().any(|token| {
            token.class == Class::Word && self.globals.macros.get(token.text) == Some(Macro::Other)
        })
    }

    fn is_sure_declaration(&self, declaration: Node<'_, 'a>, names: &mut HashSet<&'a str>) -> bool {
        // The name of an `extern` variable is that of a global.
        if declaration.children().any(|child| child.text() == "extern") {
            return false;
        }
        let written_type = declaration.child("type");
        let type_name = written_type.map_or("", name_of_type);
        let has_unknown_type = declaration.kind() == "declaration"
            && written_type.is_some_and(|node| node.kind() == "type_identifier")
            && !self.is_type(type_name);
        self.globals
            .declarators(declaration)
            .iter()
            .all(|declarator| {
                let Some(name) = declarator.name else {
                    return true;
                };
                // `a * b;` is a product if `a` is no type, and `RETURN b;` no declaration.
                let is_hiding = self.locals.look_up(name.text()).is_some()
                    || self.global(name.text()).is_some();
                let may_be_other =
                    has_unknown_type && (is_hiding || library::looks_like_macro(type_name));
                names.insert(name.text());
                name.kind() == "identifier"
                    && !may_be_other
                    && !library::is_keyword(name.text())
                    && self.globals.macros.get(name.text()).is_none()
            })
    }

    /// False if the grammar took a variable for a type or a template.
    fn may_be_type(&self, name: Node<'_, 'a>) -> bool {
        let is_qualified = name.code_before() == "::";
        let is_global_variable = matches!(self.global(name.text()), Some(Global::Variable));
        // Code that is not understood may have given the name of a type another meaning.
        let is_redefined =
            self.locals.look_up(name.text()).is_some() && self.globals.is_value_type(name.text());
        is_qualified || !(is_global_variable || is_redefined || self.is_declared_local(name.text()))
    }

    fn is_type(&self, name: &str) -> bool {
        self.globals.is_value_type(name) || self.global(name) == Some(Global::OtherType)
    }

    /// A macro may make anything of the names that it is given, as `offsetof` does.
    fn may_call_macro(&self, call: Node<'_, 'a>) -> bool {
        let Some(callee) = call
            .child("function")
            .filter(|node| node.kind() == "identifier")
        else {
            return false;
        };
        let name = callee.text();
        let is_known =
            self.is_declared_local(name) || self.globals.call(self.class, name).is_some();
        !is_known && (self.globals.has_unseen_macros || library::looks_like_macro(name))
    }

    fn is_declared_local(&self, name: &str) -> bool {
        self.locals
            .look_up(name)
            .is_some_and(|id| self.locals.variable(id).is_declared)
    }
}
