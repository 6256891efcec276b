//! Settings, patterns, rules and units, as people type them.

mod fixtures;
mod patterns;
mod rules;
mod settings;
mod units;

use proptest::test_runner::{Config, RngSeed};

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

#[track_caller]
fn assert_says(error: impl ToString, words: &str) {
    let error = error.to_string();
    assert!(
        error.contains(words) && !error.contains('\n'),
        "`{words}` is not in the line: {error}"
    );
}
