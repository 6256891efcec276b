//! The servers that requests wait for. The requests tell how long each round trip kept a thread off
//! the CPU. How much of that was the server's CPU and disk has to come from elsewhere.

use anyhow::{Result, ensure};
use tracecast_simulator::category::{queue, work_of};
use tracecast_simulator::{self as simulator, Disk, Node, Pool};

use super::observed::Observed;
use super::recorded_request::{RecordedRequest, RecordedStep, Work, mean, overlap};
use super::steps::{rounded, rounded_time};
use super::watched::{Hosts, Process};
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
/// Queueing that is less of the waits for a server stays in their delay.
const NEGLIGIBLE_QUEUEING: f64 = 0.1;
/// Half a turn of the fastest spindle. A disk that is quicker does several operations at once.
const ONE_SPINDLE: Time = Time(2e6);
/// The operations that a SATA disk takes at once. Others take more.
const SOLID_STATE_CHANNELS: u32 = 32;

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
    /// The part of `blocked` in which it waited for a core, if the agent measured that.
    run_queue: Time,
    /// The part of `blocked` that goes with the number of requests in flight.
    grown: Time,
    /// The part of `delay` that is served to one request at a time, which makes that part anew.
    pub serial: Time,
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
    recorded: &[Vec<RecordedRequest<'_>>],
    warnings: &mut Vec<String>,
) -> Result<Vec<Remote>> {
    let (rate, mut all) = (seen.measured.throughput, Vec::new());
    let given = [knowledge.database, knowledge.replication, None];
    for ((kind, server), (category, io)) in KINDS.iter().zip(given).zip(SERVER_CATEGORIES) {
        let Kind { cause, name, part } = *kind;
        let of_trips = |of: fn(&RecordedStep<'_>) -> Time| -> Time {
            let of = |step: &RecordedStep<'_>| {
                if step.work == Work::Wait(cause) { of(step) } else { Time::ZERO }
            };
            recorded.iter().zip(seen.shares()).map(|(it, share)| mean(it, of) * share).sum()
        };
        let steps = recorded.iter().zip(seen.shares()).flat_map(|(recorded, share)| {
            let steps = recorded.iter().flat_map(|request| &request.steps);
            steps.map(move |step| (share / recorded.len() as f64, step))
        });
        let blocked = part(&seen.split()) * overlap(steps, Work::Wait(cause));
        let queued = of_trips(|step| step.queued);
        let is_main = KINDS.iter().all(|it| (it.part)(&seen.split()) <= part(&seen.split()));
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
            run_queue: Time::ZERO,
            grown: if is_main { seen.queued_in_servers.min(blocked) } else { Time::ZERO },
            serial: Time::ZERO,
        };
        let mut disk = None;
        if let Some(server) = server {
            ensure!(is_used, "no request waited for a {name} server; leave out its options");
            ensure!(
                matches!(server.cpu, ServerCpu::Utilization(_))
                    || seen.code.iter().all(|it| !it.uncounted.contains(io)),
                "stack samples do not count the calls to the {name} server; give \
                 --{name}-utilization in place of --{name}-cpu, or record with --level hooks"
            );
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
            remote.run_queue = core_waits(&process, seen);
            (remote.host, remote.cpu) = (Some(process.host), process.cpu);
        } else if hosts.has(name) {
            warnings.push(format!(
                "no request waited for a {name} server, so the process `{name}` only takes CPU time"
            ));
        }
        if let Some(load) = disk.filter(|load| load.operations > 0.0 && load.utilization > 0.0) {
            // `%util` is the time with at least one operation under way. Of operations that come at
            // random and do not queue, none is with a chance of e to the minus their mean number.
            let (channels, under_way) = match Time::SECOND * load.utilization / load.operations {
                each if each >= ONE_SPINDLE => (1, load.utilization),
                _ => (SOLID_STATE_CHANNELS, -(1.0 - load.utilization.min(0.99)).ln()),
            };
            remote.disk = Time::SECOND * under_way / rate;
            let probability = rounded((load.operations / rate / trips).min(1.0));
            let time =
                simulator::Time::exponential(rounded_time(remote.disk / trips / probability));
            let disk = Disk { probability, time, channels };
            match &mut remote.given {
                Some(node) => node.disk = Some(disk),
                None => hosts.give_disk(remote.host.as_deref(), disk),
            }
        }
        remote.fit_delay(Time::ZERO, [remote.cpu, remote.disk], rate);
        all.push(remote);
    }
    Ok(all)
}

/// What a watched server waited for a core, for one request. Without a measurement, one on the JVM's
/// cores waited as the JVM did. At a light load that is the time to wake a core, which is a delay.
fn core_waits(process: &Process, seen: &Observed) -> Time {
    let split = seen.split();
    let as_the_jvm = split.run_queue_ns.and_then(|it| it.share_of(split.cpu_ns));
    let as_the_jvm = as_the_jvm.filter(|_| process.host == APP).map(|it| process.cpu * it);
    let waited = process.run_queue.or(as_the_jvm).unwrap_or_default();
    if seen.is_heavy() || waited > process.cpu { waited } else { Time::ZERO }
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

    /// Leaves in the delay only what does not grow with the load. A simulation at the measured `rate`
    /// has a request stay so long at the server's CPU and disk, and misses so much `waking`.
    pub fn fit_delay(&mut self, waking: Time, [at_cpu, at_disk]: [Time; 2], rate: f64) {
        let at_server = at_cpu.max(self.cpu + self.run_queue) + at_disk;
        let rest = (self.blocked + waking).less(at_server);
        let grown = self.grown.less(at_server.less(self.cpu + self.disk)).min(rest);
        (self.delay, self.serial) = (rest, Time::ZERO);
        if grown > self.blocked * NEGLIGIBLE_QUEUEING {
            // The service time of an M/M/1 queue with that wait.
            let wait = grown.seconds();
            let service = ((wait * wait + 4.0 * wait / rate).sqrt() - wait) / 2.0;
            self.delay = rest - grown;
            self.serial = (Time::SECOND * service).min(self.delay);
        }
    }

    /// The category of the `serial` part.
    pub fn queue_category(&self) -> String {
        queue(work_of(self.category).unwrap_or(self.category))
    }

    /// The lock that the `serial` part holds.
    pub fn queue(&self) -> Option<Pool> {
        let comment = format!(
            "Measured: {} of the {} that a request waited for the {} server went with the load.\n\
             That is assumed to be a queue with one server, such as a row lock.",
            self.grown, self.blocked, self.name
        );
        let lock = Pool { comment, ..Pool::lock(queue(self.name)) };
        (self.serial >= Time(1.0)).then_some(lock)
    }

    pub fn doubts(&self) -> impl Iterator<Item = String> {
        let grows = self.queue().map(|Pool { name: lock, .. }| {
            format!(
                "{} of the waits for the {} server grew with the load, as waits for a row lock or \
                 for its cores do, so the model has the lock `{lock}` in their place; if that \
                 server was busy, watch it with --watch {1}:PID",
                percent(self.grown.share_of(self.blocked).unwrap_or(1.0)),
                self.name
            )
        });
        grows.into_iter().chain(self.overwork())
    }

    fn overwork(&self) -> Option<String> {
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
