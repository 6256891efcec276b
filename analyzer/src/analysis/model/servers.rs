//! The servers that requests wait for. The requests tell how long each round trip kept a thread off
//! the CPU. How much of that was the server's CPU and disk has to come from elsewhere.

use anyhow::{Result, ensure};
use tracecast_simulator::{self as simulator, Disk, Node};

use super::journal::{Journal, Leg, Work, mean};
use super::observed::Observed;
use super::steps::{rounded, rounded_time};
use super::watched::Hosts;
use super::{APP, Knowledge};
use crate::Time;
use crate::collect::Breakdown;
use crate::format::percent;
use crate::walk::Cause;

/// The category of a server's CPU time on the JVM's own cores, and that of the waits for it.
pub const SERVER_CATEGORIES: [(&str, &str); 3] =
    [("db-server", "db-io"), ("repl-server", "repl-io"), ("remote-server", "remote-io")];
/// A server works on a little after it has answered, so its CPU time may exceed the wait by this.
const OVERLAP: f64 = 1.25;

/// What the user knows of one.
#[derive(Clone, Copy, Debug)]
pub struct Server {
    pub cores: u32,
    pub cpu: ServerCpu,
    pub disk: Option<DiskLoad>,
}

#[derive(Clone, Copy, Debug)]
pub enum ServerCpu {
    /// The mean for one call of its `-io` category.
    PerVisit(Time),
    /// The busy share of its cores while the trace was recorded.
    Utilization(f64),
}

/// A disk while the trace was recorded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DiskLoad {
    /// In a second.
    pub operations: f64,
    pub utilization: f64,
}

/// The round trips of one cause. Times are means over the mix, for one request.
pub struct Remote {
    pub cause: Cause,
    pub name: &'static str,
    pub category: &'static str,
    /// The node that it runs on. With none it is a pure delay.
    pub host: Option<String>,
    /// That node, if it comes from the user's figures.
    pub given: Option<Node>,
    pub cpu: Time,
    pub disk: Time,
    /// Until the answer came, and from then until the thread ran again.
    pub blocked: Time,
    pub queued: Time,
    /// What is left of those for which nothing queues.
    pub delay: Time,
}

struct Kind {
    cause: Cause,
    name: &'static str,
    part: fn(&Breakdown) -> Time,
}

const KINDS: [Kind; 3] = [
    Kind { cause: Cause::Database, name: "database", part: |it| it.database_ns },
    Kind { cause: Cause::Replication, name: "replication", part: |it| it.replication_ns },
    Kind { cause: Cause::Remote, name: "remote", part: |it| it.other_remote_ns },
];

