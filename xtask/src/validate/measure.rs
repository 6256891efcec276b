//! The stage that traces and measures.

use std::collections::{BTreeMap, HashMap};
use std::hint::black_box;
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::Result;
use camino::Utf8Path;
use nix::sched::{CpuSet, sched_setaffinity};
use nix::unistd::Pid;
use procfs::{CpuInfo, Current};

use super::experiment::{Basis, Experiment, Measured, Point, Setup, Traced};
use super::setups::Servers;
use super::{Options, progress};
use crate::harness::{App, Execute, Run, since_1970};
use crate::measure::pinned::{Pinned, SATURATING_USERS};
use crate::measure::series::Series;

/// The time that is kept for forecasting.
const FORECASTING: Duration = Duration::from_secs(40);

struct Measuring<'a> {
    options: &'a Options,
    servers: Servers,
    pinned: Pinned<'a>,
    tops: BTreeMap<Setup, f64>,
}

/// It makes the rounds that were asked for, or else as many as end by `deadline`, and at least two.
pub fn stage(
    run: &Run,
    options: &Options,
    app: App,
    out: &Utf8Path,
    deadline: Instant,
) -> Result<()> {
    let changes = [Setup::Mix, Setup::Pool, Setup::Latency, Setup::Replication].into_iter();
    let changes = changes.filter(|it| options.changes.contains(it));
    let changes = changes.filter(|&it| it != Setup::Replication || app == App::Trade);
    let setups: Vec<_> = [Setup::Usual].into_iter().chain(changes).collect();
    // Lower thresholds bring the rarer requests to their final code within the warm-up.
    let mut pinned = Pinned::new(run, app, &run.jdk, &["-XX:CompileThresholdScaling=0.25"])?;
    let servers = Servers::start(&pinned, &setups)?;
    progress(app, "warming up");
    let loads: Vec<_> =
        servers.jvms.iter().map(|it| (it, servers.load(&pinned, it, false))).collect();
    pinned.warm_up(&loads, options.warm_up)?;

    let latency_ns = servers.begin_latency(&pinned)?;
    let mut measuring = Measuring { options, servers, pinned, tops: BTreeMap::new() };
    let mut experiment = Experiment {
        app,
        machine: machine(run)?,
        latency_ns,
        points: measuring.plan_points(&setups)?,
        traced: BTreeMap::new(),
        loops: Vec::new(),
        compilers: Vec::new(),
    };
    let (began, mut rounds) = (Instant::now(), 0);
    let wants_more = |rounds| match options.repeats {
        Some(repeats) => rounds < repeats,
        None => Instant::now() + began.elapsed() / rounds + FORECASTING < deadline,
    };
    while rounds < 2 || wants_more(rounds) {
        rounds += 1;
        progress(app, &format!("round {rounds}"));
        measuring.run_round(rounds, &mut experiment)?;
    }
    drop(measuring);
    fs::create_dir_all(out)?;
    for trace in experiment.traced.keys().map(|basis| format!("{}.tct", basis.server())) {
        fs::copy(run.file(&trace), out.join(trace))?;
    }
    experiment.write(out)
}

fn machine(run: &Run) -> Result<String> {
    let (_, version) = run.jdk.jvm().command().arg("-version").read_both()?;
    let processors = CpuInfo::current()?;
    let processor = processors.model_name(0).unwrap_or("an unnamed processor");
    Ok(format!("{}; {processor}", version.lines().next().unwrap_or_default()))
}

