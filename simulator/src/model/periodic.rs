//! Transactions that run by the clock, whatever the load.

use super::demand::Demands;
use super::rewrite::scale;
use super::{Model, nanos};

/// In a saturated run, a piece of a job lasts about as long as this many requests.
const REQUESTS_A_PIECE: f64 = 10.0;

impl Model {
    /// Each periodic transaction's place, and the nanoseconds from one of its runs to the next.
    /// Every instance of the first node runs its own.
    pub(crate) fn periodic(&self) -> impl Iterator<Item = (usize, f64)> {
        let instances = self.nodes.first().map_or(1.0, |node| f64::from(node.instances));
        let periods = self.transactions.iter().map(|it| it.period).enumerate();
        periods.filter_map(move |(at, period)| Some((at, nanos(period?) / instances)))
    }

    /// Makes long jobs shorter and as much more frequent. Among the many requests of a saturated
    /// run, a long one would get less of the CPU than it does at any load that can last.
    pub(crate) fn spread_jobs(&mut self) {
        let demands = Demands::of(self);
        let request = self.loads.iter().map(|load| demands.of_load(load).time).fold(0.0, f64::max);
        let factors = Vec::from_iter(self.periodic().map(|(at, gap)| {
            let shorter = REQUESTS_A_PIECE * request / demands.of_transaction(at).time;
            (at, shorter.max(super::check::SHORTEST_PERIOD.as_nanos() as f64 / gap))
        }));
        let Some(home) = self.nodes.first().map(|node| node.name.clone()) else { return };
        for (at, factor) in factors.into_iter().filter(|(_, factor)| *factor < 1.0) {
            let job = &mut self.transactions[at];
            if job.share == 0.0 {
                job.period = job.period.map(|period| period.mul_f64(factor));
                job.period = job.period.max(Some(super::check::SHORTEST_PERIOD));
                job.lists().for_each(|steps| scale(steps, factor, &home));
            }
        }
    }
}
