//! What is written is read back, and no cut or damage loses more than it touches.

use std::io::Cursor;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use tracecast_trace::*;

use crate::items::*;

const FILE_HEADER: usize = 10;

/// Small numbers as often as large ones, so that every length of varint occurs.
fn number(bits: u32) -> impl Strategy<Value = u64> {
    (any::<u64>(), 64 - bits..64).prop_map(|(number, shift)| number >> shift)
}

fn interval() -> impl Strategy<Value = Interval> {
    let part = || prop_oneof![Just(0), number(60)];
    (part(), part(), part(), part()).prop_map(|(cpu, agent, waiting, queued)| Interval {
        wall: Ticks(cpu + agent + waiting + queued),
        off_cpu: Ticks(waiting + queued),
        run_queue: Ticks(queued),
        agent: Ticks(agent),
    })
}

fn note() -> impl Strategy<Value = Note> {
    (any::<Index>(), number(32), number(32), number(64)).prop_map(|(pick, first, second, third)| {
        let (text, held) = (TextId(first as u32), Ticks(third));
        let resource = Resource { class: text, identity: second as u32 };
        *pick.get(&[
            Note::Moment,
            Note::Statement(text),
            Note::HandOff(text.0),
            Note::Folded(third),
            Note::Waiting(WaitCause::Sleep),
            Note::Waiting(WaitCause::Signal),
            Note::Waiting(WaitCause::Io(DestinationId(resource.identity))),
            Note::Destination(DestinationId(resource.identity)),
            Note::Sent { call: resource.class.0, destination: DestinationId(resource.identity) },
            Note::Answered { call: resource.identity, ago: Ticks(u64::MAX), queued: Ticks(1) },
            Note::Waiting(WaitCause::Lock(resource)),
            Note::Pool(resource),
            Note::Released { resource, kind: HoldKind::Exclusive, held },
            Note::Released { resource, kind: HoldKind::Shared, held },
            Note::Released { resource, kind: HoldKind::Pooled, held },
            Note::Named(text),
            Note::Phase,
            Note::Blocked(text.0),
            Note::Used { metric: text, extent: Extent::Own, amount: third },
            Note::Used { metric: text, extent: Extent::Call, amount: third },
        ])
    })
}

fn event() -> impl Strategy<Value = Event> {
    let action = prop_oneof![
        number(23).prop_map(|id| Action::Enter(MethodId(id as u32))),
        Just(Action::Return),
        Just(Action::Throw),
        note().prop_map(Action::Note),
    ];
    (interval(), action).prop_map(|(interval, action)| Event { interval, action })
}

/// A record, or some fragments and their end: the content of one chunk.
fn chunk() -> impl Strategy<Value = Vec<Item>> {
    let text = (number(32), vec(any::<char>(), 0..200)).prop_map(|(id, text)| {
        Item::Record(Text { id: TextId(id as u32), text: text.into_iter().collect() }.into())
    });
    let request = (number(64), vec(vec(event(), 0..20), 1..4)).prop_map(|(id, fragments)| {
        let request = RequestId(id);
        let header = |sequence| FragmentHeader { request, sequence, ..FragmentHeader::default() };
        let end = RequestEnd {
            request,
            segments: 1,
            wall: Ticks(id / 3),
            name: RequestName::Method(MethodId(2)),
            status: Some(id as u16),
            outcome: Outcome::Returned,
            trace_parent: None,
            allocated: id.checked_sub(7),
        };
        let fragments =
            fragments.into_iter().zip(0..).map(|(events, at)| Item::Fragment(header(at), events));
        fragments.chain([Item::End(end)]).collect()
    });
    prop_oneof![vec(text, 1..4), request]
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn what_is_written_is_read_back(chunks in vec(chunk(), 0..6)) {
        prop_assert_eq!(read(&write(&chunks).0), (chunks, 0, false));
    }

    #[test]
    fn a_cut_file_is_read_up_to_its_last_whole_chunk(chunks in vec(chunk(), 1..6), at: Index) {
        let (file, ends) = write(&chunks);
        let length = FILE_HEADER + at.index(file.len() - FILE_HEADER);
        let whole = ends.iter().filter(|&&end| end <= length).count();
        let mid_chunk = length != FILE_HEADER && !ends.contains(&length);
        prop_assert_eq!(read(&file[..length]), (chunks[..whole].to_vec(), 0, mid_chunk));
    }

    #[test]
    fn a_changed_byte_costs_its_chunk_alone(mut chunks in vec(chunk(), 1..6), at: Index, flip in 1..=u8::MAX) {
        let (mut file, ends) = write(&chunks);
        let at = FILE_HEADER + at.index(file.len() - FILE_HEADER);
        file[at] ^= flip;
        chunks.remove(ends.iter().position(|&end| at < end).unwrap());
        prop_assert_eq!(read(&file), (chunks, 1, false));
    }

    #[test]
    fn damage_under_a_right_checksum_gives_an_error_or_sound_intervals(
        chunk in chunk(),
        changes in vec(any::<(Index, u8)>(), 1..4),
    ) {
        let file = write(&[chunk]).0;
        let stored = ChunkReader::open(Cursor::new(&file)).unwrap().next().unwrap().unwrap();
        let mut body = file[FILE_HEADER + 17..].to_vec();
        changes.into_iter().for_each(|(at, byte)| *at.get_mut(&mut body) = byte);
        for item in items(StoredChunk::from_body(stored.kind(), body)).unwrap_or_default() {
            let Item::Fragment(_, events) = item else { continue };
            for Event { interval, .. } in events {
                prop_assert!(interval.run_queue <= interval.off_cpu);
                prop_assert!(interval.off_cpu + interval.agent <= interval.wall);
            }
        }
    }

    #[test]
    fn a_changed_signature_costs_nothing(chunks in vec(chunk(), 1..3), at in 0..8_usize, flip in 1..=u8::MAX) {
        let mut file = write(&chunks).0;
        file[at] ^= flip;
        prop_assert!(ChunkReader::open(Cursor::new(&file)).unwrap().condition().damaged_signature);
        prop_assert_eq!(read(&file), (chunks, 0, false));
    }

    #[test]
    fn an_event_fits_its_stated_bounds(event in event()) {
        let buffer = encoded(&[event]);
        prop_assert!(buffer.ops.len() <= encoding::MAX_OP_BYTES);
        prop_assert!(buffer.values.len() <= encoding::MAX_VALUE_BYTES);
    }
}

