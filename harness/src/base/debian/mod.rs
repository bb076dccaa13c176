//! Everything that samebits knows about apt, dpkg and Debian's packages.
//!
//! No other Rust code runs those programs or spells out a package's name. Callers say what they
//! want, such as the package that has a program. So supporting another release or distribution
//! changes only this folder.

pub mod advice;
pub mod complaints;
pub mod host;
pub mod images;
pub mod layout;
pub mod llvm;
pub mod offer;
pub mod packages;
pub mod repository;
pub mod rust;
pub mod unpack;
pub mod version;
