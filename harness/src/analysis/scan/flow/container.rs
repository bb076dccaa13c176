//! Recognises an expression that is a container without an order of its own.

use super::sort::orders_by_address;
use crate::analysis::scan::index::{Declaration, Index, Role, Type};
use crate::analysis::scan::library::{self, Arrangement};
use crate::analysis::scan::syntax::{Call, Kind, Node};
use crate::model::hazard::{Container, KeyOrder};

/// Accessors that return other accessors' results, and keys inside keys.
const DEEPEST: u8 = 3;

pub struct Unordered<'a> {
    pub of: Type<'a>,
    pub order: KeyOrder,
    /// The variable or member, or the function that returns it.
    pub declaration: Option<Declaration<'a>>,
}

impl<'a> Unordered<'a> {
    pub fn at(index: &Index<'a>, expression: Node<'a>) -> Option<Self> {
        Self::within(index, expression, DEEPEST)
    }

    fn within(index: &Index<'a>, expression: Node<'a>, budget: u8) -> Option<Self> {
        let expression = expression.without_parentheses();
        let found = index.type_of(expression);
        if let Some(found) = &found
            && library::is_known_type(found.name)
            && !library::is_view(found.name)
        {
            let order = key_order(index, found)?;
            return Some(Self {
                of: found.clone(),
                order,
                declaration: declaration_of(index, expression),
            });
        }
        let mut bases = found.iter().flat_map(|class| index.written_bases(class));
        if let Some((order, of)) = bases.find_map(|base| Some((key_order(index, &base)?, base))) {
            return Some(Self {
                of,
                order,
                declaration: None,
            });
        }
        // An accessor may hand the container out as a range, and a class may lend it `begin`.
        let begin = found
            .map(|class| index.methods(&class, "begin", expression))
            .unwrap_or_default();
        let mut accessors = Call::of(expression)
            .map(|call| index.definitions_called(call))
            .unwrap_or_default();
        accessors.extend(begin);
        let budget = budget.checked_sub(1)?;
        let mut definitions = accessors.into_iter().filter_map(Declaration::definition);
        definitions.find_map(|accessor| Self::within(index, forwarded_by(accessor)?, budget))
    }

    pub fn describe(&self, expression: Node<'_>) -> Container {
        let declared = self
            .declaration
            .map(|declaration| declaration.identifier)
            .or(self.of.spelling);
        Container {
            expression: expression.quoted(),
            template: self.of.name.to_owned(),
            is_map: library::is_map(self.of.name),
            key: self.of.key().map(|key| key.to_string()).unwrap_or_default(),
            order: self.order,
            declared: declared.map(Node::location),
        }
    }
}

