//! The options that take a load from a load test's results or from access logs.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use tracecast_control::{Glob, Rules, parse_duration};
use tracecast_simulator::Model;

use crate::Time;
use crate::analysis::traffic::{During, Question, Traffic, traffic};
use crate::input::load_file::{DateOrder, Hints};
use crate::view::terminal::Usage;

const USUAL_PEAK: Duration = Duration::from_secs(60);
/// Every request of the period is simulated, at each load.
const LONGEST_PEAK: Duration = Duration::from_secs(3600);

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Load from a file")]
pub struct LoadFile {
    /// Take the rate, mix and bursts of the busiest minute in JMeter's or k6's results or an access
    /// log; repeat it or quote a pattern for more
    #[arg(long = "load", value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Multiply that rate by this
    #[arg(long, value_name = "FACTOR", requires = "files", value_parser = factor)]
    load_times: Option<f64>,
    #[command(flatten)]
    reading: LoadReading,
}

/// How to read such files.
#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Load from a file")]
pub struct LoadReading {
    /// Look only here, by the file's clock: friday (the last one), 2026-12-25, or FROM..TO as in
    /// 2026-12-25T09:00..2026-12-25T12:00
    #[arg(long, value_name = "WHEN")]
    load_during: Option<During>,
    /// The length of the busiest period [default: 1min]
    #[arg(long, value_name = "TIME", value_parser = peak)]
    load_peak: Option<Duration>,
    /// Paths that begin with FROM in the file begin with TO on the server, as in /shop=/
    #[arg(long, value_name = "FROM=TO", value_parser = rewrite)]
    load_rewrite: Vec<(String, String)>,
    /// Whether a date such as 01/02/2026 begins with the day or the month
    #[arg(long, value_enum, value_name = "ORDER")]
    load_dates: Option<DateOrder>,
    /// Each line of the access log ends with its response time, in ms, us or s
    #[arg(long, value_name = "UNIT", value_parser = unit)]
    load_elapsed: Option<Duration>,
}

fn factor(text: &str) -> Result<f64> {
    let factor = text.trim_matches('x').parse().ok().filter(|it| (1e-6..=1e6).contains(it));
    factor.context("write a number above 0, such as 2 or 1.5")
}

fn peak(text: &str) -> Result<Duration> {
    let length = parse_duration(text)?;
    let is_whole = !length.is_zero() && length.subsec_nanos() == 0;
    ensure!(is_whole && length <= LONGEST_PEAK, "give whole seconds, from 1s to 1h");
    Ok(length)
}

fn rewrite(text: &str) -> Result<(String, String)> {
    let paths =
        text.split_once('=').filter(|(from, to)| from.starts_with('/') && to.starts_with('/'));
    let (from, to) = paths.context("write two paths, as in /shop=/")?;
    Ok((from.into(), to.into()))
}

fn unit(text: &str) -> Result<Duration> {
    ensure!(["ms", "us", "s"].contains(&text), "write ms, us or s");
    Ok(parse_duration(&format!("1{text}"))?)
}

impl LoadFile {
    /// Gives the model the files' load, if there are any.
    pub fn apply(&self, model: &mut Model, rules: &Rules) -> Result<Option<Traffic>> {
        if self.files.is_empty() {
            return self.reading.refuse_without("--load").map(|()| None);
        }
        let traffic = self.reading.read(&self.files, model, rules)?;
        traffic.apply(model, self.load_times.unwrap_or(1.0));
        Ok(Some(traffic))
    }

    pub fn has_factor(&self) -> bool {
        self.load_times.is_some()
    }

    pub fn is_given(&self) -> bool {
        !self.files.is_empty()
    }
}

impl LoadReading {
    pub fn read(&self, paths: &[PathBuf], model: &Model, rules: &Rules) -> Result<Traffic> {
        model.check()?;
        let question = Question {
            files: list(paths)?,
            hints: Hints {
                dates: self.load_dates,
                elapsed_unit: self.load_elapsed.map(Time::from),
            },
            during: self.load_during.clone(),
            peak: self.load_peak.unwrap_or(USUAL_PEAK),
            rewrites: self.load_rewrite.clone(),
        };
        traffic(&question, model, rules)
    }

    pub fn refuse_without(&self, flag: &str) -> Result<()> {
        match *self == Self::default() {
            true => Ok(()),
            false => {
                Err(Usage(anyhow!("the options --load-... are for a file; give {flag} FILE"))
                    .into())
            }
        }
    }
}

/// A file that is named twice counts once.
fn list(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let (mut files, mut seen) = (Vec::new(), Vec::new());
    for path in paths.iter().map(|path| expand(path)).collect::<Result<Vec<_>>>()?.concat() {
        let name = path.display();
        let kind = path.metadata().map_err(|error| anyhow!("{name}: {error}"))?;
        ensure!(!kind.is_dir(), "{name} is a folder; name its logs, as in '{name}/access*'");
        ensure!(
            kind.is_file(),
            "{name} is a pipe or a device, and a load is read twice: save it to a file first"
        );
        let real = fs::canonicalize(&path)?;
        if !seen.contains(&real) {
            seen.push(real);
            files.push(path);
        }
    }
    Ok(files)
}

fn expand(path: &Path) -> Result<Vec<PathBuf>> {
    let name = path.file_name().and_then(|name| name.to_str());
    let Some(pattern) = name.filter(|name| name.contains('*') && !path.exists()).map(Glob::new)
    else {
        return Ok(vec![path.to_owned()]);
    };
    let entries = fs::read_dir(path.with_file_name(".")).into_iter().flatten().flatten();
    let names =
        entries.map(|entry| entry.file_name()).filter(|it| pattern.matches(&it.to_string_lossy()));
    let mut found = Vec::from_iter(names.map(|name| path.with_file_name(name)));
    ensure!(!found.is_empty(), "no file matches {}; check the folder", path.display());
    found.sort();
    Ok(found)
}
