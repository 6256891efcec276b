//! What the counters counted during each counted call of one recorder.
//!
//! A virtual thread meets another group on each carrier. So the meter keeps a total of its own,
//! and adds to it what the current group has counted since the last look.

use std::sync::Arc;

use tracecast_trace::{Extent, Note};

use super::reading::Reading;
use super::{COUNTING, Counting, threads};
use crate::record::CallMeter;

pub struct Meter {
    counting: Arc<Counting>,
    /// The current group's last reading.
    last: Option<Reading>,
    total: Reading,
    /// Each open call's depth, and the total at its start, unless a part of it went uncounted.
    open: Vec<(u32, Option<Reading>)>,
}

impl Meter {
    /// `None` unless the session has counters.
    pub fn for_session() -> Option<Box<dyn CallMeter>> {
        let counting = COUNTING.load_full()?;
        Some(Box::new(Self { counting, last: None, total: Reading::default(), open: Vec::new() }))
    }
}

impl CallMeter for Meter {
    fn is_current(&self) -> bool {
        COUNTING.load().as_ref().is_some_and(|counting| Arc::ptr_eq(&self.counting, counting))
    }

    fn begin_segment(&mut self) {
        self.open.clear();
        self.open.push((1, Some(self.total)));
        self.resume();
    }

    fn counts_call_at(&self, depth: u32) -> bool {
        self.open.last().is_some_and(|(open, _)| *open == depth)
    }

    fn begin_call(&mut self, depth: u32) {
        if !self.counts_call_at(depth) {
            self.advance();
            self.open.push((depth, Some(self.total)));
        }
    }

    fn end_call(&mut self, note: &mut dyn FnMut(Note)) {
        self.advance();
        let start = self.open.pop().and_then(|(_, start)| start);
        let amounts = start.and_then(|start| self.total.since(&start).scaled());
        (self.counting.metrics.iter().zip(amounts.into_iter().flatten()))
            .map(|(&metric, amount)| Note::Used { metric, extent: Extent::Call, amount })
            .for_each(note);
    }

    fn advance(&mut self) {
        let now = threads::read(&self.counting, false);
        match (std::mem::replace(&mut self.last, now), now) {
            (Some(before), Some(now)) => self.total = self.total.plus(&now.since(&before)),
            _ => self.open.iter_mut().for_each(|(_, start)| *start = None),
        }
    }

    fn resume(&mut self) {
        self.last = threads::read(&self.counting, true);
    }
}
