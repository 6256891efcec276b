//! Builds and starts the Maven modules of `java-harness/`.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Mutex, PoisonError};

use rustix::process::Signal;
use tempfile::TempDir;

use crate::{Jdk, Process, repository, run, scratch};

/// These programs end before the optimizing compiler would pay.
pub const QUICK: [&str; 3] = ["-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"];

/// Builds the module if it is out of date.
pub fn jar(module: &str) -> PathBuf {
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

/// The command that runs a module, to which its options can be added.
pub fn harness(jdk: &Jdk, module: &str, flags: &[String]) -> Command {
    let mut command = Command::new(jdk.tool("java"));
    command.args(QUICK).args(flags).arg("-jar").arg(jar(module));
    command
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

    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    /// Waits for its end, so that its trace is whole.
    pub fn stop(mut self) {
        // A client has its response a moment before the server has left the request.
        self.process.await_idle();
        self.process.signal(Signal::TERM);
        let output = self.process.wait();
        assert!(!output.stderr.contains("tracecast: "), "{output}");
    }
}
