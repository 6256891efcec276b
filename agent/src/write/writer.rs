//! The writer thread.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tracecast_trace::{Closed, Losses, Sample, Ticks, TraceWriter, Unmatched};

use super::outbox::{self, Message};
use super::running::{self, Segments};
use super::{machine, threads};
use crate::record::{Request, sampling};
use crate::{clock, failure, lifecycle, select};

/// At the highest rate that probes can reach, a core fills an eighth of the default buffer in this time.
const POLL: Duration = Duration::from_millis(20);
const SAMPLE: Duration = Duration::from_secs(1);
/// What has reached the writer is in the file within this time, so that `kill -9` loses little.
const FLUSH: Duration = Duration::from_millis(500);

/// The word to close, with a channel that the writer drops when it has.
type Close = Sender<()>;

/// The handle by which the JVM's threads start and close the writer.
pub struct Writer {
    unstarted: Mutex<Option<(Work, Receiver<Close>)>>,
    close: Sender<Close>,
}

impl Writer {
    pub(super) fn new(path: PathBuf, out: TraceWriter<File>) -> Self {
        let (close, closing) = mpsc::channel();
        let (segments, threads, pace, losses, unmatched) = Default::default();
        let work = Work { path, out, segments, threads, pace, losses, unmatched };
        Self { unstarted: Mutex::new(Some((work, closing))), close }
    }

    pub fn start(&self) -> io::Result<()> {
        let Some((mut work, closing)) = self.unstarted.lock().take() else { return Ok(()) };
        let run = move || {
            if let Err(error) = work.run(&closing) {
                let path = work.path.display();
                failure::stop(format_args!(
                    "{path} cannot be written: {error}; it is readable up to here"
                ));
            }
        };
        std::thread::Builder::new()
            .name("Tracecast write".into())
            .spawn(move || failure::guard(run))
            .map(drop)
    }

    /// Waits for the rest of the trace to be written, but not on a disk that has stalled.
    pub fn close(&self, patience: Duration) {
        let (closed, wait) = mpsc::channel();
        let running = self.unstarted.lock().is_none() && self.close.send(closed).is_ok();
        if running && wait.recv_timeout(patience) == Err(RecvTimeoutError::Timeout) {
            failure::say("the end of the trace was not written in time, and is lost");
        }
    }
}

struct Work {
    path: PathBuf,
    out: TraceWriter<File>,
    segments: Segments,
    threads: threads::Sampler,
    pace: sampling::Pace,
    losses: Losses,
    unmatched: Option<Unmatched>,
}

impl Work {
    fn run(&mut self, closing: &Receiver<Close>) -> io::Result<()> {
        self.drain()?;
        self.sample(true)?;
        self.out.flush()?;
        let [mut polled, mut flushed, mut sampled] = [Instant::now(); 3];
        let _closed = loop {
            // A writer that has fallen behind does not rest.
            match closing.recv_timeout(POLL.saturating_sub(polled.elapsed())) {
                Err(RecvTimeoutError::Timeout) => {}
                word => break word,
            }
            failure::panic_if_injected("writer");
            let now = Instant::now();
            self.pace.adjust(Request::started_so_far(), now - std::mem::replace(&mut polled, now));
            self.drain()?;
            if now - sampled >= SAMPLE {
                sampled = now;
                self.segments.write_running(&mut self.out, running::AGE)?;
                self.sample(false)?;
            }
            if now - flushed >= FLUSH || sampled == now {
                flushed = now;
                self.flush()?;
            }
        };
        self.close()
    }

    /// Takes what is waiting now. What comes meanwhile must not keep the writer from its other work.
    fn drain(&mut self) -> io::Result<()> {
        for message in (0..outbox::waiting()).map_while(|_| outbox::take()) {
            match message {
                Message::Parcel(parcel) => self.segments.write(
                    &mut self.out,
                    parcel.header,
                    parcel.position,
                    parcel.events(),
                )?,
                Message::End(end, _reservation) => self.segments.end(&mut self.out, &end)?,
                Message::Record(record, _reservation) => self.out.record(*record)?,
                Message::Watch(block, _reservation) => self.segments.watch(block),
                Message::Warning(text) => failure::warn(text),
            }
        }
        Ok(())
    }

    fn sample(&mut self, is_first_or_last: bool) -> io::Result<()> {
        self.out.record(Sample {
            at: clock::now(),
            requests: Request::started_so_far(),
            process_cpu: clock::cpu::of_process(),
            agent_cpu: (clock::cpu::of_this_thread() + select::time_spent()).nanos(),
            machine: machine::cpu(),
            disks: machine::disks(),
        })?;
        if is_first_or_last || self.threads.is_due() {
            self.out.record(self.threads.sample())?;
        }
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        let losses = Losses { dropped_requests: outbox::dropped_requests() };
        if losses != self.losses {
            self.losses = losses.clone();
            self.out.record(losses)?;
        }
        let unmatched = lifecycle::agent().map(|agent| agent.selection.unmatched());
        if unmatched != self.unmatched {
            self.unmatched.clone_from(&unmatched);
            self.out.record(unmatched.unwrap_or_default())?;
        }
        self.out.flush()
    }

    fn close(&mut self) -> io::Result<()> {
        self.drain()?;
        let running = self.segments.write_running(&mut self.out, Ticks(0))?;
        // Threads are still at work. One that has finished since the look must come before its end.
        self.drain()?;
        running
            .iter()
            .filter_map(|request| request.upgrade())
            .for_each(|request| request.end_if_answered());
        self.sample(true)?;
        self.drain()?;
        self.flush()?;
        self.out.record(Closed { at: clock::now() })?;
        self.out.flush()
    }
}
