//! The command line: its flags, and one file for each command.

mod arguments;
mod commands;
mod memory_limit;
#[cfg(test)]
mod reference;
mod setting_flags;

use std::process::ExitCode;

use clap::Parser;

use self::commands::Command;
use crate::view::terminal;

/// Traces a Java server, shows what its requests cost, and forecasts its behaviour
#[derive(Parser)]
#[command(name = "tracecast", version, max_term_width = 100, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "\
Examples:
  tracecast run -o shop.tct -- java -jar shop.jar
  tracecast record 4711 -d 60s -o shop.tct
  tracecast summary shop.tct
  tracecast simulate shop.tct --rate 800
  tracecast diff before.tct after.tct --fail-over 10%";

pub fn main() -> ExitCode {
    terminal::allow_progress_bars();
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(answer) => return terminal::help_or_usage(&answer),
    };
    match cli.command.run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => terminal::fail(&error),
    }
}
