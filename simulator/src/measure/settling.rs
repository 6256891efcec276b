//! Tells whether a run has left its empty start behind, or never will.

use crate::engine::Departure;

/// A backlog, or a change in it, too small to mean anything.
pub(crate) const NOISE: u64 = 20;

/// The course of a whole run, in blocks of equally many requests.
pub(crate) struct History {
    block_size: u64,
    blocks: Vec<Block>,
    current: Block,
}

#[derive(Clone, Copy)]
struct Block {
    requests: u64,
    response_sum: f64,
    least_backlog: u64,
    most_backlog: u64,
}

const EMPTY: Block =
    Block { requests: 0, response_sum: 0.0, least_backlog: u64::MAX, most_backlog: 0 };

impl History {
    pub fn new(block_size: u64) -> History {
        History { block_size, blocks: Vec::new(), current: EMPTY }
    }

    #[inline]
    pub fn record(&mut self, departure: &Departure<'_>) {
        let block = &mut self.current;
        block.requests += 1;
        block.response_sum += departure.response.unwrap_or(0.0);
        block.least_backlog = block.least_backlog.min(departure.backlog);
        block.most_backlog = block.most_backlog.max(departure.backlog);
        if block.requests == self.block_size {
            self.blocks.push(std::mem::replace(block, EMPTY));
        }
    }

    /// Whether response times have stopped drifting, by the marginal standard error rule (MSER).
    ///
    /// Cutting blocks off the start lowers the standard error of the rest while they are biased,
    /// and raises it once they are not. If the best cut lies in the first half, the drift ended
    /// there. The last quarter is never tried: a few blocks can agree by chance.
    pub fn has_settled(&self) -> bool {
        let count = self.blocks.len();
        let Some(last) = self.blocks.last().map(|block| block.response_sum) else { return false };
        let rounding = (last * 1e-6).powi(2);
        let (mut sum, mut squares, mut best) = (0.0, 0.0, (f64::INFINITY, 0));
        for (cut, block) in self.blocks.iter().enumerate().rev() {
            let (value, kept) = (block.response_sum - last, (count - cut) as f64);
            sum += value;
            squares += value * value;
            let error = ((squares - sum * sum / kept) / kept).max(rounding) / kept;
            if cut <= count * 3 / 4 && error <= best.0 {
                best = (error, cut);
            }
        }
        best.1 <= count / 2
    }

    /// The longest backlog in the last whole block.
    pub fn last_backlog(&self) -> u64 {
        self.blocks.last().map_or(0, |block| block.most_backlog)
    }

    /// Whether the open classes' backlog grows without end.
    ///
    /// A stable queue keeps coming back down. One that grows steadily is, all through the last
    /// quarter of the run, three times as long as it ever was in the first; half that is asked.
    pub fn is_diverging(&self) -> bool {
        let quarter = self.blocks.len() / 4;
        let early = self.blocks.iter().take(quarter).map(|block| block.most_backlog).max();
        let late = self.blocks.iter().rev().take(quarter).map(|block| block.least_backlog).min();
        early.zip(late).is_some_and(|(early, late)| late > early + early / 2 + NOISE)
    }
}
