//! Tells from the kinds of difference or failure that were seen after each pass where the problem
//! starts, and what later passes make of it. `samebits why` prints this account, and calls the
//! difference or failure its symptom.
//!
//! A position here is a number of passes that have run. So 0 is before the first pass, and any
//! other position is also the number of the pass that ran last.

use super::Divergence;
use crate::base::text::list;
use crate::engine::investigate::pipeline::Pass;
use crate::engine::investigate::symptom::Evidence;
use crate::model::kind::Kind;

pub struct History<'a> {
    passes: &'a [Pass],
    /// The kinds that show at each position; `None` where the symptom does not. The list stops
    /// short of the last pass after a failure, or if the time ran out.
    kinds: Vec<Option<Vec<Kind>>>,
}

impl<'a> History<'a> {
    pub fn new(passes: &'a [Pass], observed: &[Option<Evidence>]) -> Self {
        let kinds = observed
            .iter()
            .map(|evidence| evidence.as_ref().map(Evidence::kinds))
            .collect();
        Self { passes, kinds }
    }

    /// The position at which to look at the `wanted` divergence. The symptom shows there. `None` if
    /// there is no such position.
    pub fn start_of(&self, wanted: Divergence<'_>) -> Option<usize> {
        let mut showing = (0..self.kinds.len()).filter(|position| self.kinds[*position].is_some());
        let mut starts = showing
            .clone()
            .filter(|position| *position == 0 || self.kinds[position - 1].is_none());
        match wanted {
            Divergence::First => starts.next(),
            Divergence::Last => starts.next_back(),
            Divergence::AfterPass(name) => {
                // If the pass runs several times, prefer a run in which a difference starts.
                let is_named = |position: &usize| self.is_after(*position, name);
                starts.find(is_named).or_else(|| showing.find(is_named))
            }
        }
    }

    /// `wanted` is `NAME` or `NAME:NUMBER`.
    fn is_after(&self, position: usize, wanted: &str) -> bool {
        self.passes[..position].last().is_some_and(|pass| {
            pass.name == wanted || format!("{}:{position}", pass.name) == wanted
        })
    }

    /// One line for the start, and one for each later pass that changes what shows.
    pub fn describe_from(&self, start: usize) -> Vec<String> {
        let mut lines = vec![self.describe_start(start)];
        for position in start + 1..self.kinds.len() {
            let pass = self.describe_pass(position);
            let names = |kinds: &[Kind]| list(kinds.iter().map(ToString::to_string));
            match (&self.kinds[position - 1], &self.kinds[position]) {
                (Some(_), None) => lines.push(format!("{pass} hides it")),
                (None, Some(kinds)) => lines.push(format!(
                    "{pass} starts another: {}; --pass {}:{position} follows that one",
                    names(kinds),
                    self.passes[position - 1].name
                )),
                (Some(before), Some(kinds)) if before != kinds => {
                    lines.push(format!("after {pass} it is: {}", names(kinds)));
                }
                _ => {}
            }
        }
        lines
    }

    fn describe_start(&self, start: usize) -> String {
        if start > 0 {
            format!("it starts in {}", self.describe_pass(start))
        } else if self.passes.is_empty() {
            "it starts in this step, which names no pass".to_owned()
        } else {
            "it starts before any pass, in reading the input or writing the output".to_owned()
        }
    }

    fn describe_pass(&self, number: usize) -> String {
        describe_pass(self.passes, number)
    }
}

/// `number` counts from 1.
pub fn describe_pass(passes: &[Pass], number: usize) -> String {
    let pass = &passes[number - 1];
    let place = format!("pass {number} of {}", passes.len());
    match &pass.within {
        Some(pipeline) => format!("`{}` ({place}, in `{pipeline}`)", pass.name),
        None => format!("`{}` ({place})", pass.text),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::investigate::pipeline;

    /// `shown` has a letter for each position: `o` is op-order, `s` structure, `.` nothing.
    fn history<'a>(passes: &'a [Pass], shown: &str) -> History<'a> {
        let kinds = shown.chars().map(|letter| match letter {
            'o' => Some(vec![Kind::OpOrder]),
            's' => Some(vec![Kind::Structure]),
            _ => None,
        });
        History {
            passes,
            kinds: kinds.collect(),
        }
    }

    #[test]
    fn the_wanted_start_is_chosen() {
        let passes = pipeline::parse("a,b,c,b").unwrap();
        for (shown, wanted, expected) in [
            (".....", Divergence::First, None),
            ("ooooo", Divergence::Last, Some(0)),
            (".oo.o", Divergence::First, Some(1)),
            (".oo.o", Divergence::Last, Some(4)),
            (".oo.o", Divergence::AfterPass("b"), Some(4)),
            (".oo.o", Divergence::AfterPass("b:2"), Some(2)),
            (".oo.o", Divergence::AfterPass("c"), None),
        ] {
            assert_eq!(
                history(&passes, shown).start_of(wanted),
                expected,
                "{shown}"
            );
        }
    }

    #[test]
    fn each_pass_that_changes_what_shows_gets_a_line() {
        let mut passes = pipeline::parse("a{x=1},b,c,d{y=2},e").unwrap();
        passes[3].within = Some("lower".into());
        assert_eq!(
            history(&passes, ".oos.o").describe_from(1),
            [
                "it starts in `a{x=1}` (pass 1 of 5)",
                "after `c` (pass 3 of 5) it is: structure",
                "`d` (pass 4 of 5, in `lower`) hides it",
                "`e` (pass 5 of 5) starts another: op-order; --pass e:5 follows that one",
            ]
        );
    }
}
