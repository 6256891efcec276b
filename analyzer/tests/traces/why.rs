//! Following a wait from request to request.

use tracecast_trace::{Level, ThreadState, Ticks};

use crate::script::*;
use crate::script_samples::{SOCKET, Sampled};
use crate::waits::spread;

const LINK: &str = "doing resource site";

#[test]
fn a_wait_for_the_pool_leads_to_the_method_that_slept_under_the_lock() {
    let mut script = Script::new();
    let sleep = "java.lang.Thread::sleep@sleep{ sleep w300000 }";
    script.request("stall", 0.0, &format!("run{{ nap{{ {sleep} unlock:7:300000 }} }}"));
    for _ in 0..2 {
        let words = "order{ lock:7 w299000 moment c100 unlock:7:100 } give:1:299100";
        script.request("buy", 1000.0, &format!("run{{ {BORROW} pool:1 }} {words} }}"));
    }
    let quote = |wait| format!("run{{ find{{ {BORROW} pool:1 w{wait} }} c200 give:1:200 }} }}");
    script.request("quote", 2000.0, &quote(298_100));
    (0..5).for_each(|_| script.request("quote", 500e3, &quote(0)));
    let saved = script.save();

    let why = saved.json("why t.tct 4");
    assert_eq!(fields(&why["typical"], "requests wall_ns"), "5 200");
    assert_eq!(
        fields(&why["differences"][0], "site self_wall_ns typical_self_wall_ns"),
        "find 298100 0"
    );
    assert_eq!(rows(&why["causes"], "ending"), ["cause"]);
    let links = &why["causes"][0]["links"];
    assert_eq!(
        rows(links, LINK),
        ["pool app.Pool@1 find", "lock app.Lock@7 order", "sleep null nap"]
    );
    assert_eq!(rows(&links[1]["requests"], "id"), ["2", "3"]);
    let text = saved.text("why t.tct 4");
    assert_has(&text, "held by request 1 (stall), which slept 298 ms in app.A::nap\n");
    assert_has(&saved.complaint("why t.tct 99", 1), "request 99 is not among the 9 requests");
}

#[test]
fn a_wait_that_may_be_run_queue_is_held_against_the_requests_beside_it() {
    let mut script = Script::new();
    script.request("measured", 5e3, "run{ c1000 q50000 }");
    script.request("brief", 210e3, "run{ c1000 q5000 }");
    script.request("blocked", 0.0, "run{ c1000 w60000 }");
    script.detail.run_queue = false;
    script.request("unmeasured", 0.0, "run{ c1000 w60000 }");
    script.request("later", 200e3, "run{ c1000 w60000 }");
    let saved = script.save();
    assert_has(
        &saved.text("why t.tct 4"),
        "probably waited 60.0 ms for a CPU (counted as remainder), since request 1 waited 50.0 ms",
    );
    for id in [3, 5] {
        assert_has(&saved.text(&format!("why t.tct {id}")), "for no known reason");
    }
}

#[test]
fn a_query_whose_thread_was_found_ready_to_run_is_not_blamed_on_the_database() {
    let mut script = Sampled::new(Level::Hooks);
    script.request("measured", 5e3, "run{ c1000 q50000 }");
    script.detail.run_queue = false;
    for _ in 0..3 {
        script.request("query", 0.0, &format!("run{{ {EXECUTE} w60000 }} }}"));
    }
    let queued = ThreadState::Running { cpu: Ticks(0) };
    let sample = script.sample(2, "run org.h2.Statement::execute", queued);
    script.repeat(sample, 2e4, 1);
    script.waits(3, 2e4, 1, &format!("run org.h2.Statement::execute {SOCKET}"));
    script.request("crowded", 1e6, "run{ c1000 w99000 }");
    let sample = script.sample(5, "run", queued);
    script.repeat(sample, 1e6, 10);
    script.runs(4, 2e4, 1, "run org.h2.Statement::execute");
    script.request("query", 0.0, &format!("run{{ {EXECUTE} w60000 }} }}"));
    let saved = script.save();
    assert_has(
        &saved.text("why t.tct 2"),
        "probably waited 60.0 ms for a CPU (counted as database)",
    );
    for id in [3, 4, 6] {
        assert_has(&saved.text(&format!("why t.tct {id}")), "It waited 60.0 ms for the database");
    }
    let why = saved.json("why t.tct 5");
    assert_eq!(rows(&why["places"], "doing samples"), ["run_queue 10"]);
    let link = &why["causes"][0]["links"][0];
    assert_eq!(link["doing"], "run_queue");
    assert_near(&why["request"]["split"]["run_queue_ns"], link["time_ns"].as_f64().unwrap(), 1e-3);
}

