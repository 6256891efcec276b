//! The heap. Every trace has the bytes that each request allocates, from its recorder, and the
//! [`heap_use`] over time.
//!
//! With `task=memory` the JVM also hands a sample of allocations to the [`subsampler`], and the
//! [`sampler`] names the [`stacks`] of those that it keeps. The housekeeper keeps the [`watch`]: it
//! writes the samples, holds their objects weakly as the [`followed`], and after [`collections`]
//! tells which have died.

mod collections;
mod followed;
mod heap_use;
pub mod pauses;
mod sampler;
mod stacks;
mod subsampler;
mod watch;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use arc_swap::ArcSwapOption;
use parking_lot::Mutex;
use tracecast_control::{MemorySettings, Settings};
use tracecast_trace::CollectionCause;

use self::sampler::Sampler;
use self::subsampler::Subsampler;
use self::watch::Watch;
use super::{Collector, Context, Started};
use crate::failure;
use crate::jvm::allocation::{self, Refusal};
use crate::jvm::{self, Env, Global, Object, jobs};
use crate::record::{state, thread};

/// How long the JVM's exit waits for the watch, which may be in a collection that will never end.
const TIMEOUT: Duration = Duration::from_secs(2);

static SAMPLER: ArcSwapOption<Sampler> = ArcSwapOption::const_empty();
/// The application's threads never wait for it, but for the one that ends the JVM.
static WATCH: Mutex<Option<Watch>> = Mutex::new(None);
/// The JVM's death is too late for a collection or a heap snapshot, so the last are made in a
/// shutdown hook.
static SHUTDOWN_HOOK: OnceLock<Option<Global>> = OnceLock::new();
static PAUSES: AtomicU64 = AtomicU64::new(0);

struct Memory;

pub fn start(env: Env<'_>, context: &Context<'_>) -> Started {
    jvm::heap::find_counters(env);
    as_agent(|| heap_use::begin(env));
    start_sampling(env, context.settings);
    Ok(Some(Box::new(Memory)))
}

impl Collector for Memory {
    fn tick(&mut self, env: Env<'_>) {
        if as_agent(|| heap_use::read_if_due(env)) {
            look(env);
        }
    }

    fn stop(&mut self, env: Env<'_>) {
        as_agent(|| heap_use::read_now(env));
        stop_sampling(env, CollectionCause::Agent);
    }
}

fn start_sampling(env: Env<'_>, settings: &Settings) {
    let Some(interval) = settings.allocation_interval() else { return };
    let subsampler = Subsampler::new(interval, env.tools().java_version());
    if let Err(refusal) = env.tools().start_sampling(subsampler.jvm_interval as i32) {
        let why = match refusal {
            Refusal::OldJvm => "that takes Java 11 or later".to_owned(),
            Refusal::Taken => "another agent is sampling them, and the JVM allows only one; \
                stop that agent's allocation profiling, and record again"
                .to_owned(),
            Refusal::Other(error) => format!("JVMTI refused with {error}"),
        };
        return failure::warn(format_args!(
            "allocations are not sampled: {why}. The trace still has each request's bytes, the \
             collector's pauses and the heap's use"
        ));
    }
    SHUTDOWN_HOOK.get_or_init(|| as_agent(|| allocation::add_shutdown_hook(env)));
    let sampler = Arc::new(Sampler::new(settings.memory.clone(), subsampler));
    *WATCH.lock() = Some(as_agent(|| Watch::new(env, Arc::clone(&sampler), interval)));
    SAMPLER.store(Some(sampler));
    jobs::post(look);
}

/// Neither the calls nor the allocations of `work` are the application's.
pub(super) fn as_agent<T>(work: impl FnOnce() -> T) -> T {
    thread::as_agent(|| sampler::ignoring(work))
}

/// The JVM has picked an object that the calling thread has just allocated.
pub fn sampled(env: Env<'_>, object: &Object, class: &Object, bytes: u64) {
    static IS_CALLED: AtomicBool = AtomicBool::new(false);
    if let Some(sampler) = SAMPLER.load().as_ref().filter(|it| it.subsampler.keeps(bytes)) {
        let request = thread::request_id();
        thread::as_agent(|| sampler.take(env, (object, class), bytes, request));
        if sampler.is_crowded() {
            call_housekeeper(&IS_CALLED, look);
        }
    }
}

/// Posts `job`, unless `is_called` says that it is waiting already.
fn call_housekeeper(is_called: &'static AtomicBool, job: fn(Env<'_>)) {
    if !is_called.swap(true, Relaxed) {
        jobs::post(move |env| {
            is_called.store(false, Relaxed);
            if state::is_tracing() {
                job(env);
            }
        });
    }
}

fn look(env: Env<'_>) {
    WATCH.lock().iter_mut().for_each(|watch| as_agent(|| watch.look(env)));
}

/// Nothing may be asked of the JVM within a pause, so the housekeeper asks when it is over.
fn pause_ended() {
    static IS_CALLED: AtomicBool = AtomicBool::new(false);
    PAUSES.fetch_add(1, Relaxed);
    call_housekeeper(&IS_CALLED, |env| {
        as_agent(|| heap_use::read_after_pause(env));
        look(env);
    });
}

pub(super) fn pauses_so_far() -> u64 {
    PAUSES.load(Relaxed)
}

pub fn thread_started(env: Env<'_>, thread: &Object) {
    if SHUTDOWN_HOOK.get().and_then(Option::as_ref).is_some_and(|hook| env.is_same(hook, thread)) {
        stop_sampling(env, CollectionCause::AgentAtExit);
    }
}

fn stop_sampling(env: Env<'_>, cause: CollectionCause) {
    let timeout = if state::jvm_is_dying() { TIMEOUT } else { Duration::MAX };
    let Some(mut held) = WATCH.try_lock_for(timeout) else { return };
    let Some(mut watch) = held.take() else { return };
    env.tools().stop_sampling(MemorySettings::DEFAULT_INTERVAL as i32);
    SAMPLER.store(None);
    // After a failure there may be no trace to tell what a collection has found.
    if state::jvm_is_dying() || failure::last().is_some() {
        watch.write_samples();
    } else {
        as_agent(|| watch.conclude(env, cause));
    }
}
