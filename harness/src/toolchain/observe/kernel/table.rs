//! The list of observed system calls, for the hosts on which observing works.

use nix::libc::{self, c_long};

use super::calls::Buffer::{In, Out, Text};
use super::calls::Effect::*;
use super::calls::LinkRule::{Follows, FollowsUnlessFlag, Stops, StopsUnlessFlag};
use super::calls::Size::{Argument, Fixed};
use super::calls::{Buffer, Effect, LinkRule, PathArgument, Shape};

/// The host's `AUDIT_ARCH` value, by which seccomp names an ABI.
#[cfg(target_arch = "x86_64")]
pub const ARCHITECTURE: Option<u32> = Some(0xc000_003e);
#[cfg(target_arch = "aarch64")]
pub const ARCHITECTURE: Option<u32> = Some(0xc000_00b7);

/// The `libc` crate has these two only for some architectures.
const SYS_FCHMODAT2: c_long = 452;
#[cfg(target_arch = "x86_64")]
const SYS_RENAMEAT: c_long = libc::SYS_renameat;
#[cfg(target_arch = "aarch64")]
const SYS_RENAMEAT: c_long = 38;

const STAT: usize = size_of::<libc::stat>();
const STATX: usize = 256;
const STATFS: usize = size_of::<libc::statfs>();
const TWO_TIMES: usize = 2 * size_of::<libc::timespec>();

fn call(number: c_long, effect: Effect, paths: &[PathArgument], buffers: &[Buffer]) -> Shape {
    Shape {
        number,
        effect,
        paths: paths.to_vec(),
        buffers: buffers.to_vec(),
    }
}

/// A path that starts from the working folder.
fn path(name: usize, last_link: LinkRule) -> PathArgument {
    PathArgument {
        folder: None,
        name,
        last_link,
    }
}

/// A folder's descriptor, and after it a path.
fn at(folder: usize, last_link: LinkRule) -> PathArgument {
    PathArgument {
        folder: Some(folder),
        name: folder + 1,
        last_link,
    }
}

#[rustfmt::skip]
pub fn shapes() -> Vec<Shape> {
    let mut shapes = vec![
        call(libc::SYS_openat, Open, &[at(0, Follows)], &[]),
        call(libc::SYS_newfstatat, Look, &[at(0, FollowsUnlessFlag(3))], &[Out(2, Fixed(STAT))]),
        call(libc::SYS_statx, Look, &[at(0, FollowsUnlessFlag(2))], &[Out(4, Fixed(STATX))]),
        call(libc::SYS_faccessat, Look, &[at(0, Follows)], &[]),
        call(libc::SYS_faccessat2, Look, &[at(0, FollowsUnlessFlag(3))], &[]),
        call(libc::SYS_statfs, Look, &[path(0, Follows)], &[Out(1, Fixed(STATFS))]),
        call(libc::SYS_getxattr, Look, &[path(0, Follows)], &[Text(1), Out(2, Argument(3))]),
        call(libc::SYS_lgetxattr, Look, &[path(0, Stops)], &[Text(1), Out(2, Argument(3))]),
        call(libc::SYS_listxattr, Look, &[path(0, Follows)], &[Out(1, Argument(2))]),
        call(libc::SYS_llistxattr, Look, &[path(0, Stops)], &[Out(1, Argument(2))]),
        call(libc::SYS_readlinkat, ReadLink, &[at(0, Stops)], &[Out(2, Argument(3))]),
        call(libc::SYS_mkdirat, MakeFolder, &[at(0, Stops)], &[]),
        call(libc::SYS_mknodat, MakeNode, &[at(0, Stops)], &[]),
        call(libc::SYS_symlinkat, MakeNode, &[at(1, Stops)], &[Text(0)]),
        call(libc::SYS_truncate, Truncate, &[path(0, Follows)], &[]),
        call(libc::SYS_fchmodat, SetStatus, &[at(0, Follows)], &[]),
        call(SYS_FCHMODAT2, SetStatus, &[at(0, FollowsUnlessFlag(3))], &[]),
        call(libc::SYS_fchownat, SetStatus, &[at(0, FollowsUnlessFlag(4))], &[]),
        call(libc::SYS_utimensat, SetStatus, &[at(0, FollowsUnlessFlag(3))], &[In(2, Fixed(TWO_TIMES))]),
        call(libc::SYS_setxattr, SetStatus, &[path(0, Follows)], &[Text(1), In(2, Argument(3))]),
        call(libc::SYS_lsetxattr, SetStatus, &[path(0, Stops)], &[Text(1), In(2, Argument(3))]),
        call(libc::SYS_removexattr, SetStatus, &[path(0, Follows)], &[Text(1)]),
        call(libc::SYS_lremovexattr, SetStatus, &[path(0, Stops)], &[Text(1)]),
        call(libc::SYS_unlinkat, Remove, &[at(0, Stops)], &[]),
        call(SYS_RENAMEAT, Rename, &[at(0, Stops), at(2, Stops)], &[]),
        call(libc::SYS_renameat2, Rename, &[at(0, Stops), at(2, Stops)], &[]),
        call(libc::SYS_linkat, Link, &[at(0, StopsUnlessFlag(4)), at(2, Stops)], &[]),
        call(libc::SYS_chdir, EnterFolder, &[path(0, Follows)], &[]),
        call(libc::SYS_execve, Execute, &[path(0, Follows)], &[]),
        call(libc::SYS_execveat, Execute, &[at(0, FollowsUnlessFlag(4))], &[]),
        call(libc::SYS_getdents64, List, &[], &[]),
        call(libc::SYS_lseek, Rewind, &[], &[]),
        call(libc::SYS_connect, Connect, &[], &[]),
        call(libc::SYS_rt_sigaction, HandleSignal, &[], &[]),
    ];
    shapes.extend(older_shapes());
    shapes
}

