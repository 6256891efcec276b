//! The calls from which the agent learns what a probe costs. Their events go into no trace.

use tracecast_trace::EventBuffer;

use super::Recorder;
use crate::record::gate::Pass;
use crate::record::stopwatch::Mode;
use crate::record::thread::Identity;

impl Recorder {
    /// Records calls as in a request, but for the agent alone.
    pub(in crate::record) fn begin_calibration_run(
        &mut self,
        thread: Identity,
        logs_in_java: bool,
    ) {
        self.row_owner = logs_in_java.then_some(thread.id);
        self.calibration_run = Some((Pass::for_agent(thread.id), EventBuffer::default()));
        self.watch.choose(Mode::for_calls());
        self.watch.start(false, None);
        self.depth = 1;
    }

    pub(in crate::record) fn end_calibration_run(&mut self) -> EventBuffer {
        self.note_ticks();
        self.keep_calibration_events();
        self.watch.stop();
        self.depth = 0;
        self.calibration_run.take().map(|(_, events)| events).unwrap_or_default()
    }

    pub(super) fn keep_calibration_events(&mut self) {
        if let Some((_, kept)) = &mut self.calibration_run {
            kept.ops.extend_from_slice(self.log.events().ops);
            kept.values.extend_from_slice(self.log.events().values);
        }
        self.log.restart(None);
    }
}
