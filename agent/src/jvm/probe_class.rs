//! The probe class, `java.lang.TracecastProbe`: defining it, and calling it.

use std::sync::OnceLock;

use jvmti_bindings::sys::jni::jvalue;
use tracecast_classfile::rename_class;

use super::env::jni;
use super::{Env, Error, Global, Object};

pub const NAME: &str = "java/lang/TracecastProbe";

static BYTES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/java/lang/TracecastProbe.class"));
static CLASS: OnceLock<Global> = OnceLock::new();

/// Defines it in the boot loader, which leaves the boot class path and the class archives alone.
pub fn define(env: Env<'_>) -> Result<(), Error> {
    const DOING: &str = "defining java.lang.TracecastProbe";
    let (jdk_unsafe, force_inline) = match env.tools().java_version() {
        ..=8 => ("sun/misc/Unsafe", "java/lang/invoke/ForceInline"),
        _ => ("jdk/internal/misc/Unsafe", "jdk/internal/vm/annotation/ForceInline"),
    };
    let bytes = rename_class(BYTES, "tracecast/Unsafe", jdk_unsafe)
        .and_then(|bytes| rename_class(&bytes, "tracecast/ForceInline", force_inline))
        .map_err(|error| Error::new(DOING, error))?;
    let (name, loader) = (c"java/lang/TracecastProbe".as_ptr(), std::ptr::null_mut());
    // SAFETY: the name ends in a zero, and the length is that of the bytes.
    let class = unsafe {
        env.returned(jni!(
            env,
            DefineClass,
            name,
            loader,
            bytes.as_ptr().cast(),
            bytes.len() as i32
        ))
    }
    .and_then(|class| Global::new(env, &class))
    .ok_or_else(|| Error::new(DOING, "an exception: is another copy of Tracecast loaded?"))?;
    // SAFETY: it is a class, and the method takes no arguments.
    unsafe { env.call_static(CLASS.get_or_init(|| class), c"link", c"()V", &[]) }
        .map(drop)
        .ok_or_else(|| Error::new(DOING, "an exception: Tracecast needs HotSpot 8 or later"))
}

/// How the agent hears of a call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Way {
    Jni,
    JavaLogging,
    Events,
}

/// Makes `calls` empty calls.
pub fn calibrate(env: Env<'_>, way: Way, calls: i32) {
    let name = match way {
        Way::Jni => c"calibrate",
        Way::JavaLogging => c"calibrateUntimed",
        Way::Events => c"calibrateEvents",
    };
    if let Some(class) = CLASS.get() {
        // SAFETY: it is a class, and these methods take one int.
        unsafe { env.call_static(class, name, c"(I)V", &[jvalue { i: calls }]) };
    }
}

/// Calls every probe that often, as in a call that `is_recorded` or is not.
pub fn exercise(env: Env<'_>, is_recorded: bool, calls: i32) {
    let arguments = [jvalue { i: is_recorded.into() }, jvalue { i: calls }];
    if let Some(class) = CLASS.get() {
        // SAFETY: it is a class, and the method takes two ints.
        unsafe { env.call_static(class, c"exercise", c"(II)V", &arguments) };
    }
}

/// The loader that defines a class, as the JVM gave it to the class-file hook.
#[derive(Clone, Copy)]
pub struct Loader<'a>(pub(crate) &'a Object);

impl<'a> Loader<'a> {
    pub fn object(self) -> &'a Object {
        self.0
    }

    /// Every loader should pass `java.*` up, but a sandbox may allow only the names on a list.
    pub fn sees_probe_class(self, env: Env<'_>) -> bool {
        env.can_load(Some(self), c"java.lang.TracecastProbe")
    }
}
