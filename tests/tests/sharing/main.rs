//! `diff` and `export` on real recordings, each export read back by the tool that it is for.

mod consumers;
mod diff;
mod fleet;
mod profiles;
mod tables;
mod timelines;

use std::path::PathBuf;

use tracecast_tests::{compile, library, sources};

fn class_path() -> Vec<PathBuf> {
    let mut path = ["h2", "junit", "kotlin-stdlib", "scala-library"].map(library).to_vec();
    path.push(compile(&sources("libraries"), 8, &path));
    path
}
