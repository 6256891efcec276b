//! Orders future events by time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hint::select_unpredictable;

/// Numbered items, earliest first; equal times leave in the order they came.
///
/// The bits of a float that is not negative sort as the float does, so time, order of arrival and
/// item are packed into one integer and compared at once.
#[derive(Default)]
pub(super) struct TimeQueue {
    heap: BinaryHeap<Reverse<u128>>,
    pushed: u32,
}

impl TimeQueue {
    pub fn push(&mut self, time: f64, item: u32) {
        self.pushed = self.pushed.wrapping_add(1);
        let low = u64::from(self.pushed) << 32 | u64::from(item);
        self.heap.push(Reverse(u128::from(time.to_bits()) << 64 | u128::from(low)));
    }

    /// Infinite if there is no item.
    pub fn first_time(&self) -> f64 {
        self.heap.peek().map_or(f64::INFINITY, |first| f64::from_bits((first.0 >> 64) as u64))
    }

    pub fn pop(&mut self) -> Option<u32> {
        self.heap.pop().map(|first| first.0 as u32)
    }

    pub fn len(&self) -> u32 {
        self.heap.len() as u32
    }
}

/// The time of each station's next event.
///
/// Every arrival at a shared CPU moves that time, and a heap would fill with cancelled events. In
/// this tournament tree each station has one leaf and each inner node holds its earlier child, so
/// a change costs one walk to the root.
pub(super) struct Tournament {
    /// The bits of a time, and its station.
    tree: Vec<(u64, usize)>,
}

impl Tournament {
    pub fn new(stations: usize) -> Tournament {
        Tournament { tree: vec![(f64::INFINITY.to_bits(), 0); 2 * stations.next_power_of_two()] }
    }

    #[inline]
    pub fn set(&mut self, station: usize, time: f64) {
        let (mut at, mut winner) = (self.tree.len() / 2 + station, (time.to_bits(), station));
        while at > 1 {
            self.tree[at] = winner;
            let rival = self.tree[at ^ 1];
            // A tie goes to the left, which is the even place.
            let loses = rival.0 < winner.0 + (at & 1) as u64;
            winner.0 = winner.0.min(rival.0);
            winner.1 = select_unpredictable(loses, rival.1, winner.1);
            at /= 2;
        }
        self.tree[1] = winner;
    }

    pub fn first(&self) -> (f64, usize) {
        (f64::from_bits(self.tree[1].0), self.tree[1].1)
    }
}
