//! Writes segments in fragments, the ones that are still running included.
//!
//! The same events can reach the writer twice: once when it looks into a running thread's block,
//! and again in the fragment that the thread sends later. So it keeps, for each segment that has
//! begun in the file, how far it has got, and cuts that much off whatever comes.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, Weak};

use tracecast_trace::{
    EventBuffer, Events, Fragment, FragmentHeader, FragmentState, RequestEnd, RequestId, SegmentId,
    Ticks,
};

use super::files::Files;
use crate::clock;
use crate::record::Request;
use crate::record::log::{Block, Label, Position};

#[derive(Clone, Copy, Default)]
struct Progress {
    position: Position,
    sequence: u32,
}

#[derive(Default)]
pub(super) struct Segments {
    begun: BTreeMap<(RequestId, SegmentId), Progress>,
}

/// The logs of all threads. They outlast any one trace.
#[derive(Default)]
pub(super) struct Blocks(Vec<Weak<Block>>);

impl Blocks {
    pub fn watch(&mut self, block: Weak<Block>) {
        self.0.push(block);
    }

    pub fn prune(&mut self) {
        self.0.retain(|block| block.strong_count() > 0);
    }

    fn alive(&self) -> impl Iterator<Item = Arc<Block>> {
        self.0.iter().filter_map(Weak::upgrade)
    }

    /// Whether some thread is in a request from `first` on.
    pub fn are_in_use(&self, first: RequestId) -> bool {
        self.alive().any(|block| block.look(|label, _| label.header.request >= first) == Some(true))
    }
}

impl Segments {
    /// Writes the part of `events`, which begin at `position`, that is not yet in the file.
    pub fn write(
        &mut self,
        out: &mut Files,
        header: FragmentHeader,
        position: Position,
        events: Events<'_>,
    ) -> io::Result<()> {
        let key = (header.request, header.segment);
        let done = self.begun.get(&key).copied().unwrap_or_default();
        // A look into a block can overtake the fragment before it. Then it is of no use.
        let Some(fresh) = beyond(done.position, position, events) else { return Ok(()) };
        if header.state == FragmentState::Last {
            self.begun.remove(&key);
        } else {
            self.begun.insert(
                key,
                Progress { position: position.after(events), sequence: done.sequence + 1 },
            );
        }
        out.fragment(&Fragment {
            header: FragmentHeader { sequence: done.sequence, ..header },
            events: fresh,
        })
    }

    pub fn has_begun(&self, header: &FragmentHeader) -> bool {
        self.begun.contains_key(&(header.request, header.segment))
    }

    pub fn end(&mut self, out: &mut Files, end: &RequestEnd) -> io::Result<()> {
        // Segments that lost their last fragment.
        let of_request = (end.request, SegmentId(0))..=(end.request, SegmentId(u32::MAX));
        self.begun.extract_if(of_request, |_, _| true).for_each(drop);
        out.end(end)
    }

    /// Writes how far each segment of at least `age` has got, and gives their requests.
    pub fn write_running(
        &mut self,
        out: &mut Files,
        blocks: &Blocks,
        age: Ticks,
    ) -> io::Result<Vec<Weak<Request>>> {
        let mut requests = Vec::new();
        for block in blocks.alive() {
            let copy = |label: &Label, events: Events<'_>| {
                let old_enough = clock::now().since(label.header.start) >= age;
                old_enough.then(|| {
                    (
                        label.clone(),
                        EventBuffer { ops: events.ops.into(), values: events.values.into() },
                    )
                })
            };
            let Some((label, events)) = block.look(copy).flatten() else {
                continue;
            };
            let cpu = label.cpu.and_then(|(clock, start)| Some(clock.read()?.since(start)));
            let wall = clock::now().since(label.header.start);
            let state = FragmentState::Running { wall, cpu: cpu.map(|cpu| cpu.min(wall)) };
            self.write(
                out,
                FragmentHeader { state, ..label.header },
                label.position,
                events.events(),
            )?;
            requests.push(label.request);
        }
        Ok(requests)
    }
}

/// The part of `events`, which begin at `position`, that lies after `done`.
fn beyond(done: Position, position: Position, events: Events<'_>) -> Option<Events<'_>> {
    Some(Events {
        ops: events.ops.get(done.ops.checked_sub(position.ops)? as usize..)?,
        values: events.values.get(done.values.checked_sub(position.values)? as usize..)?,
    })
}
