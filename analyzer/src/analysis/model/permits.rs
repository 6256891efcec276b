//! Which pools and locks the model holds.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use tracecast_simulator::Pool;
use tracecast_trace::{HoldKind, Level, RequestId, Resource};

use super::APP;
use super::recorded_request::{RecordedRequest, Work};
use crate::analysis::summary::TransactionSummary;
use crate::analysis::thread_pools::{Kind, ThreadPool};
use crate::collect::calls::sites;
use crate::collect::{Request, Usage};
use crate::format::printable;
use crate::input::names::{MethodRef, Symbol};
use crate::walk::Cause;
use crate::{Time, Traces};

const MOST_SEEN: usize = 1 << 14;
const MOST_POOLS: usize = 16;
const MOST_LOCKS: usize = 16;
/// A lock that is held for less than this share of a request's CPU time limits no machine.
const NEGLIGIBLE_HOLDS: f64 = 0.002;
/// The size of a pool that does not tell its own.
const ENDLESS: u32 = 10_000;

pub struct PermitUsage<'a> {
    traces: &'a Traces,
    rows: FxHashMap<(usize, Resource), Row>,
    /// Requests with calls, and those of them that noted every hold.
    detailed: u64,
    sampled: u64,
    waited: Time,
}

struct Row {
    usage: Usage,
    site: MethodRef,
    /// Where a sample found a request waiting for it.
    sampled_site: Option<MethodRef>,
    /// `None` once a second request has used it.
    only_user: Option<RequestId>,
    /// A driver's lock is mostly that of one connection, which has one user at a time.
    in_driver: bool,
    is_exclusive: bool,
}

#[derive(Default)]
pub struct Permits {
    list: Vec<Permit>,
    places: FxHashMap<(usize, Resource), usize>,
    /// What a mean request waited for the locks that are not among these.
    pub other_waits: Time,
    /// The one that each request holds from start to end.
    throughout: Option<usize>,
    /// Whether requests begin in one of them.
    has_server_threads: bool,
}

struct Permit {
    class: String,
    site: String,
    /// `None` for a lock.
    size: Option<Option<u32>>,
    threads: Option<Kind>,
}

impl<'a> PermitUsage<'a> {
    pub fn new(traces: &'a Traces) -> Self {
        Self { traces, rows: FxHashMap::default(), detailed: 0, sampled: 0, waited: Time::ZERO }
    }

    pub fn add(&mut self, request: &Request<'_>) {
        if request.weight() == 0 {
            return;
        }
        self.detailed += 1;
        self.sampled += u64::from(request.segments.iter().any(|it| it.header.detail.all_holds));
        let names = &self.traces.names;
        let sites = LazyCell::new(|| sites(names, request.calls));
        for segment in request.segments {
            for (&resource, (node, usage)) in &segment.contention.usage {
                self.waited += usage.waited;
                let key = (request.trace_index, resource);
                if self.rows.len() >= MOST_SEEN && !usage.is_pool && !self.rows.contains_key(&key) {
                    continue;
                }
                let call = segment.call(*node).index();
                let role = names.methods[request.calls[call].frame.method].role;
                let row = self.rows.entry(key).or_insert_with(|| Row {
                    usage: Usage::default(),
                    site: sites[call],
                    sampled_site: None,
                    only_user: Some(request.id),
                    in_driver: role.is_some_and(|role| role.is_jdbc()),
                    is_exclusive: false,
                });
                row.usage.add(usage);
                row.sampled_site =
                    row.sampled_site.or_else(|| request.sampled_site(names, resource));
                row.site = row.site.min(sites[call]);
                row.only_user = row.only_user.filter(|&user| user == request.id);
            }
            for hold in segment.contention.holds.iter().filter(|it| it.kind == HoldKind::Exclusive)
            {
                let row = self.rows.get_mut(&(request.trace_index, hold.resource));
                row.into_iter().for_each(|row| row.is_exclusive = true);
            }
        }
    }

    /// A lock counts if requests waited for it. One that nobody waited for yet counts if it is the
    /// only one of its kind: the others belong to a session or a connection, say, and are more under
    /// more load.
    pub fn finish(self, all: &TransactionSummary) -> Permits {
        let Traces { names, files, .. } = self.traces;
        let class = |&(trace, it): &(usize, Resource)| -> Symbol { files[trace].symbol(it.class) };
        let mut alike = FxHashMap::<_, u32>::default();
        for (key, row) in &self.rows {
            *alike.entry((key.0, class(key), row.site)).or_default() += 1;
        }
        let negligible = all.mean_cpu_ns.unwrap_or_default() * NEGLIGIBLE_HOLDS;
        let matters = |key: &(usize, Resource), row: &Row| {
            let is_sole = alike[&(key.0, class(key), row.site)] == 1 && !row.in_driver;
            let is_held = row.usage.held > negligible * self.sampled as f64;
            match row.usage.is_pool {
                true if names.is_semaphore(&files[key.0], key.1) && row.only_user.is_some() => {
                    false
                }
                true => row.usage.holds > 0 && !files[key.0].pool_wrappers.contains(&key.1),
                false if !row.is_exclusive || row.only_user.is_some() => false,
                false => row.usage.waits > 0 || (is_sole && is_held),
            }
        };
        let mut rows: Vec<_> = self.rows.iter().filter(|(key, row)| matters(key, row)).collect();
        let weight = |row: &Row| row.usage.held + row.usage.waited;
        rows.sort_by(|a, b| weight(a.1).descending(weight(b.1)).then(a.0.cmp(b.0)));

        // Identities differ from JVM to JVM, so the nth of a class and site is the same in each.
        let (mut permits, mut waited) = (Permits::default(), self.waited);
        let (mut ranks, mut known) = (FxHashMap::<_, u32>::default(), FxHashMap::default());
        for (key, row) in rows {
            let rank = ranks.entry((key.0, class(key), row.site)).or_default();
            *rank += 1;
            let (identity, is_pool) = ((class(key), row.site, *rank), row.usage.is_pool);
            let count = permits.list.iter().filter(|it| it.size.is_some() == is_pool).count();
            if !known.contains_key(&identity) && count < [MOST_LOCKS, MOST_POOLS][is_pool as usize]
            {
                known.insert(identity, permits.list.len());
                let site = if files[key.0].level >= Level::Calls {
                    Some(row.site)
                } else {
                    row.sampled_site
                };
                permits.list.push(Permit {
                    class: names.class(&files[key.0], key.1.class),
                    site: site
                        .map_or("an unknown method", |it| &names.methods[it].full_name)
                        .to_owned(),
                    size: is_pool.then(|| files[key.0].pool_sizes.get(&key.1).copied().flatten()),
                    threads: None,
                });
            }
            if let Some(&place) = known.get(&identity) {
                permits.places.insert(*key, place);
                waited = waited.less(row.usage.waited);
            }
        }
        Permits { other_waits: waited.per(self.detailed).unwrap_or_default(), ..permits }
    }
}

