//! Carries out a stopped system call on its caller's behalf, with other paths than it gave.
//!
//! The kernel lets a listener answer a call, but not change its arguments. So this process makes
//! the same call, with copies of the caller's buffers.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use nix::errno::Errno;
use nix::libc;

use super::caller::Caller;
use super::calls::{Buffer, Call, Shape, Size};

/// The kernel's limit on an extended attribute, which no link's text reaches either.
const LARGEST_BUFFER: u64 = 64 << 10;

/// `paths` are absolute, and replace those of `shape`. Returns what the call returned.
pub fn perform(caller: &Caller, call: &Call, shape: &Shape, paths: &[&Path]) -> Result<i64, Errno> {
    let mut args = call.args;
    // For each argument that is a pointer: this process's copy of what it points to.
    let mut copies: [Option<Vec<u8>>; 6] = Default::default();
    for (argument, path) in shape.paths.iter().zip(paths) {
        copies[argument.name] = Some(with_null_byte(path.as_os_str()));
    }
    for buffer in &shape.buffers {
        let (Buffer::Text(index) | Buffer::In(index, _) | Buffer::Out(index, _)) = *buffer;
        let address = call.args[index];
        if address == 0 {
            continue;
        }
        copies[index] = Some(match *buffer {
            Buffer::Text(_) => with_null_byte(&caller.text(address)?),
            Buffer::In(_, size) => caller.read(address, limit(size, &mut args))?,
            Buffer::Out(_, size) => vec![0; limit(size, &mut args)],
        });
    }
    for (arg, copy) in args.iter_mut().zip(&mut copies) {
        if let Some(copy) = copy {
            *arg = copy.as_mut_ptr() as u64;
        }
    }

    let [a, b, c, d, e, f] = args;
    // SAFETY: `shape` lists every pointer of the call, and each now leads to a copy of its size.
    let result = Errno::result(unsafe { libc::syscall(shape.number, a, b, c, d, e, f) })?;

    for buffer in &shape.buffers {
        if let Buffer::Out(index, size) = *buffer
            && let Some(copy) = &copies[index]
        {
            let used = match size {
                Size::Fixed(length) => length,
                Size::Argument(_) => copy.len().min(result as usize),
            };
            caller.write(call.args[index], &copy[..used])?;
        }
    }
    Ok(result as i64)
}

/// A buffer's length. If an argument gives it, that is first cut down to `LARGEST_BUFFER`.
fn limit(size: Size, args: &mut [u64; 6]) -> usize {
    match size {
        Size::Fixed(length) => length,
        Size::Argument(index) => {
            args[index] = args[index].min(LARGEST_BUFFER);
            args[index] as usize
        }
    }
}

fn with_null_byte(text: &OsStr) -> Vec<u8> {
    [text.as_bytes(), &[0]].concat()
}
