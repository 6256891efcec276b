//! The agent's life: loaded with its options, started when the JVM is up, closed when it dies.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use tracecast_control::{Probes, Settings, Task};

use crate::jvm::{self, Capability, Env, Error, Event, Tools, Vm};
use crate::record::gate;
use crate::select::{self, Selection};
use crate::write::{self, Writer, header};
use crate::{calibration, clock, failure, hooks, housekeeper};

/// How long the JVM's exit waits for the last of the trace.
const EXIT_PATIENCE: Duration = Duration::from_secs(3);

pub struct Agent {
    pub settings: Settings,
    pub selection: Selection,
    writer: Writer,
}

static AGENT: OnceLock<Agent> = OnceLock::new();
static TRACING: AtomicBool = AtomicBool::new(false);

/// `None` in a copy of the library that found another one at work.
pub fn agent() -> Option<&'static Agent> {
    AGENT.get()
}

/// Whether requests may start. Probes stay in the classes either way.
pub fn is_tracing() -> bool {
    TRACING.load(Relaxed)
}

pub fn stop_tracing() {
    TRACING.store(false, Relaxed);
}

/// An error is a mistake in the options, and ends the JVM before the application has begun.
/// Whatever else goes wrong, the application runs untraced.
pub fn load(vm: Vm, options: &str) -> Result<(), String> {
    failure::stop_on_panic();
    let settings = Settings::from_agent_options(options).map_err(|error| error.to_string())?;
    if AGENT.get().is_some() || jvm::another_copy_is_loaded() {
        failure::say(format_args!("already loaded, so its second options are ignored: {options}"));
        return Ok(());
    }
    clock::start();
    let selection = Selection::new(&settings)?;
    let path = settings.trace_path(std::process::id(), SystemTime::now());
    let Some(writer) = write::open(&path, &settings)? else { return Ok(()) };
    let agent = AGENT.get_or_init(|| Agent { settings, selection, writer });
    if let Err(error) = connect(vm, &agent.settings) {
        failure::stop(error);
    }
    Ok(())
}

fn connect(vm: Vm, settings: &Settings) -> Result<(), Error> {
    let tools = jvm::connect(vm)?;
    if settings.probes == Probes::Events {
        // Holding these slows the whole JVM, whether the events are on or not.
        tools.require(Capability::MethodEvents)?;
        tools.require(Capability::LocalVariables)?;
    }
    // Java 8 gives up its archive of shared classes for any capability that is taken this early.
    if tools.java_version() > 8 {
        require_capabilities(tools)?;
    }
    tools.enable(Event::VmInit)?;
    tools.enable(Event::VmDeath)
}

fn require_capabilities(tools: Tools) -> Result<(), Error> {
    tools.require(Capability::Retransform)?;
    tools.require(Capability::Tags)?;
    for capability in [Capability::GcEvents, Capability::MonitorEvents] {
        if let Err(error) = tools.require(capability) {
            failure::warn(format_args!("the trace will lack some waits: {error}"));
        }
    }
    if tools.java_version() >= 21 {
        tools.require(Capability::VirtualThreads)?;
    }
    Ok(())
}

pub fn start(env: Env<'_>) {
    if let Some(Err(error)) = agent().map(|agent| agent.start(env)) {
        failure::stop(error);
    }
}

impl Agent {
    fn start(&'static self, env: Env<'_>) -> Result<(), Error> {
        let tools = env.tools();
        if tools.java_version() == 8 {
            require_capabilities(tools)?;
        }
        clock::calibrate();
        header::describe(tools, &self.settings);
        self.writer.start().map_err(|error| Error::new("starting the writer thread", error))?;
        jvm::probe_class::define(env)?;
        self.selection.learn_loaders(env);
        if self.settings.task == Task::Program {
            gate::open_for_all();
        }
        tools.enable(Event::ThreadStart)?;
        tools.enable(Event::ThreadEnd)?;
        if tools.java_version() >= 21 {
            tools.enable_virtual_thread_events()?;
        }
        for event in Event::WAITS {
            // One that lacks its capability has been warned of.
            let _ = tools.enable(event);
        }
        housekeeper::start(env)?;
        TRACING.store(true, Relaxed);
        // Enabled any earlier, the hook would make the JVM give up its archives of shared classes.
        tools.enable(Event::ClassFileLoad)?;
        select::retransform_loaded(env, &self.selection)?;
        if self.settings.probes == Probes::Events {
            failure::warn(
                "probes=events keeps all code in the interpreter and is told of every call, so \
                 the program runs tens of times slower: trust its counts, not its times",
            );
            tools.enable(Event::MethodEntry)?;
            tools.enable(Event::MethodExit)?;
        }
        calibration::measure(env);
        Ok(())
    }
}

pub fn die() {
    if let Some(agent) = agent() {
        stop_tracing();
        hooks::release_all_requests();
        calibration::publish();
        agent.writer.close(EXIT_PATIENCE);
    }
}
