//! The moments of a request that no thread has accounted for yet.

use std::collections::BTreeMap;

use tracecast_trace::Ticks;

/// Disjoint periods: their starts, by their ends.
pub struct Unclaimed(BTreeMap<Ticks, Ticks>);

impl Unclaimed {
    pub fn between(start: Ticks, end: Ticks) -> Self {
        Self((start < end).then_some((end, start)).into_iter().collect())
    }

    /// Removes what lies between two moments, and shows `visit` each part of it, in order.
    pub fn claim(&mut self, mut from: Ticks, to: Ticks, mut visit: impl FnMut((Ticks, Ticks))) {
        while from < to
            && let Some((&end, &start)) = self.0.range(from + Ticks(1)..).next()
            && start < to
        {
            visit((start.max(from), end.min(to)));
            if to < end {
                self.0.insert(end, to);
            } else {
                self.0.remove(&end);
            }
            if start < from {
                self.0.insert(from, start);
            }
            from = end;
        }
    }

    /// The start and the end of each period, in order.
    pub fn rest(self) -> impl Iterator<Item = (Ticks, Ticks)> {
        self.0.into_iter().map(|(end, start)| (start, end))
    }
}
