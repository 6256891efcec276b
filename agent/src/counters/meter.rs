//! What the counters counted during each counted call of one recorder.
//!
//! A virtual thread meets another group on each carrier. So the meter keeps a total of its own,
//! and adds to it what the current group has counted since the last look.

use std::sync::Arc;

use tracecast_trace::{Extent, Note};

use super::reading::Reading;
use super::{COUNTING, Counting, threads};

pub struct Meter {
    counting: Arc<Counting>,
    /// The current group's last reading.
    last: Option<Reading>,
    total: Reading,
    /// Each open call's depth, and the total at its start, unless a part of it went uncounted.
    open: Vec<(u32, Option<Reading>)>,
}

impl Meter {
    /// A meter that counts a segment's first call from now on, if the session has counters. It is
    /// made before the segment begins, so that the opening of a group is no part of that.
    pub fn for_segment(previous: Option<Box<Self>>) -> Option<Box<Self>> {
        let current = COUNTING.load();
        let counting = current.as_ref()?;
        let new = || Self {
            counting: Arc::clone(counting),
            last: None,
            total: Reading::default(),
            open: Vec::new(),
        };
        let previous = previous.filter(|meter| Arc::ptr_eq(&meter.counting, counting));
        let mut meter = previous.unwrap_or_else(|| Box::new(new()));
        meter.open.clear();
        meter.open.push((1, Some(meter.total)));
        meter.resume();
        Some(meter)
    }

    pub fn counts_call_at(&self, depth: u32) -> bool {
        self.open.last().is_some_and(|(open, _)| *open == depth)
    }

    pub fn begin_call(&mut self, depth: u32) {
        if !self.counts_call_at(depth) {
            self.advance();
            self.open.push((depth, Some(self.total)));
        }
    }

    /// Ends the innermost counted call, and gives its notes.
    pub fn end_call(&mut self) -> impl Iterator<Item = Note> {
        self.advance();
        let start = self.open.pop().and_then(|(_, start)| start);
        let amounts = start.and_then(|start| self.total.since(&start).scaled());
        (self.counting.metrics.iter().zip(amounts.into_iter().flatten()))
            .map(|(&metric, amount)| Note::Used { metric, extent: Extent::Call, amount })
    }

    /// Takes in what the calling thread's group has counted, as before leaving a carrier.
    pub fn advance(&mut self) {
        let now = threads::read(&self.counting, false);
        match (std::mem::replace(&mut self.last, now), now) {
            (Some(before), Some(now)) => self.total = self.total.plus(&now.since(&before)),
            _ => self.open.iter_mut().for_each(|(_, start)| *start = None),
        }
    }

    /// Goes on with the calling thread's group.
    pub fn resume(&mut self) {
        self.last = threads::read(&self.counting, true);
    }
}
