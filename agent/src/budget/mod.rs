//! Keeps the cost of tracing within `budget`.
//!
//! The writer enters what it sees in the [`ledger`], and a [`census`] counts the calls that no request
//! records. Once a second the housekeeper adds those up, and [`remedy`] says what to give up: first
//! the probes of hot tiny methods, then the calls of a random share of requests.

pub mod census;
pub mod ledger;
mod remedy;

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use tracecast_control::Settings;
use tracecast_trace::{MethodId, Nanos, Sampling};

pub use self::ledger::Edge;
use self::remedy::{Costs, Prices, Seen};
use crate::jvm::Env;
use crate::record::{Request, sampling};
use crate::session::{self, Session};
use crate::write::outbox;
use crate::{calibration, clock, failure};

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

struct Governor {
    budget: f64,
    /// The moment, the process's CPU time and the requests begun, at the start of the period.
    since: Option<(Instant, Nanos, u64)>,
    /// Smoothed, as are the methods' figures.
    costs: Option<Costs>,
    methods: FxHashMap<MethodId, Seen>,
    /// For each request, by the last census.
    passing_calls: f64,
    periods_over: u32,
    /// The periods until the next look for probes to remove, and the length of the rest after it.
    rest: (u32, u32),
    one_in: u32,
}

static GOVERNOR: Mutex<Option<Governor>> = Mutex::new(None);

pub fn begin(settings: &Settings) {
    ledger::reset(settings.budget_in_force().is_some());
    *GOVERNOR.lock() = settings.budget_in_force().map(|budget| Governor {
        budget,
        since: None,
        costs: None,
        methods: FxHashMap::default(),
        passing_calls: 0.0,
        periods_over: 0,
        rest: (0, 1),
        one_in: 1,
    });
}

pub fn review(env: Env<'_>) {
    let (mut governor, session) = (GOVERNOR.lock(), session::current());
    let (Some(governor), Some(session)) = (governor.as_mut(), session) else { return };
    let Some(costs) = governor.close_period() else { return };
    let is_over = costs.with_all_calls() > costs.allowance(governor.budget);
    governor.periods_over = if is_over { governor.periods_over + 1 } else { 0 };
    if is_over && governor.periods_over < PERIODS_OVER && governor.one_in == 1 {
        return;
    }
    // Removing probes takes seconds to pay, so the sample covers the time until then as well.
    if !session.settings.any_method_is_a_root() {
        governor.choose_sample(&costs);
    }
    if is_over {
        governor.remove_probes(env, &session, &costs);
    }
}

fn prices() -> Prices {
    Prices::new(calibration::call_cost(), calibration::crossing_cost().nanos().0 as f64)
}

impl Governor {
    fn close_period(&mut self) -> Option<Costs> {
        if self.since.is_some_and(|(began, ..)| began.elapsed() < SHORTEST_PERIOD) {
            return None;
        }
        let now = (Instant::now(), clock::cpu::of_process(), Request::started_so_far());
        let entries = ledger::take();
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
            rest: (entries.other_cost(prices.recorded) + passing * prices.turned_away) / seconds,
            one_in,
        };
        self.methods.values_mut().for_each(|seen| seen.fade(MEMORY));
        for (method, seen) in entries.methods((1.0 - MEMORY) * one_in / seconds) {
            self.methods.entry(method).or_default().add(&seen);
        }
        self.costs = Some(self.costs.map_or(new, |old| old.blend(MEMORY, &new)));
        self.costs
    }

    fn choose_sample(&mut self, costs: &Costs) {
        let most = (costs.requests * LONGEST_WITHOUT_CALLS).max(1.0);
        let one_in = remedy::settle(self.one_in, costs.one_in_for(self.budget).min(most));
        if one_in != std::mem::replace(&mut self.one_in, one_in) {
            outbox::record(Sampling { at: clock::now(), one_in });
            sampling::afford(one_in);
        }
    }

    fn remove_probes(&mut self, env: Env<'_>, session: &Session, costs: &Costs) {
        let (left, length) = &mut self.rest;
        if *left > 0 {
            *left -= 1;
            return;
        }
        // Each round costs the JVM its compiled code, so they come ever more seldom.
        (*left, *length) = (*length, (*length * 2).min(LONGEST_REST));
        if !session.settings.any_method_is_a_root() {
            let counted = census::take(costs.requests);
            self.passing_calls =
                counted.values().map(|it| it.per_second).sum::<f64>() / costs.requests.max(1.0);
            self.methods.values_mut().for_each(|seen| seen.passing = Default::default());
            for (method, passing) in counted {
                self.methods.entry(method).or_default().passing = passing;
            }
        }
        let prices = prices();
        let drops_untimed =
            remedy::untimed_matter(self.methods.values(), costs, self.budget, prices);
        let is_tiny = |id| {
            let seen = self.methods.get(&id).filter(|it| drops_untimed || it.calls > 0.0);
            seen.is_some_and(|it| it.is_tiny(self.budget, prices))
        };
        let candidates = session.selection.dispensable(is_tiny).into_iter();
        let candidates = candidates.map(|it| (self.methods[&it.0].cost(prices), it));
        let chosen = remedy::hottest(candidates.collect(), costs, self.budget);
        if !chosen.is_empty() {
            let gone = chosen.iter().filter_map(|(method, _)| self.methods.remove(method));
            let passing = gone.map(|seen| seen.passing.per_second).sum::<f64>();
            self.passing_calls = (self.passing_calls - passing / costs.requests.max(1.0)).max(0.0);
            session.selection.untrace(env, chosen).unwrap_or_else(failure::stop);
            (self.since, self.costs) = (None, None);
            self.close_period();
        }
    }
}
