//! Starts the programs of `java-harness/` with the agent.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use tracecast_tests::{Jdk, Output, harness, jar, repository, run};

use crate::recording::Recording;

pub fn java(jdk: &Jdk, module: &str, recording: Option<&Recording>) -> Command {
    harness(jdk, module, recording.map(Recording::flag).as_slice())
}

/// The classes of `programs/waits`, and Trade's libraries, which they use.
static PROGRAMS: LazyLock<String> = LazyLock::new(|| {
    let (jdk, libraries) = (Jdk::newest(), jar("trade").with_file_name("lib/*"));
    let classes = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("waits");
    fs::create_dir_all(&classes).unwrap();
    let sources = fs::read_dir(repository().join("java-harness/programs/waits")).unwrap();
    let mut javac = Command::new(jdk.tool("javac"));
    javac.args(["-J-XX:TieredStopAtLevel=1", "-Xlint:all,-options,-path", "-Werror"]);
    javac.args(["--release", "8"].into_iter().filter(|_| jdk.version > 8));
    javac.arg("-cp").arg(&libraries).arg("-d").arg(&classes);
    run(javac.args(sources.map(|source| source.unwrap().path()))).assert_success();
    format!("{}:{}", classes.display(), libraries.display())
});

pub fn run_program(jdk: &Jdk, class: &str, flags: &[&str], recording: &Recording) -> Output {
    let mut java = Command::new(jdk.tool("java"));
    let output = run(java.args(flags).arg(recording.flag()).args(["-cp", &PROGRAMS, class]));
    output.assert_success();
    output
}
