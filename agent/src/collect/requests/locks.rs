//! Why a thread waits, and how long it holds its locks.
//!
//! Every wait is noted, since it costs far more than the note. Holds are many and short, and
//! naming a lock takes calls into the JVM. So a sample of requests notes them all, and the others
//! only the long ones: those are the holds that explain a slow request.

use tracecast_control::hook::Role;
use tracecast_control::waits::parks_for_a_result;
use tracecast_trace::{HoldKind, Note, Resource, Ticks, WaitCause};

use super::Call;
use crate::clock;
use crate::instrument::classes;
use crate::jvm::{Env, Field, Identity, Object};
use crate::record::{CallDepth, Hold, LongWait, Nesting, Recorder, probe_cost, texts, thread};

const LONG_HOLD: Ticks = Ticks::from_nanos(1_000_000);
/// A segment that takes more locks than this goes on as if it were not in the sample.
const MOST_HOLDS_NOTED: u32 = 10_000;
/// A lock that is taken here and released elsewhere stays on the list.
const MOST_HELD: usize = 256;

/// The object inside a `java.util.concurrent` lock that threads queue on. It is the same for the
/// two halves of a read-write lock and for a lock's conditions, so it stands for the lock.
static QUEUE: Field = Field::new(&[
    (c"sync", c"Ljava/util/concurrent/locks/ReentrantLock$Sync;"),
    (c"sync", c"Ljava/util/concurrent/locks/ReentrantReadWriteLock$Sync;"),
    (c"this$0", c"Ljava/util/concurrent/locks/AbstractQueuedSynchronizer;"),
    (c"sync", c"Ljava/util/concurrent/locks/AbstractQueuedLongSynchronizer;"),
    (c"this$0", c"Ljava/util/concurrent/locks/AbstractQueuedLongSynchronizer;"),
]);

pub fn resource(env: Env<'_>, object: &Object) -> Option<Resource> {
    let facts = classes::facts_of_object(env, object)?;
    let class = match facts.name.split_once('$') {
        Some((lock, _))
            if lock.starts_with("java.util.concurrent.") && facts.name.ends_with("Sync") =>
        {
            texts::SYMBOLS.id(lock)
        }
        _ if facts.name == "java.lang.Class" => {
            texts::SYMBOLS.id(&format!("{}.class", env.tools().class_name(object)?))
        }
        _ => facts.text(),
    };
    Some(Resource { class, identity: env.tools().identity(object)?.0 })
}

fn taken(recorder: &mut Recorder, identity: Option<Identity>, is_monitor: bool, kind: HoldKind) {
    let holds = &mut recorder.notes.holds;
    if holds.len() == MOST_HELD {
        holds.remove(0);
    }
    // A lock that is taken again is held since the first time.
    let again = identity.is_some()
        && holds.iter().any(|hold| hold.identity == identity && hold.kind == kind);
    holds.push(Hold {
        identity,
        is_monitor,
        kind,
        since: (!again).then(clock::now),
        is_waiting: false,
    });
}

fn let_go(
    recorder: &mut Recorder,
    env: Env<'_>,
    lock: &Object,
    kind: HoldKind,
    since: Option<Ticks>,
) {
    let Some(since) = since else { return };
    if recorder.notes_all_holds() || clock::now().since(since) >= LONG_HOLD {
        recorder.begin_agent_work();
        if let Some(resource) = resource(env, lock) {
            recorder.note(Note::Released { resource, kind, held: recorder.now().since(since) });
        }
        recorder.notes.holds_noted += 1;
        if recorder.notes.holds_noted == MOST_HOLDS_NOTED {
            recorder.note_long_holds_only();
        }
    }
}

