//! What is kept on disk, and its formats: runs, histories, goldens and the cache.

pub mod cache;
pub mod format;
pub mod golden;
pub mod history;
pub mod objects;
pub mod project;
pub mod results;
pub mod run;