impl Measuring<'_> {
    /// A setup's loads are shares of the median of three top throughputs, which serve for nothing
    /// else.
    fn plan_points(&mut self, setups: &[Setup]) -> Result<Vec<Point>> {
        let saturating = format!("--users {SATURATING_USERS}");
        let mut tops = BTreeMap::<Setup, Series>::new();
        for &setup in setups.iter().cycle().take(3 * setups.len()) {
            let measured = self.measure(setup, &saturating, Duration::from_secs(1), 0)?;
            if let Some(top) = measured.and_then(|it| it.report.throughput) {
                tops.entry(setup).or_default().push(top);
            }
        }
        anyhow::ensure!(tops.len() == setups.len(), "a setup failed under every load: see above");
        self.tops = tops.into_iter().map(|(setup, tops)| (setup, tops.median())).collect();

        let mut points = Vec::new();
        for &setup in setups {
            let percents = if setup == Setup::Usual { &[15, 30, 50, 70, 85][..] } else { &[50] };
            let open = percents.iter().map(|&it| (it.to_string(), self.rate(setup, it)));
            for (name, load) in open.chain([("top".into(), saturating.clone())]) {
                let name = format!("{}-{name}", setup.name());
                points.push(Point { name, setup, load, rounds: Vec::new() });
            }
        }
        Ok(points)
    }

    fn rate(&self, setup: Setup, percent: u32) -> String {
        format!("--rate {:.0}", self.tops[&setup] * f64::from(percent) / 100.0)
    }

    /// The traced loads and the points take turns, so that both meet the host in the same minutes.
    fn run_round(&mut self, round: u32, experiment: &mut Experiment) -> Result<()> {
        let (began, compiled) = (Instant::now(), self.servers.compiler_seconds()?);
        let length = 1000 * self.options.trace_seconds;
        // The agent's budget settles during the lead.
        for (basis, setup, percent, lead_ms, length_ms) in [
            (Basis::Light, Setup::Usual, 30, 2000, length),
            (Basis::Heavy, Setup::Usual, 75, 1000, length * 5 / 8),
            (Basis::Replicated, Setup::Replication, 30, 2000, length * 3 / 4),
        ] {
            if !self.tops.contains_key(&setup) {
                continue;
            }
            let (rate, seed) = (self.rate(setup, percent), 1000 + round);
            let load =
                format!("{rate} --warmup {lead_ms}ms --duration {length_ms}ms --seed {seed}");
            let from_ms = since_1970().as_millis() as u64 + lead_ms;
            if let Some(measured) = self.load(basis.server(), false, &load, round)? {
                let traced = Traced { from_ms, to_ms: from_ms + length_ms, measured };
                experiment.traced.entry(basis).or_default().push(traced);
            }
        }
        for point in &mut experiment.points {
            point.rounds.extend(self.measure(
                point.setup,
                &point.load,
                self.options.point_length,
                round,
            )?);
            experiment.loops.push((round, time_fixed_loop(self.pinned.server_core)?));
        }
        let compiled = self.servers.compiler_seconds()? - compiled;
        experiment.compilers.push((round, compiled / began.elapsed().as_secs_f64()));
        Ok(())
    }

    /// Behind the relay requests are few, so it takes twice as long.
    fn measure(
        &mut self,
        setup: Setup,
        load: &str,
        length: Duration,
        round: u32,
    ) -> Result<Option<Measured>> {
        let times = if setup == Setup::Latency { 2 } else { 1 };
        let (lead, length, seed) = (500 * times, length.as_millis() * times, round + 1);
        let options = format!("{load} --warmup {lead}ms --duration {length}ms --seed {seed}");
        let server = if setup == Setup::Mix { Setup::Usual } else { setup };
        self.load(server.name(), setup == Setup::Mix, &options, round)
    }

    /// A load in which a request failed is left out, with a warning.
    fn load(
        &mut self,
        server: &str,
        is_other_mix: bool,
        options: &str,
        round: u32,
    ) -> Result<Option<Measured>> {
        let load = self.servers.load(&self.pinned, self.servers.named(server)?, is_other_mix);
        let report = self.pinned.generator.run(&load.with(options))?;
        if let Some(error) = &report.first_error {
            progress(self.pinned.app, &format!("a load on {server} is left out: {error}"));
            return Ok(None);
        }
        Ok(Some(Measured { round, server: server.to_owned(), report }))
    }
}

/// The milliseconds that a core takes for work that never changes.
fn time_fixed_loop(core: usize) -> Result<f64> {
    let work = move || {
        let mut cores = CpuSet::new();
        cores.set(core)?;
        sched_setaffinity(Pid::from_raw(0), &cores)?;
        let (began, mut sums) = (Instant::now(), HashMap::<u64, u64>::new());
        (0..1_000_000).for_each(|step| *sums.entry(step % 5000).or_default() += step);
        black_box(sums);
        Ok(began.elapsed().as_secs_f64() * 1e3)
    };
    thread::spawn(work).join().expect("the loop does not panic")
}
