//! Where wall time went.

use serde::Serialize;

use crate::Time;
use crate::walk::Cause;

const CAUSES: usize = Cause::ALL.len();

/// What a thread was doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Doing {
    Cpu,
    RunQueue,
    GcPause,
    /// Its request stood still until a task that it had handed off began to run.
    TaskQueue,
    #[serde(untagged)]
    Waiting(Cause),
}

/// Time by what it was spent on, in a form that can be summed.
///
/// Only some segments measure their time in the run queue. In the others it hides inside every
/// kind of wait, and unevenly: a short wait for the database is much more run queue than a long
/// sleep is. So it is kept by cause, and the segments that measured it tell, for each cause, what
/// share of the others' time to move.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Split {
    pub cpu: Time,
    /// The part of `cpu` that is the agent's.
    pub tracing: Time,
    pub gc: Time,
    /// No thread ran the request, or all that did were waiting for another's word.
    pub idle: Time,
    /// In the run queue by the stack samples, in a segment that did not measure that.
    pub ready: Time,
    blocked: [Time; CAUSES],
    queued: [Time; CAUSES],
    /// Blocked or queued.
    either: [Time; CAUSES],
}

/// The parts of a wall time, without the cost of tracing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Breakdown {
    pub cpu_ns: Time,
    /// `None` if it was not measured. It then lies in the other waits and the remainder.
    pub run_queue_ns: Option<Time>,
    pub lock_ns: Time,
    pub pool_ns: Time,
    pub database_ns: Time,
    pub replication_ns: Time,
    pub other_remote_ns: Time,
    pub disk_ns: Time,
    pub sleep_ns: Time,
    pub gc_pause_ns: Time,
    pub remainder_ns: Time,
}

impl Split {
    pub(super) fn add_wait(&mut self, cause: Cause, time: Time, without_run_queue: bool) {
        let times = if without_run_queue { &mut self.blocked } else { &mut self.either };
        times[cause as usize] += time;
    }

    pub(super) fn add_run_queue(&mut self, cause: Cause, time: Time) {
        self.queued[cause as usize] += time;
    }

    /// The time in the run queue that followed a wait of no known cause now follows one of `cause`.
    pub(super) fn explain_run_queue(&mut self, cause: Cause) {
        let queued = std::mem::take(&mut self.queued[Cause::Unknown as usize]);
        self.add_run_queue(cause, queued);
    }

    pub fn add(&mut self, other: &Self, share: f64) {
        self.cpu += other.cpu * share;
        self.tracing += other.tracing * share;
        self.gc += other.gc * share;
        self.idle += other.idle * share;
        self.ready += other.ready * share;
        for cause in 0..CAUSES {
            self.blocked[cause] += other.blocked[cause] * share;
            self.queued[cause] += other.queued[cause] * share;
            self.either[cause] += other.either[cause] * share;
        }
    }

    /// With the run queue that followed.
    pub(super) fn waited(&self, cause: Cause) -> Time {
        self.blocked[cause as usize] + self.queued[cause as usize] + self.unmeasured(cause)
    }

    /// The waits for `cause` in segments that did not measure the run queue.
    pub(super) fn unmeasured(&self, cause: Cause) -> Time {
        self.either[cause as usize]
    }

    /// The waits of no known cause, without what is known to be run queue.
    pub(super) fn unknown(&self) -> Time {
        self.blocked[Cause::Unknown as usize] + self.either[Cause::Unknown as usize]
    }

    /// Takes out that much of them.
    pub(super) fn forget_unknown(&mut self, time: Time) {
        let at = Cause::Unknown as usize;
        self.blocked[at] = self.blocked[at].less(time.less(self.either[at]));
        self.either[at] = self.either[at].less(time);
    }

    /// Of each part, what it has more than `other`.
    pub(super) fn beyond(&self, other: &Self) -> Self {
        Self {
            cpu: self.cpu.less(other.cpu),
            gc: self.gc.less(other.gc),
            idle: self.idle.less(other.idle),
            ready: self.ready.less(other.ready),
            either: Cause::ALL.map(|cause| self.waited(cause).less(other.waited(cause))),
            ..Self::default()
        }
    }

    /// Of the waits for `cause` in the segments that measured it.
    pub(super) fn run_queue_share(&self, cause: Cause) -> Option<f64> {
        let (queued, blocked) = (self.queued[cause as usize], self.blocked[cause as usize]);
        queued.share_of(queued + blocked)
    }

    /// Of the waits for any cause in the segments that measured it.
    pub(super) fn overall_run_queue_share(&self) -> Option<f64> {
        let [queued, blocked] = [self.queued, self.blocked].map(|it| it.into_iter().sum::<Time>());
        queued.share_of(queued + blocked)
    }

    /// Divides each unmeasured wait by its `share` of run queue. With none, it stays a wait.
    pub(super) fn settle_run_queue(&mut self, share: impl Fn(Cause) -> Option<f64>) {
        for cause in Cause::ALL {
            let time = std::mem::take(&mut self.either[cause as usize]);
            let queued = time * share(cause).unwrap_or(0.0);
            self.queued[cause as usize] += queued;
            self.blocked[cause as usize] += time - queued;
        }
    }

