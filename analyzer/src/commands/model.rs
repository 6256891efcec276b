//! `tracecast model`.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::value_parser;
use tracecast_analyzer::analysis::model::{Derived, Server, ServerCpu, Servers, derive};
use tracecast_control::parse_duration;
use tracecast_simulator::{LoadOverride, Model};
use tracecast_trace::ChunkReader;

use crate::arguments::{Input, share};
use crate::terminal::{self, Usage};

/// Write a simulation model of the traced server, with comments
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tracecast model shop.tct -o shop.toml
  tracecast model shop.tct --from 30s --users 40 --think 100ms
  tracecast model shop.tct --database-cores 4 --database-utilization 20%")]
pub struct Arguments {
    /// The file to write [default: standard output]
    #[arg(short = 'o', long, value_name = "FILE")]
    file: Option<PathBuf>,
    /// Replace the file if it exists
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    load: LoadFlags,
    #[command(flatten)]
    servers: ServerFlags,
    #[command(flatten)]
    input: Input,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Load")]
pub struct LoadFlags {
    /// Requests a second, arriving at random, whatever the response time
    #[arg(long, value_name = "PER_SECOND", allow_negative_numbers = true)]
    rate: Option<f64>,
    /// Users who each wait for their answer, think, and ask again
    #[arg(long, value_name = "COUNT")]
    users: Option<u32>,
    /// The users' mean think time
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    think: Option<Duration>,
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Remote servers, which otherwise never saturate")]
pub struct ServerFlags {
    /// The database server's cores; give its CPU time or its utilization too
    #[arg(long, value_name = "COUNT", value_parser = value_parser!(u32).range(1..))]
    #[arg(requires = "database")]
    database_cores: Option<u32>,
    /// Its CPU time for one db-io call
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    #[arg(group = "database", requires = "database_cores")]
    database_cpu: Option<Duration>,
    /// How busy its cores were while the trace was recorded
    #[arg(long, value_name = "SHARE", value_parser = share)]
    #[arg(group = "database", requires = "database_cores")]
    database_utilization: Option<f64>,
    /// The replication server's cores; give its CPU time or its utilization too
    #[arg(long, value_name = "COUNT", value_parser = value_parser!(u32).range(1..))]
    #[arg(requires = "replication")]
    replication_cores: Option<u32>,
    /// Its CPU time for one repl-io call
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    #[arg(group = "replication", requires = "replication_cores")]
    replication_cpu: Option<Duration>,
    /// How busy its cores were while the trace was recorded
    #[arg(long, value_name = "SHARE", value_parser = share)]
    #[arg(group = "replication", requires = "replication_cores")]
    replication_utilization: Option<f64>,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let Derived { mut model, tally } =
            derive(&mut self.input.open()?, &self.servers.servers())?;
        self.load.apply(&mut model)?;
        match &self.file {
            Some(path) => write(path, &model.to_toml(), self.overwrite)?,
            None => terminal::print(model.to_toml())?,
        }
        terminal::warn(&tally.warnings);
        Ok(())
    }
}

/// People edit such files, so one is replaced only when they ask, and a trace never is.
pub(super) fn write(path: &Path, text: &str, overwrite: bool) -> Result<()> {
    let shown = path.display();
    if overwrite && path.symlink_metadata().is_ok_and(|it| it.is_file() || it.is_symlink()) {
        let is_trace = path.is_file() && ChunkReader::open(File::open(path)?).is_ok();
        ensure!(!is_trace, "{shown} is a trace; give the file another name, such as shop.toml");
        std::fs::remove_file(path).with_context(|| format!("{shown} cannot be replaced"))?;
    }
    match File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes())) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            bail!("{shown} exists; choose another name with -o, or replace it with --overwrite")
        }
        result => result.with_context(|| format!("{shown} cannot be written")),
    }
}

impl LoadFlags {
    pub fn apply(&self, model: &mut Model) -> Result<()> {
        model.check()?;
        let Self { rate, users, think } = *self;
        model.override_load(&LoadOverride { rate, users, think }).map_err(|it| Usage(it.into()))?;
        for load in &mut model.loads {
            for key in ["rate", "users", "think"] {
                load.notes.entry(key.to_owned()).or_insert_with(|| "assumed".to_owned());
            }
        }
        Ok(())
    }
}

impl ServerFlags {
    pub fn servers(&self) -> Servers {
        let server = |cores: Option<u32>, cpu: Option<Duration>, busy: Option<f64>| {
            let per_visit = cpu.map(|time| ServerCpu::PerVisit(time.into()));
            Some(Server { cores: cores?, cpu: per_visit.or(busy.map(ServerCpu::Utilization))? })
        };
        Servers {
            database: server(self.database_cores, self.database_cpu, self.database_utilization),
            replication: server(
                self.replication_cores,
                self.replication_cpu,
                self.replication_utilization,
            ),
        }
    }
}
