//! Calls through asynchronous clients, in which no thread waits.
//!
//! A call is known by an object of its client, from the row that sends it to the one that sees its
//! answer. It does not keep its request open, so an answer that never comes holds nothing back.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use tracecast_trace::{DestinationId, DestinationKind, Note, Ticks};

use super::chains::Chains;
use super::{destinations, other_pools, peers};
use crate::clock;
use crate::jvm::Identity;
use crate::record::{Answer, Recorder, Request, Shards};

const MOST: usize = 250_000;

struct Sent {
    request: Weak<Request>,
    call: u32,
    at: Ticks,
    /// `None` while it waits for a place in its client's pool.
    granted: Option<Ticks>,
}

/// The records of one Kafka batch have one key.
static UNDER_WAY: Shards<Identity, Vec<Sent>> = Shards::new();
static COUNT: AtomicUsize = AtomicUsize::new(0);

pub fn any_is_under_way() -> bool {
    COUNT.load(Relaxed) != 0
}

pub fn send(recorder: &mut Recorder, chains: &Chains<'_>) -> Option<()> {
    let request = Arc::clone(recorder.request().filter(|_| COUNT.load(Relaxed) < MOST)?);
    let (key, (destination, has_pool)) = (chains.keys().next()?, destination(chains)?);
    let call = request.next_hand_off();
    recorder.note(Note::Sent { call, destination });
    let at = recorder.now();
    recorder.note_answers();
    let sent =
        Sent { request: Arc::downgrade(&request), call, at, granted: (!has_pool).then_some(at) };
    COUNT.fetch_add(1, Relaxed);
    UNDER_WAY.of(&key).entry(key).or_default().push(sent);
    Some(())
}

/// With whether it has a pool.
fn destination(chains: &Chains<'_>) -> Option<(DestinationId, bool)> {
    let call = chains.call;
    let peer = chains
        .reading
        .peer
        .iter()
        .find_map(|chain| peers::of_address(call.env, chains.follow(chain, None)?.object()?));
    let kind = match call.hook.category.as_deref() {
        Some("db-io") => DestinationKind::Database,
        _ => DestinationKind::Remote,
    };
    let pool = other_pools::sized(chains);
    Some((destinations::id(kind, destinations::client_of(call)?, peer, pool)?, pool.is_some()))
}

pub fn grant(chains: &Chains<'_>) {
    for key in chains.keys() {
        let mut shard = UNDER_WAY.of(&key);
        for sent in shard.get_mut(&key).into_iter().flatten() {
            sent.granted.get_or_insert_with(clock::now);
        }
    }
}

pub fn answer(chains: &Chains<'_>) {
    for key in chains.keys() {
        let (calls, now) = (UNDER_WAY.of(&key).remove(&key).unwrap_or_default(), clock::now());
        COUNT.fetch_sub(calls.len(), Relaxed);
        for Sent { request, call, at, granted } in calls {
            let queued = granted.unwrap_or(now).since(at);
            request.upgrade().inspect(|it| it.answers.add(Answer { call, at: now, queued }));
        }
    }
}

/// Forgets the calls of requests that are over.
pub fn release() {
    for mut shard in UNDER_WAY.each().take_while(|_| any_is_under_way()) {
        shard.retain(|_, calls| {
            let over = calls.extract_if(.., |sent| sent.request.strong_count() == 0).count();
            COUNT.fetch_sub(over, Relaxed);
            !calls.is_empty()
        });
    }
}
