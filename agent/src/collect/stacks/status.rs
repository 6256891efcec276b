//! Whether a thread runs or waits. The JVM calls a thread in a socket read runnable, so where it
//! cannot know, the thread's CPU clock and the kernel decide.
//!
//! Only a thread that had a core when the sampler woke stands for CPU time. A queued one has mostly
//! used up a time slice, so counting it would favour the later parts of requests.

use std::cell::OnceCell;
use std::time::{Duration, Instant};

use tracecast_trace::Ticks;

use super::threads::Entry;
use crate::clock::scheduler::{self, TaskState};
use crate::jvm::stacks::JavaState;
use crate::jvm::{Env, Object};

/// From getting a core to the sampler's first line, with cold caches.
const WAKING: Duration = Duration::from_micros(200);

/// The moment at which the sampler last woke.
pub struct Awakening {
    at: Instant,
    /// By the scheduler's clock.
    scheduled: OnceCell<Option<Duration>>,
}

impl Awakening {
    pub fn now() -> Self {
        Self { at: Instant::now(), scheduled: OnceCell::new() }
    }

    /// For a thread whose clock stands still. True where the kernel does not say.
    fn has_displaced(&self, os_id: u32) -> bool {
        let find = || {
            let earlier = self.at.elapsed() + WAKING;
            Some(scheduler::now()?.saturating_sub(earlier))
        };
        let woke = *self.scheduled.get_or_init(find);
        woke.is_none_or(|woke| scheduler::last_on_core(os_id).is_none_or(|last| last >= woke))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// Waiting to enter a monitor.
    Blocked,
    Parked,
    Waiting,
    /// On a core, in native code.
    InNative,
    /// In native code, and ready for the core that the sampler is on.
    Displaced {
        /// If not, it was queued before, or has been woken since.
        had_core: bool,
    },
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
        awakening: &Awakening,
    ) -> Option<Self> {
        let is_on_core = || entry.clock().read().is_some_and(|now| now > cpu);
        let had_core = || used > Ticks(0) && awakening.has_displaced(entry.os_id);
        let is_in_java = match env.tools().thread_state(thread)? {
            JavaState::Running if is_on_core() || had_core() => return Some(Self::InJava),
            JavaState::InNative if is_on_core() => return Some(Self::InNative),
            JavaState::Running => true,
            JavaState::InNative => false,
            off_cpu => return Some(Self::off_cpu(off_cpu)),
        };
        Some(match TaskState::of(entry.os_id)? {
            TaskState::Asleep => Self::Waiting,
            TaskState::Runnable { core }
                if !is_in_java && used > Ticks(0) && Some(core) == scheduler::own_core() =>
            {
                Self::Displaced { had_core: had_core() }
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
