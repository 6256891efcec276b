//! What time off the CPU is put down to.

use serde::Serialize;
use tracecast_control::Wait as Declared;
use tracecast_trace::{Resource, Ticks, WaitCause};

use super::Step;
use crate::input::names::{Scope, WaitKind};
use crate::input::{Pauses, StackSample};

/// Why a thread was off the CPU, when neither the collector nor the scheduler kept it there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Lock,
    Pool,
    Database,
    Replication,
    Remote,
    Disk,
    Sleep,
    /// It waited for another thread's word.
    Signal,
    #[serde(rename = "remainder")]
    Unknown,
}

impl Cause {
    pub const ALL: [Self; 9] = {
        use Cause::*;
        [Lock, Pool, Database, Replication, Remote, Disk, Sleep, Signal, Unknown]
    };

    /// What a sampled thread waited for. `None` if it was running.
    pub fn of_sample(sample: &StackSample) -> Option<Self> {
        sample.cpu().is_none().then(|| sample.wait.map_or(Self::Unknown, Self::from))
    }

    /// Whether the thread waits for another process to answer.
    pub fn is_remote(self) -> bool {
        matches!(self, Self::Database | Self::Replication | Self::Remote)
    }
}

impl From<WaitKind> for Cause {
    fn from(wait: WaitKind) -> Self {
        match wait {
            WaitKind::Lock => Self::Lock,
            WaitKind::Pool => Self::Pool,
            WaitKind::Database => Self::Database,
            WaitKind::Replication => Self::Replication,
            WaitKind::Remote => Self::Remote,
            WaitKind::Disk => Self::Disk,
            WaitKind::Sleep => Self::Sleep,
            WaitKind::Signal => Self::Signal,
        }
    }
}

impl From<Declared> for Cause {
    fn from(wait: Declared) -> Self {
        WaitKind::from(wait).into()
    }
}

/// A step's time off the CPU, in three parts. It is taken to come first in its step, since a note
/// or a hook's entry precedes it, and the run queue to come last in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wait {
    pub cause: Cause,
    /// The lock or the pool, if it is known.
    pub resource: Option<Resource>,
    /// During pauses of the collector.
    pub paused: Ticks,
    /// In the run queue, as far as the segment measured that.
    pub queued: Ticks,
    /// The rest, which is due to `cause`.
    pub blocked: Ticks,
}

impl Wait {
    /// `noted` is what the event before the step announced, and `pool` the one last asked.
    pub(super) fn of(
        step: &Step,
        scope: Scope,
        noted: Option<WaitCause>,
        pool: Option<Resource>,
        pauses: &Pauses,
    ) -> Self {
        let (cause, resource) = match (noted, scope.wait) {
            _ if scope.borrowing => (Cause::Pool, pool),
            (Some(WaitCause::Lock(lock)), _) => (Cause::Lock, Some(lock)),
            // A stack sample takes a sleep in a driver for the database's too.
            (_, Some(Declared::Database)) => (Cause::Database, None),
            (Some(WaitCause::Sleep), _) => (Cause::Sleep, None),
            (_, Some(wait)) => (wait.into(), None),
            (Some(WaitCause::Signal), None) => (Cause::Signal, None),
            (None, None) => (Cause::Unknown, None),
        };
        let off_cpu = step.interval.off_cpu;
        let paused = pauses.overlap(step.from.now, step.to().now).min(off_cpu);
        let queued = step.interval.run_queue.min(off_cpu.since(paused));
        Self { cause, resource, paused, queued, blocked: off_cpu.since(paused + queued) }
    }
}
