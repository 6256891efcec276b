//! Which SQL a JDBC call runs.
//!
//! A call passes through layers: pools, loggers and the driver. The outermost is the one that is
//! recorded, but it may not know all. Only the driver's class tells the dialect, and a wrapper may be
//! put around a statement after it was prepared, or prepare it only when it is run. Then the call
//! awaits its SQL from the layers beneath.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use tracecast_control::hook::Role;
use tracecast_trace::{Note, TextId};

use super::sql::{self, Dialect};
use super::{Call, pools};
use crate::jvm::{Object, Tag};
use crate::record::{CallDepth, JdbcCall, Recorder, texts};

/// Most statements end with their request, and noting their SQL would be the larger part of an
/// unsampled request's cost. So such requests note only this many, and as many again whenever a
/// request runs a statement that was not noted. They pass over those whose SQL can be read later.
const PREPARES_NOTED: u32 = 10_000;
static PREPARES_LEFT: AtomicU32 = AtomicU32::new(PREPARES_NOTED);

const MIXED_BATCH: &str = "(a batch of different statements)";

fn id_of(sql: &str, driver: Option<&str>) -> TextId {
    let dialect = driver.and_then(Dialect::of_driver).unwrap_or(Dialect::ANY);
    texts::STATEMENTS.id(&sql::mask(sql, dialect).text)
}

fn sql_of(call: &Call<'_>) -> Option<String> {
    call.env.text(call.first?, sql::LONGEST)
}

fn tag_of(call: &Call<'_>) -> Option<TextId> {
    let statement = call.this?;
    if let Some(Tag::Statement(text)) = call.env.tools().tag(statement) {
        return Some(text);
    }
    let text = texts::STATEMENTS.id(&sql::of_prepared(call.env, statement)?);
    call.env.tools().set_tag(statement, Tag::Statement(text));
    Some(text)
}

fn driver_of(call: &Call<'_>) -> Option<&'static str> {
    Some(call.site.name.class.as_str()).filter(|class| Dialect::of_driver(class).is_some())
}

/// As far as this one layer tells.
pub fn statement_of(call: &Call<'_>) -> TextId {
    let text = sql_of(call).map(|sql| id_of(&sql, driver_of(call))).or_else(|| tag_of(call));
    text.unwrap_or_else(|| {
        PREPARES_LEFT.store(PREPARES_NOTED, Relaxed);
        TextId::UNKNOWN
    })
}

/// A statement prepared outside any request may well be run in one.
pub fn begin_prepare(recorder: &mut Recorder, call: &Call<'_>) -> CallDepth {
    if recorder.keeps_calls() {
        return begin_layer(recorder, call);
    }
    recorder.notes.jdbc.driver = driver_of(call);
    if recorder.is_unsampled() {
        let left = PREPARES_LEFT.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1));
        return if left.is_ok() { call.claim(CallDepth::NONE) } else { CallDepth::NONE };
    }
    call.claim(call.plain(recorder))
}

pub fn execute(recorder: &mut Recorder, call: &Call<'_>) -> CallDepth {
    begin_layer(recorder, call)
}

pub fn add_batch(recorder: &mut Recorder, call: &Call<'_>) -> CallDepth {
    const MOST_BATCHES: usize = 16;
    if recorder.keeps_calls() {
        recorder.begin_agent_work();
        let statement = call.this.and_then(|it| call.env.tools().identity(it));
        let text = sql_of(call).map(|sql| id_of(&sql, driver_of(call)));
        let batches = &mut recorder.notes.batches;
        if let Some((statement, text)) = statement.zip(text) {
            match batches.iter().position(|(known, _)| *known == statement) {
                Some(at) if batches[at].1 != text => {
                    batches[at].1 = texts::STATEMENTS.id(MIXED_BATCH)
                }
                None if batches.len() < MOST_BATCHES => batches.push((statement, text)),
                _ => {}
            }
        }
    }
    call.plain(recorder)
}

/// Each layer's statement forgets its batch as it is run.
fn take_batch(recorder: &mut Recorder, call: &Call<'_>) -> Option<TextId> {
    let batches =
        Some(&mut recorder.notes.batches).filter(|it| !it.is_empty() && call.first.is_none())?;
    let statement = call.env.tools().identity(call.this?)?;
    Some(batches.remove(batches.iter().position(|(known, _)| *known == statement)?).1)
}

