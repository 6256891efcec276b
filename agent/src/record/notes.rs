//! What the hooks remember of a thread between two of their calls.

use tracecast_trace::{HoldKind, MethodId, Resource, TextId, Ticks};

use super::gate::Pass;
use super::recorder::long_waits::OpenWaits;
use super::{CallDepth, Marked, Permit};
use crate::jvm::{Global, Identity};

#[derive(Default)]
pub struct Notes {
    /// The open calls to services, each with its depth. Calls within one are not calls of their own.
    pub services: Vec<(u32, &'static str)>,
    /// The locks that the thread has taken in this segment, in that order.
    pub holds: Vec<Hold>,
    /// How many holds this segment has written.
    pub holds_noted: u32,
    pub borrowed: Vec<Borrowed>,
    /// The pool of the open request for a connection, and whether it tells its size.
    pub asked_pool: Option<(Resource, bool)>,
    /// How many calls that take from any other pool are open, and whether the outermost is timed.
    pub acquiring: u32,
    pub times_acquire: bool,
    pub jdbc: JdbcCall,
    /// The statements that have a batch waiting, each with its SQL.
    pub batches: Vec<(Identity, TextId)>,
    /// The methods that this unsampled request has mentioned.
    pub(super) mentioned: Vec<MethodId>,
    /// Whether the segment's first call stands for a task, and has no probe to end it.
    pub in_task: bool,
    /// Whether the segment began as a call returned, and lasts until a row ends it.
    pub left_open: bool,
    /// Present in a request of a Kafka consumer's poll loop.
    pub records: Option<Polled>,
    pub in_periodic_task: bool,
    /// How many hand-offs after the request's answer led to this segment.
    pub late_hand_offs: u32,
    pub(super) waits: OpenWaits,
    /// Whether the innermost of them is for a monitor or a sleep, and so is no call.
    pub in_unhooked_wait: bool,
}

impl Notes {
    pub(super) fn clear(&mut self) {
        self.services.clear();
        (self.records, self.in_periodic_task) = (None, false);
        self.holds.clear();
        self.borrowed.clear();
        self.jdbc = JdbcCall::default();
        self.batches.clear();
        self.mentioned.clear();
        self.waits.clear();
        (self.acquiring, self.times_acquire) = (0, false);
        (self.late_hand_offs, self.in_unhooked_wait) = (0, false);
        (self.holds_noted, self.in_task, self.left_open) = (0, false, false);
    }
}

pub struct Hold {
    /// `None` for a monitor that was not looked at when it was taken.
    pub identity: Option<Identity>,
    pub is_monitor: bool,
    pub kind: HoldKind,
    /// `None` if the thread held it already, or has let go of it to wait.
    pub since: Option<Ticks>,
    pub is_waiting: bool,
}

/// The records of a Kafka consumer's latest poll.
#[derive(Clone, Copy)]
pub struct Polled {
    /// The root of each record's request.
    pub poll: MethodId,
    pub count: u32,
    pub taken: u32,
}

/// A connection, or whatever else a pool lends.
pub struct Borrowed {
    pub connection: Identity,
    pub pool: Resource,
    pub is_sized: bool,
    pub since: Ticks,
    /// If it is a semaphore's.
    pub permit: Option<Permit>,
}

/// What the layers of the open call that prepares or runs a statement have told so far.
#[derive(Default)]
pub struct JdbcCall {
    /// Of its outermost layer; 0 if there is no such call.
    pub depth: u32,
    pub prepares: bool,
    /// The class of the latest layer, if that is a known driver's.
    pub driver: Option<&'static str>,
    /// With its literals.
    pub sql: Option<String>,
    pub text: Option<TextId>,
    pub is_noted: bool,
}

/// The thread is in a container's call that may turn out to be a request.
pub struct Armed {
    /// The call that will be the request's root. With `None`, each outermost traced call is one.
    pub root: Option<MethodId>,
    pub _pass: Pass,
}

/// A call that is open, with `probes=events`.
pub struct Frame {
    pub method: usize,
    pub depth: CallDepth,
    /// A hook's site, with its receiver and arguments as they were at the entry.
    pub hook: Option<(Marked, [Option<Global>; 3])>,
}
