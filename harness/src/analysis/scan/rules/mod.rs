//! The rules of the scan, one in each file.

mod address_order;
mod argument_order;
mod clock_seed;
mod unstable_sort;

pub use argument_order::{has_product, unordered_operands};

use crate::analysis::scan::effects::Effects;
use crate::analysis::scan::syntax::Node;
use crate::model::hazard::{Detail, Level};

pub const RULES: [&dyn Rule; 4] = [
    &argument_order::ArgumentOrder,
    &address_order::AddressOrder,
    &unstable_sort::UnstableSort,
    &clock_seed::ClockSeed,
];

pub trait Rule: Sync {
    /// It is asked about every node of a file, so it should decline quickly.
    fn check<'a>(&self, effects: &Effects<'a>, node: Node<'a>) -> Option<Site<'a>>;
}

pub struct Site<'a> {
    pub node: Node<'a>,
    /// What an excerpt points at.
    pub marks: Vec<Node<'a>>,
    pub level: Level,
    pub detail: Detail,
}
