//! Tells which frames of a stack are in the project's own code, and in which of its files, so that
//! `samebits why` blames a line that the user can change, and not one of MLIR or the C++ library.

use std::num::NonZero;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::OnceLock;

use anyhow::{Result, ensure};

use super::ADD_DEBUG_INFORMATION;
use super::trace::Frame;
use crate::analysis::diagnose::crash::bare_name;
use crate::analysis::scan::{has_open_order, statement_at};
use crate::base::system::files::{read, text_of};
use crate::base::text::{saved, shorten};
use crate::engine::execute::ProjectFiles;
use crate::engine::prepare::Ready;
use crate::engine::scan::Scan;
use crate::model::location::Location;
use crate::model::record::{Candidate, Mistake, SourceLine};
use crate::project::config::Config;

/// The most lines of a statement that are shown.
const MOST_LINES: u32 = 12;
const LONGEST_LINE: usize = 160;
/// The frames of a stack that are named as candidates.
const MOST_CALLERS: usize = 4;

pub struct ProjectCode<'a> {
    config: &'a Config,
    build_folder: Option<&'a str>,
    /// Read when it is first needed.
    scan: OnceLock<Option<Scan>>,
    files: ProjectFiles<'a>,
    /// The target's LLVM and sysroot. They are in samebits' cache, which may lie within a
    /// source folder, so they are ruled out first.
    foreign_folders: Vec<&'a str>,
}

/// A frame in the project's code.
pub struct OwnFrame<'f> {
    pub frame: &'f Frame,
    /// Its source file, relative to the folder of `samebits.yaml`.
    pub file: String,
}

impl OwnFrame<'_> {
    pub fn place(&self) -> Location {
        Location {
            file: self.file.clone(),
            line: self.frame.line,
        }
    }

    pub fn function(&self) -> String {
        bare_name(&self.frame.function)
    }

    pub fn candidate(&self, reason: String) -> Candidate {
        Candidate {
            place: self.place(),
            function: self.function(),
            reason,
        }
    }
}

impl<'a> ProjectCode<'a> {
    pub fn new(config: &'a Config, ready: &'a Ready<'_>) -> Self {
        let foreign_folders = ["llvm", "sysroot"]
            .into_iter()
            .filter_map(|name| ready.places.get(name))
            // The host's own root would hold every file.
            .filter(|folder| folder.len() > 1)
            .collect();
        Self {
            config,
            build_folder: ready.places.build.as_deref(),
            scan: OnceLock::new(),
            files: ProjectFiles::new(config, ready),
            foreign_folders,
        }
    }

