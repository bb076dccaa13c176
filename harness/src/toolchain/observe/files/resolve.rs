//! Follows a path as the kernel would, but through the files that its caller should see.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::fs::{self, FileType};
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use nix::errno::Errno;

use super::{fetching, sysroot};
use crate::toolchain::observe::context::Context;
use crate::toolchain::observe::roles::Role;

/// The kernel's limit on the links in one path.
const MOST_LINKS: usize = 40;

/// A path as a call gave it.
pub struct Asked {
    /// The real folder from which `path` starts, if it is relative.
    pub folder: PathBuf,
    pub path: PathBuf,
    pub follows_last_link: bool,
}

/// What a call is about to do with a path.
#[derive(Clone, Copy, PartialEq)]
pub enum Intent {
    /// It needs the file to be there.
    Find,
    /// It may make the file.
    Create,
    Execute,
}

/// Where a path leads.
pub struct Place {
    /// Absolute, and without links as far as it exists. A private file has the path of the file
    /// that it stands for.
    pub path: PathBuf,
    /// Where it is on the host.
    pub real: PathBuf,
    /// `None` if it does not exist.
    pub kind: Option<FileType>,
    /// The folder that would hold it exists.
    pub has_folder: bool,
    /// The kernel would come to another file.
    pub is_diverted: bool,
}

impl Place {
    pub fn is_folder(&self) -> bool {
        self.kind.is_some_and(|kind| kind.is_dir())
    }

    pub fn is_file(&self) -> bool {
        self.kind.is_some_and(|kind| kind.is_file())
    }

    pub fn diverted(self) -> Self {
        Self {
            is_diverted: true,
            ..self
        }
    }
}

pub fn resolve(context: &mut Context<'_>, asked: &Asked, intent: Intent) -> Result<Place, Errno> {
    if let Some(place) = sysroot::find(context, asked, intent)? {
        return Ok(place);
    }
    let place = walk(context, asked, intent)?;
    // `../include/a.h` leads out of the copies, where nothing can be fetched. It is used in place.
    if place.kind.is_none()
        && intent != Intent::Create
        && let Some(originals) = fetching::originals(context)
        && !originals.has_room_for(&place.path)
        && asked.path.is_relative()
        && let Some(folder) = originals.original_of(&asked.folder)
    {
        let in_project = Asked {
            folder,
            path: asked.path.clone(),
            ..*asked
        };
        let original = walk(context, &in_project, intent)?;
        if original.kind.is_some() {
            return Ok(original.diverted());
        }
    }
    Ok(place)
}

/// Follows `asked` part by part. The sysroot plays no part in this.
pub fn walk(context: &mut Context<'_>, asked: &Asked, intent: Intent) -> Result<Place, Errno> {
    let wants_folder = asked.path.as_os_str().as_bytes().ends_with(b"/")
        || asked.path.as_os_str().as_bytes().ends_with(b"/.");
    let mut walk = Walk {
        current: PathBuf::from("/"),
        ahead: VecDeque::new(),
        is_diverted: false,
    };
    if asked.path.is_relative() {
        walk.current = context.state.private.public_path(&asked.folder);
        walk.is_diverted = walk.current != asked.folder;
    }
    walk.put_ahead(&asked.path);

    let mut links = 0;
    while walk.advance(context) {
        let is_last = walk.ahead.is_empty();
        let is_needed = !is_last || intent != Intent::Create;
        let place = walk.place(context, is_needed)?;
        let is_followed = !is_last || asked.follows_last_link || wants_folder;
        if place.kind.is_some_and(|kind| kind.is_symlink()) && is_followed {
            links += 1;
            if links > MOST_LINKS {
                return Err(Errno::ELOOP);
            }
            if walk.follow(context, &place, intent) {
                continue;
            }
            return Ok(walk.dead_end(place));
        }
        if is_last && wants_folder && place.is_file() {
            return Err(Errno::ENOTDIR);
        }
        if is_last {
            return Ok(place);
        }
        if !place.is_folder() {
            return Ok(walk.dead_end(place));
        }
    }
    walk.place(context, false)
}

