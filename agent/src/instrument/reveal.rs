//! Call-graph revelation: with only roots given, what they reach gets probes as it is first reached.
//!
//! A method's first call in a request *expands* it: the classes that its code can call into are
//! *revealed*, and the housekeeper gives them probes. No request waits for that. One that runs
//! meanwhile may lack calls, so it is left out of trees.
//!
//! A revealed class gets probes in all its methods. Giving them one
//! method at a time, as JFluid does, would stop the JVM once for each method and not once for each
//! class, and a probe that no request reaches only looks at the gate.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use tracecast_classfile::ClassFile;
use tracecast_trace::MethodId;

use super::call_graph::{CallGraph, Signature, Type, Use};
use super::methods::{self, MethodName, Probe, dotted};
use super::{Changes, Selection, jdk, loaded, origin};
use crate::jvm::{Env, Error, Object, Weak, jobs};
use crate::record::state::When;
use crate::record::{Recorder, expanded};

#[derive(Default)]
struct State {
    graph: CallGraph,
    unexpanded: FxHashMap<MethodId, FxHashSet<Use>>,
    /// Whether a session is following the roots.
    is_awake: bool,
    /// Whether classes that the housekeeper has taken from the graph are waiting for their turn.
    is_changing: bool,
    /// Those that it did not find, because they were halfway loaded or are gone.
    missed: FxHashSet<String>,
}

impl State {
    /// After anything that may have revealed a class.
    fn settle(&mut self, env: Env<'_>) {
        while let Some(used) = self.graph.uncovered.pop() {
            self.graph.reach(env, &used);
        }
        if self.is_awake
            && expanded::set_waiting(self.is_changing || !self.graph.pending.is_empty())
        {
            jobs::wake();
        }
    }
}

pub struct Revelation {
    /// Never held while Java code runs.
    state: Mutex<State>,
    loaded_classes: AtomicUsize,
    /// Which classes get their probes as they load, reached or not.
    prepares: fn(&str) -> bool,
}

/// For a call of `method` that has just begun.
pub fn expand(recorder: &mut Recorder, env: Env<'_>, method: MethodId) {
    if expanded::contains(method) || !recorder.keeps_calls() {
        return;
    }
    recorder.excuse(|| {
        if let Some(revelation) = super::current().as_ref().and_then(|it| it.revelation.as_ref()) {
            let state = &mut *revelation.state.lock();
            let uses = state.unexpanded.remove(&method).unwrap_or_default();
            uses.iter().for_each(|used| state.graph.reach(env, used));
            state.settle(env);
        }
        expanded::insert(method);
    });
}

impl Selection {
    /// Passes the classes that have been revealed on to `changes`.
    pub fn queue_revealed(&self, env: Env<'_>, changes: &mut Changes) -> Result<(), Error> {
        let Some(revelation) = &self.revelation else { return Ok(()) };
        let names = {
            let state = &mut *revelation.state.lock();
            let names = std::mem::take(&mut state.graph.pending);
            state.is_changing = !names.is_empty() || state.is_changing && !changes.is_empty();
            state.settle(env);
            names
        };
        if !names.is_empty() {
            let missed = changes.add_named(env, names)?;
            revelation.state.lock().missed.extend(missed);
        }
        Ok(())
    }

    /// Catches up with the classes that never pass the class-file hook, such as lambdas'.
    pub fn look_around(&self, env: Env<'_>) -> Result<(), Error> {
        self.revelation.iter().try_for_each(|revelation| revelation.look_around(env))
    }
}

/// For a new selection.
pub(super) fn forget_expansions() {
    expanded::clear(methods::last_id());
}

impl Revelation {
    /// From the JVM's start, probes cost nothing to add. So the application's classes get theirs as
    /// they load, and with `exact` the libraries' too.
    pub(super) fn new(when: When, exact: bool) -> Self {
        let prepares = match when {
            When::Live => |_: &str| false,
            When::AtLaunch if exact => |_: &str| true,
            When::AtLaunch => origin::is_application,
        };
        Self { state: Mutex::default(), loaded_classes: AtomicUsize::new(0), prepares }
    }

    pub(super) fn resume(&self, env: Env<'_>) {
        let state = &mut *self.state.lock();
        state.is_awake = true;
        state.settle(env);
    }

    /// The `unchanged` classes wait for the next session.
    pub(super) fn suspend(&self, unchanged: &FxHashSet<String>) {
        let state = &mut *self.state.lock();
        (state.is_awake, state.is_changing) = (false, false);
        state.graph.pending.extend(unchanged.iter().cloned());
        expanded::set_waiting(false);
    }

    pub(super) fn gives_probes_to(&self, class: &str) -> bool {
        (self.prepares)(class) || self.has_revealed(class)
    }

    pub(super) fn has_revealed(&self, class: &str) -> bool {
        self.state.lock().graph.revealed.contains(class)
    }

    /// For a class that is about to get its probes.
    pub(super) fn add(&self, class: &str) {
        self.state.lock().graph.revealed.insert(class.to_owned());
    }

    /// For every class that passes the class-file hook, before its probes are chosen.
    pub(super) fn meet(&self, env: Env<'_>, name: &str, is_jdk: bool, bytes: &[u8]) {
        let Ok(class) = ClassFile::parse(bytes) else { return };
        let parents = class.super_name().into_iter().chain(class.interfaces()).map(dotted);
        let with_code = class.methods().iter().filter(|method| method.has_code() && !is_jdk);
        let methods = with_code.map(|it| Signature::of(it.name, it.descriptor)).collect();
        let new = Type { parents: parents.collect(), is_jdk, methods: Some(methods), class: None };
        let state = &mut *self.state.lock();
        let graph = &mut state.graph;
        if !is_jdk && (self.prepares)(name) && !graph.revealed.contains(name) {
            graph.prepared.entry(name.to_owned()).or_default();
        }
        graph.add_type(env, name, new);
        for interface in class.dynamic_results().filter(|_| !is_jdk).map(dotted) {
            // The concatenation of strings is an `invokedynamic` too, as are a record's methods.
            if interface != "java.lang.String" {
                graph.add_host(&interface, name);
            }
        }
        graph.pending.remove(name);
        state.settle(env);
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
        if !self.gives_probes_to(name) {
            return;
        }
        let mut now: FxHashSet<Use> = class.method_handles().filter_map(Use::of_call).collect();
        let mut later = Vec::new();
        for (index, method) in class.methods().iter().enumerate() {
            let calls = class.calls(method).filter_map(Use::of_call);
            let id =
                has_probes(index).then(|| match methods::probe(&MethodName::of(name, method))? {
                    Probe::Timed(id) => Some(id),
                    Probe::Hook(site) => site.site()?.own_id(),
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
        if state.graph.revealed.contains(name) {
            state.graph.uncovered.extend(now);
        } else {
            state.graph.prepared.insert(name.to_owned(), Vec::from_iter(now));
        }
        state.settle(env);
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
            if tools.is_modifiable(&class) && state.missed.remove(&name) {
                state.graph.pending.insert(name);
            } else if !name.starts_with('[') && !state.graph.knows(&name) {
                drop(state);
                self.meet_loaded(env, &name, &class);
            }
        }
        self.state.lock().settle(env);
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
