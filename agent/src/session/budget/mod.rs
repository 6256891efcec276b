//! Keeps the cost of tracing within `budget`.
//!
//! The writer adds up the [`costs`] that it sees, and [`skipped_calls`] counts the calls that no request
//! records. Once a second the [`cost_model`] says from those what to give up: first the probes of hot
//! tiny methods, then the calls of a random share of requests.

mod cost_model;

use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use tracecast_control::{Level, Settings};
use tracecast_trace::{MethodId, Nanos, RequestId, Sampling};

use self::cost_model::{Costs, Prices, Seen};
use crate::instrument::{Changes, Selection};
use crate::jvm::Env;
use crate::record::state::When;
use crate::record::{Request, outbox, overhead, probe_cost, sampling, skipped_calls};
use crate::write::costs;
use crate::{clock, failure};

/// A period of less tells too little. The housekeeper comes by once a second.
const SHORTEST_PERIOD: Duration = Duration::from_millis(900);
/// A burst of one period is left alone.
const PERIODS_OVER: u32 = 2;
/// What is kept of the earlier periods at each new one.
const MEMORY: f64 = 0.5;
/// The most periods between two looks for probes to remove.
const LONGEST_REST: u32 = 64;
/// However high its cost, one request in about this many seconds keeps its calls.
const LONGEST_WITHOUT_CALLS: f64 = 10.0;

pub struct Governor {
    budget: f64,
    /// Whether any traced method may start a request.
    is_program: bool,
    /// The moment, the process's CPU time and the requests begun, at the start of the period.
    since: Option<(Instant, Nanos, u64)>,
    /// The stack sampler's CPU time by then.
    sampler: Nanos,
    /// Smoothed, as are the methods' figures.
    costs: Option<Costs>,
    methods: FxHashMap<MethodId, Seen>,
    /// For each request, by the last count of skipped calls.
    passing_calls: f64,
    periods_over: u32,
    /// In the first period on a server that was running already, whose load is no burst.
    acts_at_once: bool,
    /// The periods until the next look for probes to remove, and the length of the rest after it.
    rest: (u32, u32),
    one_in: u32,
    is_live: bool,
    has_removed: bool,
}

fn prices() -> Prices {
    Prices::new(probe_cost::call_cost(), probe_cost::transition_cost().nanos().0 as f64)
}

impl Governor {
    /// `None` if the settings have no budget, or the level has no calls to give up.
    pub fn start(settings: &Settings, level: Level, when: When) -> Option<Self> {
        let budget = settings.budget_in_force().filter(|_| level > Level::Stacks);
        costs::reset(budget.is_some());
        let wants_all = settings.any_method_is_a_root() || settings.slow.is_some();
        let eases_in = budget.is_some() && when == When::Live && !wants_all;
        sampling::ease_in(eases_in.then(|| RequestId(Request::started_so_far() + 1)));
        let mut governor = Self {
            budget: budget?,
            is_program: settings.any_method_is_a_root(),
            since: None,
            sampler: Nanos(0),
            costs: None,
            methods: FxHashMap::default(),
            passing_calls: 0.0,
            periods_over: 0,
            acts_at_once: when == When::Live,
            rest: (0, 1),
            one_in: 1,
            is_live: when == When::Live,
            has_removed: false,
        };
        if governor.acts_at_once {
            governor.close_period();
        }
        Some(governor)
    }

    /// `selection` is `None` if no class may change.
    pub fn review(&mut self, env: Env<'_>, selection: Option<&Selection>, changes: &mut Changes) {
        let Some(costs) = self.close_period() else { return };
        let is_over = costs.with_all_calls() > costs.allowance(self.budget);
        self.periods_over = if is_over { self.periods_over + 1 } else { 0 };
        let may_be_burst = is_over && self.periods_over < PERIODS_OVER && self.one_in == 1;
        let acts_at_once = std::mem::take(&mut self.acts_at_once);
        let waits = may_be_burst && !(acts_at_once && costs.calls > costs.allowance(self.budget));
        // Removing probes takes seconds to pay, so the sample covers the time until then as well.
        if !waits && !self.is_program {
            self.choose_sample(&costs);
        }
        sampling::ease_in(None);
        if let Some(selection) =
            selection.filter(|_| is_over && !may_be_burst && changes.is_empty())
        {
            self.remove_probes(env, selection, &costs, changes);
        }
    }

