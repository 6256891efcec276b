//! What only a rare recording holds must stay readable too. The recorded fixtures have the rest.

use tracecast_trace::*;

use crate::items::{Item, read};

/// No two fields of a value are equal, so that a change of their order shows.
fn rare_records() -> Vec<Record> {
    let unseen = |cause| {
        let [class, name, descriptor] = ["a.B", "peek", "(J)I"].map(String::from);
        NativeUnseen { class, name, descriptor, cause }.into()
    };
    let method = Some(("huge".into(), "()V".into()));
    let account = |place| {
        let (wall, cpu) = (Ticks(900), Ticks(800));
        NativeAccount { place, calls: 7, sampled_calls: 3, transitions: 9, wall, cpu }
    };
    let usage = |thread| {
        let (at, cpu, agent_cpu) = (Ticks(50), Ticks(2000), Ticks(30));
        let accounts =
            [Place::Host, Place::Upcall { method: MethodId(4), caller: Some(MethodId(5)) }];
        NativeUsage { at, thread, cpu, agent_cpu, accounts: accounts.map(account).into() }.into()
    };
    let snapshot = |cause| {
        let (at, next_object) = (Ticks(70), ObjectId(40));
        let (died, full) = (vec![ObjectId(11)], Some(FullCollection { horizon: Ticks(60), cause }));
        HeapSnapshot { at, collections: 6, next_object, thinning: 2, died, full }.into()
    };
    vec![
        Skipped { class: "a.B".into(), method, reason: "too large".into() }.into(),
        Skipped { class: "a.C".into(), method: None, reason: "malformed".into() }.into(),
        Losses { dropped_requests: 300 }.into(),
        Untraced { at: Ticks(1000), methods: vec![MethodId(2), MethodId(200)] }.into(),
        Sampling { at: Ticks(2000), one_in: 55 }.into(),
        unseen(UnseenCause::LoadedEarlier),
        unseen(UnseenCause::NoStubs),
        unseen(UnseenCause::OutOfStubs),
        usage(NativeThread::Carriers),
        usage(NativeThread::Others),
        snapshot(CollectionCause::Jvm),
        snapshot(CollectionCause::Agent),
        snapshot(CollectionCause::AgentAtExit),
        Allocations { objects: Vec::new(), are_carried: true, lost: 12 }.into(),
    ]
}

fn every_note() -> Vec<Event> {
    let resource = Resource { class: TextId(3), identity: 77 };
    let released = |kind| Note::Released { resource, kind, held: Ticks(500) };
    let used = |extent| Note::Used { metric: TextId(4), extent, amount: 1 << 40 };
    let notes = [
        Note::Moment,
        Note::Statement(TextId(1)),
        Note::HandOff(2),
        Note::Folded(20_000),
        Note::Waiting(WaitCause::Sleep),
        Note::Waiting(WaitCause::Signal),
        Note::Waiting(WaitCause::Lock(resource)),
        Note::Pool(resource),
        released(HoldKind::Exclusive),
        released(HoldKind::Shared),
        released(HoldKind::Pooled),
        Note::Ticked(Ticks(600)),
        Note::Named(TextId(5)),
        used(Extent::Own),
        used(Extent::Call),
        Note::Phase,
        Note::Blocked(6),
    ];
    let [wall, off_cpu, run_queue, agent] = [400, 200, 100, 50].map(Ticks);
    let interval = Interval { wall, off_cpu, run_queue, agent };
    notes.map(|note| Event { interval, action: Action::Note(note) }).into()
}

fn rare_requests() -> Vec<Item> {
    let fragment = |calls, state, events| {
        let header = FragmentHeader {
            request: RequestId(1),
            segment: SegmentId(2),
            sequence: 3,
            thread: ThreadId(4),
            start: Ticks(5),
            parent: Some(Parent { segment: SegmentId(6), hand_off: 7 }),
            detail: Detail { run_queue: true, all_holds: false, calls },
            state,
        };
        Item::Fragment(header, events)
    };
    let end = |name, outcome| {
        Item::End(RequestEnd {
            request: RequestId(1),
            segments: 8,
            wall: Ticks(9),
            name,
            status: None,
            outcome,
            trace_parent: None,
            allocated: Some(10),
        })
    };
    let running = FragmentState::Running { wall: Ticks(20), cpu: Some(Ticks(15)) };
    let [verb, path, route, key, value] = [1, 2, 3, 4, 5].map(TextId);
    let http = RequestName::Http { verb, path, route: Some(route), parameters: vec![(key, value)] };
    vec![
        fragment(Calls::Extra, FragmentState::Spilled, every_note()),
        fragment(Calls::Unsampled, running, Vec::new()),
        end(RequestName::Method(MethodId(2)), Outcome::Threw(TextId(6))),
        end(RequestName::Text(TextId(7)), Outcome::Expired),
        end(http, Outcome::Returned),
    ]
}

#[test]
fn the_rare_parts_of_version_1_read_as_they_were_written() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/fixtures/v1-rare.tct");
    let records = rare_records().into_iter().map(Item::Record).collect();
    assert_eq!(read(&std::fs::read(path).unwrap()), (vec![records, rare_requests()], 0, false));
}
