//! For `slow`: holds a request's calls back until its end shows whether to keep them.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use tracecast_trace::{
    Action, Calls, Event, EventBuffer, Events, FragmentState, Interval, MethodId, Note, RequestId,
    Ticks,
};

use crate::clock;
use crate::record::log::Position;
use crate::record::outbox::OwnedFragment;
use crate::record::probe_cost;

pub(super) struct SlowFilter {
    slow: Ticks,
    held: BTreeMap<RequestId, Vec<OwnedFragment>>,
}

impl SlowFilter {
    pub fn new(slow: Ticks) -> Self {
        Self { slow, held: BTreeMap::new() }
    }

    /// Only a segment that comes in one fragment can be cut down.
    pub fn can_hold(fragment: &OwnedFragment) -> bool {
        fragment.header.detail.calls == Calls::Extra
            && fragment.header.state == FragmentState::Last
            && fragment.position == Position::default()
    }

    pub fn hold(&mut self, fragment: OwnedFragment) {
        self.held.entry(fragment.header.request).or_default().push(fragment);
    }

    /// The fragments of a request that has ended after `wall`, and whether to keep them whole.
    pub fn release(&mut self, request: RequestId, wall: Ticks) -> (Vec<OwnedFragment>, bool) {
        (self.held.remove(&request).unwrap_or_default(), wall >= self.slow)
    }

    /// The fragments of the requests that are slow without having ended, or with `all` every one.
    pub fn release_overdue(&mut self, all: bool) -> Vec<OwnedFragment> {
        let (now, slow) = (clock::now(), self.slow);
        let is_overdue = |fragment: &OwnedFragment| all || now.since(fragment.header.start) >= slow;
        let overdue = self.held.extract_if(.., |_, fragments| fragments.iter().any(is_overdue));
        overdue.flat_map(|(_, fragments)| fragments).collect()
    }
}

/// What an unsampled request keeps of a whole segment. The cost of the probes that it leaves out
/// stays the agent's.
pub(super) fn without_calls(events: Events<'_>, naming: &FxHashSet<MethodId>) -> EventBuffer {
    let (mut kept, mut mentioned) = (EventBuffer::default(), Vec::new());
    let (mut since, mut depth, mut left_out) = (Interval::default(), 0_u32, 0.0);
    for Event { interval, action } in events.flatten() {
        since.wall += interval.wall;
        since.off_cpu += interval.off_cpu;
        since.agent += interval.agent;
        let is_kept = match action {
            Action::Enter(_) => depth == 0,
            Action::Return | Action::Throw => depth == 1,
            Action::Note(Note::HandOff(_)) => true,
            Action::Note(note) => depth == 1 && note.is_kept_when_unsampled(),
        };
        if is_kept {
            let probes = std::mem::take(&mut left_out) * probe_cost::call_cost() / 2.0;
            since.agent = (since.agent + Ticks::from_nanos(probes as u64)).min(since.cpu());
            kept.push(&Event { interval: std::mem::take(&mut since), action });
        } else {
            left_out += 1.0;
        }
        match action {
            Action::Enter(method) => {
                if !is_kept && naming.contains(&method) && !mentioned.contains(&method) {
                    mentioned.push(method);
                    [action, Action::Return]
                        .into_iter()
                        .for_each(|it| kept.push(&Event::instant(it)));
                }
                depth += 1;
            }
            Action::Return | Action::Throw => depth = depth.saturating_sub(1),
            Action::Note(_) => {}
        }
    }
    kept
}
