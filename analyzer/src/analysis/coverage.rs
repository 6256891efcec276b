//! How much of the process's CPU time the requests explain, and what the rest is.

mod overhead;
mod track;

use serde::Serialize;
use tracecast_trace::Ticks;

pub use self::overhead::Overhead;
use self::track::{Slot, Track};
use crate::collect::Request;
use crate::format::percent;
use crate::{Time, Traces};

/// A JIT compiler that takes more of the process's CPU time than this is far from done.
const WARM_JIT_SHARE: f64 = 0.15;
/// Nor is a JVM warm in which a request first took this many times the CPU that it took at last.
const WARM_COST_RATIO: f64 = 1.5;
/// The share of a slot that the load must span for the slot to count, unless none does.
const FILLED: f64 = 0.9;

/// Sums over the sampled seconds in which requests ran.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Coverage {
    pub window_ns: Time,
    /// Requests started, dropped ones included.
    pub requests: u64,
    /// Of the recorded requests, those that started in these seconds, and all.
    pub covered_requests: u64,
    pub all_requests: u64,
    pub process_cpu_ns: Time,
    /// In the agent's threads, in rewriting classes, and in probes.
    pub agent_cpu_ns: Time,
    pub request_cpu_ns: Time,
    /// The requests' share of the process's CPU time, less the agent's.
    pub share: f64,
    /// The rest. It consists of the three parts that follow, as far as they are known.
    pub lost_cpu_ns: Time,
    pub jit_cpu_ns: Option<Time>,
    /// In each second, whatever the load. `None` if the samples cannot tell the parts apart.
    pub lost_per_second_ns: Option<Time>,
    pub lost_per_request_ns: Option<Time>,
    /// Why the figures may not be those of a warm JVM that is not traced.
    #[serde(skip)]
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub seconds: Vec<Second>,
}

/// One of those seconds.
#[derive(Clone, Copy, Debug)]
pub struct Second {
    pub start: Ticks,
    pub length: Time,
    pub requests: u64,
    /// The process's, without the agent's and the JIT compiler's.
    pub cpu: Time,
}

/// Lays the requests' CPU time beside the process's.
pub struct Meter<'a> {
    traces: &'a Traces,
    tracks: Vec<Track>,
    requests: u64,
}

impl<'a> Meter<'a> {
    pub fn new(traces: &'a Traces) -> Self {
        let track = |file| Track::new(&traces.names, file);
        Self { traces, tracks: traces.files.iter().map(track).collect(), requests: 0 }
    }

    pub fn add(&mut self, request: &Request<'_>) {
        if request.segments.is_empty() {
            return;
        }
        self.requests += 1;
        self.tracks[request.trace_index].add(request);
    }

    /// The coverage is `None` if no request ran between two samples. The overhead is taken over the
    /// same seconds, and over those in which the agent made the JVM compile. With no requests it is
    /// taken over all.
    pub fn finish(self) -> (Option<Coverage>, Option<Overhead>) {
        let (mut busy, mut idle, mut costly) = (Vec::new(), Vec::new(), Vec::new());
        let mut disturbed = false;
        for (file, track) in self.traces.files.iter().zip(self.tracks) {
            let (load, mut slots) = (track.busy, track.into_slots());
            slots.retain(|slot| file.window.covers(slot.start, slot.end));
            disturbed |= slots.iter().any(|it| {
                it.recompiling > Some(Time::ZERO) && file.disturbances.overlap(it.start, it.end)
            });
            let Some((first, last)) = load else {
                costly.extend(slots.into_iter().filter(|_| self.requests == 0));
                continue;
            };
            let mut loaded = Vec::new();
            for mut slot in slots.iter().copied().filter(|slot| slot.end > first) {
                if file.dropped_requests > 0 && slot.started > slot.seen && slot.seen > 0 {
                    // Dropped requests are taken to have cost what the others did.
                    let scale = slot.started as f64 / slot.seen as f64;
                    (slot.requests, slot.tracing) = (slot.requests * scale, slot.tracing * scale);
                }
                slot.started = slot.started.max(slot.seen);
                idle.extend((slot.started == 0 && slot.requests == Time::ZERO).then_some(slot));
                loaded.extend((slot.start < last).then_some(slot));
            }
            // The seconds in which the load starts and stops may hold the JVM's start and end too.
            let is_filled = |slot: &Slot| {
                Time::from(slot.end.min(last).since(slot.start.max(first)))
                    >= slot.length() * FILLED
            };
            if loaded.iter().any(is_filled) {
                loaded.retain(is_filled);
            }
            let is_loaded =
                |slot: &Slot| loaded.binary_search_by_key(&slot.start, |it| it.start).is_ok();
            costly.extend(
                slots.iter().filter(|it| it.recompiling > Some(Time::ZERO) && !is_loaded(it)),
            );
            costly.extend(&loaded);
            let is_calm = |slot: &Slot| !file.disturbances.exclude(slot.start, slot.end);
            if loaded.iter().any(is_calm) {
                loaded.retain(is_calm);
            }
            busy.append(&mut loaded);
        }
        (Coverage::over(&busy, &idle, self.requests), Overhead::over(&costly, disturbed))
    }
}

/// The CPU time of a warm process that is not traced, and the time in which it used that.
pub fn steady_cpu(traces: &Traces) -> (Time, Time) {
    let (mut cpu, mut length) = (Time::ZERO, Time::ZERO);
    for file in &traces.files {
        for slot in Track::new(&traces.names, file).into_slots() {
            if file.window.covers(slot.start, slot.end)
                && !file.disturbances.exclude(slot.start, slot.end)
            {
                (cpu, length) = (cpu + slot.lost(), length + slot.length());
            }
        }
    }
    (cpu, length)
}

