//! What the socket's commands do. All that changes anything runs on the housekeeper, in turn.

use std::io::Write;

use parking_lot::Mutex;
use tracecast_control::protocol::{Plan, Status, Wishes};
use tracecast_control::{Probes, Settings};

use crate::collect::listeners;
use crate::jvm::{Env, jobs};
use crate::record::expanded;
use crate::record::state::{self, When};
use crate::write::{Destination, progress};
use crate::{failure, instrument, session};

/// Tells a client's own recording from whatever was started after it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Recording(u64);

struct Latest {
    number: u64,
    is_recording: bool,
}

static LATEST: Mutex<Latest> = Mutex::new(Latest { number: 0, is_recording: false });

pub fn status() -> Status {
    Status {
        agent_version: env!("CARGO_PKG_VERSION").into(),
        pid: std::process::id(),
        tracing: state::is_tracing(),
        rewritten_classes: instrument::rewritten_classes() as u64,
        // A class that has just been revealed is not in the queue yet.
        pending_classes: instrument::waiting_classes().max(expanded::is_waiting().into()) as u64,
        level: *session::LATEST_LEVEL.lock(),
        has_listeners: listeners::found_any(),
        failure: failure::last(),
        ..progress::latest()
    }
}

pub fn status_of(recording: Recording) -> Option<Status> {
    (LATEST.lock().number == recording.0).then(status)
}

fn in_turn<T: Send + 'static>(
    job: impl FnOnce(Env<'_>) -> Result<T, String> + Send + 'static,
) -> Result<T, String> {
    jobs::ask(job)
        .unwrap_or_else(|| Err("the agent has shut down: see the JVM's standard error".into()))
}

fn settings_for(wishes: &Wishes) -> Result<Settings, String> {
    let mut loaded = session::loaded_with();
    // The first trace's permission to replace a file is not the second's, which would replace the first.
    (loaded.paused, loaded.overwrite) =
        (false, loaded.paused && loaded.overwrite && LATEST.lock().number == 0);
    let settings = loaded.with(wishes).map_err(|error| error.to_string())?;
    if settings.probes == Probes::Events {
        return Err("probes=events works only from the JVM's start; set probes=bytecode".into());
    }
    if failure::has_panicked() {
        return Err(
            "the agent has had an internal error, and traces no more until the JVM restarts".into(),
        );
    }
    Ok(settings)
}

fn begin(
    env: Env<'_>,
    settings: Settings,
    destination: Destination,
    is_recording: bool,
) -> Result<Recording, String> {
    let number = LATEST.lock().number + 1;
    *LATEST.lock() = Latest { number, is_recording };
    session::start(env, settings, destination, When::Live).map(|()| Recording(number)).map_err(
        |error| {
            session::stop(env);
            error.to_string()
        },
    )
}

fn refuse_during_recording() -> Result<(), String> {
    if state::is_tracing() && LATEST.lock().is_recording {
        return Err(
            "another client is recording this JVM; wait for it, or end it with `tracecast stop`"
                .into(),
        );
    }
    Ok(())
}

pub fn plan(wishes: &Wishes) -> Result<Plan, String> {
    let settings = settings_for(wishes)?;
    in_turn(move |_| session::level::plan(&settings).map_err(|error| error.to_string()))
}

pub fn start(wishes: &Wishes) -> Result<Status, String> {
    let settings = settings_for(wishes)?;
    in_turn(|env| {
        refuse_during_recording()?;
        let destination = Destination::file(&settings).map_err(|error| error.to_string())?;
        begin(env, settings, destination, false).map(|_| status())
    })
}

pub fn record(wishes: &Wishes, client: Box<dyn Write + Send>) -> Result<Recording, String> {
    let settings = Settings { rotate: None, keep: None, ..settings_for(wishes)? };
    in_turn(|env| {
        refuse_during_recording()?;
        if state::is_tracing() {
            let file = status().file.unwrap_or_default();
            return Err(format!(
                "this JVM is being traced to {file}; end that with `tracecast stop` first"
            ));
        }
        begin(env, settings, Destination::client(client).map_err(|error| error.to_string())?, true)
    })
}

/// Stops whatever is running, or `only` that recording.
pub fn stop(only: Option<Recording>, restore: bool) -> Result<Status, String> {
    in_turn(move |env| {
        if only.is_some_and(|recording| status_of(recording).is_none()) {
            return Err(
                "the recording was stopped by another client, which has begun a new trace".into()
            );
        }
        session::stop(env);
        if restore {
            session::restore(env).map_err(|error| error.to_string())?;
        }
        Ok(status())
    })
}
