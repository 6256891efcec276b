//! The trace that is being written: what goes into its files, and when.

use std::collections::BTreeMap;
use std::io;
use std::mem::discriminant;
use std::time::{Duration, Instant};

use tracecast_control::protocol::Status;
use tracecast_trace::{
    Calls, Detail, FragmentHeader, Losses, Record, RequestEnd, RequestId, Sample, Skipped, Ticks,
    Unfinished, Unmatched,
};

use super::files::Files;
use super::header::Header;
use super::names::Names;
use super::paths::Paths;
use super::progress::Transactions;
use super::running::{Blocks, Segments};
use super::slow_filter::{self, SlowFilter};
use super::watched::Watcher;
use super::{Destination, costs, machine, threads};
use crate::record::outbox::{self, OwnedFragment};
use crate::record::{HttpName, Name, Request, sampling, segment, state};
use crate::{clock, failure, instrument};

/// A JVM that cannot find its program has ended by then.
const SURELY_STARTED: Duration = Duration::from_secs(10);
const SAMPLE: Duration = Duration::from_secs(1);
/// What has reached the writer is in the file within this time, so that `kill -9` loses little.
const FLUSH: Duration = Duration::from_millis(500);

/// The agent's running totals at some moment. A trace and each of its files count from their own start.
#[derive(Clone, Copy)]
struct Totals {
    requests: u64,
    dropped: u64,
}

impl Totals {
    fn now() -> Self {
        Self { requests: Request::started_so_far(), dropped: outbox::dropped_requests() }
    }

    fn since(self, start: Self) -> Self {
        Self { requests: self.requests - start.requests, dropped: self.dropped - start.dropped }
    }
}

pub(super) struct Trace {
    pub files: Files,
    pub first_request: RequestId,
    segments: Segments,
    slow_filter: SlowFilter,
    header: Vec<Record>,
    /// By class and method, so that a class that is loaded again is listed once.
    skipped: BTreeMap<(String, Option<(String, String)>), Skipped>,
    paths: Paths,
    transactions: Transactions,
    trace_start: Totals,
    file_start: Totals,
    /// `None` while the classes are still getting their probes.
    started: Option<Instant>,
    sampled: Instant,
    flushed: Instant,
    /// What the newest file has been told.
    threads: threads::Sampler,
    losses: Losses,
    unmatched: Option<Unmatched>,
    watcher: Watcher,
    pub sources: Vec<Box<dyn FnMut() -> Option<Record> + Send>>,
}

impl Trace {
    pub fn new(destination: Destination, header: Header, first_request: RequestId) -> Self {
        outbox::set_limit(header.settings.buffer as usize);
        let start = Totals { requests: first_request.0 - 1, ..Totals::now() };
        let (segments, skipped, transactions, threads, losses, unmatched) = Default::default();
        let slow = header.settings.slow.unwrap_or_default().as_nanos() as u64;
        Self {
            slow_filter: SlowFilter::new(Ticks::from_nanos(slow)),
            watcher: Watcher::new(&header.settings.watch),
            paths: Paths::new(header.settings.rules.clone()),
            files: Files::new(destination, first_request, header.settings),
            sources: Vec::new(),
            first_request,
            segments,
            header: header.records,
            skipped,
            transactions,
            trace_start: start,
            file_start: start,
            started: None,
            sampled: Instant::now(),
            flushed: Instant::now(),
            threads,
            losses,
            unmatched,
        }
    }

    /// Writes what a file needs to be read by itself.
    pub fn introduce(&mut self, names: &Names) -> io::Result<()> {
        let skipped = self.skipped.values().cloned().map(Record::from);
        self.header
            .iter()
            .cloned()
            .chain(names.records())
            .chain(self.paths.all().map(Record::from))
            .chain(skipped)
            .try_for_each(|record| self.files.record(record))
    }

    /// Requests may begin from now on. What the process spent on getting there is not theirs.
    pub fn start(&mut self, names: &Names) -> io::Result<()> {
        (self.started, self.sampled) = (Some(Instant::now()), Instant::now());
        self.sample(true)?;
        self.flush(names)
    }

    pub fn fragment(&mut self, fragment: OwnedFragment) -> io::Result<()> {
        costs::enter_fragment(&fragment);
        if SlowFilter::can_hold(&fragment) && !self.segments.has_begun(&fragment.header) {
            self.slow_filter.hold(fragment);
            return Ok(());
        }
        self.write(&fragment)
    }

    fn write(&mut self, fragment: &OwnedFragment) -> io::Result<()> {
        self.segments.write(&mut self.files, fragment.header, fragment.position, fragment.events())
    }

    fn write_unsampled(&mut self, fragment: &OwnedFragment) -> io::Result<()> {
        let reduce = |naming: &_| slow_filter::without_calls(fragment.events(), naming);
        let Some(kept) = instrument::current().map(|it| it.with_naming_methods(reduce)) else {
            return self.write(fragment);
        };
        let detail = Detail { calls: Calls::Unsampled, ..Detail::default() };
        let header = FragmentHeader { detail, ..fragment.header };
        self.segments.write(&mut self.files, header, fragment.position, kept.events())
    }

    pub fn end(&mut self, mut end: RequestEnd, http: Option<&HttpName>) -> io::Result<()> {
        if let Some(http) = http.filter(|_| end.request >= self.first_request) {
            end.name = self.paths.name(http, end.status);
            self.write_paths()?;
        }
        let (held, is_slow) = self.slow_filter.release(end.request, end.wall);
        let write = if is_slow { Self::write } else { Self::write_unsampled };
        held.iter().try_for_each(|fragment| write(self, fragment))?;
        self.segments.end(&mut self.files, &end)?;
        if end.request >= self.first_request {
            self.transactions.count(end);
        }
        Ok(())
    }

