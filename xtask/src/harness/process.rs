//! Running a command to its end.

use std::process::{Command, Output};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, ensure};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use serde::de::DeserializeOwned;

/// A [`Command`] of a program and its arguments, which may be anything that can be displayed.
macro_rules! command {
    ($program:expr $(, $argument:expr)* $(,)?) => {{
        #[allow(unused_mut)]
        let mut command = std::process::Command::new($program.to_string());
        $(command.arg($argument.to_string());)*
        command
    }};
}

pub struct Timed {
    pub wall_ms: f64,
    /// Of all its threads.
    pub cpu_ms: f64,
    pub stdout: String,
}

/// Each of these fails if the command does.
pub trait Execute {
    /// Returns its stdout and its stderr.
    fn read_both(&mut self) -> Result<(String, String)>;

    /// Lets it print.
    fn show(&mut self) -> Result<()>;

    fn read(&mut self) -> Result<String> {
        Ok(self.read_both()?.0)
    }

    fn json<T: DeserializeOwned>(&mut self) -> Result<T>;

    /// No other child may be waited for meanwhile.
    fn time(&mut self) -> Result<Timed> {
        let (began, before) = (Instant::now(), children_cpu_ms()?);
        let stdout = self.read()?;
        let wall_ms = began.elapsed().as_secs_f64() * 1e3;
        Ok(Timed { wall_ms, cpu_ms: children_cpu_ms()? - before, stdout })
    }
}

impl Execute for Command {
    fn read_both(&mut self) -> Result<(String, String)> {
        let Output { status, stdout, stderr } = self.output().with_context(|| missing(self))?;
        let [stdout, stderr] = [stdout, stderr].map(|it| String::from_utf8_lossy(&it).into_owned());
        ensure!(
            status.success(),
            "{self:?} failed ({status}):\n{}{}",
            tail(&stdout),
            tail(&stderr)
        );
        Ok((stdout, stderr))
    }

    fn show(&mut self) -> Result<()> {
        let status = self.status().with_context(|| missing(self))?;
        ensure!(status.success(), "{self:?} failed ({status}): see above");
        Ok(())
    }

    fn json<T: DeserializeOwned>(&mut self) -> Result<T> {
        serde_json::from_str(&self.read()?).with_context(|| format!("the JSON of {self:?}"))
    }
}

pub(super) fn missing(command: &Command) -> String {
    format!("{:?} cannot be run: install it, or add its folder to PATH", command.get_program())
}

/// The last lines of some output, for an error message.
pub(super) fn tail(text: &str) -> String {
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    lines[lines.len().saturating_sub(20)..].concat()
}

fn children_cpu_ms() -> Result<f64> {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    Ok((usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e3)
}

/// The clock that traces and the load generator share.
pub fn since_1970() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// Runs `background` on a thread of its own, and `work`, which can ask whether that has ended.
pub fn alongside<T>(
    background: impl FnOnce() -> Result<()> + Send,
    work: impl FnOnce(&dyn Fn() -> bool) -> Result<T>,
) -> Result<T> {
    thread::scope(|scope| {
        let thread = scope.spawn(background);
        let outcome = work(&|| thread.is_finished());
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        outcome
    })
}
