//! What a trace's records say of the performance counters.

use tracecast_trace::{CollectorSample, Counters, Extent};

use super::Traces;
use crate::input::names::{Metric, Names};

#[derive(Debug, Default)]
pub struct CounterRecords {
    /// Those that were asked for, each with the reason if it is unavailable.
    pub wanted: Vec<(Metric, Option<String>)>,
    /// In order of time.
    pub collector: Vec<CollectorSample>,
}

impl CounterRecords {
    pub(super) fn declare(&mut self, record: Counters, names: &mut Names) {
        let counters = record.counters.into_iter().map(|counter| {
            let name = names.symbols.intern(&counter.metric);
            (Metric { name, extent: Extent::Call }, counter.unavailable)
        });
        self.wanted = counters.collect();
    }

    /// In the order of a [`CollectorSample`]'s amounts.
    pub fn available(&self) -> impl Iterator<Item = Metric> {
        self.wanted.iter().filter(|(_, why)| why.is_none()).map(|(metric, _)| *metric)
    }
}

/// Says which counters the traces lack, once for each cause.
pub fn unavailable_counters(traces: &Traces) -> Vec<String> {
    let mut warnings = Vec::new();
    for file in &traces.files {
        let refused = file.counters.wanted.iter().filter_map(|(it, why)| Some((it, why.as_ref()?)));
        for alike in Vec::from_iter(refused).chunk_by(|a, b| a.1 == b.1) {
            let names = alike.iter().map(|(metric, _)| &traces.names.symbols[metric.name]);
            let warning =
                format!("unavailable: {}: {}", Vec::from_iter(names).join(", "), alike[0].1);
            if !warnings.contains(&warning) {
                warnings.push(warning);
            }
        }
    }
    warnings
}
