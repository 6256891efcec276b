//! Pools, locks, pauses, watched processes and replayed requests, and the questions put to them.

use serde_json::Value;
use tracecast_simulator::{Model, PoolKind};
use tracecast_trace::{GcPause, Machine, MachineCpu, Nanos, Pool, Sample, Watched};

use crate::script::*;

/// Five seconds of 100 requests on one core, of which `buy` has a fifth. It takes a connection of
/// a pool of 2 for 9 ms: two round trips of 4 ms, and 1 ms of CPU under a lock. `home` computes for
/// 1 ms, but once in 20 for 7 ms. They allocate 60 and 10 kB, and once a second the JVM
/// pauses for 2 ms. `each_second` adds more.
fn shop(each_second: impl Fn(&mut Script, &mut Sample)) -> Saved {
    let mut script = Script::new();
    script.record(Machine { cores: 2, allowed_cores: 1, ..Machine::default() });
    let resource = script.resource("app.Pool", "1");
    script.record(Pool { resource, size: Some(2) });
    let buy = format!(
        "run{{ c1000 {BORROW} pool:1 }} {EXECUTE} w4000 }} {EXECUTE} w4000 }} \
         price{{ c1000 unlock:7:1000 }} give:1:9000 }}"
    );
    for second in 0..=5 {
        let (start, requests) = (second as f64 * 1e6, second * 100);
        let process_cpu = Nanos(second * 146_000_000);
        let mut sample = Sample { at: micros(start), requests, process_cpu, ..Sample::default() };
        each_second(&mut script, &mut sample);
        script.record(sample);
        for index in (0..100).filter(|_| second < 5) {
            let (name, words) = match index {
                _ if index % 5 == 0 => ("buy", buy.as_str()),
                _ if index % 25 == 1 => ("home", "run{ c7000 }"),
                _ => ("home", "run{ c1000 }"),
            };
            let allocated = Some(if name == "buy" { 60_000 } else { 10_000 });
            let start = start + f64::from(index) * 1e4;
            script.request_with(name, start, words, |end| end.allocated = allocated);
        }
        script.record(GcPause { start: micros(start + 495e3), length: micros(2000.0) });
    }
    Saved::of(&script.closed_at(5e6))
}

/// The database takes 0.8 ms a request, which is 4 ms for each `buy`, and the client 0.1 ms.
fn watching(cores: &'static [u32]) -> Saved {
    shop(move |script, sample| {
        for (name, each) in [("database", 800_000), ("client", 100_000)] {
            script.record(Watched {
                at: sample.at,
                name: name.into(),
                cpu: Nanos(sample.requests * each),
                disk_bytes: Some(0),
                cores: cores.into(),
                shared_cores: cores.contains(&0).into(),
            });
        }
    })
}

fn named<'a>(list: &'a Value, name: &str) -> &'a Value {
    list.as_array().unwrap().iter().find(|it| it["name"] == name).unwrap()
}

#[test]
fn pools_locks_and_pauses_are_derived_and_each_can_be_the_limit() {
    let saved = shop(|_, _| ());
    assert_eq!(saved.complaint("model t.tct -o m.toml", 0), "");
    let model = Model::read(&saved.folder().join("m.toml")).unwrap();
    let pools = Vec::from_iter(model.pools.iter().map(|it| (it.name.as_str(), it.kind, it.size)));
    assert_eq!(pools, [("connections", PoolKind::Pool, 2), ("Lock", PoolKind::Lock, 1)]);

    // The samples and the table of means make the same demands.
    let forecast = saved.json("simulate m.toml --rate 10 --requests 40000 --what-if replay=off");
    for it in [&forecast, &forecast["what_ifs"][0]] {
        assert_near(&it["nodes"]["app"]["utilization"], 0.0146, 0.03);
        assert_near(&it["nodes"]["app"]["gc"]["pauses_per_second"], 0.1, 0.03);
        assert_near(&it["pools"]["connections"]["mean_hold_ns"], 9e6, 0.04);
        assert_near(&it["pools"]["Lock"]["mean_hold_ns"], 1e6, 0.06);
    }
    let buying = saved.json("simulate m.toml --rate 10 --requests 20000 --what-if mix.buy=100%");
    assert_near(&buying["what_ifs"][0]["nodes"]["app"]["gc"]["pauses_per_second"], 0.3, 0.03);
    let home = &named(&forecast["transactions"], "home")["response"];
    assert_near(&home["p90_ns"], 1e6, 0.02);
    assert_near(&home["p99_ns"], 7e6, 0.02);

    let variants = "--what-if app.cores=1000,pool.size=1 --what-if app.cores=1000,pool.size=500";
    let report = saved.json(&format!("capacity m.toml --requests 20000 {variants}"));
    let limit = |it: &Value| fields(&it["bottleneck"], "kind name");
    assert_eq!(limit(&report["what_ifs"][0]), "pool connections");
    assert_near(&report["what_ifs"][0]["top_throughput"], 5.0 / 0.009, 0.04);
    assert_eq!(limit(&report["what_ifs"][1]), "lock Lock");
}

