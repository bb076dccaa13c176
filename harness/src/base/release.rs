//! Which release of samebits this is, and where it is published.

/// The git tag of this version.
pub const TAG: &str = concat!("v", env!("CARGO_PKG_VERSION"));

/// The GitHub repository that this binary was built from, as `OWNER/NAME`. The release workflow and
/// the action set it. A plain `cargo install` has none.
pub const REPOSITORY: Option<&str> = match option_env!("SAMEBITS_REPOSITORY") {
    Some(repository) if !repository.is_empty() => Some(repository),
    _ => None,
};
