//! One CPU or disk.

use std::collections::VecDeque;

use super::calendar::TimeQueue;
use super::job::JobId;

/// Work outside any request: lost CPU.
pub(super) const BACKGROUND: JobId = JobId(u32::MAX);

/// Servers that work through jobs, by processor sharing or in order of arrival.
///
/// Under processor sharing every arrival and departure changes the speed of all jobs, and updating
/// each one would cost time in proportion to their number. But all running jobs advance alike, so
/// the station keeps one *virtual time*: the work that a job present all along would have received.
/// A job is done when virtual time reaches its value at the job's start plus the job's work. That
/// mark never changes, so jobs wait in a heap and an event costs O(log n).
///
/// First come, first served is the same with at most one job a server let in. A GC pause or a spent
/// quota stops virtual time.
pub(super) struct Station {
    servers: f64,
    most_running: u32,
    running: TimeQueue,
    waiting: VecDeque<(JobId, f64)>,
    /// Jobs present that belong to requests.
    requests: u32,
    virtual_time: f64,
    /// The real time up to which everything here is accounted for.
    updated: f64,
    paused_until: f64,
    busy_in_pause: f64,
    quota: Option<Quota>,
    /// The job that finished last, and when.
    left: (JobId, f64),
    pub totals: StationTotals,
}

/// CPU time that is granted anew each period, as by Linux's bandwidth control.
struct Quota {
    grant: f64,
    period: f64,
    /// Below 0 after a pause that overdrew it.
    left: f64,
    period_end: f64,
}

/// Counts, and integrals over time, since measuring began.
#[derive(Clone, Copy, Default)]
pub(crate) struct StationTotals {
    pub busy: f64,
    pub jobs: f64,
    pub queued: f64,
    pub paused: f64,
    pub throttled: f64,
    pub visits: u64,
    pub waited: u64,
    pub rejected: u64,
    pub pauses: u64,
}

impl Station {
    pub fn new(servers: u32, shared: bool) -> Station {
        Station {
            servers: f64::from(servers),
            most_running: if shared { u32::MAX } else { servers },
            running: TimeQueue::default(),
            waiting: VecDeque::new(),
            requests: 0,
            virtual_time: 0.0,
            updated: 0.0,
            paused_until: 0.0,
            busy_in_pause: 0.0,
            quota: None,
            left: (BACKGROUND, f64::NEG_INFINITY),
            totals: StationTotals::default(),
        }
    }

    pub fn limit(&mut self, cores: f64, period: f64) {
        let grant = cores * period;
        self.quota = Some(Quota { grant, period, left: grant, period_end: period });
    }

    pub fn requests(&self) -> u32 {
        self.requests
    }

    pub fn running(&self) -> u32 {
        self.running.len()
    }

    /// The job that has finished at this instant, if one has.
    pub fn left_at(&self, now: f64) -> Option<JobId> {
        (self.left.1 == now).then_some(self.left.0)
    }

    fn is_paused(&self) -> bool {
        self.updated < self.paused_until
    }

    fn is_throttled(&self) -> bool {
        self.quota.as_ref().is_some_and(|quota| quota.left <= 0.0)
    }

    /// Accounts for the time up to `now`, which must not be past [`Station::next_event`].
    #[inline(always)]
    pub fn advance(&mut self, now: f64) {
        let elapsed = now - self.updated;
        let running = f64::from(self.running.len());
        let mut busy = 0.0;
        if self.is_paused() {
            busy = self.busy_in_pause;
            self.totals.paused += elapsed;
        } else if running > 0.0 && self.is_throttled() {
            self.totals.throttled += elapsed;
        } else if running > 0.0 {
            busy = running.min(self.servers);
            self.virtual_time += elapsed * (busy / running);
        }
        self.totals.busy += elapsed * busy;
        self.totals.jobs += elapsed * f64::from(self.requests);
        self.totals.queued += elapsed * (f64::from(self.requests) - self.servers).max(0.0);
        if let Some(quota) = &mut self.quota {
            quota.spend(busy, self.updated, now);
        }
        self.updated = now;
    }

    /// When a job next finishes, or the station next stops or starts.
    #[inline]
    pub fn next_event(&self) -> f64 {
        let running = f64::from(self.running.len());
        match &self.quota {
            None if self.is_paused() => self.paused_until,
            Some(quota) if self.is_paused() => self.paused_until.min(quota.period_end),
            _ if running == 0.0 => f64::INFINITY,
            None => self.next_finish(),
            Some(quota) if quota.left <= 0.0 => quota.period_end,
            Some(quota) => {
                let spent_at = self.updated + quota.left / running.min(self.servers);
                self.next_finish().min(spent_at).min(quota.period_end)
            }
        }
    }

    fn next_finish(&self) -> f64 {
        let slowdown = (f64::from(self.running.len()) / self.servers).max(1.0);
        self.updated + (self.running.first_time() - self.virtual_time).max(0.0) * slowdown
    }

    /// Handles the event that is due `now`, and returns the job that it finishes, if any.
    #[inline]
    pub fn fire(&mut self, now: f64) -> Option<JobId> {
        // Decided from the same sum that scheduled the event, so rounding cannot strand a job.
        let finishes = !self.is_paused()
            && (self.quota.is_none() || (!self.is_throttled() && self.next_finish() <= now));
        self.advance(now);
        if !finishes {
            return None;
        }
        let job = JobId(self.running.pop()?);
        self.left = (job, now);
        self.requests -= u32::from(job != BACKGROUND);
        if self.running.len() == 0 {
            self.virtual_time = 0.0;
        }
        if let Some((next, work)) = self.waiting.pop_front() {
            self.running.push(self.virtual_time + work, next.0);
        }
        Some(job)
    }

    #[inline]
    pub fn arrive(&mut self, now: f64, job: JobId, work: f64) {
        self.advance(now);
        if job != BACKGROUND {
            let is_full = f64::from(self.running.len()) >= self.servers;
            self.requests += 1;
            self.totals.visits += 1;
            self.totals.waited += u64::from(is_full || self.is_paused() || self.is_throttled());
        }
        if self.running.len() < self.most_running {
            self.running.push(self.virtual_time + work, job.0);
        } else {
            self.waiting.push_back((job, work));
        }
    }

    /// Stops all jobs for `length`, after any pause that is under way.
    pub fn pause(&mut self, now: f64, length: f64, busy_servers: f64) {
        self.advance(now);
        self.paused_until = self.paused_until.max(now) + length;
        self.busy_in_pause = busy_servers.min(self.servers);
        self.totals.pauses += 1;
    }
}

impl Quota {
    fn spend(&mut self, busy: f64, from: f64, to: f64) {
        let is_spent = busy > 0.0 && from + self.left / busy <= to;
        self.left -= busy * (to - from);
        if is_spent {
            self.left = self.left.min(0.0);
        }
        if to >= self.period_end {
            // Only an idle station lets more than one period go by.
            let periods = ((to - self.period_end) / self.period).floor() + 1.0;
            self.left = (self.left.min(0.0) + periods * self.grant).min(self.grant);
            self.period_end += periods * self.period;
        }
    }
}
