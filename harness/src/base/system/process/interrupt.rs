//! Turns SIGINT, SIGTERM and SIGHUP into a request to stop, which long work checks for.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use anyhow::{Result, bail};
use nix::libc;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::flag;

const STATUS_AFTER_SECOND_SIGNAL: i32 = 2;

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// From now on, the first signal sets [`interrupted`], and another SIGINT or SIGTERM exits at once.
pub fn catch_interrupts() -> Result<()> {
    for signal in [SIGINT, SIGTERM] {
        let is_second = Arc::clone(&INTERRUPTED);
        flag::register_conditional_shutdown(signal, STATUS_AFTER_SECOND_SIGNAL, is_second)?;
        note(signal)?;
    }
    // Under `nohup`, SIGHUP has to stay ignored. A second one does not exit, because a terminal
    // that closes sends it twice.
    if !is_ignored(SIGHUP) {
        note(SIGHUP)?;
    }
    Ok(())
}

fn note(signal: i32) -> Result<()> {
    flag::register_usize(signal, Arc::clone(&SIGNAL), signal as usize)?;
    flag::register(signal, Arc::clone(&INTERRUPTED))?;
    Ok(())
}

fn is_ignored(signal: i32) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

pub fn interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

/// The signal behind [`interrupted`].
pub fn caught_signal() -> Option<i32> {
    interrupted().then(|| SIGNAL.load(Ordering::Relaxed) as i32)
}

pub fn stop_if_interrupted() -> Result<()> {
    if interrupted() {
        bail!("interrupted");
    }
    Ok(())
}
