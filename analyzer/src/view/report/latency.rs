//! How the requests' wall times are spread, and how they went over time.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::collect::{PerTransaction, Request, State};
use crate::input::TraceFile;
use crate::{Time, Traces};

const BINS_IN_DECADE: f64 = 10.0;
/// When the requests outlast this many periods, neighbours are joined.
const MOST_PERIODS: usize = 128;
/// Doubling it leads to a whole second.
const SHORTEST_PERIOD: Time = Time(1e9 / 1024.0);

/// Requests by the logarithm of their wall time.
#[derive(Debug, Default)]
pub struct Histogram(BTreeMap<u16, u64>);

impl Histogram {
    /// The bounds and the count of each bin that has a request.
    pub fn bins(&self) -> impl Iterator<Item = ((Time, Time), u64)> {
        let bound = |bin: u16| Time(10_f64.powf(f64::from(bin) / BINS_IN_DECADE));
        self.0.iter().map(move |(&bin, &count)| ((bound(bin), bound(bin + 1)), count))
    }
}

/// The requests that started in some time.
#[derive(Clone, Copy, Debug, Default)]
pub struct Period {
    pub requests: u64,
    pub wall: Time,
    pub longest: Time,
}

impl Period {
    fn join(self, other: Self) -> Self {
        let (requests, longest) = (self.requests + other.requests, self.longest.max(other.longest));
        Self { requests, wall: self.wall + other.wall, longest }
    }
}

#[derive(Debug)]
pub struct Latencies {
    pub histograms: BTreeMap<Arc<str>, Histogram>,
    /// When the first period starts, from the start of the earliest trace.
    pub start: Time,
    pub step: Time,
    pub periods: Vec<Period>,
}

/// Gathers [`Latencies`] from the requests whose wall time `summary` counts.
pub struct Stopwatch {
    histograms: PerTransaction<Histogram>,
    /// By trace, how long after the earliest it started.
    delays: Vec<Time>,
    latencies: Latencies,
}

impl Stopwatch {
    pub fn new(traces: &Traces) -> Self {
        let began = |file: &TraceFile| file.recording.started + file.start().nanos();
        let first = traces.files.iter().map(began).min().unwrap_or_default();
        let from = |file: &TraceFile| file.window.from.map(|from| file.since_start(from));
        let start = traces.files.first().and_then(from).unwrap_or_default();
        let (histograms, periods) = Default::default();
        Self {
            histograms: PerTransaction::default(),
            delays: traces.files.iter().map(|file| began(file).since(first).into()).collect(),
            latencies: Latencies { histograms, start, step: SHORTEST_PERIOD, periods },
        }
    }

    pub fn add(&mut self, request: &Request<'_>) {
        let has_answered = request.state == State::Unfinished && request.end.is_some();
        if request.state != State::Whole && !has_answered {
            return;
        }
        let wall = request.split().wall();
        let bin = (wall.0.max(1.0).log10() * BINS_IN_DECADE) as u16;
        *self.histograms.of(request.transaction).0.entry(bin).or_default() += 1;

        let Latencies { start, step, periods, .. } = &mut self.latencies;
        let at = self.delays[request.trace_index] + request.trace.since_start(request.start);
        let at = at.less(*start);
        while at >= *step * MOST_PERIODS as f64 {
            let join = |pair: &[Period]| pair.iter().copied().fold(Period::default(), Period::join);
            (*periods, *step) = (periods.chunks(2).map(join).collect(), *step * 2.0);
        }
        let index = (at.0 / step.0) as usize;
        periods.resize(periods.len().max(index + 1), Period::default());
        periods[index] = periods[index].join(Period { requests: 1, wall, longest: wall });
    }

    pub fn finish(self) -> Latencies {
        Latencies {
            histograms: self.histograms.into_sorted().into_iter().collect(),
            ..self.latencies
        }
    }
}
