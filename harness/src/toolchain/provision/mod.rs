//! Gets what builds and cases need: host programs, sysroots and Rust toolchains.

pub mod cmake_package;
mod downloads;
pub mod host;
pub mod llvm;
pub mod rust;
pub mod shortage;
pub mod sysroot;
