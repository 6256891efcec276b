//! Finds the inlined methods that compiled code does not name.
//!
//! C2 describes a scope only where the code may stop, and a loop of pure arithmetic never does. But
//! a call that always runs, and that the compiled code does not make, has been inlined.

use rustc_hash::FxHashSet;

use crate::jvm::nmethod::{CodeCache, Nmethod, Scope};
use crate::jvm::stacks::{Location, MethodKey};
use crate::jvm::{Env, Local};

/// Each scope and each call takes some calls into the JVM, so large methods are left alone.
const MOST_SCOPES: usize = 32;
const MOST_CALLS: usize = 24;

/// Adds them beneath `start`. Gives each scope's share of the calls at its place, which is divided
/// evenly among the classes that may have got them.
pub fn add(
    env: Env<'_>,
    cache: &CodeCache,
    nmethod: &mut Nmethod,
    start: usize,
    neighbours: &[Local<'_>],
) -> Vec<f64> {
    let Nmethod { scopes, calls, classes, .. } = nmethod;
    let (tools, mut shares) = (env.tools(), vec![1.0; scopes.len()]);
    let Some(made) = calls.as_ref().filter(|_| scopes.len() <= MOST_SCOPES) else { return shares };
    let (mut is_beneath, mut calls_left) = (vec![false; start], MOST_CALLS);
    while let Some(&Scope { method, caller }) = scopes.get(is_beneath.len()) {
        let index = is_beneath.len();
        is_beneath.push(index == start || caller.is_some_and(|it| is_beneath[it.0]));
        let key = (is_beneath[index] && calls_left > 0).then(|| cache.key(env, method, neighbours));
        let Some(method) = key.flatten() else { continue };
        let code = tools.code(env, method).unwrap_or_default();
        let mut places = tracecast_classfile::unconditional_calls(&code);
        places.retain(|&pc| {
            !made.contains(&(index, pc)) && scopes.iter().all(|it| it.caller != Some((index, pc)))
        });
        places.truncate(calls_left);
        calls_left -= places.len();
        for pc in places {
            let Some(named) = tools.callee_at(env, Location { method, pc }) else { continue };
            let targets = targets(env, named, classes, neighbours);
            for method in targets.iter().filter_map(|&it| cache.method_of(it)) {
                scopes.push(Scope { method, caller: Some((index, pc)) });
                shares.push((targets.len() as f64).recip());
            }
        }
    }
    shares
}

/// Compiled code checks a receiver's class before it runs that class's method inline.
fn targets(
    env: Env<'_>,
    named: MethodKey,
    checked: &[String],
    neighbours: &[Local<'_>],
) -> Vec<MethodKey> {
    let found = env.tools().implementations(env, named, checked, neighbours);
    let mut targets = Vec::from_iter(FxHashSet::from_iter(found));
    if targets.is_empty() {
        targets.push(named);
    }
    targets.retain(|&it| !env.tools().is_abstract(it));
    targets
}
