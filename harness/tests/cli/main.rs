//! Runs the real binary on temporary projects, with real cross compilers, QEMU, CMake and FileCheck.
//! `scripts/test` installs them; a test that lacks one fails.
//!
//! A test that needs a cross compiler, QEMU or a sysroot goes in the module `needs_cross` at the end
//! of its file. `scripts/check` runs all the others.
//!
//! A long trial is `#[ignore]`d with its reason, and has a short version that is not. `scripts/test-long` runs them.

mod ancestry;
mod bisect;
mod building;
mod cargo;
mod checkouts;
mod comparing;
mod configuration;
mod container;
mod cross;
mod dashboard;
mod debt;
mod dependencies;
mod describe;
mod diff;
mod doctor;
mod explain;
mod failures;
mod flakiness;
mod github;
mod goldens;
mod history;
mod ignoring;
mod init;
mod late_starts;
mod lit;
mod never_green;
mod observing;
mod passes;
mod pinned_llvm;
mod planted;
mod processes;
mod provenance;
mod reference;
mod reports;
mod restricted;
mod reuse;
mod reversed;
mod runlines;
mod scan;
mod sharding;
mod support;
mod sysroots;
mod toolchains;
mod trust;
mod warm;
mod why;