struct Walk {
    current: PathBuf,
    ahead: VecDeque<OsString>,
    is_diverted: bool,
}

impl Walk {
    fn put_ahead(&mut self, path: &Path) {
        for part in path.components().rev() {
            match part {
                Component::RootDir => self.current = PathBuf::from("/"),
                Component::CurDir => {}
                _ => self.ahead.push_front(part.as_os_str().to_owned()),
            }
        }
    }

    /// Moves on to the next name. Returns false if the path has none left.
    fn advance(&mut self, context: &Context<'_>) -> bool {
        while let Some(name) = self.ahead.pop_front() {
            if name == ".." {
                self.current.pop();
                continue;
            }
            // Here these two would mean samebits.
            if self.current == Path::new("/proc") && (name == "self" || name == "thread-self") {
                if self.ahead.is_empty() {
                    self.current.push(name);
                    return false;
                }
                self.current.push(context.caller.thread.to_string());
                continue;
            }
            self.current.push(name);
            // A program has this path from `getcwd`, in a folder that only its case has.
            if self.current == context.state.private.root() {
                self.current = PathBuf::from("/");
                self.is_diverted = true;
                continue;
            }
            return true;
        }
        false
    }

    /// With `is_needed`, a file that only the project has is fetched.
    fn place(&mut self, context: &mut Context<'_>, is_needed: bool) -> Result<Place, Errno> {
        context.trace(|footprint| footprint.note_on_the_way(&self.current));
        let (mut real, mut kind) = context.state.private.locate(&self.current);
        if kind.is_none() && is_needed && fetching::fetch(context, &self.current)? {
            (real, kind) = context.state.private.locate(&self.current);
        }
        self.is_diverted |= real != self.current;
        Ok(Place {
            path: self.current.clone(),
            real,
            kind,
            has_folder: true,
            is_diverted: self.is_diverted,
        })
    }

    /// Returns false for a link in /proc to something without a path, such as a pipe.
    fn follow(&mut self, context: &Context<'_>, link: &Place, intent: Intent) -> bool {
        let target = if let Some(target) = true_target(context, &link.path, intent) {
            self.is_diverted = true;
            target
        } else if let Ok(target) = fs::read_link(&link.real) {
            target
        } else {
            return false;
        };
        let folder = link.path.parent().unwrap_or(&link.path);
        if link.path.starts_with("/proc") && folder.join(&target).symlink_metadata().is_err() {
            return false;
        }
        self.current.pop();
        self.put_ahead(&target);
        true
    }

    /// The rest of the path cannot be followed from `last`, so it is left to the kernel.
    fn dead_end(self, mut last: Place) -> Place {
        if !self.ahead.is_empty() {
            last.path.extend(&self.ahead);
            last.real.extend(&self.ahead);
            last.kind = None;
            last.has_folder = false;
        }
        last
    }
}

/// Where a step should find that `link` leads, if that is not where it really does.
///
/// `/proc/self/exe` really leads to the loader or to QEMU, and a tool's name on PATH to samebits.
/// Programs follow either one to find the files that are installed beside them.
pub fn true_target(context: &Context<'_>, link: &Path, intent: Intent) -> Option<PathBuf> {
    let world = &context.scene.world;
    context.actor.step?;
    if link.parent()? == world.tool_links {
        // Executing the link has to reach samebits, which makes it a step of its own.
        if intent == Intent::Execute {
            return None;
        }
        return world.tools.get(link.file_name()?).cloned();
    }
    if !link.ends_with("exe") {
        return None;
    }
    let process = link.parent()?.strip_prefix("/proc").ok()?;
    let actor = context
        .shared
        .actors
        .of(process.to_str()?.parse().ok()?)
        .ok()??;
    match &actor.role {
        Role::Native { program } => Some(program.clone()),
        // QEMU answers its guest's other calls by itself, and may need its own path to load.
        Role::Emulated { program } if intent == Intent::Execute => Some(program.clone()),
        _ => None,
    }
}
