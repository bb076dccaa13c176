//! Plumbing that knows nothing of compilers: files, locks, processes, text, limits and progress.

pub mod debian;
pub mod digest;
pub mod limits;
pub mod progress;
pub mod release;
pub mod secrets;
#[cfg(test)]
pub mod seeded;
pub mod system;
pub mod text;