    pub fn unfinished(&mut self, request: RequestId, name: Name) -> io::Result<()> {
        let name = Some(match name {
            Name::Known(name) => name,
            Name::Http(http) => self.paths.name(&http, None),
        });
        self.files.record_in_all(&Unfinished { request, name }.into())
    }

    fn write_paths(&mut self) -> io::Result<()> {
        let texts = self.paths.take_unwritten();
        texts.into_iter().try_for_each(|text| self.files.record_in_all(&text.into()))
    }

    pub fn record(&mut self, record: &Record) -> io::Result<()> {
        match record {
            Record::Skipped(it)
                if self
                    .skipped
                    .insert((it.class.clone(), it.method.clone()), it.clone())
                    .is_some() =>
            {
                return Ok(());
            }
            Record::ProbeCost(_)
            | Record::Sampling(_)
            | Record::StackSampling(_)
            | Record::Counters(_) => {
                self.header.retain(|earlier| discriminant(earlier) != discriminant(record));
                self.header.push(record.clone());
            }
            Record::Untraced(_) | Record::Listener(_) => self.header.push(record.clone()),
            _ => {}
        }
        self.files.record_in_all(record)
    }

    /// Does whatever is due.
    pub fn tick(&mut self, names: &Names, blocks: &Blocks) -> io::Result<()> {
        if self.started.is_none() {
            return Ok(());
        }
        if self.started.is_some_and(|started| started.elapsed() >= SURELY_STARTED) {
            self.files.note_program_runs()?;
        }
        let samples = self.sampled.elapsed() >= SAMPLE;
        if samples {
            self.sampled = Instant::now();
            self.segments.write_running(&mut self.files, blocks, segment::AGE)?;
            self.sample(false)?;
        }
        if samples || self.flushed.elapsed() >= FLUSH {
            self.flush(names)?;
        }
        if samples && self.files.check_deleted()? {
            failure::warn_once("the newest file of the trace was deleted, so another one begins");
            self.rotate(names)?;
        } else if self.files.is_due_to_rotate(Totals::now().requests > self.file_start.requests) {
            self.rotate(names)?;
        }
        self.files.tidy()
    }

    fn rotate(&mut self, names: &Names) -> io::Result<()> {
        self.sample(true)?;
        self.flush(names)?;
        self.file_start = Totals::now();
        self.files.rotate(RequestId(self.file_start.requests + 1))?;
        (self.threads, self.losses, self.unmatched) = Default::default();
        self.introduce(names)?;
        self.sample(true)?;
        self.files.flush()
    }

    fn sample(&mut self, is_first_or_last: bool) -> io::Result<()> {
        let at = clock::now();
        self.files.record(Sample {
            at,
            requests: Totals::now().since(self.file_start).requests,
            process_cpu: clock::cpu::of_process(),
            agent_cpu: (clock::cpu::of_this_thread() + instrument::time_spent()).nanos(),
            machine: machine::cpu(),
            disks: machine::disks(),
        })?;
        self.sources
            .iter_mut()
            .filter_map(|source| source())
            .try_for_each(|it| self.files.record(it))?;
        for (totals, limits) in self.watcher.sample(at) {
            self.files.record(totals)?;
            self.files.record(limits)?;
        }
        if is_first_or_last || self.threads.is_due() {
            self.files.record(self.threads.sample())?;
        }
        Ok(())
    }

    fn flush(&mut self, names: &Names) -> io::Result<()> {
        self.flushed = Instant::now();
        self.paths.review(self.flushed, false);
        self.write_paths()?;
        self.slow_filter
            .release_overdue(false)
            .iter()
            .try_for_each(|fragment| self.write(fragment))?;
        let losses = Losses { dropped_requests: Totals::now().since(self.file_start).dropped };
        if losses != self.losses {
            self.losses = losses.clone();
            self.files.record(losses)?;
        }
        let unmatched = instrument::current().map(|it| it.unmatched());
        if let Some(patterns) = unmatched.clone().filter(|_| unmatched != self.unmatched) {
            self.unmatched = unmatched;
            self.files.record(patterns)?;
        }
        self.files.flush()?;
        self.publish(names);
        Ok(())
    }

    fn publish(&self, names: &Names) {
        let Totals { requests, dropped } = Totals::now().since(self.trace_start);
        let status = Status {
            file: self.files.path().map(|path| path.display().to_string()),
            elapsed_ns: self.started.map_or(0, |started| started.elapsed().as_nanos() as u64),
            requests,
            dropped_requests: dropped,
            bytes: self.files.bytes(),
            one_in: sampling::recorded_one_in(),
            untraced_methods: instrument::current().map(|it| it.untraced_methods()).unwrap_or(0)
                as u64,
            ..Status::default()
        };
        self.transactions.publish(|name| names.of_request(name, &self.paths), status);
    }

    /// Writes how far every running segment has got, and gives their requests.
    pub fn write_running(&mut self, blocks: &Blocks) -> io::Result<Vec<std::sync::Weak<Request>>> {
        self.segments.write_running(&mut self.files, blocks, Ticks(0))
    }

    pub fn last_sample(&mut self) -> io::Result<()> {
        self.sample(true)
    }

    pub fn close(&mut self, names: &Names) -> io::Result<()> {
        self.paths.review(Instant::now(), true);
        self.slow_filter
            .release_overdue(true)
            .iter()
            .try_for_each(|fragment| self.write(fragment))?;
        self.flush(names)?;
        if self.started.is_some() && !state::jvm_is_dying() {
            self.files.note_program_runs()?;
        }
        self.files.close()?;
        self.publish(names);
        Ok(())
    }
}
