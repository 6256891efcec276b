//! How many times its traced load a server takes, where nothing counted its requests.
//!
//! The model cuts the measured CPU time into nominal requests. Their number cancels out of the
//! answer, and their response times would mean nothing, so only the multiple is given.

use anyhow::{Result, bail};
use serde::Serialize;
use tracecast_simulator::{
    self as simulator, Assumption, AssumptionKind, Interval, Load, Model, Resource, RunOptions,
    Step, Traced, Transaction, WhatIf,
};

use super::sampled::Methods;
use super::{APP, app_node, batch, demand};
use crate::analysis::capacity::Variant;
use crate::analysis::coverage::steady_cpu;
use crate::analysis::summary::{Handler, summary};
use crate::collect::StackSums;
use crate::{Time, Traces};

/// Requests a second.
const NOMINAL_RATE: f64 = 100.0;
/// A JVM that keeps fewer cores busy than this had no load.
const IDLE: f64 = 0.01;

#[derive(Clone, Debug, Serialize)]
pub struct Headroom {
    #[serde(flatten)]
    pub base: Multiple,
    /// Of the JVM's cores, without the agent and the JIT compiler.
    pub utilization: f64,
    pub handlers: Vec<Handler>,
    pub what_ifs: Vec<Variant<Multiple>>,
    pub assumptions: Vec<Assumption>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Multiple {
    /// The top load, over the traced one.
    pub headroom: f64,
    pub headroom_range: Interval<f64>,
    /// Always `None`, as is its range.
    pub top_throughput: Option<f64>,
    pub top_throughput_range: Option<Interval<f64>>,
    pub bottleneck: Option<Resource>,
}

pub fn headroom(traces: &Traces, what_ifs: &[WhatIf], methods: &[String]) -> Result<Headroom> {
    let (cpu, length) = steady_cpu(traces);
    let Some(busy) = cpu.share_of(length).filter(|&cores| cores >= IDLE) else {
        bail!("no request was counted, and the JVM was idle; record it under load");
    };
    let (summary, mut stacks) = (summary(traces, None)?, StackSums::default());
    traces.outside_requests(&summary.tally, false).values().for_each(|sums| stacks.absorb(sums));
    batch::refuse(batch::works_in_main(&traces.names, &stacks))?;
    let methods = Methods::new(&traces.names, methods)?;
    let mut parts = methods.cpu(&stacks);
    methods.check(|method| parts.contains_key(&Some(method)))?;
    // The collector's and the kernel's time is on no stack.
    let named: Time = parts.iter().filter(|it| it.0.is_some()).map(|it| *it.1).sum();
    parts.insert(None, cpu.less(named));
    let whole: Time = parts.values().copied().sum();
    let steps = parts.into_iter().filter(|it| it.1 > Time::ZERO).map(|(method, part)| {
        let each = Time::SECOND * (busy / NOMINAL_RATE * part.0 / whole.0);
        Step::visit(APP, simulator::Time::exponential(each.duration()))
            .with_category(WhatIf::category("base", method))
    });
    let mut node = app_node::hardware(traces);
    let utilization = busy / node.usable_cores();
    demand::assume(&mut node, utilization);
    let model = Model {
        traced: Some(Traced::at(NOMINAL_RATE)),
        nodes: vec![node],
        loads: vec![Load::open(NOMINAL_RATE)],
        transactions: vec![Transaction::new("all", 1.0, steps.collect())],
        ..Model::default()
    };
    let multiple = |model: &Model| -> Result<Multiple> {
        let found = simulator::capacity(model, None, &RunOptions { requests: 10_000, seed: 1 })?;
        Ok(Multiple {
            headroom: found.top_throughput / NOMINAL_RATE,
            headroom_range: found.top_throughput_range.map(|top| top / NOMINAL_RATE),
            top_throughput: None,
            top_throughput_range: None,
            bottleneck: found.bottleneck,
        })
    };
    let variant = |it: &WhatIf| {
        Ok(Variant { what_if: it.to_string(), result: multiple(&it.apply(&model)?)? })
    };
    Ok(Headroom {
        base: multiple(&model)?,
        utilization,
        handlers: summary.handlers,
        what_ifs: what_ifs.iter().map(variant).collect::<Result<_>>()?,
        assumptions: assumptions(),
        warnings: summary.tally.warnings,
    })
}

fn assumptions() -> Vec<Assumption> {
    let texts = [
        "Only the CPU limits: no pool, lock or other server is in the answer. No request was \
         counted, so loads are multiples of the traced one, and response times are unknown.",
        "All of the JVM's CPU time grows with the load.",
    ];
    let command = "tracecast record PID --level hooks";
    texts.map(|text| Assumption::new(AssumptionKind::CpuOnly, text, command)).into()
}
