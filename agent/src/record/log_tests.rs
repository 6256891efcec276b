//! Runs the log's own source under `loom`, which tries every order of two threads that the memory
//! model allows. x86-64 and emulation show only a few of those; an Arm processor shows more.

#![allow(unsafe_code)]

use std::cell::{Cell, RefCell};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};

use tracecast_trace::{Action, Event, FragmentHeader, MethodId, RequestId, Ticks, encoding};

use self::log::{Block, Label, Log, Position};
use super::Request;

#[path = "log.rs"]
#[allow(dead_code, clippy::duplicate_mod)]
mod log;

thread_local! {
    /// Held to the end of a run, so that no address is used twice in it.
    static BLOCKS: RefCell<Vec<Arc<Block>>> = RefCell::default();
    /// Makes every store relaxed, to show that the check would notice.
    static IS_WEAKENED: Cell<bool> = const { Cell::new(false) };
}

mod outbox {
    pub struct Reservation;

    pub fn reserve_for_log(_: usize) -> Option<Reservation> {
        Some(Reservation)
    }

    pub fn watch(block: super::Weak<super::Block>) {
        super::BLOCKS.with_borrow_mut(|blocks| blocks.extend(block.upgrade()));
    }
}

mod log_memory {
    use std::cell::RefCell;
    use std::collections::HashMap;
    use std::sync::atomic::Ordering;

    use loom::cell::UnsafeCell;

    use crate::record::log_memory as real;

    thread_local! {
        /// For each byte that has been used, a cell in which `loom` sees a race on it.
        pub static CELLS: RefCell<HashMap<usize, UnsafeCell<()>>> = RefCell::default();
    }

    fn touch(place: *const u8, length: usize, access: fn(&UnsafeCell<()>)) {
        let addresses = place as usize..place as usize + length;
        CELLS.with_borrow_mut(|cells| {
            addresses.for_each(|at| access(cells.entry(at).or_insert_with(|| UnsafeCell::new(()))));
        });
    }

    pub unsafe fn write(place: *mut u8, bytes: &[u8]) {
        touch(place, bytes.len(), |cell| cell.with_mut(|_| ()));
        // SAFETY: the caller's promise is the same.
        unsafe { real::write(place, bytes) }
    }

    pub unsafe fn read<'a>(place: *const u8, length: usize) -> &'a [u8] {
        touch(place, length, |cell| cell.with(|_| ()));
        // SAFETY: the caller's promise is the same.
        unsafe { real::read(place, length) }
    }

    pub struct AtomicU64(loom::sync::atomic::AtomicU64);

    impl AtomicU64 {
        pub fn new(value: u64) -> Self {
            Self(loom::sync::atomic::AtomicU64::new(value))
        }

        pub fn load(&self, order: Ordering) -> u64 {
            self.0.load(order)
        }

        pub fn store(&self, value: u64, order: Ordering) {
            self.0.store(value, if super::IS_WEAKENED.get() { Ordering::Relaxed } else { order });
        }

        pub fn as_ptr(&self) -> *const Self {
            self
        }
    }

    pub struct Mutex<T>(loom::sync::Mutex<T>);

    impl<T> Mutex<T> {
        pub fn new(value: T) -> Self {
            Self(loom::sync::Mutex::new(value))
        }

        pub fn try_lock(&self) -> Option<loom::sync::MutexGuard<'_, T>> {
            self.0.try_lock().ok()
        }
    }
}

fn label(request: u32) -> Option<Label> {
    let header = FragmentHeader { request: RequestId(request.into()), ..FragmentHeader::default() };
    Some(Label { header, position: Position::default(), cpu: None, request: Weak::new() })
}

/// Every call of a request is of the method with that request's number.
fn enter(log: &mut Log, request: u32) {
    assert!(log.append_quickly(Some(MethodId(request)), || Some(Ticks(0))));
}