/// The container in the body `{ return c.begin(); }` or `{ return make_range(c.begin(), …); }`.
pub fn forwarded_by(accessor: Node<'_>) -> Option<Node<'_>> {
    let mut returned = accessor.returned();
    let (Some(mut value), None) = (returned.next(), returned.next()) else {
        return None;
    };
    loop {
        if value.is(Kind::BracedList) {
            value = value.first_child()?;
        }
        let Some(call) = Call::of(value) else {
            return Some(value);
        };
        value = match (call.receiver, call.name()) {
            (Some(receiver), "begin" | "cbegin" | "keys" | "values") => return Some(receiver),
            (None, name) if name.ends_with("range") || name.ends_with("iterator") => {
                call.argument(0)?
            }
            _ => return Some(value),
        };
    }
}

fn declaration_of<'a>(index: &Index<'a>, expression: Node<'a>) -> Option<Declaration<'a>> {
    let declaration = match Call::of(expression) {
        Some(call) => index.callees(call).into_iter().next()?,
        None => index.variable(expression)?,
    };
    // With `auto`, the place where its type is written says more.
    declaration
        .written_type()
        .filter(|written| !written.is(Kind::Auto))?;
    Some(declaration)
}

/// `None` if its order is the same on every run and every target.
fn key_order<'a>(index: &Index<'a>, container: &Type<'a>) -> Option<KeyOrder> {
    let arrangement = library::arrangement(container.name)?;
    let key = container.key()?;
    let has_size = container.name.starts_with("Small");
    let policy = container
        .argument(1 + usize::from(library::is_map(container.name)) + usize::from(has_size));
    let has_own_policy = policy.as_ref().is_some_and(|policy| {
        !matches!(policy.name, "less" | "greater" | "hash" | "DenseMapInfo")
            && !library::has_string_keys(container.name)
    });
    match arrangement {
        Arrangement::Sorted if !has_own_policy && compares_addresses(index, &key) => {
            Some(KeyOrder::Address)
        }
        Arrangement::Sorted => {
            let by_address = policy.is_some_and(|comparator| orders_by_address(index, &comparator));
            Some(KeyOrder::Address).filter(|_| by_address)
        }
        Arrangement::Hashed if has_own_policy => Some(KeyOrder::UnknownHash),
        Arrangement::Hashed
            if container.name.contains("PtrSet") || container.name == "ValueMap" =>
        {
            Some(KeyOrder::Address)
        }
        Arrangement::Hashed => Some(hash_of(index, &key, DEEPEST)),
    }
}

/// Whether `<` on two of them can be decided by their addresses.
pub fn compares_addresses<'a>(index: &Index<'a>, of: &Type<'a>) -> bool {
    // Pointers to characters are into one text, such as a source file.
    if of.pointers > 0 {
        return of.name != "char";
    }
    match of.name {
        "pair" | "tuple" => of
            .arguments
            .first()
            .is_some_and(|first| compares_addresses(index, first)),
        "unique_ptr" | "shared_ptr" => true,
        // An op class, or an interface of ops, converts to a pointer.
        name => pattern!(r"Op(Interface)?$").is_match(name) && index.definition_of(of).is_none(),
    }
}

fn hash_of<'a>(index: &Index<'a>, key: &Type<'a>, budget: u8) -> KeyOrder {
    let of_parts = |parts: Vec<Type<'a>>| {
        let orders: Vec<KeyOrder> = match budget.checked_sub(1) {
            Some(budget) => parts
                .iter()
                .map(|part| hash_of(index, part, budget))
                .collect(),
            None => Vec::new(),
        };
        if orders.contains(&KeyOrder::Address) {
            KeyOrder::Address
        } else if !orders.is_empty() && !orders.contains(&KeyOrder::UnknownHash) {
            KeyOrder::ContentHash
        } else {
            KeyOrder::UnknownHash
        }
    };
    if key.pointers > 0 {
        return KeyOrder::Address;
    }
    if key.is_primitive() || library::is_content(key.name) {
        return KeyOrder::ContentHash;
    }
    if matches!(key.name, "pair" | "tuple" | "optional") || library::is_sequence(key.name) {
        return of_parts(key.arguments.clone());
    }
    match index.definition_of(key).map(|definition| definition.role) {
        Some(Role::Enum) => KeyOrder::ContentHash,
        Some(Role::TypeParameter) => KeyOrder::UnknownHash,
        _ if key.spelling.is_none() && key.name != "Value" => KeyOrder::UnknownHash,
        Some(Role::Class)
            if !index
                .lineage(key)
                .into_iter()
                .skip(1)
                .any(library::is_handle) =>
        {
            let fields = index
                .fields_of(key)
                .into_iter()
                .filter(|field| !field.holder.has_specifier("static"));
            // A class hashes the text that it points to.
            of_parts(
                fields
                    .filter_map(|field| index.declared_type(field))
                    .filter(|field| field.name != "char")
                    .collect(),
            )
        }
        _ if index.lineage(key).into_iter().any(library::is_handle) => KeyOrder::Address,
        _ => KeyOrder::UnknownHash,
    }
}
