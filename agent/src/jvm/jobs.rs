//! The queue of the housekeeper, the agent's thread inside the JVM. Any thread may leave it work
//! that needs Java or JNI.

use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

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
