//! How much load a model takes: its top throughput, its load curve, and where an objective ends.

mod cheapest;
mod saturation;

use std::collections::BTreeMap;

use serde::Serialize;

pub use cheapest::{Cheapest, Configuration, NodeChoice, Price, cheapest};
pub use saturation::{Top, saturate};

use crate::assumptions::assumptions;
use crate::objective::Strain;
use crate::range::{End, shorter};
use crate::{
    Assumption, Forecast, Interval, Load, LoadOverride, Model, Objective, Resource, Response,
    ResponseRange, RunOptions, SimulationError, simulate_all,
};

/// The curve's loads, as shares of that which would just saturate the model if nothing queued.
const SHARES: [f64; 11] = [0.02, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95];
/// Users wait for their answers, so they have a steady state beyond that too.
const BEYOND: [f64; 3] = [1.1, 1.5, 2.0];
/// Each cuts the gap around the limit to a third.
const REFINEMENTS: usize = 3;
const MOST_USERS: f64 = 1e6;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Capacity {
    pub load_unit: LoadUnit,
    /// Requests a second at saturation.
    pub top_throughput: f64,
    /// What saturates.
    pub bottleneck: Option<Resource>,
    /// `None` without an objective, or if no load meets it.
    pub limit: Option<Limit>,
    /// By rising load.
    pub curve: Vec<CurvePoint>,
    pub top_throughput_range: Interval<f64>,
    /// The top throughput over the traced one, if the model has that.
    pub headroom: Option<f64>,
    pub headroom_range: Option<Interval<f64>>,
    pub assumptions: Vec<Assumption>,
    #[serde(skip)]
    pub warnings: Vec<String>,
}

/// What is varied: the rate of the open classes if there are any, and else the users.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum LoadUnit {
    Rate,
    Users,
}

/// The highest load that was seen to meet the objective.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Limit {
    pub load: f64,
    /// Where the two ends of the forecast's range cross the objective.
    pub load_range: Interval<f64>,
    pub throughput: Option<f64>,
    /// The busiest resource at that load.
    pub bottleneck: Option<Resource>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CurvePoint {
    pub load: f64,
    pub stable: bool,
    pub throughput: Option<f64>,
    pub response: Response,
    pub rejected_share: Option<f64>,
    /// The utilization of each.
    pub nodes: BTreeMap<String, f64>,
    pub pools: BTreeMap<String, f64>,
    pub meets_objective: Option<bool>,
    pub response_range: ResponseRange,
}

/// All loads are simulated on the same random numbers, so the curve is smooth.
pub fn capacity(
    model: &Model,
    objective: Option<&Objective>,
    options: &RunOptions,
) -> Result<Capacity, SimulationError> {
    model.check()?;
    objective.map_or(Ok(()), |objective| objective.check(model))?;
    let model = &model.compacted();
    let unit = if model.loads.iter().any(Load::is_open) { LoadUnit::Rate } else { LoadUnit::Users };
    let top = saturate(model, options)?;
    let beyond = if unit == LoadUnit::Users { &BEYOND[..] } else { &[] };
    let mut search = Search::new(model, None, &top, unit, *options);
    let full = search.full;
    search.run(SHARES.iter().chain(beyond).map(|share| share * full))?;
    let mut limit = objective.map(|it| search.limit(it, REFINEMENTS)).transpose()?.flatten();
    let [fast, slow] = End::BOTH.map(|end| search.at_end(end, &top, objective));
    let (fast, slow) = (fast?, slow?);
    if let Some(Limit { load_range: [low, high], .. }) = &mut limit {
        *low = slow.limit.map_or(0.0, |it| it[0].min(*low));
        *high = fast.limit.map_or(*high, |it| it[1].max(*high));
    }
    let mut warnings = Vec::new();
    match (objective, &limit) {
        (Some(objective), None) if fast.limit.is_some() && !model.is_exact() => {
            warnings.push(format!(
                "{objective} is met only at the fast end of the forecast's range; loosen it, or \
                 make requests faster"
            ));
        }
        (Some(objective), None) => warnings.push(format!(
            "no load meets {objective}, not even the lightest; loosen it, or make requests faster"
        )),
        (_, Some(limit)) => {
            let run = search.runs.iter().filter(|(load, _)| *load == limit.load);
            let doubts = run.flat_map(|(_, forecast)| &forecast.warnings);
            warnings.extend(doubts.map(|doubt| format!("at the limit, {doubt}")));
        }
        (None, None) => {}
    }
    let curve = search.runs.into_iter().zip(fast.responses.iter().zip(&slow.responses));
    let curve = curve.map(|((load, it), (low, high))| point(load, it, [low, high], objective));
    // At saturation requests leave in convoys, so batch means overstate the run's noise.
    let range = match model.is_exact() {
        true => top.throughput_ci,
        false => [slow.top.min(top.throughput), fast.top.max(top.throughput)],
    };
    let traced = model.traced.as_ref().map(|it| it.rate);
    Ok(Capacity {
        load_unit: unit,
        top_throughput: top.throughput,
        bottleneck: top.bottleneck,
        limit,
        curve: curve.collect(),
        top_throughput_range: range,
        headroom: traced.map(|rate| top.throughput / rate),
        headroom_range: traced.map(|rate| range.map(|top| top / rate)),
        assumptions: assumptions(model, range[1]),
        warnings,
    })
}