/// A thread lets go of its lock while it waits on it.
fn let_go_to_wait(recorder: &mut Recorder, env: Env<'_>, lock: &Object, is_monitor: bool) {
    recorder.begin_agent_work();
    let identity = env.tools().identity(lock);
    let holds = &mut recorder.notes.holds;
    let known = holds.iter().position(|hold| hold.identity == identity);
    // A monitor that was not looked at is most likely the innermost.
    let index =
        known.or_else(|| holds.iter().rposition(|hold| is_monitor && hold.identity.is_none()));
    if let Some(hold) = index.map(|index| &mut holds[index]) {
        let (kind, since) = (hold.kind, hold.since.take());
        hold.is_waiting = since.is_some();
        let_go(recorder, env, lock, kind, since);
    }
}

pub fn reacquired(recorder: &mut Recorder) {
    for hold in recorder.notes.holds.iter_mut().filter(|hold| hold.is_waiting) {
        (hold.since, hold.is_waiting) = (Some(clock::now()), false);
    }
}

// Monitors.

pub fn monitor_taken(env: Env<'_>, monitor: &Object) {
    thread::if_keeping_calls(|recorder| {
        recorder.charge(probe_cost::transition_cost());
        let identity = recorder.notes_all_holds().then(|| {
            recorder.begin_agent_work();
            env.tools().identity(monitor)
        });
        taken(recorder, identity.flatten(), true, HoldKind::Exclusive);
    });
}

pub fn monitor_released(env: Env<'_>, monitor: &Object) {
    thread::if_keeping_calls(|recorder| {
        recorder.charge(probe_cost::transition_cost());
        if let Some(index) = recorder.notes.holds.iter().rposition(|hold| hold.is_monitor) {
            let Hold { kind, since, .. } = recorder.notes.holds.remove(index);
            let_go(recorder, env, monitor, kind, since);
        }
    });
}

pub fn monitor_contended(env: Env<'_>, monitor: &Object) {
    begin_unhooked_wait(|| WaitCause::Lock(resource(env, monitor).unwrap_or_default()));
}

pub fn monitor_entered(env: Env<'_>, monitor: &Object) {
    end_unhooked_wait(|| WaitCause::Lock(resource(env, monitor).unwrap_or_default()));
}

pub fn monitor_wait(env: Env<'_>, monitor: &Object) {
    thread::if_keeping_calls(|recorder| {
        if !recorder.notes.holds.is_empty() {
            let_go_to_wait(recorder, env, monitor, true);
        }
        if !recorder.is_timing_a_wait() {
            recorder.note(Note::Waiting(WaitCause::Signal));
        }
    });
}

pub fn monitor_waited() {
    thread::if_keeping_calls(|recorder| {
        if !recorder.is_timing_a_wait() {
            end_wait(recorder);
        }
        reacquired(recorder);
    });
}

// The locks of java.util.concurrent.

fn kind_of(call: &Call<'_>) -> HoldKind {
    if call.site.name.class.ends_with("ReadLock") { HoldKind::Shared } else { HoldKind::Exclusive }
}

/// The locks inside a driver or a client are part of its service.
pub fn begin_lock(recorder: &mut Recorder, call: &Call<'_>) -> CallDepth {
    let is_own = recorder.notes.services.is_empty() && !recorder.is_timing_a_wait();
    if is_own { call.watched(recorder) } else { call.plain(recorder) }
}

pub fn end_lock(recorder: &mut Recorder, call: &Call<'_>, result: Option<&Object>) {
    if result.is_some() || !call.site.name.descriptor.ends_with('Z') {
        recorder.begin_agent_work();
        if let Some(identity) =
            call.this.and_then(|lock| call.env.tools().identity(&*QUEUE.object(call.env, lock)?))
        {
            taken(recorder, Some(identity), false, kind_of(call));
        }
    }
}

pub fn unlock(recorder: &mut Recorder, call: &Call<'_>) -> CallDepth {
    if recorder.notes.services.is_empty()
        && recorder.notes.holds.iter().any(|hold| !hold.is_monitor)
    {
        recorder.begin_agent_work();
        if let Some(queue) = call.this.and_then(|lock| QUEUE.object(call.env, lock)) {
            let (identity, kind) = (call.env.tools().identity(&queue), kind_of(call));
            if let Some(index) = recorder
                .notes
                .holds
                .iter()
                .rposition(|hold| hold.identity == identity && hold.kind == kind)
            {
                let since = recorder.notes.holds.remove(index).since;
                let_go(recorder, call.env, &queue, kind, since);
            }
        }
    }
    call.plain(recorder)
}

