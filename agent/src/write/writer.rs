//! The writer thread, and the orders that the JVM's threads give it.

use std::io;
use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use tracecast_trace::{Record, RequestId};

use super::header::Header;
use super::names::Names;
use super::running::Blocks;
use super::trace::Trace;
use super::{Destination, costs};
use crate::jvm::Error;
use crate::record::outbox::{self, Message};
use crate::record::{Request, sampling};
use crate::{clock, failure};

/// Waking up is most of the writer's cost. A buffer that fills fast wakes it earlier.
const POLL: Duration = Duration::from_millis(125);
/// For a buffer that is too small for that, and for files that must not grow past their size.
const QUICK_POLL: Duration = Duration::from_millis(20);
const SMALL_BUFFER: u64 = 4 << 20;
/// Between traces, only frames that kept their probes can send anything.
const IDLE_POLL: Duration = Duration::from_secs(5);
/// How long a stop waits for the requests that are under way.
const FINISH: Duration = Duration::from_secs(1);
/// How long anyone waits for the writer, whose disk may have stalled. That includes the JVM's exit.
const TIMEOUT: Duration = Duration::from_secs(3);

type Job = Box<dyn FnOnce(&mut Writer) -> io::Result<()> + Send>;

/// Each job comes with a channel that the writer drops when it is done.
static JOBS: OnceLock<Sender<(Job, Sender<()>)>> = OnceLock::new();

pub fn start() -> io::Result<()> {
    let (jobs, inbox) = mpsc::channel();
    let run = move || Writer::default().run(&inbox);
    std::thread::Builder::new().name("Tracecast write".into()).spawn(|| failure::guard(run))?;
    JOBS.get_or_init(|| jobs);
    Ok(())
}

fn post(job: impl FnOnce(&mut Writer) -> io::Result<()> + Send + 'static) -> Receiver<()> {
    let (done, wait) = mpsc::channel();
    // With no writer the job is dropped, and so counts as done.
    let _ = JOBS.get().map(|jobs| jobs.send((Box::new(job), done)));
    outbox::wake_writer();
    wait
}

fn in_time(done: &Receiver<()>) -> bool {
    done.recv_timeout(TIMEOUT) != Err(RecvTimeoutError::Timeout)
}

pub fn begin(
    destination: Destination,
    header: Header,
    first_request: RequestId,
) -> Result<(), Error> {
    let is_tight = header.settings.buffer < SMALL_BUFFER || header.settings.rotate.is_some();
    let done = post(move |writer| {
        writer.poll = if is_tight { QUICK_POLL } else { POLL };
        writer.trace.insert(Trace::new(destination, header, first_request)).introduce(&writer.names)
    });
    if in_time(&done) {
        return Ok(());
    }
    post(Writer::close);
    Err(Error::new("beginning the trace", "a writer that is stuck: is a disk or a client stalled?"))
}

/// Has `source` asked for a record whenever the process is sampled: once a second, and at both
/// ends of each file.
pub fn add_source(source: impl FnMut() -> Option<Record> + Send + 'static) {
    post(|writer| {
        if let Some(trace) = &mut writer.trace {
            trace.sources.push(Box::new(source));
        }
        Ok(())
    });
}

/// The trace's figures of the process run from here. A JVM that is starting is not held up for it.
pub fn mark_start(waits: bool) {
    post(|writer| writer.with_trace(|trace, names| trace.start(names)));
    if waits {
        in_time(&post(|writer| writer.with_trace(|trace, _| trace.files.replace_old())));
    }
}

/// For `overwrite`.
pub fn note_program_runs() {
    post(|writer| writer.with_trace(|trace, _| trace.files.note_program_runs()));
}

pub fn let_requests_finish() {
    in_time(&post(|writer| {
        let began = Instant::now();
        let is_busy = |writer: &Writer| {
            writer.trace.as_ref().is_some_and(|trace| writer.blocks.are_in_use(trace.first_request))
        };
        while writer.drain().map(|()| is_busy(writer))? && began.elapsed() < FINISH {
            std::thread::sleep(QUICK_POLL / 4);
        }
        Ok(())
    }));
}

