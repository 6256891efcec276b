//! What stack samples tell of waits: in a request's split, in `why`, and summed in `summary`.

use serde_json::Value;
use tracecast_trace::*;

use crate::script::*;
use crate::script_samples::*;

const VALVE: &str = "tomcat.Valve::invoke";
const DRIVER: &str = "org.postgresql.jdbc.PgStatement::executeInternal";

fn request(script: &mut Sampled, name: &str, start: f64, times: &str) {
    script.request(name, start, &format!("{VALVE}{{ {times} }}"));
}

/// The parts of a split that are not zero, in milliseconds.
fn parts(split: &Value) -> String {
    let parts = split.as_object().unwrap().iter().filter_map(|(key, time)| {
        let millis = (time.as_f64()? / 1e4).round() / 100.0;
        (millis > 0.0).then(|| format!("{} {millis}", key.trim_end_matches("_ns")))
    });
    Vec::from_iter(parts).join(", ")
}

fn blocked(script: &mut Sampled, thread: &str, request: Option<u64>) -> ThreadState {
    let (name, request) = (script.text(thread), request.map(RequestId));
    let owner = Some(LockOwner { thread: ThreadId(7), name, request });
    ThreadState::Blocked { lock: Some(script.resource("app.Stock", "1")), owner }
}

#[test]
fn the_frames_of_a_waiting_thread_name_its_cause() {
    let lock = "java.util.concurrent.locks.ReentrantLock::lock";
    let pool = "com.zaxxer.hikari.pool.HikariPool::getConnection";
    let source = "app.OwnDataSource::getConnection()Ljava/sql/Connection;";
    let cases = [
        ("database", format!("{DRIVER} {SOCKET}")),
        ("database", "org.h2.jdbc.JdbcStatement::execute java.lang.Object::wait".to_owned()),
        ("database", format!("rare.Query::executeQuery()Ljava/sql/ResultSet; {SOCKET}")),
        ("pool", format!("{pool} {PARK}")),
        ("pool", format!("{pool} {DRIVER} {SOCKET}")),
        ("replication", format!("org.apache.catalina.session.JDBCStore::save {DRIVER} {SOCKET}")),
        ("other_remote", format!("redis.Client::get {SOCKET}")),
        ("other_remote", format!("sun.nio.ch.NioSocketImpl::read {PARK}")),
        ("disk", "log.Appender::append java.io.FileOutputStream::write".to_owned()),
        ("sleep", format!("java.lang.Thread::sleep {PARK}")),
        ("lock", format!("{lock} {PARK}")),
        ("sleep", format!("{lock} callback java.lang.Thread::sleep")),
        ("remainder", format!("java.util.concurrent.FutureTask::get {PARK}")),
        ("remainder", "java.util.concurrent.ForkJoinTask::awaitDone java.util.concurrent.locks.LockSupport::parkNanos(J)V".to_owned()),
        ("sleep", "java.util.concurrent.locks.LockSupport::parkNanos(J)V".to_owned()),
        ("database", format!("com.mongodb.internal.connection.SocketStream::read {SOCKET}")),
        ("remainder", "jni.Codec::decode".to_owned()),
        ("database", format!("{source} java.sql.DriverManager::getConnection() {SOCKET}")),
        ("database", format!("{source} org.h2.jdbcx.JdbcDataSource::getConnection() {SOCKET}")),
        ("pool", format!("{source} {PARK}")),
    ];
    let mut script = Sampled::new(Level::Stacks);
    for (id, (_, frames)) in (1..).zip(&cases) {
        let start = id as f64 * 1e6;
        request(&mut script, &format!("t{id:02}"), start, "w100000");
        script.waits(id, start, 10, &format!("{VALVE} buy {frames}"));
    }
    let summary = script.save().json("summary t.tct");
    for (found, (cause, frames)) in summary["transactions"].as_array().unwrap().iter().zip(cases) {
        assert_eq!(parts(&found["split"]), format!("{cause} 100"), "{frames}");
    }
    let waits = rows(&summary["transactions"][6]["waits"], "kind library site peer wall_ns");
    assert_eq!(waits, ["remote redis buy null 100000"]);
}

