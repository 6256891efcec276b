//! Results go to stdout; warnings and errors go to stderr.

use std::collections::HashSet;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::{env, fmt};

use anyhow::{Context, Result};

use crate::format::printable;
use crate::view::{Page, Tone};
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
        .with_colour(has_colour(io::stdout()))
}

/// Whether the stream is a terminal that takes escape sequences.
pub(super) fn is_screen(stream: impl IsTerminal) -> bool {
    stream.is_terminal() && anstyle_query::term_supports_color()
}

pub fn has_colour(stream: impl IsTerminal) -> bool {
    is_screen(stream) && !anstyle_query::no_color()
}

/// Has long passes over traces draw a bar, if someone watches.
pub fn allow_progress_bars() {
    if is_screen(io::stderr()) {
        crate::input::progress::enable();
    }
}

pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|it| it.kind() == io::ErrorKind::BrokenPipe)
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
    let mut said = HashSet::new();
    for warning in warnings.iter().filter(|&warning| said.insert(warning)) {
        say_as(Tone::Doubtful, "warning:", warning);
    }
}

fn say_as(tone: Tone, label: &str, message: &str) {
    let tone = if has_colour(io::stderr()) { tone } else { Tone::Plain };
    say(&format!("{} {}", tone.paint(label), printable(message)));
}

pub fn fail(error: &anyhow::Error) -> ExitCode {
    let usage = error.downcast_ref::<Usage>();
    let error = usage.map_or(error, |usage| &usage.0);
    match error.downcast_ref::<Diagnostic>() {
        Some(diagnostic) => say(diagnostic.render(has_colour(io::stderr())).trim_end()),
        None => say_as(Tone::Bad, "error:", &format!("{error:#}")),
    }
    ExitCode::from(if usage.is_some() { 2 } else { 1 })
}

/// Shows what the parser of the command line has to say. Left to itself, it would choose colour by
/// other rules than the results do: with `CI` set, it colours a dumb terminal.
pub fn help_or_usage(answer: &clap::Error) -> ExitCode {
    let styled = answer.render();
    let text = |colour: bool| if colour { styled.ansi().to_string() } else { styled.to_string() };
    if answer.use_stderr() {
        say(text(has_colour(io::stderr())).trim_end());
        return ExitCode::from(2);
    }
    print(text(has_colour(io::stdout()))).map_or_else(|error| fail(&error), |()| ExitCode::SUCCESS)
}

/// A line on a terminal that the next one replaces, and an empty one removes. Elsewhere, nothing.
pub fn progress(line: &str) {
    if is_screen(io::stderr()) {
        // A line that wrapped could not be replaced.
        let width = terminal_size::terminal_size_of(io::stderr()).map_or(80, |(width, _)| width.0);
        let line: String =
            printable(line).chars().take(usize::from(width).saturating_sub(1)).collect();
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
