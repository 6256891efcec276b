//! The calling thread's recorder.
//!
//! It sits behind one pointer, which a virtual thread takes along when it leaves its carrier. The
//! cell's borrow is also the guard against re-entry: while the agent is at work, the probes in any
//! Java code that it calls find the cell taken and do nothing.

use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;
use std::sync::{Arc, LazyLock};

use crossbeam_queue::ArrayQueue;
use tracecast_control::{Probes, Settings};
use tracecast_trace::{Action, EventBuffer, MethodId, RequestId, RequestName, Thread, ThreadId};

use super::{
    CallDepth, Marked, Name, Origin, Recorder, Request, expanded, outbox, skipped_calls, state,
};
use crate::failure;
use crate::jvm::Env;

/// Which Java thread is running.
#[derive(Clone, Copy)]
pub struct Identity {
    pub id: ThreadId,
    pub is_virtual: bool,
    /// A platform thread that exists to run virtual ones.
    pub is_carrier: bool,
}

thread_local! {
    // With no destructor to register, reaching it takes no check. `ended` empties it instead.
    static RECORDER: ManuallyDrop<RefCell<Option<Box<Recorder>>>> = const { ManuallyDrop::new(RefCell::new(None)) };
    static PLATFORM: Cell<Option<Identity>> = const { Cell::new(None) };
    static ANNOUNCED: Cell<Option<(ThreadId, u64)>> = const { Cell::new(None) };
    static MOUNTED: Cell<Option<ThreadId>> = const { Cell::new(None) };
}

/// Recorders between two threads. Virtual threads come and go too fast to build one each.
static SPARES: LazyLock<ArrayQueue<Box<Recorder>>> = LazyLock::new(|| ArrayQueue::new(64));

fn spare() -> Box<Recorder> {
    SPARES.pop().unwrap_or_else(|| Box::new(Recorder::new()))
}

#[inline(always)]
pub fn enter_quickly(marked: Marked) -> Option<CallDepth> {
    let method = marked.method();
    if marked.reveals() && !expanded::contains(method) {
        return None;
    }
    quickly(|recorder| recorder.enter_quickly(method))?
}

#[inline(always)]
pub fn exit_quickly(depth: CallDepth) -> bool {
    quickly(|recorder| recorder.exit_quickly(depth)) == Some(true)
}

/// Unlike `LocalKey::with`, `try_with` is inlined, which saves each probe a call.
#[inline(always)]
fn quickly<T>(probe: impl FnOnce(&mut Recorder) -> T) -> Option<T> {
    RECORDER.try_with(|cell| Some(probe(cell.try_borrow_mut().ok()?.as_mut()?))).ok()?
}

/// Runs `work` on the thread's recorder, unless the agent is already at work on this thread.
pub fn with<T: Default>(work: impl FnOnce(&mut Recorder) -> T) -> T {
    RECORDER.with(|cell| {
        let Ok(mut held) = cell.try_borrow_mut() else { return T::default() };
        // If `work` panics the recorder is dropped, so nothing is ever written from a broken one.
        let mut recorder = held.take().unwrap_or_else(spare);
        recorder.take_back();
        // A long request may outlast its trace, and must not keep its thread from the next one.
        if recorder.request().is_some_and(|request| state::is_over_for(request.id)) {
            recorder.end_segment();
        }
        recorder.end_if_abandoned();
        if MOUNTED.get().is_none() && recorder.has_abandoned_outer() {
            switch_back(&mut recorder);
        }
        let result = work(&mut recorder);
        recorder.end_agent_work();
        recorder.share_with_java();
        *held = Some(recorder);
        result
    })
}

/// As [`with`], but only while the thread is in a segment.
pub fn if_recording(work: impl FnOnce(&mut Recorder)) {
    if RECORDER.with(|cell| {
        cell.try_borrow().is_ok_and(|held| held.as_ref().is_some_and(|it| it.is_recording()))
    }) {
        with(work);
    }
}

/// As [`with`], but only in a request that keeps its calls.
pub fn if_keeping_calls(work: impl FnOnce(&mut Recorder)) {
    if_recording(|recorder| _ = recorder.keeps_calls().then(|| work(recorder)));
}

