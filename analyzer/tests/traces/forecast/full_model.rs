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
fn added_latency_is_paid_for_each_round_trip_of_a_call() {
    const FETCH: &str = "org.h2.ResultSet::next@jdbc-fetch/db-io{";
    let mut script = Script::new();
    for index in 0..100 {
        // One in ten is preempted: an answer comes meanwhile, and a fetch waits for no server.
        let (execute, fetch) = match index % 10 {
            0 => ("w500 q500 }", "w5 q300 } blocked:0"),
            _ => ("w1000 } blocked:2", "}"),
        };
        let words = format!("run{{ c100 {EXECUTE} {execute} {FETCH} {fetch} {EXECUTE} w500 }} }}");
        script.request("t", f64::from(index) * 1e4, &words);
    }
    let saved = script.save();
    for table in ["", ",replay=off"] {
        let line = "simulate t.tct --users 1 --requests 20000 --what-if database.latency=+100ms";
        let slower = &saved.json(&format!("{line}{table}"))["what_ifs"][0];
        assert_near(&slower["response"]["mean_ns"], 301.55e6, 0.002);
    }
}

#[test]
fn a_change_to_a_category_reaches_into_a_changed_method() {
    let changes = ["app.A::price.speed=2", "base.speed=2", "app.A::price.speed=2,base.speed=2"];
    let line = format!(
        "simulate t.tct --users 1 --requests 20000 --what-if {}",
        changes.join(" --what-if ")
    );
    let forecast = shop(|_, _| ()).json(&line);
    for (index, millis) in [9.5, 9.0, 8.75].into_iter().enumerate() {
        let buy = named(&forecast["what_ifs"][index]["transactions"], "buy");
        assert_near(&buy["response"]["p50_ns"], millis * 1e6, 0.005);
    }
}

#[test]
fn csv_sets_the_variants_beside_the_unchanged_model() {
    let saved = shop(|_, _| ());
    for (command, column) in [("simulate", "response.mean_ns"), ("capacity", "top_throughput")] {
        let line = format!("{command} t.tct --requests 2000 --what-if app.speed=2 --format csv");
        let text = saved.text(&line);
        let rows = Vec::from_iter(text.lines().map(|line| Vec::from_iter(line.split(','))));
        let cells = |name| {
            let at = rows[0].iter().position(|it| *it == name).unwrap();
            Vec::from_iter(rows[1..].iter().map(|row| row[at]))
        };
        assert_eq!(cells("what_if"), ["as it is", "app.speed=2"]);
        assert_ne!(cells(column)[0], cells(column)[1]);
    }
}

#[test]
fn a_quota_that_limits_gets_a_hint() {
    let saved = shop(|_, _| ());
    let warnings = |line: &str, quota: &str| {
        let change = format!("app.cores=4,app.quota={quota},threads=500,pool.size=500");
        saved.complaint(&format!("{line} t.tct --requests 5000 --what-if {change}"), 0)
    };
    assert_has(&warnings("simulate", "0.2"), "quota of `app`, 0.2 of its 4 cores, stops it for");
    assert_has(&warnings("simulate", "0.1"), "cannot take this load");
    assert_has(&warnings("capacity", "0.5"), "sets the top throughput");
    assert!(!warnings("simulate", "3").contains("the CPU quota"));
    assert!(!warnings("capacity", "off").contains("the CPU quota"));
}

#[test]
fn a_load_that_needs_more_threads_than_the_trace_shows_rests_on_an_assumption() {
    let saved = shop(|_, _| ());
    assert_has(&saved.text("model t.tct"), "requests began on 1 thread");
    let text = |more| saved.text(&format!("simulate t.tct --requests 5000 {more}"));
    let assumption = "The trace shows only 1, which may be its limit. If that is wrong, the top may be 330 a second.";
    assert!(!text("--rate 100").contains(assumption));
    assert_eq!(text("--users 8 --what-if threads=4").matches(assumption).count(), 1);
    assert_has(&saved.text("capacity t.tct --requests 2000"), assumption);
}

#[test]
fn periods_of_a_trace_leave_out_what_lies_between() {
    let saved = super::server(&[100, 100, 0, 40, 0, 100, 100], |second| 1 + u64::from(second == 3));
    let line = "simulate t.tct --requests 20000 --during 5s..7s --during 0s..2s";
    let forecast = saved.json(line);
    assert_near(&forecast["throughput"], 102.0, 0.02);
    assert_near(&forecast["nodes"]["app"]["utilization"], 0.306, 0.02);
    assert_has(&saved.complaint(&format!("{line} --during 1s..3s"), 1), "overlap at 1.00 s");
    assert_has(&saved.complaint(&format!("{line} --from 1s"), 1), "cannot go with --from");
    assert_has(&saved.complaint("model t.tct --during 3s..1s", 2), "does not end after");
    assert_has(&saved.complaint("model t.tct --during 3s", 2), "10s..40s");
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
    let is_below = |it: &Value| {
        it["wall"]["measured_ns"].as_f64() < it["response_range"]["low"]["mean_ns"].as_f64()
    };
    assert!(is_below(&slower) && !is_below(&both));
    let text = saved.text("validate m.toml t.tct --what-if app.speed=0.1");
    assert_has(&text, "overloaded at the CPU of `app`");
}

