//! A method that has a hook's probes, and the check of which hook a call of it belongs to.

use std::sync::OnceLock;

use tracecast_control::hook::Hook;
use tracecast_trace::MethodId;

use super::classes;
use super::hook_index::Candidate;
use super::methods::{self, MethodName, Probe};
use crate::jvm::{ClassCache, Env, Object};
use crate::record::{Marked, gate};

/// Stands for a hooked method in its probes.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct SiteId(pub(super) u32);

/// Never freed: a frame may outlive everything else that knew its method.
static SITES: boxcar::Vec<Site> = boxcar::Vec::new();

pub struct Site {
    pub name: MethodName,
    pub is_static: bool,
    plain: Option<MethodId>,
    /// Whether a call of it can give its request a name.
    pub may_name: bool,
    is_phase: bool,
    rows: Vec<(Candidate, OnceLock<Option<MethodId>>)>,
    /// The row that holds for every receiver, once that is known.
    certain: OnceLock<u8>,
    by_receiver: ClassCache<Option<u8>>,
}

impl From<Marked> for SiteId {
    fn from(marked: Marked) -> Self {
        Self(marked.method().0)
    }
}

impl From<SiteId> for Marked {
    fn from(site: SiteId) -> Self {
        Self::new(site.0, false, false)
    }
}

impl SiteId {
    pub fn site(self) -> Option<&'static Site> {
        SITES.get(self.0 as usize)
    }

    /// The site of this method: the same as before, if its class is loaded again with the same hooks.
    pub(super) fn of(
        name: &MethodName,
        is_static: bool,
        plain: Option<MethodId>,
        may_name: bool,
        is_phase: bool,
        candidates: &[Candidate],
    ) -> Self {
        let candidates = &candidates[..candidates.len().min(u8::MAX.into())];
        let is_same = |site: &Site| {
            let rows = site.rows.iter().map(|(it, _)| std::ptr::from_ref(it.row));
            (site.plain, site.may_name, site.is_phase) == (plain, may_name, is_phase)
                && rows.eq(candidates.iter().map(|candidate| std::ptr::from_ref(candidate.row)))
        };
        if let Some(id) = methods::sites(name).into_iter().find(|id| id.site().is_some_and(is_same))
        {
            methods::set_probe(name, Probe::Hook(id));
            return id;
        }
        let certain = candidates.iter().position(|candidate| candidate.is_certain);
        let id = Self(SITES.push(Site {
            name: name.clone(),
            is_static,
            plain,
            may_name,
            is_phase,
            rows: candidates.iter().map(|&candidate| (candidate, OnceLock::new())).collect(),
            certain: certain.map_or_else(OnceLock::new, |index| OnceLock::from(index as u8)),
            by_receiver: ClassCache::new(),
        }) as u32);
        methods::set_probe(name, Probe::Hook(id));
        id
    }
}

impl Site {
    /// The id of calls that no hook claims, if the session traces the method for its own sake.
    pub fn plain(&self) -> Option<MethodId> {
        self.plain.filter(|_| gate::records_methods())
    }

    /// The same, for whichever session wakes its probes.
    pub(super) fn own_id(&self) -> Option<MethodId> {
        self.plain
    }

    /// Whether the counters are read around its calls. It may then have no hook at all.
    pub fn is_phase(&self) -> bool {
        self.is_phase && gate::records_methods()
    }

    /// The arguments that the probes pass. Rows that share a method read the same ones.
    pub fn arguments(&self) -> [Option<u8>; 2] {
        let mut wanted = self.rows.iter().map(|(it, _)| it.row.hook.arguments);
        wanted.find(|arguments| arguments[0].is_some()).unwrap_or_default()
    }

    pub fn hook(&self, claim: u8) -> Option<&'static Hook> {
        self.rows.get(usize::from(claim)).map(|(it, _)| &it.row.hook)
    }

    pub fn method(&self, claim: u8) -> Option<MethodId> {
        let (it, id) = self.rows.get(usize::from(claim))?;
        *id.get_or_init(|| methods::id(&self.name, Some(&it.row.hook)))
    }

    pub fn may_start_requests(&self) -> bool {
        self.rows.iter().any(|(it, _)| it.row.is_active() && it.row.hook.role.starts_requests())
    }

    /// Whether [`Self::claim`] needs no look at the receiver.
    pub fn is_settled(&self) -> bool {
        self.certain.get().is_some() || self.rows.is_empty()
    }

    /// Which of the session's hooks a call on `receiver` belongs to.
    pub fn claim(&self, env: Env<'_>, receiver: Option<&Object>) -> Option<u8> {
        let first = self.first_fit(env, receiver)?;
        if self.rows.get(usize::from(first))?.0.row.is_active() {
            return Some(first);
        }
        let class = || classes::facts_of_object(env, receiver?);
        let fits = |(Candidate { row, is_certain }, _): &(Candidate, _)| {
            row.is_active()
                && (*is_certain || class().is_some_and(|it| it.is_a(&|name| row.has_type(name))))
        };
        self.rows.iter().position(fits).map(|index| index as u8)
    }

    /// Among all its hooks, whether the session uses them or not.
    fn first_fit(&self, env: Env<'_>, receiver: Option<&Object>) -> Option<u8> {
        if self.is_settled() {
            return self.certain.get().copied();
        }
        let first_fit = |class: &classes::Facts| {
            let fits = |(it, _): &(Candidate, _)| class.is_a(&|name| it.row.has_type(name));
            self.rows.iter().position(fits).map(|index| index as u8)
        };
        self.by_receiver.get(env, receiver?, |class| {
            let facts = classes::facts(env, class)?;
            // If the class that declares the method fits, so does every receiver.
            let declaring = std::iter::successors(Some(facts), |class| class.superclass)
                .find(|class| class.name == self.name.class);
            match declaring.and_then(first_fit) {
                Some(claim) => Some(*self.certain.get_or_init(|| claim)),
                None => first_fit(facts),
            }
        })?
    }
}
