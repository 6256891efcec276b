//! Receives a recording that has no end, on a thread of its own. So a terminal that takes no output,
//! as after Ctrl-S, never holds up the agent.

use std::fs::File;
use std::io::Write;
use std::net::Shutdown;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

use anyhow::{Context, Result, bail};
use rustix::fs::{MemfdFlags, memfd_create};
use tracecast_control::protocol::{Command, Reply, Status, Wishes};
use tracecast_trace::Ticks;

use super::connection::WORK_TIMEOUT;
use super::recent::{Extent, Recent};
use super::{Connection, Ending};
use crate::{Options, Traces};

pub enum News {
    /// Tracing has begun.
    Began(Status),
    /// Another second is complete.
    Second,
    Ended(Result<Ending>),
}

pub struct Follower {
    recent: Arc<Mutex<Recent>>,
    stream: UnixStream,
}

impl Follower {
    /// Keeps the last `length` of the recording.
    pub fn start(
        mut connection: Connection,
        wishes: Wishes,
        length: Ticks,
        tell: impl Fn(News) + Send + 'static,
    ) -> Result<Self> {
        connection.send(Command::Record(wishes), WORK_TIMEOUT)?;
        let recent = Arc::new(Mutex::new(Recent::new(length)));
        let follower =
            Self { recent: Arc::clone(&recent), stream: connection.stream().try_clone()? };
        let receive = move || tell(News::Ended(receive(connection, &recent, &tell)));
        thread::Builder::new().spawn(receive)?;
        Ok(follower)
    }

    /// Asks the agent to stop. [`News::Ended`] follows.
    pub fn end(&self) {
        // It fails if the agent has closed the connection, which ends the recording too.
        let _ = self.stream.shutdown(Shutdown::Write);
    }

    /// Whether it has to begin anew, to keep its memory bounded.
    pub fn is_full(&self) -> bool {
        lock(&self.recent).is_full()
    }

    /// Shows `read` the last seconds as a trace. That is a file in memory with no name, of which
    /// nothing remains however this process ends.
    pub fn read<T>(
        &self,
        options: &Options,
        read: impl FnOnce(&Traces, &Extent) -> Result<T>,
    ) -> Result<Option<T>> {
        let file = File::from(
            memfd_create("tracecast", MemfdFlags::CLOEXEC)
                .context("no file can be made in memory")?,
        );
        let extent = lock(&self.recent).write(&file)?;
        let path = PathBuf::from(format!("/proc/self/fd/{}", file.as_raw_fd()));
        extent.map(|extent| read(&Traces::open(&[path], options)?, &extent)).transpose()
    }
}

fn lock(recent: &Mutex<Recent>) -> MutexGuard<'_, Recent> {
    recent.lock().unwrap_or_else(PoisonError::into_inner)
}

fn receive(
    mut connection: Connection,
    recent: &Mutex<Recent>,
    tell: &dyn Fn(News),
) -> Result<Ending> {
    let (mut latest, mut bytes) = (None, Vec::new());
    while let Some(reply) = connection.receive()? {
        match reply {
            Reply::Trace { bytes: count } => {
                bytes.clear();
                connection.copy(count, |some| Ok(bytes.write_all(some)?))?;
                if lock(recent).take(&bytes)? {
                    tell(News::Second);
                }
            }
            Reply::Status(status) if !status.tracing => return Ok(Ending::Whole(status)),
            Reply::Status(status) => {
                if latest.is_none() {
                    tell(News::Began(status.clone()));
                }
                latest = Some(status);
            }
            Reply::Error { message } => bail!("{message}"),
            Reply::Plan(_) => {}
        }
    }
    let ending = latest.map(Ending::Cut);
    ending.context("the connection closed before tracing began; check that the JVM still runs")
}
