//! Every command on a sound trace that was damaged, or that absurd things were added to.

use std::env;

use tracecast_trace::*;

use crate::absurd::Absurd;
use crate::every_command::{LINES, survive};
use crate::script::*;

const SECONDS: u64 = 3;
const REQUESTS_A_SECOND: u64 = 10;

/// A server that every command has something to say of, and where each second's chunk ends.
fn server() -> (Script, Vec<usize>) {
    let (mut script, mut ends) = (Script::with_probe(20.0, 10.0), Vec::new());
    script.record(Machine { allowed_cores: 2, ..Machine::default() });
    script.record(NativeWatch::default());
    script.record(AllocationSampling { began: Ticks(0), interval: 1024 });
    script.record(Sample::default());
    for second in 1..=SECONDS {
        let (at, requests) = (micros(second as f64 * 1e6), second * REQUESTS_A_SECOND);
        script.record(Sample {
            at,
            requests,
            process_cpu: Nanos(requests << 22),
            ..Sample::default()
        });
        for index in requests - REQUESTS_A_SECOND..requests {
            let words = format!(
                "run{{ c2000 lock:1 w700 {BORROW} pool:1 w90 }} {EXECUTE} sql:one w4000 }} \
                 give:1:4000 unlock:1:4090 }}"
            );
            script.request("buy", (index * 1_000_000 / REQUESTS_A_SECOND) as f64, &words);
        }
        script.writer.flush().unwrap();
        ends.push(script.writer.get_ref().len());
    }
    (script, ends)
}

fn close(script: Script) -> Vec<u8> {
    script.closed_at(SECONDS as f64 * 1e6)
}

/// `TRACECAST_TEST_SEEDS=100..900` searches further.
fn seeds(usual: u64) -> std::ops::Range<u64> {
    let Ok(asked) = env::var("TRACECAST_TEST_SEEDS") else { return 0..usual };
    let (first, last) = asked.split_once("..").unwrap();
    first.parse().unwrap()..last.parse().unwrap()
}

#[test]
fn every_command_goes_on_past_a_flipped_byte_and_says_so() {
    let (script, ends) = server();
    let sound = close(script);
    // In the signature, in the header of a chunk of records, and among the events.
    for (at, requests) in [(2, 30), (ends[0] + 6, 30), (ends[2] - 9, 20)] {
        let mut bytes = sound.clone();
        bytes[at] ^= 0x10;
        let saved = Saved::of(&bytes);
        assert_eq!(saved.json("info t.tct")["requests"], requests);
        for line in LINES {
            let said = survive(&saved, line).unwrap_or_else(|said| panic!("{line}: {said}"));
            assert!(said.contains("t.tct is damaged"), "{line}, byte {at}: {said}");
        }
    }
}

#[test]
fn no_command_fails_badly_on_a_trace_that_is_cut_spliced_or_overwritten() {
    let sound = close(server().0);
    for seed in seeds(4) {
        let (mut absurd, mut bytes) = (Absurd(seed << 40), sound.clone());
        let mut places = [0; 2].map(|_| 10 + absurd.below(sound.len() - 10));
        places.sort_unstable();
        let [from, to] = places;
        match seed % 4 {
            0 => bytes.truncate(to),
            1 => drop(bytes.drain(from..to)),
            2 => bytes.extend_from_slice(&sound[from..]),
            _ => bytes[from..to].fill_with(|| absurd.make()),
        }
        let saved = Saved::of(&bytes);
        LINES.iter().for_each(|line| drop(survive(&saved, line)));
        assert_has(&saved.complaint("tree t.tct", 0), "warning: t.tct is ");
    }
}

macro_rules! makers {
    ($($kind:ident)*) => { &[$(|absurd| absurd.make::<$kind>().into(),)*] };
}

const RECORDS: &[fn(&mut Absurd) -> Record] = makers! {
    Recording Jvm Machine ProbeCost Method Text Thread Skipped Unmatched Sample ThreadSamples GcPause
    Losses Pool Warning Closed Untraced Sampling NativeWatch NativeLibrary NativeUnseen NativeUsage
    Counters CollectorSample HeapUse AllocationSampling StackFrame AllocationStack Allocations HeapSnapshot
    Watched Level Overhead Disturbance StackSampling SampledMethod StackNodes StackSamples
    WatchedLimits Destination ThreadPool
};

