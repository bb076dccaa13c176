//! Makes a target ready to run cases: provides its sysroot, builds the project, checks its
//! requirements, and starts and observes its programs.

pub mod build;
pub mod ccache;
pub mod compilers;
pub mod container;
pub mod environment;
pub mod host_llvm;
pub mod launch;
pub mod observe;
pub mod provision;
pub mod require;
mod reversal;
pub mod shell;
