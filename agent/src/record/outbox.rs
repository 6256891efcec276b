//! The queue to the writer. It takes no lock, and holds at most the `buffer` setting.
//!
//! When it is full, requests are dropped and counted. Names are never dropped, because every
//! later event may need them; their own tables bound them.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{OnceLock, Weak};
use std::thread::Thread;

use crossbeam_queue::SegQueue;
use smallvec::SmallVec;
use tracecast_trace::{Events, FragmentHeader, Record, RequestEnd};

use super::HttpName;
use super::log::{Block, Position};
use super::stack_table::SampleBatch;
use crate::failure;

pub enum Message {
    Fragment(OwnedFragment),
    /// An HTTP request has yet to be given its name.
    End(RequestEnd, Option<Box<HttpName>>, Reservation),
    Samples(SampleBatch, Reservation),
    Record(Box<Record>, Option<Reservation>),
    /// A block to look into now and then, for requests that are still running.
    Watch(Weak<Block>, Reservation),
}

#[repr(align(128))]
struct Outbox {
    queue: SegQueue<Message>,
    used: AtomicUsize,
    limit: AtomicUsize,
    /// The writer is woken when `used` reaches this.
    alarm: AtomicUsize,
    dropped_requests: AtomicU64,
    files: AtomicU64,
}

static OUTBOX: Outbox = Outbox {
    queue: SegQueue::new(),
    used: AtomicUsize::new(0),
    limit: AtomicUsize::new(0),
    alarm: AtomicUsize::new(usize::MAX),
    dropped_requests: AtomicU64::new(0),
    files: AtomicU64::new(0),
};

static WRITER: OnceLock<Thread> = OnceLock::new();

/// A part of the buffer, given back when this is dropped.
pub struct Reservation(usize);

impl Reservation {
    fn forced(bytes: usize) -> Self {
        let bytes = bytes + size_of::<Message>();
        let used = OUTBOX.used.fetch_add(bytes, Relaxed) + bytes;
        if used >= OUTBOX.alarm.load(Relaxed) && OUTBOX.alarm.swap(usize::MAX, Relaxed) <= used {
            wake_writer();
        }
        Self(bytes)
    }

    fn within(limit: usize, bytes: usize) -> Option<Self> {
        (OUTBOX.used.load(Relaxed) + bytes + size_of::<Message>() <= limit)
            .then(|| Self::forced(bytes))
    }

    fn new(bytes: usize) -> Option<Self> {
        Self::within(OUTBOX.limit.load(Relaxed), bytes)
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        OUTBOX.used.fetch_sub(self.0, Relaxed);
    }
}

/// A copy of a thread's events.
pub struct OwnedFragment {
    pub header: FragmentHeader,
    pub position: Position,
    /// Most segments have only a few events, and then need no allocation.
    bytes: SmallVec<[u8; 32]>,
    ops: usize,
    _reservation: Reservation,
}

impl OwnedFragment {
    /// `None` if the buffer is full.
    pub fn copy(header: FragmentHeader, position: Position, events: Events<'_>) -> Option<Self> {
        let reservation = Reservation::new(events.ops.len() + events.values.len())?;
        let mut bytes = SmallVec::with_capacity(events.ops.len() + events.values.len());
        bytes.extend_from_slice(events.ops);
        bytes.extend_from_slice(events.values);
        Some(Self { header, position, bytes, ops: events.ops.len(), _reservation: reservation })
    }

    pub fn events(&self) -> Events<'_> {
        let (ops, values) = self.bytes.split_at(self.ops);
        Events { ops, values }
    }
}

pub fn set_limit(bytes: usize) {
    OUTBOX.limit.store(bytes, Relaxed);
}

/// For the writer, before it parks: it is woken once if the buffer fills by another sixteenth.
pub fn set_alarm() {
    /// Waking it costs a request a system call, which must be rare however small the buffer.
    const LOWEST: usize = 256 << 10;
    WRITER.get_or_init(std::thread::current);
    let (used, limit) = (OUTBOX.used.load(Relaxed), OUTBOX.limit.load(Relaxed));
    // The threads' logs may hold half of it. Well above that, the writer has fallen behind.
    let alarm = (used + limit / 16).min(limit / 8 * 5);
    OUTBOX.alarm.store(alarm.max(LOWEST), Relaxed);
}

#[cold]
pub fn wake_writer() {
    WRITER.get().into_iter().for_each(Thread::unpark);
}

/// Changes with each new file, which has to be told again of the threads that it meets.
pub fn file_number() -> u64 {
    OUTBOX.files.load(Relaxed)
}

pub fn count_file() {
    OUTBOX.files.fetch_add(1, Relaxed);
}

pub fn take() -> Option<Message> {
    OUTBOX.queue.pop()
}

pub fn waiting() -> usize {
    OUTBOX.queue.len()
}

/// Threads keep their logs between requests, so those get only half of the buffer.
pub fn reserve_for_log(bytes: usize) -> Option<Reservation> {
    Reservation::within(OUTBOX.limit.load(Relaxed) / 2, bytes)
}

pub fn fragment(fragment: OwnedFragment) {
    OUTBOX.queue.push(Message::Fragment(fragment));
}

/// Only a request that got a fragment through sends an end, which bounds how many can wait.
pub fn end(end: RequestEnd, http: Option<Box<HttpName>>) {
    let bytes = http.as_ref().map_or(0, |http| size_of::<HttpName>() + http.path.len());
    OUTBOX.queue.push(Message::End(end, http, Reservation::forced(bytes)));
}

pub fn record(record: impl Into<Record>) {
    OUTBOX.queue.push(Message::Record(Box::new(record.into()), None));
}

/// For records that keep coming, and that nothing else depends on.
pub fn record_if_room(record: impl Into<Record>) {
    if let Some(reservation) = Reservation::new(size_of::<Record>()) {
        OUTBOX.queue.push(Message::Record(Box::new(record.into()), Some(reservation)));
    }
}

/// For a record that others depend on, with `bytes` behind it. Its sender minds [`is_full`].
pub fn large_record(record: impl Into<Record>, bytes: usize) {
    let reservation = Reservation::forced(size_of::<Record>() + bytes);
    OUTBOX.queue.push(Message::Record(Box::new(record.into()), Some(reservation)));
}

/// Its sender minds [`is_full`].
pub fn samples(batch: SampleBatch) {
    let reservation = Reservation::forced(size_of_val(&*batch.samples));
    OUTBOX.queue.push(Message::Samples(batch, reservation));
}

pub fn is_full() -> bool {
    OUTBOX.used.load(Relaxed) >= OUTBOX.limit.load(Relaxed)
}

pub fn watch(block: Weak<Block>) {
    if let Some(reservation) = Reservation::new(size_of::<Block>()) {
        OUTBOX.queue.push(Message::Watch(block, reservation));
    }
}

pub fn count_dropped_request() {
    OUTBOX.dropped_requests.fetch_add(1, Relaxed);
    failure::warn_once(
        "events come faster than they can be written, so requests are being dropped and \
         counted: raise `buffer`, or trace fewer methods with `exclude`",
    );
}

pub fn dropped_requests() -> u64 {
    OUTBOX.dropped_requests.load(Relaxed)
}
