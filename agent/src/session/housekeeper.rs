//! The agent's thread inside the JVM. It runs the [`jobs`] that other threads leave it, such as
//! starting and stopping sessions, and in between ticks the session. The writer cannot do that,
//! since it must go on while the JVM stands still or dies.

use std::sync::mpsc::Receiver;
use std::time::Instant;

use parking_lot::Mutex;

use crate::collect::native;
use crate::jvm::jobs::{self, Job};
use crate::jvm::{Env, Error};
use crate::record::state;

static INBOX: Mutex<Option<Receiver<Job>>> = Mutex::new(None);

pub fn start(env: Env<'_>) -> Result<(), Error> {
    let Some(inbox) = jobs::open() else { return Ok(()) };
    *INBOX.lock() = Some(inbox);
    env.tools().run_agent_thread(env, c"Tracecast", run).inspect_err(|_| *INBOX.lock() = None)
}

fn run(env: Env<'_>) {
    let Some(inbox) = INBOX.lock().take() else { return };
    native::threads::note_housekeeper();
    let mut ticked = Instant::now();
    while !state::jvm_is_dying() {
        let job = match super::pause() {
            Some(pause) => inbox.recv_timeout(pause.saturating_sub(ticked.elapsed())).ok(),
            None => inbox.recv().ok(),
        };
        // This thread never returns to Java, which is what frees local references otherwise.
        env.with_local_frame(|| match job {
            Some(job) => job(env),
            None => {
                super::tick(env);
                ticked = Instant::now();
            }
        });
    }
}
