//! Builds and starts the programs of `java-harness/`.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::thread::sleep;
use std::time::Duration;

use rustix::process::Signal;
use tempfile::TempDir;
use tracecast_tests::{Jdk, Output, Process, repository, run, scratch};

use crate::recording::Recording;

/// These programs end before the optimizing compiler would pay.
pub const QUICK: [&str; 3] = ["-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"];

/// Builds the module if it is out of date.
fn jar(module: &str) -> PathBuf {
    static BUILT: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let mut built = BUILT.lock().unwrap_or_else(PoisonError::into_inner);
    if !built.contains(module) {
        let script = r#"source scripts/lib/harness.sh && build_harness "$0""#;
        run(Command::new("bash").args(["-c", script, module]).current_dir(repository()))
            .assert_success();
        built.insert(module.to_owned());
    }
    repository().join(format!("java-harness/{module}/target/{module}.jar"))
}

pub fn java(jdk: &Jdk, module: &str, recording: Option<&Recording>) -> Command {
    let mut command = Command::new(jdk.tool("java"));
    command.args(QUICK).args(recording.map(Recording::flag)).arg("-jar").arg(jar(module));
    command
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

/// It is killed when it is dropped, and stops by itself once the test's process is gone.
pub struct Server {
    pub port: u16,
    process: Process,
    _folder: TempDir,
}

impl Server {
    pub fn start(command: &mut Command) -> Self {
        let folder = scratch();
        let port_file = folder.path().join("port");
        let mut process = Process::start(command.arg("--port-file").arg(&port_file));
        let port = process.poll("its port", |_| fs::read_to_string(&port_file).ok());
        Self { port: port.trim().parse().unwrap(), process, _folder: folder }
    }

    /// Waits for its end, so that its trace is whole.
    pub fn stop(self) {
        // A client has its response a moment before the server has left the request.
        sleep(Duration::from_millis(500));
        self.process.signal(Signal::TERM);
        let output = self.process.wait();
        assert!(!output.stderr.contains("tracecast: "), "{output}");
    }
}
