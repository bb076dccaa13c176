//! A declaration, read from the tree around the name that it introduces.

use crate::analysis::scan::syntax::{Field, Kind, Name, Node};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Declaration<'a> {
    pub identifier: Node<'a>,
    /// The whole declaration, parameter, range-for, function or class.
    pub holder: Node<'a>,
    pub role: Role,
    /// The stars in its declarator.
    pub pointers: u8,
    pub is_reference: bool,
    pub is_array: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Variable,
    Parameter,
    Member,
    Function,
    Class,
    Enum,
    Alias,
    TypeParameter,
}

impl<'a> Declaration<'a> {
    /// `None` if `identifier` only refers to something.
    pub fn of(identifier: Node<'a>) -> Option<Self> {
        let mut node = Name::around(identifier);
        let mut this = Self {
            identifier,
            holder: node,
            role: Role::Variable,
            pointers: 0,
            is_reference: false,
            is_array: false,
        };
        let mut is_function = false;
        loop {
            let parent = node.parent()?;
            let is_declarator = node.field() == Field::Declarator;
            let is_named_body = node.field() == Field::Name && parent.child(Field::Body).is_some();
            this.holder = parent;
            this.role = match parent.kind() {
                Kind::ReferenceDeclarator | Kind::VariadicDeclarator | Kind::Bindings => {
                    this.is_reference |= parent.is(Kind::ReferenceDeclarator);
                    node = parent;
                    continue;
                }
                Kind::InitDeclarator
                | Kind::PointerDeclarator
                | Kind::ArrayDeclarator
                | Kind::FunctionDeclarator
                    if is_declarator =>
                {
                    this.pointers = this
                        .pointers
                        .saturating_add(parent.is(Kind::PointerDeclarator).into());
                    this.is_array |= parent.is(Kind::ArrayDeclarator);
                    is_function |= parent.is(Kind::FunctionDeclarator);
                    node = parent;
                    continue;
                }
                Kind::Class if is_named_body => Role::Class,
                Kind::Enum if node.field() == Field::Name => Role::Enum,
                Kind::Alias if node.field() == Field::Name => Role::Alias,
                Kind::TypeParameter if node.position() == 0 => Role::TypeParameter,
                _ if !is_declarator => return None,
                Kind::Typedef => Role::Alias,
                Kind::Function | Kind::Declaration | Kind::MemberDeclaration if is_function => {
                    Role::Function
                }
                Kind::MemberDeclaration => Role::Member,
                Kind::Declaration | Kind::RangeFor => Role::Variable,
                kind if kind.is_parameter() => Role::Parameter,
                _ => return None,
            };
            return Some(this);
        }
    }

    /// What a function or a class is declared as.
    pub fn of_definition(definition: Node<'a>) -> Option<Self> {
        let field = match definition.kind() {
            Kind::Lambda => return None,
            Kind::Class => Field::Name,
            _ => Field::Declarator,
        };
        let mut node = definition.child(field)?;
        loop {
            if let Some(name) = Name::of(node) {
                return Self::of(name.identifier);
            }
            node = node
                .child(Field::Declarator)
                .or_else(|| node.first_child())?;
        }
    }

    /// Empty if there is none.
    pub fn name_of_function_around(node: Node<'a>) -> &'a str {
        let function = node.ancestors().find(|outer| outer.is(Kind::Function));
        function
            .and_then(Self::of_definition)
            .map_or("", Self::name)
    }

    pub fn name(self) -> &'a str {
        self.identifier.code()
    }

