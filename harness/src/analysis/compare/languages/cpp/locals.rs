//! A C++ function's local variables, and the scopes in which their names are looked up. What memory
//! each variable reaches decides whether two statements may change places.

use foldhash::{HashMap, HashSet};

use crate::analysis::compare::graph::{Place, Value};

/// What a variable holds, which decides what memory a use of it can reach.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    Scalar,
    Array {
        dimensions: usize,
    },
    /// A pointer or an array parameter, which may lead anywhere.
    Shared,
    /// Of a type whose operators may do anything.
    Opaque,
}

#[derive(Clone, Copy)]
pub struct Variable {
    /// The variable's identity in the dataflow graph, which does not depend on its name.
    pub value: Value,
    pub storage: Storage,
}

impl Variable {
    /// What a use of the variable accesses. `escaped` holds the variables whose address may be
    /// taken.
    pub fn place(self, escaped: &HashSet<Value>) -> Place {
        let Self { value, storage } = self;
        let escapes = escaped.contains(&value);
        match storage {
            Storage::Scalar if !escapes => Place::Variable(value),
            Storage::Scalar | Storage::Array { .. } => Place::Buffer { value, escapes },
            Storage::Shared | Storage::Opaque => Place::Shared,
        }
    }
}

#[derive(Default)]
pub struct Locals<'a> {
    /// The innermost is last.
    scopes: Vec<HashMap<&'a str, Variable>>,
    /// Names that a pragma used before any declaration. Renaming a variable that takes one would
    /// detach it from the pragma, so that counts as a change.
    pub fixed_names: HashSet<&'a str>,
}

impl<'a> Locals<'a> {
    pub fn enter_scope(&mut self) {
        self.scopes.push(HashMap::default());
    }

    pub fn leave_scope(&mut self) {
        self.scopes.pop();
    }

    pub fn declare(&mut self, name: &'a str, variable: Variable) {
        if let Some(scope) = self.scopes.last_mut() {
            scope.insert(name, variable);
        }
    }

    pub fn look_up(&self, name: &str) -> Option<Variable> {
        self.scopes
            .iter()
            .rev()
            .find_map(|scope| scope.get(name))
            .copied()
    }
}
