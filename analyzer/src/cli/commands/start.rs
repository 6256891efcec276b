//! `tracecast start`.

use std::env;
use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};
use tracecast_control::protocol::Command;
use tracecast_control::{Level, Settings};

use crate::cli::setting_flags::{SettingFlags, file_in};
use crate::format::printable;
use crate::live::{self, Address, Jvm};
use crate::view::terminal::{self, Usage};

/// Make a running JVM trace to a file of its own, until `tracecast stop`
#[derive(clap::Args)]
#[command(mut_arg("paused", |flag| flag.hide(true)), after_help = "\
Settings that are not given are those that the agent was loaded with. If the JVM is tracing \
already, it closes that file first.

Examples:
  tracecast start 4711 -o shop.tct
  tracecast start 4711 -o /var/tmp/shop.tct --rotate 10min --keep 2gb")]
pub struct Arguments {
    #[command(flatten)]
    address: Address,
    #[command(flatten)]
    settings: SettingFlags,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let (mut wishes, settings) = self.settings.read()?;
        if settings.file == "-" {
            let fix = "give a file, or use `tracecast record`";
            return Err(Usage(anyhow!("the JVM writes this trace, so not to `-`; {fix}")).into());
        }
        if wishes.options.iter().any(|(name, _)| name == "paused") && settings.paused {
            return Err(Usage(anyhow!("`start` begins at once; remove `paused`")).into());
        }
        let target = self.address.find()?;
        let connection = terminal::during("Attaching", || target.attach())?;
        let is_named = settings.file != Settings::default().file
            || wishes.options.iter().any(|(name, _)| name == "file");
        if let Some(process) = target.process()
            && is_named
            && Path::new(&settings.file).is_relative()
            && let here = env::current_dir()?
            && Jvm::of(process)?.shares(&here)
        {
            wishes.options.push(("file".to_owned(), file_in(&here, &settings.file)));
        }
        live::say_cost(connection, &wishes);
        let status =
            terminal::during("Starting", || target.connect()?.ask(Command::Start(wishes)))?;
        if let Some(failure) = &status.failure {
            bail!("tracing did not begin: {failure}");
        }
        ensure!(status.tracing, "tracing was stopped as soon as it began");
        let file = printable(status.file.as_deref().unwrap_or_default());
        let probes = match status.level {
            Some(Level::Stacks) => String::new(),
            _ => format!(", with probes in {}", live::classes(status.rewritten_classes)),
        };
        live::say_level(status.level);
        terminal::print(format!("Tracing to {file}{probes}\n"))
    }
}
