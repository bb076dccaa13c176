//! Keeps the object files of a project's build in ccache, for its other checkouts and CI runs.

use std::path::PathBuf;

use crate::store::cache::{Area, Cache};

/// Where the objects of every project are kept, in a subfolder for each target. It may not exist.
pub fn folder(cache: &Cache) -> PathBuf {
    cache.sole_entry(Area::Builds, "ccache").folder
}
