//! Tells from the stacks of two ops that changed places which line ordered them, and how.

use std::path::{Path, PathBuf};

use super::debugger::{Frame, Placement};
use super::listing::Listing;
use crate::analysis::diagnose::crash::bare_name;
use crate::base::system::files::text_of;
use crate::engine::execute::source_folders;
use crate::engine::prepare::Ready;
use crate::model::location::Location;
use crate::model::record::{Mistake, SourceLine};
use crate::project::config::Config;

/// How far apart two ops may have been created, in ops, to count as a pair.
const FARTHEST: usize = 200;

pub struct Sites<'a> {
    config: &'a Config,
    /// Each folder as it was called in the build, and as seen from the configuration.
    sources: Vec<(PathBuf, PathBuf)>,
    /// The cache may lie inside the project.
    foreign: Vec<&'a str>,
    /// For each op, as printed.
    placed: &'a [&'a [Placement]],
}

/// The innermost call that both stacks are in, if they leave it by different ways.
fn fork<'s>(left: &'s [Frame], right: &'s [Frame]) -> Option<(&'s Frame, &'s Frame)> {
    let (mut shared, mut has_forked) = (None, false);
    for (a, b) in left.iter().rev().zip(right.iter().rev()) {
        if (&a.function, a.instance) != (&b.function, b.instance)
            || (has_forked && a.call.is_some())
        {
            return shared;
        }
        shared = Some((a, b));
        has_forked |= a.call != b.call;
    }
    shared.filter(|_| has_forked)
}

