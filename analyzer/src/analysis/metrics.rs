//! Named metrics as reports show them: every row has the same keys, and null for what it lacks.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer};
use tracecast_trace::Extent;

use super::counters::ratios;
use crate::Traces;
use crate::collect::Request;
use crate::collect::calls::{Cost, NodeId, Tree};
use crate::input::names::Metric;

/// Figures by name: a JSON object.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Values(pub Vec<(Arc<str>, Option<f64>)>);

impl Values {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, name: &str) -> Option<f64> {
        self.0.iter().find(|(key, _)| **key == *name)?.1
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|(key, _)| **key == *name)
    }

    /// Adds values with the same keys, or takes them if there are none yet.
    pub fn add(&mut self, other: &Self) {
        if self.is_empty() {
            self.clone_from(other);
            return;
        }
        for ((_, sum), (_, value)) in self.0.iter_mut().zip(&other.0) {
            *sum = value.map(|value| value + sum.unwrap_or(0.0)).or(*sum);
        }
    }
}

impl Serialize for Values {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let number = |name: &str, value: f64| match value.round() {
            whole if whole == value || name.ends_with("_ns") => (whole as u64).into(),
            _ => serde_json::Value::from(value),
        };
        let fields = self.0.iter().map(|(name, value)| (name, value.map(|it| number(name, it))));
        serializer.collect_map(fields)
    }
}

/// The totals of some calls. In JSON, a key that would be empty is left out.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Used {
    /// With their callees', on all threads.
    #[serde(skip_serializing_if = "Values::is_empty")]
    pub metrics: Values,
    /// Without, for the metrics that tell.
    #[serde(skip_serializing_if = "Values::is_empty")]
    pub self_metrics: Values,
    /// Such as cycles per instruction.
    #[serde(skip_serializing_if = "Values::is_empty")]
    pub ratios: Values,
}

impl Used {
    pub fn new(metrics: Values, self_metrics: Values) -> Self {
        Self { ratios: ratios(&metrics), metrics, self_metrics }
    }

    /// Adds other calls of the same method. Within a recursive call, only their own part is new.
    pub fn add(&mut self, other: &Self, is_outermost: bool) {
        self.self_metrics.add(&other.self_metrics);
        if is_outermost {
            self.metrics.add(&other.metrics);
            self.ratios = ratios(&self.metrics);
        }
    }
}

/// What a request uses on average, on all threads.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct MeanUsed {
    #[serde(skip_serializing_if = "Values::is_empty")]
    pub mean_metrics: Values,
    #[serde(skip_serializing_if = "Values::is_empty")]
    pub ratios: Values,
}

/// The metrics of one report: the counters that were asked for, then the others by name.
#[derive(Clone, Debug, Default)]
pub struct Catalog(Vec<(Metric, Arc<str>)>);

impl Catalog {
    pub fn new(traces: &Traces, seen: impl IntoIterator<Item = Metric>) -> Self {
        let mut metrics: Vec<(Metric, Arc<str>)> = Vec::new();
        let wanted = || traces.files.iter().flat_map(|it| &it.counters.wanted).map(|it| it.0);
        for metric in wanted().chain(seen) {
            if metrics.iter().all(|(known, _)| *known != metric) {
                metrics.push((metric, traces.names.symbols[metric.name].into()));
            }
        }
        metrics.sort_by(|a, b| (&a.1, a.0.extent).cmp(&(&b.1, b.0.extent)));
        metrics.dedup_by_key(|(metric, _)| metric.name);
        let place = |metric| wanted().position(|it| it == metric).unwrap_or(usize::MAX);
        metrics.sort_by_key(|(metric, _)| place(*metric));
        Self(metrics)
    }

    pub fn of_trees<'a>(traces: &Traces, trees: impl Iterator<Item = &'a Tree<Cost>>) -> Self {
        Self::new(traces, trees.flat_map(|tree| tree.amounts.iter().map(|(_, metric, _)| metric)))
    }

    pub fn metrics(&self) -> &[(Metric, Arc<str>)] {
        &self.0
    }

    pub fn values(&self, mut value: impl FnMut(Metric) -> Option<f64>) -> Values {
        Values(self.0.iter().map(|(metric, name)| (name.clone(), value(*metric))).collect())
    }

    /// Gives the totals at any node of `tree`.
    pub fn used(&self, tree: &Tree<Cost>) -> impl Fn(NodeId) -> Used + use<> {
        let totals = self.0.iter().map(|(it, name)| (name.clone(), tree.total_amounts(*it)));
        let own = self.0.iter().filter(|(metric, _)| metric.extent == Extent::Own);
        let own = own.map(|(metric, name)| (name.clone(), tree.own_amounts(*metric)));
        let columns: [Vec<_>; 2] = [totals.collect(), own.collect()];
        move |node| {
            let [totals, own] = columns.each_ref().map(|columns| {
                let at = |(name, all): &(Arc<str>, Vec<Option<f64>>)| {
                    (name.clone(), all[node.index()].map(f64::round))
                };
                Values(columns.iter().map(at).collect())
            });
            Used::new(totals, own)
        }
    }
}

/// Sums over whole requests. Each metric's mean is over those that have it.
#[derive(Debug, Default)]
pub struct RequestSums(FxHashMap<Metric, (f64, u64)>);

impl RequestSums {
    #[inline]
    pub fn add(&mut self, request: &Request<'_>) {
        if request.has_amounts() {
            for (metric, amount) in request.total_amounts() {
                let (sum, requests) = self.0.entry(metric).or_default();
                (*sum, *requests) = (*sum + amount, *requests + 1);
            }
        }
    }

    pub fn metrics(&self) -> impl Iterator<Item = Metric> {
        self.0.keys().copied()
    }

    pub fn means(&self, catalog: &Catalog) -> MeanUsed {
        let mean = |metric| self.0.get(&metric).map(|&(sum, requests)| sum / requests as f64);
        let mean_metrics = catalog.values(mean);
        MeanUsed { ratios: ratios(&mean_metrics), mean_metrics }
    }
}
