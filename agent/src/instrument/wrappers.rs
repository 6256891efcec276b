//! The `wrappers` setting: native methods are renamed as their classes load, and Java methods with
//! probes take their place.
//!
//! That adds methods, which a retransformation may neither do nor undo. So a class that was wrapped
//! when it loaded is wrapped whenever it comes by again, in a session or not, and no other class is.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashSet};
use tracecast_classfile::{ClassFile, Method, WrapOptions, wrap_natives};
use tracecast_control::Settings;
use tracecast_trace::MethodId;

use super::jdk;
use super::methods::{self, MethodName};
use super::transform::sees_probes;
use crate::failure;
use crate::jvm::probe_class::{self, Loader};
use crate::jvm::{Env, Error, Identity, Object};
use crate::record::state::When;
use crate::record::thread;

const PREFIX: &std::ffi::CStr = c"$tracecast$";

static IS_ON: AtomicBool = AtomicBool::new(false);
static HAS_BEEN_ON: AtomicBool = AtomicBool::new(false);
/// Each by its loader and its name, which keeps neither alive.
static CLASSES: Mutex<FxHashSet<(Identity, Vec<u8>)>> =
    Mutex::new(FxHashSet::with_hasher(FxBuildHasher));
static METHODS: Mutex<FxHashSet<MethodId>> = Mutex::new(FxHashSet::with_hasher(FxBuildHasher));

pub fn begin(env: Env<'_>, settings: &Settings, when: When) -> Result<(), Error> {
    if !settings.wrappers {
        return Ok(());
    }
    env.tools().set_native_prefix(PREFIX)?;
    HAS_BEEN_ON.store(true, Relaxed);
    IS_ON.store(true, Relaxed);
    if when == When::Live {
        failure::warn(
            "the JVM cannot add methods to a loaded class, so only classes that load from now on \
             get wrappers; to wrap all, start the JVM with task=native,wrappers",
        );
    }
    Ok(())
}

pub fn end() {
    IS_ON.store(false, Relaxed);
}

/// Whether the class-file hook has to stay on after a session.
pub fn need_the_hook() -> bool {
    HAS_BEEN_ON.load(Relaxed)
}

pub fn is_wrapper(method: MethodId) -> bool {
    METHODS.lock().contains(&method)
}

/// The method that wraps this one, if it is a renamed native.
pub fn wrapper_of(native: &MethodName) -> Option<MethodName> {
    let name = native.name.strip_prefix(PREFIX.to_str().ok()?)?;
    Some(MethodName { name: name.to_owned(), ..native.clone() })
}

/// `None` leaves the class as it is. Its natives then get stubs, as the JDK's do.
pub fn wrap(
    env: Env<'_>,
    redefined: Option<&Object>,
    loader: Option<Loader<'_>>,
    bytes: &[u8],
) -> Option<Vec<u8>> {
    let is_wanted = if redefined.is_some() { &HAS_BEEN_ON } else { &IS_ON };
    let loader = loader.filter(|_| is_wanted.load(Relaxed))?;
    let class = ClassFile::parse(bytes).ok()?;
    class.methods().iter().find(|method| method.access.is_native())?;
    let name = methods::dotted(class.name());
    let key = (env.tools().identity(loader.object())?, class.name().to_vec());
    thread::as_agent(|| {
        let may_wrap = match redefined {
            Some(_) => CLASSES.lock().contains(&key),
            None => {
                !jdk::owns(env, &name, Some(loader.object())) && sees_probes(env, loader, &name)
            }
        };
        let id = |method: &Method<'_>| {
            let id = methods::id(&MethodName::of(&name, method), None)?;
            METHODS.lock().insert(id);
            Some(id.0 as i32)
        };
        let options = WrapOptions { probe_class: probe_class::NAME, prefix: PREFIX.to_str().ok()? };
        let wrapped = may_wrap.then(|| wrap_natives(&class, &options, id))?.ok()?.bytes?;
        CLASSES.lock().insert(key);
        Some(wrapped)
    })
}
