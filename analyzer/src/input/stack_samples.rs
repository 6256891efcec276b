//! One trace's stack samples, for looking up by request.

use rustc_hash::FxHashMap;
use tracecast_trace::{
    LockOwner, RequestId, Resource, SampledMethod, SampledMethodId, SegmentId, StackNode,
    StackNodeId, StackSampling, ThreadId, ThreadState, Ticks,
};

use super::names::{Cause, MethodRef, Names, StackRef};

/// One look at one thread.
#[derive(Clone, Copy, Debug)]
pub struct StackSample {
    pub at: Ticks,
    pub thread: ThreadId,
    /// `None` outside requests.
    pub request: Option<RequestId>,
    pub segment: SegmentId,
    pub stack: StackRef,
    /// The wall time that it stands for.
    pub weight: Ticks,
    pub state: ThreadState,
    /// What its frames say that it waited for.
    pub wait: Option<Cause>,
}

impl Cause {
    /// What a sampled thread waited for. `None` if it was running.
    pub fn of_sample(sample: &StackSample) -> Option<Self> {
        sample.cpu().is_none().then(|| sample.wait.unwrap_or(Self::Unknown))
    }
}

impl StackSample {
    /// The CPU time that it stands for. `None` if its thread was waiting.
    pub fn cpu(&self) -> Option<Ticks> {
        match self.state {
            ThreadState::Running { cpu } => Some(cpu),
            ThreadState::Blocked { .. } | ThreadState::Waiting => None,
        }
    }

    pub fn is_blocked(&self) -> bool {
        matches!(self.state, ThreadState::Blocked { .. })
    }

    /// The lock that its thread waited for, and who held that, as far as they are known.
    pub fn lock(&self) -> (Option<Resource>, Option<LockOwner>) {
        match self.state {
            ThreadState::Blocked { lock, owner } => (lock, owner),
            ThreadState::Running { .. } | ThreadState::Waiting => (None, None),
        }
    }
}

#[derive(Debug, Default)]
pub struct StackSamples {
    /// By request, segment and time. Those outside requests come first.
    list: Vec<StackSample>,
    /// The places of the samples that name each request as a lock's owner.
    by_owner: FxHashMap<RequestId, Vec<usize>>,
    /// Each change of the interval.
    pub intervals: Vec<StackSampling>,
}

impl StackSamples {
    pub fn all(&self) -> &[StackSample] {
        &self.list
    }

    /// With `None`, those outside requests.
    pub fn of(&self, request: Option<RequestId>) -> &[StackSample] {
        let rest = &self.list[self.list.partition_point(|it| it.request < request)..];
        &rest[..rest.iter().take_while(|it| it.request == request).count()]
    }

    pub fn of_segment(&self, request: RequestId, segment: SegmentId) -> &[StackSample] {
        let key = (Some(request), segment);
        let rest = &self.list[self.list.partition_point(|it| (it.request, it.segment) < key)..];
        &rest[..rest.iter().take_while(|it| (it.request, it.segment) == key).count()]
    }

    /// Those of the threads that waited for a lock which `request` held.
    pub fn blocked_by(&self, request: RequestId) -> impl Iterator<Item = &StackSample> {
        self.by_owner.get(&request).into_iter().flatten().map(|&place| &self.list[place])
    }

    /// The rules bear on this, so it follows them.
    pub(super) fn name_waits(&mut self, names: &Names) {
        for sample in self.list.iter_mut().filter(|sample| sample.cpu().is_none()) {
            sample.wait = names.stacks[sample.stack].wait(sample.is_blocked());
        }
    }
}

/// The sampler's records as they come. One may use another that comes later.
#[derive(Default)]
pub(super) struct StackRecords {
    pub methods: Vec<SampledMethod>,
    pub nodes: Vec<StackNode>,
    pub samples: Vec<tracecast_trace::StackSample>,
    pub intervals: Vec<StackSampling>,
}