    /// The parts that a thread spent time on, with no estimate of the run queue.
    pub fn doings(&self) -> impl Iterator<Item = (Doing, Time)> + use<> {
        let waits = Cause::ALL.map(|cause| {
            (Doing::Waiting(cause), self.blocked[cause as usize] + self.either[cause as usize])
        });
        let others = [
            (Doing::Cpu, self.cpu.less(self.tracing)),
            (Doing::RunQueue, self.ready + self.queued.into_iter().sum()),
            (Doing::GcPause, self.gc),
        ];
        others.into_iter().chain(waits).filter(|(_, time)| *time > Time::ZERO)
    }

    /// As it was recorded, tracing included.
    pub fn total(&self) -> Time {
        let waits = self.blocked.iter().chain(&self.queued).chain(&self.either);
        self.cpu + self.gc + self.idle + self.ready + waits.copied().sum()
    }

    /// The total without the cost of tracing.
    pub fn wall(&self) -> Time {
        self.total() - self.tracing.min(self.cpu)
    }

    /// For one request. If it did not measure the run queue, that part is the least that its stack
    /// samples show.
    pub fn of_one(&self, knows_run_queue: bool) -> Breakdown {
        self.breakdown(1, (knows_run_queue || self.ready > Time::ZERO).then_some(self))
    }

    /// The mean of `count` requests. Its parts sum to their mean [`Split::wall`], rounded.
    /// `sample` holds measurements of the run queue to estimate from; `None` if there are none.
    pub fn breakdown(&self, count: u64, sample: Option<&Self>) -> Breakdown {
        let mean = |time: Time| time.per(count).unwrap_or_default().round();
        let hidden: [Time; CAUSES] = std::array::from_fn(|cause| {
            let share = [Some(self), sample].into_iter().flatten().find_map(|split| {
                split.queued[cause].share_of(split.queued[cause] + split.blocked[cause])
            });
            self.either[cause] * share.unwrap_or(0.0)
        });
        let wait = |cause: Cause| {
            let cause = cause as usize;
            mean(self.blocked[cause] + self.either[cause] - hidden[cause])
        };
        let mut parts = Breakdown {
            cpu_ns: mean(self.cpu.less(self.tracing)),
            run_queue_ns: sample
                .map(|_| mean(self.ready + self.queued.into_iter().chain(hidden).sum())),
            lock_ns: wait(Cause::Lock),
            pool_ns: wait(Cause::Pool),
            database_ns: wait(Cause::Database),
            replication_ns: wait(Cause::Replication),
            other_remote_ns: wait(Cause::Remote),
            disk_ns: wait(Cause::Disk),
            sleep_ns: wait(Cause::Sleep),
            gc_pause_ns: mean(self.gc),
            remainder_ns: Time::ZERO,
        };
        // Rounding may have put the parts a few nanoseconds over, which the largest gives back.
        let rest = mean(self.wall()) - parts.total();
        parts.remainder_ns = rest.max(Time::ZERO);
        if let Some(largest) = parts.times_mut().min_by(|a, b| a.descending(**b)) {
            *largest += rest.min(Time::ZERO);
        }
        parts
    }
}

impl Breakdown {
    pub const LABELS: [&str; 11] = [
        "CPU",
        "run queue",
        "lock",
        "pool",
        "database",
        "replication",
        "other remote",
        "disk",
        "sleep",
        "GC pause",
        "remainder",
    ];

    /// In the order of [`Breakdown::LABELS`].
    pub fn parts(&self) -> [Option<Time>; Self::LABELS.len()] {
        [
            Some(self.cpu_ns),
            self.run_queue_ns,
            Some(self.lock_ns),
            Some(self.pool_ns),
            Some(self.database_ns),
            Some(self.replication_ns),
            Some(self.other_remote_ns),
            Some(self.disk_ns),
            Some(self.sleep_ns),
            Some(self.gc_pause_ns),
            Some(self.remainder_ns),
        ]
    }

    pub fn total(&self) -> Time {
        self.parts().into_iter().flatten().sum()
    }

    /// The part that holds such waits.
    pub fn wait_mut(&mut self, cause: Cause) -> &mut Time {
        match cause {
            Cause::Lock => &mut self.lock_ns,
            Cause::Pool => &mut self.pool_ns,
            Cause::Database => &mut self.database_ns,
            Cause::Replication => &mut self.replication_ns,
            Cause::Remote => &mut self.other_remote_ns,
            Cause::Disk => &mut self.disk_ns,
            Cause::Sleep => &mut self.sleep_ns,
            Cause::Signal | Cause::Unknown => &mut self.remainder_ns,
        }
    }

    pub fn wait(mut self, cause: Cause) -> Time {
        *self.wait_mut(cause)
    }

    /// The largest part, with its label.
    pub fn largest(&self) -> (&'static str, Time) {
        let parts = Self::LABELS.into_iter().zip(self.parts().map(Option::unwrap_or_default));
        parts.min_by(|a, b| a.1.descending(b.1)).unwrap_or_default()
    }

    fn times_mut(&mut self) -> impl Iterator<Item = &mut Time> {
        let times = [
            &mut self.cpu_ns,
            &mut self.lock_ns,
            &mut self.pool_ns,
            &mut self.database_ns,
            &mut self.replication_ns,
            &mut self.other_remote_ns,
            &mut self.disk_ns,
            &mut self.sleep_ns,
            &mut self.gc_pause_ns,
        ];
        times.into_iter().chain(&mut self.run_queue_ns)
    }
}
