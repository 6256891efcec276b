//! The options of the commands that build or run a model.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use clap::value_parser;
use tracecast_control::{Rules, parse_duration};
use tracecast_simulator::{LoadOverride, Model};

use super::load_file::LoadFile;
use crate::Window;
use crate::analysis::model::{Knowledge, Server, ServerCpu, read_iostat, read_mpstat};
use crate::analysis::traffic::Traffic;
use crate::cli::arguments::{moment, share};
use crate::view::terminal::Usage;

#[derive(clap::Args, Default, PartialEq)]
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
    #[command(flatten)]
    file: LoadFile,
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Clients, and remote servers that were not watched")]
pub struct ServerFlags {
    /// Only this period of the trace, as in 10s..40s; repeat it for more
    #[arg(long, value_name = "FROM..TO", value_parser = period, help_heading = "Reading")]
    during: Vec<Window>,
    /// The mean response time that the clients measured meanwhile; the model then gives theirs
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    client_response: Option<Duration>,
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
    /// What `mpstat` printed there meanwhile, in place of those three
    #[arg(long, value_name = "FILE", group = "database")]
    database_mpstat: Option<PathBuf>,
    /// What `iostat -x` printed there meanwhile
    #[arg(long, value_name = "FILE", requires = "database")]
    database_iostat: Option<PathBuf>,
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
    /// What `mpstat` printed there meanwhile, in place of those three
    #[arg(long, value_name = "FILE", group = "replication")]
    replication_mpstat: Option<PathBuf>,
    /// What `iostat -x` printed there meanwhile
    #[arg(long, value_name = "FILE", requires = "replication")]
    replication_iostat: Option<PathBuf>,
}

impl LoadFlags {
    pub fn apply(&self, model: &mut Model, rules: &Rules) -> Result<Option<Traffic>> {
        model.check()?;
        let Self { rate, users, think, ref file } = *self;
        if file.has_factor() && (rate.is_some() || users.is_some()) {
            let why = "--load-times sets the rate, and so do --rate and --users; give one of them";
            return Err(Usage(anyhow!(why)).into());
        }
        let traffic = file.apply(model, rules)?;
        model.override_load(&LoadOverride { rate, users, think }).map_err(|it| Usage(it.into()))?;
        for load in &mut model.loads {
            for key in ["rate", "users", "think"] {
                load.notes.entry(key.to_owned()).or_insert_with(|| "assumed".to_owned());
            }
        }
        Ok(traffic)
    }
}

impl ServerFlags {
    pub fn knowledge(&self) -> Result<Knowledge> {
        Ok(Knowledge {
            database: server(
                (self.database_cores, self.database_cpu, self.database_utilization),
                [&self.database_mpstat, &self.database_iostat],
            )?,
            replication: server(
                (self.replication_cores, self.replication_cpu, self.replication_utilization),
                [&self.replication_mpstat, &self.replication_iostat],
            )?,
            client_response: self.client_response.map(Into::into),
            methods: Vec::new(),
            windows: self.during.clone(),
        })
    }
}

fn period(text: &str) -> Result<Window> {
    let (from, to) = text.split_once("..").context("write a period as in 10s..40s")?;
    let (from, to) = (moment(from)?, moment(to)?);
    ensure!(from < to, "it does not end after it starts; both times count from the trace's start");
    Ok(Window { from: Some(from), to: Some(to) })
}

fn server(
    (mut cores, cpu, mut busy): (Option<u32>, Option<Duration>, Option<f64>),
    [mpstat, iostat]: [&Option<PathBuf>; 2],
) -> Result<Option<Server>> {
    if let Some(path) = mpstat {
        (cores, busy) = Some(read_mpstat(path, cores)?).unzip();
    }
    let disk = iostat.as_deref().map(read_iostat).transpose()?;
    let cpu = cpu.map(|time| ServerCpu::PerVisit(time.into())).or(busy.map(ServerCpu::Utilization));
    Ok(cores.zip(cpu).map(|(cores, cpu)| Server { cores, cpu, disk }))
}