impl Permits {
    pub fn place(&self, trace: usize, resource: Resource) -> Option<usize> {
        self.places.get(&(trace, resource)).copied()
    }

    /// Adds a pool of which only the size is known, and returns its place.
    pub fn assume_pool(&mut self, class: String, size: u32, server: &str) -> usize {
        let site = format!("what is assumed to be each wait for {server}");
        self.list.push(Permit { class, site, size: Some(Some(size)), threads: None });
        self.list.len() - 1
    }

    /// Adds one pool of threads, which each of `alike` is in its own JVM.
    pub fn add_threads(&mut self, alike: &[&ThreadPool], is_held_throughout: bool) {
        let Some(ThreadPool { pool, kind, thread, size, reserved, .. }) = alike.first() else {
            return;
        };
        self.has_server_threads |=
            *kind != Kind::Executor && alike.iter().any(|pool| pool.in_entries > Time::ZERO);
        if is_held_throughout {
            self.throughout = Some(self.list.len());
        } else {
            self.places.extend(alike.iter().map(|pool| (pool.key, self.list.len())));
        }
        self.list.push(Permit {
            class: pool.rsplit_once('@').map_or(&**pool, |it| it.0).to_owned(),
            site: format!(
                "threads like {}",
                printable(thread.as_deref().unwrap_or("the server's"))
            ),
            size: Some(Some(size.saturating_sub(*reserved))),
            threads: Some(*kind),
        });
    }

    pub fn held_throughout(&self) -> Option<usize> {
        self.throughout
    }

    pub fn has_server_threads(&self) -> bool {
        self.has_server_threads
    }

    /// Adds a lock that only stack samples showed, and returns its place.
    pub fn assume_lock(&mut self, class: String, site: String) -> usize {
        self.list.push(Permit { class, site, size: None, threads: None });
        self.list.len() - 1
    }

    pub fn is_lock(&self, permit: usize) -> bool {
        self.list[permit].size.is_none()
    }

    /// One for each permit. A pool is named for the server that its holders wait for.
    pub fn pools(&self, recorded: &[Vec<RecordedRequest<'_>>]) -> Vec<Pool> {
        let mut waits = BTreeMap::<(usize, Cause), u64>::new();
        for step in recorded.iter().flatten().flat_map(|request| &request.steps) {
            let innermost = step.held.iter().rfind(|hold| !self.is_lock(hold.permit));
            if let (Work::Wait(cause), Some(hold)) = (step.work, innermost) {
                *waits.entry((hold.permit, cause)).or_default() += 1;
            }
        }
        let mut taken = BTreeSet::new();
        let pool = |(index, Permit { class, site, size, threads }): (usize, &Permit)| {
            let trips = |cause| waits.get(&(index, cause));
            let word = match size {
                _ if *threads == Some(Kind::Server) => "threads",
                _ if *threads == Some(Kind::EventLoop) => "event-loop",
                _ if *threads == Some(Kind::Executor) => "executor",
                Some(_) if class.ends_with(".Semaphore") => "semaphore",
                Some(_)
                    if trips(Cause::Remote)
                        > trips(Cause::Database).max(trips(Cause::Replication)) =>
                {
                    "remote-connections"
                }
                Some(_) if trips(Cause::Replication) > trips(Cause::Database) => {
                    "replication-connections"
                }
                Some(_) => "connections",
                None => class.trim_end_matches(".class").rsplit('.').next().unwrap_or(class),
            };
            let word = Some(printable(word).trim().to_owned()).filter(|word| !word.is_empty());
            let word = word.unwrap_or_else(|| "lock".to_owned());
            let mut names = [word.clone()].into_iter().chain((2..).map(|n| format!("{word}-{n}")));
            let name = names.find(|name| taken.insert(name.clone())).unwrap_or_default();
            let (mut pool, note) = match size {
                Some(Some(size)) => (Pool::new(name, (*size).clamp(1, ENDLESS)), "measured"),
                Some(None) => {
                    (Pool::new(name, ENDLESS), "assumed never to run out: it does not say")
                }
                None => (Pool::lock(name), ""),
            };
            pool.notes.insert("size".to_owned(), note.to_owned());
            pool.notes.insert("node".to_owned(), "each JVM has its own".to_owned());
            let comment = format!("Measured: a {class}, used in {site}.");
            let site = site.contains("::").then(|| printable(site).to_string());
            Pool { node: Some(APP.to_owned()), site, comment, ..pool }
        };
        self.list.iter().enumerate().map(pool).collect()
    }
}
