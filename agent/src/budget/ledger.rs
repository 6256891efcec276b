//! What tracing has cost since the last review, from a part of the events that the writer sees.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use tracecast_trace::{Action, Calls, Events, MethodId, RequestId, Ticks};

use super::remedy::Seen;
use crate::record::log::Position;
use crate::write::outbox::Parcel;
use crate::{calibration, clock};

/// The bytes of ops that are decoded of each kind of request, each time that the writer wakes.
const READ_AT_A_TIME: usize = 4 << 10;
/// Longer work of the agent's is done once, such as rewriting a class, and no sampling saves it.
const LONGEST_WORK: Ticks = Ticks::from_nanos(100_000);
/// One request in this many has its edges timed.
const EDGES_ONE_IN: u64 = 61;

static LEDGER: Mutex<Option<Entries>> = Mutex::new(None);
static EDGES: AtomicU64 = AtomicU64::new(0);

/// Times the agent's work before a segment's first event or after its last, until it is dropped.
pub struct Edge(Ticks);

impl Edge {
    pub fn of(request: RequestId) -> Option<Self> {
        request.0.is_multiple_of(EDGES_ONE_IN).then(|| Self(clock::now()))
    }
}

impl Drop for Edge {
    fn drop(&mut self) {
        let spent = clock::now().since(self.0);
        if spent < LONGEST_WORK {
            EDGES.fetch_add(spent.0 * EDGES_ONE_IN, Relaxed);
        }
    }
}

/// The events of one kind of request.
#[derive(Default)]
struct Account {
    bytes: usize,
    /// The part of `bytes` that the following come from, and how much more may be read for now.
    read: usize,
    to_read: usize,
    events: u64,
    agent: Ticks,
}

impl Account {
    fn scale(&self) -> f64 {
        self.bytes as f64 / self.read.max(1) as f64
    }

    fn cost(&self, probe: f64) -> f64 {
        (self.events as f64 * probe / 2.0 + self.agent.nanos().0 as f64) * self.scale()
    }
}

#[derive(Default)]
pub struct Entries {
    with_calls: Account,
    outlines: Account,
    methods: FxHashMap<MethodId, Seen>,
    writer: Ticks,
    edges: Ticks,
}

impl Entries {
    pub fn calls(&self) -> f64 {
        self.with_calls.events as f64 / 2.0 * self.with_calls.scale()
    }

    pub fn cost_of_calls(&self, probe: f64) -> f64 {
        self.with_calls.cost(probe)
    }

    pub fn other_cost(&self, probe: f64) -> f64 {
        self.outlines.cost(probe) + (self.writer + self.edges).nanos().0 as f64
    }

    /// `rate` turns the number of recorded calls into [`Seen::per_second`].
    pub fn methods(&self, rate: f64) -> impl Iterator<Item = (MethodId, Seen)> {
        let rate = rate * self.with_calls.scale();
        self.methods.iter().map(move |(&id, it)| (id, Seen { per_second: it.calls * rate, ..*it }))
    }

    /// A parcel may begin and end in the middle of calls. Only those wholly in it are timed.
    fn time_calls(&mut self, events: Events<'_>, begins_segment: bool) {
        let probe = calibration::call_cost() / 2.0;
        let (mut open, mut now) = (Vec::new(), 0.0);
        for (index, event) in events.flatten().enumerate() {
            now += event.interval.wall.since(event.interval.agent).nanos().0 as f64 - probe;
            match event.action {
                Action::Enter(method) if index == 0 && begins_segment => {
                    self.methods.entry(method).or_default().is_root = true;
                    open.push((method, now));
                }
                Action::Enter(method) => open.push((method, now)),
                Action::Return | Action::Throw => {
                    if let Some((method, began)) = open.pop() {
                        let seen = self.methods.entry(method).or_default();
                        (seen.calls, seen.time) = (seen.calls + 1.0, seen.time + now - began);
                    }
                }
                Action::Note(_) => {}
            }
        }
    }
}

pub(super) fn reset(is_kept: bool) {
    *LEDGER.lock() = is_kept.then(Entries::default);
}

pub(super) fn take() -> Entries {
    let entries = LEDGER.lock().as_mut().map(std::mem::take).unwrap_or_default();
    Entries { edges: Ticks(EDGES.swap(0, Relaxed)), ..entries }
}

/// For each round of the writer, with the CPU time that the last one took.
pub fn enter_round(spent: Ticks) {
    if let Some(entries) = &mut *LEDGER.lock() {
        entries.writer += spent;
        (entries.with_calls.to_read, entries.outlines.to_read) =
            (READ_AT_A_TIME, READ_AT_A_TIME / 16);
    }
}

pub fn enter_parcel(parcel: &Parcel) {
    let mut ledger = LEDGER.lock();
    let Some(entries) = ledger.as_mut() else { return };
    let (events, is_outline) = (parcel.events(), parcel.header.detail.calls == Calls::Outline);
    let account = if is_outline { &mut entries.outlines } else { &mut entries.with_calls };
    account.bytes += events.ops.len();
    if account.to_read == 0 && account.read > 0 {
        return;
    }
    account.read += events.ops.len();
    account.to_read = account.to_read.saturating_sub(events.ops.len());
    for event in events.flatten() {
        account.events += 1;
        account.agent += event.interval.agent.min(LONGEST_WORK);
    }
    if !is_outline {
        entries.time_calls(events, parcel.position == Position::default());
    }
}
