//! Call-graph revelation: with only roots given, what they reach gets probes as it is first reached.
//!
//! A method's first call in a request *expands* it: the classes that its code can call into are
//! *revealed* before it goes on. A revealed class gets probes in all its methods. Giving them one
//! method at a time, as JFluid does, would stop the JVM once for each method and not once for each
//! class, and a probe that no request reaches only looks at the gate.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use tracecast_classfile::ClassFile;
use tracecast_trace::MethodId;

use super::call_graph::{CallGraph, Signature, Type, Use};
use super::methods::{self, MethodName, Probe, dotted};
use super::{jdk, loaded};
use crate::failure;
use crate::jvm::{Env, Error, Object, Weak, jobs};
use crate::record::{Recorder, expanded};

/// The housekeeper may need a class loader's lock that the waiting request holds.
const PATIENCE: Duration = Duration::from_secs(3);

#[derive(Default)]
struct State {
    graph: CallGraph,
    unexpanded: FxHashMap<MethodId, FxHashSet<Use>>,
    /// Whether the housekeeper is giving probes to classes that it has taken from the graph.
    is_swapping: bool,
    /// Whether a request has waited for that in vain. No other waits until it is done.
    is_stuck: bool,
    /// Those that it did not find, because they were halfway loaded or are gone.
    missed: FxHashSet<String>,
}

pub struct Revelation {
    /// Never held while Java code runs.
    state: Mutex<State>,
    loaded_classes: AtomicUsize,
}

/// For a call of `method` that has just begun.
pub fn expand(recorder: &mut Recorder, env: Env<'_>, method: MethodId) {
    if expanded::contains(method) || !recorder.keeps_calls() {
        return;
    }
    recorder.excuse(|| {
        let selection = super::current();
        let revelation = selection.as_ref().and_then(|it| it.revelation.as_ref());
        if let Some(revelation) = revelation
            && revelation.reach_from(env, method)
            && !jobs::wait_for(PATIENCE, swap_pending)
        {
            revelation.state.lock().is_stuck = true;
            failure::warn_once(
                "a request went on before the methods that it reaches had their probes, so a few \
                 of their first calls are missing; name the classes with `include` to avoid that",
            );
        }
        expanded::insert(method);
    });
}

fn swap_pending(env: Env<'_>) {
    let Some(selection) = super::current() else { return };
    let swapped = selection.revelation.as_ref().map(|revelation| revelation.swap(env));
    swapped.transpose().map(drop).unwrap_or_else(failure::stop);
}

/// Catches up with the classes that never pass the class-file hook, such as lambdas'.
pub fn tend(env: Env<'_>) {
    let Some(selection) = super::current() else { return };
    let Some(revelation) = &selection.revelation else { return };
    revelation.look_around(env).and_then(|()| revelation.swap(env)).unwrap_or_else(failure::stop);
}

/// Between two sessions.
pub fn forget_expansions() {
    expanded::clear(methods::last_id());
}

impl Revelation {
    pub(super) fn new() -> Self {
        Self { state: Mutex::default(), loaded_classes: AtomicUsize::new(0) }
    }

    pub(super) fn has_revealed(&self, class: &str) -> bool {
        self.state.lock().graph.revealed.contains(class)
    }

    /// For a class that is about to get its probes.
    pub(super) fn add(&self, class: &str) {
        self.state.lock().graph.revealed.insert(class.to_owned());
    }

    /// Whether to wait for some class to get its probes.
    fn reach_from(&self, env: Env<'_>, method: MethodId) -> bool {
        let state = &mut *self.state.lock();
        let uses = state.unexpanded.remove(&method).unwrap_or_default();
        uses.iter().for_each(|used| state.graph.reach(env, used));
        !state.is_stuck && (state.is_swapping || !state.graph.pending.is_empty())
    }

    /// A class that gets its probes may reveal others.
    fn swap(&self, env: Env<'_>) -> Result<(), Error> {
        loop {
            let mut names = {
                let state = &mut *self.state.lock();
                state.is_swapping = !state.graph.pending.is_empty();
                state.is_stuck &= state.is_swapping;
                std::mem::take(&mut state.graph.pending)
            };
            if names.is_empty() {
                return Ok(());
            }
            loaded::swap_named(env, &names)?.iter().for_each(|found| _ = names.remove(found));
            self.state.lock().missed.extend(names);
        }
    }

