//! `tracecast stop`.

use anyhow::Result;
use tracecast_control::protocol::Command;

use crate::format::printable;
use crate::live::{self, Address};
use crate::view::terminal;

/// End a JVM's trace or recording, and take the probes out of its classes
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tracecast stop 4711
  tracecast stop --socket shop1.sock")]
pub struct Arguments {
    #[command(flatten)]
    address: Address,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let connection = self.address.find()?.connect()?;
        let status = terminal::during("Removing probes", || connection.ask(Command::Stop))?;
        let figures = live::describe(&status);
        terminal::print(match status.file.as_deref() {
            Some(file) => {
                format!("Not tracing. The last trace is {}: {figures}\n", printable(file))
            }
            None if status.elapsed_ns > 0 => {
                format!("Not tracing. The last recording: {figures}\n")
            }
            None => "Not tracing. There has been no trace\n".to_owned(),
        })?;
        terminal::warn(status.failure.map(|why| format!("it had stopped early: {why}")).as_slice());
        Ok(())
    }
}