#[test]
fn a_noted_wait_for_another_thread_is_one_for_the_database_inside_a_driver() {
    let mut script = Sampled::new(Level::Stacks);
    request(&mut script, "buy", 0.0, "signal w100000 moment signal w50000");
    script.waits(1, 0.0, 10, "buy org.h2.jdbc.JdbcStatement::execute java.lang.Object::wait");
    script.waits(1, 1e5, 5, "buy java.lang.Object::wait");
    let why = script.save().json("why t.tct 1");
    assert_eq!(parts(&why["request"]["split"]), "database 100, remainder 50");
}

#[test]
fn the_few_short_waits_that_samples_hit_stand_for_the_others() {
    let mut script = Sampled::new(Level::Stacks);
    for id in 1..=1000 {
        let start = id as f64 * 2e4;
        request(&mut script, "buy", start, "w3000 c2000");
        let frames = match id % 10 {
            0 => format!("{VALVE} load {DRIVER} {SOCKET}"),
            1 => format!("{VALVE} save {DRIVER} {SOCKET}"),
            2 => format!("{VALVE} log java.io.FileOutputStream::write"),
            _ => continue,
        };
        script.waits(id, start - 4000.0, 1, &frames);
    }
    let saved = script.save();
    let found = &saved.json("summary t.tct")["transactions"][0];
    assert_eq!(parts(&found["split"]), "cpu 2, database 2, disk 1");
    let mut waits = rows(&found["waits"], "kind site wall_ns");
    waits.sort();
    assert_eq!(waits, ["database load 1000", "database save 1000", "disk log 1000"]);
    assert_has(&saved.text("summary t.tct"), "≈20.0%");
}

#[test]
fn brief_waits_have_the_causes_of_their_samples_though_those_weigh_too_little() {
    for (samples, expected) in
        [(10, "cpu 2, database 3"), (4, "cpu 2, database 0.07, remainder 2.93")]
    {
        let mut script = Sampled::new(Level::Stacks);
        for id in 1..=1000 {
            let start = id as f64 * 2e4;
            request(&mut script, "buy", start, "w3000 c2000");
            if id <= samples {
                script.waits(id, start - 4000.0, 1, &format!("{VALVE} load {DRIVER} {SOCKET}"));
            }
        }
        let split = parts(&script.save().json("summary t.tct")["transactions"][0]["split"]);
        assert_eq!(split, expected);
    }
}

#[test]
fn a_lock_within_a_driver_is_a_lock_as_it_is_by_the_hooks() {
    let mut script = Sampled::new(Level::Stacks);
    request(&mut script, "buy", 0.0, "w100000");
    let state = ThreadState::Blocked { lock: None, owner: None };
    let sample = script.sample(1, &format!("{VALVE} buy {DRIVER}"), state);
    script.repeat(sample, 0.0, 10);
    assert_eq!(parts(&script.save().json("why t.tct 1")["request"]["split"]), "lock 100");
}

#[test]
fn samples_that_agree_tell_of_the_short_waits_between_them() {
    let mut script = Sampled::new(Level::Calls);
    script.detail.calls = Calls::Unsampled;
    request(&mut script, "buy", 0.0, &"w2000 moment ".repeat(50));
    script.waits(1, 0.0, 5, &format!("{VALVE} buy {DRIVER} {SOCKET}"));
    script.waits(1, 5e4, 5, &format!("{VALVE} buy redis.Client::get {SOCKET}"));
    let why = script.save().json("why t.tct 1");
    assert_eq!(parts(&why["request"]["split"]), "database 42, other_remote 42, remainder 16");
}

#[test]
fn one_sample_does_not_claim_the_time_of_a_thread_that_was_ready_to_run() {
    let mut script = Sampled::new(Level::Stacks);
    script.detail.run_queue = false;
    request(&mut script, "buy", 0.0, "w160000 c40000");
    script.runs(1, 0.0, 19, &format!("{VALVE} buy"));
    script.waits(1, 19e4, 1, &format!("{VALVE} buy {DRIVER} {SOCKET}"));
    let why = script.save().json("why t.tct 1");
    assert_eq!(parts(&why["request"]["split"]), "cpu 40, run_queue 140, database 20");
    assert_eq!(why["causes"][0]["links"][0]["doing"], "run_queue");
}

