//! What the stage `measure` leaves for the others, in `measurements.json` beside the traces.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Context, Result};
use camino::Utf8Path;
use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::harness::App;
use crate::harness::load::Report;

const FILE: &str = "measurements.json";

/// An untraced server and its mix of requests.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Setup {
    #[value(name = "none")]
    Usual,
    Mix,
    Pool,
    Latency,
    Replication,
}

impl Setup {
    pub fn name(self) -> &'static str {
        match self {
            Self::Usual => "usual",
            Self::Mix => "mix",
            Self::Pool => "pool",
            Self::Latency => "latency",
            Self::Replication => "replication",
        }
    }
}

/// The traced load that a model is made from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Basis {
    Light,
    Heavy,
    Replicated,
}

impl Basis {
    pub fn name(self) -> &'static str {
        match self {
            Self::Light => "light",
            Self::Heavy => "heavy",
            Self::Replicated => "replicated",
        }
    }

    /// The name of the traced server, and of its trace.
    pub fn server(self) -> &'static str {
        if self == Self::Replicated { "traced-replication" } else { "traced" }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Experiment {
    pub app: App,
    /// The JDK and the processor.
    pub machine: String,
    /// What the relay adds to a round trip.
    pub latency_ns: Option<u64>,
    pub points: Vec<Point>,
    pub traced: BTreeMap<Basis, Vec<Traced>>,
    /// By round: the milliseconds of a fixed loop after each point.
    pub loops: Vec<(u32, f64)>,
    /// By round: the compilers' share of a core.
    pub compilers: Vec<(u32, f64)>,
}

/// One setup at one load.
#[derive(Serialize, Deserialize)]
pub struct Point {
    pub name: String,
    pub setup: Setup,
    /// Options that the load generator and `simulate` both take.
    pub load: String,
    pub rounds: Vec<Measured>,
}

#[derive(Serialize, Deserialize)]
pub struct Measured {
    pub round: u32,
    /// The server's name among the report's processes.
    pub server: String,
    pub report: Report,
}

/// One round's load on a traced server. Times are since 1970.
#[derive(Serialize, Deserialize)]
pub struct Traced {
    pub from_ms: u64,
    pub to_ms: u64,
    pub measured: Measured,
}

/// A forecast to make of a point.
pub struct Case<'a> {
    pub label: String,
    pub point: &'a Point,
    pub basis: Basis,
    pub what_if: Option<String>,
}

impl Experiment {
    pub fn read(out: &Utf8Path) -> Result<Self> {
        let json = fs::read(out.join(FILE)).with_context(|| {
            format!("{out} holds no measurements: run the stage `measure` first")
        })?;
        serde_json::from_slice(&json).with_context(|| format!("{out}/{FILE}"))
    }

    pub fn write(&self, out: &Utf8Path) -> Result<()> {
        Ok(fs::write(out.join(FILE), serde_json::to_vec_pretty(self)?)?)
    }

    /// Each point, then those that are forecast a second time, from another trace.
    pub fn cases(&self) -> Vec<Case<'_>> {
        let first = self.points.iter().map(|point| Case {
            label: point.name.clone(),
            point,
            basis: if point.setup == Setup::Replication { Basis::Replicated } else { Basis::Light },
            what_if: match point.setup {
                Setup::Usual | Setup::Replication => None,
                Setup::Mix => Some(super::setups::other_mix_what_if(self.app)),
                Setup::Pool => Some("connections.size=x0.5".into()),
                Setup::Latency => self.latency_ns.map(|it| format!("database.latency=+{it}ns")),
            },
        });
        let again = [
            ("15-from-75", "usual-15", Basis::Heavy, None),
            ("unreplicated-50", "usual-50", Basis::Replicated, Some("replication=off")),
            ("unreplicated-top", "usual-top", Basis::Replicated, Some("replication=off")),
        ];
        let again = again.into_iter().filter(|it| self.traced.contains_key(&it.2));
        let again = again.filter_map(|(label, name, basis, what_if)| {
            let point = self.points.iter().find(|point| point.name == name)?;
            Some(Case { label: label.into(), point, basis, what_if: what_if.map(String::from) })
        });
        first.chain(again).collect()
    }
}
