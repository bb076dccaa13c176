//! One stopped system call with all that is known of its caller, and the notes that it can add to.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::fcntl::OFlag;
use nix::libc;
use nix::sys::stat::Mode;

use super::Shared;
use super::answer::{Answer, errno_of};
use super::facts::{Fault, StepFacts};
use super::files::resolve::{Asked, Place};
use super::files::written::Before;
use super::footprint::Footprint;
use super::kernel::caller::Caller;
use super::kernel::calls::{Call, Effect, LinkRule, Shape};
use super::kernel::perform::perform;
use super::roles::Actor;
use super::scene::{Ground, Scene};
use super::session::State;

pub struct Context<'a> {
    pub shared: &'a Shared,
    pub actor: &'a Actor,
    pub scene: &'a Scene,
    pub state: &'a mut State,
    pub caller: &'a Caller,
    pub call: &'a Call,
    pub shape: &'a Shape,
}

impl Context<'_> {
    /// The call's first or second path. An empty or null one means the descriptor before it.
    pub fn asked(&self, index: usize) -> Result<Asked, Errno> {
        let argument = self.shape.paths[index];
        let descriptor = argument
            .folder
            .map_or(libc::AT_FDCWD, |folder| self.call.int(folder));
        let path = PathBuf::from(self.caller.text(self.call.args[argument.name])?);
        if path.as_os_str().is_empty() {
            return Ok(Asked {
                folder: PathBuf::new(),
                path: self.caller.in_proc(&format!("fd/{descriptor}")),
                follows_last_link: true,
            });
        }
        let has_flag = |flags, flag| self.call.int(flags) & flag != 0;
        Ok(Asked {
            folder: if path.is_relative() {
                self.caller.path_of(descriptor)?
            } else {
                PathBuf::new()
            },
            path,
            follows_last_link: match argument.last_link {
                LinkRule::Follows => true,
                LinkRule::Stops => false,
                LinkRule::FollowsUnlessFlag(flags) => !has_flag(flags, libc::AT_SYMLINK_NOFOLLOW),
                LinkRule::StopsUnlessFlag(flags) => has_flag(flags, libc::AT_SYMLINK_FOLLOW),
            },
        })
    }

    /// The arguments that follow the call's first path.
    pub fn after_path<const COUNT: usize>(&self) -> [u64; COUNT] {
        let first = self.shape.paths[0].name + 1;
        std::array::from_fn(|index| self.call.args[first + index])
    }

    pub fn open_flags(&self) -> (OFlag, Mode) {
        let mode = |bits: u64| Mode::from_bits_truncate(bits as libc::mode_t);
        let [first, second] = self.after_path();
        if self.shape.effect == Effect::Create {
            (
                OFlag::O_CREAT | OFlag::O_WRONLY | OFlag::O_TRUNC,
                mode(first),
            )
        } else {
            (OFlag::from_bits_retain(first as i32), mode(second))
        }
    }

    /// `places` has one for each of the call's paths.
    pub fn perform_if_diverted(&self, places: &[&Place]) -> Result<Answer, Errno> {
        if !places.iter().any(|place| place.is_diverted) {
            return Ok(Answer::Proceed);
        }
        let paths: Vec<&Path> = places.iter().map(|place| place.real.as_path()).collect();
        perform(self.caller, self.call, self.shape, &paths).map(Answer::Return)
    }

    /// The result of making a copy of `path`. A failure is samebits's, and must not pass for the
    /// tool's, unless the tool could not have read the file either.
    pub fn or_fault<T>(&mut self, path: &Path, result: io::Result<T>) -> Result<T, Errno> {
        result.map_err(|error| {
            if error.kind() != ErrorKind::PermissionDenied {
                self.state.facts.faults.insert(Fault::CannotCopy {
                    path: path.to_owned(),
                    reason: error.to_string(),
                });
            }
            errno_of(error)
        })
    }

    pub fn step_facts(&mut self) -> Option<&mut StepFacts> {
        Some(self.state.facts.steps.entry(self.actor.step?).or_default())
    }

    /// Has `note` add to the case's footprint, if it has one.
    pub fn trace(&mut self, note: impl FnOnce(&mut Footprint)) {
        if let Some(footprint) = &mut self.state.facts.footprint {
            note(footprint);
        }
    }

    pub fn note_read(&mut self, place: &Place) {
        let is_in_sysroot = match &self.scene.world.sysroot {
            Some(sysroot) => place.path.starts_with(sysroot),
            None => false,
        };
        let is_of_interest = match self.scene.ground_of(&place.path) {
            Ground::Kernel => depends_on_command(place),
            _ => !is_in_sysroot,
        };
        if is_of_interest
            && let Some(step) = self.step_facts()
            && step.read.insert(place.path.clone())
        {
            self.state.paths_read += 1;
        }
    }

    pub fn note_change(&mut self, path: &Path) {
        if !self.scene.can_be_output(path) {
            return;
        }
        self.state.changed.insert(path.to_owned());
        if self.scene.ground_of(path) != Ground::Case {
            self.shared.changed().insert(path.to_owned());
        }
    }

    pub fn note_removal(&mut self, path: &Path) {
        self.state.removed.insert(path.to_owned());
    }

    /// For a file that the call opens for writing, and leaves as it is.
    pub fn note_written(&mut self, place: &Place, before: fn(&Path) -> Before) {
        if let Some(step) = self.actor.step
            && self.scene.can_be_output(&place.path)
        {
            let candidates = self.state.candidates.entry(step).or_default();
            candidates.add(&place.path, || before(&place.real));
        }
    }

    /// For a file that the call makes, empties or replaces.
    pub fn note_replaced(&mut self, place: &Place) {
        if let Some(step) = self.actor.step
            && self.scene.can_be_output(&place.path)
        {
            let candidates = self.state.candidates.entry(step).or_default();
            candidates.add_replaced(&place.path);
        }
    }
}

/// Whether a path in /proc tells something of a process's own arguments, variables or descriptors.
fn depends_on_command(place: &Place) -> bool {
    let path = &place.path;
    let is_descriptor = path.iter().nth(3).is_some_and(|part| part == "fd");
    path.starts_with("/proc")
        && (path.ends_with("cmdline")
            || path.ends_with("environ")
            || (is_descriptor && place.kind.is_none()))
}
