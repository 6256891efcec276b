//! Runs a program of `java-harness/frameworks`, and holds its trace to what it measured itself.

use std::collections::BTreeMap;

use serde_json::Value;
use tracecast_tests::{Jdk, Jvm, Run, Trace, framework_class_path, number, run, tracecast};

const PLANTED: &str = "truth.Planted::burn";
const TOLERANCE: f64 = 0.1;

/// A JVM that runs `shop.Main` of the program in the folder `name`.
pub fn program(jdk: &'static Jdk, name: &str) -> Jvm {
    let jvm = jdk.jvm(["shop.Main"]).class_path(framework_class_path(jdk, name));
    jvm.unchecked().flags(["-XX:TieredStopAtLevel=1"])
}

pub struct Traced {
    pub trace: Trace,
    pub run: Run,
    /// What `Truth.finish` printed, by transaction.
    pub truth: BTreeMap<String, Value>,
    pub summary: Value,
    /// Each request, as `slow` gives it.
    pub requests: Vec<Value>,
}

impl Traced {
    /// With the agent loaded at the JVM's start, and so at level `calls` unless `options` differ.
    pub fn from_the_start(program: Jvm, options: &str) -> Self {
        let mut running = program.agent(options).start();
        running.send_line("go");
        running.await_line("truth ");
        Self::read(running.wait())
    }

    /// Attaches once the program is ready, with flags of `tracecast start`.
    pub fn after_an_attach(program: Jvm, flags: &[&str]) -> Self {
        let mut running = program.start();
        running.await_line("ready");
        let (pid, trace) = (running.id().to_string(), running.trace());
        let mut start = tracecast();
        start.args(["start", &pid, "--budget", "off", "-o"]).arg(trace.path());
        run(start.args(flags)).assert_success();
        running.send_line("go");
        running.await_line("truth ");
        run(tracecast().args(["stop", &pid])).assert_success();
        Self::read(running.wait())
    }

    fn read(run: Run) -> Self {
        assert!(!run.stderr.contains("tracecast: "), "{}", *run);
        let trace = run.trace();
        let truth = serde_json::from_str(run.value("truth")).unwrap();
        let requests = trace.list(&["slow", "-n", "1000000"], "slowest");
        Self { summary: trace.json(&["summary"]), requests, truth, trace, run }
    }

    /// The row of a transaction in `summary`.
    #[track_caller]
    pub fn transaction(&self, name: &str) -> &Value {
        let found = self.transactions().find(|row| row["name"] == name);
        found.unwrap_or_else(|| panic!("no transaction is named {name}: {}", self.summary))
    }

    fn transactions(&self) -> impl Iterator<Item = &Value> {
        self.summary["transactions"].as_array().unwrap().iter()
    }

    /// Names, counts, errors, statuses, wall time, and the planted method's CPU time.
    #[track_caller]
    pub fn assert_true(&self) {
        self.assert_counted_and_timed();
        self.assert_planted();
    }

    /// All that holds without probes in the application's methods.
    #[track_caller]
    pub fn assert_counted_and_timed(&self) {
        self.assert_counted();
        self.truth.keys().for_each(|name| self.assert_timed(name));
    }

    /// The trace has the program's requests and no others, each whole and ended as it truly did.
    #[track_caller]
    pub fn assert_counted(&self) {
        let shown: BTreeMap<_, _> = self
            .transactions()
            .map(|row| {
                let counts = ["requests", "errors", "client_errors"].map(|key| number(row, key));
                (row["name"].as_str().unwrap(), counts)
            })
            .collect();
        let counts = |truth: &Value| {
            let clocks = ["client_ns", "handler_ns"].map(|key| times(&truth[key]).len() as u64);
            let requests = if clocks[0] > 0 { clocks[0] } else { clocks[1] };
            [requests, number(truth, "errors"), number(truth, "client_errors")]
        };
        let expected = self.truth.iter().map(|(name, it)| (name.as_str(), counts(it))).collect();
        assert_eq!(shown, expected, "requests, errors and client errors: shown, and true");
        for request in &self.requests {
            // After an attach, the JVM may still be compiling the changed classes.
            assert!(request["state"] == "whole" || request["state"] == "disturbed", "{request}");
        }
        for (name, truth) in &self.truth {
            for (status, count) in truth["statuses"].as_object().unwrap() {
                // A container may choose the status of an exception after the request has ended.
                let has_it = |request: &&Value| match request["status"].as_u64() {
                    Some(shown) => shown.to_string() == *status,
                    None => status == "500" && request["exception"].is_string(),
                };
                assert_eq!(self.of(name).filter(has_it).count(), *count, "{name} with {status}");
            }
        }
    }

