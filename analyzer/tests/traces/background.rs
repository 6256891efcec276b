//! Chains of tasks that go on after the answer.

use tracecast_trace::{FragmentHeader, Parent, SegmentId};

use crate::script::*;

/// A request of 100 us of CPU time that answers after `wall`, and `tasks` of 10 us that each start
/// the next, 200 us later. The last one's events are `last`.
fn chain(wall: f64, tasks: u32, last: &str) -> Saved {
    let mut script = Script::new();
    let first = script.header(0.0);
    script.fragment(first, "r{ hand:0 c100 }");
    for task in 1..=tasks {
        let parent = Some(Parent { segment: SegmentId(task - 1), hand_off: task - 1 });
        let start = micros(200.0 * f64::from(task));
        let header = FragmentHeader { segment: SegmentId(task), parent, start, ..first };
        let words = format!("task{{ c10 unlock:1:5 hand:{task} }}");
        script.fragment(header, if task == tasks { last } else { &words });
    }
    let mut end = script.ending(first, "rates", micros(wall));
    (end.segments, end.allocated) = (tasks + 1, Some(1000));
    script.writer.end(&end).unwrap();
    script.save()
}

const ENDS: &str = "task{ c10 }";

/// In microseconds. The summary and the tree must agree.
fn cpu(saved: &Saved) -> String {
    let summary = saved.json("summary t.tct");
    let cpu = fields(&summary["transactions"][0], "mean_cpu_ns");
    assert_eq!(fields(&saved.json("tree t.tct --depth 0")["transactions"][0], "cpu_ns"), cpu);
    cpu
}

#[test]
fn only_the_first_run_of_a_long_chain_is_the_requests() {
    let saved = chain(100.0, 50, ENDS);
    assert_eq!(cpu(&saved), "110");
    assert!(saved.json("summary t.tct")["transactions"][0]["mean_allocated_bytes"].is_null());
    let said = saved.complaint("export t.tct --format perfetto -o p", 0);
    assert_has(&said, "1 request in 4 spans");
}

#[test]
fn a_short_chain_is_the_requests_unless_it_goes_on() {
    assert_eq!(cpu(&chain(100.0, 4, ENDS)), "140");
    assert_eq!(cpu(&chain(100.0, 4, "task{ c10 hand:4 }")), "110");
}

#[test]
fn a_chain_is_the_requests_up_to_the_answer() {
    assert_eq!(cpu(&chain(10_100.0, 50, ENDS)), "600");
    assert_eq!(cpu(&chain(4_005.0, 50, ENDS)), "300");
}

/// In quadratic time, this would take minutes.
#[test]
fn a_chain_of_very_many_tasks_is_summed() {
    let summary = chain(1e9, 80_000, ENDS).json("summary t.tct");
    assert_eq!(fields(&summary["transactions"][0], "mean_cpu_ns"), "800100");
}