fn event(absurd: &mut Absurd, depth: &mut u32) -> Event {
    let (text, resource, number) = (absurd.make(), absurd.make(), absurd.number());
    let kind = [HoldKind::Exclusive, HoldKind::Shared, HoldKind::Pooled][absurd.below(3)];
    let notes = [
        Note::Statement(text),
        Note::Named(text),
        Note::HandOff(number as u32),
        Note::Folded(number),
        Note::Waiting(WaitCause::Lock(resource)),
        Note::Waiting(WaitCause::Signal),
        Note::Waiting(WaitCause::Io(DestinationId(resource.identity))),
        Note::Destination(DestinationId(resource.identity)),
        Note::Sent { call: number as u32, destination: DestinationId(resource.identity) },
        Note::Answered { call: resource.identity, ago: Ticks(number), queued: Ticks(number) },
        Note::Pool(resource),
        Note::Released { resource, kind, held: Ticks(number) },
        Note::Ticked(Ticks(number)),
        Note::Used { metric: text, extent: Extent::Own, amount: number },
        Note::Used { metric: text, extent: Extent::Call, amount: number },
        Note::Phase,
        Note::Blocked(number as u32),
    ];
    let action = match absurd.below(8) {
        0..3 => Action::Enter(MethodId(number as u32 & MethodId::MAX.0)),
        3 if *depth > 0 => Action::Return,
        4 if *depth > 0 => Action::Throw,
        _ => Action::Note(notes[absurd.below(notes.len())]),
    };
    match action {
        Action::Enter(_) => *depth += 1,
        Action::Return | Action::Throw => *depth -= 1,
        Action::Note(_) => {}
    }
    let wall = Ticks(absurd.number() >> 1);
    let off_cpu = wall.min(absurd.make());
    let (run_queue, agent) = (off_cpu.min(absurd.make()), wall.since(off_cpu).min(absurd.make()));
    Event { interval: Interval { wall, off_cpu, run_queue, agent }, action }
}

/// Most are whole, or they would be left out of every mean. A parent may be any segment, even the
/// child itself.
fn add_request(script: &mut Script, absurd: &mut Absurd) {
    let (request, segments) = (absurd.make(), 1 + absurd.below(3) as u32);
    for segment in (0..segments).rev().map(SegmentId) {
        let mut header = FragmentHeader { request, ..absurd.make() };
        if absurd.below(8) > 0 {
            header = FragmentHeader { segment, sequence: 0, state: FragmentState::Last, ..header };
        }
        let (mut buffer, mut depth) = (EventBuffer::default(), 0);
        (0..absurd.below(24)).for_each(|_| buffer.push(&event(absurd, &mut depth)));
        script.writer.fragment(&Fragment { header, events: buffer.events() }).unwrap();
    }
    if absurd.below(8) > 0 {
        script.writer.end(&RequestEnd { request, segments, ..absurd.make() }).unwrap();
    }
}

#[test]
fn no_command_fails_badly_on_absurd_records_and_requests() {
    for seed in seeds(12) {
        let (mut absurd, mut script) = (Absurd(seed << 40), server().0);
        // With few kinds, the trace stays sound enough for the forecasts to go on.
        let one_in = [1, 3, 8][seed as usize % 3];
        for make in RECORDS {
            if absurd.below(one_in) == 0 {
                (0..1 + absurd.below(12)).for_each(|_| script.record(make(&mut absurd)));
            }
        }
        if absurd.below(3) == 0 {
            let settings = vec![("phase".into(), "app.A::run".into())];
            script.record(Recording { settings, ..Recording::default() });
        }
        (0..absurd.below(24) / one_in).for_each(|_| add_request(&mut script, &mut absurd));
        let bytes = if seed % 2 == 0 { close(script) } else { script.writer.finish().unwrap() };
        let saved = Saved::of(&bytes);
        LINES.iter().for_each(|line| drop(survive(&saved, line)));
        let summary = saved.json("summary t.tct");
        let rows = summary["transactions"].as_array().unwrap().iter();
        let in_rows: u64 = rows.map(|row| row["requests"].as_u64().unwrap()).sum();
        assert!(summary["requests"] == in_rows && in_rows >= 30, "seed {seed}: {in_rows}");
    }
}
