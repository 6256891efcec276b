//! The processes that the agent watched, and the nodes that their cores make.

use std::collections::BTreeMap;

use tracecast_simulator::{Disk, Node};
use tracecast_trace::{Sample, Ticks, Watched, WatchedLimits};

use super::APP;
use super::servers::DiskLoad;
use super::steps::rounded_time;
use crate::format::printable;
use crate::{Time, Traces};

/// Processes on the same cores share a node, which has the first of these names among them.
const PRECEDENCE: [&str; 3] = ["database", "replication", "remote"];
/// The machine's disks are a process's if it moved at least this share of their bytes.
const MAIN_USER: f64 = 0.5;

#[derive(Clone)]
pub struct Process {
    /// The node that it runs on.
    pub host: String,
    /// For each request.
    pub cpu: Time,
    /// How long its threads waited for a core, or for its quota, for each request.
    pub run_queue: Option<Time>,
    pub disk: Option<DiskLoad>,
}

/// What is not claimed as a request's step is lost CPU on its node.
#[derive(Default)]
pub struct Hosts {
    unclaimed: BTreeMap<String, Process>,
    nodes: Vec<Node>,
    warnings: Vec<String>,
}

/// One process, over the seconds with load.
#[derive(Default)]
struct Sums<'a> {
    last: Option<&'a Watched>,
    length: Time,
    requests: u64,
    cpu: Time,
    run_queue: Option<Time>,
    quota: Option<f64>,
    bytes: f64,
    /// By name: operations, bytes and busy time.
    disks: BTreeMap<&'a str, (f64, f64, Time)>,
}

impl Hosts {
    pub fn of(traces: &Traces) -> Self {
        let mut sums = BTreeMap::<&str, Sums<'_>>::new();
        for file in &traces.files {
            let records: BTreeMap<(Ticks, &str), &Watched> =
                file.watched.iter().map(|it| ((it.at, it.name.as_str()), it)).collect();
            let limits: BTreeMap<(Ticks, &str), &WatchedLimits> =
                file.watched_limits.iter().map(|it| ((it.at, it.name.as_str()), it)).collect();
            let loaded = file.samples.array_windows().filter(|[before, after]| {
                file.window.covers(before.at, after.at) && after.requests > before.requests
            });
            for samples @ [before, after] in loaded {
                let taken = records.range((after.at, "")..).take_while(|it| it.0.0 == after.at);
                for (&(_, name), new) in taken {
                    if let Some(old) = records.get(&(before.at, name)) {
                        let sums = sums.entry(name).or_default();
                        sums.add(samples, old, new);
                        let [old, new] = [before, after].map(|it| limits.get(&(it.at, name)));
                        old.zip(new).into_iter().for_each(|(old, new)| sums.add_limits(old, new));
                    }
                }
            }
        }
        let mut sums = Vec::from_iter(sums);
        sums.sort_by_key(|(name, _)| {
            PRECEDENCE.iter().position(|it| it == name).unwrap_or(usize::MAX)
        });
        let (mut hosts, mut by_cores) = (Self::default(), BTreeMap::new());
        for (name, sums) in sums {
            let Some(Watched { cores, shared_cores, .. }) = sums.last else { continue };
            // A quota is the process's own limit, whoever else runs on its cores.
            let host = match sums.quota.filter(|&it| it >= 0.001 && it < cores.len() as f64) {
                Some(quota) => hosts.add_node(name, sums.last, Some(quota)),
                None if *shared_cores as usize == cores.len() => APP.to_owned(),
                None => (by_cores.entry(cores))
                    .or_insert_with(|| hosts.add_node(name, sums.last, None))
                    .clone(),
            };
            let run_queue = sums.run_queue.and_then(|it| it.per(sums.requests));
            let cpu = sums.cpu.per(sums.requests).unwrap_or_default();
            hosts
                .unclaimed
                .insert(name.to_owned(), Process { host, cpu, run_queue, disk: sums.disk() });
        }
        hosts
    }

