//! What the parts of a model cost a mean request, and which transaction pays most.

use crate::model::demand::Demands;
use crate::model::nanos;
use crate::{Action, Model, Step, Transaction};

#[derive(Clone, Copy, Default)]
pub(super) struct Cost<'a> {
    /// In nanoseconds.
    pub time: f64,
    pub most_in: Option<&'a Transaction>,
}

pub(super) struct Costs<'a> {
    model: &'a Model,
    /// How often each transaction runs for one request.
    runs: Vec<f64>,
}

impl<'a> Costs<'a> {
    /// `throughput` sets how often the periodic transactions run for one request.
    pub fn new(model: &'a Model, throughput: f64) -> Costs<'a> {
        let demands = Demands::of(model);
        let all: f64 = model.loads.iter().map(|load| demands.unhindered_rate(load)).sum();
        let mut runs = vec![0.0; model.transactions.len()];
        for load in &model.loads {
            let weights = model.weights(load);
            let scale = demands.unhindered_rate(load) / all / weights.iter().sum::<f64>();
            runs.iter_mut().zip(weights).for_each(|(runs, weight)| *runs += weight * scale);
        }
        model.periodic().for_each(|(at, gap)| runs[at] += 1e9 / gap / throughput);
        Costs { model, runs }
    }

    /// `share` says how much of a step's time counts, in a transaction.
    pub fn of(&self, share: impl Fn(&Transaction, &Step) -> f64) -> Cost<'a> {
        self.total(None, &share)
    }

    /// The time in which the pool or lock is held, if nothing queues.
    pub fn of_holds(&self, pool: &str) -> Cost<'a> {
        self.total(Some(pool), &|_, _| 1.0)
    }

    fn total(&self, pool: Option<&str>, share: &dyn Fn(&Transaction, &Step) -> f64) -> Cost<'a> {
        let used = self.model.transactions.iter().zip(&self.runs).filter(|it| *it.1 > 0.0);
        let times = Vec::from_iter(
            used.map(|(it, runs)| (it, runs * self.in_run(it, pool, &|step| share(it, step)))),
        );
        let most = times.iter().filter(|it| it.1 > 0.0).max_by(|a, b| a.1.total_cmp(&b.1));
        Cost { time: times.iter().map(|it| it.1).sum(), most_in: most.map(|it| it.0) }
    }

    fn in_run(&self, it: &Transaction, pool: Option<&str>, share: &dyn Fn(&Step) -> f64) -> f64 {
        let bodies = it.bodies(self.model.replay);
        let weighted = bodies.iter().map(|(weight, it)| weight * self.in_list(it, pool, share));
        weighted.sum::<f64>() / bodies.iter().map(|(weight, _)| weight).sum::<f64>()
    }

    /// Steps count only once `pool` has been taken.
    fn in_list(&self, steps: &[Step], pool: Option<&str>, share: &dyn Fn(&Step) -> f64) -> f64 {
        let (mut lacks, mut sum) = (pool, 0.0);
        for step in steps {
            let is_it = |name: &String| pool == Some(name);
            let once = match &step.action {
                Action::Acquire(name) if is_it(name) => {
                    lacks = None;
                    continue;
                }
                Action::Release(name) if is_it(name) => {
                    lacks = pool;
                    continue;
                }
                Action::Hold { pool, steps } if is_it(pool) => self.in_list(steps, None, share),
                Action::Call(name) => (self.model.transaction_index(name))
                    .map_or(0.0, |at| self.in_run(&self.model.transactions[at], lacks, share)),
                Action::Visit { node, cpu, .. } if lacks.is_none() => {
                    let node = self.model.nodes.iter().find(|it| it.name == *node);
                    let time = node.and_then(|node| {
                        Some(nanos(cpu.as_ref().or(node.cpu.as_ref())?.mean) / node.speed)
                    });
                    time.unwrap_or(0.0) * share(step)
                }
                Action::Delay(time) if lacks.is_none() => nanos(time.mean) * share(step),
                _ => self.in_list(step.inner(), lacks, share),
            };
            if step.count > 0.0 {
                sum += once * step.count;
            }
        }
        sum
    }
}