/// The forms without a folder's descriptor, which newer architectures lack.
#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
fn older_shapes() -> Vec<Shape> {
    const UTIMBUF: usize = size_of::<libc::utimbuf>();
    vec![
        call(libc::SYS_open, Open, &[path(0, Follows)], &[]),
        call(libc::SYS_creat, Create, &[path(0, Follows)], &[]),
        call(libc::SYS_stat, Look, &[path(0, Follows)], &[Out(1, Fixed(STAT))]),
        call(libc::SYS_lstat, Look, &[path(0, Stops)], &[Out(1, Fixed(STAT))]),
        call(libc::SYS_access, Look, &[path(0, Follows)], &[]),
        call(libc::SYS_readlink, ReadLink, &[path(0, Stops)], &[Out(1, Argument(2))]),
        call(libc::SYS_mkdir, MakeFolder, &[path(0, Stops)], &[]),
        call(libc::SYS_mknod, MakeNode, &[path(0, Stops)], &[]),
        call(libc::SYS_symlink, MakeNode, &[path(1, Stops)], &[Text(0)]),
        call(libc::SYS_chmod, SetStatus, &[path(0, Follows)], &[]),
        call(libc::SYS_chown, SetStatus, &[path(0, Follows)], &[]),
        call(libc::SYS_lchown, SetStatus, &[path(0, Stops)], &[]),
        call(libc::SYS_utime, SetStatus, &[path(0, Follows)], &[In(1, Fixed(UTIMBUF))]),
        call(libc::SYS_utimes, SetStatus, &[path(0, Follows)], &[In(1, Fixed(TWO_TIMES))]),
        call(libc::SYS_futimesat, SetStatus, &[at(0, Follows)], &[In(2, Fixed(TWO_TIMES))]),
        call(libc::SYS_unlink, Remove, &[path(0, Stops)], &[]),
        call(libc::SYS_rmdir, Remove, &[path(0, Stops)], &[]),
        call(libc::SYS_rename, Rename, &[path(0, Stops), path(1, Stops)], &[]),
        call(libc::SYS_link, Link, &[path(0, Stops), path(1, Stops)], &[]),
    ]
}

#[cfg(target_arch = "aarch64")]
fn older_shapes() -> Vec<Shape> {
    Vec::new()
}
