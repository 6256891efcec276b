//! Gives native methods their stubs as the JVM binds them, by name or through `RegisterNatives`.
//!
//! Until the JVM is up a method cannot be asked for its name or its signature. Its stub then passes
//! calls straight through, and is told later what it stands for.

use std::sync::OnceLock;

use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};
use tracecast_trace::{MethodId, NativeLibrary, NativeUnseen, UnseenCause};

use super::runtime;
use super::signature::Signature;
use super::transitions::{self, Code, EarlyMethod};
use crate::instrument::methods::{self, MethodName};
use crate::instrument::wrappers;
use crate::jvm::{Env, Error, MethodHandle, Tools};
use crate::record::outbox;

pub struct Stub {
    /// The native method's own code.
    pub code: Code,
    /// Empty for a method that is not counted, or not yet.
    pub counted: OnceLock<(MethodId, Signature)>,
}

/// By the stubs' numbers. Never freed: a thread may be in one, and compiled code holds their addresses.
static STUBS: boxcar::Vec<Stub> = boxcar::Vec::new();

struct Bindings {
    is_watching: bool,
    unnamed: Vec<(usize, EarlyMethod)>,
    /// A class that is loaded again and again takes the same stubs each time.
    stubs: FxHashMap<(MethodId, Code), usize>,
    libraries: FxHashMap<MethodId, String>,
    unseen: FxHashMap<MethodName, UnseenCause>,
}

/// Never held across a call into the JVM.
static BINDINGS: Mutex<Bindings> = Mutex::new(Bindings {
    is_watching: false,
    unnamed: Vec::new(),
    stubs: FxHashMap::with_hasher(FxBuildHasher),
    libraries: FxHashMap::with_hasher(FxBuildHasher),
    unseen: FxHashMap::with_hasher(FxBuildHasher),
});

#[inline]
pub fn stub(number: usize) -> Option<&'static Stub> {
    STUBS.get(number)
}

pub(super) fn watch_from_launch(tools: Tools) -> Result<(), Error> {
    transitions::watch_bindings(tools)?;
    BINDINGS.lock().is_watching = true;
    Ok(())
}

/// Once it has begun, the watch goes on between sessions, so that the next one misses nothing more.
pub(super) fn watch(env: Env<'_>) -> Result<(), Error> {
    if !BINDINGS.lock().is_watching {
        watch_from_launch(env.tools())?;
        let earlier = env.tools().loaded_natives(env)?;
        for name in earlier.into_iter().filter(|name| !runtime::owns(name)) {
            BINDINGS.lock().unseen.entry(name).or_insert(UnseenCause::LoadedEarlier);
        }
    }
    let unnamed = std::mem::take(&mut BINDINGS.lock().unnamed);
    for (number, method) in unnamed {
        let name = env.tools().method_name(env, method.handle());
        if let (Some(name), Some(stub)) = (name.filter(|it| !runtime::owns(it)), stub(number)) {
            let library = stub.code.library();
            count(name, stub.code, library, Some(number));
        }
    }
    publish();
    Ok(())
}

/// The library of code that is neither the JVM's nor the agent's. The inner `None` is generated code.
fn foreign_library(code: Code) -> Option<Option<String>> {
    let library = (!code.is_the_agents()).then(|| code.library())?;
    (library.as_deref() != Some(runtime::LIBRARY)).then_some(library)
}

fn new_stub(code: Code) -> usize {
    STUBS.push(Stub { code, counted: OnceLock::new() })
}

/// The stub of a function that does nothing, under an id that no method has.
pub(super) fn stub_for_nothing() -> Option<Code> {
    static NUMBER: OnceLock<usize> = OnceLock::new();
    let counted = OnceLock::from((MethodId::FOLDED, Signature::default()));
    let new = || STUBS.push(Stub { code: transitions::nothing(), counted });
    transitions::stub_code(*NUMBER.get_or_init(new))
}

/// Gives the code to bind the method to instead.
pub fn bound_early(method: EarlyMethod, code: Code) -> Option<Code> {
    foreign_library(code)?;
    let number = new_stub(code);
    BINDINGS.lock().unnamed.push((number, method));
    transitions::stub_code(number)
}

/// As [`bound_early`], once the JVM is up.
pub fn bound(env: Env<'_>, method: MethodHandle<'_>, code: Code) -> Option<Code> {
    let library = foreign_library(code)?;
    let name = env.tools().method_name(env, method).filter(|name| !runtime::owns(name))?;
    match wrappers::wrapper_of(&name) {
        Some(wrapper) => {
            note_library(methods::id(&wrapper, None)?, library);
            None
        }
        None => count(name, code, library, None),
    }
}

/// Has the method's calls counted by the stub that it has, or else by the one that this gives.
fn count(
    name: MethodName,
    code: Code,
    library: Option<String>,
    has: Option<usize>,
) -> Option<Code> {
    let id = methods::id(&name, None)?;
    let mut bindings = BINDINGS.lock();
    let number =
        has.unwrap_or_else(|| *bindings.stubs.entry((id, code)).or_insert_with(|| new_stub(code)));
    let Some(stub_code) = transitions::stub_code(number) else {
        let cause =
            if transitions::has_stubs() { UnseenCause::OutOfStubs } else { UnseenCause::NoStubs };
        if bindings.unseen.insert(name.clone(), cause) != Some(cause) {
            publish_unseen(name, cause);
        }
        return None;
    };
    bindings.unseen.remove(&name);
    drop(bindings);
    stub(number)?.counted.get_or_init(|| (id, Signature::of(&name.descriptor)));
    note_library(id, library);
    Some(stub_code)
}

fn note_library(method: MethodId, library: Option<String>) {
    let Some(library) = library else { return };
    if BINDINGS.lock().libraries.insert(method, library.clone()).is_none() {
        outbox::record(NativeLibrary { method, library });
    }
}

fn publish_unseen(MethodName { class, name, descriptor }: MethodName, cause: UnseenCause) {
    outbox::record(NativeUnseen { class, name, descriptor, cause });
}

/// Tells a new trace what is known from before it.
fn publish() {
    let bindings = BINDINGS.lock();
    for (&method, library) in &bindings.libraries {
        outbox::record(NativeLibrary { method, library: library.clone() });
    }
    bindings.unseen.iter().for_each(|(name, &cause)| publish_unseen(name.clone(), cause));
}
