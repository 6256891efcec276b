//! The model file and the discrete-event engine. Nothing here knows of Java or of traces.
//!
//! ```
//! use std::time::Duration;
//! use tracecast_simulator::{Load, Model, Node, RunOptions, Step, Time, Transaction, simulate};
//!
//! let cpu = Time::exponential(Duration::from_millis(10));
//! let model = Model {
//!     loads: vec![Load::open(50.0)],
//!     nodes: vec![Node::new("app", 1)],
//!     transactions: vec![Transaction::new("home", 1.0, vec![Step::visit("app", cpu)])],
//!     ..Model::default()
//! };
//! assert_eq!(Model::parse(&model.to_toml(), "shop.toml")?, model);
//!
//! let forecast = simulate(&model, &RunOptions::default())?;
//! assert!(forecast.nodes["app"].utilization.is_some_and(|busy| (busy - 0.5).abs() < 0.01));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod assumptions;
mod capacity;
pub mod category;
mod engine;
mod file;
mod forecast;
mod load_dependence;
mod measure;
mod model;
mod objective;
mod parallel;
mod range;
mod run;
mod suggest;
mod what_if;

pub use assumptions::{Assumption, AssumptionKind};
pub use capacity::{
    Capacity, Cheapest, Configuration, CurvePoint, Limit, LoadUnit, NodeChoice, Price, Top,
    capacity, cheapest, saturate,
};
pub use forecast::{
    CategoryCost, CategoryForecast, DiskForecast, Forecast, GcForecast, Interval, NodeForecast,
    PoolForecast, RequestForecast, Resource, ResourceKind, Response, ResponseRange,
};
pub use model::{
    Action, Arrivals, Balancer, Bursts, Discipline, Disk, Distribution, Gc, Load, LoadDependence,
    LoadOverride, Model, Node, Notes, Pool, PoolKind, Sample, Step, Time, Transaction,
};
pub use model::{Code, RepeatedQuery, Traced, Uncertainty};
pub use objective::{Figure, Objective, Term};
pub use parallel::simulate_all;
pub use range::{RangedForecast, in_quadrature, simulate_ranges};
pub use run::{RunOptions, SimulationError, simulate};
pub use suggest::{Suggestion, SuggestionKind, Suggestions, suggest};
pub use what_if::WhatIf;

/// A fault in a model. `Display` gives one line; `render` adds the line of the file.
pub type ModelError = tracecast_text::Diagnostic;
