//! For `slow`: holds a request's calls back until its end shows whether to keep them.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use tracecast_trace::{
    Action, Calls, Event, EventBuffer, Events, Interval, MethodId, Note, PieceState, RequestId,
    Ticks,
};

use crate::clock;
use crate::record::log::Position;
use crate::record::outbox::Parcel;
use crate::record::probe_cost;

pub(super) struct SlowFilter {
    slow: Ticks,
    held: BTreeMap<RequestId, Vec<Parcel>>,
}

impl SlowFilter {
    pub fn new(slow: Ticks) -> Self {
        Self { slow, held: BTreeMap::new() }
    }

    /// Only a segment that comes in one piece can be cut down.
    pub fn can_hold(parcel: &Parcel) -> bool {
        parcel.header.detail.calls == Calls::Extra
            && parcel.header.state == PieceState::Last
            && parcel.position == Position::default()
    }

    pub fn hold(&mut self, parcel: Parcel) {
        self.held.entry(parcel.header.request).or_default().push(parcel);
    }

    /// The parcels of a request that has ended after `wall`, and whether to keep them whole.
    pub fn release(&mut self, request: RequestId, wall: Ticks) -> (Vec<Parcel>, bool) {
        (self.held.remove(&request).unwrap_or_default(), wall >= self.slow)
    }

    /// The parcels of the requests that are slow without having ended, or with `all` every one.
    pub fn release_overdue(&mut self, all: bool) -> Vec<Parcel> {
        let (now, slow) = (clock::now(), self.slow);
        let is_overdue = |parcel: &Parcel| all || now.since(parcel.header.start) >= slow;
        let overdue = self.held.extract_if(.., |_, parcels| parcels.iter().any(is_overdue));
        overdue.flat_map(|(_, parcels)| parcels).collect()
    }
}

/// The outline of a whole segment. The cost of the probes that it leaves out stays the agent's.
pub(super) fn outline(events: Events<'_>, naming: &FxHashSet<MethodId>) -> EventBuffer {
    let (mut outline, mut mentioned) = (EventBuffer::default(), Vec::new());
    let (mut since, mut depth, mut left_out) = (Interval::default(), 0_u32, 0.0);
    for Event { interval, action } in events.flatten() {
        since.wall += interval.wall;
        since.off_cpu += interval.off_cpu;
        since.agent += interval.agent;
        let is_kept = match action {
            Action::Enter(_) => depth == 0,
            Action::Return | Action::Throw => depth == 1,
            Action::Note(Note::HandOff(_)) => true,
            Action::Note(note) => depth == 1 && note.is_in_outlines(),
        };
        if is_kept {
            let probes = std::mem::take(&mut left_out) * probe_cost::call_cost() / 2.0;
            since.agent = (since.agent + Ticks::from_nanos(probes as u64)).min(since.cpu());
            outline.push(&Event { interval: std::mem::take(&mut since), action });
        } else {
            left_out += 1.0;
        }
        match action {
            Action::Enter(method) => {
                if !is_kept && naming.contains(&method) && !mentioned.contains(&method) {
                    mentioned.push(method);
                    [action, Action::Return]
                        .into_iter()
                        .for_each(|it| outline.push(&Event::instant(it)));
                }
                depth += 1;
            }
            Action::Return | Action::Throw => depth = depth.saturating_sub(1),
            Action::Note(_) => {}
        }
    }
    outline
}
