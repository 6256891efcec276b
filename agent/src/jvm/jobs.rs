//! The queue of the housekeeper, the agent's thread inside the JVM. Any thread may leave it work
//! that needs Java or JNI.

use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver, Sender};

use super::Env;

pub type Job = Box<dyn FnOnce(Env<'_>) + Send>;

static JOBS: OnceLock<Sender<Job>> = OnceLock::new();

/// The housekeeper's end of the queue, unless it has been given out.
pub fn open() -> Option<Receiver<Job>> {
    let (jobs, inbox) = mpsc::channel();
    JOBS.set(jobs).ok().map(|()| inbox)
}

/// Runs `job` on the housekeeper, after any that came before it. `None` if that thread is gone.
pub fn ask<T: Send + 'static>(job: impl FnOnce(Env<'_>) -> T + Send + 'static) -> Option<T> {
    let (answer, answered) = mpsc::channel();
    JOBS.get()?.send(Box::new(move |env| drop(answer.send(job(env))))).ok()?;
    answered.recv().ok()
}

pub fn post(job: impl FnOnce(Env<'_>) + Send + 'static) {
    // If it is gone, so are its chores.
    let _ = JOBS.get().map(|jobs| jobs.send(Box::new(job)));
}

/// Has it look again at when its next tick is due.
pub fn wake() {
    post(|_| {});
}
