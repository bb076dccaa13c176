//! One target's sysroot, build and requirements, and how its programs start.

pub mod build;
pub mod compilers;
pub mod environment;
pub mod host_llvm;
pub mod launch;
pub mod provision;
pub mod require;
pub mod shell;
