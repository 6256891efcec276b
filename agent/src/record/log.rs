//! A thread's buffer of encoded events.
//!
//! Its owner appends with no lock, while the writer may copy what is there so far: a request that
//! runs for long, or blocks for good, still has to reach the file. The owner publishes its length
//! after each event, and bytes below that length change only when the block is emptied. Emptying
//! and copying both need the label's lock, and neither waits for it. An owner that finds the writer
//! there leaves it the block and takes a new one.

#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};

use tracecast_trace::{Event, Events, FragmentHeader, MethodId, Ticks, encoding};

use super::Request;
use super::log_memory::{self as memory, AtomicU64, Mutex};
use super::outbox::{self, Reservation};
use crate::clock::cpu::ThreadClock;

/// Bytes for each of the two streams. A server may have a hundred thousand requests parked on
/// virtual threads, so a block starts small, and grows only for a thread that fills it.
const SMALLEST: usize = 256;
const LARGEST: usize = 32 << 10;
/// Always free, so that an event can be written before there is a look at the room.
const RESERVE: usize = encoding::MAX_VALUE_BYTES;

const FULL: u64 = 1 << 63 | 1 << 31;

/// How far into a segment's two streams something lies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub ops: u64,
    pub values: u64,
}

impl Position {
    pub fn after(self, events: Events<'_>) -> Self {
        Self {
            ops: self.ops + events.ops.len() as u64,
            values: self.values + events.values.len() as u64,
        }
    }
}

/// Whose events a block holds.
#[derive(Clone)]
pub struct Label {
    pub header: FragmentHeader,
    pub position: Position,
    /// The thread's CPU clock, and its reading at the segment's start.
    pub cpu: Option<(ThreadClock, Ticks)>,
    pub request: Weak<Request>,
}

pub struct Block {
    /// The ops in the first half, the values in the second.
    bytes: Box<[UnsafeCell<u8>]>,
    /// The length of the ops in the low half, that of the values in the high half.
    published: AtomicU64,
    label: Mutex<Option<Label>>,
    _reservation: Option<Reservation>,
}

// SAFETY: the one `Log` that owns a block writes only above the published lengths, and others read
// only below them, under the lock without which those lengths never shrink.
unsafe impl Sync for Block {}

impl Block {
    fn half(&self) -> usize {
        self.bytes.len() / 2
    }

    /// # Safety
    /// The caller is the block's owner, or holds the label's lock while it uses the result.
    unsafe fn events(&self) -> Events<'_> {
        let published = self.published.load(Ordering::Acquire);
        let start = UnsafeCell::raw_get(self.bytes.as_ptr());
        // SAFETY: published lengths lie within their halves, and nothing writes below them.
        unsafe {
            Events {
                ops: memory::read(start, published as u32 as usize),
                values: memory::read(start.add(self.half()), (published >> 32) as usize),
            }
        }
    }

    /// Lets another thread see the events so far, unless there is no segment or the owner is busy.
    pub fn look<T>(&self, look: impl FnOnce(&Label, Events<'_>) -> T) -> Option<T> {
        let label = self.label.try_lock()?;
        // SAFETY: the lock is held until `look` has returned.
        Some(look(label.as_ref()?, unsafe { self.events() }))
    }
}

/// What other code on the owner's thread needs to append events of one value byte each.
pub struct SharedLog {
    pub lengths: u64,
    pub lengths_address: u64,
    pub ops_address: u64,
    pub values_address: u64,
    /// There is room in both streams while the ops are no longer than this.
    pub longest_ops: u64,
}

pub struct Log {
    start: *mut u8,
    half: usize,
    /// As [`Block::published`].
    lengths: u64,
    /// Added to `lengths`, it sets a bit of [`FULL`] if either stream is out of room.
    headroom: u64,
    block: Arc<Block>,
}

// SAFETY: the pointer is into the block, which the log keeps alive and alone writes to.
unsafe impl Send for Log {}

/// The most bytes in a stream after which a quick event still fits.
fn longest(half: usize) -> usize {
    half - RESERVE - 4
}

fn headroom(half: usize) -> u64 {
    FULL - (longest(half) as u64 + 1) * (1 << 32 | 1)
}

impl Log {
    pub fn new() -> Self {
        Self::with_size(SMALLEST, None, None)
    }

    fn with_size(half: usize, label: Option<Label>, reservation: Option<Reservation>) -> Self {
        let block = Arc::new(Block {
            bytes: (0..2 * half).map(|_| UnsafeCell::new(0)).collect(),
            published: AtomicU64::new(0),
            label: Mutex::new(label),
            _reservation: reservation,
        });
        outbox::watch(Arc::downgrade(&block));
        let start = UnsafeCell::raw_get(block.bytes.as_ptr());
        Self { start, half, lengths: 0, headroom: headroom(half), block }
    }

