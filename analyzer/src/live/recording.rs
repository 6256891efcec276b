//! Receives a trace from the agent.

use std::thread;
use std::time::Duration;

use anyhow::{Result, bail};
use tracecast_control::protocol::{Command, Reply, Status, Wishes};
use tracecast_control::trace_file;

use super::connection::WORK_TIMEOUT;
use super::{Connection, Destination, Interrupts, describe, say_level};
use crate::Time;
use crate::view::terminal;

/// How a recording that had begun came to its end. Each has the last status that arrived.
pub enum Ending {
    /// The agent closed the trace.
    Whole(Status),
    /// The connection closed first.
    Cut(Status),
}

/// Records for `duration`, counted from when tracing has begun, or until an interrupt.
pub fn record(
    mut connection: Connection,
    wishes: Wishes,
    duration: Duration,
    destination: &mut Destination,
    interrupts: &Interrupts,
) -> Result<Ending> {
    let wishes = Wishes { duration_ns: duration.as_nanos().try_into().ok(), ..wishes };
    connection.send(Command::Record(wishes), WORK_TIMEOUT)?;
    interrupts.direct_to(connection.stream().try_clone()?);
    let (mut latest, mut is_disk_full) = (None, false);
    while let Some(reply) = connection.receive()? {
        let status = match reply {
            Reply::Status(status) => status,
            Reply::Error { message } => bail!("{message}"),
            Reply::Plan(_) => continue,
            Reply::Trace { bytes } => {
                connection.copy(bytes, |some| destination.write(some))?;
                if !is_disk_full && destination.is_disk_nearly_full() {
                    is_disk_full = true;
                    interrupts.raise();
                }
                continue;
            }
        };
        if latest.is_none() {
            if let Some(failure) = status.failure.as_ref().filter(|_| !status.tracing) {
                bail!("tracing did not begin: {failure}");
            }
            destination.keep()?;
            terminal::progress("");
            say_level(status.level);
            let interrupts = interrupts.clone();
            thread::Builder::new().spawn(move || {
                thread::sleep(duration);
                interrupts.raise();
            })?;
        }
        if !status.tracing {
            let failure = is_disk_full.then(|| trace_file::DISK_FULL.into());
            return Ok(Ending::Whole(Status {
                failure: status.failure.clone().or(failure),
                ..status
            }));
        }
        if !interrupts.has_come() {
            let (figures, duration) = (describe(&status), Time::from(duration));
            terminal::progress(&format!("Recording for {duration}: {figures}. Ctrl-C stops"));
        }
        latest = Some(status);
    }
    match latest {
        Some(status) => Ok(Ending::Cut(status)),
        None => bail!("the connection closed before tracing began; check that the JVM still runs"),
    }
}
