//! The garbage collector's pauses, for looking up by time.

use tracecast_trace::{GcPause, Ticks};

/// Disjoint pauses in order, each with the paused time before it, so that the overlap with any
/// period takes two binary searches.
#[derive(Clone, Debug, Default)]
pub struct Pauses(Vec<Pause>);

#[derive(Clone, Copy, Debug)]
struct Pause {
    start: Ticks,
    end: Ticks,
    before: Ticks,
}

impl Pauses {
    pub fn new(mut records: Vec<GcPause>) -> Self {
        records.sort_by_key(|pause| pause.start);
        let (mut reached, mut paused) = (Ticks(0), Ticks(0));
        let pauses = records.iter().map(|record| {
            let start = record.start.max(reached);
            let pause =
                Pause { start, end: start.max(record.start + record.length), before: paused };
            paused += pause.end.since(start);
            reached = pause.end;
            pause
        });
        Self(pauses.collect())
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = GcPause> {
        self.0
            .iter()
            .map(|pause| GcPause { start: pause.start, length: pause.end.since(pause.start) })
    }

    pub fn total(&self) -> Ticks {
        self.up_to(Ticks(u64::MAX))
    }

    pub fn overlap(&self, start: Ticks, end: Ticks) -> Ticks {
        self.up_to(end).since(self.up_to(start))
    }

    fn up_to(&self, moment: Ticks) -> Ticks {
        let begun = &self.0[..self.0.partition_point(|pause| pause.start < moment)];
        begun.last().map_or(Ticks(0), |last| last.before + last.end.min(moment).since(last.start))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_and_unordered_pauses_count_once() {
        let records = [(50, 10), (10, 10), (15, 10)]
            .map(|(start, length)| GcPause { start: Ticks(start), length: Ticks(length) });
        let pauses = Pauses::new(records.to_vec());
        assert_eq!(pauses.total(), Ticks(25));
        assert_eq!(pauses.overlap(Ticks(12), Ticks(55)), Ticks(18));
        assert_eq!(pauses.overlap(Ticks(25), Ticks(50)), Ticks(0));
    }
}