    /// Until [`Self::take_back`] the log has no room, and must not be used.
    pub fn share_with_java(&mut self) -> Option<SharedLog> {
        self.has_room().then(|| {
            self.headroom = FULL;
            let (ops, values) = self.ends();
            SharedLog {
                lengths: self.lengths,
                lengths_address: self.block.published.as_ptr() as u64,
                ops_address: self.start as u64,
                values_address: self.start.wrapping_add(self.half) as u64,
                longest_ops: (longest(self.half) - values.saturating_sub(ops)) as u64,
            }
        })
    }

    /// If it was shared with Java code: its lengths, and whether they have changed.
    pub fn take_back(&mut self) -> Option<(u64, bool)> {
        (self.headroom == FULL).then(|| {
            self.headroom = headroom(self.half);
            let lengths = self.block.published.load(Ordering::Relaxed);
            (lengths, std::mem::replace(&mut self.lengths, lengths) != lengths)
        })
    }

    #[inline(always)]
    fn ends(&self) -> (usize, usize) {
        (self.lengths as u32 as usize, (self.lengths >> 32) as usize)
    }

    #[inline(always)]
    fn publish(&mut self, ops: usize, values: usize) {
        self.lengths += ops as u64 | (values as u64) << 32;
        self.block.published.store(self.lengths, Ordering::Release);
    }

    /// Whether a quick event fits and still leaves the reserve.
    #[inline(always)]
    pub fn has_room(&self) -> bool {
        (self.lengths + self.headroom) & FULL == 0
    }

    /// Appends a call's entry, or with `None` its return, after the gap that `time` gives. Does
    /// nothing if there is no room or no such gap.
    #[inline(always)]
    pub fn append_quickly(
        &mut self,
        entry: Option<MethodId>,
        time: impl FnOnce() -> Option<Ticks>,
    ) -> bool {
        let Some(gap) = self.has_room().then(time).flatten() else { return false };
        let (op, op_bytes) = match entry {
            Some(method) => (encoding::enter(method), encoding::ENTER_BYTES),
            None => (encoding::RETURN.into(), 1),
        };
        let (value, value_bytes) = encoding::short_interval(gap.0);
        let (ops, values) = self.ends();
        let (op_at, value_at) =
            (self.start.wrapping_add(ops), self.start.wrapping_add(self.half + values));
        self.lengths += op_bytes as u64 | (value_bytes as u64) << 32;
        let (lengths, published) = (self.lengths, &self.block.published);
        // SAFETY: there is room for four bytes in each half, and they are not yet published.
        unsafe {
            memory::write(op_at, &u32::to_le_bytes(op));
            memory::write(value_at, &u16::to_le_bytes(value));
        }
        published.store(lengths, Ordering::Release);
        true
    }

    /// The caller makes room afterwards, whenever [`Self::has_room`] says no.
    pub fn append(&mut self, event: &Event) {
        let (ops, values) = self.ends();
        let (mut op_room, mut value_room) = (ops..self.half, self.half + values..2 * self.half);
        let put = |room: &mut std::ops::Range<usize>, byte| {
            let at = room.next().expect("the reserve holds any one event");
            // SAFETY: the range lies in the block, above what is published.
            unsafe { memory::write(self.start.add(at), &[byte]) }
        };
        encoding::event(event, |byte| put(&mut op_room, byte), |byte| put(&mut value_room, byte));
        self.publish(op_room.start - ops, value_room.start - self.half - values);
    }

    pub fn events(&self) -> Events<'_> {
        // SAFETY: this is the owner, and it cannot append or empty while it is borrowed.
        unsafe { self.block.events() }
    }

    /// Empties the log, for the events that `label` describes.
    pub fn restart(&mut self, label: Option<Label>) {
        if let Some(mut current) = self.block.label.try_lock() {
            self.block.published.store(0, Ordering::Release);
            (*current, self.lengths) = (label, 0);
            return;
        }
        *self = Self::with_size(SMALLEST, label, None);
    }

    /// Moves to a larger block, if there is such a size and the memory for it.
    pub fn grow(&mut self, label: impl FnOnce() -> Option<Label>) -> bool {
        let half = (self.half * 4).min(LARGEST);
        let reservation = (half > self.half).then(|| outbox::reserve_for_log(2 * half)).flatten();
        if reservation.is_none() {
            return false;
        }
        let mut larger = Self::with_size(half, label(), reservation);
        let Events { ops, values } = self.events();
        // SAFETY: each stream fitted the smaller half, and nothing of the new block is published.
        unsafe {
            memory::write(larger.start, ops);
            memory::write(larger.start.add(half), values);
        }
        larger.publish(ops.len(), values.len());
        *self = larger;
        true
    }
}
