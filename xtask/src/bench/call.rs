//! The cost of one traced call: beside the clock's own, beside the peers', on many threads, and
//! outside any request.

use std::env::consts::ARCH;
use std::thread::available_parallelism;

use anyhow::Result;
use camino::Utf8PathBuf;

use super::Options;
use crate::harness::peers::Peer;
use crate::harness::{Execute, Jdk, Jvm, Run, scripts};
use crate::measure::calls::{CallCosts, Requests};
use crate::measure::peer_calls::PeerLaunch;
use crate::measure::series::{Series, show_figure, show_goal};

const MANY_THREADS: u32 = 64;
const JFR_TRACE: &str = "JFR's method trace";

struct PeerSide {
    label: &'static str,
    /// `None` is JFR, which the JDK has.
    peer: Option<Peer>,
    launch: fn(&mut PeerLaunch) -> Result<()>,
    records_each_call: bool,
}

#[rustfmt::skip]
const PEERS: [PeerSide; 6] = [
    PeerSide { label: JFR_TRACE, peer: None, launch: |it| it.jfr_trace(), records_each_call: true },
    PeerSide { label: "async-profiler", peer: Some(Peer::AsyncProfiler), launch: |it| it.async_profiler(), records_each_call: true },
    PeerSide { label: "Kieker", peer: Some(Peer::Kieker), launch: |it| it.kieker(), records_each_call: true },
    PeerSide { label: "OpenTelemetry", peer: Some(Peer::OpenTelemetry), launch: |it| it.open_telemetry(), records_each_call: true },
    PeerSide { label: "JFR's method timing (totals only)", peer: None, launch: |it| it.jfr_timing(), records_each_call: false },
    PeerSide { label: "Glowroot's timer (totals only)", peer: Some(Peer::Glowroot), launch: |it| it.glowroot(), records_each_call: false },
];

#[derive(Default)]
struct Sides {
    untraced: CallCosts,
    traced: CallCosts,
    sampled: CallCosts,
    outside: CallCosts,
    many: CallCosts,
    many_roomy: CallCosts,
    /// Each with its agent.
    peers: Vec<(&'static PeerSide, Utf8PathBuf, CallCosts)>,
    /// The time of two reads of the time-stamp counter, and of the traced launch that followed: all
    /// its requests, the fastest tenth and the slowest.
    stamped: Vec<(f64, [Requests; 3])>,
}

pub fn run(run: &Run, options: &Options) -> Result<()> {
    let jdk = &Jdk::find(25).unwrap_or_else(|| run.jdk.clone());
    let mut sides = Sides::default();
    for side in &PEERS {
        let agent = match side.peer {
            Some(peer) => peer.fetch(run),
            None if jdk.version >= 25 => Some(Utf8PathBuf::new()),
            None => {
                println!("SKIPPED: {}: it needs JDK 25; set JAVA_HOME to one", side.label);
                None
            }
        };
        sides.peers.extend(agent.map(|agent| (side, agent, CallCosts::default())));
    }
    run.compile("CallCost")?;
    let stamp_cost = build_stamp_cost(run)?;

    println!("One call of a small method, on JDK {}", jdk.version);
    let launches = options.launches.unwrap_or(15);
    for launch in 0..launches {
        // In the middle of each period, or at the end of a run too short for that.
        let is_due = |period| {
            launch % period == period / 2 || (launch == launches - 1 && launch < period / 2)
        };
        sides.launch_own(run, &jdk.jvm(), stamp_cost.as_ref())?;
        if is_due(3) {
            // With more busy threads than cores the writer gets too little of one, and requests are
            // dropped. The second side has the room to keep them all.
            let jvm = jdk.jvm().flag(format!("-Dcalls.threads={MANY_THREADS}"));
            sides.many.trace(run, &jvm, "")?;
            sides.many_roomy.trace(run, &jvm, "buffer=2g")?;
        }
        for (side, agent, costs) in &mut sides.peers {
            if is_due(if side.peer.is_none() { 3 } else { 5 }) {
                (side.launch)(&mut PeerLaunch { run, jdk, agent, costs })?;
            }
        }
    }
    sides.show_calling_thread();
    sides.show_against_stamps();
    sides.show_whole_process();
    sides.show_many_threads()?;
    println!("CPU time of a thread outside any request");
    sides.outside.thread.show("with probes", "ns");
    let added = sides.outside.thread.median() - sides.untraced.thread.median();
    show_goal("more than untraced, in ns", added, 2.0);
    Ok(())
}

fn build_stamp_cost(run: &Run) -> Result<Option<Utf8PathBuf>> {
    if ARCH != "x86_64" {
        println!("SKIPPED: the time-stamp counter: only x86-64 has it");
        return Ok(None);
    }
    let (source, program) = (scripts::harness("bench/stamp_cost.c"), run.file("stamp_cost"));
    command!("cc", "-O2", "-Wall", "-Wextra", "-Werror", "-o", program, source).show()?;
    Ok(Some(program))
}

impl Sides {
    fn launch_own(&mut self, run: &Run, jvm: &Jvm, stamp_cost: Option<&Utf8PathBuf>) -> Result<()> {
        let short = jvm.flag("-Dcalls.measure=200");
        self.untraced.launch(run, &short.flag("-Dcalls.warmUp=200"))?;
        let stamps = stamp_cost.map(|program| command!(program).json::<f64>()).transpose()?;
        let (launch, _) = self.traced.trace_all(run, jvm, "")?;
        self.stamped.extend(stamps.map(|it| (it, [launch.all, launch.fastest, launch.slowest])));
        self.sampled.trace_all(run, jvm, "timing=sampled")?;
        self.outside.trace_all(run, &short.flag("-Dcalls.outside=true"), "").map(drop)
    }

