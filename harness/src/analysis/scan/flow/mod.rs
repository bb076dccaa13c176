//! Follows the elements of a container from where it is iterated, to see whether their order can
//! reach the output.
//!
//! `range` follows a range into the code that takes it. `body` judges the code that runs for each
//! element, with `placement`, `printing` and `picking`. `sequence` and `calls` follow a variable that
//! keeps the order.

mod body;
mod calls;
mod container;
mod each;
mod iteration;
mod picking;
mod placement;
mod printing;
mod range;
mod sequence;
mod sort;

pub use container::Unordered;
use container::forwarded_by;
pub use iteration::is_iterated;
pub use sort::{Order, Sort, is_measure};

use crate::analysis::scan::effects::Effects;
use crate::analysis::scan::index::{Declaration, Index};
use crate::analysis::scan::syntax::Node;
use crate::model::hazard::{Action, Consequence, Level};

/// The sequences that one iteration is followed through.
const MOST_FOLLOWED: usize = 8;

/// How the order can show. Where a function returns none, the order is harmless.
#[derive(Clone, Copy)]
pub struct Reach<'a> {
    pub level: Level,
    pub action: Action,
    /// What is done in the end, after any sequences in between.
    outcome: Action,
    /// The name of the function or the variable.
    pub name: Node<'a>,
    /// In the code that was followed.
    pub at: Node<'a>,
}

impl<'a> Reach<'a> {
    fn new(level: Level, action: Action, name: Node<'a>) -> Self {
        Self {
            level,
            action,
            outcome: action,
            name,
            at: name,
        }
    }

    /// The same outcome, seen from the earlier code that leads to it.
    fn by_way_of(self, action: Action, name: Node<'a>, at: Node<'a>) -> Self {
        Self {
            action,
            name,
            at,
            ..self
        }
    }

    fn at_most(mut self, level: Level) -> Self {
        self.level = self.level.min(level);
        self
    }

    pub fn consequence(self) -> Consequence {
        Consequence {
            action: self.action,
            name: self.name.quoted(),
            line: self.at.line(),
        }
    }
}

/// The first of the highest level. An erasure says the least, so it is named last.
fn worst<'a>(reaches: impl IntoIterator<Item = Reach<'a>>) -> Option<Reach<'a>> {
    let rank = |reach: &Reach| {
        (
            reach.level,
            !matches!(reach.action, Action::Erases | Action::PassesOn),
        )
    };
    reaches.into_iter().reduce(|best, next| {
        if rank(&next) > rank(&best) {
            next
        } else {
            best
        }
    })
}

pub struct Flow<'e, 'a> {
    effects: &'e Effects<'a>,
    index: &'e Index<'a>,
    /// The variables that were found to keep the order.
    followed: Vec<Declaration<'a>>,
}

impl<'a> Flow<'_, 'a> {
    /// Notes that `variable` keeps the order. Returns false if too many have been followed.
    fn follow(&mut self, variable: Declaration<'a>) -> bool {
        self.followed.push(variable);
        self.followed.len() <= MOST_FOLLOWED
    }
}

/// Where the order of `container` can show, from the place at which it is iterated.
pub fn reach_of<'a>(effects: &Effects<'a>, container: Node<'a>) -> Option<Reach<'a>> {
    let mut flow = Flow {
        effects,
        index: &effects.index,
        followed: Vec::new(),
    };
    flow.of_range(container)
}

/// The level at which the order that `sort` gives to `sequence` can show.
pub fn level_after_sort<'a>(effects: &Effects<'a>, sequence: Node<'a>, sort: Node<'a>) -> Level {
    let index = &effects.index;
    let Some(local) = index
        .variable(sequence)
        .filter(|variable| sequence::is_local(*variable, sort))
    else {
        return Level::Likely;
    };
    let mut flow = Flow {
        effects,
        index,
        followed: vec![local],
    };
    flow.of_later_uses(local, sort)
        .map_or(Level::Possible, |reach| reach.level)
}
