//! Less detail for a lower cost: `sample`, `slow` and `timing=sampled`. Counts stay exact.

use std::fs;

use serde_json::Value;
use tracecast_tests::{Jdk, Trace, assert_contains, number, on_each_jdk, on_newest_jdk, scratch};

const RULES: &str = r#"
root = "Turns::request"
include = "Turns"
exclude = "Turns::spin"
budget = "off"
transaction = [{ method = "Turns::browse" }, { method = "Turns::buy" }, { method = "Turns::stall" }]
"#;

fn trace(jdk: &'static Jdk, arguments: &[&str], options: &str) -> Trace {
    let folder = scratch();
    let rules = folder.path().join("rules.toml");
    fs::write(&rules, RULES).unwrap();
    let program = jdk.program("Turns").args(arguments.iter().copied());
    program.agent(&format!("config={},{options}", rules.display())).run().trace()
}

fn transaction(trace: &Trace, name: &str) -> Value {
    let all = trace.list(&["summary"], "transactions");
    all.iter().find(|it| it["name"] == name).unwrap_or_else(|| panic!("{all:?}")).clone()
}

#[test]
fn one_request_in_ten_keeps_its_calls_and_every_one_is_counted_under_its_name() {
    on_each_jdk(8, |jdk| {
        let trace = trace(jdk, &["1000"], "sample=10");
        for name in ["Turns::browse", "Turns::buy"] {
            let summary = transaction(&trace, name);
            assert_eq!(number(&summary, "requests"), 1000, "{summary}");
            assert!((60..140).contains(&number(&summary, "sampled_requests")), "{summary}");
        }
        let tree = trace.tree();
        assert_eq!([tree.calls("Turns::tiny"), tree.calls("Turns::ship")], [500_000, 1000]);
        assert!(
            trace
                .list(&["tree", "--no-samples"], "nodes")
                .iter()
                .all(|node| node["estimated"] == true)
        );
        assert_contains(&trace.command(&["tree"]).stdout, "≈500,000");
    });
}

#[test]
fn an_unsampled_request_has_the_cpu_time_of_all_its_threads() {
    on_newest_jdk(8, |jdk| {
        let trace = trace(jdk, &["2000"], "sample=2");
        let requests = trace.list(&["slow", "-n", "9999", "-t", "Turns::buy"], "slowest");
        let median_cpu = |has_calls: bool| {
            let alike = requests.iter().filter(|it| it["has_calls"] == has_calls);
            let mut cpu = Vec::from_iter(alike.map(|it| number(it, "cpu_ns")));
            cpu.sort_unstable();
            cpu[cpu.len() / 2] as f64
        };
        // Without the other thread it would be four fifths.
        let ratio = median_cpu(false) / median_cpu(true);
        assert!((0.9..1.1).contains(&ratio), "{ratio}");
    });
}

#[test]
fn slow_requests_keep_their_calls_and_stay_out_of_the_means() {
    on_newest_jdk(8, |jdk| {
        let trace = trace(jdk, &["300", "stalls"], "slow=250ms,sample=20");
        let stalls = trace.list(&["slow", "-t", "Turns::stall"], "slowest");
        assert_eq!(stalls.len(), 3);
        for stall in stalls {
            let why = trace.json(&["why", &stall["id"].to_string()]);
            assert!(number(&why["request"]["split"], "sleep_ns") > 250_000_000, "{why}");
        }
        let browse = transaction(&trace, "Turns::browse");
        assert!(browse["requests"] == 300 && number(&browse, "sampled_requests") < 40, "{browse}");
        assert_eq!(trace.tree().calls("Turns::tiny"), 150_000);
        assert!(number(&trace.info(), "calls") < 30_000);

        let all = trace.list(&["slow", "-n", "999"], "slowest");
        let unsampled =
            all.iter().find(|it| it["has_calls"] == false && it["samples"] == 0).unwrap();
        assert_eq!(unsampled["split"], Value::Null);
        assert_contains(&trace.command(&["why", &unsampled["id"].to_string()]).stderr, "--slow");
    });
}

#[test]
fn sampled_timing_gives_exact_counts_and_the_right_shares_of_time() {
    on_newest_jdk(8, |jdk| {
        let trace = trace(jdk, &["10000"], "timing=sampled");
        let tree = trace.tree();
        assert_eq!([tree.calls("Turns::tiny"), tree.calls("Turns::heavy")], [5_000_000, 10_000]);
        let [light, heavy] =
            ["Turns::light", "Turns::heavy"].map(|it| tree.node(it).wall_ns as f64);
        println!("the heavy method took {:.2} times as long as the light one", heavy / light);
        assert!((2.0..4.5).contains(&(heavy / light)), "{heavy} and {light}");
        assert_contains(&trace.info()["warnings"].to_string(), "timing=sampled");
    });
}
