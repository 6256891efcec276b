//! What the stage `measure` leaves for the others, in `measurements.json` beside the traces.

use std::str::FromStr;
use std::{fmt, fs};

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::harness::App;
use crate::measure::series::Series;

const FILE: &str = "measurements.json";

/// An application and its database.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Subject {
    pub app: App,
    pub on_postgres: bool,
}

impl Subject {
    pub fn all() -> impl Iterator<Item = Self> {
        let usual = App::value_variants().iter().map(|&app| Self { app, on_postgres: false });
        usual.chain([App::Trade, App::Spring].map(|app| Self { app, on_postgres: true }))
    }

    pub fn name(self) -> String {
        format!("{}{}", self.app.module(), if self.on_postgres { "-postgres" } else { "" })
    }
}

impl FromStr for Subject {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let known = || Vec::from_iter(Self::all().map(Self::name)).join(", ");
        Self::all().find(|it| it.name() == name).ok_or_else(|| format!("give one of {}", known()))
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.app, if self.on_postgres { " on PostgreSQL" } else { "" })
    }
}

/// The traced load that a model is made from.
#[derive(Clone, Copy, PartialEq)]
pub enum Basis {
    Steady,
    Ramp,
}

impl Basis {
    pub const BOTH: [Self; 2] = [Self::Steady, Self::Ramp];

    pub fn name(self) -> &'static str {
        match self {
            Self::Steady => "steady",
            Self::Ramp => "ramp",
        }
    }

    pub fn trace(self, out: &Utf8Path, round: usize) -> Utf8PathBuf {
        out.join(format!("{}-{round}.tct", self.name()))
    }
}

#[derive(Serialize, Deserialize)]
pub struct Experiment {
    pub subject: Subject,
    /// The JDK and the processor.
    pub machine: String,
    /// The loads of the points: a percentage of the first top throughputs, and requests a second.
    pub loads: Vec<(u32, f64)>,
    pub rounds: Vec<Round>,
}

#[derive(Serialize, Deserialize)]
pub struct Round {
    /// The load that was traced, for each [`Basis`].
    pub traced: [Turn; 2],
    /// Untraced, one for each of the experiment's loads.
    pub points: Vec<Turn>,
    /// Untraced, at saturation.
    pub top: Turn,
    /// The compilers' share of a core.
    pub compilers: f64,
}

/// One short load.
#[derive(Clone, Serialize, Deserialize)]
pub struct Turn {
    pub requests: f64,
    pub throughput: f64,
    pub mean_ns: f64,
    pub p95_ns: f64,
    /// The server's, for one request.
    pub cpu_ns: f64,
}

/// Which rounds a measurement is taken from.
#[derive(Clone, Copy)]
pub enum Rounds {
    All,
    Odd,
    Even,
}

impl Experiment {
    pub fn is_in(out: &Utf8Path) -> bool {
        out.join(FILE).exists()
    }

    pub fn read(out: &Utf8Path) -> Result<Self> {
        let json = fs::read(out.join(FILE)).with_context(|| {
            format!("{out} holds no measurements: run the stage `measure` first")
        })?;
        serde_json::from_slice(&json).with_context(|| format!("{out}/{FILE}"))
    }

    pub fn write(&self, out: &Utf8Path) -> Result<()> {
        Ok(fs::write(out.join(FILE), serde_json::to_vec_pretty(self)?)?)
    }

    pub fn median(&self, rounds: Rounds, figure: impl Fn(&Round) -> f64) -> f64 {
        let (first, step) = match rounds {
            Rounds::All => (0, 1),
            Rounds::Odd => (0, 2),
            Rounds::Even => (1, 2),
        };
        Series::from_iter(self.rounds.iter().skip(first).step_by(step).map(figure)).median()
    }

    /// The numbers of the rounds whose recordings make a model: the middle half, by their own CPU time
    /// per request. The truth is a median, so the rounds in which the host was slow count on neither side.
    pub fn middle_rounds(&self, basis: Basis) -> Vec<usize> {
        let cpu = |&number: &usize| self.rounds[number - 1].traced[basis as usize].cpu_ns;
        let mut numbers = Vec::from_iter(1..=self.rounds.len());
        numbers.sort_by(|a, b| cpu(a).total_cmp(&cpu(b)));
        let quarter = numbers.len() / 4;
        let mut middle = numbers[quarter..numbers.len() - quarter].to_vec();
        middle.sort_unstable();
        middle
    }

    pub fn top(&self, rounds: Rounds) -> f64 {
        self.median(rounds, |it| it.top.throughput)
    }
}
