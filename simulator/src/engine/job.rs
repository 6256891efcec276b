//! Requests in flight.

use std::ops::{Index, IndexMut};

use super::random::Stream;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct JobId(pub u32);

/// A node at which the request has no instance yet.
pub(super) const UNPLACED: u16 = u16::MAX;

/// The class of a run of a periodic transaction.
pub(super) const PERIODIC: u8 = u8::MAX;

/// One request, as a thread of the compiled program. It fills one cache line: with thousands in
/// flight, fetching it is much of what a visit costs.
#[repr(align(64))]
pub(super) struct Job {
    pub random: Stream,
    pub arrived: f64,
    /// When it began its present wait.
    pub since: f64,
    /// The next operation.
    pub next: u32,
    /// The rounds left of the innermost loop, or 0.
    pub rounds: u32,
    /// The account that its present wait is charged to.
    pub account: u16,
    pub transaction: u16,
    /// The height of its stack.
    pub depth: u16,
    pub class: u8,
    pub is_open: bool,
}

const _: () = assert!(size_of::<Job>() == 64);

/// A permit that a request holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Held {
    /// Which copy of which pool.
    pub copy: usize,
    /// It re-entered a lock, and so took no permit.
    pub is_reentry: bool,
}

/// A job's place among the branches of a request.
#[derive(Clone, Copy, Default)]
pub(super) struct Family {
    /// The job that started it as a branch.
    pub parent: Option<JobId>,
    /// Its own branches that have not ended.
    pub branches: u32,
    pub is_rejected: bool,
}

/// All requests in flight. Slots are reused, so a warm run allocates nothing.
#[derive(Default)]
pub(super) struct Jobs {
    jobs: Vec<Job>,
    free: Vec<JobId>,
    /// For each job: return addresses, and the rounds left of its outer loops.
    stacks: Vec<Vec<u32>>,
    held: Vec<Vec<Held>>,
    families: Vec<Family>,
    /// A row for each job: the time in each account.
    spent: Vec<f64>,
    accounts: usize,
    /// A row for each job: its instance of each node.
    instances: Vec<u16>,
    nodes: usize,
}

impl Jobs {
    pub fn new(accounts: usize, nodes: usize) -> Jobs {
        Jobs { accounts, nodes, ..Jobs::default() }
    }

    #[inline]
    pub fn add(&mut self, job: Job) -> JobId {
        let Some(id) = self.free.pop() else {
            self.jobs.push(job);
            self.stacks.push(Vec::new());
            self.held.push(Vec::new());
            self.families.push(Family::default());
            self.spent.resize(self.jobs.len() * self.accounts, 0.0);
            self.instances.resize(self.jobs.len() * self.nodes, UNPLACED);
            return JobId(self.jobs.len() as u32 - 1);
        };
        self[id] = job;
        *self.family(id) = Family::default();
        self.spent(id).fill(0.0);
        self.instances(id).fill(UNPLACED);
        id
    }

    pub fn push(&mut self, id: JobId, value: u32) {
        let stack = &mut self.stacks[id.0 as usize];
        // A rejected request may have left its stack behind.
        stack.truncate(usize::from(self.jobs[id.0 as usize].depth));
        stack.push(value);
        self[id].depth += 1;
    }

    pub fn pop(&mut self, id: JobId) -> Option<u32> {
        self[id].depth = self[id].depth.checked_sub(1)?;
        self.stacks[id.0 as usize].pop()
    }

    pub fn held(&mut self, id: JobId) -> &mut Vec<Held> {
        &mut self.held[id.0 as usize]
    }

    pub fn family(&mut self, id: JobId) -> &mut Family {
        &mut self.families[id.0 as usize]
    }

    pub fn in_flight(&self) -> usize {
        self.jobs.len() - self.free.len()
    }

    /// The job must hold no permit.
    pub fn remove(&mut self, id: JobId) {
        self.free.push(id);
    }

    pub fn spent(&mut self, id: JobId) -> &mut [f64] {
        &mut self.spent[id.0 as usize * self.accounts..][..self.accounts]
    }

    pub fn instances(&mut self, id: JobId) -> &mut [u16] {
        &mut self.instances[id.0 as usize * self.nodes..][..self.nodes]
    }
}

impl Index<JobId> for Jobs {
    type Output = Job;

    fn index(&self, id: JobId) -> &Job {
        &self.jobs[id.0 as usize]
    }
}

impl IndexMut<JobId> for Jobs {
    fn index_mut(&mut self, id: JobId) -> &mut Job {
        &mut self.jobs[id.0 as usize]
    }
}
