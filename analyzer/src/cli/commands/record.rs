//! `tracecast record`.

use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, anyhow, bail, ensure};
use tracecast_control::{Settings, parse_duration, protocol};

use crate::cli::setting_flags::SettingFlags;
use crate::format::printable;
use crate::live::{self, Address, Destination, Ending, Interrupts, Process, Target};
use crate::view::terminal::{self, Usage};

/// Trace a running JVM for a while
#[derive(clap::Args)]
#[command(
    mut_args(|flag| match flag.get_id().as_str() {
        "rotate" | "keep" | "paused" => flag.hide(true),
        _ => flag,
    }),
    after_help = "\
Examples:
  tracecast record 4711 -d 60s -o shop.tct
  tracecast record 4711 --level hooks
  tracecast record 4711 -d 10s --include 'com.shop.*' --exact
  ssh shop1 tracecast record 4711 -o - > shop.tct
  tracecast record --socket shop1.sock -o shop.tct"
)]
pub struct Arguments {
    #[command(flatten)]
    address: Address,
    /// How long to trace; Ctrl-C ends it sooner
    #[arg(short, long, value_name = "TIME", default_value = "60s", value_parser = length)]
    duration: Duration,
    #[command(flatten)]
    settings: SettingFlags,
}

fn length(text: &str) -> Result<Duration> {
    let duration = parse_duration(text)?;
    ensure!(!duration.is_zero(), "give a time above zero, such as 60s");
    Ok(duration)
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let (wishes, settings) = self.settings.read()?;
        check(&settings)?;
        let target = self.address.find()?;
        let pid = match &target {
            Target::Process(process) => process.pid,
            Target::Socket(_) if settings.file.contains("%p") => target.connect()?.status()?.pid,
            Target::Socket(_) => 0,
        };
        let path = settings.trace_path(pid, SystemTime::now());
        let mut destination = Destination::open(&path, settings.overwrite)?;
        let interrupts = Interrupts::catch()?;
        let connection = terminal::during("Attaching", || target.attach())?;
        live::say_cost(connection, &wishes);
        ensure!(!interrupts.has_come(), "interrupted before tracing began");
        let ending = terminal::during("Starting", || {
            live::record(target.connect()?, wishes, self.duration, &mut destination, &interrupts)
        })?;
        report(&ending, &destination, &target, interrupts.was_suspended())
    }
}

fn check(settings: &Settings) -> Result<(), Usage> {
    if settings.rotate.is_some() {
        let fix = "remove `rotate` and `keep`, or use `tracecast start`";
        return Err(Usage(anyhow!("a recording is one file; {fix}")));
    }
    if settings.paused {
        return Err(Usage(anyhow!("a recording begins at once; remove `paused`")));
    }
    Ok(())
}

fn report(
    ending: &Ending,
    destination: &Destination,
    target: &Target,
    was_suspended: bool,
) -> Result<()> {
    let name = destination.name();
    let status = match ending {
        Ending::Whole(status) => status,
        Ending::Cut(status) if was_suspended => bail!(
            "this command was suspended, and the agent waits only {} s for it to take the trace; \
             {name} can be read, and has about the first {}",
            protocol::TIMEOUT.as_secs(),
            live::describe(status)
        ),
        Ending::Cut(status) => {
            let loss = format!("{name} can be read, but lacks the last moments");
            if !target.process().is_some_and(Process::is_exiting) {
                bail!("the connection closed before the trace was complete; {loss}");
            }
            terminal::warn(&[format!("the JVM ended abruptly; {loss}")]);
            status
        }
    };
    let result = printable(&format!("Wrote {name}: {}", live::describe(status))).into_owned();
    match destination.path {
        Some(_) => terminal::print(result + "\n")?,
        None => terminal::say(&result),
    }
    live::warn_if_uncounted(status);
    let failure = status.failure.clone().map_or(Ok(()), |failure| Err(anyhow!(failure)));
    failure.context("tracing stopped early")
}
