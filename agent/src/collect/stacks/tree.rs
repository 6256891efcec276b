//! Turns a walked stack into a node of the prefix tree, and names its methods when it first meets them.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use tracecast_trace::{SampledMethod, SampledMethodId, StackNode, StackNodeId};

use super::polls::Polls;
use super::threads::Entry;
use crate::instrument::origin;
use crate::jvm::stacks::{Frames, MethodKey};
use crate::jvm::{Env, MethodName};
use crate::record::stack_table::StackTable;

/// The frames that are kept of a stack, from the innermost.
pub const DEEPEST: u16 = 1024;
/// Together they take about 20 MB. A tree that has more is replaced with an empty one.
const MOST_NODES: usize = 200_000;
const MOST_METHODS: usize = 32_768;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stack {
    pub node: StackNodeId,
    pub is_cut: bool,
}

#[derive(Clone, Copy)]
enum Method {
    Shown(SampledMethodId),
    /// The agent's, and what it calls is the application's.
    Listener,
    /// A wrapped native method, for which its wrapper stands.
    Wrapped,
    /// The agent's, and so is all that it calls.
    Probe,
}

pub struct Tree {
    pub table: Arc<StackTable>,
    methods: FxHashMap<MethodKey, Method>,
    children: FxHashMap<(StackNodeId, MethodKey), StackNodeId>,
    /// For each node, the child that was last found. The sampler wakes to cold caches, and most of a
    /// stack is as before, so this saves most of the misses of the two maps.
    last_child: Vec<(MethodKey, StackNodeId)>,
    polls: Polls,
}

impl Tree {
    pub fn new() -> Self {
        let (table, methods, children, polls) = Default::default();
        Self { table, methods, children, last_child: vec![Default::default()], polls }
    }

    pub fn is_full(&self) -> bool {
        self.last_child.len() > MOST_NODES || self.methods.len() > MOST_METHODS
    }

    /// `frames` may have one more than [`DEEPEST`], which shows that the stack is cut. `running`
    /// is the platform thread that was running them.
    pub fn add(&mut self, env: Env<'_>, frames: &Frames, running: Option<&Entry>) -> Stack {
        let running = running.filter(|_| frames.methods().len() < DEEPEST.into());
        let left = running.map_or_else(Vec::new, |entry| {
            self.polls.frames_left(env, frames, || env.java_thread(&*entry.object(env)?))
        });
        let mut node = StackNodeId::default();
        for key in frames.methods().take(DEEPEST.into()).rev().chain(left) {
            let (last_key, last) = self.last_child[node.0 as usize];
            if last_key == key && last.0 != 0 {
                node = last;
                continue;
            }
            let child = match self.children.get(&(node, key)) {
                Some(&child) => child,
                None => match self.method(env, key) {
                    Method::Shown(method) => self.add_node(node, key, method),
                    Method::Listener | Method::Wrapped => continue,
                    Method::Probe => break,
                },
            };
            self.last_child[node.0 as usize] = (key, child);
            node = child;
        }
        Stack { node, is_cut: frames.methods().len() > DEEPEST.into() }
    }

    /// Whether the thread is in a call into the agent. That time is no method's. It would also be
    /// overcounted: the kernel often gives the core to the sampler when the agent reads a clock.
    /// A thread that `was_in_java` has only run on to a probe, for want of an earlier poll.
    pub fn is_agents_own(&mut self, env: Env<'_>, frames: &Frames, was_in_java: bool) -> bool {
        frames.native_top().is_some_and(|top| match self.method(env, top) {
            Method::Listener => true,
            Method::Probe => !was_in_java,
            Method::Shown(_) | Method::Wrapped => false,
        })
    }

    fn add_node(
        &mut self,
        parent: StackNodeId,
        key: MethodKey,
        method: SampledMethodId,
    ) -> StackNodeId {
        let id = StackNodeId(self.last_child.len() as u32);
        self.table.nodes.push(StackNode { id, parent, method });
        self.last_child.push(Default::default());
        self.children.insert((parent, key), id);
        id
    }

    fn method(&mut self, env: Env<'_>, key: MethodKey) -> Method {
        *self.methods.entry(key).or_insert_with(|| {
            let Some((class_object, MethodName { class, name, descriptor })) =
                env.tools().resolve(env, key)
            else {
                return Method::Shown(SampledMethodId::default());
            };
            if class == "java.lang.TracecastProbe" {
                return Method::Probe;
            }
            if class.starts_with("tracecast.listener.") {
                return Method::Listener;
            }
            if name.starts_with("$tracecast$") {
                return Method::Wrapped;
            }
            let id = SampledMethodId(self.table.methods.count() as u32 + 1);
            let origin = origin::of_class(env, &class_object);
            self.table.methods.push(SampledMethod { id, class, name, descriptor, origin });
            Method::Shown(id)
        })
    }
}
