//! samebits builds a compiler for several architectures, runs its pipelines and tests on each,
//! and compares the results. The product is the command; `docs/architecture.md` maps the code.

/// A regular expression that is written in the source, compiled on first use.
macro_rules! pattern {
    ($text:expr) => {
        pattern!(regex::Regex, $text)
    };
    ($flavour:ty, $text:expr) => {{
        static COMPILED: std::sync::LazyLock<$flavour> =
            std::sync::LazyLock::new(|| <$flavour>::new($text).expect("a literal pattern"));
        &*COMPILED
    }};
}

mod analysis;
mod base;
mod cli;
mod engine;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals;
mod model;
mod present;
mod project;
mod store;
mod toolchain;

use std::process::ExitCode;

/// Runs the command line and returns its exit status.
///
/// samebits starts copies of the running program as helper processes, and this function is where a
/// copy takes up that role. So call it first in `main`.
pub fn main() -> ExitCode {
    base::system::reaper::enable();
    engine::execute::trampoline::run_if_invoked()
        .or_else(base::system::reaper::run_if_invoked)
        .or_else(toolchain::launch::warm::pool::run_if_invoked)
        .or_else(toolchain::build::record_if_invoked)
        .or_else(toolchain::container::run_if_invoked)
        .unwrap_or_else(cli::main)
}
