//! The environment in which every tool runs.

use crate::project::config::Config;
use crate::toolchain::shell::Places;

/// The variables of every tool, so that the user's locale, time zone and habits decide nothing.
pub fn fixed_environment(config: &Config, places: &Places) -> Vec<(String, String)> {
    let fixed = [
        ("LC_ALL", "C"),
        ("LANG", "C"),
        ("TZ", "UTC"),
        ("TERM", "dumb"),
        ("LLVM_DISABLE_CRASH_REPORT", "1"),
    ];
    let fixed = fixed
        .into_iter()
        .filter(|(name, _)| !config.env.contains_key(*name));
    let configured = config
        .env
        .iter()
        .map(|(name, value)| (name.clone(), places.fill(value)));
    fixed
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .chain(configured)
        .collect()
}
