//! The agent's thread inside the JVM, for the chores that need Java or JNI: starting and stopping
//! sessions, calibrating, changing probes, and letting go of requests. The writer cannot do them, since it must go
//! on while the JVM stands still or dies.

use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::jvm::{Env, Error};
use crate::select::reveal;
use crate::{budget, calibration, failure, hooks, memory, native, session};

type Job = Box<dyn FnOnce(Env<'_>) + Send>;

static JOBS: OnceLock<Sender<Job>> = OnceLock::new();
static INBOX: Mutex<Option<Receiver<Job>>> = Mutex::new(None);

pub fn start(env: Env<'_>) -> Result<(), Error> {
    let (jobs, inbox) = mpsc::channel();
    if JOBS.set(jobs).is_err() {
        return Ok(());
    }
    *INBOX.lock() = Some(inbox);
    env.tools().run_agent_thread(env, c"Tracecast", run).inspect_err(|_| *INBOX.lock() = None)
}

/// Runs `job` on the housekeeper, after any that came before it. `None` if that thread is gone.
pub fn ask<T: Send + 'static>(job: impl FnOnce(Env<'_>) -> T + Send + 'static) -> Option<T> {
    let (answer, answered) = mpsc::channel();
    JOBS.get()?.send(Box::new(move |env| drop(answer.send(job(env))))).ok()?;
    answered.recv().ok()
}

/// Has it run `job`, and says whether that was done within `patience`.
pub fn wait_for(patience: Duration, job: fn(Env<'_>)) -> bool {
    let (done, wait) = mpsc::channel::<()>();
    post(move |env| {
        job(env);
        drop(done);
    });
    wait.recv_timeout(patience) != Err(RecvTimeoutError::Timeout)
}

pub fn post(job: impl FnOnce(Env<'_>) + Send + 'static) {
    // If it is gone, so are its chores.
    let _ = JOBS.get().map(|jobs| jobs.send(Box::new(job)));
}

/// Tells it of a session that another thread has started.
pub fn wake() {
    post(|_| {});
}

fn run(env: Env<'_>) {
    let Some(inbox) = INBOX.lock().take() else { return };
    native::threads::note_housekeeper();
    let mut chores_due = Instant::now();
    while !session::jvm_is_dying() {
        let job = match session::current() {
            Some(_) => {
                inbox.recv_timeout(chores_due.saturating_duration_since(Instant::now())).ok()
            }
            None => inbox.recv().ok(),
        };
        // This thread never returns to Java, which is what frees local references otherwise.
        env.with_local_frame(|| match job {
            Some(job) => {
                job(env);
                chores_due = chores_due.min(Instant::now() + calibration::pause());
            }
            None => chores_due = Instant::now() + chores(env),
        });
    }
}

/// Gives the time until they are due again.
fn chores(env: Env<'_>) -> Duration {
    if session::is_tracing() {
        hooks::release_stale_requests();
        calibration::go_on(env);
        native::go_on(env);
        memory::chores(env);
        if !calibration::is_warming_up() {
            budget::review(env);
            reveal::tend(env);
        }
    } else if failure::last().is_some() && !failure::has_panicked() && !session::jvm_is_dying() {
        // Tracing has stopped by itself, as on a full disk, and the probes are of no more use.
        session::stop(env).unwrap_or_else(failure::say);
    }
    calibration::pause()
}
