//! Turns arguments into one call of the engine, and its result into an exit status.

pub mod args;
pub mod commands;
