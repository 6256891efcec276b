//! The threads' totals, on their way to the trace: each thread's accounts, and its
//! whole CPU time, of which the native part is a share. The JVM's compilers and collectors are no
//! Java threads to JVMTI, so they are in neither.

use std::cell::Cell;
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};
use tracecast_trace::{NativeThread, NativeUsage, ThreadId, Ticks};

use super::book::Book;
use super::totals::ThreadTotals;
use super::{accounting, period};
use crate::clock::{self, cpu};
use crate::jvm::{Env, Object};
use crate::record::{outbox, thread};

/// A little under a second, so that none of the housekeeper's turns is missed.
const PAUSE: Ticks = Ticks::from_nanos(900_000_000);
/// The threads that are listed by name among those that end between two samples.
const MOST_ENDED: usize = 1024;
const OWN_THREADS: [&str; 2] = ["Tracecast", "Tracecast stack"];

struct Enrolled {
    /// `None` for a carrier, which its virtual thread cannot name.
    thread: Option<ThreadId>,
    totals: Arc<Mutex<ThreadTotals>>,
}

struct Threads {
    /// By the addresses of the totals. They outlast a session, as their threads' open calls do.
    totals: FxHashMap<usize, Enrolled>,
    /// Each thread's CPU clock when it was last reported.
    reported: FxHashMap<ThreadId, Ticks>,
    ended: Vec<NativeUsage>,
    due: Ticks,
}

/// Never held across a call into the JVM.
static THREADS: Mutex<Threads> = Mutex::new(Threads {
    totals: FxHashMap::with_hasher(FxBuildHasher),
    reported: FxHashMap::with_hasher(FxBuildHasher),
    ended: Vec::new(),
    due: Ticks(0),
});

thread_local! {
    static IS_LAUNCHER: Cell<bool> = const { Cell::new(false) };
    static IS_HOUSEKEEPER: Cell<bool> = const { Cell::new(false) };
}

/// The thread that made the JVM. Between its upcalls the JVM loads and initializes the main class,
/// so that time is not taken for native code's.
pub(super) fn note_launcher() {
    IS_LAUNCHER.set(true);
}

pub(super) fn is_launcher() -> bool {
    IS_LAUNCHER.get()
}

/// Nothing that the calling thread does will be counted.
pub fn note_housekeeper() {
    IS_HOUSEKEEPER.set(true);
    accounting::swap_book(None).map(|book| THREADS.lock().totals.remove(&key_of(&book)));
}

fn key_of(book: &Book) -> usize {
    Arc::as_ptr(&book.totals).addr()
}

#[cold]
pub(super) fn enrol(env: Env<'_>) -> Option<Book> {
    let identity = (!IS_HOUSEKEEPER.get()).then(|| thread::identity(env))??;
    let book = Book::new()?;
    let thread = (!identity.is_virtual && !identity.is_carrier).then_some(identity.id);
    let enrolled = Enrolled { thread, totals: Arc::clone(&book.totals) };
    THREADS.lock().totals.insert(key_of(&book), enrolled);
    Some(book)
}

/// `None` for the agent's own threads.
fn describe(env: Env<'_>, thread: &Object) -> Option<(ThreadId, NativeThread)> {
    let (tools, id) = (env.tools(), env.thread_id(thread)?);
    if tools.class_name(&*env.class_of(thread)?)? == "jdk.internal.misc.CarrierThread" {
        return Some((id, NativeThread::Carriers));
    }
    let name =
        tools.thread_name(env, thread).filter(|name| !OWN_THREADS.contains(&name.as_str()))?;
    Some((id, NativeThread::Platform { id, name }))
}

/// Moves a thread's totals into `usage`, and gives whether the thread is still there.
fn drain(totals: &Mutex<ThreadTotals>, usage: &mut NativeUsage) -> bool {
    let mut totals = totals.lock();
    let (accounts, is_alive) = totals.drain();
    usage.agent_cpu += std::mem::take(&mut totals.agent_cpu);
    drop(totals);
    usage.accounts.extend(accounts);
    is_alive
}

/// A thread that native code attaches has used CPU before, which is not the JVM's.
pub fn started(env: Env<'_>, thread: &Object) {
    if let Some(id) = period().and_then(|_| env.thread_id(thread)) {
        THREADS.lock().reported.entry(id).or_insert_with(cpu::of_this_thread);
        accounting::open_book(env);
    }
}

