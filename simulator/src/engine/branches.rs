//! A request's parallel steps. Each branch is a job of its own, and the request waits for the last.

use super::job::{Job, JobId};
use super::{Departure, Engine};

impl Engine<'_> {
    pub(super) fn fork(&mut self, parent: JobId, starts: &[u32]) {
        let is_open = self.jobs[parent].is_open;
        for &next in starts {
            let random = self.jobs[parent].random.split();
            let job =
                Job { random, next, since: self.now, rounds: 0, depth: 0, ..self.jobs[parent] };
            let branch = self.jobs.add(job);
            self.jobs.family(branch).parent = Some(parent);
            self.ready.push_back(branch);
        }
        self.jobs.family(parent).branches = starts.len() as u32;
        self.open_in_flight += u64::from(is_open) * starts.len() as u64;
        self.open_asleep += u64::from(is_open);
        self.stalled += 1;
    }

    /// The request is charged with the CPU time of all branches, and the wall time of the last.
    /// If one was rejected, so is the request, once the others have ended.
    pub(super) fn join(
        &mut self,
        branch: JobId,
        parent: JobId,
        served: bool,
        observe: &mut dyn FnMut(Departure<'_>),
    ) {
        let family = self.jobs.family(parent);
        family.branches -= 1;
        family.is_rejected |= !served;
        let (is_last, is_rejected) = (family.branches == 0, family.is_rejected);
        for (at, account) in self.program.accounts.iter().enumerate() {
            if is_last || account.node.is_some() {
                self.jobs.spent(parent)[at] += self.jobs.spent(branch)[at];
            }
        }
        let is_open = u64::from(self.jobs[branch].is_open);
        self.open_in_flight -= is_open;
        self.machines.forget(branch);
        self.jobs.remove(branch);
        if is_last {
            self.open_asleep -= is_open;
            self.stalled -= 1;
            self.jobs[parent].since = self.now;
            match is_rejected {
                true => self.depart(parent, false, observe),
                false => self.ready.push_back(parent),
            }
        }
    }
}