    fn show_calling_thread(&self) {
        let [untraced, traced, sampled] =
            [&self.untraced, &self.traced, &self.sampled].map(|it| &it.thread);
        println!("CPU time of the calling thread");
        untraced.show("untraced", "ns");
        traced.show("Tracecast, wall and CPU time, to a file", "ns");
        sampled.show("Tracecast, timing=sampled", "ns");
        show_figure(
            "a sampled call's cost over a timed one's",
            sampled.added_over(traced, untraced),
        );
        if let Some((_, _, jfr)) = self.peers.iter().find(|it| it.0.label == JFR_TRACE) {
            let ratio = traced.added_over(&jfr.thread, untraced);
            show_goal("a timed call's cost over JFR's method trace", ratio, 0.5);
        }
    }

    fn show_against_stamps(&mut self) {
        if self.stamped.is_empty() {
            return;
        }
        let ratio = |(stamps, [all, ..]): &(f64, [Requests; 3])| all.thread_ns / stamps;
        self.stamped.sort_by(|one, other| ratio(one).total_cmp(&ratio(other)));
        let launches = || self.stamped.iter();
        Series::from_iter(launches().map(|it| it.0))
            .show("two bare reads of the time-stamp counter", "ns");
        show_goal(
            "a traced call over those",
            Series::from_iter(launches().map(ratio)).median(),
            1.4,
        );
        println!(
            "That ratio in each launch, and in its fastest and slowest tenth of requests. In brackets: the time of a loop"
        );
        println!("of arithmetic that ran between those requests, over its best.");
        println!("  {:<15}{:<15}slowest", "launch", "fastest");
        let best = Series::from_iter(launches().flat_map(|it| it.1).map(|it| it.gauge_ns)).least();
        for (stamps, parts) in launches() {
            let cell =
                |it: Requests| format!("{:.2} ({:.2})", it.thread_ns / stamps, it.gauge_ns / best);
            println!("  {}", parts.map(cell).join("    "));
        }
    }

    fn show_whole_process(&self) {
        let over = |peer: &CallCosts| {
            self.traced.process.added_over(&peer.process, &self.untraced.process)
        };
        println!("CPU time of the whole process, but for the compiler");
        self.untraced.process.show("untraced", "ns");
        show_tracer(&self.traced, "Tracecast");
        show_tracer(&self.sampled, "Tracecast, timing=sampled");
        for (side, _, costs) in &self.peers {
            show_tracer(costs, side.label);
            show_figure("  Tracecast's cost over this", over(costs));
        }
        let tracers = self.peers.iter().filter(|it| it.0.records_each_call);
        let fastest = tracers
            .min_by(|one, other| one.2.process.median().total_cmp(&other.2.process.median()));
        if let Some((side, _, costs)) = fastest {
            show_goal(&format!("over the fastest tracer, {}", side.label), over(costs), 0.5);
        }
    }

    fn show_many_threads(&self) -> Result<()> {
        let cores = available_parallelism()?;
        println!("CPU time of the whole process, with {MANY_THREADS} threads on {cores} cores");
        for (costs, label) in [(&self.many, "the default buffer"), (&self.many_roomy, "buffer=2g")]
        {
            show_tracer(costs, label);
            let ratio = costs.process.over(&self.traced.process);
            if costs.kept.least() >= 100.0 {
                show_goal("  over one thread", ratio, 1.2);
            } else {
                show_figure("  over one thread, but with calls lost", ratio);
            }
        }
        Ok(())
    }
}

fn show_tracer(costs: &CallCosts, label: &str) {
    costs.process.show(label, "ns");
    costs.thread.show("  on the calling thread", "ns");
    costs.kept.show("  calls recorded", "%");
    costs.bytes.show("  written for a call", "B");
}