pub fn ended(env: Env<'_>, thread: &Object) {
    let book = accounting::swap_book(None);
    let described = period().and_then(|_| describe(env, thread));
    if book.is_none() && described.is_none() {
        return;
    }
    let mut threads = THREADS.lock();
    let enrolled = book.and_then(|book| threads.totals.remove(&key_of(&book)));
    let Some((id, thread)) = described else { return };
    let mut usage = NativeUsage { at: clock::now(), thread, ..NativeUsage::default() };
    enrolled.map(|enrolled| drain(&enrolled.totals, &mut usage));
    let before = threads.reported.remove(&id);
    usage.cpu = before.map(|before| cpu::of_this_thread().since(before)).unwrap_or_default();
    if threads.ended.len() <= MOST_ENDED {
        return threads.ended.push(usage);
    }
    let others = &mut threads.ended[MOST_ENDED];
    (others.at, others.thread) = (usage.at, NativeThread::Others);
    others.cpu += usage.cpu;
    others.agent_cpu += usage.agent_cpu;
    for account in usage.accounts {
        match others.accounts.iter_mut().find(|it| it.place == account.place) {
            Some(sum) => sum.add(&account),
            None => others.accounts.push(account),
        }
    }
}

/// The live threads and their CPU clocks.
fn list(env: Env<'_>) -> Vec<(ThreadId, NativeThread, Ticks)> {
    let mut all = Vec::new();
    env.tools().each_thread(env, |thread, cpu| {
        all.extend(describe(env, thread).map(|(id, thread)| (id, thread, cpu)));
    });
    all
}

/// Sends what has gathered since the last time.
fn collect(env: Env<'_>) {
    /// A dying JVM must not close the trace while the housekeeper holds totals that it has drained.
    static TURN: Mutex<()> = Mutex::new(());
    let (live, _turn, at) = (list(env), TURN.lock(), clock::now());
    let mut usages = FxHashMap::<Option<ThreadId>, NativeUsage>::default();
    let mut threads = THREADS.lock();
    threads.due = at + PAUSE;
    for (id, thread, cpu) in live {
        let key = (thread != NativeThread::Carriers).then_some(id);
        let usage = usages.entry(key).or_insert(NativeUsage { at, thread, ..Default::default() });
        // One that is missing has ended since the list was made, and has said its last itself.
        if let Some(before) = threads.reported.get_mut(&id) {
            usage.cpu += cpu.since(*before);
            *before = cpu.max(*before);
        }
    }
    let ended = std::mem::take(&mut threads.ended);
    let all = threads.totals.iter().map(|(&key, it)| (key, it.thread, Arc::clone(&it.totals)));
    let all: Vec<_> = all.collect();
    // Each thread's totals take a system call, and threads that start or end should not wait for
    // them all.
    drop(threads);
    for (key, thread, totals) in all {
        let unlisted = || NativeUsage { at, ..NativeUsage::default() };
        if !drain(&totals, usages.entry(thread).or_insert_with(unlisted)) {
            THREADS.lock().totals.remove(&key);
        }
    }
    let is_news = |usage: &NativeUsage| usage.cpu > Ticks(0) || !usage.accounts.is_empty();
    usages.into_values().chain(ended).filter(is_news).for_each(outbox::record);
}

/// Counts from here. What the totals hold is from between two sessions.
pub(super) fn begin(env: Env<'_>) {
    let live = list(env);
    let mut threads = THREADS.lock();
    for enrolled in threads.totals.values() {
        drain(&enrolled.totals, &mut NativeUsage::default());
    }
    threads.reported.extend(live.into_iter().map(|(id, _, cpu)| (id, cpu)));
    threads.ended.clear();
    threads.due = clock::now() + PAUSE;
}

/// Gives whether it was due. While the writer is behind, the totals stay with their threads.
pub(super) fn sample_if_due(env: Env<'_>) -> bool {
    let is_due = clock::now() >= THREADS.lock().due && outbox::reserve_for_log(0).is_some();
    if is_due {
        collect(env);
    }
    is_due
}

pub(super) fn end(env: Env<'_>) {
    collect(env);
    THREADS.lock().reported = FxHashMap::default();
}
