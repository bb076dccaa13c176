//! Runs a replay with none of its passes, with the first, with the first two and so on, and sees
//! whether each of these prefixes shows the symptom.
//!
//! A position is a number of passes that have run.

use std::time::Instant;

use anyhow::Result;

use crate::engine::investigate::capabilities::Family;
use crate::engine::investigate::pipeline::Pass;
use crate::engine::investigate::replay::Replay;
use crate::engine::investigate::replayer::Replayer;
use crate::engine::investigate::symptom::Evidence;

/// What shows at each position. It may stop short of the last pass, but only after something has
/// shown.
pub type Observed = Vec<Option<Evidence>>;

#[derive(Clone, Copy, PartialEq)]
pub enum Until {
    /// A bisection would miss what a later pass hides.
    End,
    FirstStart,
}

pub struct Prefixes {
    /// It has the passes after `first`.
    step: Replay,
    /// The position at which the input of `step` stands.
    first: usize,
}

impl Prefixes {
    pub fn of(step: &Replay) -> Self {
        Self {
            step: step.clone(),
            first: 0,
        }
    }

    /// The prefixes that go on from `position`, where the IR is `ir`.
    pub fn resumed_at(&self, position: usize, ir: &[u8]) -> Self {
        let rest = &self.passes()[position - self.first..];
        Self {
            step: self.step.clone().with_passes(rest).reading_ir(ir),
            first: position,
        }
    }

    /// The replay that ends at `position`.
    pub fn replay(&self, position: usize) -> Replay {
        let passes = &self.passes()[..position.saturating_sub(self.first)];
        self.step.clone().with_passes(passes)
    }

    pub fn whole(&self) -> &Replay {
        &self.step
    }

    fn passes(&self) -> &[Pass] {
        &self.step.pipeline.passes
    }

    fn last(&self) -> usize {
        self.first + self.passes().len()
    }

    pub fn observe(&self, replayer: &Replayer<'_>, until: Until) -> Result<Observed> {
        let mut observed = vec![None; self.first];
        // The standard pipelines of LLVM and yosys have over a hundred passes.
        let may_be_long = self.step.pipeline.family != Family::Other;
        let result = match (may_be_long, replayer.symptom.is_failure()) {
            (false, _) => self.observe_each(replayer, &mut observed),
            (true, false) => self.observe_changes(replayer, until, &mut observed),
            (true, true) => self.observe_failure(replayer, &mut observed),
        };
        match result {
            // If the time runs out after a start was found, that start is still an answer.
            Err(error) if observed.iter().all(Option::is_none) => Err(error),
            _ => Ok(observed),
        }
    }

    fn observe_each(&self, replayer: &Replayer<'_>, observed: &mut Observed) -> Result<()> {
        for position in self.first..=self.last() {
            observed.push(replayer.observe(&self.replay(position))?);
            // No later pass runs after a failure.
            if replayer.symptom.is_failure() && observed[position].is_some() {
                break;
            }
        }
        Ok(())
    }

    /// Most passes change nothing. So the second side, which is the slower, runs once for each
    /// stretch of positions at which the first side's output is the same. It runs within a stretch
    /// only if something else shows at its end than before it.
    fn observe_changes(
        &self,
        replayer: &Replayer<'_>,
        until: Until,
        observed: &mut Observed,
    ) -> Result<()> {
        // The other half is for the smallest input.
        let half_time = Instant::now() + replayer.runner.time_left()? / 2;
        let output_at = |position| {
            let run = replayer.run_first_side(&self.replay(position))?;
            anyhow::Ok(run.map(|run| (run.exit, run.stdout, run.files)))
        };
        let kinds = |evidence: &Option<Evidence>| evidence.as_ref().map(Evidence::kinds);
        let mut output = output_at(self.first)?;
        for end in self.first..=self.last() {
            if end < self.last() {
                let next = output_at(end + 1)?;
                if next == std::mem::replace(&mut output, next.clone()) {
                    continue;
                }
            }
            let mut at_end = replayer.observe(&self.replay(end))?;
            // How two unstable runs differ is chance, and tells nothing about a pass.
            if let Some(Some(before)) = observed.last()
                && at_end.is_some()
                && replayer.symptom.is_instability()
            {
                at_end = Some(before.clone());
            }
            while observed.len() < end && observed.last().and_then(kinds) != kinds(&at_end) {
                observed.push(replayer.observe(&self.replay(observed.len()))?);
            }
            observed.resize(end + 1, at_end);
            let should_stop = until == Until::FirstStart || Instant::now() > half_time;
            if should_stop && observed.iter().any(Option::is_some) {
                break;
            }
        }
        Ok(())
    }

    /// No pass runs after a failure, so none can hide it, and a bisection will do.
    fn observe_failure(&self, replayer: &Replayer<'_>, observed: &mut Observed) -> Result<()> {
        let found = bisect(self.last(), |position| {
            replayer.observe(&self.replay(position))
        })?;
        match found {
            Some((position, evidence)) => {
                observed.resize(position, None);
                observed.push(Some(evidence));
            }
            None => observed.resize(self.last() + 1, None),
        }
        Ok(())
    }
}

/// A position up to `last` at which `observe` finds something, and that is 0 or follows one at which
/// it finds nothing. `None` if it finds nothing at `last`.
pub fn bisect<T>(
    last: usize,
    mut observe: impl FnMut(usize) -> Result<Option<T>>,
) -> Result<Option<(usize, T)>> {
    let Some(mut found) = observe(last)? else {
        return Ok(None);
    };
    let (mut low, mut high) = (0, last);
    while low < high {
        // What shows without any pass is common, and needs no search.
        let middle = if low == 0 { 0 } else { low.midpoint(high) };
        match observe(middle)? {
            Some(earlier) => (high, found) = (middle, earlier),
            None => low = middle + 1,
        }
    }
    Ok(Some((high, found)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bisection_ends_where_something_starts_to_show() {
        for (shown, expected) in [
            ("x", Some(0)),
            ("xxxx", Some(0)),
            (".xxx", Some(1)),
            (".....xx", Some(5)),
            (".x...x", Some(5)),
            (".x.", None),
        ] {
            let observe = |position| Ok(shown[position..].starts_with('x').then_some(position));
            let found = bisect(shown.len() - 1, observe).unwrap();
            assert_eq!(found, expected.zip(expected), "{shown}");
        }
    }
}
