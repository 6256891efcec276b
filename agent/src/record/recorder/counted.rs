//! The calls at whose ends the counters are read: a segment's first, and those of phases.
//!
//! Neither kind takes the probes' quick path, so that knows nothing of counters. A `phase` method
//! has a hook's probes.

use tracecast_trace::Note;

use super::{Recorder, Token};

impl Recorder {
    /// The call of `token` has just begun, and is the root of a phase.
    pub fn begin_phase(&mut self, token: Token) {
        if self.is_recording() && token.depth() == self.depth {
            self.watch.begin_agent_work();
            self.meter.iter_mut().for_each(|meter| meter.begin_call(token.depth()));
            self.note(Note::Phase);
        }
    }

    /// Notes what the innermost call has counted, if it is a counted one.
    #[inline]
    pub(super) fn end_counted_call(&mut self) {
        let depth = self.depth;
        if let Some(mut meter) = self.meter.take_if(|meter| meter.counts_call_at(depth)) {
            self.watch.begin_agent_work();
            for note in meter.end_call() {
                self.note(note);
                self.watch.begin_agent_work();
            }
            self.meter = Some(meter);
        }
    }
}
