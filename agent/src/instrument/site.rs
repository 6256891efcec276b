//! A method that has a hook's probes, and the check of which hook a call of it belongs to.

use std::sync::OnceLock;

use tracecast_control::hook::{Hook, Reading, Role};
use tracecast_trace::MethodId;

use super::hook_index::Candidate;
use super::methods::{self, MethodName, Probe};
use super::{Lookups, classes};
use crate::failure;
use crate::jvm::{ClassCache, Env, Object};
use crate::record::{Marked, gate};

/// Stands for a hooked method in its probes.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct SiteId(pub(super) u32);

/// Never freed: a frame may outlive everything else that knew its method.
static SITES: boxcar::Vec<Site> = boxcar::Vec::new();

const MOST_OF_A_KIND: usize = u64::BITS as usize;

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
    arguments: [Option<u8>; 2],
    /// How many of the rows, which are the last, have chains.
    with_chains: usize,
    /// A bit for each of those that a receiver is of the type of.
    chains_by_receiver: ClassCache<u64>,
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
        let has_chains = |candidate: &&Candidate| candidate.row.hook.reading.is_some();
        let others = candidates.iter().filter(|it| !has_chains(it)).take(MOST_OF_A_KIND);
        let with_chains = candidates.iter().filter(has_chains).take(MOST_OF_A_KIND);
        let candidates: Vec<Candidate> = others.chain(with_chains).copied().collect();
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
        let certain = candidates.iter().position(|it| it.is_certain && !has_chains(&it));
        let id = Self(SITES.push(Site {
            name: name.clone(),
            is_static,
            plain,
            may_name,
            is_phase,
            rows: candidates.iter().map(|&candidate| (candidate, OnceLock::new())).collect(),
            certain: certain.map_or_else(OnceLock::new, |index| OnceLock::from(index as u8)),
            by_receiver: ClassCache::new(),
            arguments: arguments(name, &candidates),
            with_chains: candidates.iter().filter(has_chains).count(),
            chains_by_receiver: ClassCache::new(),
        }) as u32);
        methods::set_probe(name, Probe::Hook(id));
        id
    }
}

/// A row with no chains finds its arguments by their order, and so comes first.
fn arguments(name: &MethodName, candidates: &[Candidate]) -> [Option<u8>; 2] {
    let mut hooks = candidates.iter().map(|it| &it.row.hook).filter(|it| it.arguments[0].is_some());
    let mut passed = hooks.next().map(|hook| hook.arguments).unwrap_or_default();
    for wanted in hooks.filter(|it| it.reading.is_some()).flat_map(|it| it.arguments).flatten() {
        if passed[0] != Some(wanted) && *passed[1].get_or_insert(wanted) != wanted {
            failure::warn(format_args!(
                "the rows for {}::{} read more than 2 of its arguments, so some find no value",
                name.class, name.name
            ));
        }
    }
    if candidates.iter().any(|it| it.row.hook.role == Role::Entry) && passed[1].is_none() {
        passed[1] = continuation(&name.descriptor);
    }
    passed
}

/// The position of the argument that Kotlin adds to a function that may suspend.
fn continuation(descriptor: &str) -> Option<u8> {
    let others = descriptor.strip_suffix("Lkotlin/coroutines/Continuation;)Ljava/lang/Object;")?;
    let (mut rest, mut count) = (others.strip_prefix('(')?, 0_u8);
    while !rest.is_empty() {
        let element = rest.trim_start_matches('[');
        rest =
            if element.starts_with('L') { element.split_once(';')?.1 } else { element.get(1..)? };
        count = count.checked_add(1)?;
    }
    Some(count)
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
        self.arguments
    }

    pub fn continuation(&self) -> Option<u8> {
        continuation(&self.name.descriptor)
    }

    pub fn has_chains(&self) -> bool {
        self.with_chains != 0
    }

    fn rows_without_chains(&self) -> &[(Candidate, OnceLock<Option<MethodId>>)] {
        &self.rows[..self.rows.len() - self.with_chains]
    }

    /// The session's rows with chains that fit a call on `receiver`, each with its claim.
    pub fn rows_with_chains(
        &'static self,
        env: Env<'_>,
        receiver: Option<&Object>,
    ) -> impl Iterator<Item = (u8, &'static Reading, &'static Lookups)> + use<> {
        let first = self.rows.len() - self.with_chains;
        let rows = self.rows[first..].iter().map(|(candidate, _)| candidate).enumerate();
        let of_class = |class: &Object| {
            let class = classes::facts(env, class);
            let fits =
                |it: &Candidate| class.is_some_and(|c| c.is_a(&|name| it.row.has_type(name)));
            rows.clone().map(|(bit, it)| u64::from(fits(it)) << bit).sum()
        };
        let receiver = receiver.filter(|_| rows.clone().any(|(_, it)| !it.is_certain));
        let fitting = receiver.and_then(|it| self.chains_by_receiver.get(env, it, of_class));
        rows.filter(move |(bit, it)| it.is_certain || fitting.unwrap_or(0) >> bit & 1 != 0)
            .filter(|(_, it)| it.row.is_active())
            .filter_map(move |(at, it)| {
                Some(((first + at) as u8, it.row.hook.reading.as_deref()?, &it.row.lookups))
            })
    }

    pub fn hook(&self, claim: u8) -> Option<&'static Hook> {
        self.rows.get(usize::from(claim)).map(|(it, _)| &it.row.hook)
    }

    pub fn method(&self, claim: u8) -> Option<MethodId> {
        let (it, id) = self.rows.get(usize::from(claim))?;
        *id.get_or_init(|| methods::id(&self.name, Some(&it.row.hook)))
    }

    /// Whether a call of it on the stack shows that the thread is in a request. A task or a delivery
    /// that a row may pass over can be a framework's way to the real entry point.
    pub fn may_start_requests(&self) -> bool {
        let is_selective = |hook: &Hook| {
            hook.role == Role::PeriodicTask
                || hook.reading.as_ref().is_some_and(|it| !it.when.is_empty() && !it.looks_up())
        };
        let mut hooks = self.rows.iter().filter(|(it, _)| it.row.is_active());
        hooks.any(|(it, _)| it.row.hook.role.starts_requests() && !is_selective(&it.row.hook))
    }

    /// Whether [`Self::claim`] needs no look at the receiver.
    pub fn is_settled(&self) -> bool {
        self.certain.get().is_some() || self.rows_without_chains().is_empty()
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
        self.rows_without_chains().iter().position(fits).map(|index| index as u8)
    }

    /// Among all its hooks, whether the session uses them or not.
    fn first_fit(&self, env: Env<'_>, receiver: Option<&Object>) -> Option<u8> {
        if self.is_settled() {
            return self.certain.get().copied();
        }
        let first_fit = |class: &classes::Facts| {
            let fits = |(it, _): &(Candidate, _)| class.is_a(&|name| it.row.has_type(name));
            self.rows_without_chains().iter().position(fits).map(|index| index as u8)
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
