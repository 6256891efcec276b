//! The lock that a thread waits for, and who holds it.

use std::cell::OnceCell;

use tracecast_trace::{LockOwner, Resource, TextId, ThreadId};

use super::threads::Threads;
use crate::collect::requests::locks;
use crate::jvm::monitors::ThreadBean;
use crate::jvm::{Env, Field, Object};
use crate::record::{texts, virtual_threads};

static BLOCKER: Field = Field::new(&[(c"parkBlocker", c"Ljava/lang/Object;")]);
static OWNER: Field = Field::new(&[(c"exclusiveOwnerThread", c"Ljava/lang/Thread;")]);

#[derive(Clone, Copy, Default)]
pub struct Lock {
    pub resource: Option<Resource>,
    pub owner: Option<LockOwner>,
}

/// For a parked thread. `None` if it is parked on something else than a lock.
pub fn of_parked(env: Env<'_>, thread: &Object, threads: Option<&Threads>) -> Option<Lock> {
    let lock = BLOCKER.object(env, thread).filter(|blocker| locks::is_lock(env, blocker))?;
    let owner = threads.and_then(|threads| {
        let owner = OWNER.object(env, &lock)?;
        Some(describe(env, env.thread_id(&owner)?, Some(&owner), threads))
    });
    Some(Lock { resource: locks::resource(env, &lock), owner })
}

/// The bean loads classes, so it is not fetched before some wait has been long.
#[derive(Default)]
pub struct Monitors(OnceCell<Option<ThreadBean>>);

impl Monitors {
    /// For a thread that is waiting to enter a monitor.
    pub fn of_blocked(&self, env: Env<'_>, thread: ThreadId, threads: &Threads) -> Lock {
        let bean = self.0.get_or_init(|| ThreadBean::find(env)).as_ref();
        let Some(monitor) = bean.and_then(|bean| bean.awaited_by(env, thread)) else {
            return Lock::default();
        };
        let (class, identity) = (texts::SYMBOLS.id(&monitor.class), monitor.identity.0);
        let owner = monitor.owner.map(|owner| describe(env, owner, None, threads));
        Lock { resource: Some(Resource { class, identity }), owner }
    }
}

/// Java 21 names a carrier as the owner of a monitor that its virtual thread holds.
fn describe(env: Env<'_>, id: ThreadId, object: Option<&Object>, threads: &Threads) -> LockOwner {
    let entry = threads.all.iter().find(|entry| entry.more.id == id);
    let segment = match entry {
        Some(entry) => entry.slot.and_then(|slot| slot.read()),
        None => {
            let mut mounted = threads.all.iter().filter_map(|entry| entry.slot?.read());
            mounted
                .find(|it| it.thread == id)
                .or_else(|| Some(virtual_threads::parked(id)?.segment))
        }
    };
    let known = entry.and_then(|entry| entry.object(env));
    let name = object.or(known.as_deref()).and_then(|it| env.tools().thread_name(env, it));
    LockOwner {
        thread: segment.map_or(id, |segment| segment.thread),
        name: name.filter(|it| !it.is_empty()).map_or(TextId::UNKNOWN, |it| texts::SYMBOLS.id(&it)),
        request: segment.map(|segment| segment.request),
    }
}
