//! Divides the samples at a hot safepoint poll among the loops that were inlined before it.
//!
//! The poll's address tells the compiled method. Which of its loops had the time is an
//! estimate, from the iterations that the interpreter counted. An iteration weighs as much as one
//! inlined call.

use std::ops::RangeInclusive;

use rustc_hash::FxHashSet;

use super::missing_scopes;
use crate::jvm::Env;
use crate::jvm::nmethod::{CodeCache, Scope};
use crate::jvm::stacks::{Frames, Location, MethodKey};

/// What a sample may get: the compiled method's own frames, or those that lead to a loop.
pub struct Choices {
    pub own: Choice,
    pub loops: Vec<Choice>,
}

pub struct Choice {
    /// From the outermost.
    pub frames: Vec<MethodKey>,
    pub weight: f64,
}

/// A poll at which many samples end.
pub struct Poll<'a> {
    pub address: u64,
    /// One of their stacks, and its innermost frame.
    pub frames: &'a Frames,
    pub top: Location,
    /// The method that its instruction calls.
    pub callee: Option<MethodKey>,
}

/// `None` if the compiled code cannot be read, or is not where the samples end.
pub fn behind(env: Env<'_>, cache: &CodeCache, poll: &Poll<'_>) -> Option<Choices> {
    let tools = env.tools();
    let mut nmethod = cache.nmethod_at(poll.address)?;
    // The sample has the frame of a loop's poll already, but not that of a return's.
    let (start, known) = match poll.callee {
        Some(callee) => (0, callee),
        None => (nmethod.place.filter(|it| it.1 == poll.top.pc)?.0, poll.top.method),
    };
    let (found, expected) =
        (cache.name(nmethod.scopes[start].method)?, tools.resolve(env, known)?.1);
    ((&found.name, &found.descriptor) == (&expected.name, &expected.descriptor)).then_some(())?;

    let neighbours = tools.one_class_a_loader(env, poll.frames.methods());
    let shares = missing_scopes::add(env, cache, &mut nmethod, start, &neighbours);
    let scopes = nmethod.scopes;
    let counted = scopes.iter().map(|it| cache.iterations(it.method).unwrap_or(0.0));
    let mut tree = Tree { scopes: &scopes, start, iterations: counted.collect(), shares };
    if poll.callee.is_none() {
        tree.iterations[start] = 0.0;
    }
    // A lambda's class has no name to be found by, so the method that it calls stands for it.
    let mut own = Vec::from_iter(poll.callee.map(|_| start));
    if poll.callee.is_some() && found.class.contains("$$Lambda") {
        own.extend(scopes.iter().rposition(|it| it.caller.is_some_and(|(by, _)| by == start)));
    }
    let calls = (0..scopes.len()).filter(|&it| tree.path(it).is_some()).count() as f64;
    let mut loops = tree.loops(|_, _| true);
    if loops.iter().map(|it| it.1).sum::<f64>() < calls {
        if found == expected {
            let own = Choice { frames: poll.callee.into_iter().collect(), weight: calls };
            return Some(Choices { own, loops: Vec::new() });
        }
        loops.clear();
    }

    let wanted: FxHashSet<_> = loops.iter().flat_map(|it| &it.0).chain(&own).copied().collect();
    let find = |(index, scope): (usize, &Scope)| {
        wanted.contains(&index).then(|| cache.key(env, scope.method, &neighbours))?
    };
    let keys = Vec::from_iter(scopes.iter().enumerate().map(find));
    let own = Choice { frames: own.iter().filter_map(|&it| keys[it]).collect(), weight: calls };
    Some(Choices { own, loops: loops_before(env, poll, &tree, &keys) })
}