/// The request that the thread is at work on, unless the agent is at work on the thread.
pub fn request_id() -> Option<RequestId> {
    RECORDER.with(|cell| Some(cell.try_borrow().ok()?.as_ref()?.request()?.id))
}

/// Runs a job of the agent's own: Java code that it calls is not traced, and its time is not the
/// application's.
pub fn as_agent<T>(work: impl FnOnce() -> T) -> T {
    RECORDER.with(|cell| {
        let mut held = cell.try_borrow_mut().ok();
        let mut recorder = held.as_mut().and_then(|held| held.as_deref_mut());
        if let Some(recorder) = &mut recorder {
            recorder.take_back();
            recorder.begin_agent_work();
        }
        let result = work();
        if let Some(recorder) = recorder {
            recorder.end_agent_work();
            recorder.share_with_java();
        }
        result
    })
}

/// Whether the Java code that this thread runs has been called by the agent.
#[inline]
pub fn is_agent_at_work() -> bool {
    RECORDER.with(|cell| cell.try_borrow_mut().is_err())
}

/// `expand` is called for a method whose first call gives probes to its callees.
pub fn enter(
    env: Env<'_>,
    marked: Marked,
    expand: fn(&mut Recorder, Env<'_>, MethodId),
) -> CallDepth {
    let method = marked.method();
    with(|recorder| {
        let depth = recorder.ordinarily(|recorder| enter_on(recorder, env, method));
        if depth == CallDepth::NONE {
            skipped_calls::count(method);
            if marked.is_kept_when_unsampled() {
                recorder.mention(method);
            }
        } else if marked.reveals() {
            expand(recorder, env, method);
        }
        depth
    })
}

/// Outside a request, the call starts one if any traced method may.
pub fn enter_on(recorder: &mut Recorder, env: Env<'_>, method: MethodId) -> CallDepth {
    if recorder.is_recording() {
        return recorder.enter(method);
    }
    let in_program = state::settings(Settings::any_method_is_a_root) == Some(true);
    let in_callback = recorder.armed.as_ref().is_some_and(|armed| armed.root.is_none());
    // What a carrier does between two virtual threads is the scheduler's work.
    if in_callback || in_program && identity(env).is_some_and(|thread| !thread.is_carrier) {
        return start_named_request(
            recorder,
            env,
            Name::Known(RequestName::Method(method)),
            method,
        );
    }
    CallDepth::NONE
}

pub fn exit(depth: CallDepth, action: Action) {
    if_recording(|recorder| recorder.ordinarily(|recorder| recorder.exit(depth, action)));
}

pub fn caught(depth: CallDepth) {
    if_recording(|recorder| recorder.unwind_to(depth));
}

/// Starts a request whose root is a call of `method`.
pub fn start_request(
    recorder: &mut Recorder,
    env: Env<'_>,
    name: Name,
    method: MethodId,
) -> CallDepth {
    if !state::is_tracing() {
        return CallDepth::NONE;
    }
    failure::panic_if_injected("probe");
    join_request(recorder, env, Request::start(name), Origin::Entry, method)
}

/// For a request whose name is final. An HTTP request is named, and sampled by it, once it has begun.
pub fn start_named_request(
    recorder: &mut Recorder,
    env: Env<'_>,
    name: Name,
    method: MethodId,
) -> CallDepth {
    let depth = start_request(recorder, env, name, method);
    recorder.sample_by_name();
    depth
}

/// Begins a segment of `request`, whose root is a call of `method`.
pub fn join_request(
    recorder: &mut Recorder,
    env: Env<'_>,
    request: Arc<Request>,
    origin: Origin,
    method: MethodId,
) -> CallDepth {
    let has_lock_probes = |settings: &Settings| {
        settings.task.follows_requests() && settings.probes == Probes::Bytecode
    };
    let holds = state::settings(has_lock_probes);
    let (Some(holds), Some(thread)) = (holds, identity(env)) else { return CallDepth::NONE };
    announce(env, thread);
    recorder.begin(request, origin, thread, holds, method)
}

/// As [`join_request`], also in the midst of another request, which then stands still until
/// [`switch_back`]. `None` if the thread is in this request already, or cannot join it.
pub fn switch_to(
    recorder: &mut Recorder,
    env: Env<'_>,
    request: Arc<Request>,
    origin: Origin,
    method: MethodId,
) -> Option<CallDepth> {
    let is_nested = recorder.is_recording();
    if is_nested && (recorder.segment_of(&request).is_some() || !recorder.set_aside(spare)) {
        return None;
    }
    match join_request(recorder, env, request, origin, method) {
        CallDepth::NONE => {
            is_nested.then(|| switch_back(recorder));
            None
        }
        depth => Some(if is_nested { depth.nested() } else { depth }),
    }
}

pub fn switch_back(recorder: &mut Recorder) {
    recorder.take_up_outer().into_iter().for_each(retire);
}

/// Gives the events that `calls` causes on this thread. They go into no trace.
pub fn calibration_run(env: Env<'_>, logs_in_java: bool, calls: impl FnOnce()) -> EventBuffer {
    let begin = |recorder: &mut Recorder| {
        let thread = identity(env).filter(|_| !recorder.is_recording());
        thread.map(|thread| recorder.begin_calibration_run(thread, logs_in_java))
    };
    with(begin).map(|()| calls()).map(|()| with(Recorder::end_calibration_run)).unwrap_or_default()
}

pub fn identity(env: Env<'_>) -> Option<Identity> {
    if let Some(id) = MOUNTED.get() {
        return Some(Identity { id, is_virtual: true, is_carrier: false });
    }
    PLATFORM.get().or_else(|| {
        let tools = env.tools();
        let thread = tools.current_thread(env)?;
        // A thread that attaches runs its own constructor, and until then has no id and no name.
        let id = env.thread_id(&thread).filter(|id| id.0 != 0)?;
        let class = tools.class_name(&*env.class_of(&thread)?)?;
        // Before its mount is announced, a virtual thread must not be taken for its carrier.
        if class == "java.lang.VirtualThread" {
            return None;
        }
        let is_carrier = class == "jdk.internal.misc.CarrierThread";
        PLATFORM.set(Some(Identity { id, is_virtual: false, is_carrier }));
        PLATFORM.get()
    })
}

/// Gives each file the name of each platform thread that appears in it.
fn announce(env: Env<'_>, Identity { id, is_virtual, .. }: Identity) -> Option<()> {
    let now = Some((id, outbox::file_number()));
    if !is_virtual && ANNOUNCED.replace(now) != now {
        let name = env.tools().thread_name(env, &*env.tools().current_thread(env)?)?;
        outbox::record_if_room(Thread { id, os_id: own_os_id()?, name });
    }
    Some(())
}

/// Sets which virtual thread this one carries, and gives the one before.
pub(super) fn set_mounted(thread: Option<ThreadId>) -> Option<ThreadId> {
    MOUNTED.replace(thread)
}

/// Puts `new` in the place of the thread's recorder and gives that, unless it is one to `keep`.
pub(super) fn swap(
    mut new: Option<Box<Recorder>>,
    keep: impl FnOnce(&Recorder) -> bool,
) -> Option<Box<Recorder>> {
    RECORDER.with(|cell| match cell.try_borrow_mut() {
        Ok(mut held) if !held.as_deref().is_some_and(keep) => {
            held.iter_mut().for_each(|old| old.release_java_row());
            new.iter_mut().for_each(|new| new.share_with_java());
            std::mem::replace(&mut *held, new)
        }
        _ => new,
    })
}

/// Ends what a recorder still has open, and keeps it for another thread.
pub(super) fn retire(mut recorder: Box<Recorder>) {
    while recorder.take_up_outer().is_some() {}
    recorder.end_segment();
    recorder.armed = None;
    recorder.frames.clear();
    // With enough spares, this one is dropped.
    let _ = SPARES.push(recorder);
}

/// The platform thread leaves the JVM. Native code may attach it again, as another Java thread.
pub fn ended(env: Env<'_>) {
    // The thread that calls `System.exit` is said to end too, but its calls never return.
    let mut is_exiting = false;
    if_recording(|_| is_exiting = env.tools().calling_classes(env).next().is_some());
    if is_exiting {
        return;
    }
    swap(None, |_| false).into_iter().for_each(retire);
    PLATFORM.set(None);
}

/// The kernel's id of the calling thread.
pub fn own_os_id() -> Option<u32> {
    std::fs::read_link("/proc/thread-self").ok()?.file_name()?.to_str()?.parse().ok()
}
