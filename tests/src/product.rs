//! Where the things under test are.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use tempfile::TempDir;

use crate::run;

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The folder of Cargo's profile, such as `target/debug`. A test runs from its `deps`.
pub fn target() -> PathBuf {
    env::current_exe().unwrap().ancestors().nth(2).unwrap().to_owned()
}

/// A new folder, which is removed when this is dropped.
pub fn scratch() -> TempDir {
    let parent = target().join("scratch");
    fs::create_dir_all(&parent).unwrap();
    tempfile::tempdir_in(parent).unwrap()
}

/// The built command. It unpacks its agent under the target folder, not in the user's cache.
pub fn tracecast() -> Command {
    let binary = target().join("tracecast");
    assert!(binary.is_file(), "there is no {binary:?}; run `cargo build -p tracecast` first");
    let mut command = Command::new(binary);
    command.env("XDG_CACHE_HOME", target().join("cache"));
    command
}

/// The library in `TRACECAST_TEST_AGENT`, or else the one that the command carries.
pub fn agent() -> &'static Path {
    static AGENT: LazyLock<PathBuf> = LazyLock::new(|| match env::var_os("TRACECAST_TEST_AGENT") {
        Some(library) => repository().join(library),
        None => run(tracecast().arg("agent-path")).assert_success().stdout.trim_end().into(),
    });
    &AGENT
}
