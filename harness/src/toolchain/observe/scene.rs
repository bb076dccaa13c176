//! What the observer is told of one run of a case: its target and its folders.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::files::originals::Originals;
use super::footprint::Footprint;
use super::world::World;

/// Where programs put temporary files if they ignore `TMPDIR`.
const SHARED_TEMPORARY_FOLDERS: [&str; 3] = ["/tmp", "/var/tmp", "/dev/shm"];

pub struct Scene {
    pub world: Arc<World>,
    /// The case's own folder. What lies directly in it is samebits's.
    pub folder: PathBuf,
    /// The case's `TMPDIR`.
    pub temporary: PathBuf,
    /// `None` unless the case runs among copies of the project's files.
    pub originals: Option<Originals>,
    /// Whether a file outside the case's folder is left out of the comparison.
    pub is_ignored: Box<dyn Fn(&Path) -> bool + Send + Sync>,
    /// If given, the observer adds to it all that the case comes upon.
    pub footprint: Option<Footprint>,
}

/// Whose a path is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ground {
    Case,
    /// Devices and the like, which hold no files.
    Kernel,
    /// The project's, the build's or the sysroot's, which no step may change.
    Protected,
    Elsewhere,
}

impl Scene {
    /// A scene for a process that belongs to no case.
    pub fn bare(world: Arc<World>, folder: PathBuf) -> Self {
        Self {
            world,
            temporary: folder.clone(),
            folder,
            originals: None,
            is_ignored: Box::new(|_| false),
            footprint: None,
        }
    }

    /// The folder below which the case's private copies are, each under its original's whole path.
    pub fn private_folder(case_folder: &Path) -> PathBuf {
        case_folder.join("private")
    }

    pub(super) fn ground_of(&self, path: &Path) -> Ground {
        if path.starts_with(&self.folder) {
            Ground::Case
        } else if is_kernels(path) {
            Ground::Kernel
        } else if self.world.owns(path) || self.world.is_source(path) {
            Ground::Protected
        } else {
            Ground::Elsewhere
        }
    }

    pub(super) fn is_temporary(&self, path: &Path) -> bool {
        let is_shared = || {
            SHARED_TEMPORARY_FOLDERS
                .iter()
                .any(|folder| path.starts_with(folder))
        };
        path.starts_with(&self.temporary)
            || (self.ground_of(path) == Ground::Elsewhere && is_shared())
    }

    /// Whether a write to `path` can be a step's output.
    pub(super) fn can_be_output(&self, path: &Path) -> bool {
        self.ground_of(path) != Ground::Kernel && path.parent() != Some(&self.folder)
    }
}

/// Whether `path` is a device, or in /proc or /sys.
pub(super) fn is_kernels(path: &Path) -> bool {
    match path.strip_prefix("/dev/shm") {
        // The C library keeps named semaphores there.
        Ok(name) => name.to_string_lossy().starts_with("sem."),
        Err(_) => ["/dev", "/proc", "/sys"]
            .iter()
            .any(|top| path.starts_with(top)),
    }
}
