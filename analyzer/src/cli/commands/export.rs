//! `tracecast export`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Result, anyhow};
use clap::ValueEnum;
use tracecast_trace::Ticks;

use crate::cli::arguments::{self, Input, Selection};
use crate::format::printable;
use crate::input::fleet::By;
use crate::view::export::{
    Collector, Destination, Folded, Format, Otlp, Parquet, Perfetto, Pprof, Receiver, SpanFilter,
};
use crate::view::terminal::{self, Usage};

/// Write traces in a format that another tool reads
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tracecast export shop.tct --format folded --metric wall | flamegraph.pl > shop.svg
  tracecast export shop.tct --format pprof -o shop.pb.gz
  tracecast export shop.tct --format perfetto --slowest 100 -o shop.pftrace
  tracecast export shop.tct --format otlp --min-duration 1ms --endpoint http://collector:4318
  tracecast export traces/ --format parquet -o tables/")]
pub struct Arguments {
    /// The format to write
    #[arg(long, value_enum)]
    format: Kind,
    /// The file to write, or for parquet the folder [default: standard output]
    #[arg(short = 'o', long, value_name = "FILE")]
    file: Option<PathBuf>,
    /// Replace the file if it exists
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    selection: Selection,
    /// folded: what to count: cpu, wall, calls, or a recorded metric such as bytecodes [default: cpu]
    #[arg(long, value_name = "NAME")]
    metric: Option<String>,
    /// folded, pprof: start each stack with its node or JVM
    #[arg(long, value_enum, value_name = "GROUP")]
    by: Option<By>,
    /// perfetto, otlp: only this many requests, the slowest
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u32).range(1..))]
    slowest: Option<u32>,
    /// perfetto, otlp: leave shorter calls out
    #[arg(long, value_name = "TIME", value_parser = arguments::moment)]
    min_duration: Option<Ticks>,
    /// otlp: post to this collector by HTTP or HTTPS, and write no file [default, without -o:
    /// OTEL_EXPORTER_OTLP_ENDPOINT, if that is set]
    #[arg(long, value_name = "URL", conflicts_with = "file")]
    endpoint: Option<String>,
    /// otlp: a header to post with; repeat it for more
    #[arg(long, value_name = "NAME=VALUE", conflicts_with = "file")]
    header: Vec<String>,
    /// otlp: the service's name [default: OTEL_SERVICE_NAME, or the main class or jar]
    #[arg(long, value_name = "NAME")]
    service: Option<String>,
    #[command(flatten)]
    input: Input,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Kind {
    /// Folded stacks, for flame graph tools
    Folded,
    /// A timeline of every call, for ui.perfetto.dev
    Perfetto,
    /// A profile of CPU time, wall time and calls, for `go tool pprof`
    Pprof,
    /// OpenTelemetry traces
    Otlp,
    /// Tables of requests and calls, for Spark, Trino or DuckDB
    Parquet,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let collector = self.collector().map_err(Usage)?;
        let is_posted = collector.is_some();
        let (format, place) =
            self.check(is_posted).and_then(|()| self.format(collector)).map_err(Usage)?;
        let exported = match format.export(self.input.open()?, self.selection.glob().as_ref()) {
            Err(error) if !is_posted && terminal::is_closed_pipe(&error) => {
                return Ok(());
            }
            result => result?,
        };
        if let Some(place) = place {
            terminal::say(&printable(&format!("Exported {} to {place}", exported.contents)));
        }
        terminal::warn(&exported.warnings);
        Ok(())
    }

    fn file(&self) -> Option<&PathBuf> {
        self.file.as_ref().filter(|path| path.as_os_str() != "-")
    }

    fn collector(&self) -> Result<Option<Collector>> {
        match self.format == Kind::Otlp && self.file.is_none() {
            true => Collector::find(self.endpoint.as_deref(), &self.header),
            false => Ok(None),
        }
    }

    /// A flag that the format would ignore is a mistake.
    fn check(&self, is_posted: bool) -> Result<()> {
        use Kind::*;
        let flags: [(&str, bool, &[Kind]); 6] = [
            ("--metric", self.metric.is_some(), &[Folded]),
            ("--by", self.by.is_some(), &[Folded, Pprof]),
            ("--slowest", self.slowest.is_some(), &[Perfetto, Otlp]),
            ("--min-duration", self.min_duration.is_some(), &[Perfetto, Otlp]),
            ("--endpoint", self.endpoint.is_some(), &[Otlp]),
            ("--service", self.service.is_some(), &[Otlp]),
        ];
        let mut misplaced =
            flags.iter().filter(|(_, set, kinds)| *set && !kinds.contains(&self.format));
        if let Some((flag, _, kinds)) = misplaced.next() {
            let names =
                kinds.iter().filter_map(|it| Some(it.to_possible_value()?.get_name().to_owned()));
            return Err(anyhow!(
                "{flag} is only for --format {}",
                Vec::from_iter(names).join(" or ")
            ));
        }
        anyhow::ensure!(
            is_posted || self.header.is_empty(),
            "--header is for posting: name the collector with --format otlp --endpoint URL"
        );
        let is_shown = self.file().is_none() && !is_posted && io::stdout().is_terminal();
        anyhow::ensure!(
            !is_shown || self.format == Folded,
            "this format is no text: say where to write it with -o"
        );
        Ok(())
    }

    /// With the place that it writes to, unless that is standard output.
    fn format(&self, collector: Option<Collector>) -> Result<(Box<dyn Format>, Option<String>)> {
        let (by, overwrite) = (self.by, self.overwrite);
        let to = self
            .file()
            .cloned()
            .map_or(Destination::Stdout, |path| Destination::File { path, overwrite });
        let mut place = self.file().map(|path| path.display().to_string());
        let filter = SpanFilter {
            slowest: self.slowest.map(|count| count as usize),
            shortest_call: self.min_duration.unwrap_or_default(),
        };
        let format: Box<dyn Format> = match self.format {
            Kind::Folded => {
                let metric = self.metric.as_deref().unwrap_or("cpu").replace('-', "_");
                Box::new(Folded { to, metric, by })
            }
            Kind::Perfetto => Box::new(Perfetto { to, filter }),
            Kind::Pprof => Box::new(Pprof { to, by }),
            Kind::Otlp => {
                place = collector.as_ref().map(|it| it.address().to_owned()).or(place);
                let to = collector.map_or(Receiver::File(to), Receiver::Collector);
                Box::new(Otlp { to, filter, service: self.service.clone() })
            }
            Kind::Parquet => {
                let folder =
                    self.file().ok_or_else(|| anyhow!("name a folder for the tables with -o"))?;
                Box::new(Parquet { folder: folder.clone(), overwrite })
            }
        };
        Ok((format, place))
    }
}
