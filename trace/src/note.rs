//! Events that carry a payload. A note belongs to the call that is open when it is made.

use serde::{Deserialize, Serialize};

use crate::{DestinationId, TextId, Ticks};

/// A lock or a pool: an object's class and its identity hash.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Resource {
    pub class: TextId,
    pub identity: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum HoldKind {
    /// A monitor, or a lock that one thread holds at a time.
    Exclusive,
    /// A read lock.
    Shared,
    /// One of a pool's connections.
    Pooled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WaitCause {
    Sleep,
    /// A monitor or a `java.util.concurrent` lock that another thread holds.
    Lock(Resource),
    /// Another thread's word: `Object.wait`, a condition, a future, a latch or a queue.
    Signal,
    /// A socket or a file.
    Io(DestinationId),
}

/// What an amount of a metric covers. One metric always has the same extent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Extent {
    /// Some of the open call's own work, without its callees'. A call may have many such notes.
    Own,
    /// The whole open call, with its callees on this thread. It is noted once, as the call ends.
    Call,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Note {
    /// Only a boundary in time, such as the end of a wait.
    Moment,
    /// The SQL that the open call prepares or runs, stripped of literals.
    Statement(TextId),
    /// Work leaves for another thread here. The segments that run it name this number in their
    /// [`crate::Parent`].
    HandOff(u32),
    /// The open call, of [`crate::MethodId::FOLDED`], stood for this many.
    Folded(u64),
    /// The thread is about to wait: the time off the CPU up to the next event has this cause.
    Waiting(WaitCause),
    /// The open call asks this pool for a connection.
    Pool(Resource),
    /// The thread lets go of a resource that it took `held` ago.
    Released { resource: Resource, kind: HoldKind, held: Ticks },
    /// Calls before this have read no clock, so its interval is not the open call's alone. That
    /// call's share is estimated by how far the ticker has moved since the previous event.
    Ticked(Ticks),
    /// The open call, an entry point, goes by this name instead of its method's.
    Named(TextId),
    /// The open call has used this much of the metric with this name.
    Used { metric: TextId, extent: Extent, amount: u64 },
    /// The open call, which has just begun, is the root of a phase.
    Phase,
    /// The thread blocked this many times in the previous event's interval, within a call to a
    /// service. A wait with no such note counts as one.
    Blocked(u32),
    /// The open call to a service waits for this server.
    Destination(DestinationId),
    /// The request begins an asynchronous call, which has this number within it.
    Sent { call: u32, destination: DestinationId },
    /// That call had its answer this long ago, and had first waited `queued` for its client's pool.
    /// Any of the request's segments may say so.
    Answered { call: u32, ago: Ticks, queued: Ticks },
    /// A kind from a later version.
    Unknown,
}

/// The most numbers that a known note has.
pub(crate) const MAX_NUMBERS: usize = 3;

impl Note {
    /// Whether a request that keeps no calls has such notes.
    pub fn is_kept_when_unsampled(self) -> bool {
        use Note::*;
        !matches!(
            self,
            Moment | Statement(_) | Waiting(_) | Pool(_) | Released { .. } | Named(_) | Ticked(_)
        )
    }

    /// The note's kind, its numbers, and how many of them count.
    pub(crate) fn to_numbers(self) -> (u8, [u64; MAX_NUMBERS], usize) {
        let of =
            |resource: Resource, last| [resource.class.0.into(), resource.identity.into(), last];
        match self {
            Self::Moment | Self::Unknown => (0, [0; 3], 0),
            Self::Statement(text) => (1, [text.0.into(), 0, 0], 1),
            Self::HandOff(number) => (2, [number.into(), 0, 0], 1),
            Self::Folded(calls) => (3, [calls, 0, 0], 1),
            Self::Waiting(WaitCause::Sleep) => (4, [0; 3], 0),
            Self::Waiting(WaitCause::Signal) => (5, [0; 3], 0),
            Self::Waiting(WaitCause::Lock(lock)) => (6, of(lock, 0), 2),
            Self::Pool(pool) => (7, of(pool, 0), 2),
            Self::Released { resource, kind, held } => {
                let kind = match kind {
                    HoldKind::Exclusive => 8,
                    HoldKind::Shared => 9,
                    HoldKind::Pooled => 10,
                };
                (kind, of(resource, held.0), 3)
            }
            Self::Ticked(moved) => (12, [moved.0, 0, 0], 1),
            Self::Named(text) => (11, [text.0.into(), 0, 0], 1),
            Self::Used { metric, extent, amount } => {
                (if extent == Extent::Own { 18 } else { 19 }, [metric.0.into(), amount, 0], 2)
            }
            Self::Waiting(WaitCause::Io(to)) => (40, [to.0.into(), 0, 0], 1),
            Self::Destination(to) => (41, [to.0.into(), 0, 0], 1),
            Self::Sent { call, destination } => (42, [destination.0.into(), call.into(), 0], 2),
            Self::Answered { call, ago, queued } => (43, [call.into(), ago.0, queued.0], 3),
            Self::Phase => (20, [0; 3], 0),
            Self::Blocked(times) => (21, [times.into(), 0, 0], 1),
        }
    }

    pub(crate) fn from_numbers(kind: u8, [first, second, third]: [u64; MAX_NUMBERS]) -> Self {
        let text = TextId(first as u32);
        let resource = Resource { class: text, identity: second as u32 };
        let released = |kind| Self::Released { resource, kind, held: Ticks(third) };
        match kind {
            0 => Self::Moment,
            1 => Self::Statement(text),
            2 => Self::HandOff(first as u32),
            3 => Self::Folded(first),
            4 => Self::Waiting(WaitCause::Sleep),
            5 => Self::Waiting(WaitCause::Signal),
            6 => Self::Waiting(WaitCause::Lock(resource)),
            7 => Self::Pool(resource),
            8 => released(HoldKind::Exclusive),
            9 => released(HoldKind::Shared),
            10 => released(HoldKind::Pooled),
            12 => Self::Ticked(Ticks(first)),
            11 => Self::Named(text),
            18 => Self::Used { metric: text, extent: Extent::Own, amount: second },
            19 => Self::Used { metric: text, extent: Extent::Call, amount: second },
            20 => Self::Phase,
            21 => Self::Blocked(first as u32),
            40 => Self::Waiting(WaitCause::Io(DestinationId(first as u32))),
            41 => Self::Destination(DestinationId(first as u32)),
            42 => Self::Sent { call: second as u32, destination: DestinationId(first as u32) },
            43 => Self::Answered { call: first as u32, ago: Ticks(second), queued: Ticks(third) },
            _ => Self::Unknown,
        }
    }
}
