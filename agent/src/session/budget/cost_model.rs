//! The arithmetic of the budget. Times are nanoseconds, and rates are for one second.

use crate::record::skipped_calls::Passing;

/// Tracing may always take this much: an eightieth of a core, half of which is the sampler's.
const ALWAYS_ALLOWED: f64 = 1.25e7;
/// The share of the allowance that calls keep, even if the rest alone exceeds it. Stack samples
/// show what the other requests do, so a few with calls are enough.
const LEAST_FOR_CALLS: f64 = 0.05;
/// Removing probes must save this share of the cost, to be worth the loss and the recompiling.
const LEAST_SAVING: f64 = 0.1;
/// Fewer calls than this say too little of a method.
const LEAST_CALLS: f64 = 8.0;

/// What the two probes of one call cost.
#[derive(Clone, Copy, Debug)]
pub struct Prices {
    pub recorded: f64,
    pub turned_away: f64,
}

impl Prices {
    /// A probe that the gate turns away cannot be timed, because the compilers hoist it out of an
    /// empty loop. In real code it takes up to a fifth of a trip into the agent.
    pub fn new(recorded: f64, transition: f64) -> Self {
        Self { recorded, turned_away: transition / 5.0 }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Costs {
    /// The process's CPU time, tracing included.
    pub process: f64,
    pub requests: f64,
    /// What recording calls would cost if every request had them.
    pub calls: f64,
    /// What tracing costs beside that: unsampled requests, gates, the writer and the stack sampler.
    pub rest: f64,
    /// How many requests there were for each that had its calls recorded.
    pub one_in: f64,
}

impl Costs {
    pub fn blend(&self, memory: f64, new: &Self) -> Self {
        let blend = |part: fn(&Self) -> f64| part(self) * memory + part(new) * (1.0 - memory);
        Self {
            process: blend(|it| it.process),
            requests: blend(|it| it.requests),
            calls: blend(|it| it.calls),
            rest: blend(|it| it.rest),
            one_in: 1.0 / blend(|it| 1.0 / it.one_in),
        }
    }

    pub fn with_all_calls(&self) -> f64 {
        self.calls + self.rest
    }

    /// With the calls of the sampled requests alone.
    pub fn as_sampled(&self) -> Self {
        Self { calls: self.calls / self.one_in, one_in: 1.0, ..*self }
    }

    pub fn allowance(&self, budget: f64) -> f64 {
        let untraced = self.process - self.calls / self.one_in - self.rest;
        (budget * untraced).max(ALWAYS_ALLOWED)
    }

    pub fn one_in_for(&self, budget: f64) -> f64 {
        let allowance = self.allowance(budget);
        self.calls / (allowance - self.rest).max(allowance * LEAST_FOR_CALLS)
    }
}

/// Follows a rise at once, and a fall only if it is more than noise.
pub fn settle(present: u32, wanted: f64) -> u32 {
    let is_needed = wanted > f64::from(present) || wanted < f64::from(present) / 1.5;
    if is_needed {
        (wanted * if wanted > 1.0 { 1.1 } else { 1.0 }).ceil().max(1.0) as u32
    } else {
        present
    }
}

/// What is known of one method.
#[derive(Clone, Copy, Debug, Default)]
pub struct Seen {
    /// Of the calls that were looked at: their number, and their time without the probes'.
    pub calls: f64,
    pub time: f64,
    /// In all requests, whether they are recorded or not.
    pub per_second: f64,
    pub passing: Passing,
    /// It has been the first call of a request, which would go uncounted without it.
    pub is_root: bool,
}

impl Seen {
    pub fn add(&mut self, other: &Self) {
        self.calls += other.calls;
        self.time += other.time;
        self.per_second += other.per_second;
        self.is_root |= other.is_root;
    }

    pub fn fade(&mut self, memory: f64) {
        self.calls *= memory;
        self.time *= memory;
        self.per_second *= memory;
    }

    /// Whether its probes alone add more than the budget to its time, callees included. One that is
    /// often passed and never recorded runs outside requests, and is not missed.
    pub fn is_tiny(&self, budget: f64, prices: Prices) -> bool {
        let is_known = self.calls + f64::from(self.passing.calls) >= LEAST_CALLS;
        !self.is_root && is_known && self.time * budget <= self.calls * prices.recorded
    }

    /// If one request in so many had its calls recorded.
    pub fn cost(&self, prices: Prices, one_in: f64) -> f64 {
        self.per_second / one_in * prices.recorded + self.passing.per_second * prices.turned_away
    }
}

/// A method that was passed and never timed may be a large one of a rare request. So those go only
/// if their gates together take much of the allowance, as a whole server's do under `include=*`.
pub fn untimed_matter<'a>(
    methods: impl Iterator<Item = &'a Seen>,
    costs: &Costs,
    budget: f64,
    prices: Prices,
) -> bool {
    let untimed = methods.filter(|it| it.calls == 0.0).map(|it| it.cost(prices, 1.0));
    untimed.sum::<f64>() >= LEAST_SAVING * costs.allowance(budget)
}

/// The costliest of the candidates, as many as it takes to get within the budget.
pub fn hottest<T>(mut candidates: Vec<(f64, T)>, costs: &Costs, budget: f64) -> Vec<T> {
    candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
    // The allowance shrinks with the process's CPU time, and the estimates are rough.
    let excess = costs.with_all_calls() - costs.allowance(budget) / 2.0;
    let (mut chosen, mut saved) = (Vec::new(), 0.0);
    for (cost, candidate) in candidates {
        if saved < excess {
            saved += cost;
            chosen.push(candidate);
        }
    }
    if saved < LEAST_SAVING * costs.with_all_calls() { Vec::new() } else { chosen }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CORE: f64 = 1e9;
    const PRICES: Prices = Prices { recorded: 30.0, turned_away: 3.0 };

    /// A server that needs `own` cores by itself, with every call recorded.
    fn server(own: f64, calls: f64, rest: f64) -> Costs {
        let [own, calls, rest] = [own, calls, rest].map(|cores| cores * CORE);
        Costs { process: own + calls + rest, requests: 1000.0, calls, rest, one_in: 1.0 }
    }

    #[test]
    fn under_an_eightieth_of_a_core_nothing_is_given_up() {
        assert_eq!(settle(1, server(0.01, 0.008, 0.001).one_in_for(0.03)), 1);
    }

    #[test]
    fn calls_get_what_the_rest_leaves_of_the_allowance_but_at_least_a_twentieth() {
        assert_eq!(server(2.0, 0.4, 0.02).one_in_for(0.03).round(), 10.0);
        assert_eq!(server(2.0, 0.3, 0.2).one_in_for(0.03).round(), 100.0);
    }

    #[test]
    fn the_sample_follows_a_rise_and_ignores_a_small_fall() {
        assert_eq!([10.5, 8.0, 5.0, 0.2].map(|wanted| settle(10, wanted)), [12, 10, 6, 1]);
    }

    #[test]
    fn only_as_many_probes_go_as_it_takes_and_none_for_a_small_gain() {
        let methods = |costs: &[f64]| costs.iter().map(|it| it * CORE).zip('a'..).collect();
        let costs = server(1.0, 0.5, 0.0);
        assert_eq!(hottest(methods(&[0.005, 0.3, 0.19]), &costs, 0.03), ['b', 'c']);
        assert_eq!(hottest(methods(&[0.01, 0.02]), &costs, 0.03), []);
    }

    #[test]
    fn a_method_that_only_shrinks_the_sample_is_not_worth_a_later_round() {
        let costs = Costs { one_in: 100.0, ..server(1.0, 0.5, 0.08) };
        let worth = |per_second, costs: &Costs, one_in| {
            let passing = Passing { calls: 1000, per_second };
            let cost = Seen { per_second, passing, ..Seen::default() }.cost(PRICES, one_in);
            !hottest(vec![(cost, ())], costs, 0.03).is_empty()
        };
        let costs_now = costs.as_sampled();
        assert!(worth(2e6, &costs, 1.0) && !worth(2e6, &costs_now, 100.0));
        assert!(worth(1e7, &costs_now, 100.0));
    }

    #[test]
    fn methods_that_were_never_timed_stay_unless_their_gates_matter() {
        let passed = Seen { passing: Passing { calls: 20, per_second: 2000.0 }, ..Seen::default() };
        let matter = |count| {
            untimed_matter(
                [passed].iter().cycle().take(count),
                &server(1.0, 0.5, 0.0),
                0.03,
                PRICES,
            )
        };
        assert!(!matter(10) && matter(1000));
    }

    #[test]
    fn a_method_is_tiny_if_its_probes_exceed_the_budget_of_its_own_time() {
        let of = |each: f64| Seen { calls: 100.0, time: 100.0 * each, ..Seen::default() };
        assert!(of(900.0).is_tiny(0.03, PRICES) && !of(1100.0).is_tiny(0.03, PRICES));
        assert!(!Seen { is_root: true, ..of(1.0) }.is_tiny(0.03, PRICES));
    }
}
