//! A child process that cannot hang a test or outlive it.

use std::fmt::{self, Display};
use std::fs::{self, File};
use std::io::Write;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::scratch;

/// Far more than any step needs, even on a busy machine.
const TIMEOUT: Duration = Duration::from_secs(300);
const POLL: Duration = Duration::from_millis(5);

/// Killed when dropped. Its output goes to files, so it never blocks on a full pipe.
pub struct Process {
    child: Child,
    command: String,
    streams: TempDir,
}

#[derive(Debug)]
pub struct Output {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
    command: String,
}

/// Runs a command to its end.
pub fn run(command: &mut Command) -> Output {
    Process::start(command).wait()
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let streams = scratch();
        let file = |name| File::create(streams.path().join(name)).unwrap();
        command.stdin(Stdio::piped()).stdout(file("stdout")).stderr(file("stderr"));
        let child = command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        Self { child, command: format!("{command:?}"), streams }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn send_line(&mut self, line: &str) {
        writeln!(self.child.stdin.as_ref().unwrap(), "{line}").unwrap();
    }

    /// Waits for a whole line of stdout that starts with `prefix`, and returns the rest of it.
    pub fn await_line(&mut self, prefix: &str) -> String {
        self.poll(&format!("a line that starts with {prefix:?}"), |process| {
            let stdout = process.read("stdout");
            let mut lines = stdout.split_inclusive('\n').filter(|line| line.ends_with('\n'));
            lines.find_map(|line| Some(line.strip_prefix(prefix)?.trim().to_owned()))
        })
    }

    /// Waits until it has printed `more` lines beyond those so far.
    pub fn await_more_lines(&mut self, more: usize) {
        let lines = |process: &Self| process.read("stdout").matches('\n').count();
        let awaited = lines(self) + more;
        self.poll("more lines", |process| (lines(process) >= awaited).then_some(()));
    }

    /// Waits until several looks in a row find all its threads asleep, but for the compilers' and the
    /// agent's.
    pub fn await_idle(&mut self) {
        const LOOKS: u32 = 5;
        let is_busy = |stat: String| {
            let is_exempt = ["CompilerThre", "(Tracecast"].iter().any(|it| stat.contains(it));
            !is_exempt && stat.rsplit_once(") ").is_some_and(|it| it.1.starts_with(['R', 'D']))
        };
        let mut idle = 0;
        self.poll("its threads to fall asleep", |process| {
            let threads = fs::read_dir(format!("/proc/{}/task", process.id())).ok()?.flatten();
            let mut stats = threads.flat_map(|it| fs::read_to_string(it.path().join("stat")));
            idle = if stats.any(is_busy) { 0 } else { idle + 1 };
            (idle == LOOKS).then_some(())
        });
    }

    /// Waits for `text` to appear on stderr.
    pub fn await_error(&mut self, text: &str) {
        self.poll(text, |process| process.read("stderr").contains(text).then_some(()));
    }

    /// Waits for its end, with its stdin still open.
    pub fn await_end(&mut self) -> ExitStatus {
        self.poll("its end", |process| process.child.try_wait().unwrap())
    }

    /// Asks until there is an answer. It is a failure if the process ends first.
    pub fn poll<T>(&mut self, awaited: &str, mut ask: impl FnMut(&mut Self) -> Option<T>) -> T {
        let start = Instant::now();
        loop {
            let ended = self.child.try_wait().unwrap();
            if let Some(answer) = ask(self) {
                return answer;
            }
            if ended.is_some() || start.elapsed() > TIMEOUT {
                let _ = self.child.kill();
                let status = self.child.wait().unwrap();
                panic!("waited in vain for {awaited}: {}", self.output(status));
            }
            thread::sleep(POLL);
        }
    }

    /// Closes its stdin, and waits for its end.
    pub fn wait(mut self) -> Output {
        drop(self.child.stdin.take());
        let status = self.await_end();
        self.output(status)
    }

    fn read(&self, stream: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.streams.path().join(stream)).unwrap()).into_owned()
    }

    fn output(&self, status: ExitStatus) -> Output {
        let (stdout, stderr) = (self.read("stdout"), self.read("stderr"));
        Output { status, stdout, stderr, command: self.command.clone() }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Output {
    #[track_caller]
    pub fn assert_success(&self) -> &Self {
        assert!(self.status.success(), "{self}");
        self
    }

    /// The rest of the first line of stdout that starts with `name` and a space.
    #[track_caller]
    pub fn value(&self, name: &str) -> &str {
        let found = self.stdout.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '));
        found.unwrap_or_else(|| panic!("no line for {name:?}: {self}"))
    }
}

impl Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { command, status, stdout, stderr } = self;
        write!(f, "{command}\n{status}\n--- stdout\n{stdout}--- stderr\n{stderr}")
    }
}
