//! Pools and locks at run time, and the search for deadlock among them.

use std::collections::VecDeque;

use super::job::JobId;

/// One copy of a pool or lock.
pub(super) struct Permits {
    /// Its pool's place in the model.
    pub pool: usize,
    size: u32,
    most_waiting: usize,
    held: u32,
    waiting: VecDeque<JobId>,
    /// For each permit whose holder waits for another: the copy that it waits for, with a count.
    holders_wait_for: Vec<(usize, u32)>,
    /// The sum of those counts.
    blocked: u32,
    updated: f64,
    pub totals: PermitTotals,
}

/// Counts, and integrals over time, since measuring began.
#[derive(Clone, Copy, Default)]
pub(crate) struct PermitTotals {
    pub held: f64,
    /// The part of `held` in which the holder waited for another permit.
    pub blocked: f64,
    pub queued: f64,
    pub requests: u64,
    pub waited: u64,
    pub rejected: u64,
}

pub(super) enum Answer {
    Granted,
    Queued,
    Rejected,
}

impl Permits {
    pub fn new(pool: usize, size: u32, queue: Option<u32>) -> Permits {
        Permits {
            pool,
            size,
            most_waiting: queue.map_or(usize::MAX, |most| most as usize),
            held: 0,
            waiting: VecDeque::new(),
            holders_wait_for: Vec::new(),
            blocked: 0,
            updated: 0.0,
            totals: PermitTotals::default(),
        }
    }

    pub fn advance(&mut self, now: f64) {
        let elapsed = now - std::mem::replace(&mut self.updated, now);
        self.totals.held += elapsed * f64::from(self.held);
        self.totals.blocked += elapsed * f64::from(self.blocked);
        self.totals.queued += elapsed * self.waiting.len() as f64;
    }

    pub fn acquire(&mut self, now: f64, job: JobId) -> Answer {
        self.advance(now);
        if self.held == self.size && self.waiting.len() >= self.most_waiting {
            self.totals.rejected += 1;
            return Answer::Rejected;
        }
        self.totals.requests += 1;
        if self.held < self.size {
            self.held += 1;
            return Answer::Granted;
        }
        self.totals.waited += 1;
        self.waiting.push_back(job);
        Answer::Queued
    }

    pub fn has_waiters(&self) -> bool {
        !self.waiting.is_empty()
    }

    /// Gives a permit back, and returns the waiter that now has it.
    pub fn release(&mut self, now: f64) -> Option<JobId> {
        self.advance(now);
        let next = self.waiting.pop_front();
        self.held -= u32::from(next.is_none());
        next
    }

    /// Notes that the holder of one permit starts (+1) or stops (-1) waiting for `other`.
    pub fn holder_waits(&mut self, now: f64, other: usize, change: i32) {
        self.advance(now);
        self.blocked = self.blocked.wrapping_add_signed(change);
        match self.holders_wait_for.iter_mut().find(|(copy, _)| *copy == other) {
            Some((_, count)) => *count = count.wrapping_add_signed(change),
            None => self.holders_wait_for.push((other, 1)),
        }
    }
}

/// The copies that can never again give out a permit, if `start` is one of them.
///
/// A cycle of waits is not enough, since a pool's other holders may yet return theirs. A copy is
/// stuck only if all of its permits are with waiters, and the same goes for every copy that they
/// wait for, and so on. This also finds a deadlock that leaves the rest of the system running.
pub(super) fn deadlock(copies: &[Permits], start: usize) -> Option<Vec<usize>> {
    let all_blocked = |copy: usize| copies[copy].blocked == copies[copy].size;
    let mut stuck = all_blocked(start).then(|| vec![start])?;
    let mut next = 0;
    while let Some(&copy) = stuck.get(next) {
        for &(other, count) in &copies[copy].holders_wait_for {
            if count > 0 && !stuck.contains(&other) {
                stuck.push(all_blocked(other).then_some(other)?);
            }
        }
        next += 1;
    }
    Some(stuck)
}
