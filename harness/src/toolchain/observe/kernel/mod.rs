//! The kernel's side of observing: which system calls stop, how they are read, and how they are
//! answered. Nothing here knows about cases, steps or targets.

pub mod caller;
pub mod calls;
mod filter;
pub mod listener;
pub mod perform;
pub mod probe;
pub mod restart;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod table;
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod table {
    pub const ARCHITECTURE: Option<u32> = None;

    pub fn shapes() -> Vec<super::calls::Shape> {
        Vec::new()
    }
}
