//! Files that are empty, cut, damaged or absurd.

use proptest::prelude::*;
use tracecast_analyzer::analysis::model::Knowledge;
use tracecast_analyzer::analysis::{
    info, methods, model, phases, profile, slow, summary, threads, tree, why,
};
use tracecast_analyzer::{Options, Traces};
use tracecast_trace::*;

use crate::script::*;

/// Three requests, each in a chunk of its own, and where each chunk ends.
fn three_chunks() -> (Vec<u8>, Vec<usize>) {
    let mut script = Script::new();
    let ends = Vec::from_iter((0..3).map(|_| {
        script.request("t", 0.0, "run{ c5 }");
        script.writer.flush().unwrap();
        script.writer.get_ref().len()
    }));
    (script.bytes(), ends)
}

#[test]
fn a_file_that_is_no_trace_says_what_it_is() {
    let mut newer = three_chunks().0;
    newer[8] = 99;
    for (bytes, why) in [
        (&b""[..], "is empty"),
        (b"hello, world", "not a Tracecast trace"),
        (&newer, "newer version"),
    ] {
        assert_has(&Saved::of(bytes).complaint("summary t.tct", 1), why);
    }
    let saved = Saved::of(b"");
    assert_has(&saved.complaint("info missing.tct", 1), "missing.tct: No such file");
    std::fs::create_dir(saved.folder().join("none")).unwrap();
    assert_has(&saved.complaint("info none", 1), "holds no .tct file");
}

#[test]
fn a_cut_loses_the_rest_and_a_flipped_byte_one_chunk() {
    let (mut bytes, ends) = three_chunks();
    let keys = "requests truncated damaged_chunks";
    let cut = Saved::of(&bytes[..ends[2] - 3]);
    assert_eq!(fields(&cut.json("info t.tct"), keys), "2 true 0");
    assert_has(&cut.complaint("tree t.tct", 0), "t.tct is truncated");
    bytes[ends[1] - 1] ^= 1;
    let flipped = Saved::of(&bytes);
    assert_eq!(fields(&flipped.json("info t.tct"), keys), "2 false 1");
    assert_has(&flipped.complaint("tree t.tct", 0), "in 1 chunk are left out");
}

#[test]
fn a_trace_with_no_requests_says_what_to_try() {
    let mut script = Script::new();
    script.record(Unmatched { patterns: vec![("include".into(), "com.shpo.*".into())] });
    script.record(Skipped { class: "a.Big".into(), method: None, reason: "too large".into() });
    let saved = script.save();
    for (line, code) in [("summary t.tct", 0), ("model t.tct", 1), ("why t.tct 1", 1)] {
        let advice = saved.complaint(line, code);
        assert_has(&advice, "include=com.shpo.* matched nothing");
        assert_has(&advice, "--task program");
    }
    let info = saved.json("info t.tct");
    assert_eq!(rows(&info["skipped"], "class reason"), ["a.Big too large"]);
    assert_eq!(rows(&info["unmatched"], "setting pattern"), ["include com.shpo.*"]);
    let late = Saved::of(&three_chunks().0).complaint("tree t.tct --from 5s", 0);
    assert_has(&late, "3 requests started outside --from and --to");
}

fn extreme() -> impl Strategy<Value = u64> + Clone {
    prop_oneof![0..4_u64, 0..100_000_u64, Just(u64::MAX >> 1), Just(u64::MAX), any::<u64>()]
}

