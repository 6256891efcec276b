//! The steps that stand for one kind of work, in a table of means or in a sample.

use std::time::Duration;

use tracecast_simulator::{self as simulator, Action, Distribution, Pool, Step, Transaction};

use super::APP;
use super::recorded_request::Work;
use super::servers::Remote;
use crate::Time;
use crate::format::printable;
use crate::walk::Cause;

/// Where the waits for pools and locks are reported.
const LOCK: &str = "lock";
pub const SLEEP: &str = "sleep";
pub const REMAINDER: &str = "remainder";

/// To four significant digits: no measurement here has more.
pub fn rounded(value: f64) -> f64 {
    format!("{value:.3e}").parse().unwrap_or(value)
}

pub fn rounded_time(time: Time) -> Duration {
    Time(rounded(time.0)).duration()
}

pub fn fixed(time: Time) -> simulator::Time {
    simulator::Time::deterministic(rounded_time(time))
}

pub struct Writer<'a> {
    pub remote: &'a [Remote],
    pub pools: &'a [Pool],
}

impl Writer<'_> {
    /// A round trip to a server always has a delay, however short: added latency goes there.
    pub fn steps(
        &self,
        category: &str,
        work: Work,
        [time, queued]: [Time; 2],
        distribution: &Distribution,
    ) -> Vec<Step> {
        let spread = |mean| simulator::Time { distribution: distribution.clone(), ..fixed(mean) };
        let category = printable(category).trim().to_owned();
        let server = self.remote.iter().find(|it| work == Work::Wait(it.cause));
        let (step, category) = match (server, work) {
            (Some(server), _) => {
                let [cpu, delay] = server.parts(time, queued);
                let visit = server.host.iter().filter(|_| cpu >= Time(1.0)).map(|host| {
                    let category = if host == APP { server.category } else { &category };
                    let visit = Step::visit(host, spread(cpu)).with_category(category);
                    visit.with_comment(
                        "its total is measured, and assumed to be spread as the waits are",
                    )
                });
                let note = match server.host {
                    Some(_) => "measured, less the time at the server".to_owned(),
                    None => {
                        format!("measured; the {} server is assumed never to saturate", server.name)
                    }
                };
                let serial = delay * server.serial.share_of(server.delay).unwrap_or(0.0);
                let queue = server.queue().map(|lock| {
                    let turn = Step::delay(spread(serial)).with_category(server.queue_category());
                    Step::hold(lock.name, vec![turn]).with_category(server.queue_category())
                });
                let delay = Step::delay(spread(delay.less(serial))).with_category(&category);
                return visit.chain(queue).chain([delay.with_comment(note)]).collect();
            }
            _ if time < Time(1.0) => return Vec::new(),
            (None, Work::Cpu) => (Step::visit(APP, spread(time)), &*category),
            (None, Work::Wait(Cause::Sleep)) => (Step::delay(spread(time)), SLEEP),
            (None, Work::Wait(_)) => (Step::delay(spread(time)), REMAINDER),
        };
        vec![step.with_category(category).with_comment("measured")]
    }

    pub fn hold(&self, permit: usize, steps: Vec<Step>) -> Step {
        Step::hold(&self.pools[permit].name, steps).with_category(LOCK)
    }
}

/// Puts `steps` before those of the table and of every sample.
pub fn prepend(transaction: &mut Transaction, steps: &[Step]) {
    transaction.steps.splice(..0, steps.iter().cloned());
    for sample in &mut transaction.samples {
        sample.steps.splice(..0, steps.iter().map(|step| step.clone().with_comment("")));
    }
}

/// Each request allocates this much as it starts.
pub fn allocate(transaction: &mut Transaction, bytes: u64) {
    let (node, cpu) = (APP.to_owned(), Some(fixed(Time::ZERO)));
    let step = Step::new(Action::Visit { node, cpu, allocate: rounded(bytes as f64) as u64 });
    prepend(transaction, &[step.with_comment("measured")]);
}
