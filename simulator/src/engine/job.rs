//! Requests in flight.

use std::ops::{Index, IndexMut};

use super::random::Stream;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct JobId(pub u32);

/// A node at which the request has no instance yet.
pub(super) const UNPLACED: u16 = u16::MAX;

/// One request, as a thread of the compiled program.
pub(super) struct Job {
    pub random: Stream,
    pub arrived: f64,
    /// When it began its present wait.
    pub since: f64,
    /// The next operation.
    pub next: u32,
    /// The account that its present wait is charged to.
    pub account: u32,
    pub transaction: u32,
    pub class: u16,
    pub is_open: bool,
    /// The rounds left of the innermost loop, or 0. Outer loops' are saved on `stack`.
    pub rounds: u32,
    /// Saved rounds and return addresses.
    pub stack: Vec<u32>,
    /// The copies of pools of which it holds a token, and whether that was a lock's re-entry.
    pub held: Vec<(usize, bool)>,
}

/// All requests in flight. Slots are reused, so a warm run allocates nothing.
pub(super) struct Jobs {
    jobs: Vec<Job>,
    free: Vec<JobId>,
    /// A row for each job: the time in each account.
    spent: Vec<f64>,
    accounts: usize,
    /// A row for each job: its instance of each node.
    instances: Vec<u16>,
    nodes: usize,
}

impl Jobs {
    pub fn new(accounts: usize, nodes: usize) -> Jobs {
        Jobs { jobs: vec![], free: vec![], spent: vec![], accounts, instances: vec![], nodes }
    }

    pub fn add(&mut self, mut job: Job) -> JobId {
        let Some(id) = self.free.pop() else {
            self.jobs.push(job);
            self.spent.resize(self.jobs.len() * self.accounts, 0.0);
            self.instances.resize(self.jobs.len() * self.nodes, UNPLACED);
            return JobId(self.jobs.len() as u32 - 1);
        };
        std::mem::swap(&mut job.stack, &mut self[id].stack);
        std::mem::swap(&mut job.held, &mut self[id].held);
        job.stack.clear();
        self[id] = job;
        self.spent(id).fill(0.0);
        self.instances(id).fill(UNPLACED);
        id
    }

    /// The job must hold no token.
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
