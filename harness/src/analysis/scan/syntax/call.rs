//! The parts of a name and of a call.

use super::kind::{Field, Kind};
use super::node::Node;

/// Such as `a::b::name<T>`.
#[derive(Clone, Copy)]
pub struct Name<'a> {
    pub identifier: Node<'a>,
    /// `b`.
    pub scope: Option<Node<'a>>,
    /// `<T>`.
    pub template_arguments: Option<Node<'a>>,
}

impl<'a> Name<'a> {
    pub fn of(mut node: Node<'a>) -> Option<Self> {
        let (mut scope, mut template_arguments) = (None, None);
        loop {
            match node.kind() {
                Kind::Identifier | Kind::Primitive => {
                    return Some(Self {
                        identifier: node,
                        scope,
                        template_arguments,
                    });
                }
                Kind::Qualified => scope = node.child(Field::Scope),
                Kind::Template => template_arguments = node.child(Field::Arguments),
                _ => return None,
            }
            node = node.child(Field::Name)?;
        }
    }

    pub fn text(self) -> &'a str {
        self.identifier.code()
    }

    /// The name of its scope; empty if it has none.
    pub fn qualifier(self) -> &'a str {
        self.scope.and_then(Self::of).map_or("", Self::text)
    }

    /// The whole name of which `identifier` is the last part.
    pub fn around(identifier: Node<'a>) -> Node<'a> {
        let mut node = identifier;
        while node.field() == Field::Name
            && let Some(parent) = node.parent()
            && matches!(parent.kind(), Kind::Qualified | Kind::Template)
        {
            node = parent;
        }
        node
    }
}

/// A call of something that has a name.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub node: Node<'a>,
    pub callee: Node<'a>,
    pub name: Name<'a>,
    /// What a method is called on.
    pub receiver: Option<Node<'a>>,
    pub list: Node<'a>,
}

impl<'a> Call<'a> {
    pub fn of(node: Node<'a>) -> Option<Self> {
        if !node.is(Kind::Call) {
            return None;
        }
        let callee = node.child(Field::Function)?;
        let (name, receiver) = if callee.is(Kind::Member) {
            (callee.child(Field::Name)?, callee.child(Field::Operand))
        } else {
            (callee, None)
        };
        Some(Self {
            node,
            callee,
            name: Name::of(name)?,
            receiver,
            list: node.child(Field::Arguments)?,
        })
    }

    /// The call of a method on `receiver`.
    pub fn on(receiver: Node<'a>) -> Option<Self> {
        Self::by(receiver.parent_if(Kind::Member)?).filter(|call| call.receiver == Some(receiver))
    }

    /// The call of the function that `callee` names.
    pub fn by(callee: Node<'a>) -> Option<Self> {
        Self::of(callee.parent()?).filter(|call| call.callee == callee)
    }

    /// The call of which `argument` is an argument.
    pub fn given(argument: Node<'a>) -> Option<Self> {
        Self::of(argument.parent_if(Kind::Arguments)?.parent()?)
    }

    pub fn name(self) -> &'a str {
        self.name.text()
    }

    pub fn arguments(self) -> impl Iterator<Item = Node<'a>> {
        self.list.children()
    }

    pub fn argument(self, position: usize) -> Option<Node<'a>> {
        self.arguments().nth(position)
    }

    pub fn first_template_argument(self) -> Option<Node<'a>> {
        self.name.template_arguments?.first_child()
    }
}