#[test]
fn work_that_the_clients_cannot_have_waited_for_takes_cpu_and_no_time() {
    // The container takes 2 ms of CPU for each request, and the clients wait for only part of it.
    let saved = shop(|_, sample| sample.process_cpu = Nanos(sample.requests * 3_460_000));
    let forecast = saved.json("simulate t.tct --client-response 5.5ms --requests 50000");
    assert_near(&forecast["response"]["mean_ns"], 5.5e6, 0.02);
    assert_near(&forecast["nodes"]["app"]["utilization"], 0.346, 0.02);
    assert_has(&saved.text("model t.tct --client-response 5.5ms"), "has no room for");
}

#[test]
fn queueing_behind_the_agent_does_not_become_a_delay() {
    // The agent takes 30% of the core.
    let traced = shop(|_, sample| {
        sample.agent_cpu = Nanos(sample.requests * 3_000_000);
        sample.process_cpu = Nanos(sample.process_cpu.0 + sample.agent_cpu.0);
    });
    let response = |model: &str| {
        let line = format!("simulate {model} --requests 50000");
        traced.json(&line)["response"]["mean_ns"].as_f64().unwrap()
    };
    let model = traced.text("model t.tct --client-response 8ms");
    let mut busy = Model::parse(&model, "m").unwrap();
    busy.nodes[0].lost_cpu += 0.3;
    traced.write("untraced.toml", model);
    traced.write("traced.toml", busy.to_toml());
    assert_near(&response("traced.toml").into(), 8e6, 0.02);
    assert!(response("untraced.toml") < 7.2e6);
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
    let prices = ["low", "high"].map(|end| report["cheapest"][end]["price"].as_f64().unwrap());
    assert!(prices[0] < 30.0 && prices[1] >= 30.0, "{prices:?}");
    assert_eq!(report["assumptions"][1]["kind"], "own_cores");
    assert_near(&report["assumptions"][1]["top_throughput"], (1.0 - 0.354) / 1.46e-3, 0.02);
    assert_has(&saved.complaint("capacity t.tct --price app.core=1", 2), "--slo");
}

pub fn uniform() -> impl FnMut() -> f64 {
    let mut state = 1u64;
    move || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        ((state >> 11) + 1) as f64 / (1u64 << 53) as f64
    }
}

/// 5,000 requests. Each takes `cpu` of the load around it, in microseconds, and the next comes a
/// random gap later, or else when it has answered. Gives the share of its CPU time that the
/// model saves on a full core.
fn bursty(is_open: bool, cpu: impl Fn(f64, f64) -> f64) -> f64 {
    let mut uniform = uniform();
    let gaps = Vec::from_iter((0..5016).map(|_| -1000.0 * uniform().ln()));
    let (mut script, mut start) = (Script::new(), 0.0);
    for around in gaps.windows(16) {
        let cpu = cpu(16_000.0 / around.iter().sum::<f64>(), uniform());
        script.request("t", start, &format!("run{{ c{cpu} }}"));
        start += if is_open { around[8] } else { cpu + 10.0 };
    }
    let model = Model::parse(&script.save().text("model t.tct"), "m").unwrap();
    1.0 - model.nodes[0].load_dependence.unwrap().factor(f64::from(u8::MAX))
}

#[test]
fn a_busy_server_s_queues_do_not_become_delays() {
    let saved = shop(|_, sample| sample.process_cpu = Nanos(sample.requests * 8_000_000));
    let line = "simulate t.tct --client-response 1s --users 1 --think 10s --requests 20000";
    assert_has(&saved.complaint(line, 0), "the server was 80.0% busy");
    assert_near(&saved.json(line)["response"]["mean_ns"], 9.6e6, 0.02);
}

#[test]
fn load_dependence_is_found_only_where_chance_set_the_load() {
    // At 40% of the core. Between what the bursts show, and that with the most for a lasting load.
    let saving = bursty(true, |load, noise| 400.0 * load.powf(-0.2) * (0.8 + 0.4 * noise));
    assert!((1.0 - 0.4f64.powf(0.2)..1.0 - 0.4f64.powf(0.35)).contains(&saving), "{saving}");
    assert_eq!(bursty(true, |_, noise| 200.0 * (0.8 + 0.4 * noise)), 0.0);
    assert_eq!(bursty(false, |load, noise| 200.0 * load.powf(0.05) * (0.8 + 0.4 * noise)), 0.0);
}

/// One core, on which a request takes 250 us, and `extra` as much again if it finds the core idle.
/// It starts when the core is free. Gives the model of 20,000 that come `gap` apart on average.
fn waking_core(gap: f64, extra: f64) -> Saved {
    let (mut script, mut uniform) = (Script::new(), uniform());
    let (mut arrival, mut free) = (0.0, 0.0_f64);
    for _ in 0..20_000 {
        arrival -= gap * uniform().ln();
        let cpu = 250.0 * (0.5 + uniform()) + if arrival > free { 250.0 * extra } else { 0.0 };
        let start = free.max(arrival);
        script.request("t", start, &format!("run{{ c{cpu} }}"));
        free = start + cpu + 1.0;
    }
    script.save()
}

#[test]
fn the_cost_on_a_full_core_is_found_at_a_light_load() {
    for (gap, extra) in [(1500.0, 1.0), (1000.0, 1.0), (1000.0, 0.5), (600.0, 1.0)] {
        // A power of the load is less steep than this straight line, which the range allows for.
        let found = waking_core(gap, extra).json("capacity t.tct --requests 2000");
        assert_near(&found["top_throughput"], 4000.0, 0.2);
        super::ranges::assert_holds(&found["top_throughput_range"], 4000.0);
    }
    assert_has(&waking_core(1000.0, 0.0).text("model t.tct"), "a full core saves 0.0%");
    assert_has(&waking_core(200.0, 1.0).text("model t.tct"), "a backlog set their pace");
}
