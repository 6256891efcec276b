//! The calls at whose ends the counters are read: a segment's first, and those of phases.
//!
//! Neither kind takes the probes' quick path, so that knows nothing of counters. A `phase` method
//! has a hook's probes.

use std::sync::OnceLock;

use tracecast_trace::Note;

use super::{CallDepth, Recorder};

/// Counts something, such as cache misses, during the counted calls of one recorder.
pub trait CallMeter: Send {
    /// Whether it is still the session's.
    fn is_current(&self) -> bool;
    /// Counts a segment's first call from now on.
    fn begin_segment(&mut self);
    fn counts_call_at(&self, depth: u32) -> bool;
    fn begin_call(&mut self, depth: u32);
    /// Ends the innermost counted call, and gives its notes.
    fn end_call(&mut self, note: &mut dyn FnMut(Note));
    /// Takes in what has been counted so far, as before leaving a carrier.
    fn advance(&mut self);
    /// Goes on, on the calling thread.
    fn resume(&mut self);
}

/// Gives a meter if the session counts anything.
type NewMeter = fn() -> Option<Box<dyn CallMeter>>;

static NEW_METER: OnceLock<NewMeter> = OnceLock::new();

pub fn set_call_meters(new: NewMeter) {
    NEW_METER.get_or_init(|| new);
}

impl Recorder {
    /// Before a segment begins, so that the opening of counters is no part of it.
    pub(super) fn begin_counting(&mut self) {
        let kept = self.meter.take().filter(|meter| meter.is_current());
        self.meter = kept.or_else(|| NEW_METER.get()?());
        self.meter.iter_mut().for_each(|meter| meter.begin_segment());
    }

    /// The call at `depth` has just begun, and is the root of a phase.
    pub fn begin_phase(&mut self, depth: CallDepth) {
        if self.is_recording() && depth.get() == self.depth {
            self.watch.begin_agent_work();
            self.meter.iter_mut().for_each(|meter| meter.begin_call(depth.get()));
            self.note(Note::Phase);
        }
    }

    /// Notes what the innermost call has counted, if it is a counted one.
    #[inline]
    pub(super) fn end_counted_call(&mut self) {
        let depth = self.depth;
        if let Some(mut meter) = self.meter.take_if(|meter| meter.counts_call_at(depth)) {
            self.watch.begin_agent_work();
            meter.end_call(&mut |note| {
                self.note(note);
                self.watch.begin_agent_work();
            });
            self.meter = Some(meter);
        }
    }
}