    /// For every class that passes the class-file hook, before its probes are chosen.
    pub(super) fn meet(&self, env: Env<'_>, name: &str, is_jdk: bool, bytes: &[u8]) {
        let Ok(class) = ClassFile::parse(bytes) else { return };
        let parents = class.super_name().into_iter().chain(class.interfaces()).map(dotted);
        let with_code = class.methods().iter().filter(|method| method.has_code() && !is_jdk);
        let methods = with_code.map(|it| Signature::of(it.name, it.descriptor)).collect();
        let new = Type { parents: parents.collect(), is_jdk, methods: Some(methods), class: None };
        let graph = &mut self.state.lock().graph;
        graph.add_type(env, name, new);
        for interface in class.dynamic_results().filter(|_| !is_jdk).map(dotted) {
            // The concatenation of strings is an `invokedynamic` too, as are a record's methods.
            if interface != "java.lang.String" {
                graph.add_host(&interface, name);
            }
        }
        graph.pending.remove(name);
    }

    /// For a class that has been given its probes. What has no probe to tell of its first call is
    /// taken to be reached now: methods without one, and the targets of method references.
    pub(super) fn learn(
        &self,
        env: Env<'_>,
        name: &str,
        class: &ClassFile<'_>,
        has_probes: impl Fn(usize) -> bool,
    ) {
        if !self.has_revealed(name) {
            return;
        }
        let mut now: FxHashSet<Use> = class.method_handles().filter_map(Use::of_call).collect();
        let mut later = Vec::new();
        for (index, method) in class.methods().iter().enumerate() {
            let calls = class.calls(method).filter_map(Use::of_call);
            let id =
                has_probes(index).then(|| match methods::probe(&MethodName::of(name, method))? {
                    Probe::Timed(id) => Some(id),
                    Probe::Hook(site) => site.site()?.plain,
                });
            match id.flatten().filter(|&id| !expanded::contains(id)) {
                Some(id) => {
                    let fields = class.field_owners(method).map(dotted).map(Use::Field);
                    later.push((id, Vec::from_iter(calls.chain(fields))));
                }
                None => now.extend(calls),
            }
        }
        let state = &mut *self.state.lock();
        later
            .into_iter()
            .for_each(|(id, uses)| state.unexpanded.entry(id).or_default().extend(uses));
        now.iter().for_each(|used| state.graph.reach(env, used));
        if !state.graph.pending.is_empty() && !state.is_swapping {
            jobs::post(swap_pending);
        }
    }

    /// Learns of the loaded classes that it has not met, if the JVM's list of them has changed.
    pub(super) fn look_around(&self, env: Env<'_>) -> Result<(), Error> {
        let (tools, count) = (env.tools(), Cell::new(0));
        tools.loaded_classes(env, |_| count.replace(count.get() + 1) == usize::MAX)?;
        if self.loaded_classes.swap(count.get(), Relaxed) == count.get() {
            return Ok(());
        }
        for class in tools.loaded_classes(env, |_| true)? {
            let Some(name) = tools.class_name(&class) else { continue };
            let mut state = self.state.lock();
            if state.missed.remove(&name) {
                state.graph.pending.insert(name);
            } else if !name.starts_with('[') && !state.graph.knows(&name) {
                drop(state);
                self.meet_loaded(env, &name, &class);
            }
        }
        Ok(())
    }

    fn meet_loaded(&self, env: Env<'_>, name: &str, class: &Object) {
        let tools = env.tools();
        let is_jdk = jdk::owns(env, name, tools.class_loader(env, class).as_deref());
        let parents = loaded::parents(env, class).filter_map(|parent| tools.class_name(&parent));
        let parents = Vec::from_iter(parents);
        let graph = &mut self.state.lock().graph;
        match name.split_once("$$Lambda") {
            Some(_) if is_jdk => {}
            Some((host, _)) => {
                let interfaces = parents.iter().filter(|parent| *parent != "java.lang.Object");
                interfaces.for_each(|interface| graph.add_host(interface, host));
            }
            None => {
                let class = (!is_jdk).then(|| Weak::new(env, class)).flatten();
                graph.add_type(env, name, Type { parents, is_jdk, methods: None, class });
            }
        }
    }
}
