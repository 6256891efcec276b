//! Tells the trace which pool each platform thread works in, and how many threads that pool may
//! have. It changes no class, so it works at every level.

mod kinds;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;
use tracecast_trace::{Resource, ThreadPool};

use self::kinds::Kind;
use super::{Collector, Context, Started};
use crate::instrument::classes;
use crate::jvm::{Env, Object, Weak};
use crate::record::{outbox, thread};

/// The pools that are watched for a change of size. An application may make one for each request.
const MOST_WATCHED: usize = 128;

static IS_ON: AtomicBool = AtomicBool::new(false);
/// Those that new threads have met since the last tick.
static MET: Mutex<Vec<Watched>> = Mutex::new(Vec::new());

struct Watched {
    object: Weak,
    kind: &'static Kind,
    /// As the trace was last told, without the threads.
    told: ThreadPool,
}

struct ThreadPools(Vec<Watched>);

pub fn start(env: Env<'_>, context: &Context<'_>) -> Started {
    if !context.settings.task.follows_requests() {
        return Ok(None);
    }
    IS_ON.store(true, Relaxed);
    env.for_each_thread(|thread| thread_started(env, thread));
    Ok(Some(Box::new(ThreadPools(Vec::new()))))
}

pub fn thread_started(env: Env<'_>, thread: &Object) {
    if IS_ON.load(Relaxed) {
        thread::as_agent(|| {
            env.with_local_frame(|| {
                kinds::pool_of(env, thread, &mut |pool, kind| _ = join(env, thread, pool, kind));
            });
        });
    }
}

fn join(env: Env<'_>, thread: &Object, pool: &Object, kind: &'static Kind) -> Option<()> {
    let told = describe(env, pool, kind)?;
    outbox::record_if_room(ThreadPool { threads: vec![env.thread_id(thread)?], ..told.clone() });
    let watched = Watched { object: Weak::new(env, pool)?, kind, told };
    let unwanted = add(&mut MET.lock(), watched);
    drop(unwanted);
    Some(())
}

/// Gives it back if it is known, or if there is no room.
fn add(all: &mut Vec<Watched>, new: Watched) -> Option<Watched> {
    if all.len() == MOST_WATCHED || all.iter().any(|it| it.told.resource == new.told.resource) {
        return Some(new);
    }
    all.push(new);
    None
}

/// `None` for a pool that starts threads without end.
fn describe(env: Env<'_>, pool: &Object, kind: &Kind) -> Option<ThreadPool> {
    let (size, reserved) = kind.size(env, pool)?;
    let (class, identity) = (classes::facts_of_object(env, pool)?, env.tools().identity(pool)?);
    let resource = Resource { class: class.text(), identity: identity.0 };
    Some(ThreadPool { resource, kind: kind.kind, size, reserved, threads: Vec::new() })
}

impl Collector for ThreadPools {
    fn tick(&mut self, env: Env<'_>) {
        self.0.retain(|it| !it.object.is_cleared(env));
        let met = std::mem::take(&mut *MET.lock());
        met.into_iter().for_each(|new| drop(add(&mut self.0, new)));
        for Watched { object, kind, told } in &mut self.0 {
            let now = object.upgrade(env).and_then(|pool| describe(env, &pool, kind));
            // Jetty gives its acceptors' threads back as it stops.
            let is_news = |it: &ThreadPool| it.size != told.size || it.reserved > told.reserved;
            if let Some(now) = now.filter(is_news) {
                outbox::record_if_room(now.clone());
                *told = now;
            }
        }
    }

    fn stop(&mut self, env: Env<'_>) {
        IS_ON.store(false, Relaxed);
        self.tick(env);
    }
}
