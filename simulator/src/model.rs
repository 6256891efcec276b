//! The model as plain data. Its parts refer to one another by name.

pub(crate) mod check;
mod check_steps;
mod code;
pub(crate) mod demand;
mod load;
mod node;
mod periodic;
mod pool;
pub(crate) mod rewrite;
mod time;
mod traced;
mod transaction;

use std::collections::BTreeMap;

pub use code::{Code, RepeatedQuery};
pub use load::{Arrivals, Bursts, Load, LoadOverride};
pub use node::{Balancer, Discipline, Disk, Gc, LoadDependence, Node};
pub use pool::{Pool, PoolKind};
pub use time::{Distribution, Time};
pub use traced::{Traced, Uncertainty};
pub use transaction::{Action, Sample, Step, Transaction};

pub(crate) use load::SOLE_LOAD;
pub(crate) use time::nanos;
pub(crate) use transaction::BASE_CATEGORY;

use crate::ModelError;

/// Comments on single values of a table, by their key in the file, such as `cores`.
pub type Notes = BTreeMap<String, String>;

/// A system and its load.
///
/// Comments and notes, here and in every part, are for [`Model::to_toml`]; parsing leaves them empty.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub comment: String,
    /// Whether a transaction that has samples replays them. If not, its steps run.
    pub replay: bool,
    /// The user classes.
    pub loads: Vec<Load>,
    pub nodes: Vec<Node>,
    /// Pools and locks.
    pub pools: Vec<Pool>,
    pub transactions: Vec<Transaction>,
    /// The recording that it was made from.
    pub traced: Option<Traced>,
}

impl Default for Model {
    fn default() -> Model {
        Model {
            comment: String::new(),
            replay: true,
            loads: Vec::new(),
            nodes: Vec::new(),
            pools: Vec::new(),
            transactions: Vec::new(),
            traced: None,
        }
    }
}

/// Reads `5%` or `0.05`.
pub(crate) fn parse_share(text: &str) -> Result<f64, String> {
    let (number, whole) = text.strip_suffix('%').map_or((text, 1.0), |number| (number, 100.0));
    let share = number.trim().parse::<f64>().ok().map(|number| number / whole);
    (share.filter(|share| (0.0..=1.0).contains(share)))
        .ok_or_else(|| format!("`{text}` is no share; write one from 0% to 100%, as 5% or 0.05"))
}

impl Model {
    /// Finds the first fault in a model built in code. Parsing and simulating both do this.
    pub fn check(&self) -> Result<(), ModelError> {
        check::check(self).map_err(ModelError::from)
    }

    pub(crate) fn node_index(&self, name: &str) -> Option<usize> {
        self.nodes.iter().position(|node| node.name == name)
    }

    pub(crate) fn pool_index(&self, name: &str) -> Option<usize> {
        self.pools.iter().position(|pool| pool.name == name)
    }

    pub(crate) fn transaction_index(&self, name: &str) -> Option<usize> {
        self.transactions.iter().position(|transaction| transaction.name == name)
    }

    /// The weight of each transaction in a load.
    pub fn weights(&self, load: &Load) -> Vec<f64> {
        let weight = |transaction: &Transaction| match load.mix.is_empty() {
            true => transaction.share,
            false => load.mix.get(&transaction.name).copied().unwrap_or(0.0),
        };
        self.transactions.iter().map(weight).collect()
    }

    /// The smallest limit at which requests are turned away, if there is any.
    pub(crate) fn tightest_limit(&self) -> Option<u32> {
        let pools =
            self.pools.iter().filter_map(|pool| Some(pool.queue?.saturating_add(pool.size)));
        self.nodes.iter().filter_map(|node| node.capacity).chain(pools).min()
    }
}
