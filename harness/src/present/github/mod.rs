//! Publishes a judged run to GitHub: check runs, annotations and the job summary.
//!
//! The run may come from a fork. So nothing in it chooses the repository, the commit or the server,
//! and all of its text is escaped, by `markdown` or by `commands`.

mod annotations;
mod caches;
mod checks;
mod client;
mod commands;
mod context;
mod delivery;
mod entries;
mod excerpt;
mod hazards;
mod markdown;
mod matrix;
mod past;
mod publication;
mod publish;
mod summary;

use annotations::Annotation;
pub use caches::cache_outputs;
pub use delivery::{Delivery, Patience, Route};
pub use hazards::annotate_hazards;
pub use matrix::matrix_outputs;
use publication::{Check, Publication};
pub use publish::{PublishOptions, publish};
