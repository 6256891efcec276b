//! How much load the traced server takes, as it is and after changes.

use anyhow::{Result, anyhow};
use serde::Serialize;
use tracecast_simulator::{
    self as simulator, Capacity, Cheapest, Model, Objective, Price, RunOptions, Suggestions, WhatIf,
};

use super::model::{Measured, batch, hints};
use super::traffic::Traffic;

#[derive(Clone, Debug)]
pub struct Question {
    pub objective: Option<Objective>,
    pub what_ifs: Vec<WhatIf>,
    /// With any, the cheapest hardware that meets the objective at the model's load is wanted.
    pub prices: Vec<Price>,
    /// For each point of a curve.
    pub run: RunOptions,
}

impl Default for Question {
    fn default() -> Self {
        let (objective, what_ifs, prices) = Default::default();
        Self { objective, what_ifs, prices, run: RunOptions { requests: 50_000, seed: 1 } }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct CapacityReport {
    pub objective: Option<Objective>,
    #[serde(flatten)]
    pub base: Capacity,
    /// `None` for a model file.
    pub measured: Option<Measured>,
    #[serde(flatten)]
    pub suggested: Suggestions,
    pub what_ifs: Vec<Variant<Capacity>>,
    pub cheapest: Option<Cheapest>,
    /// What `--load` found.
    pub traffic: Option<Traffic>,
    pub warnings: Vec<String>,
}

impl CapacityReport {
    pub fn set_traffic(&mut self, traffic: Option<Traffic>) {
        if let Some(traffic) = &traffic {
            let variants = self.what_ifs.iter_mut().map(|it| &mut it.result);
            variants.chain([&mut self.base]).for_each(|it| traffic.explain(&mut it.assumptions));
        }
        self.traffic = traffic;
    }
}

/// A result for a changed model.
#[derive(Clone, Debug, Serialize)]
pub struct Variant<T> {
    pub what_if: String,
    #[serde(flatten)]
    pub result: T,
}

/// What a table of variants calls the unchanged model.
pub const UNCHANGED: &str = "as it is";

impl<T> Variant<T> {
    pub fn unchanged(result: T) -> Self {
        Self { what_if: UNCHANGED.to_owned(), result }
    }
}

pub fn capacity(
    model: &Model,
    measured: Option<Measured>,
    question: &Question,
) -> Result<CapacityReport> {
    let Question { objective, what_ifs, prices, run } = question;
    batch::refuse(measured.as_ref().is_some_and(|it| it.is_batch))?;
    let changed = what_ifs.iter().map(|it| it.apply(model)).collect::<Result<Vec<_>, _>>()?;
    let (mut cheapest, mut warnings) = (None, Vec::new());
    if !prices.is_empty() {
        let objective = objective.as_ref().ok_or_else(|| anyhow!("prices need an objective"))?;
        match simulator::cheapest(model, objective, prices, run)? {
            Ok(found) => cheapest = Some(found),
            Err(why) => warnings.push(why),
        }
    }
    let base = simulator::capacity(model, objective.as_ref(), run)?;
    warnings.extend(base.warnings.clone());
    warnings.extend(hints::of_capacity(model, &base));
    let suggested = simulator::suggest(model, base.top_throughput, run)?;
    let mut variants = Vec::new();
    for (what_if, model) in what_ifs.iter().zip(changed) {
        let mut result = simulator::capacity(&model, objective.as_ref(), run)?;
        result.warnings.extend(hints::of_capacity(&model, &result));
        warnings.extend(result.warnings.iter().map(|warning| format!("with {what_if}, {warning}")));
        variants.push(Variant { what_if: what_if.to_string(), result });
    }
    let objective = objective.clone();
    Ok(CapacityReport {
        objective,
        base,
        measured,
        suggested,
        traffic: None,
        what_ifs: variants,
        cheapest,
        warnings,
    })
}
