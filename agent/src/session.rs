//! One stretch of tracing, under one set of settings, into one trace.
//!
//! Starting gives the classes their probes, and only then lets requests begin, so that no request
//! sees some probes and not others. Stopping goes the other way, and leaves the classes as they were.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use arc_swap::ArcSwapOption;
use tracecast_control::{Probes, Settings, Timing};
use tracecast_trace::{RequestId, Ticks};

use crate::jvm::{self, Env, Error, Event};
use crate::record::gate::{self, Pass};
use crate::record::{Request, lease, sampling};
use crate::select::{self, Selection};
use crate::write::{Destination, header, writer};
use crate::{budget, calibration, clock, counters, failure, hooks, memory, native};

pub struct Session {
    pub settings: Settings,
    pub selection: Selection,
    /// Held by a session in which any traced method may start a request.
    _open_gate: Vec<Pass>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum When {
    /// Before the application has begun.
    AtLaunch,
    Live,
}

/// Every request reads these, so they share their cache line with nothing that is often written.
#[repr(align(128))]
struct State {
    current: ArcSwapOption<Session>,
    tracing: AtomicBool,
    first_request: AtomicU64,
    /// When requests were let in, or 0 if that was before the application began.
    live_start: AtomicU64,
    jvm_is_dying: AtomicBool,
}

static STATE: State = State {
    current: ArcSwapOption::const_empty(),
    tracing: AtomicBool::new(false),
    first_request: AtomicU64::new(0),
    live_start: AtomicU64::new(0),
    jvm_is_dying: AtomicBool::new(false),
};

pub fn current() -> Option<Arc<Session>> {
    STATE.current.load_full()
}

/// Looks at the session without writing to anything that other threads share.
pub fn read<T>(look: impl FnOnce(&Session) -> T) -> Option<T> {
    STATE.current.load().as_deref().map(look)
}

/// Whether requests may start.
pub fn is_tracing() -> bool {
    STATE.tracing.load(Relaxed)
}

pub fn live_start() -> Option<Ticks> {
    Some(Ticks(STATE.live_start.load(Relaxed))).filter(|start| start.0 != 0)
}

pub fn refuse_requests() {
    STATE.tracing.store(false, Relaxed);
}

pub fn jvm_is_dying() -> bool {
    STATE.jvm_is_dying.load(Relaxed)
}

/// Whether the request belongs to a trace that has been closed.
pub fn is_over_for(request: RequestId) -> bool {
    request.0 < STATE.first_request.load(Relaxed)
}

fn disown_requests() -> RequestId {
    let next = Request::started_so_far() + 1;
    STATE.first_request.store(next, Relaxed);
    RequestId(next)
}

/// What the first session sets up, and the later ones keep. Frames with probes can outlive any stop.
fn prepare(env: Env<'_>) -> Result<(), Error> {
    static PREPARED: OnceLock<Result<(), Error>> = OnceLock::new();
    let prepare = || {
        let tools = env.tools();
        clock::calibrate();
        writer::start().map_err(|error| Error::new("starting the writer thread", error))?;
        jvm::probe_class::define(env)?;
        select::learn_loaders(env);
        if tools.java_version() >= 21 {
            tools.enable_virtual_thread_events()?;
        }
        tools.enable(Event::ThreadEnd)
    };
    PREPARED.get_or_init(prepare).clone()
}

/// Takes the place of the running session, if there is one. Only one thread may start and stop.
pub fn start(
    env: Env<'_>,
    settings: Settings,
    destination: Destination,
    when: When,
) -> Result<(), Error> {
    let tools = env.tools();
    prepare(env)?;
    let selection =
        Selection::new(&settings).map_err(|error| Error::new("reading the hooks", error))?;
    close_trace();
    select::reveal::forget_expansions();
    failure::forget_last();
    writer::begin(destination, header::describe(tools, &settings), disown_requests())?;

    let (by_events, is_program) =
        (settings.probes == Probes::Events, settings.any_method_is_a_root());
    sampling::begin(&settings);
    lease::offer(selection.is_untimed);
    budget::begin(&settings);
    counters::start(&settings);
    if settings.timing == Timing::Sampled {
        clock::ticker::start().map_err(|error| Error::new("starting the ticker thread", error))?;
    }
    let open_gate = if is_program { gate::open_for_all() } else { Vec::new() };
    let session = Arc::new(Session { settings, selection, _open_gate: open_gate });
    STATE.current.store(Some(Arc::clone(&session)));
    tools.enable(Event::ThreadStart)?;
    for event in Event::WAITS {
        // One that lacks its capability has been warned of.
        let _ = tools.enable(event);
    }
    // Enabled before the JVM is up, the hook would make it give up its archives of shared classes.
    tools.enable(Event::ClassFileLoad)?;
    select::swap_in(env, &session.selection, when)?;
    if by_events {
        failure::warn(
            "probes=events keeps all code in the interpreter and is told of every call, so the \
             program runs tens of times slower: trust its counts, not its times",
        );
        Event::CALLS.into_iter().try_for_each(|event| tools.enable(event))?;
    }
    calibration::begin(env);
    native::begin(env, &session.settings, when)?;
    writer::mark_start(when == When::Live);
    memory::begin(env, &session.settings);
    STATE.live_start.store(if when == When::Live { clock::now().0 } else { 0 }, Relaxed);
    STATE.tracing.store(failure::last().is_none() && !jvm_is_dying(), Relaxed);
    Ok(())
}

/// Closes the trace, and gives the classes their own code back.
pub fn stop(env: Env<'_>) -> Result<(), Error> {
    if current().is_none() {
        return Ok(());
    }
    let tools = env.tools();
    close_trace();
    Event::WAITS.into_iter().chain([Event::ThreadStart]).for_each(|event| tools.disable(event));
    // The hook has to see the restored classes too, to put back their parameters' names.
    let restored = select::swap_out(env);
    if !native::wrappers::need_the_hook() {
        tools.disable(Event::ClassFileLoad);
    }
    restored
}

fn close_trace() {
    if current().is_some() {
        refuse_requests();
        writer::let_requests_finish();
        finish_trace();
        disown_requests();
        STATE.current.store(None);
        clock::ticker::stop();
        counters::stop();
        Event::CALLS.into_iter().for_each(|event| jvm::tools().disable(event));
    }
}

fn finish_trace() {
    hooks::release_all_requests();
    native::end();
    calibration::publish();
    memory::end();
    writer::close();
}

pub fn end_with_jvm() {
    STATE.jvm_is_dying.store(true, Relaxed);
    refuse_requests();
    finish_trace();
}
