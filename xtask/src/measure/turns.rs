//! The CPU time of a request on two servers that take turns of a second on one core. Whatever the
//! host does to that core's speed then falls on both alike.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::pinned::{Pinned, at_load};
use crate::harness::Server;

/// What a server did in a round, which is its own turn and the other's.
#[derive(Clone, Copy, Default)]
struct Round {
    cpu: f64,
    requests: f64,
    loaded_seconds: f64,
    idle_seconds: f64,
}

/// Each round has the untraced server's figures, then the other's.
#[derive(Clone, Default)]
pub struct Turns(Vec<[Round; 2]>);

impl Turns {
    /// Makes rounds until `is_enough` says so of their number. In a round, both get the same
    /// arrivals, and each goes first in every second one.
    pub fn take(
        pinned: &mut Pinned,
        servers: [&Server; 2],
        (top, percent): (f64, u32),
        is_enough: impl Fn(usize) -> bool,
    ) -> Result<Self> {
        let mut rounds = Vec::new();
        while rounds.len() < 2 || !is_enough(rounds.len()) {
            let (began, before) = (Instant::now(), cpu_seconds(servers)?);
            let mut round = [Round::default(); 2];
            for side in [rounds.len() % 2, 1 - rounds.len() % 2] {
                let load = at_load(&pinned.app.load(servers[side]), top, percent);
                let load = load.with("--users 16 --duration 1s").option("--seed", rounds.len() + 1);
                let turn = Instant::now();
                round[side].requests = pinned.generator.run(&load)?.flawless()?.sent as f64;
                round[side].loaded_seconds = turn.elapsed().as_secs_f64();
            }
            let after = cpu_seconds(servers)?;
            for (side, it) in round.iter_mut().enumerate() {
                it.cpu = after[side] - before[side];
                it.idle_seconds = began.elapsed().as_secs_f64() - it.loaded_seconds;
            }
            rounds.push(round);
        }
        Ok(Self(rounds))
    }

    /// A server's CPU time includes the other's turns, in which it finishes what it has put off. This
    /// takes out what it would have used in them anyway, as measured now with no load.
    pub fn without_idling(mut self, servers: [&Server; 2]) -> Result<Self> {
        sleep(Duration::from_secs(1));
        let (began, before) = (Instant::now(), cpu_seconds(servers)?);
        sleep(Duration::from_secs(3));
        let (seconds, after) = (began.elapsed().as_secs_f64(), cpu_seconds(servers)?);
        for (side, round) in self.0.iter_mut().flat_map(|it| it.iter_mut().enumerate()) {
            round.cpu -= round.idle_seconds * (after[side] - before[side]) / seconds;
        }
        Ok(self)
    }

    /// The other server's CPU time for a request, over the untraced one's.
    pub fn ratio(&self) -> f64 {
        let cost = |side| self.sum(side, |it| it.cpu) / self.sum(side, |it| it.requests);
        cost(1) / cost(0)
    }

    /// The ratio in each of two interleaved halves of the rounds. Their difference is noise.
    pub fn halves(&self) -> [f64; 2] {
        // Rounds stay in twos, so that each half has both orders.
        let half = |first| self.0.chunks(2).skip(first).step_by(2).flatten().copied().collect();
        [0, 1].map(|first| Self(half(first)).ratio())
    }

    /// The share of a core that the untraced server takes in its turns.
    pub fn plain_utilization(&self) -> f64 {
        self.sum(0, |it| it.cpu) / self.sum(0, |it| it.loaded_seconds)
    }

    fn sum(&self, side: usize, figure: fn(&Round) -> f64) -> f64 {
        self.0.iter().map(|round| figure(&round[side])).sum()
    }
}

fn cpu_seconds([one, other]: [&Server; 2]) -> Result<[f64; 2]> {
    Ok([one.cpu_time()?.as_secs_f64(), other.cpu_time()?.as_secs_f64()])
}
