//! The nodes at run time: their instances, balancers, collectors and lost CPU.

use super::calendar::Tournament;
use super::job::JobId;
use super::random::{Purpose, Sampler, Stream};
use super::station::{BACKGROUND, Station, StationTotals};
use super::stints::Stints;
use crate::model::nanos;
use crate::{Balancer, Discipline, Model, Node};

/// Under a light load, short slices of lost CPU would be nearly all of the events. A shared CPU's
/// mean response time does not depend on their length, so beyond this many they grow longer.
const MOST_SLICES_A_REQUEST: f64 = 50.0;

/// Every CPU and disk, and when each next needs attention.
pub(crate) struct Machines<'a> {
    nodes: Vec<Cluster<'a>>,
    stations: Vec<Station>,
    due: Tournament,
    stints: Stints,
}

/// The instances of one node. Their CPUs are consecutive stations, and their disks follow.
struct Cluster<'a> {
    node: &'a Node,
    first_cpu: usize,
    instances: Vec<Instance>,
    /// Whose turn it is at the balancer.
    turn: usize,
    pause: Sampler,
    /// The mean work in a slice of lost CPU.
    slice: f64,
    balancing: Stream,
    pauses: Stream,
    losing: Stream,
}

#[derive(Clone, Default)]
struct Instance {
    unfinished: u32,
    /// Bytes since the last pause.
    allocated: u64,
}

