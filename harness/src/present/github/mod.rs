//! Publishes a judged run to GitHub: check runs, annotations and the job summary.
//!
//! The run may come from a fork. So nothing in it chooses the repository, the commit or the server,
//! and all of its text is escaped, by `markdown` or by `commands`.

mod annotations;
pub mod checks;
pub mod client;
pub mod commands;
pub mod context;
mod entries;
mod excerpt;
mod markdown;
mod publication;
mod summary;

pub use annotations::Annotation;
pub use publication::{Check, Publication};
