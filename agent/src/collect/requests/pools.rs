//! How long a pool's connection is waited for and held.
//!
//! A request for a connection may pass through several `DataSource`s: routers, loggers, the pool and
//! the driver's own. The pool is the first that tells its size, or else the first that is not known to
//! be a wrapper. A lazy wrapper answers at once, and asks the pool within a later JDBC call. One that
//! was taken for a pool until then is struck from the trace by a [`PoolWrapper`] record.
//!
//! A layer that opens a connection is no pool. It is a JDBC call of its own, within any other layer.

use std::cell::RefCell;

use parking_lot::Mutex;
use tracecast_control::hook::Role;
use tracecast_trace::{HoldKind, Note, Pool, PoolWrapper, Resource, Ticks};

use super::{Call, locks};
use crate::clock;
use crate::instrument::classes;
use crate::jvm::{Env, Getter, Identity, Object};
use crate::record::{Borrowed, CallDepth, Permit, Recorder, outbox};

/// The name among a thread's open services of a request for a connection.
pub const SERVICE: &str = "pool";
/// A pool can be resized while it runs.
const REREAD: Ticks = Ticks::from_nanos(10_000_000_000);
const MOST_KNOWN: usize = 64;
const MOST_RECENT: usize = 8;
/// A request that leaks connections must not leak the agent's memory too.
const MOST_BORROWED: usize = 64;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Sized(u32),
    Unsized,
    Wrapper,
}

/// What the trace has been told, the latest first. It needs only the changes.
static KNOWN: Mutex<Vec<(Resource, Kind)>> = Mutex::new(Vec::new());

thread_local! {
    /// The sources that this thread has asked lately, and when their sizes were read.
    static RECENT: RefCell<Vec<(Resource, Kind, Ticks)>> = const { RefCell::new(Vec::new()) };
}

fn size_of(env: Env<'_>, source: &Object) -> Option<u32> {
    static SIZE: Getter = Getter::new(&[
        (c"getMaximumPoolSize", c"()I"),
        (c"getMaxTotal", c"()I"),
        (c"getMaxActive", c"()I"),
        (c"getMaxPoolSize", c"()I"),
        (c"getMaxConnections", c"()I"),
        (c"getPoolMaxSize", c"()I"),
        (c"getPoolMaximumActiveConnections", c"()I"),
    ]);
    static AGROAL: Getter = Getter::new(&[(
        c"getConfiguration",
        c"()Lio/agroal/api/configuration/AgroalDataSourceConfiguration;",
    )]);
    static AGROAL_POOL: Getter = Getter::new(&[(
        c"connectionPoolConfiguration",
        c"()Lio/agroal/api/configuration/AgroalConnectionPoolConfiguration;",
    )]);
    static AGROAL_SIZE: Getter = Getter::new(&[(c"maxSize", c"()I")]);
    let of_agroal =
        || AGROAL_SIZE.int(env, &*AGROAL_POOL.object(env, &*AGROAL.object(env, source)?)?);
    // DBCP's plain `PoolingDataSource` stands in front of a pool of commons-pool.
    let of_inner = || {
        let is_plain = classes::facts_of_object(env, source)?.name.ends_with(".PoolingDataSource");
        SIZE.int(env, &*env.field(source, "pool").filter(|_| is_plain)?)
    };
    SIZE.int(env, source)
        .or_else(of_agroal)
        .or_else(of_inner)?
        .try_into()
        .ok()
        .filter(|&size| size > 0)
}

fn look_at(env: Env<'_>, source: &Object, now: Ticks) -> Option<(Resource, Kind)> {
    look_at_part(env, source, 0, now, || size_of(env, source))
}

/// Any other pool, or the `part` of one that has a limit of its own. `None` if it has none.
pub fn with_size(
    env: Env<'_>,
    pool: &Object,
    part: u32,
    size: impl FnOnce() -> Option<u32>,
) -> Option<Resource> {
    let (resource, kind) = look_at_part(env, pool, part, clock::now(), size)?;
    matches!(kind, Kind::Sized(_)).then_some(resource)
}

fn look_at_part(
    env: Env<'_>,
    source: &Object,
    part: u32,
    now: Ticks,
    size: impl FnOnce() -> Option<u32>,
) -> Option<(Resource, Kind)> {
    let identity = env.tools().identity(source)?.0 ^ part;
    let is_fresh = |it: &&(Resource, _, _)| it.0.identity == identity && now.since(it.2) < REREAD;
    if let Some((resource, kind, _)) = RECENT.with_borrow(|it| it.iter().find(is_fresh).copied()) {
        return Some((resource, kind));
    }
    let resource = Resource { identity, ..locks::resource(env, source)? };
    Some((resource, learn(resource, size().map_or(Kind::Unsized, Kind::Sized), now)))
}

/// A wrapper stays one.
fn learn(resource: Resource, kind: Kind, now: Ticks) -> Kind {
    let mut known = KNOWN.lock();
    let before = known.extract_if(.., |it| it.0 == resource).next().map(|it| it.1);
    let kind = if before == Some(Kind::Wrapper) { Kind::Wrapper } else { kind };
    known.insert(0, (resource, kind));
    known.truncate(MOST_KNOWN);
    drop(known);
    match kind {
        _ if before == Some(kind) => {}
        Kind::Sized(size) => outbox::record_if_room(Pool { resource, size: Some(size) }),
        Kind::Unsized => outbox::record_if_room(Pool { resource, size: None }),
        Kind::Wrapper => outbox::record_if_room(PoolWrapper { resource }),
    }
    RECENT.with_borrow_mut(|recent| {
        recent.retain(|it| it.0 != resource);
        recent.insert(0, (resource, kind, now));
        recent.truncate(MOST_RECENT);
    });
    kind
}

