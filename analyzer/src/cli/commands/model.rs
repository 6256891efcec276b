//! `tracecast model`.

pub mod flags;
pub mod load_file;
pub mod source;

use std::path::{Path, PathBuf};

use anyhow::Result;

use self::flags::{LoadFlags, ServerFlags};
use crate::analysis::model::{Derived, derive};
use crate::cli::arguments::Input;
use crate::view::export::Destination;
use crate::view::terminal;

/// Write a simulation model of the traced server, with comments
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tracecast model shop.tct -o shop.toml
  tracecast model shop.tct --from 30s --users 40 --think 100ms
  tracecast model shop.tct --load access.log -o friday.toml
  tracecast model shop.tct --database-cores 4 --database-utilization 20%
  tracecast model shop.tct --database-mpstat mpstat.txt --database-iostat iostat.txt")]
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

impl Arguments {
    pub fn run(self) -> Result<()> {
        let knowledge = self.servers.knowledge()?;
        let mut traces = self.input.open()?;
        let Derived { mut model, mut tally, .. } = derive(&mut traces, &knowledge)?;
        let traffic = self.load.apply(&mut model, &traces.names.rules)?;
        tally.warnings.extend(traffic.into_iter().flat_map(|it| it.warnings));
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
    let file = Destination::File { path: path.to_owned(), overwrite };
    file.write(|out| Ok(out.write_all(text.as_bytes())?))
}
