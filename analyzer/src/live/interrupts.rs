//! Ctrl-C and SIGTERM: the first asks for an orderly end, and the second ends the command at once.

use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{process, thread};

use anyhow::Result;
use nix::sys::signal::{SigSet, Signal};
use nix::sys::signalfd::{SfdFlags, SignalFd};

use crate::view::terminal;

#[derive(Default)]
struct State {
    has_come: bool,
    recording: Option<UnixStream>,
    /// Has something to read once the command has been suspended and resumed.
    resumptions: Option<SignalFd>,
}

#[derive(Clone, Default)]
pub struct Interrupts(Arc<Mutex<State>>);

impl Interrupts {
    /// Call it before any thread is started, since threads inherit the signals that they block.
    pub fn catch() -> Result<Self> {
        let signals = SigSet::from_iter([Signal::SIGINT, Signal::SIGTERM]);
        signals.thread_block()?;
        // The kernel resumes a process whether or not it blocks the signal.
        let resumed = SigSet::from(Signal::SIGCONT);
        resumed.thread_block()?;
        let interrupts = Self::default();
        interrupts.state().resumptions =
            Some(SignalFd::with_flags(&resumed, SfdFlags::SFD_NONBLOCK)?);
        let shared = interrupts.clone();
        thread::Builder::new().spawn(move || {
            if signals.wait().is_ok() {
                shared.raise();
                terminal::progress("Stopping; Ctrl-C again leaves at once");
            }
            if let Ok(signal) = signals.wait() {
                terminal::progress("");
                process::exit(128 + signal as i32);
            }
        })?;
        Ok(interrupts)
    }

    /// Has the effect of a first signal.
    pub fn raise(&self) {
        let mut state = self.state();
        state.has_come = true;
        if let Some(recording) = &state.recording {
            // It fails if the agent has closed the connection, which ends the recording too.
            let _ = recording.shutdown(Shutdown::Write);
        }
    }

    pub fn has_come(&self) -> bool {
        self.state().has_come
    }

    /// Whether the command has been suspended since this was last asked.
    pub fn was_suspended(&self) -> bool {
        self.state().resumptions.as_ref().is_some_and(|it| matches!(it.read_signal(), Ok(Some(_))))
    }

    /// Makes an interrupt, even an earlier one, end the recording on this connection.
    pub fn direct_to(&self, recording: UnixStream) {
        self.state().recording = Some(recording);
        if self.has_come() {
            self.raise();
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
