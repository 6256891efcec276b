//! The results of a run, as plain data. A figure that the run cannot give is `None`.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

/// A 95% confidence interval: its low and high end. It covers the run's own noise, not the
/// model's distance from the real system.
pub type Interval<T> = [T; 2];

/// What the model does in its steady state.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Forecast {
    /// False if a queue grows without end. Then there is no steady state, and no figure of one.
    /// JSON has [`crate::RangedForecast::stable`] in its place.
    #[serde(skip)]
    pub stable: bool,
    /// The busiest resource, or the one that is overloaded.
    pub bottleneck: Option<Resource>,
    /// Requests measured, rejected ones included.
    pub requests: u64,
    /// Requests run and discarded before measuring began.
    pub warmup_requests: u64,
    /// The simulated time that was measured.
    pub simulated_ns: u64,
    /// Visits to CPUs and disks in the whole run: the work that simulating took.
    pub visits: u64,
    /// Completed requests a second.
    pub throughput: Option<f64>,
    pub throughput_ci: Option<Interval<f64>>,
    /// Of completed requests, without think time.
    pub response: Response,
    /// The share of requests that a full queue turned away.
    pub rejected_share: Option<f64>,
    pub nodes: BTreeMap<String, NodeForecast>,
    /// Pools and locks.
    pub pools: BTreeMap<String, PoolForecast>,
    /// By user class.
    pub loads: Vec<RequestForecast>,
    /// The transactions that arrive. A called one counts within its caller.
    pub transactions: Vec<RequestForecast>,
    pub categories: Vec<CategoryForecast>,
    /// Why the figures are missing or less sure than they look, and what to do.
    pub warnings: Vec<String>,
}

/// A spread of times.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Response {
    pub mean_ns: Option<u64>,
    pub p50_ns: Option<u64>,
    pub p90_ns: Option<u64>,
    pub p95_ns: Option<u64>,
    pub p99_ns: Option<u64>,
    pub mean_ci_ns: Option<Interval<u64>>,
    pub p50_ci_ns: Option<Interval<u64>>,
    pub p90_ci_ns: Option<Interval<u64>>,
    pub p95_ci_ns: Option<Interval<u64>>,
    pub p99_ci_ns: Option<Interval<u64>>,
}

/// The least and the most that response times may be. An end is `None` if it is unstable.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct ResponseRange {
    pub low: Option<Response>,
    pub high: Option<Response>,
}

/// The requests of one transaction or one user class.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct RequestForecast {
    pub name: String,
    /// Completed in the measured time.
    pub requests: u64,
    pub throughput: Option<f64>,
    pub rejected_share: Option<f64>,
    pub response: Response,
    /// The mean response time, split by category.
    pub categories: Vec<CategoryCost>,
    /// Only [`crate::simulate_ranges`] gives it.
    pub response_range: Option<ResponseRange>,
}

/// What a mean request spends in one category.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct CategoryCost {
    pub name: String,
    pub mean_wall_ns: u64,
    /// By node.
    pub mean_cpu_ns: BTreeMap<String, u64>,
}

/// One category over all transactions.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct CategoryForecast {
    /// Means over all completed requests, so that the categories add up to the response time.
    #[serde(flatten)]
    pub cost: CategoryCost,
    /// The completed requests that spent time in it.
    pub requests: u64,
    /// The time that each of those spent in it.
    pub response: Response,
}

/// One node. Lengths and shares are means over its instances.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct NodeForecast {
    /// The busy share of the cores, or of the quota if that is less. Lost CPU and GC count.
    pub utilization: Option<f64>,
    pub utilization_ci: Option<Interval<f64>>,
    /// The share of its capacity that the open classes ask for, before any rejection.
    pub offered_utilization: Option<f64>,
    /// Requests at the CPU, running or waiting.
    pub mean_jobs: Option<f64>,
    /// Those beyond the number of cores.
    pub mean_queue: Option<f64>,
    /// The share of visits that found no core free.
    pub wait_probability: Option<f64>,
    pub rejected: Option<u64>,
    /// The share of the time for which the quota stopped it.
    pub throttled_share: Option<f64>,
    pub disk: Option<DiskForecast>,
    pub gc: Option<GcForecast>,
}

/// A node's disk.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct DiskForecast {
    pub utilization: Option<f64>,
    pub offered_utilization: Option<f64>,
    /// Operations running or waiting.
    pub mean_jobs: Option<f64>,
}

/// A node's GC pauses.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct GcForecast {
    pub pauses_per_second: f64,
    pub paused_share: f64,
}

/// One pool or lock. Lengths and shares are means over its copies, one on each instance.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct PoolForecast {
    /// The share of its permits that are held.
    pub utilization: Option<f64>,
    /// Requests that wait for a permit.
    pub mean_queue: Option<f64>,
    pub wait_probability: Option<f64>,
    /// For each permit handed out.
    pub mean_wait_ns: Option<u64>,
    pub mean_hold_ns: Option<u64>,
    pub rejected: Option<u64>,
}

/// Something that requests queue for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Resource {
    pub kind: ResourceKind,
    /// The name of the node, pool or lock.
    pub name: String,
}

/// The kinds of [`Resource`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ResourceKind {
    Cpu,
    Disk,
    Pool,
    Lock,
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            ResourceKind::Cpu => "CPU of",
            ResourceKind::Disk => "disk of",
            ResourceKind::Pool => "pool",
            ResourceKind::Lock => "lock",
        };
        write!(f, "the {kind} `{}`", self.name)
    }
}
