//! What a trace may hold. Each limit bounds something that many rows or calls would repeat.

use anyhow::{Result, ensure};
use rustc_hash::FxHashSet;
use tracecast_trace::{CodeOrigin, NativeThread, Record};

use crate::format::grouped;
use crate::input::digest::Digest;

/// The bytes that are kept of a class's, a method's, a thread's or a host's name.
const LONGEST_NAME: usize = 1024;
/// And of a text, such as SQL, or of a descriptor. It is more than the agent records of any text.
const LONGEST_TEXT: usize = 16 << 10;
/// Each is a column beside every call path.
const MOST_METRICS: usize = 256;
/// Each is a row in every profile.
const MOST_CATEGORIES: usize = 256;

/// Holds the records of one trace to the limits.
#[derive(Default)]
pub(super) struct Limits {
    pub shortened_names: u64,
    categories: FxHashSet<String>,
}

impl Limits {
    /// The error reads on from the file's name.
    pub fn apply(&mut self, record: &mut Record) -> Result<()> {
        let mut name = |name: &mut String| self.shortened_names += shorten(name, LONGEST_NAME);
        let mut text = None;
        match record {
            Record::Method(it) => {
                [&mut it.class, &mut it.name].into_iter().for_each(&mut name);
                text = Some(&mut it.descriptor);
                if let Some(category) = it.hook.as_mut().and_then(|hook| hook.category.as_mut()) {
                    name(category);
                    self.categories.insert(category.clone());
                    check(self.categories.len(), MOST_CATEGORIES, "categories of hooks")?;
                }
            }
            Record::Counters(it) => {
                check_metrics(it.counters.len())?;
                for counter in &mut it.counters {
                    self.shortened_names += shorten(&mut counter.metric, LONGEST_TEXT);
                }
            }
            Record::StackFrame(it) => {
                [&mut it.class, &mut it.method].into_iter().for_each(name);
                text = Some(&mut it.descriptor);
            }
            Record::SampledMethod(it) => {
                [&mut it.class, &mut it.name].into_iter().for_each(&mut name);
                if let CodeOrigin::Library(library) = &mut it.origin {
                    name(library);
                }
                text = Some(&mut it.descriptor);
            }
            Record::NativeUnseen(it) => {
                [&mut it.class, &mut it.name].into_iter().for_each(name);
                text = Some(&mut it.descriptor);
            }
            Record::NativeUsage(it) => {
                if let NativeThread::Platform { name: thread, .. } = &mut it.thread {
                    name(thread);
                }
            }
            Record::Text(it) => text = Some(&mut it.text),
            Record::Warning(it) => text = Some(&mut it.text),
            Record::Destination(it) => {
                [&mut it.library].into_iter().chain(&mut it.peer).for_each(name)
            }
            Record::Thread(it) => name(&mut it.name),
            Record::Machine(it) => name(&mut it.host),
            Record::Jvm(it) => name(&mut it.program),
            Record::AllocationStack(it) => name(&mut it.class),
            Record::NativeLibrary(it) => name(&mut it.library),
            Record::WatchedLimits(it) => name(&mut it.name),
            Record::Watched(it) => name(&mut it.name),
            _ => {}
        }
        self.shortened_names += text.map_or(0, |text| shorten(text, LONGEST_TEXT));
        Ok(())
    }
}

pub(crate) fn check_metrics(count: usize) -> Result<()> {
    check(count, MOST_METRICS, "metrics")
}

fn check(count: usize, most: usize, what: &str) -> Result<()> {
    ensure!(count <= most, "has more than {most} {what}, which is the limit; record it with fewer");
    Ok(())
}

/// Returns 1 if it did. A digest of the whole keeps apart the names that differ only past the cut.
fn shorten(name: &mut String, longest: usize) -> u64 {
    if name.len() <= longest {
        return 0;
    }
    let mark = format!("…{:016x}", Digest::EMPTY.text(name).0);
    *name = [&name[..name.floor_char_boundary(longest - mark.len())], &mark].concat();
    1
}

pub(crate) fn shortened(names: u64) -> String {
    let [names, name, text] = [names, LONGEST_NAME as u64, LONGEST_TEXT as u64].map(grouped);
    format!(
        "has names of over {name} bytes, or texts of over {text} ({names} in all); each is cut, \
         and ends in … and a hash of the whole"
    )
}
