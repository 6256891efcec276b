//! Reaches the agent in a running JVM, and loads it there if need be.

pub mod agent_library;
mod attach;
mod connection;
mod destination;
mod file_system;
mod follower;
mod interrupts;
mod jvm;
mod launch;
mod level;
mod perf_data;
mod process;
mod recent;
mod recording;
mod socket;

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail};
use tracecast_control::protocol::Status;

pub use connection::Connection;
pub use destination::{Destination, check_trace};
pub use follower::{Follower, News};
pub use interrupts::Interrupts;
pub use jvm::Jvm;
pub use level::{say_cost, say_level, warn_if_uncounted};
pub use process::Process;
pub use recording::{Ending, record};

use crate::Time;
use crate::format::{grouped, number, quantity};
use crate::view::terminal::Usage;

/// The arguments that say which JVM is meant.
#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct Address {
    /// The JVM's process id; `tracecast ps` lists them
    #[arg(value_name = "PID", value_parser = clap::value_parser!(u32).range(1..=i64::from(i32::MAX)))]
    pid: Option<u32>,
    /// The agent's socket, or one that is forwarded to it, instead of a process id
    #[arg(long, value_name = "PATH")]
    socket: Option<PathBuf>,
}

impl Address {
    pub fn find(self) -> Result<Target> {
        match (self.pid, self.socket) {
            (Some(pid), _) => Ok(Target::Process(Process::open(pid)?)),
            (None, Some(path)) => Ok(Target::Socket(path)),
            (None, None) => Err(Usage(anyhow!("give a process id, or --socket")).into()),
        }
    }
}

pub enum Target {
    Process(Process),
    Socket(PathBuf),
}

impl Target {
    /// Connects to an agent that is already there.
    pub fn connect(&self) -> Result<Connection> {
        match self {
            Self::Process(process) => {
                let (jvm, pid) = (Jvm::of(process)?, process.pid);
                match Connection::to(process)? {
                    Some(connection) => Ok(connection),
                    None if jvm.agent.is_some() => bail!(
                        "Tracecast is loaded in process {pid}, but does not listen: the JVM is \
                         starting, or its socket was deleted; `tracecast start {pid}` makes a new one"
                    ),
                    None => bail!(
                        "Tracecast is not loaded in process {pid}; `tracecast record {pid}` or \
                         `tracecast start {pid}` loads it"
                    ),
                }
            }
            Self::Socket(path) => socket::connect(path).map(Connection::new).with_context(|| {
                format!("no agent answers at {}; check the path and the forwarding", path.display())
            }),
        }
    }

    /// Connects, after loading the agent if it is not there.
    pub fn attach(&self) -> Result<Connection> {
        match self {
            Self::Process(process) => attach::attach(process),
            Self::Socket(_) => self.connect(),
        }
    }

    pub fn process(&self) -> Option<&Process> {
        match self {
            Self::Process(process) => Some(process),
            Self::Socket(_) => None,
        }
    }
}

/// `1,200 requests in 60.0 s, 1.25 MB`.
pub fn describe(status: &Status) -> String {
    let dropped = match status.dropped_requests {
        0 => String::new(),
        count => format!(" and {}", quantity(count, "dropped one")),
    };
    let size = match status.bytes as f64 {
        bytes @ ..1e6 => format!("{} kB", number(bytes / 1e3)),
        bytes => format!("{} MB", number(bytes / 1e6)),
    };
    let elapsed = Time(status.elapsed_ns as f64);
    format!("{}{dropped} in {elapsed}, {size}", quantity(status.requests, "request"))
}

pub fn classes(count: u64) -> String {
    format!("{} class{}", grouped(count), if count == 1 { "" } else { "es" })
}
