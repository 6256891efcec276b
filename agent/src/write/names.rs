//! The records that give ids their meaning. Ids outlast any one file, so each new file gets them all.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use tracecast_trace::{
    Method, MethodId, NOT_FOUND, Pool, PoolWrapper, Record, RequestName, Resource, Text, TextId,
    ThreadPool,
};

use super::paths::Paths;

/// An application that makes pools without end keeps only some of them known.
const MOST_POOLS: usize = 256;
const SPARE_THREADS: usize = 4096;

#[derive(Default)]
pub(super) struct Names {
    methods: BTreeMap<MethodId, Method>,
    texts: FxHashMap<TextId, String>,
    pools: BTreeMap<Resource, Record>,
    destinations: Vec<Record>,
    thread_pools: BTreeMap<Resource, ThreadPool>,
}

impl Names {
    pub fn remember(&mut self, record: &Record) {
        match record {
            Record::Method(method) => drop(self.methods.insert(method.id, method.clone())),
            Record::Text(Text { id, text }) => drop(self.texts.insert(*id, text.clone())),
            Record::Pool(Pool { resource, .. }) | Record::PoolWrapper(PoolWrapper { resource }) => {
                if self.pools.len() == MOST_POOLS {
                    self.pools.pop_first();
                }
                self.pools.insert(*resource, record.clone());
            }
            Record::Destination(_) => self.destinations.push(record.clone()),
            Record::ThreadPool(pool) => self.remember_threads(pool),
            _ => {}
        }
    }

    /// Threads come and go, and a pool's oldest may outlast many. So far more than its size are kept.
    fn remember_threads(&mut self, pool: &ThreadPool) {
        let known = self.thread_pools.remove(&pool.resource);
        let mut threads = known.map(|known| known.threads).unwrap_or_default();
        threads.retain(|thread| !pool.threads.contains(thread));
        threads.extend(&pool.threads);
        threads.drain(..threads.len().saturating_sub(pool.size as usize + SPARE_THREADS));
        if self.thread_pools.len() == MOST_POOLS {
            let least = self.thread_pools.values().min_by_key(|it| it.threads.len());
            least
                .map(|it| it.resource)
                .into_iter()
                .for_each(|it| _ = self.thread_pools.remove(&it));
        }
        self.thread_pools.insert(pool.resource, ThreadPool { threads, ..pool.clone() });
    }

    pub fn records(&self) -> impl Iterator<Item = Record> {
        let texts = self.texts.iter().map(|(&id, text)| Text { id, text: text.clone() }.into());
        self.methods
            .values()
            .cloned()
            .map(Record::from)
            .chain(texts)
            .chain(self.pools.values().cloned())
            .chain(self.destinations.iter().cloned())
            .chain(self.thread_pools.values().cloned().map(Record::from))
    }

    pub fn of_request(&self, name: &RequestName, paths: &Paths) -> String {
        let text = |id: &TextId| {
            self.texts
                .get(id)
                .map(String::as_str)
                .or_else(|| paths.text(*id))
                .unwrap_or("(unnamed)")
        };
        match name {
            RequestName::Method(id) => self.methods.get(id).map_or_else(
                || text(&TextId::UNKNOWN).into(),
                |it| format!("{}::{}", it.class, it.name),
            ),
            RequestName::Text(id) => text(id).into(),
            RequestName::Http { path, .. } if text(path) == NOT_FOUND => NOT_FOUND.into(),
            RequestName::Http { verb, path, route, parameters } => {
                let query: Vec<_> = parameters
                    .iter()
                    .filter(|(name, _)| text(name) != RequestName::SCHEME)
                    .map(|(name, value)| format!("{}={}", text(name), text(value)))
                    .collect();
                let mark = if query.is_empty() { "" } else { "?" };
                format!(
                    "{} {}{mark}{}",
                    text(verb),
                    text(route.as_ref().unwrap_or(path)),
                    query.join("&")
                )
            }
        }
    }
}
