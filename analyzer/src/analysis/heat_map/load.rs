//! What the process did in each column of a heat map.

use tracecast_trace::Ticks;

use crate::input::TraceFile;
use crate::{Time, Traces};

/// The figures of several traces are added.
#[derive(Clone, Copy, Debug)]
pub struct Load {
    /// Of the column, as far as it was recorded.
    pub length: Time,
    pub requests: u64,
    /// `None` if the process's clock was not read around it.
    pub process_cpu: Option<Time>,
    pub paused: Time,
}

pub fn by_column(
    traces: &Traces,
    delays: &[Time],
    (start, step): (Time, Time),
    started: &[u64],
) -> Vec<Load> {
    let files = || traces.files.iter().zip(delays.iter().copied());
    let ends = files().map(|(file, delay)| delay + file.since_start(file.window.cut(file.end())));
    let end = ends.fold(Time::ZERO, Time::max);
    let column = |(index, &requests): (usize, &u64)| {
        let from = start + step * index as f64;
        // A truncated trace has requests after the last moment that it tells of.
        let length = if from < end { step.min(end - from) } else { step };
        let mut load = Load { length, requests, process_cpu: None, paused: Time::ZERO };
        for (file, delay) in files() {
            let [from, to] = [from, from + length]
                .map(|at| file.start() + Ticks::from_nanos(at.less(delay).0 as u64));
            load.paused += file.pauses.overlap(from, to).into();
            let used = cpu_at(file, to).zip(cpu_at(file, from)).map(|(to, from)| to.less(from));
            load.process_cpu = used.into_iter().chain(load.process_cpu).reduce(|a, b| a + b);
        }
        load
    };
    started.iter().enumerate().map(column).collect()
}

/// The process's CPU clock, on a straight line between its readings.
fn cpu_at(file: &TraceFile, moment: Ticks) -> Option<Time> {
    let last = file.samples.len().checked_sub(1).filter(|&last| last > 0)?;
    let next = file.samples.partition_point(|it| it.at < moment).clamp(1, last);
    let (before, after) = (&file.samples[next - 1], &file.samples[next]);
    let share = Time::from(moment.since(before.at)).share_of(after.at.since(before.at).into());
    let used = Time::from(after.process_cpu.since(before.process_cpu));
    Some(Time::from(before.process_cpu) + used * share.unwrap_or(0.0).min(1.0))
}
