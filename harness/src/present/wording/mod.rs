//! The words for typed findings. Every report format takes its sentences from here.
//!
//! The stored formats keep some of these sentences, so a few are `Display` or `From` for a type of the
//! model. Lower layers can thus store them without knowing them.

mod cause;
mod difference;
mod failure;
pub mod finding;
pub mod history;
mod message;
mod run_finding;
