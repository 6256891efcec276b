//! What tracing adds to the CPU time of a request on an event loop, beside OpenTelemetry's agent.

use anyhow::{Result, ensure};

use super::Options;
use crate::harness::peers::{OpenTelemetry, Peer};
use crate::harness::{App, Run, Server};
use crate::measure::pinned::Pinned;
use crate::measure::series::{show_figure, show_goal};
use crate::measure::turns::Turns;

const MOST_PERCENT: f64 = 5.0;
const MOST_OF_THE_PEERS: f64 = 0.25;

pub fn run(run: &Run, options: &Options) -> Result<()> {
    let percent = options.loads[0];
    println!(
        "More CPU time for a request than on an untraced server at {percent}% load, in percent"
    );
    options.on_each_pinned(run, &[App::WebFlux], |pinned| {
        let plain = pinned.start_warm("plain", None, options.warm_up())?;
        let top = pinned.top_throughput(&pinned.app.load(&plain))?;
        println!("  top throughput: {top:.0} a second");
        let measure = |pinned: &mut Pinned, name: &str, server: &Server| {
            let servers = [&plain, server];
            // The budget follows the change of load.
            Turns::take(pinned, servers, (top, percent), |rounds| rounds >= 3)?;
            let is_enough = |rounds| rounds as u64 >= options.seconds;
            let turns = Turns::take(pinned, servers, (top, percent), is_enough)?;
            let turns = turns.without_idling(servers)?;
            let added = |ratio: f64| 100.0 * (ratio - 1.0);
            let [one, other] = turns.halves().map(added);
            anyhow::Ok((format!("{name} (halves: {one:+.1}, {other:+.1})"), added(turns.ratio())))
        };

        let traced = pinned.start_warm("traced", Some(""), options.warm_up())?;
        let (label, own) = measure(pinned, "Tracecast", &traced)?;
        run.tracecast.require_tracing(&traced)?;
        drop(traced);
        ensure!(run.tracecast.info(&run.file("traced.tct"))?.requests > 0, "no request was traced");
        show_goal(&label, own, MOST_PERCENT);

        let Some(jar) = Peer::OpenTelemetry.fetch(run) else { return Ok(()) };
        let peer = OpenTelemetry::prepare(run, &jar)?;
        let mut command = pinned.app.command(&pinned.server_jvm.flags(&peer.flags), None);
        let server = Server::start(run, "opentelemetry", command.args(["--lifetime", "1440m"]))?;
        pinned.warm_up(&[(&server, pinned.app.load(&server))], options.warm_up())?;
        let (label, peers) = measure(pinned, "OpenTelemetry", &server)?;
        peer.require_requests()?;
        show_figure(&label, peers);
        ensure!(peers > 0.0, "OpenTelemetry seems to cost nothing: the machine is too noisy");
        show_goal(
            "Tracecast's, in percent of that",
            100.0 * own / peers,
            100.0 * MOST_OF_THE_PEERS,
        );
        Ok(())
    })
}
