//! A running server of the harness.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::process::{self, Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, bail, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use nix::sys::signal::{Signal, kill};
use nix::time::clock_getcpuclockid;
use nix::unistd::Pid;
use procfs::process::{Process, Stat, Status};

use super::process::{missing, tail};
use super::{Execute, Run};

const POLL: Duration = Duration::from_millis(50);
const STOP_TIMEOUT: Duration = Duration::from_secs(30);

/// It is stopped when it is dropped, and its trace is then whole.
pub struct Server {
    pub name: String,
    pub port: u16,
    /// From its launch until it was ready.
    pub start_up: Duration,
    child: Child,
    log: Utf8PathBuf,
    jcmd: Utf8PathBuf,
}

impl Server {
    /// Returns once it is ready.
    pub fn start(run: &Run, name: &str, command: &mut Command) -> Result<Self> {
        let timeout = match std::env::var("START_TIMEOUT") {
            Ok(text) => text.parse().context("START_TIMEOUT is no number of seconds")?,
            Err(_) => 120,
        };
        let folder = run.empty_folder(&format!("{name}.server"))?;
        let (port_file, log) = (folder.join("port"), folder.join("log"));
        command.args(["--port-file", port_file.as_str(), "--owner", &process::id().to_string()]);
        let output = File::create(&log)?;
        command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output);
        let launched = SystemTime::now();
        let child = command.spawn().with_context(|| missing(command))?;
        let (name, jcmd) = (name.to_owned(), run.jdk.tool("jcmd"));
        let mut server = Self { name, port: 0, start_up: Duration::ZERO, child, log, jcmd };
        while !port_file.exists() {
            if server.child.try_wait()?.is_some() || launched.elapsed()?.as_secs() > timeout {
                let (name, log) = (&server.name, tail(&server.log()?));
                bail!("{name} ended, or was not ready in {timeout} s (START_TIMEOUT):\n{log}");
            }
            sleep(POLL);
        }
        server.start_up = fs::metadata(&port_file)?.modified()?.duration_since(launched)?;
        server.port = fs::read_to_string(&port_file)?.trim().parse()?;
        Ok(server)
    }

    pub fn pid(&self) -> Pid {
        Pid::from_raw(self.child.id().cast_signed())
    }

    /// Where a server that needs a bearer token has left one.
    pub fn token_file(&self) -> Utf8PathBuf {
        self.log.with_file_name("port.token")
    }

    /// Its stdout and stderr so far.
    pub fn log(&self) -> Result<String> {
        Ok(String::from_utf8_lossy(&fs::read(&self.log)?).into_owned())
    }

    pub fn end_of_log(&self) -> String {
        format!("the log of {} ends in:\n{}", self.name, tail(&self.log().unwrap_or_default()))
    }

    fn process(&self) -> Result<Process> {
        Ok(Process::new(self.pid().as_raw())?)
    }

    pub fn status(&self) -> Result<Status> {
        Ok(self.process()?.status()?)
    }

    pub fn private_megabytes(&self) -> Result<f64> {
        Ok(self.status()?.rssanon.context("the kernel gives no RssAnon")? as f64 / 1024.0)
    }

    pub fn descriptors(&self) -> Result<usize> {
        Ok(self.process()?.fd_count()?)
    }

    /// Of all its threads so far, to the nanosecond.
    pub fn cpu_time(&self) -> Result<Duration> {
        Ok(clock_getcpuclockid(self.pid())?.now()?.into())
    }

    /// The threads of the JIT compilers.
    pub fn compilers(&self) -> Result<Vec<Stat>> {
        // A thread may end while it is read.
        let threads = self.process()?.tasks()?.filter_map(|thread| thread.ok()?.stat().ok());
        Ok(threads.filter(|thread| thread.comm.contains(" CompilerThre")).collect())
    }

    pub fn compiler_seconds(&self) -> Result<f64> {
        let ticks: u64 = self.compilers()?.iter().map(|it| it.utime + it.stime).sum();
        Ok(ticks as f64 / procfs::ticks_per_second() as f64)
    }

    /// Runs a diagnostic command, such as `GC.run`.
    pub fn jcmd(&self, line: &str) -> Result<String> {
        self.ask(["jcmd", line, "", ""])
    }

    pub fn load_agent(&self, library: &Utf8Path, options: &str) -> Result<()> {
        let answer = self.ask(["load", library.as_str(), "true", options])?;
        let code = answer.trim().trim_start_matches("return code: ");
        ensure!(code == "0", "{library} refused `{options}`: {answer}; {}", self.end_of_log());
        Ok(())
    }

    /// Sends what `jcmd` would. That is a JVM, whose start would disturb the load that is being
    /// measured, so it runs only once, to have the server open its socket.
    fn ask(&self, operation: [&str; 4]) -> Result<String> {
        let path = format!("/tmp/.java_pid{}", self.pid());
        let mut socket = UnixStream::connect(&path).or_else(|_| {
            command!(self.jcmd, self.pid(), "VM.version").read()?;
            anyhow::Ok(UnixStream::connect(&path)?)
        })?;
        socket.write_all(format!("1\0{}\0", operation.join("\0")).as_bytes())?;
        let mut answer = String::new();
        socket.read_to_string(&mut answer)?;
        match answer.split_once('\n') {
            Some(("0", output)) => Ok(output.to_owned()),
            _ => bail!("{} refused {operation:?}: {answer}", self.name),
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let (pid, began) = (self.pid(), Instant::now());
        let mut is_running = || matches!(self.child.try_wait(), Ok(None));
        // A signal fails only if the process is gone already.
        if is_running() {
            kill(pid, Signal::SIGTERM).ok();
        }
        while is_running() {
            if began.elapsed() > STOP_TIMEOUT {
                eprintln!("warning: {} did not stop in {STOP_TIMEOUT:?}, and is killed", self.name);
                kill(pid, Signal::SIGKILL).ok();
            }
            sleep(POLL);
        }
    }
}
