//! The budget within one request.
//!
//! The budget chooses among requests as they begin, which does not help one that then makes millions
//! of calls. So a segment pays for its probes whenever its log is full, out of a credit that grows
//! with its time. Once that is spent, it records no more calls.

use tracecast_trace::Ticks;

/// In nanoseconds: the most that probes may add to a part of a request beyond the budget.
const CREDIT: f64 = 20e6;
/// An entry and a return.
const OP_BYTES_OF_A_CALL: f64 = (tracecast_trace::encoding::ENTER_BYTES + 1) as f64;

pub struct Allowance {
    credit: f64,
    since: Ticks,
}

impl Allowance {
    pub fn new(now: Ticks) -> Self {
        Self { credit: CREDIT, since: now }
    }

    /// Whether it could pay for events of so many `op_bytes`, with calls at `call_cost` nanoseconds.
    pub fn pay(&mut self, op_bytes: usize, call_cost: f64, budget: f64, now: Ticks) -> bool {
        let earned = now.since(std::mem::replace(&mut self.since, now)).nanos().0 as f64 * budget;
        self.credit =
            (self.credit + earned - op_bytes as f64 / OP_BYTES_OF_A_CALL * call_cost).min(CREDIT);
        self.credit >= 0.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many logs of 8,000 calls at 25 ns it pays for, of a million, after an hour's sleep.
    fn logs_paid(nanos_a_call: u64) -> usize {
        let mut allowance = Allowance::new(Ticks(0));
        let moment = |log: u64| Ticks::from_nanos(3_600_000_000_000 + log * 8000 * nanos_a_call);
        (0..1_000_000).take_while(|&log| allowance.pay(32_000, 25.0, 0.03, moment(log))).count()
    }

    #[test]
    fn calls_within_the_budget_go_on_for_ever_and_tiny_ones_end_soon() {
        assert_eq!(logs_paid(1000), 1_000_000);
        assert!((100..110).contains(&logs_paid(30)));
    }
}
