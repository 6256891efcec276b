//! Runs the commands against one JVM, from a folder of its own.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::process::Signal;
use serde_json::Value;
use tempfile::TempDir;
use tracecast_tests::{Output, Process, Trace, run, scratch, tracecast};
use tracecast_trace::{Chunk, ChunkReader};

#[derive(Clone)]
pub struct Operator {
    /// The arguments that name the JVM.
    address: Vec<String>,
    folder: Arc<TempDir>,
}

/// A `tracecast record` that is under way.
pub struct Recording(pub Process);

impl Operator {
    pub fn of(pid: u32) -> Self {
        Self { address: vec![pid.to_string()], folder: scratch().into() }
    }

    /// From a folder that a JVM with a `/tmp` of its own cannot see.
    pub fn in_tmp(pid: u32) -> Self {
        Self { folder: tempfile::tempdir_in("/tmp").unwrap().into(), ..Self::of(pid) }
    }

    pub fn through(socket: &Path) -> Self {
        Self { address: vec!["--socket".into(), socket.display().to_string()], ..Self::of(0) }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn trace(&self, name: &str) -> Trace {
        Trace::at(self.path(name))
    }

    pub fn files(&self) -> Vec<String> {
        names_in(self.folder.path())
    }

    /// `line` is a subcommand and its flags.
    pub fn command(&self, line: &str) -> Command {
        let (mut command, mut words) = (tracecast(), line.split_whitespace());
        command.args(words.next()).args(&self.address).args(words).current_dir(self.folder.path());
        command
    }

    #[track_caller]
    pub fn run(&self, line: &str) -> String {
        run(&mut self.command(line)).assert_success().stdout.clone()
    }

    #[track_caller]
    pub fn assert_fails(&self, line: &str, message: &str) {
        assert_failed(&run(&mut self.command(line)), 1, message);
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --format json"))).unwrap()
    }

    #[track_caller]
    pub fn status(&self) -> Value {
        self.json("status")
    }

    /// Returns once tracing has begun. It goes on until it is ended.
    pub fn begin_recording(&self, flags: &str) -> Recording {
        self.await_recording(&mut self.command(&format!("record -d 10min {flags}")))
    }

    pub fn await_recording(&self, record: &mut Command) -> Recording {
        let mut process = Process::start(record);
        process.poll("tracing to begin", |_| {
            sleep(Duration::from_millis(50));
            let status = run(&mut self.command("status --format json"));
            status.stdout.contains("\"tracing\": true").then_some(())
        });
        Recording(process)
    }
}

impl Recording {
    pub fn interrupt(self) -> Output {
        self.0.signal(Signal::INT);
        self.0.wait()
    }
}

#[track_caller]
pub fn assert_failed(output: &Output, code: i32, message: &str) {
    let is_right = output.status.code() == Some(code) && output.stderr.contains(message);
    assert!(is_right && output.stdout.is_empty(), "expected {code} and {message:?}: {output}");
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(120), "waited in vain until {what}");
        sleep(Duration::from_millis(20));
    }
}

pub fn names_in(folder: impl AsRef<Path>) -> Vec<String> {
    let name = |entry: std::io::Result<fs::DirEntry>| entry.unwrap().file_name().into_string();
    let mut names: Vec<_> = fs::read_dir(folder).unwrap().flat_map(name).collect();
    names.sort();
    names
}

pub fn socket_of(pid: u32) -> PathBuf {
    format!("/tmp/.tracecast_pid{pid}").into()
}

pub fn chunks(trace: &Path) -> impl Iterator<Item = Chunk> + use<> {
    let chunks = ChunkReader::open(File::open(trace).unwrap()).unwrap();
    chunks.map(|chunk| chunk.unwrap().decode().unwrap())
}