    /// A request lasts no less than its handler measured, and no longer than its client did. On an
    /// idle machine the two clocks agree, and on a busy one the truth still lies between them.
    /// The same holds for each quantile, and the median leaves out the cold first requests.
    ///
    /// The last write wakes the client, which may take the core before the server's thread has
    /// left the request. So the upper bound is held against the time outside the run queue.
    #[track_caller]
    pub fn assert_timed(&self, name: &str) {
        let [handler, client] = ["handler_ns", "client_ns"].map(|it| times(&self.truth[name][it]));
        let Some(least) = median(&handler) else { return };
        let queued = |request: &Value| request["split"]["run_queue_ns"].as_f64();
        let longest = self.of(name).filter_map(queued).fold(0.0, f64::max);
        let wall = |request: &Value| number(request, "wall_ns") as f64;
        let shown = times(&self.of(name).map(wall).collect());
        assert_between(name, "median wall time", median(&shown), Some(least), None);
        assert_between(name, "mean wall time", mean(&shown), mean(&handler), None);
        let unqueued = self.of(name).map(|it| wall(it) - queued(it).unwrap_or(longest));
        let (shown, most) = (times(&unqueued.collect()), median(&client).or(Some(least)));
        assert_between(name, "median time outside the run queue", median(&shown), None, most);
        assert_between(name, "mean time outside the run queue", mean(&shown), None, mean(&client));
    }

    /// Each transaction has the planted method's CPU time, on whichever threads it ran.
    #[track_caller]
    pub fn assert_planted(&self) {
        let tree = self.trace.tree();
        for (name, truth) in &self.truth {
            let planted = Some(number(truth, "planted_ns") as f64);
            let shown = tree.sum(PLANTED, |it| if it.transaction == *name { it.cpu_ns } else { 0 });
            assert_between(name, "planted CPU time", Some(shown as f64), planted, planted);
            self.assert_charged(name, 1.0);
        }
    }

    /// The transaction's CPU time is at least this share of the planted method's.
    #[track_caller]
    pub fn assert_charged(&self, name: &str, share: f64) {
        let shown = self.of(name).map(|request| number(request, "cpu_ns") as f64).sum();
        let planted = number(&self.truth[name], "planted_ns") as f64;
        assert_between(name, "CPU time", Some(shown), Some(planted * share), None);
    }

    /// Each of the transaction's errors has this exception, and it has some.
    #[track_caller]
    pub fn assert_failed_with(&self, name: &str, exception: &str) {
        let shown = Vec::from_iter(self.of(name).filter_map(|it| it["exception"].as_str()));
        let errors = number(&self.truth[name], "errors") as usize;
        assert!(errors > 0 && shown == vec![exception; errors], "{name}: {shown:?}");
    }

    /// The requests of a transaction.
    pub fn of(&self, name: &str) -> impl Iterator<Item = &Value> {
        self.requests.iter().filter(move |request| request["transaction"] == name)
    }
}

/// In ascending order.
fn times(list: &Value) -> Vec<f64> {
    let mut times: Vec<f64> = serde_json::from_value(list.clone()).unwrap();
    times.sort_by(f64::total_cmp);
    times
}

fn median(times: &[f64]) -> Option<f64> {
    times.get(times.len() / 2).copied()
}

fn mean(times: &[f64]) -> Option<f64> {
    (!times.is_empty()).then(|| times.iter().sum::<f64>() / times.len() as f64)
}

#[track_caller]
fn assert_between(
    name: &str,
    what: &str,
    shown: Option<f64>,
    least: Option<f64>,
    most: Option<f64>,
) {
    let shown = shown.unwrap_or_else(|| panic!("no request is named {name}"));
    let (least, most) = (least.unwrap_or(0.0), most.unwrap_or(f64::INFINITY));
    let [a, b, c] = [shown, least, most].map(|nanos| nanos / 1e6);
    let line = format!("{name}: {what} is {a:.2} ms, and truly {b:.2} to {c:.2} ms");
    println!("{line}");
    assert!(
        least * (1.0 - TOLERANCE) <= shown.max(0.0) && shown <= most * (1.0 + TOLERANCE),
        "{line}"
    );
}