#[test]
fn a_round_trip_and_a_method_can_be_changed() {
    let changes = "--what-if database.latency=+5ms --what-if app.A::price.speed=2";
    let saved = shop(|_, _| ());
    for table in ["", ",replay=off"] {
        let changes = changes.replace("ms ", &format!("ms{table} ")) + table;
        let forecast = saved.json(&format!("simulate t.tct --users 1 --requests 50000 {changes}"));
        for (it, millis) in [(&forecast["what_ifs"][0], 20.0), (&forecast["what_ifs"][1], 9.5)] {
            let buy = &named(&it["transactions"], "buy")["response"];
            assert_near(&buy["mean_ns"], millis * 1e6, 0.02);
        }
    }
    let wrong = saved.complaint("simulate t.tct --what-if app.A::prize.speed=2", 1);
    assert_has(&wrong, "`tracecast methods` lists");
    assert_has(&saved.complaint("simulate t.tct --what-if ap.cores=2", 2), "did you mean `app`");
}

#[test]
fn a_watched_database_has_its_own_cores_or_shares_the_jvm_s() {
    let apart = watching(&[1]).json("simulate t.tct --requests 50000");
    assert_near(&apart["nodes"]["database"]["utilization"], 0.09, 0.03);
    assert_near(&apart["nodes"]["app"]["utilization"], 0.146, 0.03);
    assert_near(&named(&apart["categories"], "db-io")["mean_wall_ns"], 1.6e6, 0.03);
    let together = watching(&[0]).json("simulate t.tct --requests 50000");
    assert_near(&together["nodes"]["app"]["utilization"], 0.236, 0.03);
    assert!(together["nodes"]["database"].is_null());
    assert_has(&watching(&[0, 1]).complaint("model t.tct", 0), "pin the two");
    let given = "simulate t.tct --requests 50000 --database-cores 2 --database-utilization 5%";
    assert_near(&watching(&[1]).json(given)["nodes"]["database"]["utilization"], 0.05, 0.03);
}

#[test]
fn the_clients_response_time_is_reproduced_and_validate_leaves_it_out() {
    let saved = watching(&[1]);
    saved.text("model t.tct --client-response 5ms -o m.toml");
    let forecast = saved.json("simulate m.toml --requests 50000");
    assert_near(&forecast["response"]["mean_ns"], 5e6, 0.02);
    assert_near(&forecast["nodes"]["database"]["utilization"], 0.09, 0.03);

    let both = saved.json("validate m.toml t.tct --requests 50000");
    assert_eq!(fields(&both["cpu"], "measured_ns"), "1440");
    assert_near(&both["cpu"]["modelled_ns"], 1.44e6, 0.02);
    assert_near(&both["utilization"]["modelled"], 0.146, 0.03);
    assert_eq!(rows(&both["categories"], "name"), ["base", "db-io", "lock"]);
    let buy = named(&both["transactions"], "buy");
    assert_eq!(fields(&named(&buy["categories"], "db-io")["wall"], "measured_ns"), "8000");
    let slower = saved.json("validate t.tct t.tct --requests 50000 --what-if app.speed=0.5");
    assert_near(&slower["cpu"]["error"], 1.0, 0.04);
    let text = saved.text("validate m.toml t.tct --what-if app.speed=0.1");
    assert_has(&text, "overloaded at the CPU of `app`");
}

