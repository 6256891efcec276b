//! Performance counters: one perf group for each thread, read around each request and each call of
//! a `phase` method.
//!
//! A session's [`plan`] says which events this machine can count. A thread opens its [`group`] of
//! them at its first request, and keeps it in [`threads`]. A recorder's [`Meter`] turns readings
//! into notes. The garbage collector's threads run no probes, so the writer reads theirs.

mod descriptors;
mod gc_threads;
mod group;
mod meter;
mod plan;
mod reading;
mod threads;

use std::sync::Arc;

use arc_swap::ArcSwapOption;
use tracecast_trace::{Record, TextId};

use self::gc_threads::GcThreads;
use self::meter::Meter;
use self::plan::Plan;
use self::threads::Threads;
use super::{Collector, Context, Started};
use crate::failure;
use crate::jvm::Env;
use crate::record::{self, outbox, texts};
use crate::write::writer;

/// The counting of one session.
struct Counting {
    plan: Plan,
    /// The names of the plan's counters.
    metrics: Vec<TextId>,
    threads: Threads,
}

/// `None` unless there is something to count.
static COUNTING: ArcSwapOption<Counting> = ArcSwapOption::const_empty();

struct Counters;

/// Finds out what can be counted, and says once what cannot.
pub fn start(_: Env<'_>, &Context { settings, .. }: &Context<'_>) -> Started {
    if settings.counters.is_empty() && settings.phase.is_empty() {
        return Ok(None);
    }
    let plan = Plan::try_out(&settings.counters);
    outbox::record(plan.record(&settings.counters));
    plan.complaint().into_iter().for_each(failure::warn);
    let mut gc_threads = GcThreads::new(plan.clone());
    writer::add_source(move || gc_threads.sample().map(Record::from));
    if !plan.counters.is_empty() {
        let metrics = plan.counters.iter().map(|it| texts::SYMBOLS.id(&it.metric())).collect();
        COUNTING.store(Some(Arc::new(Counting { plan, metrics, threads: Threads::default() })));
        record::set_call_meters(Meter::for_session);
    }
    Ok(Some(Box::new(Counters)))
}

impl Collector for Counters {
    /// Closes every descriptor, those of idle threads too.
    fn stop(&mut self, _: Env<'_>) {
        COUNTING.swap(None).into_iter().for_each(|counting| counting.threads.close_all());
    }
}
