//! The node that stands for the traced JVM.

use tracecast_simulator::{self as simulator, Gc, Node};

use super::observed::Observed;
use super::steps::{rounded, rounded_time};
use crate::collect::Unexplained;
use crate::format::{percent, quantity};
use crate::input::totals::PAUSE_THREADS;
use crate::{Time, Traces};

pub const APP: &str = "app";

/// Where the bytes are not known, every request is taken to allocate this.
const NOMINAL_BYTES: f64 = 1024.0;
const MOST_PAUSES: usize = 32;

/// Its cores and its quota.
pub fn hardware(traces: &Traces) -> Node {
    let mut node = Node::new(APP, 1);
    let mut note = |key: &str, text: &str| node.notes.insert(key.to_owned(), text.to_owned());
    match traces.files.iter().find_map(|file| file.machine.as_ref()) {
        Some(machine) => {
            node.cores = machine.allowed_cores.max(1);
            node.quota =
                machine.cpu_quota.filter(|&quota| quota > 0.0 && quota < node.cores.into());
            note("cores", "measured: those that the JVM could use; assumed to be its alone");
            note("quota", "measured: its control group's limit");
        }
        None => drop(note("cores", "assumed: the trace does not say")),
    }
    node
}

pub fn node(traces: &Traces, seen: &Observed) -> Node {
    let mut node = hardware(traces);
    add_gc(&mut node, traces, seen);
    let mut note = |key: &str, text: &str| node.notes.insert(key.to_owned(), text.to_owned());
    let Some(coverage) = &seen.coverage else {
        node.comment = "No CPU outside requests is assumed: the trace has too few samples.".into();
        return node;
    };
    node.comment = format!(
        "Requests explain {} of the process's CPU time. The rest is lost CPU: the container, \
         the kernel, concurrent GC.",
        percent(coverage.share)
    );
    if let Some(jit) = coverage.jit_cpu_ns {
        node.comment +=
            &format!("\nThe JIT compiler's {jit} is left out, as it is assumed to end.");
    }
    // Beside a health check, the server's real work looks the same in every second.
    let is_blind = seen.tally.unexplained.as_ref().is_some_and(Unexplained::is_nearly_all);
    let parts = coverage.lost_per_second_ns.zip(coverage.lost_per_request_ns);
    let per_request = match parts.filter(|_| !is_blind) {
        Some((per_second, per_request)) => {
            node.lost_cpu = rounded(per_second.seconds());
            note("lost_cpu", "measured: cores that are busy whatever the load");
            note("lost_cpu_per_request", "measured");
            Some(per_request)
        }
        None => {
            note("lost_cpu_per_request", "measured; all of it is assumed to grow with the load");
            let steady = coverage.lost_cpu_ns.less(coverage.jit_cpu_ns.unwrap_or_default());
            steady.per(coverage.requests)
        }
    };
    let paused = seen.pauses.iter().copied().sum::<Time>() / seen.all.counts.requests as f64;
    let collecting = paused * node.gc.as_ref().map_or(0.0, |gc| gc.cores);
    node.lost_cpu_per_request = rounded_time(per_request.unwrap_or_default().less(collecting));
    node
}

fn add_gc(node: &mut Node, traces: &Traces, seen: &Observed) {
    let (mut pauses, paused) = (seen.pauses.clone(), seen.pauses.iter().copied().sum::<Time>());
    if paused < Time(pauses.len().max(1) as f64) {
        return;
    }
    let requests = (seen.all.counts.requests as f64 / pauses.len() as f64).max(0.01);
    let (each, own, bytes) = match seen.allocated.zip(seen.all.mean_allocated_bytes) {
        Some((each, own)) => (each, own.0, ""),
        None => (
            NOMINAL_BYTES / requests.min(1.0),
            0.0,
            "; the bytes are assumed, and equal for all requests",
        ),
    };
    let (every, per_request) = (each * requests, each - own);
    let note = format!("measured: {}{bytes}", quantity(pauses.len() as u64, "pause"));
    pauses.sort_by(|a, b| b.descending(*a));
    let groups = pauses.chunks(pauses.len().div_ceil(MOST_PAUSES));
    let lengths = groups.map(|it| rounded_time(it.iter().copied().sum::<Time>() / it.len() as f64));
    let mean = rounded_time(paused / pauses.len() as f64);
    let cores = pause_cpu(traces).share_of(paused).filter(|&cores| cores > 0.0);
    node.gc = Some(Gc {
        every: rounded(every).max(NOMINAL_BYTES) as u64,
        per_request: rounded(per_request) as u64,
        pause: simulator::Time { mean, ..simulator::Time::empirical(lengths.collect()) },
        cores: rounded(cores.unwrap_or(1.0).min(node.cores.into())),
    });
    node.notes.insert("gc".to_owned(), note);
}

/// What the threads that work in pauses used, within the windows.
fn pause_cpu(traces: &Traces) -> Time {
    let used = traces.files.iter().filter_map(|file| {
        let (start, end) = file.window_up_to(file.end());
        file.thread_totals(&traces.names, PAUSE_THREADS).growth(start, end)
    });
    used.sum()
}