fn event() -> impl Strategy<Value = Event> {
    (0..17_u8, 0..6_u32, extreme(), extreme()).prop_map(|(kind, id, a, b)| {
        let resource = Resource { class: TextId(1), identity: id % 2 };
        let action = match kind {
            0..5 => Action::Enter(MethodId(id)),
            5..8 => Action::Return,
            _ => Action::Note(
                [
                    Note::Statement(TextId(id)),
                    Note::HandOff(id % 2),
                    Note::Folded(b),
                    Note::Waiting(WaitCause::Lock(resource)),
                    Note::Named(TextId(id)),
                    Note::Released { resource, kind: HoldKind::Exclusive, held: Ticks(b) },
                    Note::Phase,
                    Note::Blocked(b as u32),
                    Note::Used { metric: TextId(1), extent: Extent::Call, amount: b },
                    Note::Used { metric: TextId(id), extent: Extent::Own, amount: b },
                ][usize::from(kind - 8)],
            ),
        };
        let (wall, off_cpu) = (Ticks(a >> 1), Ticks(b.min(a >> 1)));
        Event { interval: Interval { wall, off_cpu, ..Interval::default() }, action }
    })
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn no_analysis_panics_on_well_formed_nonsense(
        fragments in prop::collection::vec(
            (1..4_u64, 0..2_u32, 0..4_u8, extreme(), prop::collection::vec(event(), 0..12)),
            0..8,
        ),
        totals in prop::collection::vec((extreme(), extreme()), 0..8),
    ) {
        let mut script = Script::with_probe(20.0, 10.0);
        for word in ["run", "go@entry", "x@jdbc-execute/db-io", "get@pool-borrow/lock"] {
            script.method(word);
        }
        let counters = vec![CounterUse { metric: "t".into(), unavailable: None }];
        script.record(Counters { counters });
        for &(a, b) in &totals {
            let (at, cpu, counted_cpu) = (Ticks(a), Nanos(a), Nanos(b));
            script.record(CollectorSample { at, threads: 1, cpu, counted_cpu, amounts: vec![b] });
            let process_cpu = Nanos(a ^ b);
            script.record(Sample { at: Ticks(a), requests: b, process_cpu, ..Sample::default() });
            script.record(GcPause { start: Ticks(b), length: Ticks(a) });
            script.record(Losses { dropped_requests: b });
            let threads = vec![ThreadSample { cpu: Nanos(b), ..ThreadSample::default() }];
            script.record(ThreadSamples { at: Ticks(a), threads });
        }
        for (request, segment, kind, time, events) in &fragments {
            let (request, time) = (RequestId(*request), Ticks(*time));
            let running = FragmentState::Running { wall: time, cpu: Some(time) };
            let header = FragmentHeader {
                request,
                segment: SegmentId(*segment),
                start: time,
                parent: Some(Parent { segment: SegmentId(0), hand_off: 1 }),
                state: if *kind == 0 { running } else { FragmentState::Last },
                ..FragmentHeader::default()
            };
            let mut buffer = EventBuffer::default();
            events.iter().for_each(|event| buffer.push(event));
            script.writer.fragment(&Fragment { header, events: buffer.events() }).unwrap();
            if *kind > 1 {
                let end = script.ending(header, "t", time);
                script.writer.end(&end).unwrap();
            }
        }
        let saved = script.save();
        let mut traces = Traces::open(&[saved.folder().to_owned()], &Options::default()).unwrap();
        let requests = info::info(&traces).unwrap().tally.counts.requests;
        prop_assert_eq!(requests > 0, !fragments.is_empty());
        let summary = summary::summary(&traces, None).unwrap();
        let in_rows: u64 = summary.transactions.iter().map(|it| it.counts.requests).sum();
        prop_assert_eq!(in_rows, requests);
        tree::trees(&traces, &tree::Filter::default()).unwrap();
        methods::methods(&traces, None).unwrap();
        profile::profiles(&traces).unwrap();
        slow::slowest(&traces, None, 1).unwrap();
        threads::threads(&traces, 10).unwrap();
        phases::select(&traces, phases::Thresholds::default(), &[]).unwrap();
        phases::analyze(&traces, 10).unwrap();
        // These two may refuse.
        drop(why::why(&traces, RequestId(1)));
        drop(model::derive(&mut traces, &Knowledge::default()).map(|it| it.model.to_toml()));
    }
}

#[test]
fn a_copy_of_a_trace_is_refused_beside_it() {
    let mut script = Script::new();
    script.record(Recording { pid: 7, started: Nanos(1), ..Recording::default() });
    script.record(Sample::default());
    let bytes = script.bytes();
    let saved = Saved::of(&bytes);
    saved.write("copy.tct", &bytes);
    assert!(saved.complaint("summary .", 1).contains("hold the same recording"));
}
