//! Settings that make a property test try the same inputs in every run, so that CI fails only
//! because of a change.

use proptest::test_runner::{Config, RngSeed};

/// Tries the `usual` number of inputs, unless `PROPTEST_CASES` asks for a longer search.
pub fn cases(usual: u32) -> Config {
    let cases = std::env::var("PROPTEST_CASES")
        .ok()
        .and_then(|cases| cases.parse().ok())
        .unwrap_or(usual);
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_global_rejects: u32::MAX,
        ..Config::default()
    }
}
