//! `poll`, retried when a signal interrupts it. The code that records a tool's streams waits with
//! it for data or for the tool's exit.

use anyhow::Result;
use nix::errno::Errno;
use nix::poll::{PollFd, PollTimeout, poll};

/// Waits until one of `watched` is ready, and says of each whether it is. After a timeout none is.
pub fn wait_until_ready(watched: &mut [PollFd<'_>], timeout: PollTimeout) -> Result<Vec<bool>> {
    loop {
        match poll(watched, timeout) {
            Ok(_) => break,
            Err(Errno::EINTR) => {}
            Err(error) => return Err(error.into()),
        }
    }
    let ready = watched.iter().map(|stream| stream.any().unwrap_or(true));
    Ok(ready.collect())
}