#[test]
fn a_cycle_ends() {
    let mut script = Script::new();
    script.request("a", 0.0, "run{ c10 lock:2 w9000 unlock:1:9010 }");
    script.request("b", 0.0, "run{ c10 lock:1 w9000 unlock:2:9010 }");
    let cause = &script.save().json("why t.tct 1")["causes"][0];
    assert_eq!(cause["ending"], "cycle");
    assert_eq!(rows(&cause["links"], "resource"), ["app.Lock@2", "app.Lock@1", "app.Lock@2"]);
}

#[test]
fn a_holder_that_the_trace_lacks_is_called_unknown() {
    let mut script = Script::new();
    script.request("a", 5000.0, "run{ lock:1 w9000 }");
    script.request("earlier", 0.0, "run{ sleep w4000 unlock:1:4000 moment w9000 }");
    let saved = script.save();
    assert_eq!(saved.json("why t.tct 1")["causes"][0]["ending"], "unknown_holder");
    assert_has(&saved.text("why t.tct 1"), "Who held it is not known");
    saved.write("u.tct", std::fs::read(saved.folder().join("t.tct")).unwrap());
    assert_has(&saved.complaint("why . 1", 1), "give only the trace that you mean");
}

#[test]
fn a_wait_that_no_work_of_the_request_explains_is_the_cause() {
    let causes = |first, start, task| {
        let mut script = Script::new();
        spread(&mut script, 10e3, first, &[(start, task)]);
        let why = script.save().json("why t.tct 1");
        let chains = why["causes"].as_array().unwrap().iter();
        Vec::from_iter(chains.map(|chain| fields(&chain["links"][0], "doing site time_ns")))
    };
    let waits = "run{ c100 hand:1 signal w9900 }";
    assert_eq!(causes(waits, 9000.0, "task{ c1000 }"), ["task_queue run 8900"]);
    assert_eq!(causes(waits, 100.0, "task{ c1000 }"), ["signal run 8900"]);
    assert_eq!(causes(waits, 100.0, "task{ signal w9900 }"), ["signal task 9900"]);
    assert_eq!(causes(waits, 100.0, "task{ sleep w9900 }"), ["sleep task 9900"]);
    assert_eq!(causes("run{ c100 hand:1 }", 9000.0, "task{ c1000 }"), ["task_queue null 8900"]);
}

#[test]
fn a_holder_may_have_waited_for_its_task() {
    let mut script = Script::new();
    let holder = "run{ hand:1 signal w10000 unlock:1:10000 }";
    spread(&mut script, 10e3, holder, &[(9000.0, "task{ c1000 }")]);
    script.request("victim", 0.0, "run{ lock:1 w10000 }");
    let saved = script.save();
    let csv = saved.text("why t.tct 2 --format csv");
    assert_has(&csv, ",id,transaction,");
    assert_has(&csv, ",1,t,9000000\n");
    let text = saved.text("why t.tct 2");
    assert_has(&text, "request 1 (t), which waited 9.00 ms for its task to start in app.A::run");
}

#[test]
fn a_lock_without_an_owner_is_said_to_have_no_recorded_holds() {
    for class in ["Semaphore", "locks.StampedLock"] {
        let mut script = Script::new();
        script.request("a", 0.0, &format!("run{{ lock:java.util.concurrent.{class}@1 w9000 }}"));
        let saved = script.save();
        assert_eq!(saved.json("why t.tct 1")["causes"][0]["ending"], "holds_not_recorded");
        assert_has(&saved.text("why t.tct 1"), "a StampedLock are never recorded");
    }
}

#[test]
fn a_queue_on_one_lock_is_no_cycle() {
    let mut script = Script::new();
    script.request("last", 0.0, "run{ lock:1 w9000 }");
    script.request("ahead", 0.0, "run{ lock:1 w6000 nap{ sleep w3000 } unlock:1:9000 }");
    let cause = &script.save().json("why t.tct 1")["causes"][0];
    assert_eq!(cause["ending"], "cause");
    assert_eq!(rows(&cause["links"], "doing share"), ["lock 1.0", "sleep 1.0"]);
}
