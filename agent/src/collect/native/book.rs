//! What a platform thread knows of its own transitions: which are open, and whom it has met.
//!
//! A native frame pins a virtual thread to its carrier, so transitions always nest on the carrier,
//! and no book has to move.

use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use tracecast_trace::{MethodId, Place, Ticks};

use super::signature::Signature;
use super::totals::{AccountId, By, ThreadTotals};
use crate::clock::cpu::ThreadClock;
use crate::record::{CallDepth, StackMark};

/// A thread looks up the caller of this many calls of a method, and then of as many again each time
/// that the count has about tripled.
const SAMPLES: u64 = 128;
/// Bounds the memory that unloaded classes' methods take.
const MOST_KNOWN: usize = 4096;

/// An open transition.
#[derive(Clone, Copy)]
pub struct Frame {
    pub account: AccountId,
    /// `None` for an upcall.
    pub native: Option<MethodId>,
    /// Its call in the request's tree, if it has one.
    pub depth: CallDepth,
    /// Of a wrapper, whose exit a stack overflow can take.
    pub stack: Option<StackMark>,
}

/// A Java method that calls native code, or is called by it.
#[derive(Clone, Copy)]
pub struct Known {
    pub id: MethodId,
    pub signature: Signature,
    /// Whether its calls reach the tree by a probe or a stub of its own.
    pub records_itself: bool,
}

struct Sampling {
    account: AccountId,
    calls: u64,
    next_sample: u64,
}

pub struct Book {
    /// Its thread takes the lock at each transition, and the sampler once a second.
    pub totals: Arc<Mutex<ThreadTotals>>,
    pub frames: Vec<Frame>,
    /// Whether it is known what lies below the thread's first upcall.
    pub knows_base: bool,
    accounts: FxHashMap<Place, AccountId>,
    natives: FxHashMap<MethodId, Sampling>,
    /// By the JVM's numbers. Probes change with the session, so this lasts for one `period`.
    known: FxHashMap<usize, Known>,
    period: u32,
    random: u64,
}

impl Book {
    pub fn new() -> Option<Self> {
        let totals = Arc::new(Mutex::new(ThreadTotals::new(ThreadClock::current()?)));
        let (frames, accounts, natives, known) = Default::default();
        let random = Arc::as_ptr(&totals).addr() as u64;
        Some(Self {
            totals,
            frames,
            knows_base: false,
            accounts,
            natives,
            known,
            period: 0,
            random,
        })
    }

    #[inline]
    pub fn turn_to(&mut self, period: u32) {
        if std::mem::replace(&mut self.period, period) != period {
            self.known.clear();
            self.natives.clear();
        }
    }

    #[inline]
    pub fn cross(&self, to: AccountId, by: By) -> Ticks {
        self.totals.lock().cross(to, by)
    }

    #[inline]
    pub fn innermost(&self) -> AccountId {
        self.frames.last().map_or(AccountId::BASE, |frame| frame.account)
    }

    pub fn account(&mut self, place: Place) -> AccountId {
        *self.accounts.entry(place).or_insert_with(|| self.totals.lock().open(place))
    }

    /// Counts a call, and gives the account of the method's last caller unless a sample is due.
    #[inline]
    pub fn usual_account(&mut self, method: MethodId) -> Option<AccountId> {
        let sampling = self.natives.get_mut(&method)?;
        sampling.calls += 1;
        (sampling.calls < sampling.next_sample).then_some(sampling.account)
    }

    /// The next sample comes after a random number of calls, so that no rhythm lines up with them.
    pub fn sample(&mut self, method: MethodId, caller: Option<MethodId>) -> AccountId {
        let account = self.account(Place::Native { method, caller });
        // Knuth's linear congruential generator, whose upper half is the good one.
        self.random = self.random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let sampling =
            self.natives.entry(method).or_insert(Sampling { account, calls: 1, next_sample: 0 });
        let skipped = (self.random >> 32) % (2 * (sampling.calls / SAMPLES) + 1);
        (sampling.account, sampling.next_sample) = (account, sampling.calls + skipped + 1);
        account
    }

    #[inline]
    pub fn known(&self, number: usize) -> Option<Known> {
        self.known.get(&number).copied()
    }

    pub fn learn(&mut self, number: usize, method: Known) {
        if self.known.len() == MOST_KNOWN {
            self.known.clear();
        }
        self.known.insert(number, method);
    }
}
