//! Demand that depends on the load, and the ranges and assumptions of a forecast.

use serde_json::Value;
use tracecast_trace::{Level, Machine, Nanos, Sample};

use super::full_model::uniform;
use crate::script::*;
use crate::script_samples::*;

/// One core that gets `rates` requests in successive seconds, evenly. Each takes `cpu` microseconds,
/// by its second and its index, and then does `rest`. The name goes by that time.
fn seconds(
    rates: &[u64],
    mut cpu: impl FnMut(usize, u64) -> (&'static str, f64),
    rest: &str,
) -> Saved {
    let mut script = Script::new();
    script.record(Machine { allowed_cores: 1, ..Machine::default() });
    let mut sample = Sample::default();
    script.record(sample.clone());
    for (second, &rate) in rates.iter().enumerate() {
        for index in 0..rate {
            let start = (second as f64 + index as f64 / rate as f64 * 0.99) * 1e6;
            let (name, cpu) = cpu(second, index);
            script.request(name, start, &format!("run{{ c{cpu} {rest} }}"));
            sample.process_cpu += Nanos((cpu * 1e3) as u64);
        }
        sample.at += micros(1e6);
        sample.requests += rate;
        script.record(sample.clone());
    }
    script.save()
}

const RAMP: [u64; 12] = [100, 100, 200, 200, 300, 300, 400, 400, 500, 500, 600, 600];

/// A request takes 1 ms at 1,000 a second, which is the top.
fn ramp(rates: &'static [u64], exponent: f64) -> Saved {
    seconds(rates, |second, _| ("t", 1000.0 * (rates[second] as f64 / 1000.0).powf(-exponent)), "")
}

fn ends(range: &Value) -> [f64; 2] {
    [0, 1].map(|at| range[at].as_f64().unwrap())
}

#[track_caller]
pub fn assert_holds(range: &Value, truth: f64) {
    let [low, high] = ends(range);
    assert!((low..=high).contains(&truth), "{truth} is outside {range}");
}

fn kinds(forecast: &Value) -> Vec<String> {
    rows(&forecast["assumptions"], "kind")
}

#[test]
fn a_ramp_gives_the_cost_on_a_full_core_whether_it_falls_stays_or_rises() {
    for exponent in [0.3, 0.0, -0.2] {
        let saved = ramp(&RAMP, exponent);
        let found = saved.json("capacity t.tct --requests 3000");
        assert_near(&found["top_throughput"], 1000.0, 0.05);
        assert_holds(&found["top_throughput_range"], 1000.0);
    }
    assert!(!ramp(&RAMP, 0.3).text("model t.tct").contains("warm-up"));
}

#[test]
fn the_backlog_at_the_top_of_a_ramp_is_no_delay_at_a_light_load() {
    let mut script = Script::new();
    script.record(Machine { allowed_cores: 1, ..Machine::default() });
    let mut sample = Sample::default();
    script.record(sample.clone());
    for (second, rate) in RAMP.into_iter().enumerate() {
        let words = if rate == 600 { "run{ c1000 q28000 }" } else { "run{ c1000 }" };
        for index in 0..rate {
            script.request("t", (second as f64 + index as f64 / rate as f64 * 0.99) * 1e6, words);
        }
        sample.process_cpu += Nanos(rate * 1_000_000);
        (sample.at, sample.requests) = (sample.at + micros(1e6), sample.requests + rate);
        script.record(sample.clone());
    }
    // The mean request has 8 ms of that backlog, and the network adds 20 ms.
    let found =
        script.save().json("simulate t.tct --client-response 29ms --rate 10 --requests 2000");
    assert_near(&found["response"]["mean_ns"], 21e6, 0.05);
}

#[test]
fn recordings_at_different_loads_are_fitted_together() {
    let (light, heavy) = (ramp(&[150; 4], 0.3), ramp(&[500; 4], 0.3));
    let other = heavy.folder().join("t.tct");
    let found = light.json(&format!("capacity t.tct {} --requests 3000", other.display()));
    assert_near(&found["top_throughput"], 1000.0, 0.05);
}

#[test]
fn a_mix_that_changes_with_the_load_is_no_change_in_demand() {
    // The same 100 long requests each second, and ever more short ones.
    let saved = seconds(
        &RAMP,
        |_, index| if index < 100 { ("long", 1500.0) } else { ("short", 500.0) },
        "",
    );
    let found = saved.json("capacity t.tct --requests 3000");
    assert_near(&found["top_throughput"], 4200.0 / (1200.0 * 1.5e-3 + 3000.0 * 0.5e-3), 0.03);
}

#[test]
fn the_range_widens_with_drift_and_with_the_distance_from_the_traced_load() {
    // A top of 1,000 a second. Nothing shows a saving, so the low end has only these two errors.
    let low = |saved: Saved| {
        ends(&saved.json("capacity t.tct --from 0 --requests 2000")["top_throughput_range"])[0]
    };
    let steady = |rate| seconds(&[rate; 8], |_, _| ("t", 1000.0), "");
    assert_near(&low(steady(500)).into(), 1000.0 / 1.025, 0.015);
    assert_near(&low(steady(31)).into(), 1000.0 / 1.125, 0.015);
    assert!(
        low(seconds(&[500; 8], |second, _| ("t", [850.0, 1150.0][second / 2 % 2]), "")) < 900.0
    );
}

/// The core is 91% busy, so little else is left to save.
#[test]
fn a_full_core_may_save_the_time_that_goes_to_waking_threads() {
    let highest = |tenth: &str| {
        let mut script = Sampled::new(Level::Stacks);
        script.record(Machine { allowed_cores: 1, ..Machine::default() });
        for id in 1..=400 {
            let start = (id - 1) as f64 * 1.1e4;
            script.request("buy", start, "tomcat.Valve::invoke{ c10000 }");
            let hot = if id % 10 == 0 { tenth } else { "json.Writer::write" };
            script.runs(id, start, 1, &format!("tomcat.Valve::invoke buy {hot}"));
        }
        let model = tracecast_simulator::Model::parse(&script.save().text("model t.tct"), "m");
        let node = model.unwrap().nodes.remove(0);
        let most = node.uncertainty.unwrap().idle_extra.unwrap()[1];
        1.0 + most * (1.0 - node.load_dependence.unwrap().load)
    };
    assert!(highest("json.Writer::flush") < 1.07);
    assert_near(&highest("java.lang.Object::notify").into(), 1.0 / 0.9, 0.01);
}

#[test]
fn the_range_widens_with_the_cost_of_tracing() {
    let mut script = Script::new();
    for second in 0..=4 {
        let (process_cpu, agent_cpu) = (Nanos(second * 500_000_000), Nanos(second * 100_000_000));
        let (at, requests) = (micros(second as f64 * 1e6), second * 400);
        script.record(Sample { at, requests, process_cpu, agent_cpu, ..Sample::default() });
    }
    for index in 0..1600 {
        script.request("t", f64::from(index) * 2500.0, "run{ c1000 }");
    }
    let model = tracecast_simulator::Model::parse(&script.save().text("model t.tct"), "m").unwrap();
    assert_near(&model.nodes[0].uncertainty.unwrap().cpu.into(), 0.2, 0.05);
}

#[test]
fn the_truth_lies_in_the_range_of_short_recordings() {
    // Exponential times of 2 ms, at 80% of the core: the top is 500 a second.
    let mut uniform = uniform();
    let misses = (0..20).filter(|_| {
        let saved = seconds(&[400], |_, _| ("t", -2000.0 * uniform().ln()), "");
        let model = tracecast_simulator::Model::parse(&saved.text("model t.tct"), "m").unwrap();
        let error = model.nodes[0].uncertainty.unwrap().cpu;
        assert!((0.07..0.14).contains(&error), "{error}");
        let cpu = model.offered_loads()[0] / model.rate();
        (cpu / 2e-3).ln().abs() > error
    });
    assert!(misses.count() <= 2);
}

#[test]
fn a_load_is_unstable_only_above_the_whole_range_and_a_saved_model_knows_that() {
    let saved = ramp(&[300; 5], 0.0);
    saved.text("model t.tct -o m.toml");
    let [traced, found] = ["t.tct", "m.toml"]
        .map(|it| saved.json(&format!("capacity {it} --requests 3000 --slo p90<9ms")));
    for key in ["top_throughput_range", "headroom", "limit", "curve", "assumptions"] {
        assert_eq!(traced[key], found[key], "{key}");
    }
    assert_near(&found["headroom"], 1000.0 / 300.0, 0.03);
    let [low, high] = ends(&found["top_throughput_range"]);
    let limit = ends(&found["limit"]["load_range"]);
    assert!(limit[1] > 1.3 * limit[0] && limit[1] <= high, "{limit:?}");

    let line = |rate: f64| format!("simulate m.toml --requests 3000 --rate {rate}");
    let verdict = |rate| {
        let it = saved.json(&line(rate));
        let [low, high] = ["low", "high"].map(|end| !it["response_range"][end].is_null());
        (it["stable"].as_bool(), low, high)
    };
    assert_eq!(verdict(0.9 * low), (Some(true), true, true));
    assert_eq!(verdict((low + 1000.0) / 2.0), (Some(true), true, false));
    assert_eq!(verdict(0.98 * high), (None, true, false));
    assert_eq!(verdict(1.03 * high), (Some(false), false, false));
    assert_has(&saved.text(&line(0.9 * high)), "At the limit");
    assert!(!saved.complaint(&line(0.9 * high), 0).contains("unstable"));
}

#[test]
fn an_unknown_server_is_bounded_by_its_waits_until_it_is_described() {
    let waiting =
        |micros: u32| seconds(&[100; 4], |_, _| ("t", 200.0), &format!("{EXECUTE} w{micros} }}"));
    let saved = waiting(4000);
    let first = &saved.json("capacity t.tct --requests 2000")["assumptions"][0];
    assert_eq!(first["kind"], "unknown_server");
    assert_near(&first["top_throughput"], 250.0, 0.01);
    assert_near(&first["matters_from"], 125.0, 0.01);
    let text = saved.text("simulate t.tct --requests 2000");
    assert_has(&text, "A request waits up to 4ms for it, so at worst it is one server");
    assert_has(&text, "the top may be 250 a second. It matters at loads from 130 a second.");
    let command = first["command"].as_str().unwrap().replace("PERCENT", "40%").replace('N', "1");
    let known = saved.json(&format!("capacity t.tct --requests 3000 {command}"));
    assert!(!kinds(&known).contains(&"unknown_server".to_owned()));
    assert_holds(&known["top_throughput_range"], 250.0);

    // Two or three requests were at this one all the time.
    let parallel = waiting(25_000).json("simulate t.tct --requests 2000");
    assert_near(&parallel["assumptions"][0]["top_throughput"], 120.0, 0.01);
}

#[test]
fn a_model_that_gives_no_errors_says_so() {
    let saved = ramp(&[100], 0.0);
    let model = "[load]\nrate = 500\n[node.app]\n[transaction.t]\nsteps = [{ node = 'app', cpu = '1ms' }]\n";
    saved.write("m.toml", model);
    let it = saved.json("simulate m.toml --requests 20000");
    assert_eq!(kinds(&it), ["exact_model"]);
    let ends = ["low", "high"].map(|end| it["response_range"][end]["mean_ns"].clone());
    assert_eq!(it["response"]["mean_ci_ns"], Value::from(&ends[..]));

    for (uncertainty, complaint) in [
        ("cpu = -1", "give a value from 0 to 10"),
        ("idle_extra = [0, 1]", "it has none"),
        ("idle_extra = 1", "takes two numbers"),
    ] {
        saved.write(
            "m.toml",
            model.replace("app]", &format!("app]\nuncertainty = {{ {uncertainty} }}")),
        );
        assert_has(&saved.complaint("simulate m.toml", 1), complaint);
    }
}
