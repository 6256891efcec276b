//! Loads the agent into a running JVM, by HotSpot's attach protocol.
//!
//! HotSpot takes commands on the socket `/tmp/.java_pidPID`, which it opens when it gets SIGQUIT
//! and finds a file `.attach_pidPID`. That signal kills most other processes, and a JVM that has
//! only begun to start. A JVM that will not attach answers it by printing its threads on the
//! application's standard output. So it is sent once, and only when all that can be seen from
//! outside says that it will have the effect that is wanted.

mod load;
mod planted;

use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use rustix::process::Signal;

use self::planted::{Library, Planted};
use super::jvm::{Jvm, not_a_jvm};
use super::{Connection, Process, socket};

/// How long a JVM may take to finish starting, and then to open its socket.
const TIMEOUT: Duration = Duration::from_secs(20);
const PAUSE: Duration = Duration::from_millis(20);
const INSTEAD: &str = "or start it with -agentpath:$(tracecast agent-path)=paused";
// The names of HotSpot's threads, as the kernel cuts them.
const VM_THREAD: &str = "VM Thread";
const SIGNAL_THREAD: &str = "Signal Dispatch";
const SERVICE_THREAD: &str = "Service Thread";
const LAST_THREADS: [&str; 2] = ["VM Periodic Tas", "Notification Th"];
const ATTACH_THREAD: &str = "Attach Listener";

/// Connects to the agent, after loading it if it is not there.
pub fn attach(process: &Process) -> Result<Connection> {
    let jvm = started(process)?;
    if let Some(connection) = Connection::to(process)? {
        return Ok(connection);
    }
    let pid = process.pid;
    check_options(&jvm).with_context(|| format!("process {pid} cannot be attached to"))?;
    let library = Library::offer(process, &jvm)?;
    let listener = match listener(process)? {
        Some(listener) => listener,
        None => wake_listener(process, &jvm)?,
    };
    load::load(listener, &library.path)
        .with_context(|| format!("process {pid} did not load the agent"))?;
    Connection::to(process)?.with_context(|| {
        format!("the agent in process {pid} does not listen; the JVM's stderr may say why")
    })
}

/// Waits for a JVM that is still starting.
fn started(process: &Process) -> Result<Jvm> {
    let deadline = Instant::now() + TIMEOUT;
    loop {
        process.check_running()?;
        let is_late = Instant::now() > deadline;
        match Jvm::find(process)? {
            Some(jvm) if is_up(process, &jvm) => return Ok(jvm),
            // Flags can do away with the last threads.
            Some(jvm) if is_late && has_thread(process, SERVICE_THREAD) => return Ok(jvm),
            Some(_) => ensure!(
                !is_late,
                "process {} has HotSpot's library, but no JVM has started in it within {} s; try \
                 again when one has",
                process.pid,
                TIMEOUT.as_secs()
            ),
            // The launcher maps the library a moment after it has begun.
            None if process.name() == "java" && process.thread_names().len() == 1 && !is_late => {}
            None if process.name() == "java" && Jvm::find(process)?.is_some() => {}
            None => return Err(not_a_jvm(process)),
        }
        sleep(PAUSE);
    }
}

/// The service thread starts once the JVM can be attached to, but it takes agents only some time
/// later. The periodic thread then follows it, or in newer releases the one for notifications. Early
/// updates of Java 8 do not name their threads, and there the counters must do.
fn is_up(process: &Process, jvm: &Jvm) -> bool {
    let threads = process.thread_names();
    let mut later = threads.iter().map(String::as_str).skip_while(|&name| name != SERVICE_THREAD);
    later.any(|name| LAST_THREADS.contains(&name))
        || jvm.perf_data.is_some() && !has_thread(process, VM_THREAD)
}

fn has_thread(process: &Process, name: &str) -> bool {
    process.thread_names().iter().any(|found| found == name)
}

fn check_options(jvm: &Jvm) -> Result<()> {
    let counted = jvm.perf_data.as_ref().and_then(|data| data.allows_attach());
    ensure!(
        counted.unwrap_or(jvm.launch.switch("DisableAttachMechanism") != Some(true)),
        "it runs with -XX:+DisableAttachMechanism; remove that, {INSTEAD}"
    );
    ensure!(jvm.launch.switch("EnableDynamicAgentLoading") != Some(false), no_dynamic_agents());
    Ok(())
}

fn no_dynamic_agents() -> String {
    format!(
        "it does not load agents once it runs; restart it with -XX:+EnableDynamicAgentLoading, \
         {INSTEAD}"
    )
}

fn listener_path(process: &Process) -> PathBuf {
    format!("/tmp/.java_pid{}", process.own_pid).into()
}

fn listener(process: &Process) -> Result<Option<UnixStream>> {
    socket::connect_within(process, &listener_path(process))
}

fn wake_listener(process: &Process, jvm: &Jvm) -> Result<UnixStream> {
    let (pid, path) = (process.pid, listener_path(process));
    let has_listened = has_thread(process, ATTACH_THREAD);
    // With -Xrs the listener starts with the JVM, and another tool may have just woken it.
    if has_listened && let Some(listener) = await_listener(process, Duration::from_secs(2))? {
        return Ok(listener);
    }
    let is_dispatched = has_thread(process, SIGNAL_THREAD) || !has_thread(process, VM_THREAD);
    ensure!(
        process.catches(Signal::QUIT) && is_dispatched,
        "process {pid} has no socket {}, and cannot be asked for one: it does not handle SIGQUIT, \
         as with -Xrs; restart it, {INSTEAD}",
        path.display()
    );
    ensure!(
        !has_listened || reopens_its_socket(jvm),
        "the socket {} of process {pid} was deleted, and this JVM may not make another; restart \
         it, {INSTEAD}",
        path.display()
    );
    let trigger = Planted::trigger(process, jvm)?;
    process.signal(Signal::QUIT)?;
    match await_listener(process, TIMEOUT) {
        Ok(Some(listener)) => Ok(listener),
        Err(error) if process.has_exited() => Err(error),
        waited => {
            // Without it, a JVM that gets round to the signal later would print its threads.
            trigger.leave();
            waited?;
            bail!(
                "process {pid} has not opened {} within {} s; it may be frozen, or in a long pause: \
                 try again",
                path.display(),
                TIMEOUT.as_secs()
            )
        }
    }
}

/// Every release since Java 14 does.
fn reopens_its_socket(jvm: &Jvm) -> bool {
    let version = jvm.java_version().unwrap_or_default();
    let release = version.split(|c: char| !c.is_ascii_digit()).next();
    release.and_then(|release| release.parse::<u32>().ok()).is_some_and(|release| release >= 14)
}

fn await_listener(process: &Process, timeout: Duration) -> Result<Option<UnixStream>> {
    let deadline = Instant::now() + timeout;
    loop {
        sleep(PAUSE);
        process.check_running()?;
        let listener = listener(process)?;
        if listener.is_some() || Instant::now() > deadline {
            return Ok(listener);
        }
    }
}
