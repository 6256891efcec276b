//! Java-side logging: Java code writes a thread's untimed events into its log, with no native call.
//!
//! With `timing=sampled` a probe reads no clock, so the JNI transition would be nearly all of its
//! cost. Between two native probes the recorder therefore shares its log with the probe class, on
//! the terms in a row of this table. Java code commits an event with one store, of the log's
//! lengths, so an error thrown in mid-probe leaves nothing half done. The depth needs no store of
//! its own: an entry adds three bytes of ops and a return one, and each adds one byte of values.

use std::mem::offset_of;
use std::sync::LazyLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};

use tracecast_trace::{MAX_DEPTH, ThreadId, Ticks, encoding};

use super::log::SharedLog;
use crate::clock::ticker;

const ROWS: usize = 1024;
/// No reading of the ticker.
const CLOSED: u64 = u64::MAX;

const _: () = assert!(encoding::ENTER_BYTES == 3 && encoding::RETURN == 0);

/// The probe class knows this layout. Only a row's holder reads more of it than the first word.
#[derive(Default)]
#[repr(C, align(64))]
struct Row {
    /// A thread's id, or 0.
    holder: AtomicU64,
    /// The terms hold while the ticker reads this.
    tick: AtomicU64,
    lengths_address: AtomicU64,
    ops_address: AtomicU64,
    values_address: AtomicU64,
    longest_ops: AtomicU64,
    /// The depth, less [`rise`] of the lengths.
    base: AtomicU64,
}

const _: () = assert!(
    size_of::<Row>() == 64
        && offset_of!(Row, tick) == 8
        && offset_of!(Row, lengths_address) == 16
        && offset_of!(Row, ops_address) == 24
        && offset_of!(Row, values_address) == 32
        && offset_of!(Row, longest_ops) == 40
        && offset_of!(Row, base) == 48,
    "TracecastProbe.java has these numbers too"
);

static TABLE: LazyLock<Box<[Row]>> = LazyLock::new(|| (0..ROWS).map(|_| Row::default()).collect());
static IS_ENABLED: AtomicBool = AtomicBool::new(false);

/// The table's address, the mask of its rows, the ticker's address, and the deepest call.
pub fn layout() -> [u64; 4] {
    [TABLE.as_ptr() as u64, ROWS as u64 - 1, ticker::address(), MAX_DEPTH.into()]
}

/// Whether ordinary methods have the probes that log on the Java side.
pub fn enable(is_enabled: bool) {
    IS_ENABLED.store(is_enabled && cfg!(target_endian = "little"), Relaxed);
}

pub fn is_enabled() -> bool {
    IS_ENABLED.load(Relaxed)
}

/// Entries less returns, if the lengths were all of untimed events.
fn rise(lengths: u64) -> u32 {
    (lengths as u32).wrapping_sub(2 * (lengths >> 32) as u32)
}

/// A thread's hold on its row. It lasts while the terms come and go, since a probe that the JVM
/// interrupts to call the agent must find its own row when it goes on.
pub struct JavaLogRow(&'static Row);

impl JavaLogRow {
    /// `None` while another thread with the same row is in a request. This one then uses JNI.
    pub fn take(thread: ThreadId) -> Option<Self> {
        let row = &TABLE[thread.0 as usize % ROWS];
        row.holder.compare_exchange(0, thread.0, Acquire, Relaxed).ok()?;
        row.tick.store(CLOSED, Relaxed);
        Some(Self(row))
    }

    pub fn open(&self, shared: &SharedLog, depth: u32, tick: Ticks) {
        let row = self.0;
        row.lengths_address.store(shared.lengths_address, Relaxed);
        row.ops_address.store(shared.ops_address, Relaxed);
        row.values_address.store(shared.values_address, Relaxed);
        row.longest_ops.store(shared.longest_ops, Relaxed);
        row.base.store(depth.wrapping_sub(rise(shared.lengths)).into(), Relaxed);
        row.tick.store(tick.0, Relaxed);
    }

    /// Gives the depth at which the log has these lengths.
    pub fn close(&self, lengths: u64) -> u32 {
        self.0.tick.store(CLOSED, Relaxed);
        (self.0.base.load(Relaxed) as u32).wrapping_add(rise(lengths))
    }
}

impl Drop for JavaLogRow {
    fn drop(&mut self) {
        self.0.holder.store(0, Release);
    }
}