#[test]
fn the_probes_shortcut_writes_the_same_bytes_as_the_general_encoder() {
    for wall in 0..encoding::SHORT_LIMIT {
        let interval = Interval { wall: Ticks(wall), ..Interval::default() };
        let (value, length) = encoding::short_interval(wall);
        assert_eq!(
            encoded(&[Event { interval, action: Action::Return }]).values,
            value.to_le_bytes()[..length]
        );
    }
}

#[test]
fn the_readers_shortcut_takes_just_the_plain_events_and_agrees_with_the_general_decoder() {
    for value in 0..=u16::MAX {
        let values = [&value.to_le_bytes()[..], &[0; 4]].concat();
        for ops in [&[0, 7][..], &[2], &[4, 0, 0], &[0xff, 0xff, 0xff, 0], &[3, 0], &[6], &[]] {
            let [mut short, mut general] = [Events { ops, values: &values }; 2];
            let before = short;
            let event = general.next().and_then(Result::ok).filter(|_| value & 0x8080 != 0x8080);
            let expected = event.filter(|_| value & 1 == 0).and_then(|event| match event.action {
                Action::Enter(method) => Some((event.interval.wall, Some(method))),
                Action::Return => Some((event.interval.wall, None)),
                Action::Throw | Action::Note(_) => None,
            });
            assert_eq!(short.next_plain(), expected);
            assert_eq!(short, if expected.is_some() { general } else { before });
        }
    }
}

#[test]
fn each_file_that_cannot_be_opened_says_why() {
    let error = |bytes: &[u8]| ChunkReader::open(Cursor::new(bytes)).err().unwrap();
    let mut header = write(&[]).0;
    assert!(matches!(error(b""), OpenError::Empty));
    assert!(matches!(error(b"[load]\nusers = 4\n"), OpenError::NotATrace));
    assert!(matches!(error(&header[..9]), OpenError::CutInHeader));
    header[8] += 1;
    assert!(matches!(error(&header), OpenError::NewerVersion(2)));
}

#[test]
fn what_a_later_version_adds_is_passed_over() {
    let known = vec![Item::Record(Closed { at: Ticks(7) }.into())];
    let (mut file, _) = write(&[known.clone(), known.clone()]);
    let chunk_header = &mut file[FILE_HEADER..][..17];
    chunk_header[4] = 99;
    let checksum = crc32fast::hash(&chunk_header[..13]);
    chunk_header[13..].copy_from_slice(&checksum.to_le_bytes());
    assert_eq!(read(&file), (vec![known.clone()], 0, false));

    // A record of kind 99, then a known one with a byte more than its fields.
    let records = [99, 2, 1, 1, 16, 2, 7, 1];
    let packed = lz4_flex::block::compress(&records);
    let body = [&[records.len() as u8, packed.len() as u8], packed.as_slice()].concat();
    assert_eq!(items(StoredChunk::from_body(ChunkKind::Records, body)), Ok(known));

    // A note of kind 99 with five numbers.
    let events =
        Events { ops: &[encoding::NOTE, 99, 5, encoding::RETURN], values: &[0, 1, 2, 3, 4, 5, 6] };
    let events: Vec<_> =
        events.flatten().map(|event| (event.action, event.interval.wall)).collect();
    assert_eq!(events, [(Action::Note(Note::Unknown), Ticks(0)), (Action::Return, Ticks(3))]);
}