impl<'a> Machines<'a> {
    /// `rate` is roughly the requests a second to expect.
    pub(super) fn new(model: &'a Model, seed: u64, rate: f64) -> Machines<'a> {
        let (mut nodes, mut stations) = (Vec::new(), Vec::new());
        for (index, node) in model.nodes.iter().enumerate() {
            nodes.push(Cluster {
                node,
                first_cpu: stations.len(),
                instances: vec![Instance::default(); node.instances as usize],
                turn: 0,
                pause: (node.gc.as_ref())
                    .map_or(Sampler::Fixed(0.0), |gc| Sampler::of(&gc.pause, node.speed)),
                slice: slice(node, rate),
                balancing: Stream::new(seed, Purpose::Balancer, index),
                pauses: Stream::new(seed, Purpose::Pauses, index),
                losing: Stream::new(seed, Purpose::LostCpu, index),
            });
            stations.extend((0..node.instances).map(|_| cpu(node)));
            if let Some(disk) = &node.disk {
                stations.extend((0..node.instances).map(|_| Station::new(disk.channels, false)));
            }
        }
        Machines {
            nodes,
            due: Tournament::new(stations.len()),
            stations,
            stints: Stints::default(),
        }
    }

    /// The time and the station of the next event.
    pub(super) fn next_event(&self) -> (f64, usize) {
        self.due.first()
    }

    /// Handles a station's event, and returns the request whose visit it ends.
    #[inline]
    pub(super) fn fire(&mut self, now: f64, station: usize) -> Option<JobId> {
        self.change(station, |station| station.fire(now)).filter(|&job| job != BACKGROUND)
    }

    #[inline]
    fn change<T>(&mut self, station: usize, change: impl FnOnce(&mut Station) -> T) -> T {
        let result = change(&mut self.stations[station]);
        self.due.set(station, self.stations[station].next_event());
        result
    }

    /// Picks the instance for a request that is new to the node.
    pub(super) fn admit(&mut self, now: f64, node: usize) -> usize {
        let cluster = &mut self.nodes[node];
        let (count, turn) = (cluster.instances.len(), cluster.turn);
        let instance = match cluster.node.balancer {
            Balancer::RoundRobin => turn,
            Balancer::Random => cluster.balancing.below(count),
            Balancer::LeastBusy => (turn..count)
                .chain(0..turn)
                .min_by_key(|&at| cluster.instances[at].unfinished)
                .unwrap_or(turn),
        };
        cluster.turn = if instance + 1 == count { 0 } else { instance + 1 };
        cluster.instances[instance].unfinished += 1;
        if let Some(gc) = &cluster.node.gc {
            self.allocate(now, node, instance, gc.per_request);
        }
        instance
    }

    /// Ends a request's stay. One that was `served` leaves its share of lost CPU behind.
    pub(super) fn dismiss(
        &mut self,
        now: f64,
        node: usize,
        instance: usize,
        job: JobId,
        served: bool,
    ) {
        let cluster = &mut self.nodes[node];
        cluster.instances[instance].unfinished -= 1;
        if served && !cluster.node.lost_cpu_per_request.is_zero() {
            let work = nanos(cluster.node.lost_cpu_per_request) / cluster.node.speed;
            let cpu = cluster.first_cpu + instance;
            let work = work * self.load_dependence(now, node, cpu, job);
            self.change(cpu, |cpu| cpu.arrive(now, BACKGROUND, work));
        }
    }

    /// After it has been dismissed from all nodes.
    pub(super) fn forget(&mut self, job: JobId) {
        self.stints.forget(job);
    }

    /// What the CPU time of a job that comes to this station is multiplied by.
    #[inline]
    fn load_dependence(&mut self, now: f64, node: usize, cpu: usize, job: JobId) -> f64 {
        let node = self.nodes[node].node;
        node.load_dependence.map_or(1.0, |load_dependence| {
            let busy = self.stints.busy_cores(now, job, cpu, &self.stations[cpu]);
            load_dependence.factor_when(f64::from(busy) / node.usable_cores())
        })
    }

    /// False if the CPU is full and turns the request away.
    #[inline]
    pub(super) fn has_room(&mut self, node: usize, instance: usize) -> bool {
        let cluster = &self.nodes[node];
        let cpu = &mut self.stations[cluster.first_cpu + instance];
        let is_full = cluster.node.capacity.is_some_and(|most| cpu.requests() >= most);
        cpu.totals.rejected += u64::from(is_full);
        !is_full
    }

    /// Returns the CPU time that the `work` takes, by the node's load dependence.
    #[inline]
    pub(super) fn compute(
        &mut self,
        now: f64,
        node: usize,
        instance: usize,
        job: JobId,
        work: f64,
    ) -> f64 {
        let cpu = self.nodes[node].first_cpu + instance;
        let work = work * self.load_dependence(now, node, cpu, job);
        self.change(cpu, |cpu| cpu.arrive(now, job, work));
        work
    }

    pub(super) fn use_disk(
        &mut self,
        now: f64,
        node: usize,
        instance: usize,
        job: JobId,
        work: f64,
    ) {
        let cluster = &self.nodes[node];
        let disk = cluster.first_cpu + cluster.instances.len() + instance;
        self.change(disk, |disk| disk.arrive(now, job, work));
    }

    pub(super) fn allocate(&mut self, now: f64, node: usize, instance: usize, bytes: u64) {
        let Some(gc) = &self.nodes[node].node.gc else { return };
        let allocated = &mut self.nodes[node].instances[instance].allocated;
        let total = allocated.saturating_add(bytes);
        *allocated = total % gc.every;
        for _ in 0..total / gc.every {
            let cluster = &mut self.nodes[node];
            let (length, cpu) =
                (cluster.pause.draw(&mut cluster.pauses), cluster.first_cpu + instance);
            self.change(cpu, |cpu| cpu.pause(now, length, gc.cores));
        }
    }

    /// The time until the node's next slice of lost CPU; none if it loses none.
    pub(super) fn next_slice(&mut self, node: usize) -> Option<f64> {
        let cluster = &mut self.nodes[node];
        let lost = cluster.node.lost_cpu * f64::from(cluster.node.instances);
        (lost > 0.0).then(|| cluster.losing.exponential(cluster.slice / lost))
    }

    /// Gives one of the node's instances a slice of lost CPU.
    pub(super) fn lose_slice(&mut self, now: f64, node: usize) {
        let cluster = &mut self.nodes[node];
        let instance = cluster.losing.below(cluster.instances.len());
        let work = cluster.losing.exponential(cluster.slice / cluster.node.speed);
        let cpu = cluster.first_cpu + instance;
        self.change(cpu, |cpu| cpu.arrive(now, BACKGROUND, work));
    }

    /// Brings every station's totals up to `now`, and clears them if `restart`.
    pub(super) fn settle(&mut self, now: f64, restart: bool) {
        for index in 0..self.stations.len() {
            self.change(index, |station| station.advance(now));
            if restart {
                self.stations[index].totals = StationTotals::default();
            }
        }
    }

    pub fn cpus(&self, node: usize) -> impl Iterator<Item = StationTotals> + Clone {
        self.totals(node, 0)
    }

    /// The node must have a disk.
    pub fn disks(&self, node: usize) -> impl Iterator<Item = StationTotals> + Clone {
        self.totals(node, 1)
    }

    fn totals(&self, node: usize, row: usize) -> impl Iterator<Item = StationTotals> + Clone {
        let (first, count) = (self.nodes[node].first_cpu, self.nodes[node].instances.len());
        self.stations[first + row * count..][..count].iter().map(|station| station.totals)
    }
}

fn cpu(node: &Node) -> Station {
    let mut cpu = Station::new(node.cores, node.discipline == Discipline::ProcessorSharing);
    if let Some(quota) = node.quota.filter(|&quota| quota < f64::from(node.cores)) {
        cpu.limit(quota, nanos(node.quota_period));
    }
    cpu
}

/// The mean work in a slice of the node's lost CPU, at `rate` requests a second.
pub(crate) fn slice(node: &Node, rate: f64) -> f64 {
    let lost_a_request = node.lost_cpu * f64::from(node.instances) * 1e9 / rate;
    match node.discipline {
        Discipline::ProcessorSharing => {
            nanos(node.lost_cpu_slice).max(lost_a_request / MOST_SLICES_A_REQUEST)
        }
        Discipline::FirstComeFirstServed => nanos(node.lost_cpu_slice),
    }
}
