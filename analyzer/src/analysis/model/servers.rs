//! The servers that requests wait for. All that a trace knows of one is how long its calls keep
//! their threads off the CPU.

use anyhow::{Result, ensure};
use tracecast_simulator::Node;

use crate::Time;
use crate::analysis::profile::Profile;
use crate::analysis::summary::TransactionSummary;
use crate::output::percent;
use crate::replay::{Breakdown, Cause};

/// What the user knows of them. One of which nothing is known is a pure delay.
#[derive(Clone, Copy, Debug, Default)]
pub struct Servers {
    pub database: Option<Server>,
    pub replication: Option<Server>,
}

#[derive(Clone, Copy, Debug)]
pub struct Server {
    pub cores: u32,
    pub cpu: ServerCpu,
}

#[derive(Clone, Copy, Debug)]
pub enum ServerCpu {
    /// The mean for one call of its `-io` category.
    PerVisit(Time),
    /// The busy share of its cores while the trace was recorded.
    Utilization(f64),
}

/// How a profile's time off the CPU for one cause turns into steps.
pub(super) struct Remote {
    pub cause: Cause,
    pub name: &'static str,
    pub node: Option<Node>,
    /// The share of that time that is CPU time on the node.
    pub cpu_share: f64,
    /// The share that is a delay. The rest was queueing, here or there, or GC.
    pub delay_share: f64,
}

struct Kind {
    cause: Cause,
    name: &'static str,
    visits: &'static str,
    part: fn(&Breakdown) -> Time,
}

const KINDS: [Kind; 3] = [
    Kind { cause: Cause::Database, name: "database", visits: "db-io", part: |it| it.database_ns },
    Kind {
        cause: Cause::Replication,
        name: "replication",
        visits: "repl-io",
        part: |it| it.replication_ns,
    },
    Kind { cause: Cause::Remote, name: "remote", visits: "", part: |it| it.other_remote_ns },
];

impl Servers {
    pub(super) fn fit(
        &self,
        profiles: &[Profile],
        measured: &[TransactionSummary],
        rate: f64,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<Remote>> {
        let requests = measured.iter().map(|it| it.counts.whole()).sum::<u64>() as f64;
        let rows = || {
            let weighted = profiles.iter().map(|it| (it, it.count as f64 / requests));
            weighted.flat_map(|(it, weight)| it.categories.iter().map(move |row| (row, weight)))
        };
        let mut all = Vec::new();
        for (kind, server) in KINDS.iter().zip([self.database, self.replication, None]) {
            // All three are means over the mix, for one request.
            let off_cpu: Time = rows()
                .filter_map(|(row, weight)| Some(*row.waits.get(&kind.cause)? * weight))
                .sum();
            let service: Time = (measured.iter())
                .filter_map(|it| {
                    Some((kind.part)(&it.split?) * it.counts.whole() as f64 / requests)
                })
                .sum();
            let visits = rows().filter(|(row, _)| row.category == kind.visits);
            let visits: f64 = visits.map(|(row, weight)| row.count * weight).sum();

            let Kind { cause, name, .. } = *kind;
            let (mut node, mut cpu, mut delay) = (None, Time::ZERO, service);
            if let Some(server) = server {
                ensure!(
                    service > Time::ZERO,
                    "no request waited for a {name} server; leave out --{name}-cores"
                );
                let (demand, busy) = server.load(visits, rate);
                ensure!(
                    busy < 1.0,
                    "that {name} server would have been {} busy while the trace was recorded; \
                     give it more cores, or less CPU",
                    percent(busy)
                );
                // Sakasegawa's approximation of the queue at a server with several cores.
                let cores = f64::from(server.cores);
                let queued = busy.powf((2.0 * (cores + 1.0)).sqrt() - 1.0) / (cores * (1.0 - busy));
                let at_cpu = demand * (1.0 + queued);
                if at_cpu > service {
                    warnings.push(format!(
                        "by the figures given, a request spends {at_cpu} at the {name} server's \
                         CPU, but it waited only {service} for it; check them"
                    ));
                }
                (node, cpu, delay) = (Some(server.node(name, busy)), demand, service.less(at_cpu));
            }
            let share = |time: Time| time.share_of(off_cpu).unwrap_or(0.0);
            all.push(Remote {
                cause,
                name,
                node,
                cpu_share: share(cpu),
                delay_share: share(delay),
            });
        }
        Ok(all)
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
            "As given: {} busy at the measured load. Its CPU time is assumed to be spread over \
             the calls\nas their waits are.",
            percent(busy)
        );
        let notes = [("cores".to_owned(), "assumed, as given".to_owned())].into();
        Node { comment, notes, ..Node::new(name, self.cores) }
    }
}