pub fn fit(
    knowledge: &Knowledge,
    hosts: &mut Hosts,
    seen: &Observed,
    journals: &[Vec<Journal<'_>>],
    warnings: &mut Vec<String>,
) -> Result<Vec<Remote>> {
    let (rate, mut all) = (seen.measured.throughput, Vec::new());
    let given = [knowledge.database, knowledge.replication, None];
    for ((kind, server), (category, io)) in KINDS.iter().zip(given).zip(SERVER_CATEGORIES) {
        let Kind { cause, name, part } = *kind;
        let of_trips = |of: fn(&Leg<'_>) -> Time| -> Time {
            let of =
                |leg: &Leg<'_>| if leg.work == Work::Wait(cause) { of(leg) } else { Time::ZERO };
            journals.iter().zip(seen.shares()).map(|(it, share)| mean(it, of) * share).sum()
        };
        let (blocked, queued) = (part(&seen.split()), of_trips(|leg| leg.queued));
        let (trips, is_used) = (of_trips(|_| Time(1.0)).0.max(1e-9), blocked + queued > Time::ZERO);
        let (host, given, cpu, disk) = Default::default();
        let mut remote = Remote {
            cause,
            name,
            category,
            host,
            given,
            cpu,
            disk,
            blocked,
            queued,
            delay: blocked,
        };
        let mut disk = None;
        if let Some(server) = server {
            ensure!(is_used, "no request waited for a {name} server; leave out its options");
            let (cpu, busy) = server.load(calls(seen, io), rate);
            ensure!(
                busy < 1.0,
                "that {name} server would have been {} busy while the trace was recorded; give it \
                 more cores, or less CPU",
                percent(busy)
            );
            hosts.replace(name);
            (remote.host, remote.cpu) = (Some(name.to_owned()), cpu);
            (remote.given, disk) = (Some(server.node(name, busy)), server.disk);
        } else if let Some(process) = is_used.then(|| hosts.claim(name)).flatten() {
            disk = process.disk.filter(|_| process.host != APP);
            (remote.host, remote.cpu) = (Some(process.host), process.cpu);
        } else if hosts.has(name) {
            warnings.push(format!(
                "no request waited for a {name} server, so the process `{name}` only takes CPU time"
            ));
        }
        if let Some(load) = disk.filter(|load| load.operations > 0.0 && load.utilization > 0.0) {
            remote.disk = Time::SECOND * load.utilization / rate;
            let probability = rounded((load.operations / rate / trips).min(1.0));
            let time =
                simulator::Time::exponential(rounded_time(remote.disk / trips / probability));
            let disk = Disk { probability, time, channels: 1 };
            match &mut remote.given {
                Some(node) => node.disk = Some(disk),
                None => hosts.give_disk(remote.host.as_deref(), disk),
            }
        }
        remote.delay = blocked.less(remote.cpu + remote.disk);
        all.push(remote);
    }
    Ok(all)
}

/// The calls of a category in a mean request.
fn calls(seen: &Observed, category: &str) -> f64 {
    let of_profile = seen.profiles.iter().flat_map(|profile| {
        let rows = profile.categories.iter().filter(|row| row.category == category);
        rows.map(|row| row.count * profile.count as f64)
    });
    of_profile.sum::<f64>() / seen.all.counts.whole() as f64
}

impl Remote {
    /// The server's CPU time and the delay in one round trip. A server on the JVM's own cores
    /// often runs while the thread is ready to, so there the run queue is its time too.
    pub fn parts(&self, blocked: Time, queued: Time) -> [Time; 2] {
        let of_both = (blocked + queued).share_of(self.blocked + self.queued).unwrap_or(0.0);
        let of_blocked = blocked.share_of(self.blocked).unwrap_or(of_both);
        let cpu = self.cpu * if self.host.as_deref() == Some(APP) { of_both } else { of_blocked };
        let waking = self.delay.less(self.blocked);
        let of_queued = queued.share_of(self.queued).unwrap_or(0.0);
        [cpu, (self.delay - waking) * of_blocked + waking * of_queued]
    }

    pub fn doubt(&self) -> Option<String> {
        let (name, busy, waited) = (self.name, self.cpu + self.disk, self.blocked + self.queued);
        (busy > waited * OVERLAP).then(|| {
            format!(
                "the {name} server works {busy} for a request, which waits only {waited} for it, \
                 so the response times are too long; check that it served this JVM alone, and \
                 was warm"
            )
        })
    }
}

impl Server {
    /// Its CPU time for a mean request, and its utilization at the measured rate.
    fn load(self, visits: f64, rate: f64) -> (Time, f64) {
        let capacity = Time::SECOND * f64::from(self.cores) / rate;
        match self.cpu {
            ServerCpu::PerVisit(cpu) => (cpu * visits, (cpu * visits).0 / capacity.0),
            ServerCpu::Utilization(busy) => (capacity * busy, busy),
        }
    }

    fn node(self, name: &str, busy: f64) -> Node {
        let comment = format!(
            "As given: {} busy at the measured load. All of that is assumed to be for these \
             requests.",
            percent(busy)
        );
        let notes = ["cores", "disk"].map(|key| (key.to_owned(), "as given".to_owned())).into();
        Node { comment, notes, ..Node::new(name, self.cores) }
    }
}