impl Coverage {
    fn over(busy: &[Slot], idle: &[Slot], all_requests: u64) -> Option<Self> {
        let sum = |time: fn(&Slot) -> Time| busy.iter().map(time).sum::<Time>();
        let (window_ns, process_cpu_ns) = (sum(Slot::length), sum(|slot| slot.process));
        let tracing = sum(|slot| slot.tracing).min(sum(|slot| slot.requests));
        let (agent_cpu_ns, request_cpu_ns) =
            (sum(|slot| slot.agent) + tracing, sum(|slot| slot.requests) - tracing);
        let own = process_cpu_ns.less(agent_cpu_ns);
        let requests = busy.iter().map(|slot| slot.started).fold(0, u64::saturating_add);
        let jit_cpu_ns = busy.iter().map(|slot| slot.jit).sum::<Option<Time>>();
        let steady = sum(Slot::lost).max(Time::ZERO);
        let fixed = idle_rate(idle).or_else(|| fitted_rate(busy));
        let fixed = fixed.map(|share| (window_ns * share).min(steady));
        let mut coverage = Coverage {
            window_ns,
            requests,
            covered_requests: busy.iter().map(|slot| slot.seen).sum(),
            all_requests,
            process_cpu_ns,
            agent_cpu_ns,
            request_cpu_ns,
            share: request_cpu_ns.share_of(own)?.min(1.0),
            lost_cpu_ns: own.less(request_cpu_ns),
            jit_cpu_ns: jit_cpu_ns.map(|jit| jit.min(own.less(request_cpu_ns))),
            lost_per_second_ns: fixed.map(|fixed| fixed / window_ns.seconds()),
            lost_per_request_ns: fixed.and_then(|fixed| (steady - fixed).per(requests)),
            warnings: Vec::new(),
            seconds: Vec::from_iter(busy.iter().map(|slot| Second {
                start: slot.start,
                length: slot.length(),
                requests: slot.started,
                cpu: slot.lost() + slot.requests.less(slot.tracing),
            })),
        };
        if let Some(sign) = coverage.coldness(busy) {
            coverage.warnings.push(format!(
                "{sign}, so the figures are those of a cold JVM; run the load for longer, and \
                 leave out its start with --from"
            ));
        }
        if tracing > request_cpu_ns {
            coverage.warnings.push(format!(
                "the probes took {tracing} and the requests themselves {request_cpu_ns}, so CPU \
                 times and coverage are uncertain; leave out the smallest methods with --exclude"
            ));
        }
        Some(coverage)
    }

    fn coldness(&self, busy: &[Slot]) -> Option<String> {
        let jit = self.jit_cpu_ns.and_then(|jit| jit.share_of(self.process_cpu_ns));
        if let Some(share) = jit.filter(|&share| share > WARM_JIT_SHARE) {
            return Some(format!("the JIT compiler took {} of the CPU time", percent(share)));
        }
        if busy.iter().all(|slot| slot.is_start_up) {
            return Some("the requests all ran in the first seconds of tracing".to_owned());
        }
        let per_request = |slots: &[Slot]| {
            let cpu: Time = slots.iter().map(|slot| slot.requests).sum();
            cpu.per(slots.iter().map(|slot| slot.seen).sum())
        };
        let half = busy.len() / 2;
        let ratio = per_request(&busy[..half])?.share_of(per_request(&busy[half..])?)?;
        (ratio > WARM_COST_RATIO).then(|| {
            format!(
                "a request took {ratio:.1} times as much CPU in the first half as in the second"
            )
        })
    }
}

/// The cores that the process keeps busy with no load: the median over the seconds that had none.
fn idle_rate(idle: &[Slot]) -> Option<f64> {
    const LEAST_SLOTS: usize = 3;
    let mut rates: Vec<f64> =
        idle.iter().filter_map(|it| it.lost().share_of(it.length())).collect();
    rates.sort_by(f64::total_cmp);
    (rates.len() >= LEAST_SLOTS).then(|| rates[rates.len() / 2].max(0.0))
}

/// The same from a least-squares line through lost CPU against load, if the load varied enough for
/// the line to be known at zero: to within a fifth of the mean.
fn fitted_rate(busy: &[Slot]) -> Option<f64> {
    const LEAST_SLOTS: usize = 8;
    let whole = busy.iter().filter(|slot| slot.length() > Time::SECOND / 2.0);
    let points: Vec<(f64, f64)> = whole
        .map(|it| (it.started as f64 / it.length().seconds(), it.lost().0 / it.length().0))
        .collect();
    let n = points.len() as f64;
    let sum = |term: &dyn Fn(f64, f64) -> f64| points.iter().map(|&(x, y)| term(x, y)).sum::<f64>();
    let (mean_x, mean_y) = (sum(&|x, _| x) / n, sum(&|_, y| y) / n);
    let spread = sum(&|x, _| (x - mean_x).powi(2));
    let slope = sum(&|x, y| (x - mean_x) * (y - mean_y)) / spread;
    let intercept = mean_y - slope * mean_x;
    let variance = sum(&|x, y| (y - intercept - slope * x).powi(2)) / (n - 2.0);
    let error = (variance * (1.0 / n + mean_x.powi(2) / spread)).sqrt();
    (points.len() >= LEAST_SLOTS && slope >= 0.0 && error < mean_y / 5.0)
        .then(|| intercept.max(0.0))
}
