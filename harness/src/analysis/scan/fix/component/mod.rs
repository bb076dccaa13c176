//! Collects the declarations whose types must change together with a container's: those that it is
//! passed to, returned as or assigned to, and all that share an alias with it.

mod functions;
mod members;
mod values;

use super::methods;
use crate::analysis::scan::index::{Declaration, Index, Role, Use};
use crate::analysis::scan::library;
use crate::analysis::scan::syntax::{Call, Field, Kind, Name, Node};
use crate::model::hazard::{Edit, Refusal};

/// A larger change is for a person to make.
const MOST_DECLARATIONS: usize = 100;

pub struct Component<'i, 'a> {
    index: &'i Index<'a>,
    /// Variables, parameters, members, aliases, and functions that return the container.
    declarations: Vec<Declaration<'a>>,
    /// The types that name the container's template.
    pub spellings: Vec<Node<'a>>,
    /// The container at each of its methods, subscripts and loops.
    pub uses: Vec<Node<'a>>,
    /// Of methods that the ordered container spells otherwise.
    pub edits: Vec<Edit>,
}

pub fn refuse(code: Node<'_>) -> Refusal {
    Refusal::Use {
        code: code.quoted(),
        at: code.location(),
    }
}

impl<'i, 'a> Component<'i, 'a> {
    pub fn of(index: &'i Index<'a>, container: Node<'a>) -> Result<Self, Refusal> {
        let mut this = Self {
            index,
            declarations: Vec::new(),
            spellings: Vec::new(),
            uses: Vec::new(),
            edits: Vec::new(),
        };
        this.add_source(container)?;
        let mut done = 0;
        while let Some(declaration) = this.declarations.get(done).copied() {
            if done == MOST_DECLARATIONS {
                return Err(refuse(declaration.identifier));
            }
            this.visit(declaration)?;
            done += 1;
        }
        Ok(this)
    }

    fn add(&mut self, declaration: Declaration<'a>) {
        if !self.declarations.contains(&declaration) {
            self.declarations.push(declaration);
        }
    }

    fn add_type(&mut self, written: Node<'a>) -> Result<(), Refusal> {
        let written = if written.is(Kind::TypeDescriptor) {
            written.child(Field::Type).unwrap_or(written)
        } else {
            written
        };
        let name = Name::of(written).ok_or_else(|| refuse(written))?;
        if library::arrangement(name.text()).is_some() && name.template_arguments.is_some() {
            if !self.spellings.contains(&written) {
                self.spellings.push(written);
            }
            return Ok(());
        }
        match self.index.declaration_of_type(name) {
            Some(alias) if alias.role == Role::Alias => self.add(alias),
            None if library::aliased_type(name).is_some() => {
                return Err(Refusal::DeclaredByLibrary);
            }
            _ => return Err(refuse(written)),
        }
        Ok(())
    }

    fn visit(&mut self, declaration: Declaration<'a>) -> Result<(), Refusal> {
        let written = declaration
            .written_type()
            .ok_or_else(|| refuse(declaration.identifier))?;
        if declaration.holder.is(Kind::RangeFor)
            || declaration.is_array
            || declaration.identifier.parent_if(Kind::Bindings).is_some()
        {
            return Err(refuse(
                declaration
                    .holder
                    .child(Field::Right)
                    .unwrap_or(declaration.holder),
            ));
        }
        if !written.is(Kind::Auto) {
            self.add_type(written)?;
        }
        // `Set a, b;` has one type for both.
        let siblings = declaration
            .holder
            .children()
            .filter(|child| child.field() == Field::Declarator);
        for sibling in siblings.filter_map(declared_by) {
            self.add(sibling);
        }
        if let Some(value) = declaration.initializer() {
            self.add_source(value)?;
        }
        match declaration.role {
            Role::Parameter => self.visit_parameter(declaration.holder)?,
            Role::Member => members::check(self.index, declaration)?,
            Role::Function => {
                for other in self.signatures(declaration)? {
                    self.add(other);
                }
                for value in declaration
                    .definition()
                    .into_iter()
                    .flat_map(Node::returned)
                {
                    self.add_source(value)?;
                }
            }
            _ => {}
        }
        for mention in self.mentions(declaration)? {
            match declaration.role {
                Role::Alias => self.visit_alias_use(mention)?,
                Role::Function => self.visit_use(call_by(mention)?.node)?,
                _ => self.visit_use(mention)?,
            }
        }
        Ok(())
    }