impl StackRecords {
    pub fn resolve(mut self, names: &mut Names) -> StackSamples {
        let methods = self
            .methods
            .into_iter()
            .map(|it| (it.id, (!is_glue(&it.class)).then(|| names.methods.intern_sampled(it))));
        let methods: FxHashMap<SampledMethodId, Option<MethodRef>> = methods.collect();
        // In this order a caller comes first, and a node that is its own caller finds none.
        self.nodes.sort_by_key(|node| node.id.0);
        let mut stacks_under = |root: Option<MethodRef>| {
            let root = root.map_or(StackRef::EMPTY, |it| names.stacks.intern(StackRef::EMPTY, it));
            let mut stacks = FxHashMap::from_iter([(StackNodeId(0), root)]);
            for node in &self.nodes {
                let caller = stacks.get(&node.parent).copied();
                let caller =
                    caller.unwrap_or_else(|| names.stacks.intern(StackRef::EMPTY, MethodRef::CUT));
                let method = methods.get(&node.method).copied().unwrap_or(Some(MethodRef::UNKNOWN));
                let stack = method.map_or(caller, |method| names.stacks.intern(caller, method));
                stacks.entry(node.id).or_insert(stack);
            }
            stacks
        };
        let whole = stacks_under(None);
        let has_cuts = self.samples.iter().any(|sample| sample.is_cut);
        let cut = if has_cuts { stacks_under(Some(MethodRef::CUT)) } else { FxHashMap::default() };
        let mut list = Vec::from_iter(self.samples.into_iter().map(|it| {
            let stack = if it.is_cut { &cut } else { &whole }.get(&it.stack).copied();
            StackSample {
                at: it.at,
                thread: it.thread,
                request: it.segment.map(|(request, _)| request),
                segment: it.segment.map(|(_, segment)| segment).unwrap_or_default(),
                stack: (stack.filter(|&it| it != StackRef::EMPTY))
                    .unwrap_or_else(|| names.stacks.intern(StackRef::EMPTY, MethodRef::UNKNOWN)),
                weight: it.weight,
                state: it.state,
                wait: None,
            }
        }));
        list.sort_by_key(|it| (it.request, it.segment, it.at));
        share_owners(&mut list);
        let mut by_owner = FxHashMap::<_, Vec<_>>::default();
        for (place, sample) in list.iter().enumerate() {
            if let Some(owner) = sample.lock().1.and_then(|owner| owner.request) {
                by_owner.entry(owner).or_default().push(place);
            }
        }
        StackSamples { list, by_owner, intervals: self.intervals }
    }
}

/// The JVM makes such classes to call a lambda or a method handle, and leaves them out of its own
/// stack traces. Their names differ from launch to launch.
fn is_glue(class: &str) -> bool {
    class.contains("$$Lambda")
        || class
            .strip_prefix("java.lang.invoke.")
            .is_some_and(|name| name.starts_with("LambdaForm$") || name.ends_with("$Holder"))
}

/// An owner is looked up only once a wait is long. The wait's other samples get the one that was
/// found last, or else first.
fn share_owners(samples: &mut [StackSample]) {
    let is_same_wait = |a: &StackSample, b: &StackSample| {
        let locks = a.lock().0.zip(b.lock().0);
        (a.request, a.thread, a.stack) == (b.request, b.thread, b.stack)
            && a.request.is_some()
            && a.is_blocked()
            && b.is_blocked()
            && locks.is_none_or(|(a, b)| a == b)
    };
    for wait in samples.chunk_by_mut(is_same_wait) {
        let mut known = wait.iter().map(StackSample::lock).find(|(_, owner)| owner.is_some());
        for sample in wait {
            known = Some(sample.lock()).filter(|(_, owner)| owner.is_some()).or(known);
            if let Some((lock, owner)) = known {
                sample.state = ThreadState::Blocked { lock, owner };
            }
        }
    }
}
