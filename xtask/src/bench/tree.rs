//! How fast `tree` reads a long trace, in how much memory, and how that compares with `jfr view`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};
use camino::Utf8PathBuf;

use super::Options;
use crate::harness::product::Tree;
use crate::harness::{Execute, Jdk, Jvm, Run, scripts};
use crate::measure::peer_calls::{jfr_flag, method_traces};
use crate::measure::series::{Series, show_figure};

/// The calls of each method.
type Counts = BTreeMap<String, u64>;

pub fn run(run: &Run, options: &Options) -> Result<()> {
    let Some(jdk) = Jdk::find(25).filter(|_| command!("time", "true").read().is_ok()) else {
        println!(
            "SKIPPED: tree: it needs GNU time, and a JDK 25 for JFR's method trace; set JAVA_HOME to one"
        );
        return Ok(());
    };
    println!("Reading a trace: CPU time on all threads, with the file in the page cache");
    let source = run.empty_folder("shop")?.join("Shop.java");
    fs::write(&source, jdk.jvm().command().arg(scripts::harness("bench/ShopSource.java")).read()?)?;
    command!(jdk.tool("javac"), source).show()?;
    let long = Traced::record(run, &jdk, "long.tct", options.calls_to_read)?;
    let short = Traced::record(run, &jdk, "short.tct", options.calls_to_read / 10)?;

    let layers: BTreeSet<_> = short.counts.keys().filter_map(|it| it.split(':').next()).collect();
    let filter = format!("filter={}", Vec::from_iter(layers).join(";"));
    let recording = run.file("shop.jfr");
    let flag =
        jfr_flag(&recording, "jdk.MethodTrace", &["enabled=true", "stackTrace=true", &filter]);
    run_shop(run, &jdk.jvm().flag(flag), options.calls_to_read / 10)?;
    let recorded = method_traces(&jdk, &recording)?;
    ensure!(recorded > 0, "JFR recorded no calls");

    let [mut on_long, mut on_short, mut view] = <[Readings; 3]>::default();
    for launch in 0..options.launches() {
        on_long.time(run, long.calls(), &run.tracecast.on("tree", &long.trace))?;
        on_short.time(run, short.calls(), &run.tracecast.on("tree", &short.trace))?;
        if launch % 5 == 0 {
            let jfr = command!(jdk.tool("jfr"), "view", "method-calls", recording);
            let shown = view.time(run, recorded, &jfr)?;
            ensure!(shown.contains("Layer1.m"), "jfr view showed no calls: {shown}");
        }
    }

    let (methods, requests) = (long.counts.len(), run.tracecast.info(&long.trace)?.requests);
    println!(
        "  {} calls of {methods} methods in {requests} requests, on {} paths",
        long.calls(),
        long.paths
    );
    on_long.rate.show("tree: millions of calls a second", "");
    on_long.show("  CPU time");
    println!("  {} calls, of which JFR's file has {recorded}", short.calls());
    on_short.show("tree: CPU time");
    view.show("jfr view method-calls: CPU time");
    show_figure("tree's calls a second over jfr view's", on_short.rate.over(&view.rate));
    show_figure("ten times the calls: time", on_long.cpu.over(&on_short.cpu));
    show_figure("ten times the calls: memory", on_long.peak.over(&on_short.peak));
    Ok(())
}

/// Returns the program's own counts.
fn run_shop(run: &Run, jvm: &Jvm, calls: u64) -> Result<Counts> {
    let output = jvm.class(run.file("shop"), "Shop").arg(calls.to_string()).read()?;
    let lines =
        output.lines().filter(|it| it.starts_with("Layer")).filter_map(|it| it.split_once(' '));
    lines.map(|(method, calls)| Ok((method.to_owned(), calls.parse()?))).collect()
}

struct Traced {
    trace: Utf8PathBuf,
    counts: Counts,
    paths: usize,
}

impl Traced {
    /// Fails unless the trace's tree has every call.
    fn record(run: &Run, jdk: &Jdk, name: &str, calls: u64) -> Result<Self> {
        let trace = run.file(name);
        let flag =
            run.tracecast.agent_flag(&trace, "exact,include=Layer*,root=Layer0::*,buffer=1g");
        let counts = run_shop(run, &jdk.jvm().flag(flag), calls)?;
        let (mut shown, mut paths) = (Counts::new(), 0);
        for node in run.tracecast.json::<Tree>("tree", &trace)?.nodes {
            if let Some(calls) = node.calls {
                *shown.entry(node.method).or_default() += calls;
                paths += 1;
            }
        }
        ensure!(shown == counts, "the tree of {trace} differs from the program's own counts");
        Ok(Self { trace, counts, paths })
    }

    fn calls(&self) -> u64 {
        self.counts.values().sum()
    }
}

#[derive(Default)]
struct Readings {
    cpu: Series,
    /// Millions of calls in a second of CPU time.
    rate: Series,
    peak: Series,
}

impl Readings {
    /// Returns the reader's output. A child's peak memory starts from its parent's, so a small
    /// program, GNU time, is the parent.
    fn time(&mut self, run: &Run, calls: u64, reader: &Command) -> Result<String> {
        let mut time = command!("time", "-f", "%M", "-o", run.file("peak"));
        let timed = time.arg(reader.get_program()).args(reader.get_args()).time()?;
        self.cpu.push(timed.cpu_ms);
        self.rate.push(calls as f64 / timed.cpu_ms / 1e3);
        self.peak.push(fs::read_to_string(run.file("peak"))?.trim().parse::<f64>()? / 1024.0);
        Ok(timed.stdout)
    }

    fn show(&self, label: &str) {
        self.cpu.show(label, "ms");
        self.peak.show("  peak memory", "MB");
    }
}
