//! Pools of anything but JDBC connections, which rows describe by chains.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tracecast_control::hook::chain::Chain;
use tracecast_trace::{Action, HoldKind, Note, Pool, Resource};

use super::chains::{Chains, Found};
use super::{Ending, locks, pools};
use crate::jvm::{Env, Getter, Identity, Object, Value};
use crate::record::{
    Borrowed, CallDepth, LongWait, Nesting, Permit, Permits, Recorder, Shards, outbox,
};

/// A larger limit stands for none.
const LARGEST: u32 = 1_000_000;
/// An application may make a semaphore for each request. Past this many, one counts only from the
/// second request that uses it, and those that nobody holds are forgotten at each tick.
const MOST_TRUSTED: usize = 256;

static SEMAPHORES: Shards<Identity, Arc<Permits>> = Shards::new();
static SEMAPHORES_MET: AtomicUsize = AtomicUsize::new(0);

fn first<'a>(chains: &'a Chains<'_>, choices: &[Chain]) -> Option<Found<'a>> {
    choices.iter().find_map(|chain| chains.follow(chain, None))
}

fn number(chains: &Chains<'_>, choices: &[Chain]) -> Option<u32> {
    match first(chains, choices)? {
        Found::Read(Value::Number(number)) => number.try_into().ok(),
        _ => None,
    }
}

/// The row's pool, if it has a limit. With a limit for each route or host, each of those is a pool.
pub fn sized(chains: &Chains<'_>) -> Option<Resource> {
    static HASH: Getter = Getter::new(&[(c"hashCode", c"()I")]);
    let (env, reading) = (chains.call.env, chains.reading);
    let (pool, route) = (first(chains, &reading.pool)?, first(chains, &reading.per));
    let (pool, route) = (pool.object()?, route.as_ref().and_then(Found::object));
    let part = route.and_then(|route| HASH.int(env, route)).unwrap_or(0);
    let size = || {
        let of_route = route.and_then(|it| limit_of_route(env, pool, it));
        let limits = number(chains, &reading.size).into_iter().chain(of_route);
        limits.min().filter(|size| (1..=LARGEST).contains(size))
    };
    pools::with_size(env, pool, part.unsigned_abs(), size)
}

/// In Apache's pools the public getter takes a lock. A virtual thread would keep its carrier while it
/// waited for that here, and the thread whose turn it is might find no other.
fn limit_of_route(env: Env<'_>, pool: &Object, route: &Object) -> Option<u32> {
    static LIMIT: Getter = Getter::new(&[
        (c"getMax", c"(Ljava/lang/Object;)I"),
        (c"getMaxPerRoute", c"(Ljava/lang/Object;)I"),
    ]);
    let of_inner = env.field(pool, "pool").and_then(|inner| LIMIT.int_for(env, &inner, route));
    of_inner.or_else(|| LIMIT.int_for(env, pool, route))?.try_into().ok()
}

/// A row with a category has its calls recorded, and all that they wait for is the pool's.
pub fn begin_acquire(recorder: &mut Recorder, chains: &Chains<'_>) -> Option<CallDepth> {
    chains.call.hook.category.as_ref()?;
    recorder.notes.acquiring += 1;
    if recorder.notes.acquiring > 1 || pools::is_in_jdbc(recorder) {
        return None;
    }
    if recorder.is_unsampled() {
        recorder.notes.times_acquire = recorder.begin_possibly_long_wait(Nesting::Innermost);
        return None;
    }
    recorder.begin_agent_work();
    let pool = sized(chains)?;
    let depth = chains.call.service(recorder)?;
    recorder.note(Note::Pool(pool));
    recorder.notes.asked_pool = Some((pool, true));
    recorder.notes.times_acquire = true;
    Some(depth)
}

pub fn end_acquire(recorder: &mut Recorder, chains: &Chains<'_>, ending: Ending<'_>) -> Option<()> {
    let has_it = matches!(ending, Ending::Returned(_));
    if chains.call.hook.category.is_none() {
        return (has_it && !pools::is_in_jdbc(recorder)).then(|| take_permit(recorder, chains))?;
    }
    recorder.notes.acquiring = recorder.notes.acquiring.checked_sub(1)?;
    if recorder.notes.acquiring > 0 || !std::mem::take(&mut recorder.notes.times_acquire) {
        return None;
    }
    if recorder.is_unsampled() {
        recorder.end_possibly_long_wait(Nesting::Innermost, || {
            let (method, note) = (chains.call.method()?, Some(Note::Pool(sized(chains)?)));
            Some(LongWait::Call {
                method,
                note,
                exit: if has_it { Action::Return } else { Action::Throw },
            })
        });
        return None;
    }
    recorder.begin_agent_work();
    let (pool, _) = recorder.notes.asked_pool.filter(|_| has_it)?;
    pools::hold(recorder, chains.keys().next()?, pool, None);
    Some(())
}

/// A semaphore tells only how many permits are free. Its size is the most that were ever free or
/// held by requests at one moment, so every request counts its permits.
fn take_permit(recorder: &mut Recorder, chains: &Chains<'_>) -> Option<()> {
    recorder.begin_agent_work();
    let (env, request) = (chains.call.env, recorder.request()?.id);
    let key = chains.keys().next()?;
    let known = SEMAPHORES.of(&key).get(&key).cloned();
    let permits = match known {
        Some(permits) => permits,
        None => {
            let resource = locks::resource(env, first(chains, &chains.reading.pool)?.object()?)?;
            let is_trusted = SEMAPHORES_MET.fetch_add(1, Relaxed) < MOST_TRUSTED;
            let new = Arc::new(Permits::new(resource, (!is_trusted).then_some(request)));
            Arc::clone(SEMAPHORES.of(&key).entry(key).or_insert(new))
        }
    };
    let (resource, permit) = (permits.resource, Permit::take(permits, request)?);
    permit.measure(|| number(chains, &chains.reading.free));
    pools::hold(recorder, key, resource, Some(permit));
    Some(())
}

pub fn release(recorder: &mut Recorder, chains: &Chains<'_>) -> Option<()> {
    let key = chains.keys().next()?;
    let at = recorder.notes.borrowed.iter().rposition(|it| it.connection == key)?;
    let Borrowed { pool: resource, since, permit, .. } = recorder.notes.borrowed.remove(at);
    // Only now is it clear that the semaphore is a limit, and no signal from another thread.
    if let Some(permit) = permit {
        permit
            .new_size()
            .inspect(|&size| outbox::record_if_room(Pool { resource, size: Some(size) }));
        recorder.note(Note::Pool(resource));
    }
    let held = recorder.now().since(since);
    recorder.note(Note::Released { resource, kind: HoldKind::Pooled, held });
    Some(())
}

pub fn forget_idle_semaphores() {
    if SEMAPHORES_MET.load(Relaxed) > MOST_TRUSTED {
        SEMAPHORES.each().for_each(|mut shard| shard.retain(|_, it| it.is_worth_keeping()));
    }
}
