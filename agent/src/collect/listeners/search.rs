//! Looks for servers and gives them listeners, and reads pools' sizes and Spring's routes.

use std::ffi::CStr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tracecast_trace::{Listener, Pool, Resource};

use super::FOUND_ANY;
use super::containers::{CONTAINERS, Container};
use super::links::{self, TO_POOLS, TO_ROUTES, TO_SERVERS};
use crate::failure;
use crate::instrument::classes::{Facts, facts_of_object};
use crate::jvm::{Env, Getter, Local, Object, Weak};
use crate::record::{outbox, state};
use crate::write::paths;

const MOST_LEADS: usize = 512;
const LONGEST_ROUTE: usize = 300;
/// Beans are many, and a pool is seldom made or resized once its application runs.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(32);

/// These two are apart from the search, since the application's threads add to them.
static LEADS: Mutex<Vec<Weak>> = Mutex::new(Vec::new());
/// Spring's contexts, each with the path at which its routes begin. A listener tells of each once.
static APPLICATIONS: Mutex<Vec<(Weak, String)>> = Mutex::new(Vec::new());
static HAS_NEW_APPLICATION: AtomicBool = AtomicBool::new(false);

/// Keeps an object from which to search, and says whether it is a new one.
pub fn note(env: Env<'_>, lead: &Object) -> bool {
    let mut leads = LEADS.lock();
    let is_new = leads.len() < MOST_LEADS && !leads.iter().any(|known| known.is(env, lead));
    leads.extend(is_new.then(|| Weak::new(env, lead)).flatten());
    is_new
}

pub fn found_application(env: Env<'_>, context: &Object, prefix: &Object) {
    APPLICATIONS.lock().extend(Weak::new(env, context).zip(env.text(prefix, LONGEST_ROUTE)));
    HAS_NEW_APPLICATION.store(true, Relaxed);
}

struct Server {
    object: Weak,
    container: &'static Container,
    /// Its listener does not fit it.
    has_failed: bool,
    is_new: bool,
}

pub struct Search {
    wants_query: bool,
    servers: Vec<Server>,
    announced: Vec<&'static str>,
    pools: Vec<Pool>,
    pools_due: Instant,
    pause: Duration,
}

impl Search {
    pub fn new(wants_query: bool) -> Self {
        LEADS.lock().clear();
        HAS_NEW_APPLICATION.store(true, Relaxed);
        let (servers, announced, pools) = Default::default();
        Self {
            wants_query,
            servers,
            announced,
            pools,
            pools_due: Instant::now(),
            pause: FIRST_PAUSE,
        }
    }

    pub fn run(&mut self, env: Env<'_>) {
        self.add_listeners(env);
        if read_new_routes(env) || Instant::now() >= self.pools_due {
            self.read_pools(env);
            self.pools_due = Instant::now() + self.pause;
            self.pause = LONGEST_PAUSE.min(self.pause * 2);
        }
    }

    pub fn finish(mut self, env: Env<'_>) {
        read_new_routes(env);
        self.read_pools(env);
        self.remove_listeners(env);
    }

    pub fn has_listeners(&self) -> bool {
        self.servers.iter().any(|server| !server.has_failed)
    }

    pub fn remove_listeners(self, env: Env<'_>) {
        for server in self.servers.iter().filter(|_| !state::jvm_is_dying()) {
            server.call(env, c"detach", self.wants_query, true);
        }
    }

    /// A listener that is there already stays, and a server's new contexts get it too.
    pub fn add_listeners(&mut self, env: Env<'_>) {
        self.servers.retain(|server| !server.object.is_cleared(env));
        for_each_lead(env, |lead| {
            links::walk(env, lead, TO_SERVERS, &mut |object, class| self.meet(env, object, class));
        });
        for server in self.servers.iter_mut().filter(|server| !server.has_failed) {
            let name = server.container.name;
            let is_new = std::mem::take(&mut server.is_new);
            server.has_failed = !server.call(env, c"attach", self.wants_query, is_new);
            // Between sessions there is no trace to tell.
            if state::level().is_none() {
                continue;
            }
            if server.has_failed {
                failure::warn(format_args!(
                    "this version of {name} takes no listener, so its requests are not counted at \
                     level stacks: record with `--level hooks`"
                ));
            } else if !self.announced.contains(&name) {
                self.announced.push(name);
                FOUND_ANY.store(true, Relaxed);
                outbox::record(Listener { container: name.into() });
            }
        }
    }

    fn meet(&mut self, env: Env<'_>, object: &Object, class: &Facts) {
        if let Some(container) =
            CONTAINERS.iter().find(|it| it.server.iter().all(|name| links::is_a(class, name)))
            && !self.servers.iter().any(|known| known.object.is(env, object))
            && let Some(object) = Weak::new(env, object)
        {
            self.servers.push(Server { object, container, has_failed: false, is_new: true });
        }
    }