#[test]
fn why_follows_a_sampled_lock_to_a_library_in_a_request_that_kept_no_calls() {
    for (level, calls) in [(Level::Stacks, Calls::default()), (Level::Calls, Calls::Unsampled)] {
        let mut script = Sampled::new(level);
        script.detail.calls = calls;
        script.record(Recording {
            started: Nanos(1_709_251_200_000_000_000),
            ..Recording::default()
        });
        request(&mut script, "restock", 0.0, "c120000");
        script.runs(
            1,
            0.0,
            12,
            &format!("{VALVE} restock zip.Packer::pack java.util.Arrays::fill"),
        );
        request(&mut script, "buy", 2e4, "w100000 c1000");
        let unknown = ThreadState::Blocked { lock: None, owner: None };
        let early = script.sample(2, &format!("{VALVE} buy"), unknown);
        script.repeat(early, 2e4, 3);
        let state = blocked(&mut script, "http-1", Some(1));
        script.repeat(StackSample { state, ..early }, 5e4, 7);
        let saved = script.save();
        let why = saved.json("why t.tct 2");
        let links = rows(&why["causes"][0]["links"], "doing resource method site library");
        assert_eq!(
            links,
            ["lock app.Stock@1 buy buy null", "cpu null zip.Packer::pack restock zip"]
        );
        assert_eq!(why["request"]["started_at"], "2024-03-01T00:00:00.020000Z");
        assert_eq!(rows(&why["places"], "doing method samples"), ["lock buy 10"]);
        assert_has(&saved.text("why t.tct 2"), "held by request 1 (restock), which ran on the CPU");
        assert_has(&saved.text("slow t.tct"), "lock 99.0%");
        assert!(!saved.text("report t.tct --simulate 0 -o -").contains("kept no calls to tell"));
    }
}

#[test]
fn why_names_a_holder_outside_requests() {
    let mut script = Sampled::new(Level::Stacks);
    request(&mut script, "buy", 0.0, "w100000");
    let state = blocked(&mut script, "sweeper", None);
    let waiting = script.sample(1, &format!("{VALVE} buy"), state);
    script.repeat(waiting, 0.0, 10);
    let holding = script.sample(0, "java.lang.Thread::run sweep", running());
    script.repeat(StackSample { thread: ThreadId(7), ..holding }, 0.0, 10);
    script.record(Thread { id: ThreadId(7), os_id: 70, name: "sweeper".to_owned() });
    let saved = script.save();
    let held = "held by the thread sweeper, outside any request, which ran app.A::sweep";
    assert_has(&saved.text("why t.tct 1"), held);
    let threads = rows(&saved.json("threads t.tct")["threads"], "name samples busiest_method");
    assert!(threads.contains(&"sweeper 10 sweep".to_owned()), "{threads:?}");
}

#[test]
fn at_the_level_hooks_only_samples_place_a_loop_or_a_lock() {
    for (samples, path) in [(6, vec!["app.A::list", "app.A::find"]), (0, vec![])] {
        let mut script = Sampled::new(Level::Hooks);
        let queries = format!("{EXECUTE} sql:one w10000 }} ").repeat(6);
        script.request("list", 0.0, &format!("doFilter{{ {queries} c10 unlock:1:5 }}"));
        script.waits(1, 0.0, samples, &format!("doFilter list find {DRIVER} {SOCKET}"));
        let saved = script.save();
        let summary = saved.json("summary t.tct");
        assert_eq!(summary["repeated_queries"][0]["path"], serde_json::json!(path));
        assert_eq!(rows(&summary["repeated_queries"], "loop_site"), ["null"]);
        assert_eq!(rows(&summary["locks"], "site"), ["null"]);
        assert_has(&saved.text("summary t.tct"), "No wait for a lock was seen");
    }
}
