//! Tells which frames of a stack are in the project's own code, and in which of its files, so that
//! `samebits why` blames a line that the user can change, and not one of MLIR or the C++ library.

use std::path::{Path, PathBuf};

use super::cpp_file::CppFile;
use super::trace::Frame;
use crate::base::system::files::text_of;
use crate::engine::execute::source_folders;
use crate::engine::prepare::Ready;
use crate::project::config::Config;

pub struct ProjectCode<'a> {
    root: &'a Path,
    /// Each source folder as the build called it, and as seen from `root`.
    source_folders: Vec<(PathBuf, PathBuf)>,
    /// The target's build, LLVM and sysroot. They are in samebits' cache, which may lie within a
    /// source folder, so they are ruled out first.
    foreign_folders: Vec<&'a str>,
}

/// A frame in the project's code.
pub struct OwnFrame<'f> {
    pub frame: &'f Frame,
    /// Its source file, relative to the folder of `samebits.yaml`.
    pub file: String,
}

impl<'a> ProjectCode<'a> {
    pub fn new(config: &'a Config, ready: &'a Ready<'_>) -> Self {
        let foreign_folders = ["build", "llvm", "sysroot"]
            .into_iter()
            .filter_map(|name| ready.places.get(name))
            // The host's own root would hold every file.
            .filter(|folder| folder.len() > 1)
            .collect();
        Self {
            root: &config.root,
            source_folders: source_folders(config, ready),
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

    /// The innermost frame in the project's code. That is `main` only if there is no other.
    pub fn crash_frame<'f>(&self, stack: &'f [Frame]) -> Option<OwnFrame<'f>> {
        let in_main = || stack.iter().find_map(|frame| self.own_frame_or_main(frame));
        self.own_frames(stack).next().or_else(in_main)
    }

    pub fn read(&self, frame: &OwnFrame<'_>) -> CppFile {
        CppFile::read(self.root, &frame.file)
    }

    fn own_frame_or_main<'f>(&self, frame: &'f Frame) -> Option<OwnFrame<'f>> {
        let path = frame.file.as_deref()?;
        let mut foreign_folders = self.foreign_folders.iter();
        if foreign_folders.any(|folder| path.starts_with(folder)) {
            return None;
        }
        let file = self
            .source_folders
            .iter()
            .find_map(|(in_build, from_root)| {
                Some(from_root.join(path.strip_prefix(in_build).ok()?))
            })?;
        if is_mlir_core(path) {
            return None;
        }
        Some(OwnFrame {
            frame,
            file: text_of(&file),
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