    fn add_node(&mut self, name: &str, process: Option<&Watched>, quota: Option<f64>) -> String {
        let name = match printable(name).trim() {
            "" | APP => format!("other-{}", self.nodes.len()),
            name => name.to_owned(),
        };
        let (cores, shared) = process.map_or((1, 0), |it| (it.cores.len(), it.shared_cores));
        if shared > 0 && quota.is_some() {
            self.warnings.push(format!(
                "`{name}` has a CPU quota and may run on the JVM's cores, and the model gives it \
                 that quota beside them; that holds only if the machine has cores for both"
            ));
        } else if shared > 0 {
            self.warnings.push(format!(
                "`{name}` may run on the JVM's cores and on others, and the model gives it all of \
                 them; pin the two to the same cores, or to different ones"
            ));
        }
        let mut node = Node { quota, ..Node::new(&name, cores.max(1) as u32) };
        node.notes.insert("quota".to_owned(), "measured: its control group's limit".to_owned());
        node.comment = "Watched. All of its CPU time is assumed to grow with the load.".to_owned();
        node.notes.insert("cores".to_owned(), "measured: those that it could use".to_owned());
        self.nodes.push(node);
        name
    }

    pub fn has(&self, name: &str) -> bool {
        self.unclaimed.contains_key(name)
    }

    pub fn claim(&mut self, name: &str) -> Option<Process> {
        self.unclaimed.remove(name)
    }

    /// The user's figures take this process's place, and their node takes its name.
    pub fn replace(&mut self, name: &str) {
        self.claim(name);
        let other = format!("beside-{name}");
        self.nodes
            .iter_mut()
            .filter(|it| it.name == name)
            .for_each(|it| it.name.clone_from(&other));
        let neighbours = self.unclaimed.values_mut().filter(|it| it.host == name);
        if neighbours.map(|it| it.host.clone_from(&other)).count() == 0 {
            self.nodes.retain(|node| node.name != other);
        }
    }

    pub fn give_disk(&mut self, host: Option<&str>, disk: Disk) {
        if let Some(node) = self.nodes.iter_mut().find(|node| Some(node.name.as_str()) == host) {
            node.disk = Some(disk);
            node.notes.insert("disk".to_owned(), "measured: the machine's busiest".to_owned());
        }
    }

    pub fn add_nodes(self, nodes: &mut Vec<Node>, warnings: &mut Vec<String>) {
        nodes.extend(self.nodes);
        warnings.extend(self.warnings);
        for (name, process) in self.unclaimed {
            if let Some(node) = nodes.iter_mut().find(|node| node.name == process.host) {
                node.lost_cpu_per_request += rounded_time(process.cpu);
                let note =
                    node.notes.entry("lost_cpu_per_request".into()).or_insert("measured".into());
                *note += &format!("; {} is the process `{name}`", process.cpu);
            }
        }
    }
}

impl<'a> Sums<'a> {
    fn add(&mut self, [before, after]: &'a [Sample; 2], old: &Watched, new: &'a Watched) {
        self.last = Some(new);
        self.length += after.at.since(before.at).into();
        self.requests = self.requests.saturating_add(after.requests - before.requests);
        self.cpu += Time::from(new.cpu) - old.cpu.into();
        self.cpu = self.cpu.max(Time::ZERO);
        let bytes = new.disk_bytes.zip(old.disk_bytes).map(|(new, old)| new.saturating_sub(old));
        self.bytes += bytes.unwrap_or(0) as f64;
        for new in &after.disks {
            if let Some(old) = before.disks.iter().find(|old| old.name == new.name) {
                let (operations, bytes, busy) = self.disks.entry(&new.name).or_default();
                *operations += new.operations.saturating_sub(old.operations) as f64;
                *bytes += new.bytes.saturating_sub(old.bytes) as f64;
                *busy += new.busy.since(old.busy).into();
            }
        }
    }

    fn add_limits(&mut self, old: &WatchedLimits, new: &WatchedLimits) {
        self.quota = new.cpu_quota;
        if let Some((old, new)) = old.run_queue.zip(new.run_queue) {
            *self.run_queue.get_or_insert_default() += new.since(old).into();
        }
    }

    fn disk(&self) -> Option<DiskLoad> {
        let all: f64 = self.disks.values().map(|(_, bytes, _)| bytes).sum();
        let (operations, _, busy) = self.disks.values().min_by(|a, b| a.2.descending(b.2))?;
        let (operations, utilization) =
            (operations / self.length.seconds(), busy.share_of(self.length)?);
        (self.bytes > all * MAIN_USER).then_some(DiskLoad { operations, utilization })
    }
}
