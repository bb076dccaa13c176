//! Lists the descriptors that a child of this process would inherit.
//!
//! A warm start needs them: it runs a tool in an emulator process that already exists, in place of
//! a child, so the descriptors have to be handed over explicitly.

use std::os::fd::RawFd;
use std::{fs, io};

use nix::libc;

/// The open descriptors that survive `exec`, apart from standard input, output and error.
///
/// This runs for every warm start, so it reads only their numbers. `procfs` would look at each
/// one's file as well, which costs about a hundred more system calls.
pub fn inheritable_descriptors() -> io::Result<Vec<RawFd>> {
    let mut numbers = Vec::new();
    for entry in fs::read_dir("/proc/self/fd")?.flatten() {
        if let Ok(number @ 3..) = entry.file_name().to_string_lossy().parse()
            && survives_exec(number)
        {
            numbers.push(number);
        }
    }
    Ok(numbers)
}

fn survives_exec(descriptor: RawFd) -> bool {
    // SAFETY: the call only reads the descriptor's flags, and fails if it is not open.
    let flags = unsafe { libc::fcntl(descriptor, libc::F_GETFD) };
    flags >= 0 && flags & libc::FD_CLOEXEC == 0
}

#[cfg(test)]
mod tests {
    use std::os::fd::AsRawFd;

    use super::*;

    #[test]
    fn only_what_survives_an_exec_is_listed() {
        let closed_on_exec = tempfile::tempfile().unwrap();
        let inherited = nix::unistd::dup(&closed_on_exec).unwrap();
        let listed = inheritable_descriptors().unwrap();
        assert!(listed.contains(&inherited.as_raw_fd()));
        assert!(!listed.contains(&closed_on_exec.as_raw_fd()));
        assert!(listed.iter().all(|number| *number > 2));
    }
}
