//! What one segment did with locks, pools and asynchronous clients.

use rustc_hash::FxHashMap;
use tracecast_trace::{HoldKind, Resource};

use super::{CallNotes, RemoteCall};
use crate::Time;
use crate::collect::calls::NodeId;
use crate::walk::Hold;

/// A segment that runs for hours must not grow without end. Past this many holds, only the sums go
/// on; past this many locks, those of one class share identity 0.
const MAX_KEPT: usize = 1 << 14;

/// The use of one lock or pool.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Usage {
    /// How often it was asked for a connection. A lock never is.
    pub borrows: u64,
    pub is_pool: bool,
    pub waits: u64,
    pub waited: Time,
    pub longest_wait: Time,
    /// The holds that are a fair sample, since none beside them went unnoted.
    pub holds: u64,
    pub held: Time,
    /// Of all that were noted.
    pub longest_hold: Option<Time>,
}

impl Usage {
    pub fn add(&mut self, other: &Self) {
        self.borrows += other.borrows;
        self.is_pool |= other.is_pool;
        self.waits += other.waits;
        self.waited += other.waited;
        self.longest_wait = self.longest_wait.max(other.longest_wait);
        self.holds += other.holds;
        self.held += other.held;
        if other.longest_hold > self.longest_hold {
            self.longest_hold = other.longest_hold;
        }
    }
}

#[derive(Debug, Default)]
pub struct Contention {
    /// With the segment's node that first used each.
    pub usage: FxHashMap<Resource, (NodeId, Usage)>,
    pub holds: Vec<Hold>,
    pub(super) call_notes: CallNotes,
    /// Those of its whole request, in the first segment.
    pub(super) remote_calls: Vec<RemoteCall>,
}

impl Contention {
    pub(super) fn borrowed(&mut self, pool: Resource, node: NodeId) {
        self.add(pool, node, Usage { borrows: 1, is_pool: true, ..Usage::default() });
    }

    pub(super) fn waited(&mut self, resource: Resource, node: NodeId, time: Time) {
        if time > Time::ZERO {
            let usage = Usage { waits: 1, waited: time, longest_wait: time, ..Usage::default() };
            self.add(resource, node, usage);
        }
    }

    pub(super) fn released(&mut self, hold: Hold, node: NodeId, all_holds: bool) {
        let (time, is_pool) = (hold.end.since(hold.start).into(), hold.kind == HoldKind::Pooled);
        let (holds, held) = if all_holds || is_pool { (1, time) } else { (0, Time::ZERO) };
        let usage = Usage { is_pool, holds, held, longest_hold: Some(time), ..Usage::default() };
        self.add(hold.resource, node, usage);
        if self.holds.len() < MAX_KEPT {
            self.holds.push(hold);
        }
    }

    /// `places` has this segment's node for each of the other's.
    pub(super) fn absorb(&mut self, other: Self, places: &[NodeId]) {
        for (resource, (node, usage)) in other.usage {
            self.add(resource, places[node.index()], usage);
        }
        self.call_notes.absorb(other.call_notes);
        self.holds.extend(other.holds.into_iter().take(MAX_KEPT - self.holds.len()));
    }

    fn add(&mut self, resource: Resource, node: NodeId, usage: Usage) {
        let has_room = self.usage.len() < MAX_KEPT || self.usage.contains_key(&resource);
        let key = if has_room { resource } else { Resource { identity: 0, ..resource } };
        self.usage.entry(key).or_insert((node, Usage::default())).1.add(&usage);
    }
}
