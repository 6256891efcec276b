//! Results go to stdout; warnings and errors go to stderr.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::{env, fmt};

use anyhow::{Context, Result};
use tracecast_analyzer::output::{Page, printable};
use tracecast_control::Diagnostic;

/// Marks an error as wrong usage, which exits with 2.
#[derive(Debug)]
pub struct Usage(pub anyhow::Error);

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#}", self.0)
    }
}

impl std::error::Error for Usage {}

/// A page as wide as the terminal, or as `COLUMNS` says. For a file or a pipe it has no limit.
pub fn page() -> Page {
    let asked = env::var("COLUMNS").ok().and_then(|text| text.parse().ok());
    let measured = terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into());
    Page::new(asked.filter(|&columns| columns > 0).or(measured))
}

/// A reader that has gone, as `head` does, has all that it wants.
pub fn print(text: impl AsRef<[u8]>) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_ref()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("the result cannot be written"),
    }
}

pub fn warn(warnings: &[String]) {
    warnings.iter().for_each(|warning| say(&format!("warning: {}", printable(warning))));
}

pub fn fail(error: &anyhow::Error) -> ExitCode {
    let usage = error.downcast_ref::<Usage>();
    let error = usage.map_or(error, |usage| &usage.0);
    match error.downcast_ref::<Diagnostic>() {
        Some(diagnostic) => {
            let plain = env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
            say(diagnostic.render(io::stderr().is_terminal() && !plain).trim_end());
        }
        None => say(&format!("error: {}", printable(&format!("{error:#}")))),
    }
    ExitCode::from(if usage.is_some() { 2 } else { 1 })
}

/// A line on a terminal that the next one replaces, and an empty one removes. Elsewhere, nothing.
pub fn progress(line: &str) {
    let is_dumb = env::var_os("TERM").is_some_and(|kind| kind == "dumb");
    if io::stderr().is_terminal() && !is_dumb {
        // A line that wrapped could not be replaced.
        let width = terminal_size::terminal_size_of(io::stderr()).map_or(80, |(width, _)| width.0);
        let line: String = line.chars().take(usize::from(width).saturating_sub(1)).collect();
        let _ = io::stderr().write_all(format!("\r{line}\x1b[K").as_bytes());
    }
}

/// Shows a line of [`progress`] while `work` is done.
pub fn during<T>(line: &str, work: impl FnOnce() -> T) -> T {
    progress(line);
    let result = work();
    progress("");
    result
}

/// If stderr is closed there is nowhere left to say so.
pub fn say(line: &str) {
    let _ = writeln!(io::stderr(), "{line}");
}