pub fn close() {
    if !in_time(&post(Writer::close)) {
        failure::say("the end of the trace has not been written in time, and may be lost");
    }
}

#[derive(Default)]
struct Writer {
    trace: Option<Trace>,
    poll: Duration,
    names: Names,
    blocks: Blocks,
    pace: sampling::Pace,
}

impl Writer {
    fn run(&mut self, inbox: &Receiver<(Job, Sender<()>)>) {
        let [mut polled, mut pruned] = [Instant::now(); 2];
        let mut cpu = clock::cpu::of_this_thread();
        loop {
            // A writer that has fallen behind does not rest.
            let pause = if self.trace.is_some() { self.poll } else { IDLE_POLL };
            outbox::set_alarm();
            let rest = |_| {
                std::thread::park_timeout(pause.saturating_sub(polled.elapsed()));
                inbox.try_recv()
            };
            let (job, _done) = inbox.try_recv().or_else(rest).ok().unzip();
            let now = Instant::now();
            let before = std::mem::replace(&mut cpu, clock::cpu::of_this_thread());
            costs::enter_round(cpu.since(before));
            self.pace.adjust(Request::started_so_far(), now - std::mem::replace(&mut polled, now));
            if now - pruned >= Duration::from_secs(1) {
                pruned = now;
                self.blocks.prune();
            }
            if let Err(error) =
                self.drain().and_then(|()| job.unwrap_or_else(|| Box::new(Self::tick))(self))
            {
                let trace = self.trace.take();
                let path = trace.as_ref().and_then(|trace| trace.files.path());
                let place = path
                    .map_or("the client's connection".into(), |path| path.display().to_string());
                let rest = match error.kind() {
                    io::ErrorKind::NotFound => "`tracecast start` begins another trace",
                    _ => "the trace is readable up to here",
                };
                failure::stop(format_args!("{place} cannot be written: {error}; {rest}"));
            }
        }
    }

    fn with_trace(
        &mut self,
        work: impl FnOnce(&mut Trace, &Names) -> io::Result<()>,
    ) -> io::Result<()> {
        self.trace.as_mut().map_or(Ok(()), |trace| work(trace, &self.names))
    }

    fn tick(&mut self) -> io::Result<()> {
        failure::panic_if_injected("writer");
        self.trace.as_mut().map_or(Ok(()), |trace| trace.tick(&self.names, &self.blocks))
    }

    /// Takes what is waiting now. What comes meanwhile must not keep the writer from its other work.
    fn drain(&mut self) -> io::Result<()> {
        for message in (0..outbox::waiting()).map_while(|_| outbox::take()) {
            match message {
                Message::Fragment(fragment) => {
                    self.with_trace(|trace, _| trace.fragment(fragment))?
                }
                Message::End(end, http, _reservation) => {
                    self.with_trace(|trace, _| trace.end(end, http.as_deref()))?;
                }
                Message::Record(record, _reservation) => {
                    self.names.remember(&record);
                    self.with_trace(|trace, _| trace.record(&record))?;
                }
                Message::Samples(batch, _reservation) => {
                    self.with_trace(|trace, _| trace.files.samples(&batch))?;
                }
                Message::Watch(block, _reservation) => self.blocks.watch(block),
            }
        }
        failure::take_warnings()
            .try_for_each(|warning| self.with_trace(|trace, _| trace.record(&warning.into())))
    }

    fn close(&mut self) -> io::Result<()> {
        let Some(trace) = &mut self.trace else { return Ok(()) };
        let running = trace.write_running(&self.blocks)?;
        // Threads are still at work. One that has finished since the look must come before its end.
        self.drain()?;
        for request in running.iter().filter_map(|request| request.upgrade()) {
            if let Some(name) = request.end_if_answered() {
                self.with_trace(|trace, _| trace.unfinished(request.id, name))?;
            }
        }
        self.with_trace(|trace, _| trace.last_sample())?;
        self.drain()?;
        self.with_trace(Trace::close)?;
        self.trace = None;
        Ok(())
    }
}
