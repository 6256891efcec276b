//! Each thread's states over time.

use crate::Time;
use crate::analysis::threads::{Bucket, ThreadRow, Threads};
use crate::format::{or_missing, percent};
use crate::view::report::axis::{self, Axis};
use crate::view::report::lanes::Lanes;
use crate::view::report::paint::Paint;
use crate::view::report::section::shown;
use crate::view::report::{Html, Section};
use crate::view::tables;

/// Of all traces together, and of each at least.
const MOST_THREADS: usize = 80;
const FEWEST_OF_TRACE: usize = 8;
/// A thread that was busy for less of a bucket than this gets no bar there.
const LEAST_BUSY: f64 = 0.002;

pub fn section(threads: &Threads) -> Section {
    let mut section = Section::new("threads", "Threads");
    let traces = Vec::from_iter(threads.threads.chunk_by(|a, b| a.trace == b.trace));
    if traces.is_empty() {
        return section.missing(
            "No thread ran a request or was sampled. They are sampled once a second, so record \
             for longer:",
            &["tracecast record PID -d 60s -o shop.tct"],
        );
    }
    section.paragraph(
        "A bar's height is how busy the thread was, and its colour what it mostly did. Outside \
         requests, only the CPU and the run queue are known. On the right is its CPU time.",
    );
    let each = (MOST_THREADS / traces.len()).max(FEWEST_OF_TRACE);
    let mut listed = 0;
    for rows in traces.iter().take(MOST_THREADS / each) {
        let rows = &rows[..rows.len().min(each)];
        if traces.len() > 1 {
            section.heading(&rows[0].trace);
        }
        section.add(timelines(rows));
        section.add(html!(
            "<details><summary>The same in figures</summary>{}</details>",
            shown(tables::requests::threads(rows))
        ));
        listed += rows.len();
    }
    section.rest(listed, threads.threads.len(), "tracecast threads --format csv");
    section
}

fn period(bucket: &Bucket) -> (f64, f64) {
    (bucket.start_ns.0, (bucket.start_ns + bucket.length_ns).0)
}

fn timelines(threads: &[ThreadRow]) -> Html {
    let all = threads.iter().flat_map(|it| &it.timeline).map(period);
    let (start, end) = all.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
    let mut lanes = Lanes::new(Axis::between(start, end, axis::time));
    for thread in threads {
        lanes.lane(&thread.name, or_missing(thread.total.cpu_ns));
        for bucket in &thread.timeline {
            let states = bucket.usage.states();
            let busy: Time = states.iter().map(|(_, time)| *time).sum();
            let busy = busy.share_of(bucket.length_ns).filter(|&share| share >= LEAST_BUSY);
            if let Some((share, &(doing, _))) = busy.zip(states.first()) {
                let paint = Paint::from(doing);
                let title = format!("{} busy, mostly {}", percent(share), paint.label);
                lanes.level(paint, period(bucket), share, title);
            }
        }
    }
    lanes.html()
}