pub fn begin_await(recorder: &mut Recorder, call: &Call<'_>) -> CallDepth {
    if let Some(queue) = call
        .this
        .filter(|_| !recorder.notes.holds.is_empty())
        .and_then(|condition| QUEUE.object(call.env, condition))
    {
        let_go_to_wait(recorder, call.env, &queue, false);
    }
    call.watched(recorder)
}

// Parks and sleeps.

/// Whether a thread that is parked on `blocker` waits for a lock, and not for a signal.
pub fn is_lock(env: Env<'_>, blocker: &Object) -> bool {
    const LOCKS: [&str; 3] = [
        "java.util.concurrent.locks.Reentrant",
        "java.util.concurrent.locks.StampedLock",
        "java.util.concurrent.Semaphore",
    ];
    classes::facts_of_object(env, blocker)
        .is_some_and(|facts| LOCKS.iter().any(|lock| facts.name.starts_with(lock)))
}

/// The JDK's own timed parks often name no blocker, or have named it beforehand.
fn awaits_result(call: &Call<'_>) -> bool {
    if call.site.name.name != "parkNanos" {
        return false;
    }
    let classes = call.env.tools().calling_classes_within(call.env, 6);
    let mut names = classes.filter_map(|it| classes::facts(call.env, &it)).map(|it| &it.name);
    let caller = names.find(|it| **it != call.site.name.class && !it.ends_with("TracecastProbe"));
    caller.is_some_and(|class| parks_for_a_result(class))
}

pub fn cause_of(call: &Call<'_>) -> WaitCause {
    let lock = call.first.filter(|blocker| is_lock(call.env, blocker));
    match lock.and_then(|lock| resource(call.env, lock)) {
        _ if call.hook.role == Role::Sleep && !awaits_result(call) => WaitCause::Sleep,
        Some(lock) => WaitCause::Lock(lock),
        None => WaitCause::Signal,
    }
}

pub fn begin_wait(recorder: &mut Recorder, call: &Call<'_>) -> CallDepth {
    // A virtual thread parks to wait for a socket.
    if recorder.is_timing_a_wait() {
        return call.plain(recorder);
    }
    let depth = call.watched(recorder);
    if recorder.is_recording() {
        recorder.begin_agent_work();
        recorder.note(Note::Waiting(cause_of(call)));
    }
    depth
}

pub fn end_wait(recorder: &mut Recorder) {
    recorder.note(Note::Moment);
}

/// An `InterruptedException` is being made, which may be what ends a sleep.
pub fn interrupted(recorder: &mut Recorder) {
    finish_unhooked_wait(recorder, || WaitCause::Sleep);
}

pub fn sleeping() {
    begin_unhooked_wait(|| WaitCause::Sleep);
}

pub fn woke() {
    end_unhooked_wait(|| WaitCause::Sleep);
}

fn begin_unhooked_wait(cause: impl FnOnce() -> WaitCause) {
    thread::if_recording(|recorder| {
        if recorder.is_unsampled() {
            recorder.notes.in_unhooked_wait = recorder.begin_possibly_long_wait(Nesting::Innermost);
        } else {
            recorder.begin_agent_work();
            recorder.note(Note::Waiting(cause()));
        }
    });
}

fn end_unhooked_wait(cause: impl FnOnce() -> WaitCause) {
    thread::if_recording(|recorder| finish_unhooked_wait(recorder, cause));
}

fn finish_unhooked_wait(recorder: &mut Recorder, cause: impl FnOnce() -> WaitCause) {
    if std::mem::take(&mut recorder.notes.in_unhooked_wait) {
        recorder.end_possibly_long_wait(Nesting::Innermost, || Some(LongWait::Other(cause())));
    } else {
        end_wait(recorder);
    }
}