/// The source that is asked, if it is surely a pool.
pub fn sized_pool_of(call: &Call<'_>) -> Option<Resource> {
    let source = call.this?;
    size_of(call.env, source)?;
    Some(look_at(call.env, source, clock::now())?.0)
}

pub fn is_borrowing(recorder: &Recorder) -> bool {
    recorder.notes.services.iter().any(|(_, service)| *service == SERVICE)
}

/// The pools and semaphores within a driver or a `DataSource` are part of that.
pub fn is_in_jdbc(recorder: &Recorder) -> bool {
    recorder.notes.services.iter().any(|(_, service)| matches!(*service, SERVICE | "jdbc"))
}

/// For what any other pool has lent.
pub fn hold(recorder: &mut Recorder, key: Identity, pool: Resource, permit: Option<Permit>) {
    let (since, borrowed) = (recorder.now(), &mut recorder.notes.borrowed);
    if borrowed.len() < MOST_BORROWED {
        borrowed.push(Borrowed { connection: key, pool, is_sized: true, since, permit });
    }
}

pub fn opens_connection(call: &Call<'_>) -> bool {
    call.hook.role == Role::Borrow && call.hook.category.as_deref() == Some("db-io")
}

/// Opening has layers too, of which the outermost counts.
fn begin_connect(recorder: &mut Recorder, call: &Call<'_>) -> CallDepth {
    if !recorder.is_recording() || recorder.notes.services.last().is_some_and(|it| it.1 == "jdbc") {
        return call.plain(recorder);
    }
    let depth = call.recorded(recorder);
    if depth.get() != 0 {
        recorder.enter_service(depth, "jdbc");
    }
    depth
}

pub fn begin_borrow(recorder: &mut Recorder, call: &Call<'_>) -> CallDepth {
    if opens_connection(call) {
        return begin_connect(recorder, call);
    }
    let is_within_jdbc = recorder.notes.services.iter().any(|(_, service)| *service == "jdbc");
    let outermost = call.service(recorder);
    if outermost.is_some() {
        recorder.notes.asked_pool = None;
    } else if !is_borrowing(recorder) || recorder.notes.asked_pool.is_some_and(|it| it.1) {
        return call.plain(recorder);
    }
    recorder.begin_agent_work();
    let now = recorder.now();
    if outermost.is_some() && is_within_jdbc {
        let borrowed = &mut recorder.notes.borrowed;
        if let Some(lazy) = borrowed.pop_if(|it| !it.is_sized) {
            learn(lazy.pool, Kind::Wrapper, now);
        }
    }
    let found = call.this.and_then(|source| look_at(call.env, source, now));
    let pool = match (found, recorder.notes.asked_pool) {
        (Some((pool, Kind::Sized(_))), outer) => {
            outer.into_iter().for_each(|(outer, _)| _ = learn(outer, Kind::Wrapper, now));
            Some((pool, true))
        }
        (Some((pool, Kind::Unsized)), None) => Some((pool, false)),
        _ => None,
    };
    let Some((resource, _)) = pool else {
        return outermost.unwrap_or_else(|| call.plain(recorder));
    };
    recorder.notes.asked_pool = pool;
    recorder.note(Note::Pool(resource));
    outermost.unwrap_or_else(|| call.claim(call.plain(recorder)))
}

pub fn end_borrow(recorder: &mut Recorder, call: &Call<'_>, connection: &Object) {
    recorder.begin_agent_work();
    let (tools, since) = (call.env.tools(), recorder.now());
    if let Some((pool, is_sized)) = recorder.notes.asked_pool
        && call
            .this
            .and_then(|source| tools.identity(source))
            .is_some_and(|it| it.0 == pool.identity)
        && let Some(connection) = tools.identity(connection)
        && recorder.notes.borrowed.len() < MOST_BORROWED
    {
        recorder.notes.borrowed.push(Borrowed { connection, pool, is_sized, since, permit: None });
    }
}

/// The pool's own connection may lie beneath a wrapper's.
pub fn begin_give_back(recorder: &mut Recorder, call: &Call<'_>) -> CallDepth {
    call.service(recorder).unwrap_or_else(|| match recorder.notes.borrowed[..] {
        [] => call.plain(recorder),
        _ => call.watched(recorder),
    })
}

pub fn give_back(recorder: &mut Recorder, call: &Call<'_>) {
    recorder.begin_agent_work();
    let connection = call.this.and_then(|connection| call.env.tools().identity(connection));
    if let Some(index) =
        recorder.notes.borrowed.iter().rposition(|borrowed| Some(borrowed.connection) == connection)
    {
        let Borrowed { pool, since, .. } = recorder.notes.borrowed.remove(index);
        recorder.note(Note::Released {
            resource: pool,
            kind: HoldKind::Pooled,
            held: recorder.now().since(since),
        });
    }
}