#[test]
fn pasted_mpstat_and_iostat_give_a_server_its_cores_and_its_disk() {
    let saved = shop(|_, _| ());
    saved.write(
        "mp",
        "\u{feff}Linux (2 CPU)\r\n\r\n10:00:00 CPU %usr %idle\r\n10:00:01 all 2,00 98,00\r\n",
    );
    saved.write("io", "Device r/s w/s %util\nsda 4.00 6.00 5.00\n");
    let options = "--database-mpstat mp --database-iostat io";
    let forecast = saved.json(&format!("simulate t.tct --requests 100000 {options}"));
    assert_near(&forecast["nodes"]["database"]["utilization"], 0.02, 0.03);
    assert_near(&forecast["nodes"]["database"]["disk"]["utilization"], 0.05, 0.05);
    assert_near(&named(&forecast["categories"], "db-io")["mean_wall_ns"], 1.6e6, 0.04);
    assert_has(&saved.complaint("model t.tct --database-mpstat io", 1), "`mpstat 1 60`");
}

#[test]
fn capacity_says_the_limit_the_traced_point_and_the_price() {
    let saved = shop(|_, sample| {
        let busy = Nanos(sample.requests * 15_000_000);
        sample.machine = Some(MachineCpu { busy, ..MachineCpu::default() });
    });
    assert_has(&saved.complaint("model t.tct", 0), "other processes took 35.4% of the JVM's cores");
    let line =
        "capacity t.tct --requests 10000 --slo utilization<50% --rate 800 --price app.core=10";
    let report = saved.json(line);
    assert_near(&report["limit"]["load"], 0.5 / 1.46e-3, 0.04);
    assert_near(&report["measured"]["utilization"], 0.146, 0.01);
    assert_eq!(fields(&report["measured"]["response"], "mean_ns"), "3040");
    assert_eq!(report["cheapest"]["price"], 30.0);
    assert_has(&saved.text(line), "`app` as 1 node of 3 cores");
    assert_has(&saved.complaint("capacity t.tct --price app.core=1", 2), "--slo");
}

/// 5,000 requests. Each takes `cpu` of the load around it, in microseconds, and the next comes a
/// random gap later, or else when it has answered. Gives the exponent of the model's CPU time against load.
fn bursty(is_open: bool, cpu: impl Fn(f64, f64) -> f64) -> Option<f64> {
    let mut state = 1u64;
    let mut uniform = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        ((state >> 11) + 1) as f64 / (1u64 << 53) as f64
    };
    let gaps = Vec::from_iter((0..5016).map(|_| -1000.0 * uniform().ln()));
    let (mut script, mut start) = (Script::new(), 0.0);
    for around in gaps.windows(16) {
        let cpu = cpu(16_000.0 / around.iter().sum::<f64>(), uniform());
        script.request("t", start, &format!("run{{ c{cpu} }}"));
        start += if is_open { around[8] } else { cpu + 10.0 };
    }
    let model = Model::parse(&script.save().text("model t.tct"), "m").unwrap();
    model.nodes[0].economy.map(|it| (it.factor(it.load / 1.01) / it.factor(it.load)).log(1.01))
}

#[test]
fn a_busy_server_s_queues_do_not_become_delays() {
    let saved = shop(|_, sample| sample.process_cpu = Nanos(sample.requests * 8_000_000));
    let line = "simulate t.tct --client-response 1s --users 1 --think 10s --requests 20000";
    assert_has(&saved.complaint(line, 0), "the server was 80.0% busy");
    assert_near(&saved.json(line)["response"]["mean_ns"], 9.6e6, 0.02);
}

#[test]
fn an_economy_is_found_only_where_chance_set_the_load() {
    let exponent = bursty(true, |load, noise| 400.0 * load.powf(-0.2) * (0.8 + 0.4 * noise));
    assert!(exponent.is_some_and(|it| (it - 0.2).abs() < 0.02), "{exponent:?}");
    assert_eq!(bursty(true, |_, noise| 200.0 * (0.8 + 0.4 * noise)), None);
    assert_eq!(bursty(false, |load, noise| 200.0 * load.powf(0.05) * (0.8 + 0.4 * noise)), None);
}
