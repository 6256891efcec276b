//! What tracing has cost since the last review, from a part of the events that the writer sees.

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use tracecast_trace::{Action, Calls, Events, MethodId, Ticks};

use crate::record::edges::{self, LONGEST_WORK};
use crate::record::log::Position;
use crate::record::outbox::OwnedFragment;
use crate::record::{probe_cost, sampling};

/// The bytes of ops that are decoded of each kind of request, each time that the writer wakes.
const READ_AT_A_TIME: usize = 8 << 10;

static ENTRIES: Mutex<Option<Entries>> = Mutex::new(None);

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

/// The calls of one method that were looked at.
#[derive(Clone, Copy, Default)]
pub struct Timed {
    pub calls: f64,
    /// In nanoseconds, without the probes'.
    pub time: f64,
    /// It has been the first call of a request.
    pub is_root: bool,
}

#[derive(Default)]
pub struct Entries {
    with_calls: Account,
    unsampled: Account,
    pub methods: FxHashMap<MethodId, Timed>,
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
        self.unsampled.cost(probe) + (self.writer + self.edges).nanos().0 as f64
    }

    /// How many recorded calls each of those in [`Self::methods`] stands for.
    pub fn scale(&self) -> f64 {
        self.with_calls.scale()
    }

    /// A fragment may begin and end in the middle of calls. Only those wholly in it are timed.
    fn time_calls(&mut self, events: Events<'_>, begins_segment: bool) {
        let probe = probe_cost::call_cost() / 2.0;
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

pub fn reset(is_kept: bool) {
    *ENTRIES.lock() = is_kept.then(Entries::default);
}

pub fn take() -> Entries {
    let entries = ENTRIES.lock().as_mut().map(std::mem::take).unwrap_or_default();
    Entries { edges: edges::take(), ..entries }
}

/// For each round of the writer, with the CPU time that the last one took.
pub(super) fn enter_round(spent: Ticks) {
    if let Some(entries) = &mut *ENTRIES.lock() {
        entries.writer += spent;
        (entries.with_calls.to_read, entries.unsampled.to_read) =
            (READ_AT_A_TIME, READ_AT_A_TIME / 16);
    }
}

pub(super) fn enter_fragment(fragment: &OwnedFragment) {
    let mut held = ENTRIES.lock();
    let Some(entries) = held.as_mut() else { return };
    let (events, is_unsampled) =
        (fragment.events(), fragment.header.detail.calls == Calls::Unsampled);
    let account = if is_unsampled { &mut entries.unsampled } else { &mut entries.with_calls };
    // The budget scales the calls up by the usual odds, and this request's may have been others.
    let usual = sampling::recorded_one_in();
    account.bytes += match fragment.header.detail.calls {
        Calls::Sample { one_in } => {
            events.ops.len() * sampling::recorded_one_in_of(one_in) as usize / usual as usize
        }
        _ => events.ops.len(),
    };
    if account.to_read == 0 && account.read > 0 {
        return;
    }
    account.read += events.ops.len();
    account.to_read = account.to_read.saturating_sub(events.ops.len());
    for event in events.flatten() {
        account.events += 1;
        account.agent += event.interval.agent.min(LONGEST_WORK);
    }
    if !is_unsampled {
        entries.time_calls(events, fragment.position == Position::default());
    }
}
