//! Models and capacities from a trace that has stack samples and no probes.

use tracecast_trace::*;

use crate::script::*;
use crate::script_samples::*;

/// Ten seconds on two cores, of which the process kept `busy` busy.
fn machine(busy: f64, rate: u64) -> Sampled {
    let mut script = Sampled::new(Level::Stacks);
    script.record(Machine { cores: 2, allowed_cores: 2, ..Machine::default() });
    for second in 0..=10 {
        let (at, process_cpu) =
            (micros(second as f64 * 1e6), Nanos((second as f64 * busy * 1e9) as u64));
        script.record(Sample { at, requests: second * rate, process_cpu, ..Sample::default() });
    }
    script
}

/// A hundred requests a second. Each runs for 2 ms, half of it in a library, and waits for 4 ms.
fn shop(connections: u32) -> Saved {
    let mut script = machine(0.2, 100);
    let resource = script.resource("app.Pool", "1");
    script.record(Pool { resource, size: Some(connections) });
    for id in 1..=1000 {
        let start = (id - 1) as f64 * 1e4;
        script.request("buy", start, "tomcat.Valve::invoke{ w4000 c2000 }");
        let query = format!("tomcat.Valve::invoke buy org.postgresql.Query::run {SOCKET}");
        match id % 10 {
            0 => script.runs(id, start, 1, "tomcat.Valve::invoke buy"),
            1 => script.runs(id, start, 1, "tomcat.Valve::invoke buy json.Writer::write"),
            2..6 => script.waits(id, start - 3000.0, 1, &query),
            _ => {}
        }
    }
    script.save()
}

#[test]
fn a_model_has_the_sampled_waits_and_a_what_if_on_a_sampled_method() {
    let saved = shop(100);
    let found = saved.json("capacity t.tct --requests 2000 --what-if json.Writer::write.speed=2");
    assert_near(&found["top_throughput"], 1000.0, 0.03);
    assert_near(&found["headroom"], 10.0, 0.03);
    assert_near(&found["what_ifs"][0]["top_throughput"], 1333.0, 0.03);
    for replay in ["", ",replay=off"] {
        let line = format!("simulate t.tct --requests 5000 --what-if database.latency=x2{replay}");
        let found = saved.json(&line);
        assert_near(&found["response"]["mean_ns"], 6e6, 0.05);
        assert_near(&found["what_ifs"][0]["response"]["mean_ns"], 10e6, 0.05);
    }
    saved.text("model t.tct -o m.toml");
    for (source, value) in [("t.tct", "+5ms"), ("t.tct", "5ms"), ("m.toml", "+5ms")] {
        let line = format!("simulate {source} --what-if database.latency={value}");
        assert_has(&saved.complaint(&line, 2), "--level hooks");
    }
    let per_call = saved.complaint("model t.tct --database-cores 2 --database-cpu 150us", 1);
    assert_has(&per_call, "--database-utilization");
    assert_has(&saved.complaint("capacity t.tct --what-if a.B::c.speed=2", 1), "`a.B::c`");
}

#[test]
fn the_size_of_the_only_pool_limits_the_waits_for_the_database() {
    let saved = shop(1);
    assert_near(&saved.json("capacity t.tct --requests 2000")["top_throughput"], 250.0, 0.03);
    assert_eq!(
        rows(&saved.json("summary t.tct")["pools"], "pool size borrows"),
        ["app.Pool@1 1 null"]
    );
}

#[test]
fn with_no_requests_capacity_is_a_multiple_of_the_traced_load() {
    let mut script = machine(0.5, 0);
    script.runs(0, 0.0, 400, "netty.Loop::run app.Orders::list json.Writer::write");
    script.runs(0, 4e6, 100, "netty.Loop::run app.Orders::add");
    let saved = script.save();
    let found = saved.json("capacity t.tct --what-if app.cores=4 --what-if json.*::write.speed=2");
    assert_near(&found["headroom"], 4.0, 0.03);
    assert_near(&found["what_ifs"][0]["headroom"], 8.0, 0.03);
    assert_near(&found["what_ifs"][1]["headroom"], 2.0 / 0.3, 0.03);
    assert_eq!(fields(&found, "top_throughput utilization"), "null 0.25");
    assert_eq!(rows(&found["handlers"], "name"), ["app.Orders::list", "app.Orders::add"]);
    assert_has(&saved.text("capacity t.tct"), "times the traced load");
    assert_has(&saved.complaint("capacity t.tct --slo p90<1s", 1), "there are no requests");
}
