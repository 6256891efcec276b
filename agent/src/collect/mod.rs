//! What a session collects. Each kind of data has a folder here, and a line in [`ALL`].

pub mod counters;
pub mod listeners;
pub mod memory;
pub mod native;
pub mod requests;
pub mod stacks;
pub mod thread_pools;

use std::time::Duration;

use parking_lot::Mutex;
use tracecast_control::{Level, Settings};

use crate::jvm::{Env, Error};
use crate::record::state::{self, When};

/// Collectors start, tick and stop in this order.
const ALL: &[fn(Env<'_>, &Context<'_>) -> Started] = &[
    requests::start,
    listeners::start,
    thread_pools::start,
    stacks::start,
    counters::start,
    native::start,
    // Its stop may collect the whole heap, which the others should not count.
    memory::start,
];

/// How long the JVM's exit waits for a collector, which may be in a call that will never return.
const LONGEST_WAIT: Duration = Duration::from_secs(2);

/// The session in which a collector starts. Its trace is open and its classes have their probes,
/// but no request has begun.
pub struct Context<'a> {
    pub settings: &'a Settings,
    pub level: Level,
    pub when: When,
}

/// `None` if the session does not want this collector. An error ends the session.
pub type Started = Result<Option<Box<dyn Collector>>, Error>;

pub trait Collector: Send {
    /// About once a second, on the housekeeper.
    fn tick(&mut self, _: Env<'_>) {}

    /// Once, after the last request and before the trace closes. The JVM may be dying.
    fn stop(&mut self, env: Env<'_>);
}

/// The collectors of one session. Each has a lock, since the JVM may die on any thread.
#[derive(Default)]
pub struct Collectors(boxcar::Vec<Mutex<Option<Box<dyn Collector>>>>);

impl Collectors {
    /// After an error, those that have started still need [`Self::stop`].
    pub fn start(&self, env: Env<'_>, context: &Context<'_>) -> Result<(), Error> {
        for start in ALL {
            self.0.push(Mutex::new(start(env, context)?));
        }
        Ok(())
    }

    pub fn tick(&self, env: Env<'_>) {
        for (_, collector) in &self.0 {
            collector.lock().iter_mut().for_each(|collector| collector.tick(env));
        }
    }

    pub fn stop(&self, env: Env<'_>) {
        let wait = if state::jvm_is_dying() { LONGEST_WAIT } else { Duration::MAX };
        for mut held in self.0.iter().filter_map(|(_, collector)| collector.try_lock_for(wait)) {
            held.take().into_iter().for_each(|mut collector| collector.stop(env));
        }
    }
}
