//! Finds two ops that changed places between two outputs, and compares the stacks at which each was
//! placed, that is, inserted into a block or moved.

use super::printed_ops::PrintedOps;
use super::project_code::ProjectCode;
use super::trace::{Event, Frame};

/// How far apart two ops may have been placed, in ops, to count as a pair.
const FARTHEST_PAIR: usize = 200;

/// The stacks of the two ops, with that of the earlier first.
pub struct Swap<'t>([&'t [Frame]; 2]);

impl<'t> Swap<'t> {
    /// The innermost function that both stacks are in, as each has it. `None` if they are the same,
    /// as for two turns of a loop.
    pub fn fork(&self) -> Option<[&'t Frame; 2]> {
        let [left, right] = fork(&self.0)?;
        Some([&self.0[0][left], &self.0[1][right]])
    }

    /// A loop below the fork holds only one of the two ops, and cannot have ordered them.
    pub fn shared_stack(&self) -> &'t [Frame] {
        &self.0[0][fork(&self.0).map_or(0, |[left, _]| left)..]
    }
}

/// Of the swapped ops that the project's code placed, those with the fewest others placed between them.
pub fn closest<'t>(ops: &PrintedOps<'t>, code: &ProjectCode<'_>) -> Vec<Swap<'t>> {
    let is_own = |event: &&Event| code.own_frames(&event.stack).next().is_some();
    let mut placed: Vec<(usize, &Event)> = Vec::new();
    for (position, history) in ops.histories.iter().enumerate() {
        placed.extend(history.iter().rfind(is_own).map(|event| (position, event)));
    }
    placed.sort_by_key(|(_, event)| event.time);

    let mut swaps = Vec::new();
    for distance in 1..FARTHEST_PAIR {
        for ((a, earlier), (b, later)) in placed.iter().zip(placed.iter().skip(distance)) {
            if ops.matching.are_swapped(*a, *b) {
                swaps.push(Swap([&earlier.stack, &later.stack]));
            }
        }
        if !swaps.is_empty() {
            break;
        }
    }
    swaps
}

/// Where the stacks fork: the innermost call that both are in, as an index into each. `None` if
/// they never part.
fn fork([left, right]: &[&[Frame]; 2]) -> Option<[usize; 2]> {
    let mut shared = None;
    let mut has_forked = false;
    let from_outside = left
        .iter()
        .enumerate()
        .rev()
        .zip(right.iter().enumerate().rev());
    for ((left_index, a), (right_index, b)) in from_outside {
        let is_same_function = a.function == b.function && a.instance == b.instance;
        // A return address belongs to a real frame and the calls inlined into it. So the fork may
        // still lie in one of those, but not in the next real call.
        let is_inlined = a.return_address.is_none();
        if !is_same_function || (has_forked && !is_inlined) {
            return shared;
        }
        shared = Some([left_index, right_index]);
        has_forked |= a.return_address != b.return_address;
    }
    if has_forked { shared } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// From the outside in: `f@1` is a frame of `f` that goes on at address 1, and `g` is inlined.
    fn stack(frames: &str) -> Vec<Frame> {
        let frame = |text: &str| Frame {
            function: text[..1].to_owned(),
            file: None,
            line: 0,
            instance: 0,
            arguments: Default::default(),
            return_address: text.get(2..).map(|address| address.parse().unwrap()),
        };
        frames.split(' ').rev().map(frame).collect()
    }

    #[test]
    fn stacks_fork_in_the_last_function_that_they_share() {
        for (left, right, expected) in [
            ("m@1 f@2 c@9", "m@1 f@2 c@9", None),
            ("m@1 f@2 c@9", "m@1 f@3 c@9", Some("f")),
            ("m@1 f@2 g c@9", "m@1 f@3 g c@9", Some("g")),
            ("m@1 f@2 g c@9", "m@1 f@3 c@9", Some("f")),
            ("m@1 f@2 a@5", "m@1 f@2 b@6 c@9", Some("f")),
            ("m@1 f@2", "m@1 f@3", Some("f")),
        ] {
            let pair = [stack(left), stack(right)];
            let functions = fork(&[&pair[0], &pair[1]])
                .map(|[a, b]| [&*pair[0][a].function, &*pair[1][b].function]);
            assert_eq!(
                functions,
                expected.map(|name| [name; 2]),
                "{left} | {right}"
            );
        }
    }
}
