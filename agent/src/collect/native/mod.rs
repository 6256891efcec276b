//! `task=native`: the transitions between Java and native code, on every thread.
//!
//! A native method gets a stub when it is bound ([`bindings`]), or a wrapper when its class loads
//! ([`wrappers`]), and JNI's functions for calling Java get proxies. All of them end in
//! [`accounting`], which follows the thread in its [`book`] and adds its time to its [`totals`].
//! Once a second, [`threads`] takes the totals to the trace.
//!
//! The method is that of Binder, Hulaas and Moret, *A Quantitative Evaluation of the Contribution of
//! Native Code to Java Workloads*.

pub mod accounting;
pub mod bindings;
mod book;
mod cost;
mod runtime;
pub mod signature;
pub mod threads;
mod totals;
pub mod transitions;

use std::sync::atomic::{
    AtomicU32,
    Ordering::{Acquire, Release},
};

use tracecast_control::{Settings, Task};

use super::{Collector, Context, Started};
use crate::failure;
use crate::instrument::wrappers;
use crate::jvm::{Env, Error, Tools};
use crate::record::state::When;

/// Grows at each start and each end of counting, so it is odd in between.
static PERIOD: AtomicU32 = AtomicU32::new(0);

/// Which period of counting this is, if any.
#[inline]
fn period() -> Option<u32> {
    Some(PERIOD.load(Acquire)).filter(|period| period % 2 == 1 && !failure::has_panicked())
}

/// Before the JVM is up. Many of the JDK's natives are bound by then, and never again.
pub fn prepare_early(tools: Tools, settings: &Settings) -> Result<(), Error> {
    if settings.task == Task::Native { bindings::watch_from_launch(tools) } else { Ok(()) }
}

/// Starts counting, if the settings ask for it.
pub fn start(env: Env<'_>, &Context { settings, when, .. }: &Context<'_>) -> Started {
    if settings.task != Task::Native {
        return Ok(None);
    }
    if when == When::AtLaunch {
        threads::note_launcher();
    }
    bindings::watch(env)?;
    transitions::intercept_upcalls(env.tools())?;
    env.tools().require_thread_cpu_time()?;
    wrappers::begin(env, settings, when)?;
    if !transitions::has_stubs() {
        failure::warn(
            "there are no stubs for this processor, so only natives with `wrappers` are counted, \
             and only upcalls through JNI's V and A functions",
        );
    }
    PERIOD.fetch_or(1, Release);
    cost::publish(env);
    threads::begin(env);
    Ok(Some(Box::new(NativeCode)))
}

struct NativeCode;

impl Collector for NativeCode {
    fn tick(&mut self, env: Env<'_>) {
        if period().is_some() && threads::sample_if_due(env) {
            cost::publish(env);
        }
    }

    /// Stubs and proxies stay, since threads are in them. From here on they only pass calls through.
    fn stop(&mut self, env: Env<'_>) {
        wrappers::end();
        PERIOD.fetch_add(1, Release);
        threads::end(env);
    }
}
