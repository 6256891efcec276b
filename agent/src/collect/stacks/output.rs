//! Holds samples until there are enough for the writer, and takes no more once the session is over.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use tracecast_trace::{Nanos, StackSample, StackSampling, Thread};

use crate::record::outbox;
use crate::record::stack_table::{SampleBatch, StackTable};
use crate::{clock, failure};

/// The samples that wait for a writer that is behind.
const MOST_HELD: usize = 16_384;

pub struct Output {
    /// `None` once it is closed. Never held across a call into the JVM.
    held: Mutex<Option<Held>>,
    closed: Condvar,
}

struct Held {
    batch: SampleBatch,
    /// As the trace was last told.
    interval: Duration,
}

impl Held {
    fn send(&mut self) {
        if !self.batch.samples.is_empty() {
            let (table, samples) = (self.batch.table.clone(), self.batch.samples.drain(..));
            outbox::samples(SampleBatch { table, samples: samples.collect() });
        }
    }
}

fn announce(interval: Duration) {
    let interval = Some(Nanos(interval.as_nanos() as u64));
    outbox::record(StackSampling { at: clock::now(), interval });
}

impl Output {
    pub fn new(interval: Duration) -> Self {
        announce(interval);
        let batch = SampleBatch { table: Arc::default(), samples: Vec::new() };
        Self { held: Mutex::new(Some(Held { batch, interval })), closed: Condvar::new() }
    }

    /// For the samples from now on.
    pub fn use_table(&self, table: &Arc<StackTable>) {
        if let Some(held) = &mut *self.held.lock() {
            held.send();
            held.batch.table = Arc::clone(table);
        }
    }

    pub fn add(&self, sample: StackSample, thread: Option<Arc<Thread>>) {
        match &mut *self.held.lock() {
            Some(held) if held.batch.samples.len() < MOST_HELD => {
                held.batch.samples.push((sample, thread));
            }
            Some(_) => failure::warn_once(
                "stack samples come faster than they can be written, so some are being dropped: \
                 raise `buffer` or `interval`",
            ),
            None => {}
        }
    }

    /// Passes on what it holds, and the present mean `interval` if that has moved by a fifth.
    pub fn flush(&self, interval: Duration) {
        if let Some(held) = self.held.lock().as_mut().filter(|_| !outbox::is_full()) {
            held.send();
            if interval.abs_diff(held.interval) > held.interval.min(interval) / 5 {
                held.interval = interval;
                announce(interval);
            }
        }
    }

    /// Gives whether it is still open.
    pub fn sleep_until(&self, deadline: Instant) -> bool {
        let mut held = self.held.lock();
        self.closed.wait_while_until(&mut held, |held| held.is_some(), deadline);
        held.is_some()
    }

    pub fn close(&self) {
        self.held.lock().take().iter_mut().for_each(Held::send);
        self.closed.notify_all();
    }
}
