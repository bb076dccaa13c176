//! The names of values and blocks that one MLIR region defines.

use foldhash::HashMap;

use crate::analysis::compare::graph::Value;

/// A region's values can be used before their definition.
#[derive(Default)]
pub struct Scope<'a> {
    /// Most values are numbered in order, from `first_number` on. A list finds them several times
    /// faster than a map.
    numbered: Vec<Binding>,
    first_number: usize,
    named: HashMap<&'a str, Binding>,
    /// Each label's position in the region.
    pub blocks: HashMap<&'a str, usize>,
}

/// The values that one name stands for: several, in the case of `%name:2`.
#[derive(Clone, Copy)]
pub struct Binding {
    pub first: Value,
    pub count: u32,
}

impl<'a> Scope<'a> {
    /// `None` if the scope has that name already.
    pub fn define(&mut self, name: &'a str, binding: Binding) -> Option<()> {
        if self.get(name).is_some() {
            return None;
        }
        if let Some(number) = number_of(name) {
            if self.numbered.is_empty() {
                self.first_number = number;
            }
            if number.checked_sub(self.first_number) == Some(self.numbered.len()) {
                self.numbered.push(binding);
                return Some(());
            }
        }
        self.named.insert(name, binding);
        Some(())
    }

    pub fn get(&self, name: &str) -> Option<Binding> {
        number_of(name)
            .and_then(|number| self.numbered.get(number.checked_sub(self.first_number)?))
            .or_else(|| self.named.get(name))
            .copied()
    }
}

/// `%07` is not the value that `%7` is.
fn number_of(name: &str) -> Option<usize> {
    match name.as_bytes() {
        [_, b'0'] | [_, b'1'..=b'9', ..] => name[1..].parse().ok(),
        _ => None,
    }
}
