//! `tracecast report`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::value_parser;
use tracecast_analyzer::analysis::why::MOST_SUBJECTS;
use tracecast_analyzer::output::printable;

use crate::arguments::Input;
use crate::report::{Document, Figures, report};
use crate::terminal;

/// Write one HTML file with the findings and all figures, which works offline
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tracecast report shop.tct -o shop.html
  tracecast report traces/ --from 30s --slow 50")]
pub struct Arguments {
    /// The file to write, or - for standard output [default: the first trace's name, with .html]
    #[arg(short = 'o', long, value_name = "FILE")]
    file: Option<PathBuf>,
    /// Replace the file even if it is no earlier report
    #[arg(long)]
    overwrite: bool,
    /// How many of the slowest requests to explain
    #[arg(long, default_value_t = 20, value_name = "COUNT")]
    #[arg(value_parser = value_parser!(u16).range(1..=MOST_SUBJECTS as i64))]
    slow: u16,
    #[command(flatten)]
    input: Input,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let traces = self.input.open()?;
        let path = self.file.unwrap_or_else(|| default_name(&self.input.paths[0]));
        Document::check_destination(&path, self.overwrite)?;
        let figures =
            terminal::during("reading the traces", || Figures::of(&traces, self.slow.into()))?;
        report(&traces, &figures)?.save(&path, self.overwrite)?;
        terminal::warn(&figures.summary.tally.warnings);
        if path != *"-" {
            terminal::say(&format!("wrote {}", printable(&path.display().to_string())));
        }
        Ok(())
    }
}

/// In the working directory, since a trace's own folder may be a server's.
fn default_name(trace: &Path) -> PathBuf {
    let name = if trace.is_dir() { trace.file_name() } else { trace.file_stem() };
    Path::new(name.unwrap_or("tracecast".as_ref())).with_added_extension("html")
}
