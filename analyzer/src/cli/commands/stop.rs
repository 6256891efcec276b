//! `tracecast stop`.

use anyhow::Result;
use tracecast_control::protocol::Command;

use crate::format::printable;
use crate::live::{self, Address};
use crate::view::terminal;

/// End a JVM's trace or recording
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tracecast stop 4711
  tracecast stop 4711 --restore
  tracecast stop --socket shop1.sock")]
pub struct Arguments {
    #[command(flatten)]
    address: Address,
    /// Give the changed classes their own code back, which the JVM then compiles again
    #[arg(long)]
    restore: bool,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let connection = self.address.find()?.connect()?;
        let (doing, restore) =
            (if self.restore { "Removing probes" } else { "Stopping" }, self.restore);
        let status = terminal::during(doing, || connection.ask(Command::Stop { restore }))?;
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
        live::warn_if_uncounted(&status);
        if status.rewritten_classes > 0 {
            let classes = live::classes(status.rewritten_classes);
            terminal::say(&format!("The probes in {classes} are dormant; --restore removes them."));
        }
        terminal::warn(status.failure.map(|why| format!("it had stopped early: {why}")).as_slice());
        Ok(())
    }
}
