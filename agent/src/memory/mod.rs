//! The heap. Every trace has the bytes that each request allocates, from its [`meter`], and the
//! [`heap_use`] over time.
//!
//! With `task=memory` the JVM also hands a sample of allocations to the [`lottery`], and the
//! [`sampler`] names the [`stacks`] of those that it keeps. The housekeeper keeps the [`watch`]: it
//! writes the samples, holds their objects weakly as the [`followed`], and after [`collections`]
//! tells which have died.

mod collections;
mod followed;
mod heap_use;
mod lottery;
mod meter;
mod sampler;
mod stacks;
mod watch;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use arc_swap::ArcSwapOption;
pub use meter::Meter;
use parking_lot::Mutex;
use tracecast_control::{MemorySettings, Settings};
use tracecast_trace::CollectionCause;

use self::lottery::Lottery;
use self::sampler::Sampler;
use self::watch::Watch;
use crate::jvm::allocation::{self, Refusal};
use crate::jvm::{self, Env, Global, Object};
use crate::record::thread;
use crate::{failure, housekeeper, session};

/// How long the JVM's exit waits for the watch, which may be in a collection that will never end.
const PATIENCE: Duration = Duration::from_secs(2);

static SAMPLER: ArcSwapOption<Sampler> = ArcSwapOption::const_empty();
/// The application's threads never wait for it, but for the one that ends the JVM.
static WATCH: Mutex<Option<Watch>> = Mutex::new(None);
/// The JVM's death is too late for a collection or a census, so the last are made in a shutdown hook.
static SHUTDOWN_HOOK: OnceLock<Option<Global>> = OnceLock::new();
static PAUSES: AtomicU64 = AtomicU64::new(0);

/// Just before a session lets requests in.
pub fn begin(env: Env<'_>, settings: &Settings) {
    jvm::heap::find_counters(env);
    as_agent(|| heap_use::begin(env));
    let Some(interval) = settings.allocation_interval() else { return };
    let lottery = Lottery::new(interval, env.tools().java_version());
    if let Err(refusal) = env.tools().start_sampling(lottery.jvm_interval as i32) {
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
    let sampler = Arc::new(Sampler::new(settings.memory.clone(), lottery));
    *WATCH.lock() = Some(as_agent(|| Watch::new(env, Arc::clone(&sampler), interval)));
    SAMPLER.store(Some(sampler));
    housekeeper::post(look);
}

fn as_agent<T>(work: impl FnOnce() -> T) -> T {
    thread::as_agent(|| sampler::ignoring(work))
}

/// The JVM has picked an object that the calling thread has just allocated.
pub fn sampled(env: Env<'_>, object: &Object, class: &Object, bytes: u64) {
    static IS_CALLED: AtomicBool = AtomicBool::new(false);
    if let Some(sampler) = SAMPLER.load().as_ref().filter(|it| it.lottery.keeps(bytes)) {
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
        housekeeper::post(move |env| {
            is_called.store(false, Relaxed);
            if session::is_tracing() {
                job(env);
            }
        });
    }
}

fn look(env: Env<'_>) {
    WATCH.lock().iter_mut().for_each(|watch| as_agent(|| watch.look(env)));
}

pub fn chores(env: Env<'_>) {
    if as_agent(|| heap_use::read_if_due(env)) {
        look(env);
    }
}

/// Nothing may be asked of the JVM within a pause, so the housekeeper asks when it is over.
pub fn pause_ended() {
    static IS_CALLED: AtomicBool = AtomicBool::new(false);
    PAUSES.fetch_add(1, Relaxed);
    call_housekeeper(&IS_CALLED, |env| {
        as_agent(|| heap_use::read_after_pause(env));
        look(env);
    });
}

fn pauses_so_far() -> u64 {
    PAUSES.load(Relaxed)
}

pub fn thread_started(env: Env<'_>, thread: &Object) {
    if SHUTDOWN_HOOK.get().and_then(Option::as_ref).is_some_and(|hook| env.is_same(hook, thread)) {
        stop_sampling(env, CollectionCause::AgentAtExit);
    }
}

/// Just before the trace closes.
pub fn end() {
    jvm::tools().with_env(|env| {
        as_agent(|| heap_use::read_now(env));
        stop_sampling(env, CollectionCause::Agent);
    });
}

fn stop_sampling(env: Env<'_>, cause: CollectionCause) {
    let patience = if session::jvm_is_dying() { PATIENCE } else { Duration::MAX };
    let Some(mut held) = WATCH.try_lock_for(patience) else { return };
    let Some(mut watch) = held.take() else { return };
    env.tools().stop_sampling(MemorySettings::DEFAULT_INTERVAL as i32);
    SAMPLER.store(None);
    // After a failure there may be no trace to tell what a collection has found.
    if session::jvm_is_dying() || failure::last().is_some() {
        watch.write_samples();
    } else {
        as_agent(|| watch.conclude(env, cause));
    }
}
