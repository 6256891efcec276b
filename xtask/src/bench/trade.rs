//! What tracing adds to a request, beside what the peers add, and whether the trace's figures leave
//! that out.

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use clap::ValueEnum;
use serde_json::Value;

use super::{Options, name_of};
use crate::harness::peers::{Glowroot, OpenTelemetry, Peer};
use crate::harness::product::{Info, JSON};
use crate::harness::{Execute, Run, Server, since_1970};
use crate::measure::pairs::{Costs, Pairs};
use crate::measure::series::{Series, show_figure};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Side {
    Twin,
    Paused,
    Traced,
    Whole,
    Memory,
    Glowroot,
    Opentelemetry,
}

impl Side {
    fn label(self) -> &'static str {
        match self {
            Self::Twin => "a second untraced Trade",
            Self::Paused => "Tracecast, paused",
            Self::Traced => "Tracecast at default settings",
            Self::Whole => "Tracecast with budget=off",
            Self::Memory => "Tracecast with task=memory",
            Self::Glowroot => "Glowroot",
            Self::Opentelemetry => "OpenTelemetry",
        }
    }
}

/// Fails unless the side's tool has recorded something.
type Check<'a> = Box<dyn Fn() -> Result<()> + 'a>;

struct Started<'a> {
    side: Side,
    server: Server,
    trace: Utf8PathBuf,
    check: Check<'a>,
}

pub fn run(run: &Run, options: &Options) -> Result<()> {
    let (sides, rate) = (options.sides(Side::value_variants())?, options.rate);
    println!(
        "Trade's process CPU for a request at {rate} a second, over that of an untraced Trade beside it"
    );
    // At the usual thresholds the code of rare requests is still being compiled after half a
    // million requests.
    let pairs = Pairs::start(run, rate, &["-XX:CompileThresholdScaling=0.1"])?;
    let mut started = Vec::new();
    for side in sides {
        let trace = run.file(&format!("{}.tct", name_of(&side)));
        if let Some((flags, check)) = prepare(run, side, trace.clone())? {
            started.push(Started {
                side,
                server: pairs.start_side(&name_of(&side), &flags)?,
                trace,
                check,
            });
        }
    }
    let all: Vec<_> = started.iter().map(|it| &it.server).chain([&pairs.plain]).collect();
    pairs.warm_up(&all, options.warm_up.unwrap_or(360))?;
    started.iter().try_for_each(|side| measure(run, &pairs, side, options.launches().div_ceil(2)))
}

/// The side's JVM flags, unless it is a peer that cannot be had.
fn prepare(run: &Run, side: Side, trace: Utf8PathBuf) -> Result<Option<(Vec<String>, Check<'_>)>> {
    let agent = |settings| vec![run.tracecast.agent_flag(&trace, settings)];
    let nothing: Check = Box::new(|| Ok(()));
    Ok(Some(match side {
        Side::Twin => (Vec::new(), nothing),
        Side::Paused => (agent("paused"), nothing),
        Side::Traced => (agent(""), nothing),
        Side::Whole => (agent("budget=off,max-size=off"), nothing),
        Side::Memory => (agent("task=memory"), Box::new(move || require_allocations(run, &trace))),
        Side::Glowroot => {
            let Some(jar) = Peer::Glowroot.fetch(run) else { return Ok(None) };
            let peer = Glowroot::prepare(run, &jar)?;
            (peer.flags.clone(), Box::new(move || peer.require_requests()))
        }
        Side::Opentelemetry => {
            let Some(jar) = Peer::OpenTelemetry.fetch(run) else { return Ok(None) };
            let peer = OpenTelemetry::prepare(run, &jar)?;
            (peer.flags.clone(), Box::new(move || peer.require_requests()))
        }
    }))
}

fn require_allocations(run: &Run, trace: &Utf8Path) -> Result<()> {
    let memory: Value = run.tracecast.on("memory", trace).args(["-n", "1"]).args(JSON).json()?;
    ensure!(memory["sampling"]["samples"].as_u64() > Some(0), "no allocations were sampled");
    Ok(())
}

fn measure(run: &Run, pairs: &Pairs, started: &Started, windows: u32) -> Result<()> {
    let Started { side, server, trace, check } = started;
    // A JVM that has been idle compiles again, and the budget has to find its sample anew.
    pairs.load(server, "--duration 20s")?;
    let (mut costs, mut untraced) = (Costs::default(), Vec::new());
    for _ in 0..windows {
        untraced.push((since_1970().as_millis() as u64, pairs.measure(server, &mut costs)?));
    }
    check()?;
    costs.show(side.label());
    if !matches!(side, Side::Traced | Side::Whole) {
        return Ok(());
    }

    run.tracecast.require_tracing(server)?;
    let whole = run.tracecast.info(trace)?;
    let [mut reported, mut one_in] = <[Series; 2]>::default();
    for (began_ms, plain_us) in untraced {
        let from = began_ms - whole.started_ms()? + 4000;
        let window = ["--from", &format!("{from}ms"), "--to", &format!("{}ms", from + 8000)];
        let info: Info = run.tracecast.on("info", trace).args(window).args(JSON).json()?;
        let it = info.coverage.context("the trace has no CPU times of a window")?;
        let own_us = (it.request_cpu_ns + it.lost_cpu_ns) / it.requests as f64 / 1e3;
        reported.push(100.0 * (own_us / plain_us - 1.0));
        one_in.push(info.requests as f64 / info.sampled_requests as f64);
    }
    reported.show("  the trace's own figure, over untraced", "%");
    if *side == Side::Traced {
        one_in.show("  requests for each that keeps its calls", "");
    } else {
        let calls = whole.calls.context("the trace has no calls")?;
        show_figure("  the file's bytes for a call", trace.metadata()?.len() as f64 / calls as f64);
    }
    Ok(())
}
