//! Several runs at once.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{panic, thread};

use crate::{Forecast, Model, RunOptions, SimulationError, simulate};

/// Simulates each model on the same random numbers, on all cores.
pub fn simulate_all(
    models: &[Model],
    options: &RunOptions,
) -> Result<Vec<Forecast>, SimulationError> {
    let next = AtomicUsize::new(0);
    let work = || {
        let taken = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
        Vec::from_iter(taken.map_while(|at| Some((at, simulate(models.get(at)?, options)))))
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let mut results = thread::scope(|scope| {
        let helpers = Vec::from_iter((1..cores.min(models.len())).map(|_| scope.spawn(work)));
        let mut results = work();
        for helper in helpers {
            results.extend(helper.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
        }
        results
    });
    results.sort_by_key(|(at, _)| *at);
    results.into_iter().map(|(_, result)| result).collect()
}
