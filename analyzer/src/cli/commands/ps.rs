//! `tracecast ps`.

use std::time::Duration;

use anyhow::Result;
use serde::Serialize;
use tracecast_control::protocol::Command;

use crate::cli::arguments::Output;
use crate::format::{MISSING, or_missing};
use crate::live::{Connection, Jvm, Process};
use crate::view::Column::{Figure, Label, Name};

/// How long one agent may hold up the list.
const TIMEOUT: Duration = Duration::from_secs(2);

/// List the HotSpot JVMs that you can trace, in containers too
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tracecast ps
  sudo tracecast ps --format json")]
pub struct Arguments {
    /// Only these processes
    #[arg(value_name = "PID")]
    pids: Vec<u32>,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct List {
    jvms: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    pid: u32,
    user: String,
    java_version: Option<String>,
    main: Option<String>,
    loaded: bool,
    /// `None` if the agent does not answer.
    tracing: Option<bool>,
}

impl Row {
    fn of(pid: u32) -> Option<Self> {
        let process = Process::open(pid).ok()?;
        let jvm = Jvm::find(&process).ok()??;
        let is_tracing = || {
            let status = Connection::to(&process).ok()??.ask_within(Command::Status, TIMEOUT);
            Some(status.ok()?.tracing)
        };
        Some(Self {
            pid,
            user: process.user_name(),
            java_version: jvm.java_version(),
            main: jvm.main().map(str::to_owned),
            loaded: jvm.agent.is_some(),
            tracing: if jvm.agent.is_some() { is_tracing() } else { Some(false) },
        })
    }

    fn cells(&self) -> Vec<String> {
        let state = match (self.loaded, self.tracing) {
            (false, _) => MISSING,
            (true, Some(true)) => "tracing",
            (true, Some(false)) => "loaded",
            (true, None) => "no answer",
        };
        let [version, main] = [&self.java_version, &self.main].map(|it| or_missing(it.as_ref()));
        vec![self.pid.to_string(), self.user.clone(), version, state.to_owned(), main]
    }
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let pids = if self.pids.is_empty() { Process::ids()? } else { self.pids };
        let list = List { jvms: pids.into_iter().filter_map(Row::of).collect() };
        let warning = list.jvms.is_empty().then(|| {
            let is_root = rustix::process::geteuid().is_root();
            format!("no JVM was found{}", if is_root { "" } else { "; root sees other users' too" })
        });
        self.output.show(&list, "jvms", warning.as_slice(), |page, list| {
            let columns =
                [Figure("pid"), Label("user"), Label("java"), Label("tracecast"), Name("main")];
            page.table(&columns, list.jvms.iter().map(Row::cells));
        })
    }
}
