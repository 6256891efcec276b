//! Virtual threads: their trees, their CPU time, and the memory that they cost.

use tracecast_tests::{Jdk, Jvm, number, on_each_jdk};

const PARKS: &str = "
    Parks::run 200
      Parks::contends 200
        Parks::step 400
      Parks::parks 200
        Parks::step 400
      Parks::sleeps 200
        Parks::step 400
      Parks::waits 200
        Parks::step 400
      Parks::yields 200
        Parks::step 400
    ";

pub fn parks(jdk: &'static Jdk) -> Jvm {
    jdk.program("Parks").flags(["-Djdk.virtualThreadScheduler.parallelism=4"])
}

#[test]
fn trees_and_times_survive_changes_of_carrier() {
    on_each_jdk(21, |jdk| {
        let run = parks(jdk).run_harmlessly("root=Parks::run");
        assert_eq!(run.value("moved"), "true");
        let tree = run.trace().tree();
        tree.assert_is(PARKS);
        let sleeps = tree.node("Parks::sleeps");
        assert!(sleeps.self_wall_ns >= 200 * 19_000_000, "{sleeps:?}");
        assert!(sleeps.self_cpu_ns < sleeps.self_wall_ns / 10, "{sleeps:?}");
    });
}

#[test]
fn the_wait_for_a_carrier_is_run_queue_and_the_wait_before_it_is_not() {
    on_each_jdk(21, |jdk| {
        let program =
            jdk.program("OneCarrier").flags(["-Djdk.virtualThreadScheduler.parallelism=1"]);
        let rows = program
            .agent("root=OneCarrier::serve")
            .run()
            .trace()
            .list(&["summary"], "transactions");
        let [queued, signal] =
            ["run_queue_ns", "remainder_ns"].map(|it| number(&rows[0]["split"], it));
        assert!(queued > 200_000_000 && signal > 30_000_000, "{:#}", rows[0]);
    });
}

#[test]
fn with_jdk_classes_traced_and_as_a_program() {
    on_each_jdk(21, |jdk| {
        for options in [
            "root=Parks::run,include=Parks;java.util.*",
            "task=program,include=Parks;java.util.*,exclude=Parks::main;Parks::<*",
            "task=program,exact,include=Parks;java.*;jdk.*;sun.*,exclude=Parks::main;Parks::<*",
        ] {
            let run = parks(jdk).run_harmlessly(options);
            assert_eq!(run.stderr, "");
            run.trace().tree_with(&["--class", "Parks"]).assert_is(PARKS);
            let tree = run.trace().tree_with(&["--transaction", "Parks::run"]);
            assert_eq!(tree.calls("java.util.BitSet::set"), 2000);
            assert!(tree.nodes.iter().all(|node| !node.method.contains("ForkJoin")), "{tree}");
        }
    });
}

#[test]
fn a_hundred_thousand_requests() {
    on_each_jdk(21, |jdk| {
        // With the heap resident from the start, only native memory can grow.
        let heap = ["-Xms128m", "-Xmx128m", "-XX:+AlwaysPreTouch"];
        let program = jdk.program("Swarm").unchecked().flags(heap);
        let run = program.agent("root=Swarm::*Request,include=Swarm").run();
        let tree = run.trace().tree();
        tree.assert_is(
            "
            Swarm::platformRequest 2000
              Swarm::serve 2000
                Swarm::compute 4000
            Swarm::virtualRequest 100000
              Swarm::serve 100000
                Swarm::compute 200000
            ",
        );

        let mean_cpu = |root: &str, method: &str| {
            let mut nodes = tree.nodes.iter().filter(|node| node.transaction.ends_with(root));
            let node = nodes.find(|node| node.method == method).unwrap();
            node.self_cpu_ns as f64 / node.calls as f64
        };
        let both =
            |method| ["virtualRequest", "platformRequest"].map(|root| mean_cpu(root, method));
        let ([on_virtual, on_platform], sleeping) = (both("Swarm::compute"), both("Swarm::serve"));
        println!(
            "CPU in ns, virtual and platform: compute {on_virtual:.0}, {on_platform:.0}; sleep {sleeping:.0?}"
        );
        assert!((0.9..=1.1).contains(&(on_virtual / on_platform)));

        let resident = |turn| run.value(&format!("resident-kb-{turn}")).parse::<i64>().unwrap();
        let growth_kb = resident(20) - resident(4);
        println!("resident memory grew by {growth_kb} kB over the last 80,000 threads");
        // The state of one thread is over 1 kB, so keeping it would take more than 80 MB.
        assert!(growth_kb < 32 << 10);
    });
}
