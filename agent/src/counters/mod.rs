//! Performance counters: one perf group for each thread, read around each request and each call of
//! a `phase` method.
//!
//! A session's [`plan`] says which events this machine can count. A thread opens its [`group`] of
//! them at its first request, and keeps it in [`threads`]. A recorder's [`Meter`] turns readings
//! into notes. The garbage collector's threads run no probes, so the writer reads theirs.

mod collector;
mod descriptors;
mod group;
mod meter;
mod plan;
mod reading;
mod threads;

use std::sync::Arc;

use arc_swap::ArcSwapOption;
use parking_lot::Mutex;
use tracecast_control::Settings;
use tracecast_trace::{CollectorSample, TextId};

pub use self::meter::Meter;

use self::collector::Collector;
use self::plan::Plan;
use self::threads::Threads;
use crate::failure;
use crate::write::{outbox, texts};

/// The counting of one session.
struct Counting {
    plan: Plan,
    /// The names of the plan's counters.
    metrics: Vec<TextId>,
    threads: Threads,
}

/// `None` unless there is something to count.
static COUNTING: ArcSwapOption<Counting> = ArcSwapOption::const_empty();
static COLLECTOR: Mutex<Option<Collector>> = Mutex::new(None);

/// Finds out what can be counted, and says once what cannot.
pub fn start(settings: &Settings) {
    if settings.counters.is_empty() && settings.phase.is_empty() {
        return;
    }
    let plan = Plan::try_out(&settings.counters);
    outbox::record(plan.record(&settings.counters));
    plan.complaint().into_iter().for_each(failure::warn);
    *COLLECTOR.lock() = Some(Collector::new(plan.clone()));
    if !plan.counters.is_empty() {
        let metrics = plan.counters.iter().map(|it| texts::SYMBOLS.id(&it.metric())).collect();
        COUNTING.store(Some(Arc::new(Counting { plan, metrics, threads: Threads::default() })));
    }
}

/// Closes every descriptor, those of idle threads too.
pub fn stop() {
    COUNTING.swap(None).into_iter().for_each(|counting| counting.threads.close_all());
    *COLLECTOR.lock() = None;
}

pub fn sample_collector() -> Option<CollectorSample> {
    COLLECTOR.lock().as_mut()?.sample()
}