    /// `main` does not count: it calls everything, so it explains nothing.
    pub fn own_frame<'f>(&self, frame: &'f Frame) -> Option<OwnFrame<'f>> {
        if frame.function == "main" {
            return None;
        }
        self.own_frame_or_main(frame)
    }

    /// The innermost first.
    pub fn own_frames<'f>(&self, stack: &'f [Frame]) -> impl Iterator<Item = OwnFrame<'f>> {
        stack.iter().filter_map(|frame| self.own_frame(frame))
    }

    /// The innermost frame in the project's code, generated code included.
    pub fn crash_frame<'f>(&self, stack: &'f [Frame]) -> Option<OwnFrame<'f>> {
        stack.iter().find_map(|frame| self.own_or_generated(frame))
    }

    pub fn own_frames_and_main<'f>(
        &self,
        stack: &'f [Frame],
    ) -> impl Iterator<Item = OwnFrame<'f>> {
        stack
            .iter()
            .filter_map(|frame| self.own_frame_or_main(frame))
    }

    /// Whether the project's code does it with the functions for building IR or for printing, and not by running a
    /// library's patterns or utilities.
    pub fn is_direct(&self, stack: &[Frame]) -> bool {
        let Some(own) = stack
            .iter()
            .position(|frame| self.own_frame_or_main(frame).is_some())
        else {
            return false;
        };
        let is_plain = pattern!(
            r"ilist|Builder|Rewriter(Base)?::|^mlir::(Operation|Block|Region|OpState|SymbolTable|NamedAttrList)::|::(create|build|set\w+)$|^(std|__gnu_cxx)::|^\w*$"
        );
        stack[..own]
            .iter()
            .all(|frame| is_plain.is_match(&bare_name(&frame.function)))
    }

    /// The innermost frames of the project's, as candidates.
    pub fn callers(&self, stack: &[Frame], reason: &str) -> Vec<Candidate> {
        let frames = self.own_frames(stack).take(MOST_CALLERS);
        frames.map(|own| own.candidate(reason.to_owned())).collect()
    }

    /// One candidate for each distinct line.
    pub fn innermost_of_each(&self, stacks: Vec<&[Frame]>, reason: &str) -> Vec<Candidate> {
        let mut candidates: Vec<Candidate> = Vec::new();
        for own in stacks
            .into_iter()
            .filter_map(|stack| self.own_frames(stack).next())
        {
            if candidates.iter().all(|known| known.place != own.place()) {
                candidates.push(own.candidate(reason.to_owned()));
            }
        }
        candidates
    }

    /// Fails if `stacks` show that `tool` has no debug information. That is judged by `main` too,
    /// which is the project's own even where the passes are a library's.
    pub fn require_lines<'f>(
        &self,
        stacks: impl Iterator<Item = &'f [Frame]>,
        tool: &str,
    ) -> Result<()> {
        let mut frames = stacks.flatten();
        let has_lines = frames.any(|frame| {
            frame.file.is_some() && (frame.function == "main" || self.own_frame(frame).is_some())
        });
        ensure!(
            has_lines,
            "`{tool}` has no debug information. If the code at fault is this project's, {ADD_DEBUG_INFORMATION}"
        );
        Ok(())
    }

    /// `None` if the sources cannot be listed.
    pub fn scan(&self) -> Option<&Scan> {
        let jobs = std::thread::available_parallelism().map_or(1, NonZero::get);
        self.scan
            .get_or_init(|| Scan::of_project(self.config, jobs).ok())
            .as_ref()
    }

    /// The lines of the statement at `place`, or just that line if its file was not parsed.
    pub fn statement(&self, place: &Location) -> RangeInclusive<u32> {
        let file = self.scan().and_then(|scan| scan.file(&place.file));
        file.and_then(|file| statement_at(file, place.line))
            .unwrap_or(place.line..=place.line)
    }

    /// Whether that statement has two calls whose order C++ leaves open.
    pub fn has_open_order(&self, place: &Location) -> bool {
        let file = self.scan().and_then(|scan| scan.file(&place.file));
        file.is_some_and(|file| has_open_order(file, place.line))
    }

    /// With the statement that it is in.
    pub fn source_line(
        &self,
        place: &Location,
        function: &str,
        mistake: Mistake,
        cause: String,
    ) -> SourceLine {
        let statement = self.statement(place);
        let first = place
            .line
            .saturating_sub(MOST_LINES / 2)
            .max(*statement.start());
        let last = first.saturating_add(MOST_LINES - 1).min(*statement.end());
        SourceLine {
            file: place.file.clone(),
            line: place.line,
            function: function.to_owned(),
            mistake,
            loop_line: None,
            declared: None,
            cause,
            fix: None,
            lines: self.excerpt(&place.file, first..=last),
        }
    }

    /// These lines with their numbers. A file that cannot be read has none.
    pub fn excerpt(&self, file: &str, lines: RangeInclusive<u32>) -> Vec<(u32, String)> {
        let path = match (file.strip_prefix(Location::BUILD_FOLDER), self.build_folder) {
            (Some(generated), Some(build)) => Path::new(build).join(generated),
            _ => self.config.root.join(file),
        };
        let bytes = read(&path).unwrap_or_default();
        (1..)
            .zip(String::from_utf8_lossy(&saved::plain(&bytes)).lines())
            .filter(|(line, _)| lines.contains(line))
            .map(|(line, text)| (line, shorten(text, LONGEST_LINE)))
            .collect()
    }

    pub fn own_frame_or_main<'f>(&self, frame: &'f Frame) -> Option<OwnFrame<'f>> {
        self.own_or_generated(frame)
            .filter(|own| !own.place().is_generated())
    }

    fn own_or_generated<'f>(&self, frame: &'f Frame) -> Option<OwnFrame<'f>> {
        let path = frame.file.as_deref()?;
        let is_foreign = self
            .foreign_folders
            .iter()
            .any(|folder| path.starts_with(folder));
        if is_foreign || is_mlir_core(path) {
            return None;
        }
        Some(OwnFrame {
            frame,
            file: self.files.name_of(path)?,
        })
    }
}

/// MLIR's core is not the project's own code, even where it lies in the project.
fn is_mlir_core(file: &Path) -> bool {
    pattern!(concat!(
        r"/include/llvm/|/(include/mlir|mlir/lib)/",
        r"(IR|Support|Pass|Rewrite|AsmParser|Parser|Tools|Transforms/Utils)/",
    ))
    .is_match(&text_of(file))
}
