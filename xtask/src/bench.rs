//! The benchmarks, one to a file. `docs/internals/benchmarks.md` gives their methods.

use std::process::Command;

use anyhow::{Result, anyhow};
use clap::builder::PossibleValuesParser;
use clap::{ValueEnum, value_parser};

use crate::harness::{App, Execute, Jdk, Run, scripts};
use crate::measure::pinned::Pinned;

mod attach;
mod bottlenecks;
mod budget;
mod bytecodes;
mod call;
mod capacity;
mod cost;
mod counters;
mod counts;
mod cycles;
mod footprint;
mod native;
mod overhead;
mod paused;
mod report;
mod rewrite;
mod shares;
mod simulate;
mod start;
mod trade;
mod tree;
mod webflux;

type Benchmark = fn(&Run, &Options) -> Result<()>;

const BENCHMARKS: &[(&str, Benchmark)] = &[
    ("attach", attach::run),
    ("bottlenecks", bottlenecks::run),
    ("budget", budget::run),
    ("bytecodes", bytecodes::run),
    ("call", call::run),
    ("capacity", capacity::run),
    ("cost", cost::run),
    ("counters", counters::run),
    ("counts", counts::run),
    ("cycles", cycles::run),
    ("footprint", footprint::run),
    ("native", native::run),
    ("overhead", overhead::run),
    ("paused", paused::run),
    ("report", report::run),
    ("rewrite", rewrite::run),
    ("shares", shares::run),
    ("simulate", simulate::run),
    ("start", start::run),
    ("trade", trade::run),
    ("tree", tree::run),
    ("webflux", webflux::run),
];

const PINNED: &str =
    "For attach, paused, cost, overhead, shares, counts, capacity, bottlenecks and webflux";

/// Measure Tracecast beside what it is compared with
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  scripts/bench call tree
  scripts/bench attach --app spring --jdk 21 --side none,tracecast --seconds 20 --warm-up 120")]
pub struct Options {
    /// The benchmarks [default: all]
    #[arg(value_parser = PossibleValuesParser::new(BENCHMARKS.iter().map(|it| it.0)))]
    names: Vec<String>,
    /// How often each side is measured [default: 9, and 15 in call]
    #[arg(long, env = "LAUNCHES", value_parser = value_parser!(u32).range(1..))]
    launches: Option<u32>,
    /// The most seconds to wait for a server's compilers [default: 180, and 360 in trade]
    #[arg(long, env = "WARM_UP", value_name = "SECONDS")]
    warm_up: Option<u64>,
    /// The sides of attach, cost or trade, in order, or the plants of bottlenecks [default: all]
    #[arg(long = "side", env = "SIDES", value_name = "NAME", value_delimiter = ',')]
    sides: Vec<String>,
    /// Requests a second, in budget, cycles and trade
    #[arg(long, env = "RATE", default_value_t = 1000, value_parser = value_parser!(u32).range(1..))]
    rate: u32,
    /// The calls in the longer trace of tree
    #[arg(long, env = "CALLS_TO_READ", value_name = "COUNT", default_value_t = 100_000_000)]
    calls_to_read: u64,
    /// The module of the JDK whose sources native compiles and zips
    #[arg(long, env = "NATIVE_MODULE", value_name = "NAME", default_value = "jdk.compiler")]
    native_module: String,

    /// The applications [default: all that the benchmark suits]
    #[arg(long = "app", value_name = "NAME", value_delimiter = ',', help_heading = PINNED)]
    apps: Vec<App>,
    /// The JDKs, found through TRACECAST_TEST_JDKS [default: 21 and 25, and 8 for Trade]
    #[arg(long = "jdk", value_name = "VERSION", value_delimiter = ',', help_heading = PINNED)]
    jdks: Vec<u32>,
    /// The length of a recording, or of all the turns of one server at one load
    #[arg(long, default_value_t = 40, value_parser = value_parser!(u64).range(4..=1800))]
    #[arg(help_heading = PINNED)]
    seconds: u64,
    /// How long attach and paused go on measuring after a stop
    #[arg(long, value_name = "SECONDS", default_value_t = 30, help_heading = PINNED)]
    #[arg(value_parser = value_parser!(u64).range(1..=900))]
    after: u64,
    /// The loads of cost, and first that of webflux, in percent of the top throughput
    #[arg(long = "load", value_name = "PERCENT", value_delimiter = ',', help_heading = PINNED)]
    #[arg(default_value = "70,30,10", value_parser = value_parser!(u32).range(1..=100))]
    loads: Vec<u32>,
    /// The level to record at, in attach, overhead, shares and cycles [default: auto, and calls in cycles]
    #[arg(long, value_parser = ["auto", "stacks", "hooks", "calls"], help_heading = PINNED)]
    level: Option<String>,
}

pub fn run(options: &Options) -> Result<()> {
    let run = Run::begin(&["trade"])?;
    let all = BENCHMARKS.iter().filter(|_| options.names.is_empty());
    let named = options.names.iter().filter_map(|name| BENCHMARKS.iter().find(|it| it.0 == name));
    for (_, benchmark) in all.chain(named) {
        benchmark(&run, options)?;
        println!();
    }
    Ok(())
}

impl Options {
    fn launches(&self) -> u32 {
        self.launches.unwrap_or(9)
    }

    fn warm_up(&self) -> u64 {
        self.warm_up.unwrap_or(180)
    }

    fn sides<S: ValueEnum>(&self, by_default: &[S]) -> Result<Vec<S>> {
        let parse = |name| {
            S::from_str(name, false).map_err(|_| {
                let known: Vec<_> = S::value_variants().iter().map(name_of).collect();
                anyhow!("there is no side `{name}`: choose from {}", known.join(", "))
            })
        };
        match self.sides.is_empty() {
            true => Ok(by_default.to_vec()),
            false => self.sides.iter().flat_map(|it| it.split_whitespace()).map(parse).collect(),
        }
    }

    /// Runs `measure` for each application that was chosen and is `suited`, on each JDK.
    fn on_each_pinned(
        &self,
        run: &Run,
        suited: &[App],
        mut measure: impl FnMut(&mut Pinned) -> Result<()>,
    ) -> Result<()> {
        for app in self.apps.iter().filter(|app| !suited.contains(app)) {
            println!("SKIPPED: {app} does not suit this benchmark");
        }
        for &app in suited.iter().filter(|app| self.apps.is_empty() || self.apps.contains(app)) {
            let versions = if self.jdks.is_empty() { &[8, 21, 25] } else { &self.jdks[..] };
            for &version in versions {
                if !app.jdks().contains(&version) {
                    if !self.jdks.is_empty() {
                        println!("SKIPPED: {app} does not run on JDK {version}");
                    }
                } else if let Some(jdk) = Jdk::find(version) {
                    println!("{app} on JDK {version}");
                    measure(&mut Pinned::new(run, app, &jdk, &[])?)?;
                } else {
                    println!("SKIPPED: {app} on JDK {version}: add one to TRACECAST_TEST_JDKS");
                }
            }
        }
        Ok(())
    }
}

fn name_of(side: &impl ValueEnum) -> String {
    side.to_possible_value().map(|it| it.get_name().to_owned()).unwrap_or_default()
}

/// A command of Cargo's, for a benchmark that is a program of one of the crates.
fn cargo(arguments: &str) -> Command {
    let mut cargo = command!("cargo", "--quiet", "--locked");
    cargo.args(arguments.split(' ')).current_dir(scripts::root());
    cargo
}

fn show_indented(command: &mut Command) -> Result<()> {
    command.read()?.lines().for_each(|line| println!("  {line}"));
    Ok(())
}
