//! One stretch of tracing, under one set of settings, into one trace.
//!
//! Starting gives the classes their probes, and only then lets requests begin, so that no request
//! sees some probes and not others. Stopping goes the other way, and leaves the classes as they were.

mod budget;
mod calibration;
pub mod housekeeper;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use arc_swap::ArcSwapOption;
use parking_lot::Mutex;
use tracecast_control::{Level, Probes, Settings, Timing};

use self::budget::Governor;
use self::calibration::Calibration;
use crate::collect::{Collectors, Context};
use crate::instrument::{self, Selection, reveal, wrappers};
use crate::jvm::{self, Env, Error, Event};
use crate::record::gate::{self, Pass};
use crate::record::state::{self, When};
use crate::record::{lease, overhead, sampling};
use crate::write::{Destination, header, writer};
use crate::{clock, failure};

const TICK: Duration = Duration::from_secs(1);

struct Session {
    selection: Arc<Selection>,
    collectors: Collectors,
    calibration: OnceLock<Calibration>,
    governor: Mutex<Option<Governor>>,
    /// Held by a session in which any traced method may start a request.
    _open_gate: Vec<Pass>,
}

/// The settings that the agent was loaded with. Later sessions start from them.
pub static LOADED_WITH: OnceLock<Settings> = OnceLock::new();
/// The JVM's death reaches it from any thread.
static CURRENT: ArcSwapOption<Session> = ArcSwapOption::const_empty();

pub fn loaded_with() -> Settings {
    LOADED_WITH.get().cloned().unwrap_or_default()
}

/// What the first session sets up, and the later ones keep. Frames with probes can outlive any stop.
fn prepare(env: Env<'_>) -> Result<(), Error> {
    static PREPARED: OnceLock<Result<(), Error>> = OnceLock::new();
    let prepare = || {
        let tools = env.tools();
        clock::calibrate();
        writer::start().map_err(|error| Error::new("starting the writer thread", error))?;
        jvm::probe_class::define(env)?;
        instrument::learn_loaders(env);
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
    let level = Level::Calls;
    let selection =
        Selection::new(&settings).map_err(|error| Error::new("reading the hooks", error))?;
    close_trace(env);
    reveal::forget_expansions();
    failure::forget_last();
    writer::begin(destination, header::describe(tools, &settings), state::disown_requests())?;

    overhead::reset(None);
    writer::add_source(|| Some(overhead::totals().into()));
    sampling::begin(&settings);
    lease::offer(selection.is_untimed);
    let session = Arc::new(Session {
        selection: Arc::new(selection),
        collectors: Collectors::default(),
        calibration: OnceLock::new(),
        governor: Mutex::new(Governor::start(&settings)),
        _open_gate: if settings.any_method_is_a_root() { gate::open_for_all() } else { Vec::new() },
    });
    CURRENT.store(Some(Arc::clone(&session)));
    state::set_session(Some((settings.clone(), level)));
    instrument::select(Some(Arc::clone(&session.selection)));
    if settings.timing == Timing::Sampled {
        clock::ticker::start().map_err(|error| Error::new("starting the ticker thread", error))?;
    }
    tools.enable(Event::ThreadStart)?;
    for event in Event::WAITS {
        // One that lacks its capability has been warned of.
        let _ = tools.enable(event);
    }
    // Enabled before the JVM is up, the hook would make it give up its archives of shared classes.
    tools.enable(Event::ClassFileLoad)?;
    instrument::swap_in(env, &session.selection, when)?;
    if settings.probes == Probes::Events {
        failure::warn(
            "probes=events keeps all code in the interpreter and is told of every call, so the \
             program runs tens of times slower: trust its counts, not its times",
        );
        Event::CALLS.into_iter().try_for_each(|event| tools.enable(event))?;
    }
    session.calibration.get_or_init(|| Calibration::start(env, &settings));
    session.collectors.start(env, &Context { settings: &settings, level, when })?;
    writer::mark_start(when == When::Live);
    state::admit_requests(when);
    Ok(())
}

/// The time from one [`tick`] to the next. `None` while there is no session.
fn pause() -> Option<Duration> {
    let session = CURRENT.load_full()?;
    let is_warming_up = session.calibration.get().is_some_and(Calibration::is_warming_up);
    Some(if is_warming_up { calibration::WARM_UP_PAUSE } else { TICK })
}

fn tick(env: Env<'_>) {
    let Some(session) = CURRENT.load_full() else { return };
    if let Some(calibration) = session.calibration.get().filter(|_| state::is_tracing()) {
        calibration.tick(env);
        if !calibration.is_warming_up() {
            session.collectors.tick(env);
            session.governor.lock().iter_mut().for_each(|it| it.review(env, &session.selection));
            reveal::tend(env);
        }
    } else if failure::has_stopped() && !failure::has_panicked() && !state::jvm_is_dying() {
        // Tracing has stopped by itself, as on a full disk, and the probes are of no more use.
        stop(env).unwrap_or_else(failure::say);
    }
}

/// Closes the trace, and gives the classes their own code back.
pub fn stop(env: Env<'_>) -> Result<(), Error> {
    if CURRENT.load().is_none() {
        return Ok(());
    }
    let tools = env.tools();
    close_trace(env);
    Event::WAITS.into_iter().chain([Event::ThreadStart]).for_each(|event| tools.disable(event));
    // The hook has to see the restored classes too, to put back their parameters' names.
    let restored = instrument::swap_out(env);
    if !wrappers::need_the_hook() {
        tools.disable(Event::ClassFileLoad);
    }
    restored
}

fn close_trace(env: Env<'_>) {
    if let Some(session) = CURRENT.load_full() {
        state::refuse_requests();
        writer::let_requests_finish();
        session.finish_trace(env);
        state::disown_requests();
        CURRENT.store(None);
        state::set_session(None);
        instrument::select(None);
        clock::ticker::stop();
        Event::CALLS.into_iter().for_each(|event| env.tools().disable(event));
    }
}

pub fn end_with_jvm(env: Env<'_>) {
    state::note_jvm_death();
    CURRENT.load_full().into_iter().for_each(|session| session.finish_trace(env));
}

impl Session {
    fn finish_trace(&self, env: Env<'_>) {
        self.calibration.get().into_iter().for_each(Calibration::publish);
        self.collectors.stop(env);
        writer::close();
    }
}
