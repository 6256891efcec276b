//! What time off the CPU is put down to.

use tracecast_control::Wait as Declared;
use tracecast_trace::{DestinationId, Resource, Ticks, WaitCause};

use super::{Context, Step};
use crate::input::names::{Cause, Scope};

/// A step's time off the CPU, in three parts. It is taken to come first in its step, since a note
/// or a hook's entry precedes it, and the run queue to come last in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wait {
    pub cause: Cause,
    /// The lock or the pool, if it is known.
    pub resource: Option<Resource>,
    /// The server or the file, if a hook saw it.
    pub destination: Option<DestinationId>,
    /// During pauses of the collector.
    pub paused: Ticks,
    /// In the run queue, as far as the segment measured that.
    pub queued: Ticks,
    /// The rest, which is due to `cause`.
    pub blocked: Ticks,
}

/// What a segment's notes have said that bears on its next wait.
#[derive(Clone, Copy)]
pub(super) struct Noted {
    /// By the event before the step.
    pub cause: Option<WaitCause>,
    /// The one that was last asked for a connection.
    pub pool: Option<Resource>,
    /// That of the open call to a service.
    pub destination: Option<DestinationId>,
}

impl Wait {
    pub(super) fn of(context: Context<'_>, step: &Step, scope: Scope, noted: Noted) -> Self {
        let trace = context.trace;
        let (cause, resource) = match (noted.cause, scope.wait) {
            _ if scope.borrowing => (Cause::Pool, noted.pool),
            // A semaphore that requests take and give back.
            (Some(WaitCause::Lock(it)), _) if trace.pool_sizes.contains_key(&it) => {
                (Cause::Pool, Some(it))
            }
            (Some(WaitCause::Lock(lock)), _) => (Cause::Lock, Some(lock)),
            // A stack sample takes a sleep in a driver for the database's too.
            (_, Some(Declared::Database)) => (Cause::Database, None),
            (Some(WaitCause::Sleep), _) => (Cause::Sleep, None),
            (_, Some(wait)) => (wait.into(), None),
            (Some(WaitCause::Io(id)), None) => {
                (trace.waits.destination(id).map_or(Cause::Unknown, |it| it.cause), None)
            }
            (Some(WaitCause::Signal), None) => (Cause::Signal, None),
            (None, None) => (Cause::Unknown, None),
        };
        let destination = match noted.cause {
            Some(WaitCause::Io(id)) => Some(id),
            _ => noted.destination,
        };
        let destination = destination.filter(|_| cause.is_remote() || cause == Cause::Disk);
        let off_cpu = step.interval.off_cpu;
        let paused = trace.pauses.overlap(step.from.now, step.to().now).min(off_cpu);
        let queued = step.interval.run_queue.min(off_cpu.since(paused));
        let blocked = off_cpu.since(paused + queued);
        Self { cause, resource, destination, paused, queued, blocked }
    }
}
