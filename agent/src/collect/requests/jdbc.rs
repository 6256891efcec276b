//! JDBC: which SQL a call runs, and how long a pool's connection is waited for and held.

use std::cell::Cell;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use tracecast_trace::{HoldKind, Note, Pool, Resource, TextId, Ticks};

use super::{Call, locks, sql};
use crate::jvm::{Env, Getter, Object, Tag};
use crate::record::{Borrowed, Recorder, Token, outbox, texts};

fn statement_id(env: Env<'_>, sql: &Object) -> TextId {
    env.text(sql, sql::LONGEST)
        .map_or(TextId::UNKNOWN, |text| texts::STATEMENTS.id(&sql::strip(&text)))
}

/// Most statements end with their request, and noting their SQL would be the larger part of an
/// outline's cost. So outlines note only this many, and as many again whenever a request runs a
/// statement that was not noted.
const PREPARES_NOTED: u32 = 10_000;
static PREPARES_LEFT: AtomicU32 = AtomicU32::new(PREPARES_NOTED);

/// A statement prepared outside any request may well be run in one.
pub fn begin_prepare(recorder: &mut Recorder, call: &Call<'_>) -> Token {
    if recorder.is_outlining() {
        let left = PREPARES_LEFT.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1));
        return if left.is_ok() { call.claim(Token::NONE) } else { Token::NONE };
    }
    match call.service(recorder) {
        Some(token) => token,
        None if recorder.is_recording() => call.plain(recorder),
        None => call.claim(call.plain(recorder)),
    }
}

pub fn end_prepare(recorder: &mut Recorder, call: &Call<'_>, token: Token, statement: &Object) {
    recorder.begin_agent_work();
    let text = call.first.map_or(TextId::UNKNOWN, |sql| statement_id(call.env, sql));
    call.env.tools().set_tag(statement, Tag::Statement(text));
    if recorder.is_open(token) {
        recorder.note(Note::Statement(text));
    }
}

pub fn execute(recorder: &mut Recorder, call: &Call<'_>) -> Token {
    let Some(token) = call.service(recorder) else { return call.plain(recorder) };
    recorder.begin_agent_work();
    let text = match (call.first, call.this.and_then(|statement| call.env.tools().tag(statement))) {
        (Some(sql), _) => statement_id(call.env, sql),
        (None, Some(Tag::Statement(text))) => text,
        _ => {
            PREPARES_LEFT.store(PREPARES_NOTED, Relaxed);
            TextId::UNKNOWN
        }
    };
    recorder.note(Note::Statement(text));
    token
}

thread_local! {
    /// The pool that this thread last asked, and when its size was last read.
    static LAST_POOL: Cell<Option<(Resource, Ticks)>> = const { Cell::new(None) };
}

fn pool_of(env: Env<'_>, source: &Object, now: Ticks) -> Option<Resource> {
    /// A pool can be resized while it runs.
    const REREAD: Ticks = Ticks::from_nanos(10_000_000_000);
    static SIZE: Getter = Getter::new(&[
        (c"getMaximumPoolSize", c"()I"),
        (c"getMaxTotal", c"()I"),
        (c"getMaxActive", c"()I"),
        (c"getMaxPoolSize", c"()I"),
        (c"getMaxConnections", c"()I"),
    ]);
    let identity = env.tools().identity(source)?;
    if let Some((pool, read)) = LAST_POOL.get()
        && pool.identity == identity.0
        && now.since(read) < REREAD
    {
        return Some(pool);
    }
    let resource = locks::resource(env, source)?;
    let size =
        SIZE.int(env, source).and_then(|size| u32::try_from(size).ok()).filter(|&size| size > 0);
    announce(Pool { resource, size });
    LAST_POOL.set(Some((resource, now)));
    Some(resource)
}

/// Every thread reads each pool's size, and the trace needs only the changes.
fn announce(pool: Pool) {
    static KNOWN: parking_lot::Mutex<Vec<Pool>> = parking_lot::Mutex::new(Vec::new());
    const MOST_KNOWN: usize = 64;
    if let Some(mut known) = KNOWN.try_lock() {
        if known.contains(&pool) {
            return;
        }
        known.retain(|other| other.resource != pool.resource);
        known.insert(0, pool.clone());
        known.truncate(MOST_KNOWN);
    }
    outbox::record_if_room(pool);
}

pub fn begin_borrow(recorder: &mut Recorder, call: &Call<'_>) -> Token {
    let Some(token) = call.service(recorder) else { return call.plain(recorder) };
    recorder.begin_agent_work();
    if let Some(pool) = call.this.and_then(|source| pool_of(call.env, source, recorder.now())) {
        recorder.note(Note::Pool(pool));
    }
    token
}

pub fn end_borrow(recorder: &mut Recorder, call: &Call<'_>, connection: &Object) {
    /// A request that leaks connections must not leak the agent's memory too.
    const MOST_BORROWED: usize = 64;
    recorder.begin_agent_work();
    let since = recorder.now();
    if let Some(pool) = call.this.and_then(|source| pool_of(call.env, source, since))
        && let Some(connection) = call.env.tools().identity(connection)
        && recorder.notes.borrowed.len() < MOST_BORROWED
    {
        recorder.notes.borrowed.push(Borrowed { connection, pool, since });
    }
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
