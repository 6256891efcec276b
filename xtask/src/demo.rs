//! Traces Trade under load, sets the forecast beside what was measured, and writes the report.

use std::fs;
use std::time::Instant;

use anyhow::Result;

use crate::harness::load::Load;
use crate::harness::product::Forecast;
use crate::harness::{App, Execute, Run, Server, scripts, start_database};

const WARM_UP_SECONDS: u64 = 50;
const MEASURED_SECONDS: u64 = 25;
const USERS: &str = "40";
const THINK: &str = "100ms";

pub fn run() -> Result<()> {
    let run = &Run::begin(&["trade"])?;
    let out = scripts::root().join("target/demo");
    if out.exists() {
        fs::remove_dir_all(&out)?;
    }
    fs::create_dir_all(&out)?;
    let [trace, model, report] = ["tct", "toml", "html"].map(|it| out.join(format!("trade.{it}")));

    let began = Instant::now();
    heading(&format!(
        "Tracing Trade: {WARM_UP_SECONDS} s to warm up, then {USERS} users who think for {THINK}, for {MEASURED_SECONDS} s"
    ));
    let database = start_database(run, "database", &run.support())?;
    let launched = Instant::now();
    let jvm = run.jdk.jvm().flag("-Xmx512m").flag(run.tracecast.agent_flag(&trace, ""));
    let trade = Server::start(run, "trade", &mut App::Trade.command(&jvm, Some(&database)))?;
    let load = Load::on(&trade).watching(&database);
    load.with(format!("--users 4 --duration {WARM_UP_SECONDS}s")).run(run)?;
    // The trace counts time from the agent's start. The users take a moment to log in.
    let from = launched.elapsed().as_secs() + 4;
    let users = ["--users", USERS, "--think", THINK];
    let load =
        load.with(users.join(" ")).with(format!("--warmup 3s --duration {MEASURED_SECONDS}s"));
    let measured = load.run(run)?;
    print!("{}", measured.text);
    drop((trade, database));

    let window =
        ["--from", &format!("{from}s"), "--to", &format!("{}s", from + MEASURED_SECONDS - 2)];
    let show = |subcommand, flags: &[&str]| {
        run.tracecast.on(subcommand, &trace).args(window).args(flags).show()
    };
    heading("What each transaction costs");
    show("summary", &[])?;
    heading("The tree of one transaction");
    show("tree", &["--transaction", "doBuy", "--min-share", "2%"])?;
    heading("The transaction profiles");
    show("profile", &[])?;

    heading("Simulated beside measured");
    show("model", &[&users[..], &["-o", model.as_str()]].concat())?;
    let forecast: Forecast = run.tracecast.json("simulate", &model)?;
    println!("{:<26} {:>10} {:>10}", "", "simulated", "measured");
    compare("throughput, per second", 1.0, [forecast.throughput, measured.throughput]);
    let utilizations = [forecast.utilization("app"), measured.processes["trade"].utilization];
    compare("utilization of Trade, %", 100.0, utilizations);
    compare("mean response time, ms", 1e-6, [forecast.response.mean_ns, measured.response.mean_ns]);
    println!(
        "
The model leaves the agent's cost out, and the measured server has it. The measured response time is the client's, so
it also has the network, Tomcat's connector and the load generator's own wait for a core."
    );

    heading("The report");
    show("report", &["--slo", "p90<20ms", "-o", report.as_str()])?;
    let (seconds, tracecast) = (began.elapsed().as_secs(), &run.tracecast.binary);
    println!(
        "
The trace, the model and the report are in {out}. This took {seconds} s after the build. Next, try:
  xdg-open {report}
  {tracecast} simulate {model} --users 200
  {tracecast} slow {trace} --from {from}s"
    );
    Ok(())
}

fn heading(text: &str) {
    println!("\n== {text}\n");
}

fn compare(label: &str, scale: f64, figures: [Option<f64>; 2]) {
    let [simulated, measured] =
        figures.map(|it| it.map_or("-".into(), |it| format!("{:.2}", it * scale)));
    println!("{label:<26} {simulated:>10} {measured:>10}");
}
