//! Interned stacks, and what their frames tell.

use std::ops::Index;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use tracecast_control::waits::{is_transport, parks_for_a_result};
use tracecast_trace::CodeOrigin;

use super::waits::WaitTable;
use super::{Cause, MethodRef, Methods, Scope};

/// Frames past this depth count as their caller. The sampler takes fewer.
const DEEPEST: u32 = 4096;
/// Methods of these names pass on all kinds of work, so one beneath them says more.
const DISPATCHING: [&str; 9] = [
    "main",
    "run",
    "call",
    "invoke",
    "service",
    "doFilter",
    "doFilterInternal",
    "channelRead",
    "dispatch",
];
/// A part of the class's name, and the method, by which a framework calls an endpoint.
const INVOKERS: [(&str, &str); 4] = [
    ("$quarkusrestinvoker$", "invoke"),
    (".InvocableHandlerMethod", "doInvoke"),
    ("org.jboss.resteasy.core.MethodInjectorImpl", "invoke"),
    (".AbstractJavaResourceMethodDispatcher", "invoke"),
];

/// It is the same in every trace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StackRef(u32);

impl StackRef {
    pub const EMPTY: Self = Self(0);
}

/// An innermost frame, on top of its caller's stack.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stack {
    pub caller: StackRef,
    pub method: MethodRef,
    /// The innermost of the application's methods.
    pub site: Option<MethodRef>,
    /// The innermost method of the application or a library. The JDK works on its behalf.
    outside_jdk: Option<MethodRef>,
    /// The same, past the libraries that only carry another's bytes.
    client: Option<MethodRef>,
    /// The endpoint that a framework called, or else the outermost of the application's methods that
    /// does not merely pass work on.
    pub handler: Option<MethodRef>,
    /// A framework has called an endpoint, and no method of the application has come since.
    awaits_endpoint: bool,
    /// Its innermost method wakes a thread, or puts this one to sleep.
    pub is_waking: bool,
    depth: u32,
    scope: Scope,
    beneath: Option<Cause>,
    innermost: Option<Cause>,
}

impl Stack {
    /// The method that is charged with the stack's time in a list of libraries or hot spots. A
    /// thread stops only at a safepoint, so its very last frame is the least certain one.
    pub fn charged(&self) -> MethodRef {
        self.outside_jdk.unwrap_or(self.method)
    }

    /// The method after whose library a wait here is named.
    pub fn client(&self) -> MethodRef {
        self.client.unwrap_or(self.method)
    }

    /// Whether it ends in the JDK's code for a socket.
    pub fn is_in_socket(&self) -> bool {
        self.innermost == Some(Cause::Remote)
    }

    /// What a thread waits for that is off the CPU here. `is_blocked` says that it is at a lock.
    pub fn wait(&self, is_blocked: bool) -> Option<Cause> {
        let beneath = match self.beneath {
            Some(Cause::Database) if self.scope.replicating => Some(Cause::Replication),
            other => other,
        };
        let is_asleep = self.innermost == Some(Cause::Sleep);
        let by_rule = self.scope.wait.filter(|_| !is_asleep).map(Cause::from);
        match beneath {
            Some(Cause::Pool) => beneath,
            _ if is_blocked => Some(Cause::Lock),
            _ => beneath.or(by_rule).or(self.innermost),
        }
    }
}

#[derive(Debug)]
pub struct Stacks {
    /// The methods by which a stack enters the JDK's code for a socket.
    pub sockets: FxHashSet<MethodRef>,
    /// Each after its caller.
    list: Vec<Stack>,
    known: FxHashMap<(StackRef, MethodRef), StackRef>,
}

impl Default for Stacks {
    fn default() -> Self {
        let (sockets, known) = Default::default();
        Self { sockets, list: vec![Stack::default()], known }
    }
}

impl Stacks {
    pub fn intern(&mut self, caller: StackRef, method: MethodRef) -> StackRef {
        let depth = self[caller].depth + 1;
        if depth > DEEPEST {
            return caller;
        }
        *self.known.entry((caller, method)).or_insert_with(|| {
            self.list.push(Stack { caller, method, depth, ..Stack::default() });
            StackRef(self.list.len() as u32 - 1)
        })
    }

    /// From the outermost.
    pub fn frames(&self, mut stack: StackRef) -> Vec<MethodRef> {
        let mut frames = vec![MethodRef::UNKNOWN; self[stack].depth as usize];
        for frame in frames.iter_mut().rev() {
            (*frame, stack) = (self[stack].method, self[stack].caller);
        }
        frames
    }

    pub(super) fn classify(&mut self, methods: &Methods) -> Result<()> {
        if self.list.len() == 1 {
            return Ok(());
        }
        let (table, mut kinds) = (WaitTable::built_in()?, FxHashMap::default());
        let dispatches = |method: MethodRef| DISPATCHING.contains(&&*methods[method].name);
        for index in 1..self.list.len() {
            let stack = self.list[index];
            let (outer, method) = (self[stack.caller], &methods[stack.method]);
            let ([beneath, innermost], connects, is_waking) =
                *kinds.entry(stack.method).or_insert_with(|| {
                    (
                        table.causes(method),
                        table.opens_connection(method),
                        table.wakes_or_sleeps(method),
                    )
                });
            self.sockets.extend((innermost == Some(Cause::Remote)).then_some(stack.method));
            let is_for_result =
                method.name == "parkNanos" && parks_for_a_result(&methods[outer.method].class);
            let innermost = if is_for_result { Some(Cause::Signal) } else { innermost };
            let site = (method.origin == CodeOrigin::Application).then_some(stack.method);
            let is_library = matches!(method.origin, CodeOrigin::Library(_));
            let outside_jdk = site.or(is_library.then_some(stack.method));
            let is_endpoint = outer.awaits_endpoint && site.is_some();
            let handler = outer.handler.filter(|&it| !dispatches(it) && !is_endpoint);
            let invokes = |(class, name): &(&str, &str)| {
                *method.name == **name && method.full_name.contains(class)
            };
            self.list[index] = Stack {
                site: site.or(outer.site),
                outside_jdk: outside_jdk.or(outer.outside_jdk),
                client: outside_jdk.filter(|_| !is_transport(&method.class)).or(outer.client),
                handler: handler.or(site).or(outer.handler),
                awaits_endpoint: outer.awaits_endpoint && !is_endpoint
                    || INVOKERS.iter().any(invokes),
                is_waking,
                scope: outer.scope.enter(method),
                beneath: match outer.beneath {
                    _ if connects => Some(Cause::Database),
                    Some(Cause::Pool) => outer.beneath,
                    _ => beneath.or(outer.beneath),
                },
                innermost: outer.innermost.filter(|_| outside_jdk.is_none()).or(innermost),
                ..stack
            };
        }
        Ok(())
    }
}

impl Index<StackRef> for Stacks {
    type Output = Stack;

    fn index(&self, stack: StackRef) -> &Stack {
        &self.list[stack.0 as usize]
    }
}