/// The loops that run on to the poll. `keys` has the methods of the scopes that matter.
fn loops_before(
    env: Env<'_>,
    poll: &Poll<'_>,
    tree: &Tree<'_>,
    keys: &[Option<MethodKey>],
) -> Vec<Choice> {
    let (tools, &Tree { scopes, start, .. }) = (env.tools(), tree);
    let extents: Vec<Vec<RangeInclusive<usize>>> = keys
        .iter()
        .map(|key| {
            tracecast_classfile::loops(&key.and_then(|it| tools.code(env, it)).unwrap_or_default())
        })
        .collect();
    let is_in_loop = |scope: usize, pc| extents[scope].iter().any(|it| it.contains(&pc));
    let leads_to_poll = |path: &[usize]| {
        let call = path.get(1).and_then(|&it| scopes[it].caller).map(|it| it.1);
        let mut around = extents[start].iter().filter(|it| it.contains(&poll.top.pc));
        poll.callee.is_some() || around.any(|it| call.is_some_and(|pc| it.contains(&pc)))
    };
    let frames = |path: &[usize]| Vec::from_iter(path.iter().filter_map(|&it| keys[it]));
    let choice = |(path, weight): (Vec<usize>, f64)| {
        keys[*path.last()?].filter(|_| leads_to_poll(&path))?;
        Some(Choice { frames: frames(&path[usize::from(poll.callee.is_none())..]), weight })
    };
    tree.loops(is_in_loop).into_iter().filter_map(choice).collect()
}

/// The scopes beneath one.
struct Tree<'a> {
    scopes: &'a [Scope],
    start: usize,
    /// Of each scope's loops, in one call.
    iterations: Vec<f64>,
    /// Each scope's share of the calls at its place.
    shares: Vec<f64>,
}

impl Tree<'_> {
    /// From the start to `scope`, if that is beneath it.
    fn path(&self, scope: usize) -> Option<Vec<usize>> {
        let caller = |&it: &usize| Some(self.scopes[it].caller.filter(|_| it != self.start)?.0);
        let mut path = Vec::from_iter(std::iter::successors(Some(scope), caller));
        path.reverse();
        (path[0] == self.start).then_some(path)
    }

    /// The path to each scope with loops, and their iterations in one call of the start.
    fn loops(&self, is_in_loop: impl Fn(usize, usize) -> bool) -> Vec<(Vec<usize>, f64)> {
        let weighed = |scope: usize| {
            let path = self.path(scope).filter(|_| self.iterations[scope] > 0.0)?;
            let calls = path[1..].iter().filter_map(|&it| self.scopes[it].caller);
            let repeated = calls.filter(|&(caller, pc)| is_in_loop(caller, pc));
            let times: f64 = repeated.map(|it| self.iterations[it.0].max(1.0)).product();
            let share: f64 = path.iter().map(|&it| self.shares[it]).product();
            Some((path, share * times * self.iterations[scope]))
        };
        (0..self.scopes.len()).filter_map(weighed).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::jvm::nmethod::RawMethod;

    #[test]
    fn a_loop_weighs_its_iterations_times_those_of_the_loops_around_its_call() {
        let callers = [None, Some((0, 5)), Some((1, 3)), Some((1, 40)), Some((0, 9))];
        let scopes = callers.map(|caller| Scope { method: RawMethod(0), caller });
        let iterations = vec![0.0, 10.0, 7.0, 7.0, 2.0];
        let mut tree =
            Tree { scopes: &scopes, start: 0, iterations, shares: vec![1.0, 1.0, 1.0, 1.0, 0.5] };
        let is_in_loop = |scope, pc| scope == 1 && pc > 20;
        let all =
            [(vec![0, 1], 10.0), (vec![0, 1, 2], 7.0), (vec![0, 1, 3], 70.0), (vec![0, 4], 1.0)];
        assert_eq!(tree.loops(is_in_loop), all);
        tree.start = 1;
        assert_eq!(
            tree.loops(is_in_loop),
            [(vec![1], 10.0), (vec![1, 2], 7.0), (vec![1, 3], 70.0)]
        );
    }
}
