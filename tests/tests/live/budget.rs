//! The budget, on a program that does little but call a tiny method.

use tracecast_tests::{Jdk, Trace, assert_contains, number};

use crate::operator::{Operator, eventually, socket_of};

/// Lets it run until the budget has done what `key` of the status shows. Gives its turns too.
fn trace_until(options: &str, key: &str, least: u64) -> (Trace, u64) {
    let program = Jdk::newest().program("Turns").unchecked().args(["open"]);
    let mut jvm = program.agent(options).start();
    let (operator, socket) = (Operator::of(jvm.id()), socket_of(jvm.id()));
    jvm.poll("its socket", |_| socket.exists().then_some(()));
    eventually("the budget acts", || number(&operator.status(), key) >= least);
    let requests = || number(&operator.status(), "requests");
    let awaited = requests() * 3 / 2;
    eventually("more requests follow", || requests() >= awaited);
    let run = jvm.wait();
    (run.trace(), run.stdout.trim().parse().unwrap())
}

#[test]
fn the_hottest_tiny_method_loses_its_probes_and_is_left_out_whole() {
    let (trace, turns) =
        trace_until("root=Turns::request,include=Turns,budget=3%", "untraced_methods", 1);
    let info = trace.info();
    assert_eq!(number(&info, "requests"), 2 * turns, "{info}");
    assert_eq!(info["untraced"][0]["method"], "Turns::tiny", "{info}");
    assert_contains(&info["warnings"].to_string(), "the budget took the probes");
    let tree = trace.tree();
    assert_eq!([tree.calls("Turns::tiny"), tree.calls("Turns::request")], [0, 2 * turns]);

    // Up to that moment its count is whole, so it is shown.
    let before = format!("{}ns", number(&info["untraced"][0], "at_ns") / 2);
    let early = trace.tree_with(&["--to", &before]);
    assert_eq!(early.calls("Turns::tiny"), 500 * early.calls("Turns::browse"));
}

#[test]
fn what_a_rule_names_keeps_its_probes_and_requests_are_sampled_instead() {
    let folder = tracecast_tests::scratch();
    let rules = folder.path().join("rules.toml");
    std::fs::write(&rules, "[[category]]\nname = 'small'\nmethods = ['Turns::tiny']").unwrap();
    let options =
        format!("root=Turns::request,include=Turns,budget=0.5%,config={}", rules.display());
    let (trace, turns) = trace_until(&options, "one_in", 2);
    let info = trace.info();
    assert_eq!(number(&info, "requests"), 2 * turns, "{info}");
    assert!(number(&info, "sampled_requests") < 2 * turns, "{info}");
    assert!(number(&info["sampling"][0], "one_in") > 1 && info["untraced"][0].is_null(), "{info}");
    let share = trace.tree().calls("Turns::tiny") as f64 / (500 * turns) as f64;
    assert!((0.8..1.2).contains(&share), "{share}");
}
