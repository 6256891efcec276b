//! Requests that own no thread, and are known by their objects.
//!
//! A *key* stands for one request until that ends. A *connection* stands for its open requests, in
//! the order in which they came, which is that of their answers too.

use std::cell::Cell;
use std::sync::Arc;

use tracecast_control::hook::Role;
use tracecast_trace::{Parent, RequestName, Ticks};

use super::chains::Chains;
use super::pending::Pending;
use super::{
    Call, Captures, Ending, entry_points, facts, hand_off, other_pools, remote_calls, under_way,
};
use crate::clock;
use crate::instrument::Site;
use crate::jvm::{Env, Identity};
use crate::record::{CallDepth, Name, Origin, Recorder, Request, state, thread};

/// What nginx logs for a client that went away before the answer. It counts as a client error.
const CLIENT_CLOSED: u16 = 499;

/// A key that was linked on a thread has the place where that happened.
static KEYS: Pending<Option<Parent>> = Pending::new();
static CONNECTIONS: Pending<()> = Pending::new();
/// The objects whose completion ends a request, because its root has returned them.
static RESULTS: Pending<()> = Pending::new();

thread_local! {
    static FLUSHING_SINCE: Cell<Option<Ticks>> = const { Cell::new(None) };
}

/// A write wakes the client, which may then take the core. The time until this thread runs again
/// would pass for the request's, though the client has its answer.
pub fn begin_flush(recorder: &mut Recorder, call: &Call<'_>) -> CallDepth {
    let depth = call.plain(recorder);
    // The listeners of a write may write to another channel.
    if FLUSHING_SINCE.get().is_some() {
        return depth;
    }
    FLUSHING_SINCE.set(Some(clock::now()));
    call.claim(depth)
}

pub fn end_flush() {
    FLUSHING_SINCE.set(None);
}

/// Runs the rows that act at the entry. If one begins a segment, the call is that segment's first.
pub fn enter(
    recorder: &mut Recorder,
    env: Env<'_>,
    site: &'static Site,
    captures: Captures<'_>,
) -> CallDepth {
    let (mut depth, mut has_more) = (CallDepth::NONE, false);
    for (claim, reading, lookups) in site.rows_with_chains(env, captures.this) {
        has_more |= reading.at_return;
        let acts_now = |call: &Call<'_>| !reading.at_return || call.hook.role == Role::Acquire;
        if let Some(call) = Call::new(env, site, claim, captures).filter(acts_now) {
            let chains = Chains::new(&call, reading, lookups, None);
            depth = act(recorder, &chains, depth == CallDepth::NONE).unwrap_or(depth);
        }
    }
    if has_more { depth.with_rows_at_return() } else { depth }
}

pub fn exit(
    recorder: &mut Recorder,
    env: Env<'_>,
    site: &'static Site,
    captures: Captures<'_>,
    ending: Ending<'_>,
) {
    for (claim, reading, lookups) in site.rows_with_chains(env, captures.this) {
        if let Some(call) = Call::new(env, site, claim, captures).filter(|_| reading.at_return) {
            let chains = Chains::new(&call, reading, lookups, Some(ending));
            act(recorder, &chains, matches!(ending, Ending::Returned(_)));
        }
    }
}

/// An exception that leaves the call by which a request came to the thread fails that request.
pub fn leave(recorder: &mut Recorder, env: Env<'_>, depth: CallDepth, ending: Ending<'_>) {
    if let Ending::Threw(error) = ending
        && depth.get() == 1
        && recorder.is_open(depth)
        && !recorder.is_handed_off()
    {
        entry_points::record_failure(recorder, env, error);
    }
}

