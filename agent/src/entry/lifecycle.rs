//! The agent's life: loaded with the JVM or attached to it, and closed when it dies. In between
//! it runs any number of [`session`]s.

use parking_lot::Mutex;
use tracecast_control::{Probes, Settings};

use crate::collect::native;
use crate::instrument::origin;
use crate::jvm::{self, Callbacks, Capability, Env, Error, Event, Tools, Vm, compiled_code, jobs};
use crate::record::state::When;
use crate::session::{self, LOADED_WITH, housekeeper};
use crate::write::{Destination, FileError, writer};
use crate::{clock, failure, manage};

/// The first trace, from the JVM's start until it is up.
static FIRST: Mutex<Option<First>> = Mutex::new(None);

enum First {
    Open(Box<Destination>),
    /// Its draft is made once the JVM is up: one that fails before that would leave it behind.
    Replacing,
}

/// Whether the JVM was started with `probes=events`.
pub fn has_method_events() -> bool {
    LOADED_WITH.get().is_some_and(|settings| settings.probes == Probes::Events)
}

/// An error is a mistake in the options, and ends the JVM before the application has begun.
/// Whatever else goes wrong, the application runs untraced.
pub fn load(vm: Vm, callbacks: &Callbacks, options: &str) -> Result<(), String> {
    failure::stop_on_panic();
    let settings = Settings::from_agent_options(options).map_err(|error| error.to_string())?;
    if LOADED_WITH.get().is_some() || jvm::another_copy_is_loaded() {
        failure::say(format_args!("already loaded, so its second options are ignored: {options}"));
        return Ok(());
    }
    clock::start();
    let settings = LOADED_WITH.get_or_init(|| settings);
    let tools = jvm::connect(vm, callbacks);
    if tools.as_ref().is_ok_and(|&tools| origin::has_no_program(tools)) {
        return Ok(());
    }
    match (!settings.paused).then(|| Destination::first_file(settings)).transpose() {
        Ok(Some(draft)) if draft.is_draft() => *FIRST.lock() = Some(First::Replacing),
        Ok(destination) => *FIRST.lock() = destination.map(|it| First::Open(Box::new(it))),
        Err(FileError::Mistake(message)) => return Err(message),
        Err(refusal) => say_untraced(&refusal),
    }
    if let Err(error) = tools.and_then(|tools| prepare_early(tools, settings)) {
        failure::stop(error);
    }
    Ok(())
}

fn say_untraced(error: &FileError) {
    failure::say(format_args!("the application runs untraced: {error}"));
}

/// Only listens. The probe class cannot bind to this library before the attach has returned.
pub fn attach(vm: Vm, callbacks: &Callbacks, options: &str) -> Result<(), String> {
    failure::stop_on_panic();
    if !options.is_empty() {
        return Err("an attached agent takes no options: give them to `tracecast start` or `tracecast record`".into());
    }
    if LOADED_WITH.get().is_none() {
        if jvm::another_copy_is_loaded() {
            return Err(
                "another version of the agent is loaded, and only the JVM's restart removes it"
                    .into(),
            );
        }
        clock::start();
        let tools = jvm::connect(vm, callbacks).map_err(|error| error.to_string())?;
        compiled_code::find_out(tools);
        tools.with_env(move_in).transpose().map_err(|error| error.to_string())?;
        LOADED_WITH.get_or_init(Settings::default);
    }
    // A second attach comes when something has cleared the socket away.
    manage::listen()
}

/// What has to be settled before the JVM is up.
fn prepare_early(tools: Tools, settings: &Settings) -> Result<(), Error> {
    if settings.probes == Probes::Events {
        // Holding these slows the whole JVM, whether the events are on or not.
        tools.require(Capability::MethodEvents)?;
        tools.require(Capability::LocalVariables)?;
    }
    // Java 8 gives up its archive of shared classes for any capability that is taken this early.
    // Later versions spare their compiled code at the first retransformation if they know of it now.
    if tools.java_version() > 8 {
        require_capabilities(tools)?;
        compiled_code::note_dependencies_are_recorded();
    } else {
        compiled_code::find_out(tools);
        jvm::heap::turn_off_fast_refill(tools);
    }
    native::prepare_early(tools, settings)?;
    tools.enable(Event::VmInit)
}

/// Makes a running JVM ready for sessions.
fn move_in(env: Env<'_>) -> Result<(), Error> {
    require_capabilities(env.tools())?;
    env.tools().enable(Event::VmDeath)?;
    housekeeper::start(env)
}

fn require_capabilities(tools: Tools) -> Result<(), Error> {
    tools.require(Capability::Retransform)?;
    tools.require(Capability::Tags)?;
    if [Capability::GcEvents, Capability::MonitorEvents]
        .iter()
        .any(|&it| tools.require(it).is_err())
    {
        failure::warn_once(
            "the JVM does not tell of its pauses or monitors, so traces will lack some waits",
        );
    }
    if tools.java_version() >= 21 {
        tools.require(Capability::VirtualThreads)?;
    }
    Ok(())
}

/// The JVM is up, and has not yet run the application.
pub fn start(env: Env<'_>) {
    let first = FIRST.lock().take().and_then(|first| match first {
        First::Open(destination) => Some(*destination),
        First::Replacing => {
            Destination::first_file(&session::loaded_with()).inspect_err(say_untraced).ok()
        }
    });
    let launch = |settings: Settings| match first {
        Some(destination) => session::start(env, settings, destination, When::AtLaunch),
        None if settings.paused && settings.probes == Probes::Bytecode => {
            session::stand_by(env, &settings)
        }
        None => Ok(()),
    };
    if let Err(error) = move_in(env).and_then(|()| launch(session::loaded_with())) {
        return failure::stop(error);
    }
    jobs::wake();
    if let Err(error) = manage::listen() {
        failure::warn(error);
    }
}

pub fn die(env: Env<'_>) {
    manage::close();
    if LOADED_WITH.get().is_some_and(|it| it.overwrite) && origin::main_class_has_run(env) {
        writer::note_program_runs();
    }
    session::end_with_jvm(env);
    manage::take_leave();
}