/// What `append` in TracecastProbe.java does, step by step.
fn enter_as_java_does(log: &mut Log, request: u32) {
    let shared = log.share_with_java().unwrap();
    let (ops, values) = (shared.lengths & u64::from(u32::MAX), shared.lengths >> 32);
    let op = encoding::enter(MethodId(request)).to_le_bytes();
    // SAFETY: the shared addresses hold until the log is taken back, and it has room.
    unsafe {
        log_memory::write((shared.ops_address + ops) as *mut u8, &op);
        log_memory::write((shared.values_address + values) as *mut u8, &[0]);
        loom::sync::atomic::fence(Ordering::Release);
        let lengths = &*(shared.lengths_address as *const log_memory::AtomicU64);
        lengths.store(shared.lengths + (1 << 32 | 3), Ordering::Relaxed);
    }
    assert!(log.take_back().is_some_and(|(_, has_grown)| has_grown));
}

/// Has the writer look twice into the block in which request 1 begins, while `owner` goes on. Gives
/// all that it saw in any order: a request and the number of its calls, with the blocks used in all.
fn explore(owner: fn(&mut Log)) -> Vec<(u64, usize, usize)> {
    thread_local!(static SEEN: RefCell<Vec<(u64, usize, usize)>> = RefCell::default());
    loom::model(move || {
        let mut log = Log::new();
        log.restart(label(1));
        let block = BLOCKS.with_borrow(|blocks| Arc::clone(&blocks[0]));
        let look = move || {
            block.look(|label, events| {
                let request = label.header.request.0;
                let op = encoding::enter(MethodId(request as u32)).to_le_bytes();
                let calls = events.values.len();
                assert_eq!(events.ops, op[..encoding::ENTER_BYTES].repeat(calls));
                (request, calls)
            })
        };
        let writer = loom::thread::spawn(move || [look(), look()]);
        owner(&mut log);
        let looks = writer.join().unwrap();
        let blocks = BLOCKS.take().len();
        let seen = looks.into_iter().flatten().map(|(request, calls)| (request, calls, blocks));
        SEEN.with_borrow_mut(|all| all.extend(seen));
        log_memory::CELLS.take();
    });
    let mut seen = SEEN.take();
    seen.sort_unstable();
    seen.dedup();
    seen
}

#[test]
fn the_writer_sees_only_whole_events_of_the_labelled_request() {
    let seen = explore(|log| {
        enter(log, 1);
        log.restart(label(2));
        enter(log, 2);
    });
    // With two blocks, the owner found the writer in the first and left it that one.
    for expected in [(1, 0, 1), (1, 1, 1), (2, 0, 1), (2, 1, 1), (1, 1, 2)] {
        assert!(seen.contains(&expected), "{expected:?} is not in {seen:?}");
    }
}

#[test]
fn events_from_java_code_are_published_as_the_agents_own_are() {
    let seen = explore(|log| {
        enter(log, 1);
        enter_as_java_does(log, 1);
        enter(log, 1);
    });
    assert_eq!(seen, [(1, 0, 1), (1, 1, 1), (1, 2, 1), (1, 3, 1)]);
}

#[test]
fn a_log_that_grows_keeps_its_events_and_leaves_the_old_block_as_it_was() {
    let seen = explore(|log| {
        log.append(&Event::instant(Action::Enter(MethodId(1))));
        assert!(log.grow(|| label(1)));
        enter(log, 1);
        assert_eq!(log.events().ops.len(), 2 * encoding::ENTER_BYTES);
    });
    assert_eq!(seen, [(1, 0, 2), (1, 1, 2)]);
}

#[test]
#[should_panic(expected = "Causality violation")]
fn without_the_release_the_check_fails() {
    IS_WEAKENED.set(true);
    explore(|log| enter(log, 1));
}

#[test]
fn room_ends_where_either_stream_would_touch_the_reserve() {
    let room_after = |entry: Option<MethodId>, gap: u64| {
        let mut log = super::log::Log::new();
        while log.append_quickly(entry, || Some(Ticks(gap))) {}
        let events = log.events();
        256 - events.ops.len().max(events.values.len())
    };
    // Three bytes of ops to one of values, and then one to two.
    for room in [room_after(Some(MethodId(1)), 0), room_after(None, 600)] {
        assert!((encoding::MAX_VALUE_BYTES..encoding::MAX_VALUE_BYTES + 4).contains(&room));
    }
}
