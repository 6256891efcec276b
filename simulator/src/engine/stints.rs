//! How busy a request finds a CPU, which is what the node's load dependence goes by.
//!
//! A core is woken once for all the steps that a request runs on it in a row, and not at all if it
//! goes straight from one request to the next, as behind a pool or a lock.

use super::job::JobId;
use super::station::Station;

/// For each job, the station of its last run of steps, and the cores that were busy as that began.
#[derive(Default)]
pub(super) struct Stints(Vec<Option<(usize, u32)>>);

impl Stints {
    /// The busy cores that count for a step of `job`, which comes `now` to the station at `index`.
    pub fn busy_cores(&mut self, now: f64, job: JobId, index: usize, station: &Station) -> u32 {
        let slot = job.0 as usize;
        if slot >= self.0.len() {
            self.0.resize(slot + 1, None);
        }
        let busy = match (station.left_at(now), self.0[slot]) {
            (Some(left), Some((at, busy))) if left == job && at == index => busy,
            // It was elsewhere for no time.
            (Some(left), Some(_)) if left == job => station.running(),
            (Some(_), _) => station.running() + 1,
            (None, _) => station.running(),
        };
        self.0[slot] = Some((index, busy));
        busy
    }

    /// Its id will be another request's.
    pub fn forget(&mut self, job: JobId) {
        self.0.get_mut(job.0 as usize).and_then(Option::take);
    }
}
