//! One period of tracing, under one set of settings, into one trace.
//!
//! Starting gives the classes the probes that they lack, and only then lets requests begin, so that
//! no request sees some probes and not others. Stopping changes no class: the probes go dormant.

mod baseline;
mod budget;
mod calibration;
pub mod housekeeper;
pub mod level;

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use arc_swap::ArcSwapOption;
use parking_lot::Mutex;
use tracecast_control::{Level, Probes, Settings, Timing};
use tracecast_trace::Nanos;

use self::budget::Governor;
use self::calibration::Calibration;
use crate::collect::{Collectors, Context};
use crate::instrument::{self, Changes, Installation, Selection, skipped};
use crate::jvm::{self, Env, Error, Event};
use crate::record::gate::Awake;
use crate::record::state::{self, When};
use crate::record::{expanded, java_logging, overhead, sampling, thread};
use crate::write::{Destination, header, writer};
use crate::{clock, failure};

const TICK: Duration = Duration::from_secs(1);

struct Session {
    /// Present at level `calls`.
    selection: Option<Arc<Selection>>,
    may_change_classes: bool,
    collectors: Collectors,
    calibration: OnceLock<Calibration>,
    chores: Mutex<Chores>,
    _awake: Awake,
}

/// What only the housekeeper touches.
struct Chores {
    governor: Option<Governor>,
    changes: Changes,
    ticked: Instant,
}

/// The settings that the agent was loaded with. Later sessions start from them.
pub static LOADED_WITH: OnceLock<Settings> = OnceLock::new();
/// The level of the present session, or else of the last one.
pub static LATEST_LEVEL: Mutex<Option<Level>> = Mutex::new(None);
/// Between sessions: the last changes of classes, whose compiling may go on into the next.
static EARLIER_CHANGES: Mutex<Option<Changes>> = Mutex::new(None);
/// The JVM's death reaches it from any thread.
static CURRENT: ArcSwapOption<Session> = ArcSwapOption::const_empty();

pub fn loaded_with() -> Settings {
    LOADED_WITH.get().cloned().unwrap_or_default()
}

/// What must be there before any class has probes. It stays, as frames with probes outlive any stop.
fn prepare(env: Env<'_>) -> Result<(), Error> {
    static PREPARED: OnceLock<Result<(), Error>> = OnceLock::new();
    let prepare = || {
        clock::calibrate();
        writer::start().map_err(|error| Error::new("starting the writer thread", error))?;
        thread::as_agent(|| jvm::probe_class::define(env))?;
        instrument::learn_loaders(env);
        Ok(())
    };
    PREPARED.get_or_init(prepare).clone()
}

/// For a JVM that starts `paused`: its classes get dormant probes, so that a start changes none.
pub fn stand_by(env: Env<'_>, settings: &Settings) -> Result<(), Error> {
    let installation = Installation::plan(settings, level::dormant(settings), When::AtLaunch)?;
    if installation.changes_classes() {
        prepare(env)?;
        installation.carry_out(env, When::AtLaunch, &mut Changes::default())?;
    }
    Ok(())
}

/// Takes the place of the running session, if there is one. Only one thread may start and stop.
pub fn start(
    env: Env<'_>,
    settings: Settings,
    destination: Destination,
    when: When,
) -> Result<(), Error> {
    prepare(env)?;
    stop(env);
    let (level, installation) = level::choose(&settings, when)?;
    let is_felt = when == When::Live && installation.changes_classes();
    let baseline = is_felt.then(|| baseline::measure(env)).flatten();
    failure::forget_last();
    let header = header::describe(env.tools(), &settings, level);
    writer::begin(destination, header, state::disown_requests())?;
    *LATEST_LEVEL.lock() = Some(level);
    state::set_session(Some((settings.clone(), level)));
    // From the JVM's start, the probes are compiled along with the code that they are in.
    overhead::reset((when == When::Live).then_some(Nanos(0)), baseline);
    writer::add_source(|| Some(overhead::totals().into()));

    let mut changes = earlier_changes();
    let installed = installation.carry_out(env, when, &mut changes);
    changes.account();
    let governor = Governor::start(&settings, level, when);
    let session = Arc::new(Session {
        selection: instrument::current().filter(|_| level == Level::Calls),
        may_change_classes: level::may_change_classes(&settings, when),
        collectors: Collectors::default(),
        calibration: OnceLock::new(),
        chores: Mutex::new(Chores { governor, changes, ticked: Instant::now() }),
        _awake: Awake::new(level, settings.any_method_is_a_root()),
    });
    CURRENT.store(Some(Arc::clone(&session)));
    installed.and_then(|()| session.begin(env, &Context { settings: &settings, level, when }))
}

/// The time from one [`tick`] to the next. `None` while there is no session.
fn pause() -> Option<Duration> {
    let session = CURRENT.load_full()?;
    Some(if session.calibration.get().is_some_and(Calibration::is_warming_up) {
        calibration::WARM_UP_PAUSE
    } else if instrument::waiting_classes() > 0 || expanded::is_waiting() {
        instrument::LOOK
    } else {
        TICK
    })
}