fn begin_layer(recorder: &mut Recorder, call: &Call<'_>) -> CallDepth {
    if let Some(depth) = call.service(recorder) {
        recorder.begin_agent_work();
        begin_outermost(recorder, call, depth);
        return depth;
    }
    // What a pool runs to check a connection is not the call's.
    if !recorder.is_recording() || pools::is_borrowing(recorder) {
        return call.plain(recorder);
    }
    let batch = take_batch(recorder, call);
    if recorder.notes.jdbc.depth != 0 && recorder.notes.jdbc.text.is_none() {
        recorder.begin_agent_work();
        ask_inner_layer(recorder, call, batch);
    }
    let is_late = call.hook.role == Role::Prepare && !recorder.notes.jdbc.prepares;
    if is_late {
        recorder.notes.jdbc.driver = driver_of(call);
    }
    let depth = call.plain(recorder);
    if is_late { call.claim(depth) } else { depth }
}

fn begin_outermost(recorder: &mut Recorder, call: &Call<'_>, depth: CallDepth) {
    let (driver, sql) = (driver_of(call), sql_of(call));
    let text = match &sql {
        Some(sql) if driver.is_some() => Some(id_of(sql, driver)),
        Some(sql) => Some(sql::mask(sql, Dialect::ANY))
            .filter(|masked| !masked.is_ambiguous)
            .map(|masked| texts::STATEMENTS.id(&masked.text)),
        None => take_batch(recorder, call).or_else(|| tag_of(call)),
    };
    let prepares = call.hook.role == Role::Prepare;
    recorder.notes.jdbc =
        JdbcCall { depth: depth.get(), prepares, driver, sql, text, ..JdbcCall::default() };
    note_if_known(recorder);
}

fn ask_inner_layer(recorder: &mut Recorder, call: &Call<'_>, batch: Option<TextId>) {
    let outer = &mut recorder.notes.jdbc;
    outer.driver = driver_of(call);
    if outer.sql.is_none() {
        outer.sql = sql_of(call);
    }
    outer.text = match &outer.sql {
        Some(sql) => outer.driver.map(|driver| id_of(sql, Some(driver))),
        None => batch.or_else(|| tag_of(call)),
    };
    note_if_known(recorder);
}

/// A note belongs to the innermost open call, which may be a traced method of a wrapper.
fn note_if_known(recorder: &mut Recorder) {
    let JdbcCall { depth, text, is_noted, .. } = recorder.notes.jdbc;
    if let Some(text) = text.filter(|_| !is_noted && recorder.depth() == depth) {
        recorder.notes.jdbc.is_noted = true;
        recorder.note(Note::Statement(text));
    }
}

/// `prepared` is the statement that the call has made, if it has.
pub fn end(recorder: &mut Recorder, call: &Call<'_>, depth: CallDepth, prepared: Option<&Object>) {
    let is_outermost = recorder.is_open(depth) && depth.get() == recorder.notes.jdbc.depth;
    if is_outermost && !recorder.notes.jdbc.is_noted {
        recorder.begin_agent_work();
        let outer = &mut recorder.notes.jdbc;
        outer.text = outer.text.or_else(|| Some(id_of(outer.sql.as_ref()?, None))).or_else(|| {
            PREPARES_LEFT.store(PREPARES_NOTED, Relaxed);
            Some(TextId::UNKNOWN)
        });
        note_if_known(recorder);
    }
    if let Some(statement) = prepared {
        recorder.begin_agent_work();
        let JdbcCall { driver, text, .. } = recorder.notes.jdbc;
        let is_readable = |driver| sql::is_readable(call.env, statement, driver);
        if recorder.is_unsampled() && driver.is_some_and(is_readable) {
            return;
        }
        let own = || Some(id_of(&sql_of(call)?, driver_of(call).or(driver)));
        let text = text.filter(|_| is_outermost).or_else(own);
        call.env.tools().set_tag(statement, Tag::Statement(text.unwrap_or(TextId::UNKNOWN)));
    }
    if is_outermost {
        recorder.notes.jdbc = JdbcCall::default();
    }
}
