//! The environment variables that every program under test gets, so that its output does not depend
//! on who runs it.

use crate::project::config::Config;
use crate::toolchain::shell::Places;

/// These keep the user's locale, time zone and terminal from deciding an output.
const DEFAULTS: [(&str, &str); 5] = [
    ("LC_ALL", "C"),
    ("LANG", "C"),
    ("TZ", "UTC"),
    ("TERM", "dumb"),
    ("LLVM_DISABLE_CRASH_REPORT", "1"),
];

/// The defaults, and the configuration's `env:`, which overrides them. `places` has the target's
/// values for placeholders such as `{build}` in `env:`.
pub fn fixed_environment(config: &Config, places: &Places) -> Vec<(String, String)> {
    let mut variables = Vec::new();
    for (name, value) in DEFAULTS {
        if !config.env.contains_key(name) {
            variables.push((name.to_owned(), value.to_owned()));
        }
    }
    for (name, value) in &config.env {
        variables.push((name.clone(), places.fill(value)));
    }
    variables
}