struct Search<'a> {
    model: &'a Model,
    /// With none, it is the centre that runs.
    end: Option<End>,
    options: RunOptions,
    unit: LoadUnit,
    top_throughput: f64,
    /// The load that would just saturate the model if nothing queued.
    full: f64,
    /// By rising load.
    runs: Vec<(f64, Forecast)>,
}

/// What one end of the range gives.
struct AtEnd {
    top: f64,
    /// At each load of the centre's. `None` where it is unstable.
    responses: Vec<Option<Response>>,
    limit: Option<Interval<f64>>,
}

impl<'a> Search<'a> {
    fn new(
        model: &'a Model,
        end: Option<End>,
        top: &Top,
        unit: LoadUnit,
        options: RunOptions,
    ) -> Self {
        let full = match unit {
            LoadUnit::Rate => top.varied,
            LoadUnit::Users => top.throughput / model.unhindered_rate() * model.users() as f64,
        };
        Search { model, end, options, unit, top_throughput: top.throughput, full, runs: Vec::new() }
    }

    fn at_end(
        &self,
        end: End,
        centre: &Top,
        objective: Option<&Objective>,
    ) -> Result<AtEnd, SimulationError> {
        let (model, options) = (self.model, shorter(&self.options));
        let top = match model.is_exact() {
            true => centre.clone(),
            false => saturate(&end.of(model, centre.throughput), &options)?,
        };
        let mut search = Search::new(model, Some(end), &top, self.unit, options);
        if model.is_exact() {
            search.runs.clone_from(&self.runs);
            search.runs.iter_mut().for_each(|(_, it)| end.widen(model, it));
        }
        search.run(self.runs.iter().map(|(load, _)| *load))?;
        let responses = search.runs.iter().map(|(_, it)| it.stable.then(|| it.response.clone()));
        let responses = responses.collect();
        let refinements = if model.is_exact() { 0 } else { REFINEMENTS - 1 };
        let limit = objective.map(|it| search.limit(it, refinements)).transpose()?.flatten();
        Ok(AtEnd { top: top.throughput, responses, limit: limit.map(|it| it.load_range) })
    }

