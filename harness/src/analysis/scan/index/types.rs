//! Reads a type as it is written, and sees through aliases.

use std::fmt;

use super::{Declaration, Index, Role};
use crate::analysis::scan::library;
use crate::analysis::scan::syntax::{Field, Kind, Name, Node};

/// Aliases of aliases, and levels of template arguments. It also ends a circle of aliases.
const DEEPEST_TYPE: u8 = 8;
/// Aliases that each repeat the last one double the size of a type at every level.
const MOST_ARGUMENTS: usize = 4;

/// References and `const` make no difference to it.
#[derive(Clone, Default)]
pub struct Type<'a> {
    pub name: &'a str,
    pub qualifier: &'a str,
    pub arguments: Vec<Type<'a>>,
    pub pointers: u8,
    /// Where its name is written, behind all aliases. `None` for a type that is only implied.
    pub spelling: Option<Node<'a>>,
}

impl<'a> Type<'a> {
    pub fn named(name: &'a str, arguments: Vec<Self>) -> Self {
        Self {
            name,
            arguments,
            ..Self::default()
        }
    }

    pub fn argument(&self, position: usize) -> Option<Self> {
        self.arguments.get(position).cloned()
    }

    pub fn is_primitive(&self) -> bool {
        self.spelling.is_some_and(|name| name.is(Kind::Primitive))
    }

    pub fn is_number(&self) -> bool {
        self.pointers == 0
            && (self.is_primitive() || self.name.ends_with("_t") || self.name == "atomic")
    }

    pub(super) fn with_pointers(mut self, more: u8) -> Self {
        self.pointers = self.pointers.saturating_add(more);
        self
    }

    /// What `*x` and `x->` reach.
    pub(super) fn pointee(mut self) -> Option<Self> {
        if self.pointers > 0 {
            self.pointers -= 1;
            Some(self)
        } else if library::is_wrapper(self.name) {
            self.argument(0)
        } else {
            None
        }
    }

    /// What a loop over it yields.
    pub fn element(&self) -> Option<Self> {
        if library::is_map(self.name) {
            Some(Self::named("pair", vec![self.key()?, self.mapped()?]))
        } else if library::is_sequence(self.name) || library::is_set(self.name) {
            self.argument(0)
        } else {
            library::element_of_range(self.name)
        }
    }

    pub fn key(&self) -> Option<Self> {
        if library::has_string_keys(self.name) {
            return Some(Self::named("StringRef", Vec::new()));
        }
        self.argument(0)
    }

    pub fn mapped(&self) -> Option<Self> {
        self.argument(usize::from(!library::has_string_keys(self.name)))
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.name)?;
        if !self.arguments.is_empty() {
            let arguments: Vec<String> = self.arguments.iter().map(Self::to_string).collect();
            write!(formatter, "<{}>", arguments.join(", "))?;
        }
        if self.pointers > 0 {
            write!(formatter, " {}", "*".repeat(self.pointers.into()))?;
        }
        Ok(())
    }
}

impl<'a> Index<'a> {
    /// The type that `node` spells. `None` for `auto` and for a template's parameter.
    pub fn written(&self, node: Node<'a>) -> Option<Type<'a>> {
        self.read_type(node, &[], DEEPEST_TYPE)
    }

    /// `bound` has the arguments of the alias template that `node` is in.
    fn read_type(
        &self,
        node: Node<'a>,
        bound: &[(&'a str, Type<'a>)],
        budget: u8,
    ) -> Option<Type<'a>> {
        let budget = budget.checked_sub(1)?;
        if node.is(Kind::TypeDescriptor) {
            let declarators = node
                .child(Field::Declarator)
                .into_iter()
                .flat_map(Node::descendants);
            let pointers = declarators
                .filter(|part| part.is(Kind::PointerDeclarator))
                .take(2)
                .count();
            let inner = self.read_type(node.child(Field::Type)?, bound, budget + 1);
            // `T *` is a pointer whatever `T` is.
            let inner = inner.or_else(|| (pointers > 0).then(|| unknown(node)))?;
            return Some(inner.with_pointers(pointers as u8));
        }
        let name = Name::of(if node.is(Kind::Class) {
            node.child(Field::Name)?
        } else {
            node
        })?;
        if let Some((_, argument)) = bound
            .iter()
            .find(|(parameter, _)| *parameter == name.text())
        {
            return Some(argument.clone());
        }
        let written_arguments = name.template_arguments.into_iter().flat_map(Node::children);
        let arguments: Vec<Type> = written_arguments
            .take(MOST_ARGUMENTS)
            .map(|argument| {
                self.read_type(argument, bound, budget)
                    .unwrap_or_else(|| unknown(argument))
            })
            .collect();
        // Google's macros take the value out of it.
        if name.text() == "StatusOr" {
            return arguments.into_iter().next();
        }
        match self.type_declaration(name, budget) {
            Some(parameter) if parameter.role == Role::TypeParameter => None,
            Some(alias) if alias.role == Role::Alias && !library::is_known_type(name.text()) => {
                let bound: Vec<_> = template_parameters(alias).zip(arguments).collect();
                let aliased = self.read_type(alias.written_type()?, &bound, budget)?;
                Some(aliased.with_pointers(alias.pointers))
            }
            _ => Some(library::aliased_type(name).unwrap_or(Type {
                name: name.text(),
                qualifier: name.qualifier(),
                arguments,
                pointers: 0,
                spelling: Some(name.identifier),
            })),
        }
    }

    /// The alias, class, enum or template parameter that `name` refers to.
    pub fn declaration_of_type(&self, name: Name<'a>) -> Option<Declaration<'a>> {
        self.type_declaration(name, DEEPEST_TYPE)
    }

    fn type_declaration(&self, name: Name<'a>, budget: u8) -> Option<Declaration<'a>> {
        let identifier = name.identifier;
        if name.scope.is_none()
            && let Some(local) = self.local(identifier).filter(|local| local.is_type())
        {
            return Some(local);
        }
        if !self.types.contains_key(name.text()) || name.qualifier() == "std" {
            return None;
        }
        if self.members_by_name.contains_key(name.text()) {
            let classes = match name.scope {
                Some(scope) => {
                    let scope = self.read_type(scope, &[], budget);
                    scope
                        .iter()
                        .map(|scope| self.class_of(scope, identifier))
                        .collect()
                }
                None => self.classes_around(identifier),
            };
            let mut members = classes
                .into_iter()
                .flat_map(|class| self.members_of(class, name.text()));
            if let Some(nested) = members.find(|member| member.is_type()) {
                return Some(nested);
            }
        }
        self.type_in_sight(name.text(), name.qualifier(), identifier)
    }
}

/// A type of which only the text is known.
fn unknown(node: Node<'_>) -> Type<'_> {
    Type::named(node.child(Field::Type).unwrap_or(node).code(), Vec::new())
}

fn template_parameters(alias: Declaration<'_>) -> impl Iterator<Item = &str> {
    let template = alias.holder.parent_if(Kind::TemplateDeclaration);
    let list = template.and_then(|template| template.child(Field::Parameters));
    let parameters = list.into_iter().flat_map(Node::children);
    parameters.map(|parameter| parameter.first_child().map_or("", Node::code))
}
