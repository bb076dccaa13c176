//! Lists this process's open file descriptors.

use std::io;
use std::os::fd::BorrowedFd;

use nix::libc::STDERR_FILENO;
use procfs::process::Process;

/// Visits the open descriptors above the standard three. No other thread may be closing any.
///
/// The listing's own descriptors are among them, and are close-on-exec.
pub fn each_descriptor(mut visit: impl FnMut(BorrowedFd<'_>)) -> io::Result<()> {
    let this = Process::myself().map_err(io::Error::other)?;
    for descriptor in this.fd().map_err(io::Error::other)?.flatten() {
        if descriptor.fd > STDERR_FILENO {
            // SAFETY: it was open when listed, and nothing closes it meanwhile.
            visit(unsafe { BorrowedFd::borrow_raw(descriptor.fd) });
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::os::fd::AsRawFd;
    use std::os::unix::net::UnixStream;

    use super::*;

    #[test]
    fn files_pipes_and_sockets_are_visited_and_the_standard_streams_are_not() {
        let file = tempfile::tempfile().unwrap();
        let (pipe, _) = io::pipe().unwrap();
        let (socket, _) = UnixStream::pair().unwrap();
        let mut visited = Vec::new();
        each_descriptor(|descriptor| visited.push(descriptor.as_raw_fd())).unwrap();
        for open in [file.as_raw_fd(), pipe.as_raw_fd(), socket.as_raw_fd()] {
            assert!(visited.contains(&open));
        }
        assert!(visited.iter().all(|number| *number > 2));
    }
}
