//! Starts a JVM, with the agent or without.

use std::collections::BTreeMap;
use std::env;
use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};

use tempfile::TempDir;

use crate::{Jdk, Output, Process, Trace, agent, scratch};

/// The trace's name in the JVM's working folder.
const TRACE: &str = "trace.tct";
const SMALL: [&str; 3] = ["-Xmx256m", "-XX:+UseSerialGC", "-XX:-UsePerfData"];
/// Without the last flag, the JNI checker objects on stdout when a shell has it ignore SIGINT.
const CHECKS: [&str; 3] = ["-Xverify:all", "-Xcheck:jni", "-XX:+AllowUserSignalHandlers"];

/// A JVM to start, each time in a new working folder. It verifies every class and checks every JNI
/// call, unless told otherwise.
#[derive(Clone, Debug)]
pub struct Jvm {
    jdk: &'static Jdk,
    launcher: Vec<String>,
    checked: bool,
    flags: Vec<String>,
    class_path: Vec<PathBuf>,
    arguments: Vec<String>,
    environment: Vec<(String, String)>,
}

/// A JVM that has been started.
pub struct Running {
    process: Process,
    folder: Arc<TempDir>,
}

/// A JVM that has ended.
pub struct Run {
    output: Output,
    folder: Arc<TempDir>,
}

impl Jvm {
    pub(crate) fn new(jdk: &'static Jdk) -> Self {
        Self {
            jdk,
            launcher: Vec::new(),
            checked: true,
            flags: Vec::new(),
            class_path: Vec::new(),
            arguments: Vec::new(),
            environment: Vec::new(),
        }
    }

    /// Loads the agent, after the flags given so far. `options` may be empty. Unless they set a
    /// budget there is none, or the counts would depend on the machine's speed.
    pub fn agent(self, options: &str) -> Self {
        let budget = if options.contains("budget=") { "" } else { ",budget=off" };
        let comma = if options.is_empty() { "" } else { "," };
        let library = agent().display();
        self.flags([format!("-agentpath:{library}=file={TRACE}{budget}{comma}{options}")])
    }

    pub fn flags<S: Into<String>>(mut self, flags: impl IntoIterator<Item = S>) -> Self {
        self.flags.extend(flags.into_iter().map(Into::into));
        self
    }

    pub fn args<S: Into<String>>(mut self, arguments: impl IntoIterator<Item = S>) -> Self {
        self.arguments.extend(arguments.into_iter().map(Into::into));
        self
    }

    pub fn class_path(mut self, entries: impl IntoIterator<Item = PathBuf>) -> Self {
        self.class_path.extend(entries);
        self
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.environment.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Starts `java` through a command that then becomes it, such as `taskset -c 0`.
    pub fn through<S: Into<String>>(mut self, launcher: impl IntoIterator<Item = S>) -> Self {
        self.launcher.extend(launcher.into_iter().map(Into::into));
        self
    }

    /// On at most this many of the cores that the tests may use.
    pub fn on_cores(self, count: usize) -> Self {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let allowed = status.lines().find_map(|it| it.strip_prefix("Cpus_allowed_list:")).unwrap();
        let cores = allowed.trim().split(',').flat_map(|range| {
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            first.parse::<u32>().unwrap()..=last.parse().unwrap()
        });
        let cores = Vec::from_iter(cores.take(count).map(|it| it.to_string()));
        self.through(["taskset", "-c", &cores.join(",")])
    }

    /// Without the checks, which take time and turn class data sharing off.
    pub fn unchecked(self) -> Self {
        Self { checked: false, ..self }
    }

    /// `java` and all that follows it.
    pub fn command_line(&self) -> Vec<String> {
        let mut words = vec![self.jdk.tool("java").display().to_string()];
        words.extend(SMALL.map(String::from));
        words.extend(CHECKS.map(String::from).into_iter().filter(|_| self.checked));
        words.extend_from_slice(&self.flags);
        if !self.class_path.is_empty() {
            let joined = env::join_paths(&self.class_path).unwrap();
            words.extend(["-cp".to_owned(), joined.display().to_string()]);
        }
        [words, self.arguments.clone()].concat()
    }

    pub fn start(&self) -> Running {
        let folder = Arc::new(scratch());
        let words = [self.launcher.clone(), self.command_line()].concat();
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).current_dir(folder.path()).env_remove("JAVA_TOOL_OPTIONS");
        Running { process: Process::start(command.envs(self.environment.clone())), folder }
    }

    pub fn run(&self) -> Run {
        self.start().wait()
    }

    /// Runs without the agent and with it. Both runs must succeed, and print the same on stdout.
    #[track_caller]
    pub fn trace(&self, options: &str) -> Trace {
        self.run_harmlessly(options).trace()
    }

    /// As [`Self::trace`], for a test that looks at the output too.
    #[track_caller]
    pub fn run_harmlessly(&self, options: &str) -> Run {
        let (plain, traced) = (self.usual_stdout(), self.clone().agent(options).run());
        let same = traced.assert_success().stdout == plain;
        assert!(same, "the agent changed stdout: {}--- stdout without it\n{plain}", *traced);
        traced
    }

    /// Many tests trace one program in different ways, and one plain run serves them all.
    #[track_caller]
    fn usual_stdout(&self) -> String {
        static KNOWN: Mutex<BTreeMap<String, String>> = Mutex::new(BTreeMap::new());
        let key = format!("{self:?}");
        if let Some(stdout) = KNOWN.lock().unwrap().get(&key) {
            return stdout.clone();
        }
        let stdout = self.run().assert_success().stdout.clone();
        KNOWN.lock().unwrap().insert(key, stdout.clone());
        stdout
    }
}

impl Running {
    /// Closes its stdin, and waits for its end.
    pub fn wait(self) -> Run {
        Run { output: self.process.wait(), folder: self.folder }
    }

    /// The trace as far as it is written.
    pub fn trace(&self) -> Trace {
        Trace::inside(&self.folder, TRACE)
    }
}

impl Run {
    /// The JVM's working folder.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// The trace of a JVM that must have succeeded.
    #[track_caller]
    pub fn trace(&self) -> Trace {
        self.assert_success();
        self.trace_left()
    }

    /// The trace, however the JVM ended.
    pub fn trace_left(&self) -> Trace {
        Trace::inside(&self.folder, TRACE)
    }
}

impl Deref for Running {
    type Target = Process;

    fn deref(&self) -> &Process {
        &self.process
    }
}

impl DerefMut for Running {
    fn deref_mut(&mut self) -> &mut Process {
        &mut self.process
    }
}

impl Deref for Run {
    type Target = Output;

    fn deref(&self) -> &Output {
        &self.output
    }
}
