//! What to change first: the likely changes, each simulated, in the order of their gain.

mod candidates;
mod costs;

use serde::Serialize;

use crate::parallel::each_at_once;
use crate::{
    LoadOverride, Model, Resource, Response, RunOptions, SimulationError, WhatIf, saturate,
    simulate,
};

/// Less than these is no gain: the runs' own noise comes near them.
const LEAST_GAIN: f64 = 0.03;
const LEAST_RESPONSE_GAIN: f64 = 0.05;
/// More hardware speeds up any code, and costs as much more for as long as the server runs. So it
/// ranks as if it gained no more than this.
const HARDWARE_GAIN: f64 = 0.1;
/// The variants run on the same random numbers, so their ratios take fewer requests than a level.
const SHORTER_RUN: u64 = 5;
const FEWEST_REQUESTS: u64 = 4000;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Suggestions {
    /// The best first.
    pub suggestions: Vec<Suggestion>,
    /// The likely changes that would gain nothing.
    pub no_gain: Vec<Suggestion>,
    /// What might gain more, and is not in the model.
    pub unseen: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Suggestion {
    pub what_if: String,
    pub kind: SuggestionKind,
    /// What to do, with names in backticks.
    pub text: String,
    /// Of the node, pool, lock, query, library or method.
    pub name: String,
    /// The one that has most of the cost.
    pub transaction: Option<String>,
    /// The method that runs the query, or takes the lock.
    pub site: Option<String>,
    pub statement: Option<String>,
    /// Of the query, in a request that has its loop.
    pub executions: Option<f64>,
    /// In a mean request: the CPU time, the time in the hold, the query or GC pauses.
    pub cost_ns: Option<u64>,
    pub top_throughput: f64,
    /// Of the top throughput: 0.35 is 35% more.
    pub gain: f64,
    /// What limits the top throughput after the change.
    pub bottleneck: Option<Resource>,
    /// At the model's own load.
    pub response: Response,
    /// Of the mean: -0.2 is 20% shorter. `None` unless that load is stable before and after.
    pub response_change: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SuggestionKind {
    #[default]
    Cores,
    Quota,
    Disk,
    Pool,
    Threads,
    Lock,
    Query,
    Allocation,
    Library,
    Method,
}

impl Suggestion {
    /// `--what-if` and the change, as a shell takes them.
    pub fn option(&self) -> String {
        let is_plain = |it: char| it.is_ascii_alphanumeric() || "._-:=,/+%".contains(it);
        match (self.what_if.chars().all(is_plain), self.what_if.starts_with('-')) {
            (true, false) => format!("--what-if {}", self.what_if),
            (_, false) => format!("--what-if '{}'", self.what_if.replace('\'', r"'\''")),
            (_, true) => format!("--what-if='{}'", self.what_if.replace('\'', r"'\''")),
        }
    }

    fn gains(&self) -> bool {
        self.gain >= LEAST_GAIN || self.response_change.is_some_and(|it| -it >= LEAST_RESPONSE_GAIN)
    }

    /// Those that raise the top throughput come first, and then those that only shorten responses.
    /// Of two that gain about as much, the one with less code to change is the better.
    fn rank(&self) -> (bool, f64, f64) {
        use SuggestionKind::*;
        let raises = self.gain >= LEAST_GAIN;
        let gain = if raises { self.gain } else { -self.response_change.unwrap_or(0.0) };
        let counted = match self.kind {
            Pool | Threads | Lock | Query => gain,
            Method | Allocation => gain * 0.9,
            Library => gain * 0.8,
            Cores | Quota | Disk => gain.min(HARDWARE_GAIN) * 0.8,
        };
        (raises, counted, gain)
    }
}

/// `top_throughput` is the model's own, which the gains are applied to.
pub fn suggest(
    model: &Model,
    top_throughput: f64,
    options: &RunOptions,
) -> Result<Suggestions, SimulationError> {
    let requests = (options.requests / SHORTER_RUN).max(FEWEST_REQUESTS).min(options.requests);
    let options = &RunOptions { requests, ..*options };
    let run = |model: &Model| -> Result<_, SimulationError> {
        Ok((saturate(model, options)?, simulate(&model.compacted(), options)?))
    };
    let (top, before) = run(model)?;
    let steady = match before.stable {
        true => before.clone(),
        false => {
            let mut lighter = model.compacted();
            let rate = Some(top.varied / 2.0);
            lighter.override_load(&LoadOverride { rate, ..LoadOverride::default() })?;
            simulate(&lighter, options)?
        }
    };
    let candidates = candidates::of(model, &steady, top.bottleneck.as_ref());
    // A change that the model cannot take, such as one past a limit, is no suggestion.
    let tried = each_at_once(&candidates, |candidate| {
        let changed = candidate.what_if.parse::<WhatIf>().ok()?.apply(model).ok()?;
        let (new, after) = run(&changed).ok()?;
        let means = after.response.mean_ns.zip(before.response.mean_ns.filter(|&it| it > 0));
        Some(Suggestion {
            top_throughput: top_throughput * new.throughput / top.throughput,
            gain: new.throughput / top.throughput - 1.0,
            bottleneck: new.bottleneck,
            response_change: means.map(|(new, old)| new as f64 / old as f64 - 1.0),
            response: after.response,
            ..candidate.clone()
        })
    });
    let (mut suggestions, no_gain): (Vec<_>, _) =
        tried.into_iter().flatten().partition(Suggestion::gains);
    suggestions.sort_by(|a, b| {
        let (a, b) = (a.rank(), b.rank());
        b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)).then(b.2.total_cmp(&a.2))
    });
    Ok(Suggestions { suggestions, no_gain, unseen: Vec::from_iter(unseen(model)) })
}

fn unseen(model: &Model) -> Option<String> {
    let text = "A recording at the level `stacks` shows no SQL, and only the locks and pools that \
                requests waited for. Record with --level hooks to find N+1 queries and the others.";
    model.traced.as_ref().filter(|it| !it.holds).map(|_| text.to_owned())
}
