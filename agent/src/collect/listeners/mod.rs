//! Counts and times requests with no class changed, through a container's own extension points.
//!
//! [`links`] leads from the JVM's threads to its servers and connection pools. Each server gets a
//! listener, which is Java code that the agent carries and defines beside the
//! container's own. The listener tells [`requests`] where each segment begins and ends.
//!
//! Servers are known by weak references, and a listener by its server alone. So whatever the
//! application lets go of can be collected.

mod containers;
pub(super) mod links;
pub mod requests;
mod search;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tracecast_control::Level;

use self::links::Urgency;
use self::search::Search;
pub use self::search::found_application;
use super::{Collector, Context, Started};
use crate::jvm::{Env, Object, jobs};

/// Present while a session has listeners.
static SEARCH: Mutex<Option<Search>> = Mutex::new(None);
static IS_ON: AtomicBool = AtomicBool::new(false);
static FOUND_ANY: AtomicBool = AtomicBool::new(false);
/// When a server last began to start, for as long as a thread is watching it.
static STARTING: Mutex<Option<Instant>> = Mutex::new(None);

/// The search calls into containers, which may be stuck. No thread waits longer for it than this.
const LONGEST_WAIT: Duration = Duration::from_secs(1);

struct Listeners;

/// At the other levels the hooks see every request.
pub fn start(env: Env<'_>, context: &Context<'_>) -> Started {
    FOUND_ANY.store(false, Relaxed);
    if context.level != Level::Stacks || !context.settings.task.follows_requests() {
        return Ok(None);
    }
    let wants_query = !context.settings.rules.query_parameters().is_empty();
    let mut search = SEARCH.lock();
    let search = search.insert(Search::new(wants_query));
    IS_ON.store(true, Relaxed);
    note_leads(env);
    search.run(env);
    Ok(Some(Box::new(Listeners)))
}

/// Between sessions. While `work` runs, listeners count requests and record nothing. `None` if no
/// server takes one.
pub fn count_requests<T>(env: Env<'_>, work: impl FnOnce(&dyn Fn() -> u64) -> T) -> Option<T> {
    let (mut search, before) = (Search::new(false), requests::unrecorded());
    note_leads(env);
    search.add_listeners(env);
    let result = search.has_listeners().then(|| work(&|| requests::unrecorded() - before));
    search.remove_listeners(env);
    result
}

fn note_leads(env: Env<'_>) {
    env.for_each_thread(|thread| {
        links::leads_of(env, thread, &mut |it, _| _ = search::note(env, it))
    });
}

/// Whether some server has had a listener in this session.
pub fn found_any() -> bool {
    FOUND_ANY.load(Relaxed)
}

impl Collector for Listeners {
    fn tick(&mut self, env: Env<'_>) {
        requests::release_stale();
        with_search(|search| search.run(env));
    }

    fn stop(&mut self, env: Env<'_>) {
        IS_ON.store(false, Relaxed);
        let search = SEARCH.try_lock_for(LONGEST_WAIT).and_then(|mut search| search.take());
        search.into_iter().for_each(|search| search.finish(env));
        requests::release_all();
    }
}

fn with_search(work: impl FnOnce(&mut Search)) {
    if let Some(mut held) = SEARCH.try_lock_for(LONGEST_WAIT)
        && let Some(search) = held.as_mut().filter(|_| IS_ON.load(Relaxed))
    {
        work(search);
    }
}

/// On the new thread, before it runs. A thread that is about to accept connections gives its server
/// a listener first, so that the very first request is counted.
pub fn thread_started(env: Env<'_>, thread: &Object) {
    if !IS_ON.load(Relaxed) {
        return;
    }
    env.with_local_frame(|| {
        links::leads_of(env, thread, &mut |lead, urgency| {
            if !search::note(env, lead) {
                return;
            }
            if urgency == Urgency::Accepts {
                with_search(|search| search.add_listeners(env));
            }
            if urgency != Urgency::None && STARTING.lock().replace(Instant::now()).is_none() {
                jobs::post(|env| {
                    let _ = env.tools().run_agent_thread(env, c"Tracecast servers", watch_start);
                });
            }
        });
    });
}

/// Jetty starts its threads before its connectors, and an `HttpServer` may get its contexts after
/// its start. Nothing tells of either, so this looks: often at first, and then ever less often,
/// until the ticks are as frequent.
fn watch_start(env: Env<'_>) {
    const FIRST_PAUSE: Duration = Duration::from_millis(2);
    const LONGEST: Duration = Duration::from_secs(60);
    loop {
        let age = {
            let mut starting = STARTING.lock();
            starting.take_if(|since| since.elapsed() > LONGEST || !IS_ON.load(Relaxed));
            let Some(since) = *starting else { return };
            since.elapsed()
        };
        std::thread::sleep(FIRST_PAUSE.max(age / 60));
        env.with_local_frame(|| with_search(|search| search.add_listeners(env)));
    }
}