    fn close_period(&mut self) -> Option<Costs> {
        if self.since.is_some_and(|(began, ..)| began.elapsed() < SHORTEST_PERIOD) {
            return None;
        }
        let now = (Instant::now(), clock::cpu::of_process(), Request::started_so_far());
        let entries = costs::take();
        let total = overhead::totals().sampler;
        let sampler = total.since(std::mem::replace(&mut self.sampler, total)).0 as f64;
        // At first the sampler spends ahead, on naming methods.
        let sampler = if self.acts_at_once { 0.0 } else { sampler };
        let (began, process, requests) = self.since.replace(now)?;
        let seconds = (now.0 - began).as_secs_f64();
        let (requests, one_in) =
            ((now.2 - requests) as f64, f64::from(sampling::recorded_one_in()));
        let passing = (self.passing_calls * requests).max(entries.calls() * (one_in - 1.0));
        let prices = prices();
        let new = Costs {
            process: now.1.since(process).0 as f64 / seconds,
            requests: requests / seconds,
            calls: entries.cost_of_calls(prices.recorded) * one_in / seconds,
            rest: (entries.other_cost(prices.recorded) + passing * prices.turned_away + sampler)
                / seconds,
            one_in,
        };
        self.methods.values_mut().for_each(|seen| seen.fade(MEMORY));
        let rate = (1.0 - MEMORY) * one_in / seconds * entries.scale();
        for (&method, &costs::Timed { calls, time, is_root }) in &entries.methods {
            let seen = Seen { calls, time, is_root, per_second: calls * rate, ..Seen::default() };
            self.methods.entry(method).or_default().add(&seen);
        }
        self.costs = Some(self.costs.map_or(new, |old| old.blend(MEMORY, &new)));
        self.costs
    }

    fn choose_sample(&mut self, costs: &Costs) {
        let most = (costs.requests * LONGEST_WITHOUT_CALLS).max(1.0);
        let one_in = cost_model::settle(self.one_in, costs.one_in_for(self.budget).min(most));
        if one_in != std::mem::replace(&mut self.one_in, one_in) {
            outbox::record(Sampling { at: clock::now(), one_in });
            sampling::afford(one_in);
        }
    }

    fn remove_probes(
        &mut self,
        env: Env<'_>,
        selection: &Selection,
        costs: &Costs,
        changes: &mut Changes,
    ) {
        let (left, length) = &mut self.rest;
        if *left > 0 {
            *left -= 1;
            return;
        }
        // Each round costs the JVM its compiled code, so they come ever more seldom.
        (*left, *length) = (*length, (*length * 2).min(LONGEST_REST));
        if !self.is_program {
            let counted = skipped_calls::take(costs.requests);
            self.passing_calls =
                counted.values().map(|it| it.per_second).sum::<f64>() / costs.requests.max(1.0);
            self.methods.values_mut().for_each(|seen| seen.passing = Default::default());
            for (method, passing) in counted {
                self.methods.entry(method).or_default().passing = passing;
            }
        }
        let prices = prices();
        let drops_untimed =
            cost_model::untimed_matter(self.methods.values(), costs, self.budget, prices);
        let is_tiny = |id| {
            let seen = self.methods.get(&id).filter(|it| drops_untimed || it.calls > 0.0);
            seen.is_some_and(|it| it.is_tiny(self.budget, prices))
        };
        let candidates = selection.dispensable(is_tiny).into_iter();
        // A round discards the hottest code of a server that was running. A larger sample is worth
        // one of them. Any other must lower what tracing costs now.
        let (judged, one_in) = match self.is_live && self.has_removed {
            true => (costs.as_sampled(), costs.one_in),
            false => (*costs, 1.0),
        };
        let candidates = candidates.map(|it| (self.methods[&it.0].cost(prices, one_in), it));
        let chosen = cost_model::hottest(candidates.collect(), &judged, self.budget);
        if !chosen.is_empty() {
            self.has_removed = true;
            let gone = chosen.iter().filter_map(|(method, _)| self.methods.remove(method));
            let passing = gone.map(|seen| seen.passing.per_second).sum::<f64>();
            self.passing_calls = (self.passing_calls - passing / costs.requests.max(1.0)).max(0.0);
            selection.untrace(env, chosen, changes).unwrap_or_else(failure::stop);
            (self.since, self.costs) = (None, None);
            self.close_period();
        }
    }
}