impl<'a> Sites<'a> {
    pub fn new(config: &'a Config, ready: &'a Ready<'_>, placed: &'a [&'a [Placement]]) -> Self {
        let foreign = ["build", "llvm", "sysroot"]
            .into_iter()
            .filter_map(|name| ready.places.get(name));
        Self {
            config,
            sources: source_folders(config, ready),
            foreign: foreign.filter(|path| path.len() > 1).collect(),
            placed,
        }
    }

    pub fn has_debug_information(&self) -> bool {
        let mut frames = self
            .placed
            .iter()
            .copied()
            .flatten()
            .flat_map(|placement| &placement.stack);
        frames.any(|frame| frame.function == "main" && frame.file.is_some())
    }

    /// Everything is called from `main`, so that says nothing.
    fn own_file(&self, frame: &Frame) -> Option<String> {
        self.project_file(frame)
            .filter(|_| frame.function != "main")
    }

    /// Its file from the configuration, if it is the project's. MLIR's core is not, wherever it lies.
    fn project_file(&self, frame: &Frame) -> Option<String> {
        let file = frame
            .file
            .as_deref()
            .filter(|file| !self.foreign.iter().any(|folder| file.starts_with(folder)))?;
        let is_core = pattern!(
            r"/include/llvm/|/(include/mlir|mlir/lib)/(IR|Support|Pass|Rewrite|AsmParser|Parser|Tools|Transforms/Utils)/"
        );
        let seen = self
            .sources
            .iter()
            .find_map(|(built, seen)| Some(seen.join(Path::new(file).strip_prefix(built).ok()?)))?;
        (!is_core.is_match(&text_of(file))).then(|| text_of(&seen))
    }

    /// `positions` says where each op is on the other side.
    pub fn blame(&self, positions: &[Option<usize>], is_unstable: bool) -> Option<SourceLine> {
        let is_own = |placement: &&Placement| {
            placement
                .stack
                .iter()
                .any(|frame| self.own_file(frame).is_some())
        };
        let own = self
            .placed
            .iter()
            .enumerate()
            .filter_map(|(op, all)| Some((op, all.iter().rfind(is_own)?)));
        let mut own: Vec<(usize, &Placement)> = own.collect();
        own.sort_by_key(|(_, placement)| placement.time);
        let is_swapped = |a: usize, b: usize| {
            positions[a]
                .zip(positions[b])
                .is_some_and(|(x, y)| (a < b) != (x < y))
        };
        let at_distance = |distance: usize| -> Vec<(&[Frame], &[Frame])> {
            let pairs = own
                .iter()
                .zip(own.iter().skip(distance))
                .filter(|(a, b)| is_swapped(a.0, b.0));
            pairs
                .map(|(a, b)| (a.1.stack.as_slice(), b.1.stack.as_slice()))
                .collect()
        };
        let Some(swapped) = (1..FARTHEST)
            .map(at_distance)
            .find(|pairs| !pairs.is_empty())
        else {
            let has_moved = |op: usize| (0..positions.len()).any(|other| is_swapped(op, other));
            let changed = own
                .iter()
                .find(|(op, _)| positions[*op].is_none())
                .or_else(|| own.iter().find(|(op, _)| has_moved(*op)));
            return self.created(&changed?.1.stack);
        };
        // One way through the code, taken twice, is a loop. And one program always evaluates arguments alike.
        let repeated = swapped.iter().find(|(a, b)| fork(a, b).is_none());
        let in_arguments = swapped
            .iter()
            .filter(|_| repeated.is_none() && !is_unstable)
            .find_map(|(a, b)| self.arguments(fork(a, b)?));
        let (stack, other) = repeated.unwrap_or(&swapped[0]);
        // Loops below the fork belong to one of the two alone.
        let shared = fork(stack, other).map_or(0, |(at, _)| {
            stack
                .iter()
                .take_while(|frame| !std::ptr::eq(*frame, at))
                .count()
        });
        let is_sure = repeated.is_some() || is_unstable;
        in_arguments
            .or_else(|| self.in_loop(&stack[shared..], is_sure))
            .or_else(|| self.created(stack))
    }

    fn source(
        &self,
        frame: &Frame,
        mistake: Mistake,
        cause: String,
        fix: Option<&str>,
    ) -> Option<SourceLine> {
        let file = self.own_file(frame)?;
        let listing = Listing::read(self.config, &file);
        let (first, last) = listing.statement(frame.line);
        let (function, fix, lines) = (
            bare_name(&frame.function),
            fix.map(str::to_owned),
            listing.lines(first, last),
        );
        Some(SourceLine {
            file,
            line: frame.line,
            function,
            mistake,
            loop_line: None,
            cause,
            fix,
            lines,
        })
    }

    fn arguments(&self, (a, b): (&Frame, &Frame)) -> Option<SourceLine> {
        let listing = Listing::read(self.config, &self.own_file(a)?);
        let (first, last) = listing.statement(a.line);
        let cause = "the ops are created in the arguments of one call. C++ leaves their order open: GCC goes\n\
                     right to left on x86_64, and left to right elsewhere, as clang does everywhere.";
        let fix = "create each in a statement of its own, and pass the variables";
        let source = self.source(a, Mistake::Arguments, cause.into(), Some(fix))?;
        (a.file == b.file && (first..=last).contains(&b.line)).then_some(SourceLine {
            line: first,
            ..source
        })
    }

    /// The loop over a container without an order; or else, if it `is_sure` to be some loop, the innermost.
    fn in_loop(&self, stack: &[Frame], is_sure: bool) -> Option<SourceLine> {
        let own = stack
            .iter()
            .filter_map(|frame| Some((frame, Listing::read(self.config, &self.own_file(frame)?))));
        let own: Vec<(&Frame, Listing)> = own.collect();
        let loops = own.iter().flat_map(|(frame, listing)| {
            listing
                .loops_around(frame.line)
                .into_iter()
                .map(move |each| (frame, listing, each))
        });
        let (frame, listing, found) = loops
            .filter(|(.., each)| is_sure || each.container.is_some())
            .min_by_key(|(.., each)| each.container.is_none())?;
        let cause = match &found.container {
            Some((name, kind)) => format!(
                "the ops are created in a loop whose order varies: line {} runs over `{name}`, a {kind},\nwhich is ordered by address or by hash.",
                found.line
            ),
            None => {
                format!(
                    "the ops are created in a loop whose order varies, most likely the one on line {}.\nIf that runs over a list, see how the list was filled or sorted.",
                    found.line
                )
            }
        };
        let fix = "use SetVector or MapVector, which keep the order of insertion, or sort by a key that\nis no address, with stable_sort";
        let lines = listing.lines(found.line, listing.statement(frame.line).1);
        Some(SourceLine {
            loop_line: Some(found.line),
            lines,
            ..self.source(frame, Mistake::Loop, cause, Some(fix))?
        })
    }

    /// The innermost frame that is the project's own.
    pub fn place_in(&self, stack: &[Frame]) -> Option<(Location, String)> {
        let in_main = || {
            stack
                .iter()
                .find_map(|frame| Some((frame, self.project_file(frame)?)))
        };
        let (frame, file) = stack
            .iter()
            .find_map(|frame| Some((frame, self.own_file(frame)?)))
            .or_else(in_main)?;
        Some((
            Location {
                file,
                line: frame.line,
            },
            bare_name(&frame.function),
        ))
    }

    fn created(&self, stack: &[Frame]) -> Option<SourceLine> {
        let mut own = stack
            .iter()
            .filter_map(|frame| Some((frame, self.own_file(frame)?)));
        let (innermost, _) = own.next()?;
        let callers = own.take(2).map(|(frame, file)| {
            format!(
                "\ncalled from {} at {file}:{}",
                bare_name(&frame.function),
                frame.line
            )
        });
        self.source(
            innermost,
            Mistake::Created,
            format!(
                "the first op that differs is created here{}",
                callers.collect::<String>()
            ),
            None,
        )
    }
}
