//! `probes=events`: the JVM reports every call, and no class is rewritten.
//!
//! Classes still pass the class-file hook, so the same methods are selected, and each event ends
//! in the same code as a probe. That makes it an independent check on the rewriter.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use tracecast_trace::Action;

use super::lifecycle;
use crate::collect::requests::{self, Captures, Ending};
use crate::instrument::methods::{self, Probe};
use crate::instrument::{Site, SiteId, reveal};
use crate::jvm::{Env, Global, MethodHandle, Object};
use crate::record::{CallDepth, Frame, probe_cost, thread};

pub enum Returned<'a> {
    /// Also for no result and for a primitive.
    Object(Option<&'a Object>),
    True,
    Threw,
}

thread_local! {
    static PROBES: RefCell<FxHashMap<usize, Option<Probe>>> = RefCell::default();
}

/// To be called before JNI is used in an event. For each method that returns an object, Java 17
/// leaves a local reference behind, and `-Xcheck:jni` counts those against whoever uses JNI next,
/// with a warning on the application's standard output. Asking for room starts the count afresh.
pub fn disown_leftovers(env: Env<'_>) {
    /// The checker ignores a request for no more than it grants unasked, which is 32.
    const ROOM: i32 = 64;
    if lifecycle::has_method_events() {
        env.reserve_locals(ROOM);
    }
}

fn probe_of(env: Env<'_>, method: MethodHandle<'_>) -> Option<Probe> {
    let look_up = || {
        disown_leftovers(env);
        let name = env.tools().method_name(env, method)?;
        if name.class == "java.lang.TracecastProbe" {
            return (name.name == "nothing").then_some(Probe::Timed(probe_cost::METHOD));
        }
        methods::probe(&name)
    };
    PROBES
        .try_with(|known| *known.borrow_mut().entry(method.number()).or_insert_with(look_up))
        .ok()?
        .inspect(|_| disown_leftovers(env))
}

pub fn entered(env: Env<'_>, method: MethodHandle<'_>) {
    let (depth, hook) = match probe_of(env, method) {
        None => return,
        Some(Probe::Timed(id)) => (thread::enter(env, id.into(), reveal::expand), None),
        Some(Probe::Hook(id)) => {
            let Some(site) = id.site() else { return };
            let kept = capture(env, site);
            let this = kept[0].as_deref().filter(|_| site.name.name != "<init>");
            (
                requests::enter(env, id.into(), Captures { this, ..captures(&kept) }),
                Some((id.into(), kept)),
            )
        }
    };
    thread::with(|recorder| {
        // Inside a recorded call each one is kept, or a recursive one's exit would end the outer.
        if depth != CallDepth::NONE || !recorder.frames.is_empty() {
            recorder.frames.push(Frame { method: method.number(), depth, hook });
        }
    });
}

/// `returned` is given the method's descriptor.
pub fn exited<'a>(
    env: Env<'_>,
    method: MethodHandle<'_>,
    returned: impl FnOnce(&str) -> Returned<'a>,
) {
    if probe_of(env, method).is_none() {
        return;
    }
    let frame =
        thread::with(|recorder| recorder.frames.pop_if(|frame| frame.method == method.number()));
    let Some(Frame { depth, hook, .. }) = frame.filter(|frame| frame.depth != CallDepth::NONE)
    else {
        return;
    };
    let Some((id, kept)) = hook else {
        let threw = matches!(returned("()V"), Returned::Threw);
        return thread::exit(depth, if threw { Action::Throw } else { Action::Return });
    };
    let (id, captures) = (SiteId::from(id), captures(&kept));
    let ending = match id.site().map(|site| returned(&site.name.descriptor)) {
        Some(Returned::Object(result)) => Ending::Returned(result),
        Some(Returned::True) => Ending::Returned(captures.this),
        _ => Ending::Threw(None),
    };
    requests::exit(env, id, depth, captures, ending);
}

fn captures([this, first, second]: &[Option<Global>; 3]) -> Captures<'_> {
    Captures { this: this.as_deref(), first: first.as_deref(), second: second.as_deref() }
}

fn capture(env: Env<'_>, site: &Site) -> [Option<Global>; 3] {
    let receiver = u16::from(!site.is_static);
    let [first, second] = site
        .arguments()
        .map(|position| Some(receiver + object_slot(&site.name.descriptor, position?)?));
    [(!site.is_static).then_some(0), first, second]
        .map(|slot| Global::new(env, &*env.tools().local_object(env, slot?)?))
}

/// How many local variables come before the parameter at `position`, if that is an object.
fn object_slot(descriptor: &str, position: u8) -> Option<u16> {
    let (mut rest, mut slot) = (descriptor.strip_prefix('(')?, 0);
    for _ in 0..position {
        slot += if rest.starts_with(['J', 'D']) { 2 } else { 1 };
        let element = rest.trim_start_matches('[');
        rest = match element.as_bytes().first()? {
            b')' => return None,
            b'L' => element.split_once(';')?.1,
            _ => element.get(1..)?,
        };
    }
    rest.starts_with(['L', '[']).then_some(slot)
}

#[cfg(test)]
mod tests {
    use super::object_slot;

    #[test]
    fn wide_primitives_take_two_slots_and_their_arrays_one() {
        let slots: Vec<_> =
            (0..6).map(|position| object_slot("(J[DLa/B;[[La/C;I)La/D;", position)).collect();
        assert_eq!(slots, [None, Some(2), Some(3), Some(4), None, None]);
    }
}
