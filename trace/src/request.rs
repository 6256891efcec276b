//! Requests, their segments, and the fragments in which those are stored.
//!
//! A *segment* is one thread's part of one request. Its events come in *fragments*, numbered from
//! 0 and in order in the file, between the fragments of other segments. The [`RequestEnd`] follows
//! the last fragment of all the request's segments.

use serde::{Deserialize, Serialize};

use crate::{Events, MethodId, RequestId, SegmentId, TextId, ThreadId, Ticks};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry<'a> {
    Fragment(Fragment<'a>),
    End(RequestEnd),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fragment<'a> {
    pub header: FragmentHeader,
    pub events: Events<'a>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FragmentHeader {
    pub request: RequestId,
    pub segment: SegmentId,
    /// A gap in a segment's sequence means that a fragment was lost. What follows cannot be placed.
    pub sequence: u32,
    pub thread: ThreadId,
    /// When the segment began.
    pub start: Ticks,
    /// Where the work was handed over. `None` for segment 0, and for a segment that goes on with
    /// the request by itself, such as a servlet's asynchronous dispatch.
    pub parent: Option<Parent>,
    pub detail: Detail,
    pub state: FragmentState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parent {
    pub segment: SegmentId,
    /// The number in that segment's [`crate::Note::HandOff`], which marks the call.
    pub hand_off: u32,
}

/// The costlier measurements, which are taken on a sample of requests.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Detail {
    /// Intervals tell their time in the run queue.
    pub run_queue: bool,
    /// Every hold of a lock is noted. Otherwise only the long ones are. A segment that takes very
    /// many locks gives this up, so its last fragment counts.
    pub all_holds: bool,
    pub calls: Calls,
}

/// Which of its calls a request keeps, and whether those may stand for other requests'.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Calls {
    /// All. It was picked at random, with a chance of one in this many.
    Sample { one_in: u32 },
    /// All, but it was kept for being slow, so it is no fair sample.
    Extra,
    /// Only its first call, its hand-offs, calls to remote services and the calls that may name it.
    /// Those last take no time, and come straight under the first.
    Unsampled,
}

impl Default for Calls {
    fn default() -> Self {
        Self::Sample { one_in: 1 }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum FragmentState {
    /// The segment has ended, and all its calls with it.
    #[default]
    Last,
    /// The buffer was full, and more follows.
    Spilled,
    /// The segment was still running when the writer looked, and had taken this much time since
    /// its start. If no fragment follows, what its events do not cover belongs to the innermost
    /// open call. `cpu` is `None` where another thread cannot read it, as on a virtual thread.
    Running { wall: Ticks, cpu: Option<Ticks> },
}

/// A request with fragments and no end was still running when the trace stopped, or lost its end.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RequestEnd {
    pub request: RequestId,
    /// How many segments it had. It is whole if each is there, up to a [`FragmentState::Last`].
    pub segments: u32,
    /// From its start to its answer. Work that it handed off may run on after that.
    pub wall: Ticks,
    pub name: RequestName,
    /// The HTTP status.
    pub status: Option<u16>,
    pub outcome: Outcome,
    pub trace_parent: Option<TraceParent>,
    /// The bytes that its segments allocated on the heap.
    pub allocated: Option<u64>,
}

impl RequestEnd {
    /// Its status is from 400 to 499, whether or not an exception led to that.
    pub fn is_client_error(&self) -> bool {
        self.status.is_some_and(|status| (400..500).contains(&status))
    }

    /// Its status is 500 or above, or an exception left it that did not become a client error.
    pub fn is_failure(&self) -> bool {
        self.status >= Some(500)
            || matches!(self.outcome, Outcome::Threw(_)) && !self.is_client_error()
    }
}

/// The path of each request with status 404 and no route.
pub const NOT_FOUND: &str = "(not found)";

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum RequestName {
    /// The method that started it.
    Method(MethodId),
    /// A name found at run time, such as a remote call's `Class::method`.
    Text(TextId),
    Http {
        verb: TextId,
        /// With ids and names folded to `{id}`, and no query. It may be the route, or the path of a
        /// rule. Its text may be written again, and a path that came too seldom has none.
        path: TextId,
        /// The framework's route, such as `/owners/{ownerId}`.
        route: Option<TextId>,
        /// Names and values, of those query parameters only that a rule asked for.
        parameters: Vec<(TextId, TextId)>,
    },
}

impl RequestName {
    /// The name of a parameter that is no part of the query, and holds `https`. Only a request
    /// that came by TLS has it.
    pub const SCHEME: &str = ":scheme";
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    /// It answered, with whatever status.
    Returned,
    /// An exception left its entry point. The text is the exception's class.
    Threw(TextId),
    /// It went asynchronous and was not seen to complete, so its wall time is not known.
    Expired,
}

/// The ids in an incoming W3C `traceparent` header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TraceParent {
    pub trace: [u8; 16],
    pub span: [u8; 8],
}
