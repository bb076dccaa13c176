//! Finds the line of C++ that made two ops change places between two outputs, for `samebits why`.
//!
//! It compares the call stacks, recorded by gdb in the run of one output, at which each op was
//! placed, that is, inserted into a block or moved. The usual causes are two ops created in the
//! arguments of one call, and a loop over an unordered container.

use super::cpp_file::{CppFile, Loop};
use super::op_matching::Matching;
use super::project_code::{OwnFrame, ProjectCode};
use super::trace::{Frame, Placement};
use crate::analysis::diagnose::crash::bare_name;
use crate::model::record::{Mistake, SourceLine};

/// How far apart two ops may have been created, in ops, to count as a pair.
const FARTHEST_PAIR: usize = 200;

const ARGUMENTS_CAUSE: &str = "\
the ops are created in the arguments of one call. C++ leaves their order open: GCC goes
right to left on x86_64, and left to right elsewhere, as clang does everywhere.";
const ARGUMENTS_FIX: &str = "create each in a statement of its own, and pass the variables";
const LOOP_FIX: &str = "\
use SetVector or MapVector, which keep the order of insertion, or sort by a key that
is no address, with stable_sort";

pub struct Blame<'a> {
    pub code: &'a ProjectCode<'a>,
    /// Where each op is in the other output.
    pub matching: &'a Matching,
    /// Both outputs are from one program, or from two that differ only in their containers' direction.
    pub has_one_compiler: bool,
}

/// An op, and the last time that the project's own code placed it.
struct PlacedOp<'t> {
    /// Its index in printed order.
    position: usize,
    placement: &'t Placement,
}

/// The stacks of two ops that changed places, with that of the earlier op first.
type StackPair<'t> = [&'t [Frame]; 2];

