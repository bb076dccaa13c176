//! A C++ function's local variables: the scopes in which their names are looked up, which names cannot
//! change, and which variables can be reached without their name.

use foldhash::{HashMap, HashSet};

use super::declaration::Element;
use crate::analysis::compare::graph::Place;

/// An index into [`Locals::variables`].
pub type VariableId = u32;

#[derive(Clone, Copy)]
pub struct Variable<'a> {
    pub name: &'a str,
    pub dimensions: usize,
    pub element: Element,
    pub is_integer: bool,
    /// Its address may have been taken.
    pub escapes: bool,
    /// False if no declaration of that name is in scope, but only code that may hold one.
    pub is_declared: bool,
}

/// What a token has to do with a variable.
#[derive(Clone, Copy)]
pub enum Mention {
    Declares(VariableId),
    Uses(VariableId),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ScopeKind {
    Block,
    /// The body of a function or a loop, which may not declare again what the head does.
    Body,
}

#[derive(Default)]
pub struct Locals<'a> {
    pub variables: Vec<Variable<'a>>,
    /// By the position of the token.
    pub mentions: HashMap<usize, Mention>,
    /// Every variable that has one of these names keeps it.
    pub fixed_names: HashSet<&'a str>,
    /// The innermost is last.
    scopes: Vec<(ScopeKind, HashMap<&'a str, VariableId>)>,
}

impl<'a> Locals<'a> {
    pub fn enter_scope(&mut self, kind: ScopeKind) {
        self.scopes.push((kind, HashMap::default()));
    }

    pub fn leave_scope(&mut self) {
        self.scopes.pop();
    }

    pub fn declare(&mut self, variable: Variable<'a>) -> VariableId {
        let id = self.variables.len() as VariableId;
        self.variables.push(variable);
        // A clash does not compile, so no renaming may lead to one.
        let clashes_with_head = matches!(
            &self.scopes[..],
            [.., (_, head), (ScopeKind::Body, _)] if head.contains_key(variable.name)
        );
        if let Some((_, innermost)) = self.scopes.last_mut()
            && (innermost.insert(variable.name, id).is_some() || clashes_with_head)
        {
            self.fixed_names.insert(variable.name);
        }
        id
    }

    pub fn look_up(&self, name: &str) -> Option<VariableId> {
        self.scopes
            .iter()
            .rev()
            .find_map(|(_, scope)| scope.get(name))
            .copied()
    }

    /// The variable that the token at `position` uses.
    pub fn used_at(&self, position: usize) -> Option<VariableId> {
        match self.mentions.get(&position)? {
            Mention::Uses(id) => Some(*id),
            Mention::Declares(_) => None,
        }
    }

    pub fn variable(&self, id: VariableId) -> Variable<'a> {
        self.variables[id as usize]
    }

    pub fn escape(&mut self, id: VariableId) {
        self.variables[id as usize].escapes = true;
    }

    /// For a name in code that is not understood, which may keep the variable's address.
    pub fn fix(&mut self, name: &'a str) {
        self.fixed_names.insert(name);
        if let Some(id) = self.look_up(name) {
            self.escape(id);
        }
    }

    /// For a name that such code may have declared, as anything at all.
    pub fn shadow(&mut self, name: &'a str) {
        self.fix(name);
        self.declare(Variable {
            name,
            dimensions: 0,
            element: Element::Opaque,
            is_integer: false,
            escapes: true,
            is_declared: self
                .look_up(name)
                .is_some_and(|id| self.variable(id).is_declared),
        });
    }

    /// What an access to the variable reaches. It is final only once the whole function has been read.
    pub fn place_of(&self, id: VariableId) -> Place {
        match self.variable(id) {
            Variable {
                dimensions: 0,
                escapes: false,
                ..
            } => Place::Variable(id),
            Variable { escapes, .. } => Place::Buffer {
                number: id,
                escapes,
            },
        }
    }
}
