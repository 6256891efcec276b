//! Which level a recording takes, and what each records.

use std::collections::BTreeSet;

use tracecast_tests::{Jdk, Server, agent, assert_contains, harness, number, on_each_jdk, run};

use crate::desk::Desk;
use crate::load::Load;
use crate::operator::{Operator, assert_failed, eventually};

#[test]
fn auto_takes_the_richest_level_that_changes_no_class_and_dormant_probes_record_nothing() {
    on_each_jdk(8, |jdk| {
        let flags = [format!("-agentpath:{}=paused,budget=off", agent().display())];
        let server = Server::start(harness(jdk, "httpserver", &flags).args(["--threads", "2"]));
        let operator = Operator::of(server.pid());
        Load::during(server.port, &["/notes/#"], |load| {
            // Gives what was said, and the packages of the methods whose calls were counted.
            let record = |flags: &str| {
                let recording = operator.begin_recording(&format!("-o it.tct --overwrite {flags}"));
                load.await_visits(10);
                let said = recording.interrupt().assert_success().stderr.clone();
                let nodes = operator.trace("it.tct").list(&["tree"], "nodes");
                let counted = nodes.iter().filter(|node| node["sampled"] != true);
                let package = |name: &str| name.split('.').next().unwrap().to_owned();
                let packages = counted.map(|node| package(node["method"].as_str().unwrap()));
                (said, packages.collect::<BTreeSet<_>>())
            };
            load.await_visits(4);
            for (flags, beginning, has_methods) in [
                ("", "Level hooks:", false),
                ("--level calls", "Level calls changes classes", true),
                ("", "Level calls:", true),
                ("--level hooks", "Level hooks:", false),
            ] {
                let (said, packages) = record(flags);
                assert!(said.starts_with(beginning), "{flags}: {said}");
                assert!(packages.contains("com"), "{flags}: {packages:?}");
                assert_eq!(packages.contains("sample"), has_methods, "{flags}: {packages:?}");
            }
            assert_eq!(operator.status()["level"], "hooks");
            assert_contains(&operator.run("status"), ", dormant");
            let (said, packages) = record("--level stacks");
            assert!(said.starts_with("Level stacks:") && !packages.contains("sample"), "{said}");
            operator.run("stop --restore");
            let (said, _) = record("");
            assert!(said.starts_with("Level stacks:") && !said.contains("warning"), "{said}");
        });
        server.stop();
    });
}

#[test]
fn a_level_below_what_other_settings_need_is_refused() {
    let output = run(&mut Operator::of(i32::MAX as u32).command("record --level hooks --exact"));
    assert_failed(&output, 2, "`exact` needs level=calls");
}

#[test]
fn a_request_that_runs_before_its_callees_have_probes_is_counted_and_left_out_of_trees() {
    let mut desk = Desk::on(Jdk::newest());
    let settle =
        |desk: &Desk| eventually("all have probes", || desk.status()["pending_classes"] == 0);
    desk.run("start --root LiveDesk::serve --exact -o reached.tct");
    for shop_requests in [3, 5] {
        settle(&desk);
        desk.serve(shop_requests);
    }
    desk.run("stop");
    let (trace, info) = (desk.trace("reached.tct"), desk.trace("reached.tct").info());
    assert_eq!(["requests", "sampled_requests"].map(|key| number(&info, key)), [2, 1], "{info}");
    assert_contains(&info.to_string(), "left out of trees");
    // The second stands for both.
    assert_eq!(trace.tree().calls("LiveDesk$Shop::request"), 2 * 5);
    desk.assert_unharmed();
}
