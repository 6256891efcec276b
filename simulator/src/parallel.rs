//! Several runs at once.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{panic, thread};

use crate::{Forecast, Model, RunOptions, SimulationError, simulate};

/// Simulates each model on the same random numbers, on all cores.
pub fn simulate_all(
    models: &[Model],
    options: &RunOptions,
) -> Result<Vec<Forecast>, SimulationError> {
    each_at_once(models, |model| simulate(model, options)).into_iter().collect()
}

/// The results, in the order of the items.
pub(crate) fn each_at_once<T: Sync, R: Send>(items: &[T], run: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let work = || {
        let taken = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
        Vec::from_iter(taken.map_while(|at| Some((at, run(items.get(at)?)))))
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let mut results = thread::scope(|scope| {
        let helpers = Vec::from_iter((1..cores.min(items.len())).map(|_| scope.spawn(work)));
        let mut results = work();
        for helper in helpers {
            results.extend(helper.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
        }
        results
    });
    results.sort_by_key(|(at, _)| *at);
    results.into_iter().map(|(_, result)| result).collect()
}