/// Gives the depth of a segment that it began.
fn act(recorder: &mut Recorder, chains: &Chains<'_>, may_join: bool) -> Option<CallDepth> {
    let (role, reading) = (chains.call.hook.role, chains.reading);
    if role.is_pool_or_client() {
        return pool_or_client(recorder, chains);
    }
    let is_possible = match role {
        Role::Begin | Role::Job | Role::PeriodicTask => may_join && state::is_tracing(),
        Role::RunTask => may_join && hand_off::any_waits(),
        Role::CancelTask => hand_off::any_waits(),
        Role::Resume if !may_join => false,
        Role::Subscribe | Role::Complete => !RESULTS.is_empty(),
        Role::HandOff => recorder.is_recording() || hand_off::may_be_shared(chains.call),
        Role::Link if reading.owner.is_empty() => recorder.is_recording(),
        _ if reading.looks_up() => !KEYS.is_empty() || !CONNECTIONS.is_empty(),
        _ => recorder.is_recording(),
    };
    if !is_possible {
        return None;
    }
    recorder.begin_agent_work();
    let is_late = chains.asks_for_route() && role != Role::Begin;
    if !is_late && !chains.applies(None) {
        return None;
    }
    match role {
        Role::Begin | Role::Job => return begin(recorder, chains),
        Role::PeriodicTask => return super::jobs::act(recorder, chains),
        Role::RunTask => return run(recorder, chains),
        Role::HandOff => hand_off::give_key(recorder, chains.call, chains.keys().next()?),
        Role::Subscribe => {
            let (request, ()) =
                reading.owner.iter().find_map(|it| RESULTS.take(chains.identity(it)?))?;
            chains.keys().for_each(|key| RESULTS.add(key, Arc::clone(&request), ()));
        }
        Role::Complete => {
            for key in chains.keys() {
                while let Some((request, ())) = RESULTS.take(key) {
                    end(recorder, chains, &request);
                }
            }
        }
        Role::CancelTask => chains.keys().for_each(hand_off::forget),
        Role::End | Role::Abort if reading.key.is_empty() && reading.looks_up() => {
            let is_over = |it: &Request| role == Role::Abort || it.state.lock().is_written();
            let connection = chains.connection()?;
            while let Some(request) = CONNECTIONS.take_first(connection, is_over) {
                end(recorder, chains, &request);
            }
        }
        _ => {
            let (request, parent) = find(recorder, chains)?;
            if is_late && !chains.applies(Some(&request)) {
                return None;
            }
            match role {
                Role::Resume => return resume(recorder, chains, request, parent),
                Role::End | Role::Abort => end(recorder, chains, &request),
                Role::Link => link(recorder, chains, &request, parent),
                _ => facts::apply(chains, &request),
            }
            if role == Role::Answer {
                request.state.lock().note_written(clock::now());
            }
        }
    }
    None
}

/// Gives the depth of a call that it recorded.
fn pool_or_client(recorder: &mut Recorder, chains: &Chains<'_>) -> Option<CallDepth> {
    let role = chains.call.hook.role;
    let is_possible = match role {
        Role::RemoteGrant | Role::RemoteAnswer => remote_calls::any_is_under_way(),
        Role::Release => !recorder.notes.borrowed.is_empty(),
        _ => recorder.is_recording(),
    };
    if is_possible && role != Role::Acquire {
        recorder.begin_agent_work();
    }
    match (role, chains.ending) {
        _ if !is_possible || !chains.applies(None) => {}
        (Role::Acquire, None) => return other_pools::begin_acquire(recorder, chains),
        (Role::Acquire, Some(ending)) => _ = other_pools::end_acquire(recorder, chains, ending),
        (Role::Release, _) => _ = other_pools::release(recorder, chains),
        (Role::RemoteSend, _) => _ = remote_calls::send(recorder, chains),
        (Role::RemoteGrant, _) => remote_calls::grant(chains),
        _ => remote_calls::answer(chains),
    }
    None
}

/// The request that a row is about, unless that has been answered.
fn find(recorder: &Recorder, chains: &Chains<'_>) -> Option<(Arc<Request>, Option<Parent>)> {
    let (role, reading) = (chains.call.hook.role, chains.reading);
    let keys = if role == Role::Link { &reading.owner } else { &reading.key };
    let found = if keys.is_empty() && reading.connection.is_empty() {
        (Arc::clone(recorder.request()?), None)
    } else if let Some(found) = keys.iter().find_map(|key| KEYS.peek(chains.identity(key)?)) {
        found
    } else if matches!(role, Role::Resume | Role::Link) {
        (CONNECTIONS.last(chains.connection()?)?, None)
    } else {
        (CONNECTIONS.first(chains.connection()?, |it| !it.state.lock().is_written())?, None)
    };
    Some(found).filter(|(request, _)| !request.is_answered())
}

fn begin(recorder: &mut Recorder, chains: &Chains<'_>) -> Option<CallDepth> {
    let (call, reading) = (chains.call, chains.reading);
    let keys: Vec<Identity> = chains.keys().collect();
    let is_open = |request: &Arc<Request>| request.state.lock().is_open();
    let known = keys.iter().find_map(|&key| KEYS.peek(key)).map(|(request, _)| request);
    let below = || recorder.request().filter(|_| reading.is_on_top).cloned();
    if let Some(request) = known.or_else(below).filter(is_open) {
        keys.into_iter().for_each(|key| add_key(&request, key, None));
        let depth = join(recorder, chains, Arc::clone(&request), Origin::Entry);
        if reading.is_on_top {
            facts::apply(chains, &request);
        }
        return depth;
    }
    let connection = chains.connection();
    let is_keyed = !keys.is_empty() || connection.is_some();
    let method = call.method().filter(|_| is_keyed == reading.looks_up())?;
    if !is_keyed {
        if reading.at_return && recorder.notes.left_open {
            recorder.end_segment();
        }
        entry_points::leave_answered_request(recorder);
        if recorder.is_recording() || under_way::is_in_earlier_request(call.env) {
            return None;
        }
    }
    let request = Request::start(Name::Known(RequestName::Method(method)));
    if is_keyed {
        request.state.lock().open(connection);
    }
    let depth = join(recorder, chains, Arc::clone(&request), Origin::Entry)?;
    recorder.begin_agent_work();
    keys.into_iter().for_each(|key| add_key(&request, key, None));
    connection.into_iter().for_each(|it| CONNECTIONS.add(it, Arc::clone(&request), ()));
    facts::apply(chains, &request);
    recorder.sample_by_name();
    Some(depth)
}

