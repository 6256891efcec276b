//! The agent's thread inside the JVM, for the chores that need Java or JNI. The writer cannot do
//! them: it must go on while the JVM stands still or dies.

use std::thread::sleep;
use std::time::Duration;

use crate::jvm::{Env, Error};
use crate::{calibration, hooks, lifecycle};

pub fn start(env: Env<'_>) -> Result<(), Error> {
    env.tools().run_agent_thread(env, c"Tracecast", run)
}

fn run(env: Env<'_>) {
    // The pauses give the compilers time to reach the probes, as they will in the application.
    for _ in 0..calibration::WARM_UP_ROUNDS {
        sleep(Duration::from_millis(2));
        calibration::measure(env);
    }
    while lifecycle::is_tracing() {
        calibration::publish();
        sleep(Duration::from_secs(1));
        hooks::release_stale_requests();
        calibration::measure(env);
    }
}
