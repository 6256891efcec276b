//! What retransforming classes can do to a JVM.

use std::collections::BTreeSet;

use tracecast_tests::{Jdk, on_each_jdk};
use tracecast_trace::{Chunk, Record};

use crate::desk::{Desk, SHOP, assert_served};
use crate::operator::chunks;

#[test]
fn metaspace_and_method_ids_outlast_500_cycles() {
    let mut desk = Desk::on(Jdk::seventeen_or_newest());
    let mut cycles = |count| {
        for cycle in 0..count {
            if cycle % 10 == 0 {
                // HotSpot frees the old versions of a class only after a full collection.
                desk.order("metaspace");
            }
            desk.run(&format!("start {SHOP} -o cycle.tct --overwrite"));
            desk.serve(2);
            desk.run("stop");
        }
        assert_served(&desk.trace("cycle.tct"), 2);
        let mut methods = BTreeSet::new();
        for chunk in chunks(&desk.path("cycle.tct")) {
            let Chunk::Records(records) = chunk else { continue };
            methods.extend(records.into_iter().filter_map(|record| match record {
                Record::Method(it) => Some((it.id, it.class, it.name, it.descriptor)),
                _ => None,
            }));
        }
        (desk.order("metaspace").parse::<u64>().unwrap(), methods)
    };
    let (before, first_ids) = cycles(50);
    let (after, last_ids) = cycles(450);
    println!("Metaspace went from {before} to {after} bytes");
    assert!(after < before * 5 / 4, "Metaspace went from {before} to {after} bytes");
    assert!(!first_ids.is_empty());
    assert_eq!(first_ids, last_ids);
    desk.assert_unharmed();
}

#[test]
fn parameter_names_last_through_tracing_and_after_it() {
    on_each_jdk(8, |jdk| {
        let mut desk = Desk::checked(jdk);
        let start = format!("start {SHOP} -o names.tct --overwrite");
        for line in [&start, "stop --restore", &start, "stop", &start, "stop --restore"] {
            desk.run(line);
            desk.serve(1);
            assert_eq!(desk.order("names"), "[int margin][int amount]", "after {line}");
        }
        assert_served(&desk.trace("names.tct"), 1);
        desk.assert_unharmed();
    });
}

#[test]
fn a_class_that_cannot_be_retransformed_is_named_and_the_rest_are_traced() {
    on_each_jdk(8, |jdk| {
        let mut desk = Desk::checked(jdk);
        let answer = desk.order("install LiveMisfits");
        // The second start changes no class, and still knows.
        for name in ["first.tct", "misfits.tct"] {
            desk.run(&format!("start {SHOP} --include LiveMisfits* -o {name}"));
        }
        desk.serve(3);
        desk.run("stop --restore");
        assert_eq!(desk.order("call"), answer);
        let trace = desk.trace("misfits.tct");
        assert_served(&trace, 3);
        let skipped = trace.list(&["info"], "skipped");
        let named: Vec<_> = skipped.iter().map(|it| it["class"].as_str().unwrap()).collect();
        let misfits: Vec<_> = named.into_iter().filter(|it| it.starts_with("Live")).collect();
        assert_eq!(misfits, ["LiveMisfits$Catcher", "LiveMisfits$Failed"], "{skipped:?}");
        desk.assert_unharmed();
    });
}

#[test]
fn a_record_keeps_the_type_annotations_of_its_components() {
    on_each_jdk(17, |jdk| {
        let mut desk = Desk::checked(jdk);
        let answer = desk.order("install LiveRecords");
        assert!(answer.contains("\"cents\"") && answer.contains("\"tag\""), "{answer}");
        let start = "start --root LiveRecords$Line::total --exact -o records.tct --overwrite";
        for line in [start, "stop --restore", start, "stop --restore"] {
            desk.run(line);
            desk.order("metaspace");
            assert_eq!(desk.order("call"), answer, "after {line}");
        }
        let trace = desk.trace("records.tct");
        let is_skipped =
            trace.list(&["info"], "skipped").iter().any(|it| it["class"] == "LiveRecords$Line");
        assert_eq!(trace.tree().calls("LiveRecords$Line::total"), u64::from(!is_skipped));
        desk.assert_unharmed();
    });
}

#[test]
fn a_frame_that_outlives_its_trace_is_harmless() {
    on_each_jdk(8, |jdk| {
        let mut desk = Desk::checked(jdk);
        let start = |name| format!("start {SHOP} --root LiveDesk$Shop::linger -o {name}");
        for (name, stop, next) in [
            ("dormant.tct", "stop", None),
            ("alone.tct", "stop --restore", None),
            ("followed.tct", "stop --restore", Some("next.tct")),
        ] {
            desk.run(&start(name));
            desk.order("enter");
            desk.run(stop);
            assert_eq!(desk.trace(name).info()["unfinished_requests"], 1);
            next.map(|next| desk.run(&start(next)));
            assert_eq!(desk.order("finish"), "21");
        }
        desk.serve(2);
        desk.run("stop");
        assert_served(&desk.trace("next.tct"), 2);
        desk.assert_unharmed();
    });
}
