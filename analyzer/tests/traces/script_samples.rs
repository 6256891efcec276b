//! Adds stack samples to a scripted trace.
//!
//! A stack is its frames from the outermost, as in `lib.Filter::run app.A::buy`. A frame with no
//! class is of `app.A`, and may end in a descriptor. Classes under `app` are the application's,
//! those under `java` and `sun` the JDK's, and another's library is the first word of its package.

use std::collections::HashMap;
use std::ops::{Deref, DerefMut};

use tracecast_trace::*;

use crate::script::*;

/// In microseconds, as all times here.
pub const INTERVAL: f64 = 10_000.0;

pub const SOCKET: &str = "java.net.Socket$SocketInputStream::read sun.nio.ch.Net::poll";
pub const PARK: &str = "java.util.concurrent.locks.LockSupport::park";

pub fn running() -> ThreadState {
    ThreadState::Running { cpu: micros(INTERVAL) }
}

pub struct Sampled {
    script: Script,
    methods: HashMap<String, SampledMethodId>,
    nodes: HashMap<(StackNodeId, SampledMethodId), StackNodeId>,
}

impl Sampled {
    pub fn new(level: Level) -> Self {
        let mut script = Script::new();
        script.record(level);
        script.record(StackSampling { at: Ticks(0), interval: Some(micros(INTERVAL).nanos()) });
        Self { script, methods: HashMap::new(), nodes: HashMap::new() }
    }

    fn sampled_method(&mut self, word: &str) -> SampledMethodId {
        let new = SampledMethodId(self.methods.len() as u32 + 1);
        let id = *self.methods.entry(word.to_owned()).or_insert(new);
        if id == new {
            let (name, descriptor) = word.find('(').map_or((word, "()V"), |at| word.split_at(at));
            let (class, name) = name.split_once("::").unwrap_or(("app.A", name));
            let origin = match class.split('.').next().unwrap() {
                "app" => CodeOrigin::Application,
                "java" | "sun" => CodeOrigin::Jdk,
                library => CodeOrigin::Library(library.to_owned()),
            };
            let [class, name, descriptor] = [class, name, descriptor].map(str::to_owned);
            self.record(SampledMethod { id, class, name, descriptor, origin });
        }
        id
    }

    /// A sample of a request's first segment. Request 0 stands for none.
    pub fn sample(&mut self, request: u64, frames: &str, state: ThreadState) -> StackSample {
        let mut stack = StackNodeId(0);
        for word in frames.split_whitespace() {
            let (parent, method) = (stack, self.sampled_method(word));
            let id = StackNodeId(self.nodes.len() as u32 + 1);
            stack = *self.nodes.entry((parent, method)).or_insert(id);
            if stack == id {
                self.record(StackNodes { nodes: vec![StackNode { id, parent, method }] });
            }
        }
        let segment = (request > 0).then_some((RequestId(request), SegmentId(0)));
        StackSample { segment, stack, weight: micros(INTERVAL), state, ..StackSample::default() }
    }

    /// Writes it `count` times, in the middle of each interval from `start` on.
    pub fn repeat(&mut self, sample: StackSample, start: f64, count: usize) {
        let at = |index| micros(start + (index as f64 + 0.5) * INTERVAL);
        let samples = (0..count).map(|index| StackSample { at: at(index), ..sample }).collect();
        self.record(StackSamples { samples });
    }

    pub fn runs(&mut self, request: u64, start: f64, count: usize, frames: &str) {
        let sample = self.sample(request, frames, running());
        self.repeat(sample, start, count);
    }

    pub fn waits(&mut self, request: u64, start: f64, count: usize, frames: &str) {
        let sample = self.sample(request, frames, ThreadState::Waiting);
        self.repeat(sample, start, count);
    }

    pub fn save(self) -> Saved {
        self.save_closed_at(60e6)
    }

    pub fn save_closed_at(self, at: f64) -> Saved {
        Saved::of(&self.script.closed_at(at))
    }
}

impl Deref for Sampled {
    type Target = Script;

    fn deref(&self) -> &Script {
        &self.script
    }
}

impl DerefMut for Sampled {
    fn deref_mut(&mut self) -> &mut Script {
        &mut self.script
    }
}
