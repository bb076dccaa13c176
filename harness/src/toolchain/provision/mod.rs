//! Gets what builds and cases need: host programs, sysroots and LLVM's helper tools.

mod apt;
pub mod host;
pub mod llvm;

pub mod rust;
pub mod sysroot;
