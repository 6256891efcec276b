//! Gives a cause to the waits that no hook explains, by the segment's stack samples.
//!
//! Between two events, the clocks tell how long a thread ran and how long it did not. The samples
//! tell in what order, and what it waited for. So the lengths come from the clocks, and each sample
//! gets a share of them by the time that lies nearer to it than to any other.

use tracecast_trace::{Resource, Ticks};

use super::{Episode, TimeInterval, Timeline};
use crate::Time;
use crate::collect::Split;
use crate::input::{Pauses, StackSample};
use crate::walk::Cause;

/// Two samples that are at most this many intervals apart tell of the waits between them.
const NEAR: u64 = 4;

/// Samples in a row that found the thread running, or in the same wait.
struct Run {
    wait: Option<(Cause, Option<Resource>)>,
    /// The time that they stand for.
    covered: Time,
}

impl Timeline {
    /// It is finished, and `samples` are its own, in order.
    pub fn explain(&mut self, mut samples: &[StackSample], pauses: &Pauses) {
        let mut intervals = std::mem::take(&mut self.closed).into_iter().peekable();
        // The last sample that explained a wait, and the waits since then that had none.
        let (mut last, mut missed) = (None, Vec::new());
        while let Some(mut interval) = intervals.next() {
            samples = &samples[samples.partition_point(|it| it.at < interval.start)..];
            if interval.awaits_signal() {
                self.explain_signal(&mut interval, samples);
            }
            let episode = interval.episode.filter(|it| it.cause == Cause::Unknown);
            let rest = episode.and_then(|_| intervals.next_if(|it| it.episode.is_none()));
            let Some((episode, rest)) = episode.zip(rest) else {
                self.closed.push(interval);
                continue;
            };
            match &samples[..samples.partition_point(|it| it.at < rest.end)] {
                [] => {
                    missed.push(self.closed.len());
                    self.closed.extend([interval, rest]);
                }
                seen => {
                    for sample in seen.iter().filter(|it| it.cpu().is_none()) {
                        if let Some(before) = last.replace(sample) {
                            self.explain_between(before, sample, &missed);
                        }
                        missed.clear();
                    }
                    let runs = runs(seen, (interval.start, rest.end), pauses);
                    self.lay_out(episode, &interval, rest, &runs, seen.len());
                }
            }
        }
    }

    /// Of a series of short waits, as of a query in a loop, samples hit only a few. `missed` has the
    /// places of those between two that were hit.
    fn explain_between(&mut self, before: &StackSample, after: &StackSample, missed: &[usize]) {
        let is_near = after.at.since(before.at).0 <= after.weight.0.saturating_mul(NEAR);
        let cause = Cause::of_sample(after).filter(|&it| Cause::of_sample(before) == Some(it));
        let Some(cause) = cause.filter(|&it| is_near && it != Cause::Signal) else { return };
        for &at in missed {
            self.closed[at].put_down_to(cause, self.knows_run_queue);
            self.closed[at + 1].split.explain_run_queue(cause);
        }
    }

    /// A driver or a pool may wait for another thread's word, and only the frames tell that it is one.
    fn explain_signal(&self, wait: &mut TimeInterval, samples: &[StackSample]) {
        let mut within = samples.iter().take_while(|it| it.at < wait.end);
        let cause =
            within.find_map(Cause::of_sample).filter(|it| it.is_remote() || *it == Cause::Pool);
        if let Some(cause) = cause {
            wait.put_down_to(cause, self.knows_run_queue);
        }
    }

    /// Replaces a wait, and the interval from its end to the next.
    fn lay_out(
        &mut self,
        episode: Episode,
        wait: &TimeInterval,
        rest: TimeInterval,
        runs: &[Run],
        samples: usize,
    ) {
        let covered = |is_wait| runs.iter().filter(move |it| it.wait.is_some() == is_wait);
        let [running, waiting] =
            [false, true].map(|it| covered(it).map(|run| run.covered).sum::<Time>());
        let unknown = wait.split.total().less(wait.split.gc);
        // A thread that was ready for longer than it ran was in the run queue. One sample's worth
        // of that may be a wait which fell between two samples.
        let ready = running.less(rest.split.total() + (running + waiting) / samples as f64);
        let queued = if self.knows_run_queue { Time::ZERO } else { ready.min(unknown) };
        let longest = covered(true).min_by(|a, b| a.covered.descending(b.covered));
        let mut work = rest.split;
        work.ready += queued;
        work.explain_run_queue(longest.and_then(|it| it.wait).map_or(Cause::Unknown, |it| it.0));

        let first = self.closed.len();
        let (mut start, mut laid) = (wait.start, Time::ZERO);
        let mut lay = |split: Split, episode| {
            laid += split.total();
            let end = (wait.start + Ticks::from_nanos(laid.0 as u64)).min(rest.end);
            if end > start {
                self.closed.push(TimeInterval {
                    start,
                    end,
                    split,
                    episode,
                    ..TimeInterval::default()
                });
            }
            start = end.max(start);
        };
        let waited = |cause, time, is_sure| {
            let mut split = Split::default();
            split.add_wait(cause, time, is_sure);
            split
        };
        let mut paused = Split::default();
        paused.gc = wait.split.gc;
        lay(paused, None);
        if waiting == Time::ZERO {
            lay(waited(Cause::Unknown, unknown - queued, self.knows_run_queue), Some(episode));
        }
        for Run { wait, covered } in runs {
            let share = covered.share_of(if wait.is_some() { waiting } else { running });
            match *wait {
                Some((cause, resource)) => {
                    let time = (unknown - queued) * share.unwrap_or(0.0);
                    lay(
                        waited(cause, time, self.knows_run_queue),
                        Some(Episode { cause, resource, ..episode }),
                    );
                }
                None => {
                    let mut split = Split::default();
                    split.add(&work, share.unwrap_or(0.0));
                    lay(split, None);
                }
            }
        }
        if running == Time::ZERO {
            lay(work, None);
        }
        self.closed[first..].last_mut().into_iter().for_each(|last| last.end = rest.end);
    }
}

impl TimeInterval {
    /// For one wait.
    fn put_down_to(&mut self, cause: Cause, knows_run_queue: bool) {
        let told = std::mem::take(&mut self.split);
        self.episode = self.episode.map(|episode| Episode { cause, ..episode });
        self.split.gc = told.gc;
        self.split.add_wait(cause, told.total().less(told.gc), knows_run_queue);
    }
}

fn runs(samples: &[StackSample], (mut from, end): (Ticks, Ticks), pauses: &Pauses) -> Vec<Run> {
    let mut runs = Vec::<Run>::new();
    for (index, sample) in samples.iter().enumerate() {
        let to = samples.get(index + 1).map_or(end, |next| Ticks(sample.at.0.midpoint(next.at.0)));
        let covered = to.since(from).since(pauses.overlap(from, to)).into();
        let lock = |cause| sample.lock().0.filter(|_| cause == Cause::Lock);
        let wait = Cause::of_sample(sample).map(|cause| (cause, lock(cause)));
        match runs.last_mut() {
            Some(last) if last.wait == wait => last.covered += covered,
            _ => runs.push(Run { wait, covered }),
        }
        from = to;
    }
    runs
}
