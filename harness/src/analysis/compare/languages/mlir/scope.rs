//! The names of values and blocks that one MLIR region defines.

use foldhash::HashMap;

use crate::analysis::compare::graph::Value;

/// A number that skips more than this many is kept like a name.
const WIDEST_GAP: usize = 16;

/// A region's values can be used before their definition.
#[derive(Default)]
pub struct Scope<'a> {
    /// Most values are numbered in order, from `first_number` on. A list finds them several times
    /// faster than a map.
    numbered: Vec<Option<Binding>>,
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
            let next_number = self.first_number + self.numbered.len();
            if (next_number..next_number + WIDEST_GAP).contains(&number) {
                self.numbered.resize(number - self.first_number, None);
                self.numbered.push(Some(binding));
                return Some(());
            }
        }
        self.named.insert(name, binding);
        Some(())
    }

    pub fn get(&self, name: &str) -> Option<Binding> {
        number_of(name)
            .and_then(|number| *self.numbered.get(number.checked_sub(self.first_number)?)?)
            .or_else(|| self.named.get(name).copied())
    }
}

/// `%07` is not the value that `%7` is.
fn number_of(name: &str) -> Option<usize> {
    match name.as_bytes() {
        [_, b'0'] => Some(0),
        // Nine digits cannot overflow.
        [_, digits @ ..] if matches!(digits, [b'1'..=b'9', ..]) && digits.len() <= 9 => {
            digits.iter().try_fold(0, |number, digit| {
                digit
                    .is_ascii_digit()
                    .then(|| number * 10 + usize::from(digit - b'0'))
            })
        }
        _ => None,
    }
}
