//! Tasks that other code gives to executors as the very object that requests give, such as a lambda
//! that captures nothing. Its runs must not be taken for the requests'.
//!
//! Noting every task of the process would cost too much. So the objects that requests have given
//! lately are remembered, and only when other code gives one of those is that noted.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering::Relaxed};

use tracecast_trace::Ticks;

use crate::clock;
use crate::jvm::Identity;
use crate::record::Shards;

const REMEMBERED: usize = 4096;
const MOST_WAITING: usize = 50_000;
/// A task that has not run by then has been rejected or cancelled.
const TIMEOUT: Ticks = Ticks::from_nanos(10_000_000_000);

static GIVEN: [AtomicU32; REMEMBERED] = [const { AtomicU32::new(0) }; REMEMBERED];
static ANY_GIVEN: AtomicBool = AtomicBool::new(false);
static WAITING: Shards<Identity, VecDeque<Given>> = Shards::new();
static COUNT: AtomicUsize = AtomicUsize::new(0);

/// When a task was given, and to which executor if that is known.
#[derive(Clone, Copy)]
pub struct Given {
    pub at: Ticks,
    pub executor: Option<Identity>,
}

impl Given {
    pub fn now(executor: Option<Identity>) -> Self {
        Self { at: clock::now(), executor }
    }

    /// The lowest is the one that `executor` runs next.
    pub fn turn(self, executor: Option<Identity>) -> (bool, Ticks) {
        (executor.is_some() && self.executor != executor, self.at)
    }
}

fn place(task: Identity) -> &'static AtomicU32 {
    &GIVEN[task.0 as usize % REMEMBERED]
}

pub fn given_by_request(task: Identity) {
    place(task).store(task.0, Relaxed);
    if !any_given() {
        ANY_GIVEN.store(true, Relaxed);
    }
}

pub fn any_given() -> bool {
    ANY_GIVEN.load(Relaxed)
}

pub fn given_by_other(task: Identity, executor: impl FnOnce() -> Option<Identity>) {
    if place(task).load(Relaxed) == task.0 && COUNT.load(Relaxed) < MOST_WAITING {
        let given = Given::now(executor());
        COUNT.fetch_add(1, Relaxed);
        WAITING.of(&task).entry(task).or_default().push_back(given);
    }
}

pub fn is_empty() -> bool {
    COUNT.load(Relaxed) == 0
}

/// Whether this run is other code's. `rival` is the requests' entry that has the next turn.
pub fn take(task: Identity, executor: Option<Identity>, rival: Option<Given>) -> bool {
    if is_empty() {
        return false;
    }
    let mut shard = WAITING.of(&task);
    let Some(waiting) = shard.get_mut(&task) else { return false };
    let next = next_turn(waiting.iter().copied(), executor)
        .filter(|&at| rival.is_none_or(|it| waiting[at].turn(executor) < it.turn(executor)));
    let taken = next.and_then(|at| waiting.remove(at)).is_some();
    if waiting.is_empty() {
        shard.remove(&task);
    }
    COUNT.fetch_sub(taken.into(), Relaxed);
    taken
}

/// The place of the one that `executor` runs next, among those that were given in this order.
pub fn next_turn(
    mut given: impl ExactSizeIterator<Item = Given>,
    executor: Option<Identity>,
) -> Option<usize> {
    let any = (given.len() > 0).then_some(0);
    given.position(|it| !it.turn(executor).0).or(any)
}

/// Forgets those that have waited too long by `now`, or else all.
pub fn release(now: Option<Ticks>) {
    ANY_GIVEN.fetch_and(now.is_some(), Relaxed);
    for mut shard in WAITING.each().take_while(|_| !is_empty()) {
        shard.retain(|_, waiting| {
            let before = waiting.len();
            waiting.retain(|given| now.is_some_and(|now| now.since(given.at) < TIMEOUT));
            COUNT.fetch_sub(before - waiting.len(), Relaxed);
            !waiting.is_empty()
        });
    }
}