    fn read_pools(&mut self, env: Env<'_>) {
        let Self { servers, pools, .. } = self;
        let mut search = |from: &Object| {
            links::walk(env, from, TO_POOLS, &mut |object, class| {
                if let Some(pool) = pool(env, object, class).filter(|pool| !pools.contains(pool)) {
                    pools.retain(|known| known.resource != pool.resource);
                    pools.push(pool.clone());
                    outbox::record_if_room(pool);
                }
            });
        };
        for_each_lead(env, &mut search);
        servers.iter().filter_map(|it| it.object.upgrade(env)).for_each(|server| search(&server));
        for_each_application(env, |context, _| search(context));
    }
}

impl Server {
    /// Calls the listener's `attach` or `detach`. False if it does not fit this server.
    fn call(&self, env: Env<'_>, method: &CStr, wants_query: bool, is_change: bool) -> bool {
        let Some(server) = self.object.upgrade(env) else { return true };
        let Some([requests, listener]) = self.container.classes(env, &server) else {
            return false;
        };
        env.set_flags(&requests, c"configure", [wants_query, failure::injected("listener")]);
        let mut fits = true;
        links::follow(env, &server, self.container.targets, &mut |target| {
            fits &= env.apply_to_field(&listener, method, target, self.container.field).is_some();
        });
        for &(path, field) in self.container.connections.iter().filter(|_| is_change) {
            links::follow(env, &server, path, &mut |connection| {
                fits &=
                    env.apply_to_field(&listener, c"refresh", connection, Some(field)).is_some();
            });
        }
        fits
    }
}

/// No lock is held meanwhile, so that a thread's start never waits for a search.
fn for_each_lead(env: Env<'_>, mut visit: impl FnMut(&Object)) {
    env.with_local_frame(|| {
        let leads: Vec<Local<'_>> = {
            let mut leads = LEADS.lock();
            leads.retain(|lead| !lead.is_cleared(env));
            env.reserve_locals(leads.len() as i32 + 32);
            leads.iter().filter_map(|lead| lead.upgrade(env)).collect()
        };
        leads.iter().for_each(|lead| visit(lead));
    });
}

fn for_each_application(env: Env<'_>, mut visit: impl FnMut(&Object, &str)) {
    env.with_local_frame(|| {
        let applications: Vec<(Local<'_>, String)> = {
            let mut all = APPLICATIONS.lock();
            all.retain(|(context, _)| !context.is_cleared(env));
            env.reserve_locals(all.len() as i32 + 32);
            all.iter().filter_map(|(it, prefix)| Some((it.upgrade(env)?, prefix.clone()))).collect()
        };
        applications.iter().for_each(|(context, prefix)| visit(context, prefix));
    });
}

/// Says whether there were any applications to read.
fn read_new_routes(env: Env<'_>) -> bool {
    let has_new = HAS_NEW_APPLICATION.swap(false, Relaxed);
    if has_new {
        for_each_application(env, |context, prefix| {
            links::walk(env, context, TO_ROUTES, &mut |object, _| {
                let pattern = env.text(object, LONGEST_ROUTE).filter(|it| it.starts_with('/'));
                pattern.into_iter().for_each(|it| paths::declare(paths::join([prefix, &it])));
            });
        });
    }
    has_new
}

fn pool(env: Env<'_>, object: &Object, class: &Facts) -> Option<Pool> {
    static SIZE: Getter = Getter::new(&[
        (c"getMaximumPoolSize", c"()I"),
        (c"getMaxActive", c"()I"),
        (c"getMaxTotal", c"()I"),
    ]);
    let makes_connections = || {
        let factory = facts_of_object(env, &*env.field(object, "factory")?)?;
        links::is_a(factory, ".PoolableConnectionFactory").then_some(())
    };
    let size = if links::is_a(class, ".hikari.pool.HikariPool") {
        SIZE.int(env, &*env.field(object, "config")?)
    } else if links::is_a(class, ".jdbc.pool.ConnectionPool") {
        SIZE.int(env, &*env.field(object, "poolProperties")?)
    } else if links::is_a(class, "redis.clients.jedis.util.Pool") {
        SIZE.int(env, object)
    } else if links::is_a(class, ".impl.GenericObjectPool") {
        makes_connections().map(|()| SIZE.int(env, object))?
    } else {
        return None;
    };
    Some(Pool {
        resource: Resource { class: class.text(), identity: env.tools().identity(object)?.0 },
        size: size.and_then(|size| u32::try_from(size).ok()).filter(|&size| size > 0),
    })
}