    /// Simulates those of the loads that are new.
    fn run(&mut self, loads: impl IntoIterator<Item = f64>) -> Result<(), SimulationError> {
        let round = |load: f64| match self.unit {
            LoadUnit::Rate => format!("{load:.3e}").parse().unwrap_or(load),
            LoadUnit::Users => load.round().clamp(1.0, MOST_USERS),
        };
        let mut loads: Vec<f64> = loads.into_iter().map(round).collect();
        loads.dedup();
        loads.retain(|load| self.runs.iter().all(|(known, _)| known != load));
        let mut models = vec![self.model.clone(); loads.len()];
        for (model, &load) in models.iter_mut().zip(&loads) {
            model.override_load(&match self.unit {
                LoadUnit::Rate => LoadOverride { rate: Some(load), ..Default::default() },
                LoadUnit::Users => LoadOverride { users: Some(load as u32), ..Default::default() },
            })?;
            if let Some(end) = self.end {
                *model = end.of(model, model.unhindered_rate().min(self.top_throughput));
            }
        }
        let mut forecasts = simulate_all(&models, &self.options)?;
        if let Some(end) = self.end {
            forecasts.iter_mut().for_each(|it| end.widen(self.model, it));
        }
        self.runs.extend(loads.into_iter().zip(forecasts));
        self.runs.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(())
    }

    fn limit(
        &mut self,
        objective: &Objective,
        refinements: usize,
    ) -> Result<Option<Limit>, SimulationError> {
        let full = self.full;
        let last_met = |search: &Self| search.runs.iter().rposition(|it| objective.is_met(&it.1));
        while let (LoadUnit::Users, Some((users, forecast))) = (self.unit, self.runs.last())
            && *users < MOST_USERS
            && objective.is_met(forecast)
        {
            self.run([users * 2.0])?;
        }
        for _ in 0..refinements {
            let Some(at) = last_met(self) else { return Ok(None) };
            let low = self.runs[at].0;
            let high = self.runs.get(at + 1).map_or(full.max(low), |(load, _)| *load);
            self.run([1.0, 2.0].map(|thirds| low + (high - low) * thirds / 3.0))?;
        }
        Ok(last_met(self).map(|at| {
            let (load, forecast) = &self.runs[at];
            let low = self.crossing(objective, |strain| strain.interval[1], full)[0].min(*load);
            let high = self.crossing(objective, |strain| strain.interval[0], full)[1].max(*load);
            Limit {
                load: *load,
                load_range: match self.unit {
                    LoadUnit::Rate => [low, high],
                    LoadUnit::Users => [low.floor(), high.floor()],
                },
                throughput: forecast.throughput,
                bottleneck: forecast.bottleneck.clone(),
            }
        }))
    }

    /// The least and the greatest load at which a strain may last rise through 1. They are one,
    /// unless no stable run lies beyond it: then it is anywhere up to the next run, or up to `full`.
    fn crossing(&self, objective: &Objective, of: fn(Strain) -> f64, full: f64) -> [f64; 2] {
        let strains =
            Vec::from_iter(self.runs.iter().map(|it| (it.0, of(objective.strain(&it.1)))));
        let Some(at) = strains.iter().rposition(|(_, strain)| *strain < 1.0) else {
            return [0.0; 2];
        };
        let (low, below) = strains[at];
        match strains.get(at + 1).copied().unwrap_or((full.max(low), f64::INFINITY)) {
            (high, f64::INFINITY) => [low, high],
            (high, above) => [low + (high - low) * (1.0 - below) / (above - below); 2],
        }
    }
}

fn point(
    load: f64,
    forecast: Forecast,
    [low, high]: [&Option<Response>; 2],
    objective: Option<&Objective>,
) -> CurvePoint {
    let meets_objective = objective.map(|objective| objective.is_met(&forecast));
    let Forecast { stable, throughput, response, rejected_share, nodes, pools, .. } = forecast;
    let response_range =
        ResponseRange::around(stable.then_some(&response), low.as_ref(), high.as_ref());
    CurvePoint {
        load,
        stable,
        throughput,
        response,
        rejected_share,
        nodes: nodes.into_iter().filter_map(|(name, it)| Some((name, it.utilization?))).collect(),
        pools: pools.into_iter().filter_map(|(name, it)| Some((name, it.utilization?))).collect(),
        meets_objective,
        response_range,
    }
}
