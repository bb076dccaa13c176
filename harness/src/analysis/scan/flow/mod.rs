//! Follows the elements of a container from where it is iterated, to see whether their order can
//! reach the output.
//!
//! `range` follows a range into the code that takes it. `body` judges the code that runs for each
//! element, with `placement`, `erasing`, `appending`, `printing` and `picking`. `sequence`, `holder` and `calls` follow a variable that
//! keeps the order.

mod appending;
mod body;
mod calls;
mod container;
mod each;
mod erasing;
mod holder;
mod iteration;
mod picking;
mod placement;
mod printing;
mod range;
mod sequence;
mod sort;

pub use container::Unordered;
use container::forwarded_by;
use holder::Holder;
pub use iteration::is_iterated;
pub use sort::{Order, Sort, is_measure};

use foldhash::HashMap;

use crate::analysis::scan::effects::Effects;
use crate::analysis::scan::index::Index;
use crate::analysis::scan::syntax::Node;
use crate::model::hazard::{Action, Consequence, Level};

/// The sequences that one iteration is followed through, one after the other.
const LONGEST_CHAIN: usize = 5;
/// The same, in all of its branches.
const MOST_FOLLOWED: usize = 48;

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

    fn ends_in_output(self) -> bool {
        matches!(
            self.outcome,
            Action::Creates | Action::Prints | Action::Moves | Action::Reports
        )
    }

    /// Whether the trail ends at code that could not be followed.
    fn is_lost(self) -> bool {
        self.level == Level::Possible
            && matches!(
                self.outcome,
                Action::PassesOn | Action::Appends | Action::Returns
            )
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
            reach.ends_in_output(),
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
    /// Where the order of each leads. One that is still being followed has `None`, which ends circles.
    followed: HashMap<Holder<'a>, Option<Reach<'a>>>,
    chain_length: usize,
}

impl<'e, 'a> Flow<'e, 'a> {
    fn new(effects: &'e Effects<'a>) -> Self {
        Self {
            effects,
            index: &effects.index,
            followed: HashMap::default(),
            chain_length: 0,
        }
    }

    /// Asks `judge` where the order of `holder` leads, once.
    fn follow(
        &mut self,
        holder: Holder<'a>,
        judge: impl FnOnce(&mut Self) -> Option<Reach<'a>>,
    ) -> Option<Reach<'a>> {
        if let Some(known) = self.followed.get(&holder) {
            return *known;
        }
        if self.chain_length == LONGEST_CHAIN || self.followed.len() == MOST_FOLLOWED {
            let name = holder.variable.identifier;
            return Some(Reach::new(Level::Possible, Action::Appends, name));
        }
        self.followed.insert(holder, None);
        self.chain_length += 1;
        let reach = judge(self);
        self.chain_length -= 1;
        self.followed.insert(holder, reach);
        reach
    }
}

/// Where the order of `container` can show, from the place at which it is iterated.
pub fn reach_of<'a>(effects: &Effects<'a>, container: Node<'a>) -> Option<Reach<'a>> {
    Flow::new(effects).of_range(container)
}

/// The level at which the order that `sort` gives to `sequence` can show.
pub fn level_after_sort<'a>(effects: &Effects<'a>, sequence: Node<'a>, sort: Node<'a>) -> Level {
    let Some(local) = effects
        .index
        .variable(sequence)
        .filter(|variable| sequence::is_local(*variable, sort))
    else {
        return Level::Likely;
    };
    Flow::new(effects)
        .of_later_uses(Holder::sequence(local), sort)
        .map_or(Level::Possible, |reach| reach.level)
}
