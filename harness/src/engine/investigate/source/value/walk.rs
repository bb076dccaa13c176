//! Follows a value up a stack for as long as it arrives in an argument that differs between the two
//! targets, and then down into the helper that returns it, if there is just one.

use super::Sighting;
use crate::analysis::scan::{Part, Scanner, Slice};
use crate::engine::investigate::source::Answer;
use crate::engine::investigate::source::project_code::ProjectCode;
use crate::engine::investigate::source::trace::Frame;
use crate::model::location::Location;
use crate::model::record::{Candidate, Mistake};

/// The helpers that a value is followed into, one inside the other.
const DEEPEST_HELPER: usize = 4;

pub enum End {
    Found(Answer),
    /// It cannot go on without both targets' stacks, with these files compiled for the debugger.
    Needs(Vec<String>),
}

/// The files whose functions are sure to be on a stack. The optimiser drops the frame of a function
/// that ends in a call.
#[derive(Clone, Copy)]
pub enum WholeFrames<'w> {
    Of(&'w [String]),
    /// Nothing better can be had.
    Assumed,
}

pub struct Walk<'w, 'a> {
    code: &'w ProjectCode<'a>,
    ours: &'w Sighting,
    theirs: Option<&'w Sighting>,
    whole_frames: WholeFrames<'w>,
    /// Such as "`width` is 1 on one target and 2 on the other", for the last argument that differed.
    evidence: Option<String>,
}

impl<'w, 'a> Walk<'w, 'a> {
    pub fn new(
        code: &'w ProjectCode<'a>,
        ours: &'w Sighting,
        theirs: Option<&'w Sighting>,
        whole_frames: WholeFrames<'w>,
    ) -> Self {
        Self {
            code,
            ours,
            theirs,
            whole_frames,
            evidence: None,
        }
    }

    pub fn run(mut self) -> End {
        let Some(scan) = self.code.scan() else {
            return unproved("the project's sources could not be read");
        };
        let scanner = Scanner::new(&scan.files());
        let slice_at = |place: &Location, part: &Part| {
            scanner.slice(scan.file(&place.file)?, place.line, part)
        };
        let stack = &self.ours.stack;
        let Some(start) = stack
            .iter()
            .position(|frame| self.code.own_frame_or_main(frame).is_some())
        else {
            return unproved("the project's code was not seen to put the value there");
        };
        if !self.ours.is_direct {
            return unproved(
                "the value shows inside a library's code, or when a buffer is written out",
            );
        }
        let mut part = Part::Whole;
        for frame in &stack[start..] {
            let Some(own) = self.code.own_frame_or_main(frame) else {
                return unproved("the value comes from a library, which calls the project's code");
            };
            let whole = slice_at(&own.place(), &Part::Whole).unwrap_or_default();
            let needs =
                || End::Needs([&whole.called_files[..], std::slice::from_ref(&own.file)].concat());
            let may_hide_frames = match self.whole_frames {
                WholeFrames::Of(files) => {
                    whole.called_files.iter().any(|file| !files.contains(file))
                }
                WholeFrames::Assumed => false,
            };
            let slice = match (slice_at(&own.place(), &part), &part) {
                (None, _) | (_, Part::Whole) if may_hide_frames => return needs(),
                (None, _) => {
                    return unproved("the statement that passes the value on was not understood");
                }
                (Some(slice), _) => slice,
            };
            let Some(differing) = self.differing_parameter(frame, &slice) else {
                return needs();
            };
            let Some(position) = differing else {
                return End::Found(self.conclude(own.file, slice, slice_at));
            };
            part = Part::Argument {
                callee: slice.function,
                position,
            };
        }
        unproved("the value comes from outside the program")
    }

    /// The position of a parameter in `slice` that differs, if any does. `None` if that is not known.
    fn differing_parameter(&mut self, frame: &Frame, slice: &Slice) -> Option<Option<usize>> {
        if slice.parameters.is_empty() {
            return Some(None);
        }
        let is_same_call =
            |other: &&Frame| other.function == frame.function && other.line == frame.line;
        let other = self.theirs?.stack.iter().find(is_same_call)?;
        let mut are_all_known = true;
        for (position, name) in &slice.parameters {
            match (frame.arguments.get(name), other.arguments.get(name)) {
                (Some(ours), Some(theirs)) if ours != theirs => {
                    let function = &slice.function;
                    self.evidence = Some(format!(
                        "It reaches `{function}` as `{name}`: {ours} on one target, and {theirs} on the other."
                    ));
                    return Some(Some(*position));
                }
                (Some(_), Some(_)) => {}
                _ => are_all_known = false,
            }
        }
        are_all_known.then_some(None)
    }

    /// `slice` is of a function in `file` whose arguments are the same on both targets.
    fn conclude(
        &self,
        mut file: String,
        mut slice: Slice,
        slice_at: impl Fn(&Location, &Part) -> Option<Slice>,
    ) -> Answer {
        if self.evidence.is_none() && !self.ours.rivals.is_empty() {
            return Answer::unproved(
                "the value may be in an attribute that is set later",
                Vec::new(),
            );
        }
        for _ in 0..DEEPEST_HELPER {
            let ([(_, helper)], None, None) = (&slice.helpers[..], slice.computed_at, &slice.state)
            else {
                break;
            };
            let Some(inner) = slice_at(helper, &Part::Result) else {
                break;
            };
            (file, slice) = (helper.file.clone(), inner);
        }
        let computed = slice.computed_at.map(|line| Location { file, line });
        let reason = match (&slice.state, &slice.helpers[..], &computed) {
            (Some(state), ..) => {
                format!("the value may come from `{state}`, which other code sets")
            }
            (None, [_, ..], _) => "the value may come from one of several functions".to_owned(),
            (None, [], None) => format!(
                "`{}` only passes on what a library gives it",
                slice.function
            ),
            (None, [], Some(place)) => {
                let mut cause = "the value that differs is computed here, and no argument that it is made from differs.".to_owned();
                cause.extend(self.evidence.iter().map(|evidence| format!("\n{evidence}")));
                return Answer::proved(self.code.source_line(
                    place,
                    &slice.function,
                    Mistake::Value,
                    cause,
                ));
            }
        };
        let mut candidates = Vec::from_iter(computed.map(|place| Candidate {
            place,
            function: slice.function,
            reason: "computes a part of the value".into(),
        }));
        candidates.extend(
            slice
                .helpers
                .into_iter()
                .map(|(function, place)| Candidate {
                    place,
                    function,
                    reason: "returns a part of the value".into(),
                }),
        );
        Answer::unproved(reason, candidates)
    }
}

fn unproved(reason: &str) -> End {
    End::Found(Answer::unproved(reason, Vec::new()))
}
