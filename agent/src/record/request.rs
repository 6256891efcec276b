//! A request, shared by the threads that work on it. Its end is written when the last lets go.

use std::collections::VecDeque;
use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use tracecast_trace::{
    Calls, Outcome, RequestEnd, RequestId, RequestName, SegmentId, TextId, Ticks, TraceParent,
};

use super::answers::Answers;
use super::{outbox, sampling, texts};
use crate::jvm::{Identity, Weak};

/// How long after its answer a request still claims work that it handed off and that has not begun.
const GRACE: Ticks = Ticks::from_nanos(10_000_000_000);
/// How long an asynchronous request may go with no sign of life.
const TIMEOUT: Ticks = Ticks::from_nanos(300_000_000_000);

#[repr(align(128))]
struct Counter(AtomicU64);

static STARTED: Counter = Counter(AtomicU64::new(0));

#[derive(Clone)]
pub enum Name {
    Known(RequestName),
    Http(Box<HttpName>),
}

/// The writer makes the request's name of this.
#[derive(Clone, Default)]
pub struct HttpName {
    pub verb: String,
    /// As the client sent it, so it may hold secrets.
    pub path: String,
    /// How much of the path is a context's or a servlet's, and so is no secret.
    pub deployed: usize,
    pub route: Option<String>,
    pub parameters: Vec<(String, String)>,
}

/// Alike for the requests of one transaction, as far as that is known when they begin.
impl Hash for HttpName {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let words =
            self.path.split('/').map(|segment| segment.split(';').next().unwrap_or_default());
        let is_id = |word: &str| {
            word.starts_with(|it: char| it.is_ascii_digit())
                || word.bytes().filter(u8::is_ascii_digit).count() > 2
        };
        words.for_each(|word| (!is_id(word)).then_some(word).hash(hasher));
        (&self.verb, &self.parameters).hash(hasher);
    }
}

pub struct Request {
    pub id: RequestId,
    drawn: Calls,
    /// In place of that, if its transaction is rare.
    rare: OnceLock<Calls>,
    /// Whether it gets the costlier measurements.
    pub sampled: bool,
    /// Never held across a call into the JVM.
    pub state: Mutex<State>,
    pub answers: Answers,
}

pub struct State {
    pub name: Name,
    /// See [`Self::name_for_now`].
    unwritten_name: Option<String>,
    pub status: Option<u16>,
    pub outcome: Outcome,
    pub trace_parent: Option<TraceParent>,
    /// By the segments that have ended. `None` if one of them could not be metered.
    allocated: Option<u64>,
    /// Present while the request is asynchronous: the end of an entry point does not answer it.
    pub suspension: Option<Suspension>,
    keyed: Keyed,
    /// The objects that stand for it, the oldest first.
    pub keys: VecDeque<Identity>,
    start: Option<Ticks>,
    /// When an entry point last returned, or the request completed.
    latest: Ticks,
    /// When a segment last began, or one of a keyed request ended. That says nothing of when it was answered.
    seen: Ticks,
    /// The entry points that are running.
    entries: u32,
    segments: u32,
    hand_offs: u32,
    /// Whether the trace may hold a fragment of it, and whether it surely lacks one.
    written: bool,
    lost: bool,
    ended: bool,
}

/// What is needed to complete an asynchronous request.
pub struct Suspension {
    pub response: Option<Weak>,
    /// The identities under which it waits, such as a servlet request's and its `AsyncContext`'s.
    pub keys: [Identity; 2],
}

/// A request that is known by its objects is answered by a row, whatever its segments do.
enum Keyed {
    No,
    Open(Open),
    Closed,
}

#[derive(Default)]
pub struct Open {
    pub connection: Option<Identity>,
    /// The connection has the whole response, and has yet to send it.
    is_written: bool,
    has_met_servlet: bool,
}

impl State {
    fn is_answered(&self) -> bool {
        match self.keyed {
            Keyed::No => self.entries == 0 && self.suspension.is_none(),
            Keyed::Open(_) => false,
            Keyed::Closed => true,
        }
    }

    pub fn is_keyed(&self) -> bool {
        !matches!(self.keyed, Keyed::No)
    }

    /// Whether it is keyed, and has not ended.
    pub fn is_open(&self) -> bool {
        matches!(self.keyed, Keyed::Open(_))
    }

    fn progress(&mut self) -> Option<&mut Open> {
        match &mut self.keyed {
            Keyed::Open(open) => Some(open),
            _ => None,
        }
    }

    pub fn open(&mut self, connection: Option<Identity>) {
        self.keyed = Keyed::Open(Open { connection, ..Open::default() });
    }

    /// The trace gets the text only if no other name replaces it. It may be a client's own, such as a
    /// gRPC method that the server turns out not to have.
    pub fn name_for_now(&mut self, text: String) {
        self.name = Name::Known(RequestName::Text(TextId::UNKNOWN));
        self.unwritten_name = Some(text);
    }

    fn unwritten_name(&self) -> Option<&str> {
        let is_current = matches!(self.name, Name::Known(RequestName::Text(TextId::UNKNOWN)));
        self.unwritten_name.as_deref().filter(|_| is_current)
    }

    fn final_name(&mut self) -> &mut Name {
        if let Some(text) = self.unwritten_name().map(|text| texts::NAMES.id(text)) {
            self.name = Name::Known(RequestName::Text(text));
        }
        &mut self.name
    }

    /// Gives the key that has to make room. An endless stream links a timer or a listener for each
    /// element. Its first keys are those that will end it.
    pub fn add_key(&mut self, key: Identity) -> Option<Identity> {
        const MOST: usize = 4096;
        const KEPT: usize = 16;
        self.keys.push_back(key);
        if self.keys.len() > MOST { self.keys.remove(KEPT) } else { None }
    }

