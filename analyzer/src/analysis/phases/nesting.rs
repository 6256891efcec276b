//! How the methods of some trees lie within one another, and which of them would tell nothing new.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Time;
use crate::analysis::tree::Node;

/// A callee with this share of a method's time does that method's work.
const FILLS: f64 = 0.9;
/// Dropping one takes a pass over the trees, and in a deep chain of calls every method qualifies.
const MOST_CANDIDATES: usize = 256;

#[derive(Clone, Default)]
pub struct Method {
    pub name: Arc<str>,
    pub calls: u64,
    /// That of its outermost calls.
    pub total: Time,
    /// The part of that in which it is a thread's first call.
    pub as_root: Time,
}

/// One node of the trees, which come depth first.
struct Place {
    method: usize,
    /// On the same thread.
    caller: Option<usize>,
    own: Time,
    total: Time,
}

pub struct Calls {
    pub methods: Vec<Method>,
    places: Vec<Place>,
}

/// How the time divides among some chosen methods.
pub struct Division {
    /// By method: its time outside the other chosen ones.
    pub own: Vec<Time>,
    /// The time of a chosen callee under its nearest chosen caller, by that caller and itself.
    nested: FxHashMap<(usize, usize), Time>,
}

impl Calls {
    pub fn new(nodes: &[Node]) -> Self {
        let (mut methods, mut numbers) = (Vec::<Method>::new(), FxHashMap::default());
        let place = |node: &Node| {
            let method = *numbers.entry(node.method.clone()).or_insert(methods.len());
            if method == methods.len() {
                methods.push(Method { name: node.method.clone(), ..Method::default() });
            }
            methods[method].calls =
                methods[method].calls.saturating_add(node.figures.calls.unwrap_or(0));
            let own = node.figures.self_cpu_ns;
            Place { method, caller: node.parent.filter(|_| !node.handed_off), own, total: own }
        };
        let mut places: Vec<Place> = nodes.iter().map(place).collect();
        for index in (0..places.len()).rev() {
            if let Place { caller: Some(caller), total, .. } = places[index] {
                places[caller].total += total;
            }
        }
        // For each method, the thread's first call under which it is open, once for each open call.
        let mut open = vec![Vec::new(); methods.len()];
        let mut path: Vec<(usize, usize)> = Vec::new();
        for (index, (place, node)) in places.iter().zip(nodes).enumerate() {
            path.drain(node.level..).for_each(|(method, _)| _ = open[method].pop());
            let root = place.caller.and(path.last()).map_or(index, |(_, root)| *root);
            if open[place.method].last() != Some(&root) {
                methods[place.method].total += place.total;
            }
            if place.caller.is_none() {
                methods[place.method].as_root += place.total;
            }
            open[place.method].push(root);
            path.push((place.method, root));
        }
        Self { methods, places }
    }

    pub fn cpu(&self) -> Time {
        self.places.iter().map(|place| place.own).sum()
    }

    /// Of too many, keeps those with the most time outside the others. The rest are mostly wrappers.
    pub fn shortlist(&self, qualified: &mut Vec<usize>) {
        if qualified.len() > MOST_CANDIDATES {
            let own = self.divide(qualified).own;
            qualified.sort_by(|&a, &b| own[a].descending(own[b]));
            qualified.truncate(MOST_CANDIDATES);
        }
    }

    fn divide(&self, chosen: &[usize]) -> Division {
        let mut is_chosen = vec![false; self.methods.len()];
        chosen.iter().for_each(|&method| is_chosen[method] = true);
        let mut division =
            Division { own: vec![Time::ZERO; self.methods.len()], nested: FxHashMap::default() };
        let mut owners: Vec<Option<usize>> = Vec::with_capacity(self.places.len());
        for place in &self.places {
            let outer = place.caller.and_then(|caller| owners[caller]);
            let owner = is_chosen[place.method].then_some(place.method).or(outer);
            if let Some(pair) = outer.zip(owner).filter(|(outer, owner)| outer != owner) {
                *division.nested.entry(pair).or_default() += place.total;
            }
            owner.into_iter().for_each(|owner| division.own[owner] += place.own);
            owners.push(owner);
        }
        division
    }

    fn is_root(&self, method: usize) -> bool {
        self.methods[method].as_root > self.methods[method].total * FILLS
    }

    /// One that does the work of several others, which are what give that work its meaning.
    fn helper(&self, chosen: &[usize], division: &Division) -> Option<usize> {
        let mut filled = FxHashMap::<usize, usize>::default();
        for (&(caller, callee), &nested) in &division.nested {
            if !self.is_root(caller) && nested > self.methods[caller].total * FILLS {
                *filled.entry(callee).or_default() += 1;
            }
        }
        chosen.iter().copied().find(|callee| filled.get(callee) > Some(&1))
    }

    /// The smallest that only holds other phases. A thread's first call is counted anyway.
    fn wrapper(&self, chosen: &[usize], division: &Division, least: Time) -> Option<usize> {
        let holders = FxHashSet::from_iter(division.nested.keys().map(|pair| pair.0));
        let wrappers = chosen.iter().copied().filter(|&method| {
            (division.own[method] < least || self.is_root(method)) && holders.contains(&method)
        });
        wrappers.max_by(|&a, &b| self.methods[a].total.descending(self.methods[b].total))
    }

    /// Drops helpers and wrappers.
    pub fn thin_out(&self, mut chosen: Vec<usize>, least: Time) -> (Vec<usize>, Division) {
        loop {
            let division = self.divide(&chosen);
            let helper = self.helper(&chosen, &division);
            match helper.or_else(|| self.wrapper(&chosen, &division, least)) {
                Some(dropped) => chosen.retain(|&method| method != dropped),
                None => return (chosen, division),
            }
        }
    }
}
