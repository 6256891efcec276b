//! The stacks that allocate, and the place in each that a developer would look at.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use tracecast_trace::{AllocationStack, FrameId, StackFrame};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Frame {
    /// `com.shop.Cart::add`, or words in parentheses for what is not known.
    pub method: Arc<str>,
    pub descriptor: Arc<str>,
    pub line: Option<u32>,
    #[serde(skip)]
    pub is_application: bool,
}

/// A class, and the line that allocates it or has it allocated.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Site {
    pub class: Arc<str>,
    #[serde(rename = "site")]
    pub method: Arc<str>,
    pub descriptor: Arc<str>,
    pub line: Option<u32>,
}

/// Equal stacks are one, so they are told apart by their numbers.
#[derive(Debug)]
pub(super) struct Stack {
    number: usize,
    pub site: Site,
    pub frames: Arc<[Frame]>,
}

impl PartialEq for Stack {
    fn eq(&self, other: &Self) -> bool {
        self.number == other.number
    }
}

impl Eq for Stack {}

impl Hash for Stack {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.number.hash(state);
    }
}

impl Frame {
    fn stand_in(words: &str) -> Self {
        Self { method: words.into(), descriptor: "".into(), line: None, is_application: false }
    }

    fn is_constructor(&self) -> bool {
        self.method.ends_with("::<init>")
    }
}

/// A class and its frames.
type Key = (Arc<str>, Arc<[Frame]>);

#[derive(Default)]
pub(super) struct Stacks {
    texts: FxHashSet<Arc<str>>,
    known: FxHashMap<Key, Arc<Stack>>,
}

impl Stacks {
    fn text(&mut self, text: &str) -> Arc<str> {
        self.texts.get(text).cloned().unwrap_or_else(|| {
            let text = Arc::<str>::from(text);
            self.texts.insert(text.clone());
            text
        })
    }

    /// `None` for a frame that the JVM would not name.
    pub fn frame(&mut self, record: &StackFrame) -> Option<Frame> {
        (!record.class.is_empty()).then(|| Frame {
            method: self.text(&format!("{}::{}", record.class, record.method)),
            descriptor: self.text(&record.descriptor),
            line: record.line,
            is_application: record.is_application,
        })
    }

    pub fn stack(
        &mut self,
        record: &AllocationStack,
        named: &FxHashMap<FrameId, Frame>,
    ) -> Arc<Stack> {
        let frame =
            |id| named.get(id).cloned().unwrap_or_else(|| Frame::stand_in("(unknown method)"));
        let mut frames = Vec::from_iter(record.frames.iter().map(frame));
        if record.is_cut {
            frames.push(Frame::stand_in("(outer frames left out)"));
        } else if frames.is_empty() {
            frames.push(Frame::stand_in("(the JVM)"));
        }
        let (class, number) = (self.text(&record.class), self.known.len());
        let make = |(class, frames): &Key| {
            let Frame { method, descriptor, line, .. } = telling(frames).clone();
            let site = Site { class: class.clone(), method, descriptor, line };
            Arc::new(Stack { number, site, frames: frames.clone() })
        };
        self.known.entry((class, frames.into())).or_insert_with_key(make).clone()
    }
}

/// `HashMap::newNode` allocates for everyone, and a constructor for whoever makes its object. So
/// it is the innermost frame of the application that is no constructor. On a thread that has none,
/// it is the innermost outside `java.*`.
fn telling(frames: &[Frame]) -> &Frame {
    let methods = || frames.iter().filter(|frame| !frame.is_constructor());
    let is_named = |frame: &&Frame| !frame.method.starts_with('(');
    (methods().find(|frame| frame.is_application))
        .or_else(|| frames.iter().find(|frame| frame.is_application))
        .or_else(|| methods().filter(is_named).find(|frame| !frame.method.starts_with("java.")))
        .unwrap_or(&frames[0])
}
