//! Lends the log to Java code whenever the agent is not at work on the thread. See [`lease`].

use super::Recorder;
use crate::record::lease::{self, Lease};
use crate::record::probe_cost;

impl Recorder {
    /// The recorder must not be used again before [`Self::take_back`], but for its quick probes.
    #[inline]
    pub(in crate::record) fn lend(&mut self) {
        let (Some(thread), Some(tick)) = (self.lessee, self.watch.untimed_until()) else {
            self.lease = None;
            return;
        };
        if self.lease.is_none() {
            self.lease = Lease::take(thread);
            self.unleased_since = self.lease.is_none().then(|| self.log.events().values.len());
        }
        if let Some(lease) = self.lease.as_ref().filter(|_| !self.is_folding())
            && let Some(loan) = self.log.lend()
        {
            lease.open(&loan, self.depth, tick);
        }
    }

    #[inline]
    pub(in crate::record) fn take_back(&mut self) {
        // An untimed event has one byte of values.
        if let Some(since) = self.unleased_since.take() {
            let events = self.log.events().values.len().saturating_sub(since);
            self.watch.charge(probe_cost::unleased_cost(events));
        }
        if let Some(lease) = &self.lease
            && let Some((lengths, has_grown)) = self.log.take_back()
        {
            self.depth = lease.close(lengths);
            if has_grown {
                self.watch.blur();
            }
        }
    }

    /// For a recorder that leaves its thread. Thousands may be parked, and the rows are few.
    pub(in crate::record) fn end_lease(&mut self) {
        self.take_back();
        self.lease = None;
    }

    pub(super) fn lease_if_offered(&mut self, thread: tracecast_trace::ThreadId) {
        self.lease = None;
        self.lessee = lease::are_offered().then_some(thread);
    }
}
