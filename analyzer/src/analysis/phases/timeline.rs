//! Which phases ran when, and the rates at that time. Several traces are laid end to end.

use std::sync::Arc;

use serde::Serialize;
use tracecast_trace::Ticks;

use super::usage::{Rates, Sums};
use crate::analysis::metrics::Values;
use crate::input::TraceFile;
use crate::{Time, Traces};

#[derive(Clone, Debug, Serialize)]
pub struct Slice {
    /// From the start of the trace.
    pub start_ns: Time,
    pub end_ns: Time,
    /// Of all phases, and outside them.
    pub cpu_ns: Time,
    /// The phase that took the most of it.
    pub phase: Option<Arc<str>>,
    /// A call's counts are spread evenly over its length.
    pub rates: Values,
    /// One for each phase, in the order of the report's.
    pub phases: Vec<SlicePart>,
}

#[derive(Clone, Debug, Serialize)]
pub struct SlicePart {
    pub method: Arc<str>,
    pub cpu_ns: Time,
}

/// Maps a trace's moments to slices.
#[derive(Clone, Copy)]
pub struct Axis {
    pub slices: usize,
    /// How long after its trace's start the first slice begins.
    first: Time,
    width: Time,
    /// The moment of the current trace at which the first slice would begin.
    origin: Time,
    /// The length of the traces so far.
    used: Time,
}

fn extent(file: &TraceFile) -> (Ticks, Time) {
    let (start, end) = file.window_up_to(file.end());
    (start, end.since(start).into())
}

impl Axis {
    pub fn new(traces: &Traces, slices: usize) -> Self {
        let length: Time = traces.files.iter().map(|file| extent(file).1).sum();
        let first = traces.files.first().map(|file| file.since_start(extent(file).0));
        let (slices, first) = (slices.max(1), first.unwrap_or_default());
        let width = (length / slices as f64).max(Time(1.0));
        Self { slices, first, width, origin: Time::ZERO, used: Time::ZERO }
    }

    pub fn go_on_with(&mut self, file: &TraceFile) {
        let (start, length) = extent(file);
        self.origin = Time::from(start) - self.used;
        self.used += length;
    }

    /// The slices that a period of time lies in, each with its share of the period.
    pub fn spread(&self, start: Ticks, end: Ticks) -> impl Iterator<Item = (usize, f64)> + use<> {
        let place = |moment: Ticks| {
            ((Time::from(moment) - self.origin).0 / self.width.0).clamp(0.0, self.slices as f64)
        };
        let (from, to) = (place(start), place(end));
        let [first, last] = [from, to].map(|place| (place as usize).min(self.slices - 1));
        (first..=last).map(move |slice| {
            let inside = to.min(slice as f64 + 1.0) - from.max(slice as f64);
            (slice, if first == last { 1.0 } else { inside / (to - from) })
        })
    }

    /// `phases` has each one's CPU time by slice, and `outside` that of the rest.
    pub fn slices(
        &self,
        rates: &Rates,
        counted: &[Sums],
        outside: &[Time],
        phases: &[(&Arc<str>, &[Time])],
    ) -> Vec<Slice> {
        let slice = |index: usize| {
            let at = |cpu: &[Time]| cpu.get(index).copied().unwrap_or_default().max(Time::ZERO);
            let part = |&(method, cpu): &(&Arc<str>, &[Time])| SlicePart {
                method: method.clone(),
                cpu_ns: at(cpu),
            };
            let phases: Vec<SlicePart> = phases.iter().map(part).collect();
            let busiest = phases.iter().min_by(|a, b| a.cpu_ns.descending(b.cpu_ns));
            Slice {
                start_ns: self.first + self.width * index as f64,
                end_ns: self.first + self.width * (index + 1) as f64,
                cpu_ns: phases.iter().map(|part| part.cpu_ns).sum::<Time>() + at(outside),
                phase: busiest.filter(|it| it.cpu_ns > Time::ZERO).map(|it| it.method.clone()),
                rates: rates.of(&counted[index]),
                phases,
            }
        };
        (0..self.slices).map(slice).collect()
    }
}
