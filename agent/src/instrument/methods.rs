//! The table of traced methods. Ids go by name, so a method keeps its id when its class is
//! retransformed or loaded again, and the table holds nothing that could keep a class alive.

use std::sync::LazyLock;

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use tracecast_control::hook::Hook;
use tracecast_trace::{HookUse, Method, MethodId};

use super::SiteId;
use crate::failure;
pub use crate::jvm::MethodName;
use crate::record::{outbox, probe_cost};

/// A class's name as Java source has it, from the form in a class file.
pub fn dotted(name: &[u8]) -> String {
    tracecast_classfile::decode_name(name).replace('/', ".")
}

/// What a method's entry calls.
#[derive(Clone, Copy)]
pub enum Probe {
    Timed(MethodId),
    Hook(SiteId),
}

#[derive(Default)]
struct Known {
    ids: Vec<(Option<HookUse>, MethodId)>,
    /// One for each set of hooks that it has had.
    sites: Vec<SiteId>,
    probe: Option<Probe>,
}

struct Table {
    methods: FxHashMap<MethodName, Known>,
    last: MethodId,
}

static TABLE: LazyLock<Mutex<Table>> =
    LazyLock::new(|| Mutex::new(Table { methods: FxHashMap::default(), last: probe_cost::METHOD }));

impl Table {
    fn known(&mut self, name: &MethodName) -> &mut Known {
        self.methods.entry(name.clone()).or_default()
    }
}

/// The id for a method's calls that `hook` claims, or for its plain calls. `None` once ids run out.
pub fn id(name: &MethodName, hook: Option<&Hook>) -> Option<MethodId> {
    let hook =
        hook.map(|hook| HookUse { role: hook.role.name().into(), category: hook.category.clone() });
    let mut table = TABLE.lock();
    let id = MethodId(table.last.0 + 1);
    let known = table.known(name);
    if let Some((_, id)) = known.ids.iter().find(|(used, _)| *used == hook) {
        return Some(*id);
    }
    if id > MethodId::MAX {
        failure::warn_once(
            "more than 8 million methods are selected, and later ones are not traced: narrow `include`",
        );
        return None;
    }
    known.ids.push((hook.clone(), id));
    table.last = id;
    let MethodName { class, name, descriptor } = name.clone();
    outbox::record(Method { id, class, name, descriptor, hook });
    Some(id)
}

/// Before these classes change.
pub(super) fn forget_probes(classes: &FxHashSet<String>) {
    let mut table = TABLE.lock();
    let stale = table.methods.iter_mut().filter(|(name, _)| classes.contains(&name.class));
    stale.for_each(|(_, known)| known.probe = None);
}

/// The probe that the method has now.
pub fn probe(name: &MethodName) -> Option<Probe> {
    TABLE.lock().methods.get(name)?.probe
}

/// The names of those `wanted` methods that have plain probes.
pub(super) fn plainly_timed(wanted: impl Fn(MethodId) -> bool) -> Vec<(MethodId, MethodName)> {
    let named = |(name, known): (&MethodName, &Known)| match known.probe? {
        Probe::Timed(id) if wanted(id) => Some((id, name.clone())),
        _ => None,
    };
    TABLE.lock().methods.iter().filter_map(named).collect()
}

pub(super) fn last_id() -> MethodId {
    TABLE.lock().last
}

pub(super) fn sites(name: &MethodName) -> Vec<SiteId> {
    TABLE.lock().methods.get(name).map(|known| known.sites.clone()).unwrap_or_default()
}

pub(super) fn set_probe(name: &MethodName, probe: Probe) {
    let mut table = TABLE.lock();
    let known = table.known(name);
    known.probe = Some(probe);
    if let Probe::Hook(site) = probe
        && !known.sites.contains(&site)
    {
        known.sites.push(site);
    }
}
