//! Reads what a C++ declaration declares, and what kind of thing each name is.

use super::library::is_integer_type;
use crate::analysis::compare::languages::grammar::Node;

/// What a variable holds, or each of its elements if it is an array.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Element {
    /// A number, whose operators have no effects.
    Value,
    /// A pointer that leads, in the end, to numbers.
    Pointer,
    /// A reference to one of those.
    Reference,
    /// Of a type whose operators may do anything.
    Opaque,
}

#[derive(Clone, Copy)]
pub struct Declarator<'s, 'a> {
    /// An identifier, or a name such as `A::f`. A parameter may have none.
    pub name: Option<Node<'s, 'a>>,
    /// Without its initialiser.
    pub whole: Node<'s, 'a>,
    pub initialiser: Option<Node<'s, 'a>>,
    /// Its list of parameters, if it declares a function or a pointer to one.
    pub parameters: Option<Node<'s, 'a>>,
    /// How many subscripts lead to an element.
    pub dimensions: usize,
    pub element: Element,
    /// Its type's name is that of an integer.
    pub is_integer: bool,
}

/// `is_value_type` says whether the name of a type is one of a number.
pub fn declarators<'s, 'a>(
    declaration: Node<'s, 'a>,
    is_value_type: impl Fn(&str) -> bool,
) -> Vec<Declarator<'s, 'a>> {
    let has_values = declaration
        .child("type")
        .is_some_and(|node| is_value_type(name_of_type(node)))
        && !declaration
            .tokens()
            .iter()
            .any(|token| matches!(token.text, "volatile" | "_Atomic"));
    let type_words = declaration.child("type").map_or(&[][..], Node::tokens);
    let is_integer = type_words.iter().any(|word| is_integer_type(word.text))
        && type_words.iter().all(|word| word.text != "double");
    let mut found = Vec::new();
    for child in declaration.children() {
        if child.field() == "declarator" {
            let mut declarator = read(child);
            declarator.is_integer = is_integer;
            if !has_values {
                declarator.element = Element::Opaque;
            }
            found.push(declarator);
        } else if matches!(child.field(), "value" | "default_value")
            && let Some(last) = found.last_mut()
        {
            last.initialiser = Some(child);
        }
    }
    found
}

/// `int8_t` for `std::int8_t`, and `ap_int` for `ap_int<8>`. Empty for any other type of several words.
pub fn name_of_type<'a>(node: Node<'_, 'a>) -> &'a str {
    match (node.kind(), node.tokens()) {
        ("sized_type_specifier", _) | (_, [_]) => node.text(),
        ("template_type" | "template_function", _) => node.text(),
        ("qualified_identifier", [scope, _, name]) if scope.text == "std" => name.text,
        _ => "",
    }
}

fn read<'s, 'a>(outermost: Node<'s, 'a>) -> Declarator<'s, 'a> {
    let mut declarator = Declarator {
        name: None,
        whole: outermost,
        initialiser: None,
        parameters: None,
        dimensions: 0,
        element: Element::Value,
        is_integer: false,
    };
    // What is nearest to the name says what it is: `*a[4]` is an array of pointers.
    let mut next = Some(outermost);
    while let Some(node) = next {
        next = node.child("declarator");
        match node.kind().trim_start_matches("abstract_") {
            "init_declarator" => {
                declarator.whole = next.unwrap_or(node);
                declarator.initialiser = node.child("value");
            }
            "array_declarator" => declarator.dimensions += 1,
            "pointer_declarator" => {
                (declarator.dimensions, declarator.element) = (0, Element::Pointer)
            }
            "reference_declarator" => {
                (declarator.dimensions, declarator.element) = (0, Element::Reference);
                next = node.children().last();
            }
            "parenthesized_declarator" => next = node.children().last(),
            "function_declarator" => declarator.parameters = node.child("parameters"),
            _ => {
                declarator.name = Some(node);
                break;
            }
        }
    }
    if declarator.parameters.is_some() {
        declarator.element = Element::Opaque;
    }
    declarator
}

pub fn has_keyword(declaration: Node<'_, '_>, keyword: &str) -> bool {
    let is_specifier =
        |node: &Node<'_, '_>| matches!(node.kind(), "storage_class_specifier" | "type_qualifier");
    declaration
        .children()
        .filter(is_specifier)
        .any(|node| node.text() == keyword)
}

/// Whether the declarator is that of a function, and not of a pointer to one.
pub fn is_function(declarator: &Declarator<'_, '_>) -> bool {
    declarator
        .name
        .is_some_and(|name| name.parent().kind() == "function_declarator")
}