fn tick(env: Env<'_>) {
    if state::is_tracing() {
        CURRENT
            .load_full()
            .map_or(Ok(()), |session| session.tick(env))
            .unwrap_or_else(failure::stop);
    } else if failure::has_stopped() && !failure::has_panicked() && !state::jvm_is_dying() {
        // Tracing has stopped by itself, as on a full disk.
        stop(env);
    }
}

/// Closes the trace. The probes stay, dormant.
pub fn stop(env: Env<'_>) {
    let Some(session) = CURRENT.load_full() else { return };
    state::refuse_requests();
    writer::let_requests_finish();
    session.finish_trace(env);
    state::disown_requests();
    CURRENT.store(None);
    state::set_session(None);
    let mut changes = std::mem::take(&mut session.chores.lock().changes);
    session.selection.iter().for_each(|selection| selection.suspend(&mut changes));
    *EARLIER_CHANGES.lock() = Some(changes);
    clock::ticker::stop();
    let events = Event::CALLS.into_iter().chain(Event::WAITS).chain([Event::ThreadStart]);
    events.for_each(|event| env.tools().disable(event));
}

/// Between sessions: gives the classes their own code back.
pub fn restore(env: Env<'_>) -> Result<(), Error> {
    let mut changes = earlier_changes();
    let restored = instrument::restore(env, &mut changes);
    *EARLIER_CHANGES.lock() = Some(changes);
    restored
}

fn earlier_changes() -> Changes {
    EARLIER_CHANGES.lock().take().map(Changes::carried_over).unwrap_or_default()
}

pub fn end_with_jvm(env: Env<'_>) {
    state::note_jvm_death();
    match CURRENT.load_full() {
        Some(session) => session.finish_trace(env),
        // One may be starting.
        None => writer::close(),
    }
}

impl Session {
    /// Once the classes have their probes.
    fn begin(&self, env: Env<'_>, context: &Context<'_>) -> Result<(), Error> {
        let &Context { settings, level, when } = context;
        if level > Level::Stacks {
            skipped::repeat();
        }
        self.selection.iter().for_each(|selection| selection.resume(env));
        sampling::begin(settings);
        java_logging::enable(
            self.selection.as_ref().is_some_and(|selection| selection.is_untimed()),
        );
        if settings.timing == Timing::Sampled {
            clock::ticker::start()
                .map_err(|error| Error::new("starting the ticker thread", error))?;
        }
        enable_events(env, settings)?;
        let calibration = Calibration::start(env, settings);
        match level {
            // With no probes a segment has one call, and the first round is exact enough for that.
            Level::Stacks => calibration.publish(),
            Level::Hooks | Level::Calls => _ = self.calibration.set(calibration),
        }
        self.collectors.start(env, context)?;
        writer::mark_start(when == When::Live);
        state::admit_requests(when);
        Ok(())
    }

    fn tick(&self, env: Env<'_>) -> Result<(), Error> {
        let Chores { governor, changes, ticked } = &mut *self.chores.lock();
        let calibration = self.calibration.get();
        if let Some(calibration) = calibration.filter(|it| it.is_warming_up()) {
            calibration.tick(env);
        } else if ticked.elapsed() >= TICK {
            *ticked = Instant::now();
            calibration.into_iter().for_each(|calibration| calibration.tick(env));
            self.collectors.tick(env);
            changes.account();
            let selection = self.selection.as_deref().filter(|_| self.may_change_classes);
            governor.iter_mut().for_each(|governor| governor.review(env, selection, changes));
            self.selection.iter().try_for_each(|selection| selection.look_around(env))?;
        }
        changes.step(env);
        self.selection.iter().try_for_each(|selection| selection.queue_revealed(env, changes))
    }

    fn finish_trace(&self, env: Env<'_>) {
        self.calibration.get().into_iter().for_each(Calibration::publish);
        self.chores.try_lock().into_iter().for_each(|mut chores| chores.changes.account());
        self.collectors.stop(env);
        writer::close();
    }
}

fn enable_events(env: Env<'_>, settings: &Settings) -> Result<(), Error> {
    static FOR_GOOD: OnceLock<Result<(), Error>> = OnceLock::new();
    let tools = env.tools();
    // A thread's recorder outlasts its session, and must go on following it.
    let follow_threads = || {
        if tools.java_version() >= 21 {
            tools.enable_virtual_thread_events()?;
        }
        tools.enable(Event::ThreadEnd)
    };
    FOR_GOOD.get_or_init(follow_threads).clone()?;
    tools.enable(Event::ThreadStart)?;
    for event in Event::WAITS {
        // One that lacks its capability has been warned of.
        let _ = tools.enable(event);
    }
    if settings.probes == Probes::Events {
        failure::warn(
            "probes=events keeps all code in the interpreter and is told of every call, so the \
             program runs tens of times slower: trust its counts, not its times",
        );
        Event::CALLS.into_iter().try_for_each(|event| tools.enable(event))?;
    }
    Ok(())
}
