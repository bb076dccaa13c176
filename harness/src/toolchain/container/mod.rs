//! Containers: the engine that runs them, and running samebits itself in one.
//!
//! `session` starts the container and waits for it. Its first process is `init`, from the copy of
//! samebits that `own_copy` makes. `installed` keeps what `--install` adds to an image.

mod engine;
mod init;
pub mod installed;
mod invocation;
pub mod mounts;
mod own_copy;
mod session;

pub use self::engine::{Engine, Image, Wanted};
pub use self::init::{Plan, run_if_invoked};
pub use self::session::{Input, Session};
