//! Reads the samples of one file, and fails if one refers to anything that has not come before it.

use std::collections::HashMap;
use std::fs::File;
use std::ops::Deref;
use std::path::Path;
use std::thread::sleep;
use std::time::Duration;

use tracecast_tests::Process;
use tracecast_trace::*;

#[derive(Debug)]
pub struct Sample {
    raw: StackSample,
    /// `Class::method`, from the outermost.
    pub frames: Vec<String>,
}

#[derive(Default)]
pub struct Samples {
    pub all: Vec<Sample>,
    pub origins: HashMap<String, CodeOrigin>,
    pub threads: HashMap<ThreadId, String>,
    pub texts: HashMap<TextId, String>,
    /// The first method of each request that has ended.
    pub roots: HashMap<RequestId, String>,
    pub intervals: Vec<Option<Nanos>>,
    pub sampler_cpu: Nanos,
}

impl Deref for Sample {
    type Target = StackSample;

    fn deref(&self) -> &StackSample {
        &self.raw
    }
}

impl Sample {
    pub fn has(&self, method: &str) -> bool {
        self.frames.iter().any(|frame| frame == method)
    }

    pub fn request(&self) -> Option<RequestId> {
        self.segment.map(|(request, _)| request)
    }

    pub fn cpu(&self) -> Option<Ticks> {
        if let ThreadState::Running { cpu } = self.state { Some(cpu) } else { None }
    }
}

impl Samples {
    pub fn read(path: &Path) -> Self {
        let mut read = Self::default();
        let mut methods = HashMap::from([(SampledMethodId(0), "unknown".to_owned())]);
        let (mut nodes, mut probed, mut ends) = (HashMap::new(), HashMap::new(), Vec::new());
        let chunks = File::open(path).ok().and_then(|file| ChunkReader::open(file).ok());
        for chunk in chunks.into_iter().flatten() {
            let records = match chunk.unwrap().decode().unwrap() {
                Chunk::Records(records) => records,
                Chunk::Requests(entries) => {
                    for entry in entries.iter() {
                        if let Entry::End(end) = entry.unwrap() {
                            ends.push(end);
                        }
                    }
                    continue;
                }
            };
            for record in records {
                match record {
                    Record::Method(it) => _ = probed.insert(it.id, [it.class, it.name].join("::")),
                    Record::Text(it) => _ = read.texts.insert(it.id, it.text),
                    Record::Thread(it) => _ = read.threads.insert(it.id, it.name),
                    Record::StackSampling(it) => read.intervals.push(it.interval),
                    Record::Overhead(it) => read.sampler_cpu = it.sampler,
                    Record::SampledMethod(it) => {
                        let name = [it.class, it.name].join("::");
                        assert_eq!(methods.insert(it.id, name.clone()), None);
                        read.origins.insert(name, it.origin);
                    }
                    Record::StackNodes(it) => {
                        it.nodes
                            .into_iter()
                            .for_each(|it| assert_eq!(nodes.insert(it.id, it), None));
                    }
                    Record::StackSamples(it) => {
                        read.all.extend(it.samples.into_iter().map(|raw| {
                            let node = |id: StackNodeId| (id.0 != 0).then(|| nodes[&id]);
                            let outwards =
                                std::iter::successors(node(raw.stack), |it| node(it.parent));
                            let mut frames: Vec<_> =
                                outwards.map(|it| methods[&it.method].clone()).collect();
                            frames.reverse();
                            Sample { raw, frames }
                        }))
                    }
                    _ => {}
                }
            }
        }
        for end in ends {
            if let RequestName::Method(root) = end.name {
                read.roots.extend(probed.get(&root).map(|name| (end.request, name.clone())));
            }
        }
        read
    }

    /// Reads the file that `jvm` is writing, until it shows what is `awaited`.
    pub fn awaiting(
        jvm: &mut Process,
        path: &Path,
        awaited: &str,
        is_enough: impl Fn(&Self) -> bool,
    ) -> Self {
        jvm.poll(awaited, |_| {
            sleep(Duration::from_millis(250));
            Some(Self::read(path)).filter(&is_enough)
        })
    }

    pub fn with(&self, method: &str) -> Vec<&Sample> {
        self.all.iter().filter(|sample| sample.has(method)).collect()
    }
}