impl Blame<'_> {
    /// `placements` are those of each op, in printed order. `None` if no op that differs was placed
    /// by the project's code.
    pub fn find(&self, placements: &[&[Placement]]) -> Option<SourceLine> {
        let ops = self.placed_by_project(placements);
        let pairs = self.closest_swapped_pairs(&ops);
        if pairs.is_empty() {
            return self.creation(&self.first_changed(&ops)?.placement.stack);
        }
        // Two ops with the same stack were placed by two turns of a loop.
        if let Some([stack, _]) = pairs.iter().find(|pair| fork(pair).is_none()) {
            return self.likeliest_loop(stack).or_else(|| self.creation(stack));
        }
        // One C++ compiler always evaluates arguments in the same order.
        if !self.has_one_compiler
            && let Some(source) = pairs.iter().find_map(|pair| self.argument_order(pair))
        {
            return Some(source);
        }
        // A loop below the fork holds only one of the two ops, and cannot have ordered them.
        let [stack, _] = pairs[0];
        let [below_fork, _] = fork(&pairs[0])?;
        let shared = &stack[below_fork..];
        let in_loop = if self.has_one_compiler {
            self.likeliest_loop(shared)
        } else {
            self.unordered_loop(shared)
        };
        in_loop.or_else(|| self.creation(stack))
    }

    /// In the order in which they were placed.
    fn placed_by_project<'t>(&self, placements: &[&'t [Placement]]) -> Vec<PlacedOp<'t>> {
        let is_own =
            |placement: &&Placement| self.code.own_frames(&placement.stack).next().is_some();
        let mut ops = Vec::new();
        for (position, of_op) in placements.iter().enumerate() {
            if let Some(placement) = of_op.iter().rfind(is_own) {
                ops.push(PlacedOp {
                    position,
                    placement,
                });
            }
        }
        ops.sort_by_key(|op| op.placement.time);
        ops
    }

    /// Of the pairs that changed places, those with the fewest other ops placed between them.
    fn closest_swapped_pairs<'t>(&self, ops: &[PlacedOp<'t>]) -> Vec<StackPair<'t>> {
        let mut pairs = Vec::new();
        for distance in 1..FARTHEST_PAIR {
            for (a, b) in ops.iter().zip(ops.iter().skip(distance)) {
                if self.matching.are_swapped(a.position, b.position) {
                    pairs.push([&*a.placement.stack, &*b.placement.stack]);
                }
            }
            if !pairs.is_empty() {
                break;
            }
        }
        pairs
    }

    /// The first op that the other output does not have, or else the first that it has elsewhere.
    fn first_changed<'o, 't>(&self, ops: &'o [PlacedOp<'t>]) -> Option<&'o PlacedOp<'t>> {
        let unmatched = ops
            .iter()
            .find(|op| self.matching.is_unmatched(op.position));
        unmatched.or_else(|| ops.iter().find(|op| self.matching.has_moved(op.position)))
    }

    /// Blames the order in which arguments are evaluated, if the two stacks fork within one
    /// statement.
    fn argument_order(&self, pair: &StackPair<'_>) -> Option<SourceLine> {
        let [left, right] = fork(pair)?;
        let first = self.code.own_frame(&pair[0][left])?;
        let second = &pair[1][right];
        let file = self.code.read(&first);
        let statement = file.statement(first.frame.line);
        if first.frame.file != second.file || !statement.contains(&second.line) {
            return None;
        }
        Some(SourceLine {
            line: *statement.start(),
            fix: Some(ARGUMENTS_FIX.into()),
            ..source_line(&first, &file, Mistake::Arguments, ARGUMENTS_CAUSE.into())
        })
    }

    /// For when some loop must be at fault: the one over an unordered container, or else the
    /// innermost.
    fn likeliest_loop(&self, stack: &[Frame]) -> Option<SourceLine> {
        self.unordered_loop(stack)
            .or_else(|| self.innermost_loop(stack, |_| true))
    }

    fn unordered_loop(&self, stack: &[Frame]) -> Option<SourceLine> {
        self.innermost_loop(stack, |found| found.unordered.is_some())
    }

    fn innermost_loop(&self, stack: &[Frame], is_wanted: fn(&Loop) -> bool) -> Option<SourceLine> {
        for own in self.code.own_frames(stack) {
            let file = self.code.read(&own);
            let line = own.frame.line;
            if let Some(found) = file.loops_around(line).into_iter().find(is_wanted) {
                return Some(SourceLine {
                    loop_line: Some(found.line),
                    fix: Some(LOOP_FIX.into()),
                    lines: file.excerpt(found.line..=*file.statement(line).end()),
                    ..source_line(&own, &file, Mistake::Loop, loop_cause(&found))
                });
            }
        }
        None
    }

    /// The line that created the op, for when nothing better is known.
    fn creation(&self, stack: &[Frame]) -> Option<SourceLine> {
        let mut frames = self.code.own_frames(stack);
        let innermost = frames.next()?;
        let mut cause = "the first op that differs is created here".to_owned();
        for OwnFrame { frame, file } in frames.take(2) {
            let function = bare_name(&frame.function);
            cause += &format!("\ncalled from {function} at {file}:{}", frame.line);
        }
        let file = self.code.read(&innermost);
        Some(source_line(&innermost, &file, Mistake::Created, cause))
    }
}

/// Where the stacks fork: the innermost call that both are in, as an index into each. `None` if
/// they never part.
fn fork([left, right]: &StackPair<'_>) -> Option<[usize; 2]> {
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

/// Shows the statement that `own` is at.
fn source_line(own: &OwnFrame<'_>, file: &CppFile, mistake: Mistake, cause: String) -> SourceLine {
    SourceLine {
        file: own.file.clone(),
        line: own.frame.line,
        function: bare_name(&own.frame.function),
        mistake,
        loop_line: None,
        cause,
        fix: None,
        lines: file.excerpt(file.statement(own.frame.line)),
    }
}

fn loop_cause(found: &Loop) -> String {
    let line = found.line;
    match &found.unordered {
        Some(container) => format!(
            "the ops are created in a loop whose order varies: line {line} runs over `{}`, a {},\n\
             which is ordered by address or by hash.",
            container.variable, container.template
        ),
        None => format!(
            "the ops are created in a loop whose order varies, most likely the one on line {line}.\n\
             If that runs over a list, see how the list was filled or sorted."
        ),
    }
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
