//! References to Java objects, each deleted when it is dropped.

use std::ops::Deref;
use std::ptr::NonNull;

use jvmti_bindings::sys::jni::jobject;

use super::env::{Env, jni};
use super::events;

/// A `&Object` is a JNI reference that is not null, and an `Option<&Object>` is any `jobject`.
/// It has no size and is never read. The raw pointer keeps it on its thread.
#[repr(C)]
pub struct Object(std::marker::PhantomData<*mut ()>, [u8; 0]);

impl Object {
    /// # Safety
    /// `raw` is null, or a reference that stays valid for `'a`.
    pub(crate) unsafe fn from_raw<'a>(raw: jobject) -> Option<&'a Self> {
        // SAFETY: any address but null is valid for a type with no size and an alignment of 1.
        unsafe { raw.cast::<Self>().as_ref() }
    }

    pub(crate) fn raw(&self) -> jobject {
        std::ptr::from_ref(self).cast_mut().cast()
    }
}

pub struct Local<'a> {
    env: Env<'a>,
    object: &'a Object,
}

impl<'a> Local<'a> {
    /// # Safety
    /// `raw` is null, or a local reference of this thread that nothing else deletes.
    pub(crate) unsafe fn own(env: Env<'a>, raw: jobject) -> Option<Self> {
        // SAFETY: a local reference lasts as long as the native call that `env` belongs to.
        unsafe { Object::from_raw(raw) }.map(|object| Self { env, object })
    }
}

impl Deref for Local<'_> {
    type Target = Object;

    fn deref(&self) -> &Object {
        self.object
    }
}

impl Drop for Local<'_> {
    fn drop(&mut self) {
        // SAFETY: this value owns the reference, and every borrow of it has ended.
        unsafe { jni!(self.env, DeleteLocalRef, self.object.raw()) }
    }
}

/// Keeps its object alive.
pub struct Global(NonNull<std::ffi::c_void>);

/// Lets its object be collected.
pub struct Weak(NonNull<std::ffi::c_void>);

// SAFETY: JNI allows global references, strong and weak, on every thread.
unsafe impl Send for Global {}
// SAFETY: as above.
unsafe impl Sync for Global {}
// SAFETY: as above.
unsafe impl Send for Weak {}
// SAFETY: as above.
unsafe impl Sync for Weak {}

impl Global {
    pub fn new(env: Env<'_>, object: &Object) -> Option<Self> {
        // SAFETY: `object` is a live reference.
        NonNull::new(unsafe { jni!(env, NewGlobalRef, object.raw()) }).map(Self)
    }
}

impl Deref for Global {
    type Target = Object;

    fn deref(&self) -> &Object {
        // SAFETY: the reference is not null, and is valid until `self` is dropped.
        unsafe { self.0.cast().as_ref() }
    }
}

impl Weak {
    pub fn new(env: Env<'_>, object: &Object) -> Option<Self> {
        // SAFETY: `object` is a live reference.
        let raw = unsafe { jni!(env, NewWeakGlobalRef, object.raw()) };
        env.unless_thrown(raw).and_then(NonNull::new).map(Self)
    }

    pub fn is(&self, env: Env<'_>, object: &Object) -> bool {
        // SAFETY: both are references; a weak one may be compared after its object is gone.
        unsafe { jni!(env, IsSameObject, self.0.as_ptr(), object.raw()) != 0 }
    }

    /// Unlike [`Self::upgrade`], it does not make a concurrent collector take the object for alive.
    pub fn is_cleared(&self, env: Env<'_>) -> bool {
        // SAFETY: a weak reference may be compared with null at any time.
        unsafe { jni!(env, IsSameObject, self.0.as_ptr(), std::ptr::null_mut()) != 0 }
    }

    pub fn upgrade<'a>(&self, env: Env<'a>) -> Option<Local<'a>> {
        // SAFETY: NewLocalRef takes a weak reference, and gives a new local one or null.
        unsafe { Local::own(env, jni!(env, NewLocalRef, self.0.as_ptr())) }
    }
}

// A thread that is not the JVM's cannot delete a reference. Only the writer is one, and it drops
// references only while the JVM dies.

impl Drop for Global {
    fn drop(&mut self) {
        // SAFETY: this value owns the reference, and every borrow of it has ended.
        events::if_attached(|env| unsafe { jni!(env, DeleteGlobalRef, self.0.as_ptr()) });
    }
}

impl Drop for Weak {
    fn drop(&mut self) {
        // SAFETY: this value owns the reference.
        events::if_attached(|env| unsafe { jni!(env, DeleteWeakGlobalRef, self.0.as_ptr()) });
    }
}