    fn visit_alias_use(&mut self, written: Node<'a>) -> Result<(), Refusal> {
        let holder = written.parent().ok_or_else(|| refuse(written))?;
        let holder = if holder.is(Kind::TypeDescriptor) {
            holder.parent().unwrap_or(holder)
        } else {
            holder
        };
        match holder.kind() {
            Kind::Qualified
                if matches!(
                    holder.child(Field::Name).map(Node::code),
                    Some("iterator" | "const_iterator")
                ) => {}
            Kind::Call | Kind::BracedValue => self.visit_use(holder)?,
            Kind::Alias => self.add(
                holder
                    .child(Field::Name)
                    .and_then(Declaration::of)
                    .ok_or_else(|| refuse(holder))?,
            ),
            kind if kind.is_parameter() => self.visit_parameter(holder)?,
            _ => self.add(
                holder
                    .child(Field::Declarator)
                    .and_then(declared_by)
                    .ok_or_else(|| refuse(holder))?,
            ),
        }
        Ok(())
    }

    /// `container` is an expression whose type changes.
    fn visit_use(&mut self, container: Node<'a>) -> Result<(), Refusal> {
        let parent = container.parent().ok_or_else(|| refuse(container))?;
        let value = if parent.is(Kind::Arguments) && parent.field() == Field::Value {
            parent
        } else {
            container
        };
        if let Some(variable) = Declaration::initialized_by(value) {
            self.add(variable);
            return Ok(());
        }
        if let Some(edits) = methods::adapt(self.index, container)? {
            self.edits.extend(edits);
            self.uses.push(container);
            return Ok(());
        }
        match (parent.kind(), Call::given(container)) {
            (Kind::Parenthesized | Kind::Pointer, _) => self.visit_use(parent),
            (Kind::Assignment, _) if parent.operator() == "=" => {
                parent.children().try_for_each(|side| self.add_source(side))
            }
            (Kind::MemberInitializer, _) => {
                self.add_construction(parent.children().nth(1).unwrap_or(parent))
            }
            (Kind::Return, _) => {
                let function = container
                    .function()
                    .filter(|function| function.is(Kind::Function));
                self.add(
                    function
                        .and_then(Declaration::of_definition)
                        .ok_or_else(|| refuse(parent))?,
                );
                Ok(())
            }
            (_, Some(call)) if call.name() == "move" => self.visit_use(call.node),
            (_, Some(call)) => {
                let callees = self.index.callees(call);
                if callees.is_empty() {
                    return Err(refuse(call.node));
                }
                for callee in callees {
                    self.visit_parameter(
                        *callee
                            .parameters()
                            .get(container.position())
                            .ok_or_else(|| refuse(call.node))?,
                    )?;
                }
                Ok(())
            }
            _ if container.is_discarded() => Ok(()),
            // A lambda's capture.
            (Kind::Other, _) if parent.parent_if(Kind::Lambda).is_some() => Ok(()),
            _ => Err(refuse(parent)),
        }
    }

    /// Each expression or type that refers to `declaration`. Any doubtful use of its name is an error.
    fn mentions(&self, declaration: Declaration<'a>) -> Result<Vec<Node<'a>>, Refusal> {
        let mut mentions = Vec::new();
        for found in self.index.uses(declaration) {
            match found {
                Use::Certain(mention) => mentions.push(mention),
                Use::Doubtful(mention) => return Err(refuse(mention)),
                Use::Hidden(source, offset) => {
                    methods::check_hidden(source, offset, declaration.name())?
                }
            }
        }
        Ok(mentions)
    }
}

fn declared_by(declarator: Node<'_>) -> Option<Declaration<'_>> {
    declarator
        .descendants()
        .find(|node| node.is(Kind::Identifier) && node.field() != Field::Scope)
        .and_then(Declaration::of)
}

fn call_by(callee: Node<'_>) -> Result<Call<'_>, Refusal> {
    Call::by(callee).ok_or_else(|| refuse(callee))
}
