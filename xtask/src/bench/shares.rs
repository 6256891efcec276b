//! Whether Tracecast's inclusive shares of CPU time are async-profiler's, and whether `summary`
//! names a hot spot in a library.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::Options;
use crate::harness::peers::{self, Peer};
use crate::harness::{App, Execute, Run, alongside};
use crate::measure::pinned::at_load;
use crate::measure::series::{Series, show_check, show_figure, show_goal};

const HOT_SPOT: &str = "org.apache.commons.text.similarity.LevenshteinDistance.apply";

/// In percent.
type Shares = BTreeMap<String, f64>;

pub fn run(run: &Run, options: &Options) -> Result<()> {
    println!("Inclusive shares of the requests' CPU time, against async-profiler's, at 30% load");
    let Some(library) = Peer::AsyncProfiler.fetch(run) else { return Ok(()) };
    options.on_each_pinned(run, &[App::Spring, App::Fuseki, App::Trade], |pinned| {
        let server = pinned.start_warm("server", None, options.warm_up())?;
        let planted = pinned.app.load_with_hot_spot(&server);
        let load = planted.clone().unwrap_or_else(|| pinned.app.load(&server));
        pinned.warm_up(&[(&server, load.clone())], options.warm_up() / 6)?;
        let load = at_load(&load, pinned.top_throughput(&load)?, 30);

        let root = match pinned.app {
            App::Fuseki => "org.apache.jena.fuseki.servlets.FusekiFilter.doFilter",
            App::Trade => "javax.servlet.http.HttpServlet.service",
            _ => "org.springframework.web.servlet.FrameworkServlet.service",
        };
        let length = Duration::from_secs(options.seconds);
        let profile = || inclusive_shares(&peers::profile(run, &library, &server, length)?, root);
        let (earlier, _) = pinned.during(&load, profile)?;
        // The shares drift, so both tools sample the same seconds.
        let trace = run.file("shares.tct");
        let record = pinned.record(&server, &trace, options.seconds, options.level.as_deref());
        let (theirs, report) = pinned.during(&load, || alongside(record, |_| profile()))?;
        report.flawless()?;
        let stacks = run.tracecast.on("export", &trace).args(["--format", "folded"]).read()?;
        let ours = inclusive_shares(&stacks, root)?;

        let found = differences(&ours, &theirs);
        let label = format!("median difference of {} methods, in points", found.len());
        show_goal(&label, found.median(), 2.0);
        for method in farthest(&ours, &theirs).into_iter().take(5) {
            let [ours, theirs] = [&ours, &theirs].map(|it| share(it, method));
            println!("    {ours:4.1}% against {theirs:4.1}%  {method}");
        }
        for (whose, shares) in [("ours", &ours), ("its own", &theirs)] {
            let label = format!("{whose} against its earlier run");
            show_figure(&label, differences(shares, &earlier).median());
        }
        if planted.is_none() {
            return Ok(());
        }
        let summary = run.tracecast.on("summary", &trace).read()?;
        let is_named =
            ["commons-text", "LevenshteinDistance"].iter().any(|it| summary.contains(it));
        // A row of a few samples names it too, but not as a hot spot.
        let is_hot = share(&ours, HOT_SPOT) > share(&theirs, HOT_SPOT) / 2.0;
        show_check("summary names the planted hot spot", is_named && is_hot);
        Ok(())
    })
}

/// A method that a profile lacks has no share there.
fn share(shares: &Shares, method: &str) -> f64 {
    shares.get(method).copied().unwrap_or(0.0)
}

fn difference(one: &Shares, other: &Shares, method: &str) -> f64 {
    (share(one, method) - share(other, method)).abs()
}

/// The methods above 5% in either, from the largest difference down.
fn farthest<'a>(one: &'a Shares, other: &'a Shares) -> Vec<&'a String> {
    let large = one.iter().chain(other).filter(|it| *it.1 > 5.0).map(|it| it.0);
    let mut methods = Vec::from_iter(BTreeSet::from_iter(large));
    methods.sort_by(|a, b| difference(one, other, b).total_cmp(&difference(one, other, a)));
    methods
}

fn differences(one: &Shares, other: &Shares) -> Series {
    farthest(one, other).into_iter().map(|method| difference(one, other, method)).collect()
}

/// The tools begin their stacks at different frames, so only what is beneath `root` is compared.
fn inclusive_shares(folded: &str, root: &str) -> Result<Shares> {
    let (mut shares, mut total) = (Shares::new(), 0.0);
    for line in folded.replace("::", ".").lines() {
        let (stack, weight) = line.rsplit_once(' ').context("a stack has no weight")?;
        let mut frames = stack.split(';').skip_while(|&frame| frame != root);
        if frames.next().is_some() {
            let weight: f64 = weight.parse()?;
            total += weight;
            for method in frames.filter(|it| is_java_method(it)).collect::<BTreeSet<_>>() {
                *shares.entry(method.to_owned()).or_default() += weight;
            }
        }
    }
    ensure!(total > 0.0, "no stack of the profile passes through {root}");
    shares.values_mut().for_each(|share| *share *= 100.0 / total);
    Ok(shares)
}

/// Not a frame of the JVM or the kernel, nor one of a hidden class, which has no stable name.
fn is_java_method(frame: &str) -> bool {
    let is_hidden = ["$$Lambda", "LambdaForm$", "$Holder."].iter().any(|it| frame.contains(it));
    frame.matches('.').count() >= 2 && !frame.contains(['/', ' ']) && !is_hidden
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_method_counts_once_in_a_stack_and_a_missing_one_differs_by_its_whole_share() {
        let ours = "GET /;a.B::root;a.B::f;a.B::f 30\nGET /;a.B::root 70\n";
        let theirs = "t.T.run;a.B.root;a.B.f;a.B.g;memcpy 2\nt.T.run;a.B.root 8\nt.T.run;a.B.f 9\n";
        let [ours, theirs] = [ours, theirs].map(|it| inclusive_shares(it, "a.B.root").unwrap());
        assert_eq!(ours, Shares::from([("a.B.f".into(), 30.0)]));
        let found = differences(&ours, &theirs);
        assert_eq!((found.len(), found.least(), found.most()), (2, 10.0, 20.0));
    }
}
