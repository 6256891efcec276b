//! Machines: application nodes and remote servers alike.

use std::time::Duration;

use super::{Notes, Time, Uncertainty};

/// A machine, or several equal ones behind a balancer. Every figure is for one instance.
///
/// A visit uses the CPU, then perhaps the disk, and then waits out the delay.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub name: String,
    pub cores: u32,
    pub discipline: Discipline,
    /// Divides CPU times, lost CPU and GC pauses.
    pub speed: f64,
    /// The cores' worth of CPU time allowed in each `quota_period`. Once it is spent, the node
    /// stops until the period ends.
    pub quota: Option<f64>,
    pub quota_period: Duration,
    /// The most requests at the CPU, running ones included. One more is rejected.
    pub capacity: Option<u32>,
    pub instances: u32,
    pub balancer: Balancer,
    /// The CPU time of a visit whose step gives none.
    pub cpu: Option<Time>,
    pub disk: Option<Disk>,
    /// Time in every visit for which nothing queues, such as the network's.
    pub delay: Option<Time>,
    /// The cores' worth of CPU that is used outside requests, whatever the load.
    pub lost_cpu: f64,
    /// CPU used outside requests, once for each request that came to this node.
    pub lost_cpu_per_request: Duration,
    /// The mean length of the bursts that `lost_cpu` comes in.
    pub lost_cpu_slice: Duration,
    pub gc: Option<Gc>,
    pub load_dependence: Option<LoadDependence>,
    pub uncertainty: Option<Uncertainty>,
    pub comment: String,
    pub notes: Notes,
}

/// How cores are shared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Discipline {
    /// With `n` visits present, each runs at `min(1, cores / n)` of full speed.
    ProcessorSharing,
    /// One queue; a visit keeps its core until it is done.
    FirstComeFirstServed,
}

/// How a request is given its instance of a node, on which it then stays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Balancer {
    RoundRobin,
    Random,
    /// The instance with the fewest unfinished requests.
    LeastBusy,
}

/// A node's disk, which serves operations in the order of their arrival.
#[derive(Clone, Debug, PartialEq)]
pub struct Disk {
    /// The chance that a visit needs an operation.
    pub probability: f64,
    pub time: Time,
    /// How many operations can run at once.
    pub channels: u32,
}

/// Pauses that stop a node's CPU each time it has allocated enough.
#[derive(Clone, Debug, PartialEq)]
pub struct Gc {
    /// Bytes allocated from one pause to the next.
    pub every: u64,
    /// Bytes that each request allocates on the node, beyond what its steps say.
    pub per_request: u64,
    pub pause: Time,
    /// The cores that the collector keeps busy in a pause.
    pub cores: f64,
}

/// A busy core does the same work in less CPU time than an idle one: its caches stay warm, and it
/// need not be woken.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LoadDependence {
    /// The utilization at which the CPU times hold as they are written.
    pub load: f64,
    /// How much longer they are on an idle node than on a full one, as a share of the latter. The
    /// extra falls in step with the idle time. Below 0, CPU times rise with the load.
    pub idle_extra: f64,
}

impl Node {
    /// One processor-sharing instance with nothing but its cores.
    pub fn new(name: impl Into<String>, cores: u32) -> Node {
        Node {
            name: name.into(),
            cores,
            discipline: Discipline::ProcessorSharing,
            speed: 1.0,
            quota: None,
            quota_period: Duration::from_millis(100),
            capacity: None,
            instances: 1,
            balancer: Balancer::RoundRobin,
            cpu: None,
            disk: None,
            delay: None,
            lost_cpu: 0.0,
            lost_cpu_per_request: Duration::ZERO,
            lost_cpu_slice: Duration::from_millis(1),
            gc: None,
            load_dependence: None,
            uncertainty: None,
            comment: String::new(),
            notes: Notes::new(),
        }
    }

    /// The cores that an instance can keep busy in the long run.
    pub fn usable_cores(&self) -> f64 {
        f64::from(self.cores).min(self.quota.unwrap_or(f64::INFINITY))
    }
}
