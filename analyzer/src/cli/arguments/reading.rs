//! Which traces to read, and how.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use clap::Args;
use tracecast_control::parse_size;
use tracecast_trace::Ticks;

use super::moment;
use crate::cli::memory_limit;
use crate::input::fleet::By;
use crate::view::terminal::Usage;
use crate::{Options, Traces, Window};

#[derive(Args)]
pub struct Input {
    /// Traces, or folders of them
    #[arg(required = true, value_name = "TRACE")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub reading: Reading,
}

/// Traces to merge, or to show group by group.
#[derive(Args)]
pub struct Fleet {
    #[command(flatten)]
    pub input: Input,
    /// Show each node or JVM by itself, and not all merged
    #[arg(long, value_enum, value_name = "GROUP", help_heading = "Reading")]
    pub by: Option<By>,
}

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Reading")]
pub struct Reading {
    /// Leave the probes' cost in the figures
    #[arg(long)]
    raw: bool,
    /// Leave out the stack samples, and show only what the probes recorded
    #[arg(long)]
    no_samples: bool,
    /// Take the category and transaction rules from this settings file, not from the trace
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Only requests that start this long after the trace does, or later
    #[arg(long, value_name = "TIME", value_parser = moment)]
    from: Option<Ticks>,
    /// Only requests that start earlier than this
    #[arg(long, value_name = "TIME", value_parser = moment)]
    to: Option<Ticks>,
    /// Give up past this much memory [default: three quarters of what is free]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    max_memory: Option<u64>,
}

impl Input {
    pub fn open(&self) -> Result<Traces> {
        self.reading.open(&self.paths)
    }
}

impl Reading {
    pub fn open(&self, paths: &[PathBuf]) -> Result<Traces> {
        if self.to.is_some_and(|to| to <= self.from.unwrap_or_default()) {
            let fix = "both count from the trace's start, as in --from 10s --to 70s";
            return Err(Usage(anyhow!("--to is not after --from; {fix}")).into());
        }
        memory_limit::enforce(self.max_memory)?;
        let window = Window { from: self.from, to: self.to };
        let Self { raw, no_samples, ref config, .. } = *self;
        Traces::open(paths, &Options { raw, config: config.clone(), window, no_samples })
    }
}