    /// `A` of `A::name`; empty if there is none.
    pub fn qualifier(self) -> &'a str {
        Name::of(Name::around(self.identifier)).map_or("", Name::qualifier)
    }

    pub fn is_type(self) -> bool {
        matches!(
            self.role,
            Role::Class | Role::Enum | Role::Alias | Role::TypeParameter
        )
    }

    /// The node in which its name can be used, unless it is a member or a global.
    pub fn local_scope(self) -> Option<Node<'a>> {
        if self.holder.is(Kind::RangeFor) {
            return self.holder.child(Field::Body);
        }
        let mut ancestors = self.holder.ancestors();
        if matches!(self.role, Role::Parameter | Role::TypeParameter) {
            let list = ancestors.next()?;
            if list.is(Kind::TemplateParameters) {
                return list.parent();
            }
            // The parameters of a mere declaration are in scope nowhere.
            let is_declarator = |node: &Node| {
                matches!(
                    node.kind(),
                    Kind::FunctionDeclarator | Kind::PointerDeclarator | Kind::ReferenceDeclarator
                )
            };
            let owner = ancestors.find(|node| !is_declarator(node));
            return Some(
                owner
                    .filter(|owner| owner.kind().is_function())
                    .unwrap_or(list),
            );
        }
        let scope = ancestors.find(|node| {
            let kind = node.kind();
            kind.is_loop() || matches!(kind, Kind::Block | Kind::If | Kind::Switch | Kind::Class)
        });
        scope.filter(|scope| !scope.is(Kind::Class))
    }

    /// Whether it lives and dies with one call of the function or lambda `body`.
    pub fn is_private_to(self, body: Node<'a>) -> bool {
        let is_shared =
            self.is_reference || self.pointers > 0 || self.holder.has_specifier("static");
        body.contains(self.identifier) && !is_shared
    }

    /// The class in whose body it is declared.
    pub fn class(self) -> Option<Node<'a>> {
        let mut ancestors = self.holder.ancestors();
        let scope = ancestors.find(|node| matches!(node.kind(), Kind::Class | Kind::Block));
        scope.filter(|scope| scope.is(Kind::Class))
    }

    /// Whether no other file can refer to it.
    pub fn is_internal(self) -> bool {
        let is_anonymous =
            |node: Node| node.is(Kind::Namespace) && node.child(Field::Name).is_none();
        self.holder.has_specifier("static") || self.holder.ancestors().any(is_anonymous)
    }

    pub fn is_in_namespace(self, name: &str) -> bool {
        let namespaces = self
            .holder
            .ancestors()
            .filter(|node| node.is(Kind::Namespace));
        let mut paths = namespaces.filter_map(|namespace| namespace.child(Field::Name));
        self.qualifier() == name
            || paths.any(|path| path.code().split("::").any(|part| part == name))
    }

    /// For a function, the type of its result.
    pub fn written_type(self) -> Option<Node<'a>> {
        let trailing = self
            .signature()
            .and_then(|signature| signature.child_of_kind(Kind::TrailingReturn));
        trailing.map_or_else(|| self.holder.child(Field::Type), Node::first_child)
    }

    /// An expression, or a list in brackets or braces.
    pub fn initializer(self) -> Option<Node<'a>> {
        let mut declarators = self
            .identifier
            .ancestors()
            .take_while(|node| *node != self.holder);
        let owner = declarators.find(|node| node.is(Kind::InitDeclarator));
        owner.unwrap_or(self.holder).child(Field::Value)
    }

    /// The value that `code` last assigns to it before `read`.
    pub fn last_assigned(self, read: Node<'a>, code: Node<'a>) -> Option<Node<'a>> {
        let earlier = self
            .mentions(code)
            .take_while(|mention| mention.index < read.index);
        let targets = earlier.filter(|mention| mention.field() == Field::Left);
        let assignments = targets.filter_map(|target| target.parent_if(Kind::Assignment));
        assignments
            .filter(|assignment| assignment.operator() == "=" && !assignment.contains(read))
            .last()?
            .child(Field::Right)
    }

    /// The variable that `value` initializes.
    pub fn initialized_by(value: Node<'a>) -> Option<Self> {
        let owner = value.parent()?;
        if value.field() != Field::Value
            || !matches!(owner.kind(), Kind::InitDeclarator | Kind::Declaration)
        {
            return None;
        }
        Self::of_definition(owner)
    }

    fn signature(self) -> Option<Node<'a>> {
        Name::around(self.identifier).parent_if(Kind::FunctionDeclarator)
    }

    /// The function's definition, or the lambda that the variable holds.
    pub fn definition(self) -> Option<Node<'a>> {
        if self.role == Role::Function {
            return Some(self.holder).filter(|holder| holder.child(Field::Body).is_some());
        }
        self.initializer().filter(|value| value.is(Kind::Lambda))
    }

    /// Of a function, or of the lambda that the variable holds.
    pub fn parameters(self) -> Vec<Node<'a>> {
        let signature = self
            .signature()
            .or_else(|| self.definition()?.child(Field::Declarator));
        let list = signature.and_then(|signature| signature.child(Field::Parameters));
        let parameters = list.into_iter().flat_map(Node::children);
        parameters
            .filter(|parameter| parameter.code() != "void")
            .collect()
    }

    /// The identifiers in `within` that are spelled like it, whatever they refer to.
    pub fn mentions(self, within: Node<'a>) -> impl Iterator<Item = Node<'a>> {
        let names = within
            .descendants()
            .filter(|node| node.is(Kind::Identifier));
        names.filter(move |name| name.code() == self.name() && *name != self.identifier)
    }
}