    /// An interim response, such as `100 Continue`, has left it with no status.
    pub fn note_written(&mut self, now: Ticks) {
        self.note_life(now);
        let is_final = self.status.is_some() || matches!(self.name, Name::Known(_));
        self.progress().into_iter().for_each(|open| open.is_written |= is_final);
    }

    pub fn is_written(&self) -> bool {
        matches!(&self.keyed, Keyed::Open(open) if open.is_written)
    }

    /// True only the first time, and only while it is open.
    pub fn meet_servlet(&mut self) -> bool {
        self.progress().is_some_and(|open| !std::mem::replace(&mut open.has_met_servlet, true))
    }

    /// Answers it, if it is open.
    pub fn close(&mut self, now: Ticks) -> Option<Open> {
        let open = std::mem::take(self.progress()?);
        (self.keyed, self.latest) = (Keyed::Closed, self.latest.max(now));
        Some(open)
    }

    /// It was not answered before now.
    pub fn note_life(&mut self, now: Ticks) {
        if !matches!(self.keyed, Keyed::Closed) {
            self.latest = self.latest.max(now);
        }
    }
}

impl Request {
    pub fn start(name: Name) -> Arc<Self> {
        let id = RequestId(STARTED.0.fetch_add(1, Relaxed) + 1);
        let state = State {
            name,
            unwritten_name: None,
            status: None,
            outcome: Outcome::Returned,
            trace_parent: None,
            allocated: Some(0),
            suspension: None,
            keyed: Keyed::No,
            keys: VecDeque::new(),
            start: None,
            latest: Ticks(0),
            seen: Ticks(0),
            entries: 0,
            segments: 0,
            hand_offs: 0,
            written: false,
            lost: false,
            ended: false,
        };
        let calls = sampling::calls_of(id);
        let sampled = matches!(calls, Calls::Sample { .. }) && sampling::picks(id);
        Arc::new(Self {
            id,
            drawn: calls,
            rare: OnceLock::new(),
            sampled,
            state: Mutex::new(state),
            answers: Answers::default(),
        })
    }

    pub fn calls(&self) -> Calls {
        *self.rare.get().unwrap_or(&self.drawn)
    }

    /// Gives it its transaction's chance to keep its calls, and says whether that changed anything.
    pub(super) fn draw_again(&self) -> bool {
        let state = self.state.lock();
        let calls = match &state.name {
            Name::Known(name) => sampling::calls_of_rare(self.id, (name, state.unwritten_name())),
            Name::Http(http) => sampling::calls_of_rare(self.id, http),
        };
        calls.is_some_and(|calls| self.rare.set(calls).is_ok())
    }

    pub fn started_so_far() -> u64 {
        STARTED.0.load(Relaxed)
    }

    pub(super) fn begin_segment(&self, now: Ticks, is_entry: bool) -> SegmentId {
        let mut state = self.state.lock();
        state.start.get_or_insert(now);
        state.seen = now;
        state.entries += u32::from(is_entry);
        state.segments += 1;
        SegmentId(state.segments - 1)
    }

    pub(super) fn end_segment(
        &self,
        now: Ticks,
        is_entry: bool,
        written: bool,
        bytes: Option<u64>,
    ) {
        let mut state = self.state.lock();
        state.allocated = state.allocated.zip(bytes).map(|(sum, bytes)| sum + bytes);
        state.written |= written;
        state.entries -= u32::from(is_entry);
        if state.is_keyed() {
            state.seen = now;
        } else if is_entry {
            state.note_life(now);
        }
    }

    pub(super) fn lose_fragment(&self) {
        if !std::mem::replace(&mut self.state.lock().lost, true) {
            outbox::count_dropped_request();
        }
    }

    pub fn next_hand_off(&self) -> u32 {
        let mut state = self.state.lock();
        state.hand_offs += 1;
        state.hand_offs
    }

    /// Ends the asynchronous state, if it is in one.
    pub fn resume(&self, now: Ticks) -> Option<Suspension> {
        let mut state = self.state.lock();
        let suspension = state.suspension.take()?;
        state.note_life(now);
        Some(suspension)
    }

    pub fn is_answered(&self) -> bool {
        self.state.lock().is_answered()
    }

    /// Whether to stop waiting for more of it.
    pub fn is_stale(&self, now: Ticks) -> bool {
        let state = self.state.lock();
        let limit = if state.is_answered() { GRACE } else { TIMEOUT };
        let since = if state.is_open() { state.latest.max(state.seen) } else { state.latest };
        state.entries == 0 && now.since(since) > limit
    }

    /// For the close of the trace, which cannot wait for work that runs on after the answer.
    /// Gives the name of a request that has not answered.
    pub fn end_if_answered(&self) -> Option<Name> {
        if !self.is_answered() {
            return Some(self.state.lock().final_name().clone());
        }
        self.end();
        None
    }

    fn end(&self) {
        let mut state = self.state.lock();
        if std::mem::replace(&mut state.ended, true) || !state.written {
            return;
        }
        let (name, http) = match state.final_name() {
            Name::Known(name) => (name.clone(), None),
            Name::Http(http) => (RequestName::Text(TextId::UNKNOWN), Some(std::mem::take(http))),
        };
        let end = RequestEnd {
            request: self.id,
            segments: state.segments,
            wall: state.latest.since(state.start.unwrap_or_default()),
            name,
            status: state.status,
            outcome: if state.is_answered() { state.outcome } else { Outcome::Expired },
            trace_parent: state.trace_parent,
            allocated: state.allocated,
        };
        outbox::end(end, http);
    }
}

impl Drop for Request {
    fn drop(&mut self) {
        self.end();
    }
}
