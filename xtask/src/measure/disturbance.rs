//! What a tool does to a warm server and its clients, from its attach until well after its stop.

use std::collections::HashSet;
use std::fs;
use std::ops::Range;
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result};
use statrs::statistics::{Data, OrderStatistics};

use super::pinned::Pinned;
use super::series::show_goal;
use crate::harness::load::Load;
use crate::harness::{Server, since_1970};

const WINDOW: Duration = Duration::from_secs(5);
const STEP: Duration = Duration::from_secs(1);

pub struct Disturbance {
    pub worst_p95_ms: f64,
    /// For a request: until the stop, and after it.
    cpu_us: [f64; 2],
    /// How many were in use before, and how many of them no longer are. JDK 8 cannot list them.
    c2_methods: Option<(usize, usize)>,
    failed_requests: u64,
}

/// When a request was due, since 1970, and its response time.
type Responses = [(Duration, Duration)];

impl Disturbance {
    /// `tool` attaches, records and stops. The load goes on for `after` more seconds.
    pub fn measure(
        pinned: &mut Pinned,
        server: &Server,
        load: &Load,
        after: u64,
        tool: impl FnOnce() -> Result<()>,
    ) -> Result<Self> {
        let can_list = pinned.server_jvm.jdk.version > 8;
        let list = || anyhow::Ok(c2_methods(&server.jcmd("Compiler.codelist")?));
        server.jcmd("VM.version")?;
        let before = can_list.then(list).transpose()?;
        let file = pinned.run.file("responses");
        let (marks, report) = pinned.during(&load.option("--responses", &file), || {
            let mark = || anyhow::Ok((since_1970(), server.cpu_time()?));
            let attached = mark()?;
            tool()?;
            let stopped = mark()?;
            sleep(Duration::from_secs(after));
            Ok([attached, stopped, mark()?])
        })?;
        let responses = parse_responses(&fs::read_to_string(file)?)?;
        let cpu_us = [0, 1].map(|at| {
            let ((from, cpu_before), (to, cpu_after)) = (marks[at], marks[at + 1]);
            let answered = responses.iter().filter(|it| (from..to).contains(&(it.0 + it.1)));
            (cpu_after - cpu_before).as_secs_f64() * 1e6 / answered.count() as f64
        });
        let c2_methods = match before {
            Some(before) => Some((before.len(), before.difference(&list()?).count())),
            None => None,
        };
        let worst_p95_ms = worst_p95_ms(&responses, marks[0].0..marks[2].0);
        Ok(Self { worst_p95_ms, cpu_us, c2_methods, failed_requests: report.errors })
    }

    pub fn show_header() {
        let columns = "worst p95, ms   CPU, us   after it   C2 methods lost   failed";
        println!("  {:<28} {columns}", "");
    }

    pub fn show(&self, label: &str) {
        let Self { worst_p95_ms: p95, cpu_us: [during, after], failed_requests: failed, .. } = self;
        let lost = self.c2_methods.map_or("-".into(), |(all, lost)| format!("{lost} of {all}"));
        println!("  {label:<28} {p95:13.1} {during:9.0} {after:10.0} {lost:>17} {failed:8}");
    }

    /// Holds a recording at that level against the control that came before it.
    pub fn judge(&self, control: Option<&Self>, level: &str) {
        if let Some(control) = control {
            show_goal(
                "  worst p95 over the control's",
                self.worst_p95_ms / control.worst_p95_ms,
                1.25,
            );
        }
        if let Some((all, lost)) = self.c2_methods.filter(|_| level == "stacks") {
            show_goal("  C2 methods lost, %", 100.0 * lost as f64 / all as f64, 1.0);
        }
        show_goal("  failed requests", self.failed_requests as f64, 0.0);
    }
}

fn parse_responses(text: &str) -> Result<Vec<(Duration, Duration)>> {
    let parse = |line: &str| {
        let (due, response) = line.split_once(' ').context("a response has no time")?;
        Ok((Duration::from_nanos(due.parse()?), Duration::from_nanos(response.parse()?)))
    };
    text.lines().map(parse).collect()
}

/// Of the windows that begin at each second of `span`. A request belongs where it was due.
fn worst_p95_ms(responses: &Responses, span: Range<Duration>) -> f64 {
    let starts = (0..).map(|step| span.start + STEP * step);
    let starts = starts.take_while(|&start| start == span.start || start + WINDOW <= span.end);
    let p95 = |start| {
        let within = responses.iter().filter(|it| (start..start + WINDOW).contains(&it.0));
        Data::new(within.map(|it| it.1.as_secs_f64() * 1e3).collect::<Vec<_>>()).percentile(95)
    };
    starts.map(p95).fold(f64::NAN, f64::max)
}

/// The ids of the compilations in use at tier 4. A line starts with the id, the tier and the state.
fn c2_methods(code_list: &str) -> HashSet<String> {
    let id = |line: &str| {
        let (id, rest) = line.split_once(' ')?;
        rest.starts_with("4 0 ").then(|| id.to_owned())
    };
    code_list.lines().filter_map(id).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_stall_decides_the_worst_window_wherever_it_falls() {
        let ms = Duration::from_millis;
        let with_stall = |stall: Range<u64>| {
            let response = |due| (ms(due), ms(if stall.contains(&due) { 900 } else { 2 }));
            let responses: Vec<_> = (0..70_000).step_by(10).map(response).collect();
            worst_p95_ms(&responses, ms(10_000)..ms(60_000)).round()
        };
        assert_eq!(with_stall(14_800..15_200), 900.0);
        assert_eq!(with_stall(59_600..60_000), 900.0);
        assert_eq!(with_stall(20_000..20_100), 2.0);
        assert_eq!(with_stall(9_000..10_000), 2.0);
    }

    #[test]
    fn only_c2_methods_in_use_are_counted() {
        let list = "7 4 0 a.B.c()V [0x1]\n8 3 0 a.B.d()V [0x2]\n9 4 2 a.B.e()V [0x3]\n";
        assert_eq!(c2_methods(list), HashSet::from(["7".to_owned()]));
    }
}