fn resume(
    recorder: &mut Recorder,
    chains: &Chains<'_>,
    request: Arc<Request>,
    parent: Option<Parent>,
) -> Option<CallDepth> {
    facts::apply(chains, &request);
    join(recorder, chains, request, parent.map_or(Origin::Entry, Origin::HandOff))
}

fn run(recorder: &mut Recorder, chains: &Chains<'_>) -> Option<CallDepth> {
    let (request, task) = chains.keys().find_map(|key| hand_off::take(key, None))?;
    let depth = join(recorder, chains, request, Origin::HandOff(task.parent))?;
    recorder.notes.late_hand_offs = task.late;
    Some(depth)
}

/// A segment that begins as a call returns has no exit to end it. It cannot lie within another.
fn join(
    recorder: &mut Recorder,
    chains: &Chains<'_>,
    request: Arc<Request>,
    origin: Origin,
) -> Option<CallDepth> {
    let (env, method) = (chains.call.env, chains.call.method()?);
    if !chains.reading.at_return {
        return thread::switch_to(recorder, env, request, origin, method);
    }
    if recorder.notes.left_open {
        recorder.end_segment();
    }
    let is_free = !recorder.is_recording();
    let depth = is_free.then(|| thread::switch_to(recorder, env, request, origin, method))??;
    recorder.notes.left_open = true;
    Some(depth)
}

/// Off the request's own thread, the new key gets the place where its `owner` was linked.
fn link(
    recorder: &mut Recorder,
    chains: &Chains<'_>,
    request: &Arc<Request>,
    owners: Option<Parent>,
) {
    let segment = recorder.segment_of(request);
    // An outer layer has linked it here already, and knows better what it waits for.
    let is_new = |&key: &Identity| {
        chains.call.hook.category.is_some()
            || !KEYS.peek(key).is_some_and(|(owner, parent)| {
                Arc::ptr_eq(&owner, request) && parent.map(|it| it.segment) == segment
            })
    };
    let mut parent = owners;
    for key in chains.keys().filter(is_new) {
        if segment.is_some() && parent.is_none() && chains.reading.owner.is_empty() {
            parent = hand_off::mark(recorder, chains.call).map(|(_, parent)| parent);
        }
        add_key(request, key, parent);
    }
    facts::apply(chains, request);
}

/// Frameworks use their objects again, so the latest owner of a key is its only one.
fn add_key(request: &Arc<Request>, key: Identity, parent: Option<Parent>) {
    if !KEYS.replace(key, request, parent) {
        let oldest = request.state.lock().add_key(key);
        oldest.into_iter().for_each(|key| _ = KEYS.take_of(key, request));
    }
}

fn end(recorder: &mut Recorder, chains: &Chains<'_>, request: &Arc<Request>) {
    facts::apply(chains, request);
    if chains.call.hook.role == Role::Abort {
        let mut state = request.state.lock();
        if matches!(state.name, Name::Http(_)) {
            state.status.get_or_insert(CLIENT_CLOSED);
        }
    }
    close(request);
    if recorder.notes.left_open && recorder.segment_of(request).is_some() {
        recorder.end_segment();
    }
}

pub fn close(request: &Arc<Request>) {
    let Some(closed) = request.state.lock().close(FLUSHING_SINCE.get().unwrap_or_else(clock::now))
    else {
        return;
    };
    let keys = std::mem::take(&mut request.state.lock().keys);
    for key in keys {
        KEYS.take_of(key, request);
        if !RESULTS.is_empty() {
            RESULTS.take_of(key, request);
        }
    }
    closed.connection.into_iter().for_each(|it| _ = CONNECTIONS.take_of(it, request));
}

pub fn add_result(request: &Arc<Request>, key: Identity) {
    add_key(request, key, None);
    RESULTS.add(key, Arc::clone(request), ());
}

/// Also lets go of the links of requests that were not keyed, and so have had no `end`.
pub fn release(should: &dyn Fn(&Request) -> bool) {
    KEYS.release(&|request| request.is_answered() || should(request));
    CONNECTIONS.release(should);
    RESULTS.release(should);
}
