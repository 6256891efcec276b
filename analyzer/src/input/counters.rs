//! What a trace's records say of the performance counters.

use tracecast_trace::{CollectorSample, Counters, Extent};

use crate::calls::Metric;
use crate::names::Names;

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
