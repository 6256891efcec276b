//! Whether a thread runs or waits. The JVM calls a thread in a socket read runnable, so where it
//! cannot know, the thread's CPU clock and the kernel decide.

use tracecast_trace::Ticks;

use super::threads::Entry;
use crate::clock::scheduler::{self, TaskState};
use crate::jvm::stacks::JavaState;
use crate::jvm::{Env, Object};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// Waiting to enter a monitor.
    Blocked,
    Parked,
    Waiting,
    /// On a core, in native code.
    InNative,
    /// In native code, and ready for the core that the sampler is on, which may have taken its place.
    Displaced,
    /// Ready to run, and not on a core when the tick came.
    Queued {
        is_in_java: bool,
    },
    InJava,
}

impl Status {
    /// `thread` runs on `entry`, whose clock has just been read as `cpu`, `used` after the last look.
    pub fn of(
        env: Env<'_>,
        thread: &Object,
        entry: &Entry,
        cpu: Ticks,
        used: Ticks,
    ) -> Option<Self> {
        let is_in_java = match env.tools().thread_state(thread)? {
            JavaState::Running if used > Ticks(0) => return Some(Self::InJava),
            JavaState::InNative if entry.clock().read()? > cpu => return Some(Self::InNative),
            JavaState::Running => true,
            JavaState::InNative => false,
            off_cpu => return Some(Self::off_cpu(off_cpu)),
        };
        Some(match TaskState::of(entry.os_id)? {
            TaskState::Asleep => Self::Waiting,
            TaskState::Runnable { core }
                if used > Ticks(0) && Some(core) == scheduler::own_core() =>
            {
                Self::Displaced
            }
            TaskState::Runnable { .. } => Self::Queued { is_in_java },
        })
    }

    /// For a thread that surely has no core, such as a virtual thread without a carrier.
    pub fn off_cpu(state: JavaState) -> Self {
        match state {
            JavaState::Blocked => Self::Blocked,
            JavaState::Parked => Self::Parked,
            _ => Self::Waiting,
        }
    }

    pub fn is_waiting(self) -> bool {
        matches!(self, Self::Blocked | Self::Parked | Self::Waiting)
    }

    /// Whether its stack can be had only once it has run on to a safepoint poll.
    pub fn must_reach_poll(self) -> bool {
        matches!(self, Self::InJava | Self::Queued { is_in_java: true })
    }
}
