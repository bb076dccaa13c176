//! The words for typed findings. Every report format takes its sentences from here.
//!
//! The stored formats keep some of these sentences. Those are written as `Display` or `From` for a
//! type of the model, so that a lower layer can produce them without importing this module.

mod cause;
mod difference;
pub mod explanation;
mod failure;
pub mod finding;
pub mod hazard;
pub mod history;
mod message;
mod run_finding;
mod unseen;
