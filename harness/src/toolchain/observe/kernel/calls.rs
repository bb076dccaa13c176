//! Describes the system calls that are observed: what each does to a path, and which of its
//! arguments say what. Arguments are known by their indices. The list itself is in `table`.

use std::sync::LazyLock;

use nix::libc::c_long;

use super::table;

pub static SHAPES: LazyLock<Vec<Shape>> = LazyLock::new(table::shapes);

/// One system call's layout.
pub struct Shape {
    pub number: c_long,
    pub effect: Effect,
    pub paths: Vec<PathArgument>,
    /// Its other pointers.
    pub buffers: Vec<Buffer>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    /// Reads a file's status or attributes.
    Look,
    /// The buffer and its size follow the path.
    ReadLink,
    /// The flags and the mode follow the path.
    Open,
    /// `creat`, which is an `Open` with fixed flags. The mode follows the path.
    Create,
    /// The mode follows the path.
    MakeFolder,
    /// Makes a symbolic link or a special file.
    MakeNode,
    Truncate,
    /// Changes a file's mode, owner, times or attributes.
    SetStatus,
    Remove,
    Rename,
    /// Makes a hard link.
    Link,
    EnterFolder,
    /// The arguments and the environment follow the path.
    Execute,
    /// `getdents64`, which takes a descriptor and no path.
    List,
    /// `lseek` to the start, which is how `rewinddir` begins a listing again.
    Rewind,
    /// The address and its length follow the descriptor.
    Connect,
    /// `rt_sigaction`.
    HandleSignal,
}

#[derive(Clone, Copy)]
pub struct PathArgument {
    /// The descriptor of the folder from which a relative path starts, if the call has one.
    pub folder: Option<usize>,
    pub name: usize,
    pub last_link: LinkRule,
}

/// Whether a call follows a symbolic link that is the last part of its path.
#[derive(Clone, Copy)]
pub enum LinkRule {
    Follows,
    Stops,
    /// Follows unless this argument has `AT_SYMLINK_NOFOLLOW`.
    FollowsUnlessFlag(usize),
    /// Follows only if this argument has `AT_SYMLINK_FOLLOW`.
    StopsUnlessFlag(usize),
}

/// A pointer argument, with the size of what it points to.
#[derive(Clone, Copy)]
pub enum Buffer {
    Text(usize),
    In(usize, Size),
    Out(usize, Size),
}

#[derive(Clone, Copy)]
pub enum Size {
    Fixed(usize),
    /// The value of this argument. For output, the call returns how much of that it used.
    Argument(usize),
}

/// A call at which a thread is waiting.
#[derive(Clone, Copy)]
pub struct Call {
    /// The kernel's id for this stop, by which it is answered.
    pub id: u64,
    pub thread: i32,
    /// `None` for a call of another ABI than the host's, such as a 32-bit program makes.
    pub shape: Option<&'static Shape>,
    pub args: [u64; 6],
}

impl Call {
    /// An argument of C's type `int`, whose upper half may hold anything.
    pub fn int(&self, index: usize) -> i32 {
        self.args[index] as i32
    }
}
