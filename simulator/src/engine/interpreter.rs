//! Runs one request's operations until it has to wait.

use super::job::{Held, JobId, PERIODIC, UNPLACED};
use super::permits::{Answer, deadlock};
use super::program::Op;
use super::{Departure, Engine, Halt};
use crate::PoolKind;

/// Where an operation leaves its request.
enum Flow {
    GoesOn,
    /// With the account that the wait is charged to.
    Waits(u16),
    Rejected,
    Finished,
}

impl Engine<'_> {
    #[inline]
    pub(super) fn resume(
        &mut self,
        id: JobId,
        observe: &mut dyn FnMut(Departure<'_>),
    ) -> Result<(), Halt> {
        let (account, waited) = (self.jobs[id].account, self.now - self.jobs[id].since);
        if waited > 0.0 {
            self.jobs.spent(id)[account as usize] += waited;
        }
        loop {
            match self.execute(id)? {
                Flow::GoesOn => continue,
                Flow::Waits(account) => {
                    let job = &mut self.jobs[id];
                    (job.account, job.since) = (account, self.now);
                }
                Flow::Rejected => self.depart(id, false, observe),
                Flow::Finished => self.depart(id, true, observe),
            }
            return Ok(());
        }
    }

    #[inline]
    fn execute(&mut self, id: JobId) -> Result<Flow, Halt> {
        let (now, program) = (self.now, self.program);
        let job = &mut self.jobs[id];
        let op = &program.ops[job.next as usize];
        job.next += 1;
        match *op {
            Op::Cpu { node, ref work, allocate, wall, cpu } => {
                let work = work.draw(&mut job.random);
                let instance = self.instance(id, node);
                if !self.machines.has_room(node, instance) {
                    return Ok(Flow::Rejected);
                }
                if allocate > 0 {
                    self.machines.allocate(now, node, instance, allocate);
                }
                let work = self.machines.compute(now, node, instance, id, work);
                self.jobs.spent(id)[cpu as usize] += work;
                self.visits += 1;
                return Ok(Flow::Waits(wall));
            }
            Op::Disk { node, probability, ref work, wall } => {
                // Both are always drawn, so that another probability shifts no later draw.
                let (chance, work) = (job.random.uniform(), work.draw(&mut job.random));
                if chance < probability {
                    let instance = self.instance(id, node);
                    self.machines.use_disk(now, node, instance, id, work);
                    self.visits += 1;
                    return Ok(Flow::Waits(wall));
                }
            }
            Op::Delay { ref time, wall } => {
                self.sleepers.push(now + time.draw(&mut job.random), id.0);
                self.open_asleep += u64::from(job.is_open);
                return Ok(Flow::Waits(wall));
            }
            Op::Acquire { pool, wall } => return self.acquire(id, pool, wall),
            Op::Release { pool } => {
                let held = self.jobs.held(id);
                if let Some(at) = held.iter().rposition(|it| self.permits[it.copy].pool == pool) {
                    let permit = held.remove(at);
                    self.release(permit);
                }
            }
            Op::Loop { rounds, chance_of_more, exit } => {
                let rounds = rounds + u32::from(job.random.uniform() < chance_of_more);
                if rounds == 0 {
                    job.next = exit;
                    return Ok(Flow::GoesOn);
                }
                let outer = std::mem::replace(&mut job.rounds, rounds);
                // An empty stack stands for "in no loop", so most requests never touch theirs.
                if outer > 0 || job.depth > 0 {
                    self.jobs.push(id, outer);
                }
            }
            Op::Repeat { start } => {
                job.rounds -= 1;
                match job.rounds {
                    0 => self.jobs[id].rounds = self.jobs.pop(id).unwrap_or(0),
                    _ => job.next = start,
                }
            }
            Op::Call { transaction } => {
                let start = program.bodies[transaction].draw(&mut job.random) as u32;
                let caller = std::mem::replace(&mut job.next, start);
                self.jobs.push(id, caller);
            }
            Op::Fork { ref starts, exit } => {
                job.next = exit;
                self.fork(id, starts);
                return Ok(Flow::Waits(0));
            }
            Op::Serve => {
                job.next = program.bodies[job.transaction as usize].draw(&mut job.random) as u32;
            }
            Op::Return => match self.jobs.pop(id) {
                Some(caller) => self.jobs[id].next = caller,
                None => return Ok(Flow::Finished),
            },
        }
        Ok(Flow::GoesOn)
    }

    /// The request's instance of the node, which the balancer picks on first use.
    #[inline]
    fn instance(&mut self, id: JobId, node: usize) -> usize {
        if self.jobs.instances(id)[node] == UNPLACED {
            self.place(id, node);
        }
        usize::from(self.jobs.instances(id)[node])
    }

    fn place(&mut self, id: JobId, node: usize) {
        self.jobs.instances(id)[node] = match self.jobs.family(id).parent {
            Some(parent) => self.instance(parent, node),
            None => self.machines.admit(self.now, node),
        } as u16;
    }

    fn acquire(&mut self, id: JobId, pool: usize, wall: u16) -> Result<Flow, Halt> {
        let (first, node) = self.homes[pool];
        let copy = first + node.map_or(0, |node| self.instance(id, node));
        let (held, permit) = (self.jobs.held(id), Held { copy, is_reentry: false });
        if self.model.pools[pool].kind == PoolKind::Lock && held.contains(&permit) {
            held.push(Held { is_reentry: true, ..permit });
            return Ok(Flow::GoesOn);
        }
        match self.permits[copy].acquire(self.now, id) {
            Answer::Granted => {
                held.push(permit);
                Ok(Flow::GoesOn)
            }
            Answer::Rejected => Ok(Flow::Rejected),
            Answer::Queued => {
                self.note_wait(id, copy, 1);
                self.stalled += 1;
                match deadlock(&self.permits, copy) {
                    Some(stuck) => {
                        Err(Halt::Deadlock(stuck.iter().map(|&at| self.permits[at].pool).collect()))
                    }
                    None => Ok(Flow::Waits(wall)),
                }
            }
        }
    }

    fn note_wait(&mut self, id: JobId, wanted: usize, change: i32) {
        for permit in self.jobs.held(id).iter().filter(|permit| !permit.is_reentry) {
            self.permits[permit.copy].holder_waits(self.now, wanted, change);
        }
    }

    fn release(&mut self, permit: Held) {
        if !permit.is_reentry
            && let Some(next) = self.permits[permit.copy].release(self.now)
        {
            self.note_wait(next, permit.copy, -1);
            self.jobs.held(next).push(permit);
            self.stalled -= 1;
            self.ready.push_back(next);
        }
    }

    pub(super) fn depart(
        &mut self,
        id: JobId,
        served: bool,
        observe: &mut dyn FnMut(Departure<'_>),
    ) {
        while let Some(permit) = self.jobs.held(id).pop() {
            self.release(permit);
        }
        if let Some(parent) = self.jobs.family(id).parent {
            return self.join(id, parent, served, observe);
        }
        for (node, &instance) in self.jobs.instances(id).iter().enumerate() {
            if instance != UNPLACED {
                self.machines.dismiss(self.now, node, usize::from(instance), id, served);
            }
        }
        self.machines.forget(id);
        let job = &self.jobs[id];
        if job.class == PERIODIC {
            return self.jobs.remove(id);
        }
        let (class, transaction) = (usize::from(job.class), job.transaction as usize);
        let response = served.then_some(self.now - job.arrived);
        if job.is_open {
            self.open_in_flight -= 1;
        } else {
            self.schedule_arrival(class);
        }
        self.departures += 1;
        let backlog = self.backlog();
        observe(Departure { class, transaction, response, backlog, spent: self.jobs.spent(id) });
        self.jobs.remove(id);
    }
}
