//! Shares the log with Java code whenever the agent is not at work on the thread. See
//! [`java_logging`].

use super::Recorder;
use crate::record::java_logging::{self, JavaLogRow};
use crate::record::probe_cost;

impl Recorder {
    /// The recorder must not be used again before [`Self::take_back`], but for its quick probes.
    #[inline]
    pub(in crate::record) fn share_with_java(&mut self) {
        let (Some(thread), Some(tick)) = (self.row_owner, self.watch.untimed_until()) else {
            self.java_row = None;
            return;
        };
        if self.java_row.is_none() {
            self.java_row = JavaLogRow::take(thread);
            self.without_row_since =
                self.java_row.is_none().then(|| self.log.events().values.len());
        }
        if let Some(java_row) = self.java_row.as_ref().filter(|_| !self.is_folding())
            && let Some(shared) = self.log.share_with_java()
        {
            java_row.open(&shared, self.depth, tick);
        }
    }

    #[inline]
    pub(in crate::record) fn take_back(&mut self) {
        // An untimed event has one byte of values.
        if let Some(since) = self.without_row_since.take() {
            let events = self.log.events().values.len().saturating_sub(since);
            self.watch.charge(probe_cost::cost_without_row(events));
        }
        if let Some(java_row) = &self.java_row
            && let Some((lengths, has_grown)) = self.log.take_back()
        {
            self.depth = java_row.close(lengths);
            if has_grown {
                self.watch.blur();
            }
        }
    }

    /// For a recorder that leaves its thread. Thousands may be parked, and the rows are few.
    pub(in crate::record) fn release_java_row(&mut self) {
        self.take_back();
        self.java_row = None;
    }

    pub(super) fn log_in_java_if_enabled(&mut self, thread: tracecast_trace::ThreadId) {
        self.java_row = None;
        self.row_owner = java_logging::is_enabled().then_some(thread);
    }
}
