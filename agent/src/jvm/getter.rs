//! Reads from the application's objects, by the names of their methods and fields.
//!
//! A member is looked up in the class of the very object at hand, so an object of an unexpected
//! type gives `None`, never a wrong call. So does a getter that throws.

use std::ffi::CStr;

use jvmti_bindings::sys::jni::{jfieldID, jmethodID, jvalue};

use super::env::jni;
use super::{ClassCache, Env, Local, Object};

pub struct Getter {
    /// Names and descriptors, tried in order.
    forms: &'static [(&'static CStr, &'static CStr)],
    found: ClassCache<Option<(usize, &'static CStr)>>,
}

impl Getter {
    pub const fn new(forms: &'static [(&'static CStr, &'static CStr)]) -> Self {
        Self { forms, found: ClassCache::new() }
    }

    /// The method in the class of `object`, if its descriptor starts with `shape`.
    fn method(&self, env: Env<'_>, object: &Object, shape: &[u8]) -> Option<jmethodID> {
        let look_up = |class: &Object| {
            self.forms.iter().find_map(|&(name, descriptor)| {
                // SAFETY: the cache passes a class.
                unsafe { env.method_id(class, name, descriptor) }
                    .map(|id| (id as usize, descriptor))
            })
        };
        let (id, descriptor) = self.found.get(env, object, look_up)??;
        descriptor.to_bytes().starts_with(shape).then_some(id as jmethodID)
    }

    fn call<'a>(
        &self,
        env: Env<'a>,
        object: &Object,
        shape: &[u8],
        argument: jvalue,
    ) -> Option<Local<'a>> {
        let method = self.method(env, object, shape)?;
        // SAFETY: the method is the object's own, and by `shape` it returns an object and takes
        // nothing or this argument.
        unsafe {
            env.returned(jni!(env, CallObjectMethodA, object.raw(), method, &raw const argument))
        }
    }

    pub fn object<'a>(&self, env: Env<'a>, object: &Object) -> Option<Local<'a>> {
        self.call(env, object, b"()L", jvalue { j: 0 })
    }

    pub fn object_at<'a>(&self, env: Env<'a>, object: &Object, index: i32) -> Option<Local<'a>> {
        self.call(env, object, b"(I)L", jvalue { i: index })
    }

    /// An array of objects.
    pub(super) fn array<'a>(&self, env: Env<'a>, object: &Object) -> Option<Local<'a>> {
        self.call(env, object, b"()[L", jvalue { j: 0 })
    }

    pub fn objects<'a>(&self, env: Env<'a>, object: &Object) -> Option<Vec<Local<'a>>> {
        // SAFETY: by its descriptor the method returns an array of objects.
        self.array(env, object).map(|array| unsafe { env.elements(&array) })
    }

    pub fn objects_at<'a>(&self, env: Env<'a>, object: &Object, at: i32) -> Option<Vec<Local<'a>>> {
        let array = self.call(env, object, b"(I)[L", jvalue { i: at })?;
        // SAFETY: by its descriptor the method returns an array of objects.
        Some(unsafe { env.elements(&array) })
    }

    /// See [`Env::text`].
    pub fn text(&self, env: Env<'_>, object: &Object, limit: usize) -> Option<String> {
        env.text(&*self.object(env, object)?, limit)
    }

    /// For a method that takes any object.
    pub fn int_for(&self, env: Env<'_>, object: &Object, argument: &Object) -> Option<i32> {
        let method = self.method(env, object, b"(Ljava/lang/Object;)I")?;
        let argument = jvalue { l: argument.raw() };
        // SAFETY: the method is the object's own, takes any object and returns an int.
        env.unless_thrown(unsafe {
            jni!(env, CallIntMethodA, object.raw(), method, &raw const argument)
        })
    }

    pub fn flag(&self, env: Env<'_>, object: &Object) -> Option<bool> {
        let method = self.method(env, object, b"()Z")?;
        // SAFETY: the method is the object's own, takes nothing and returns a boolean.
        env.unless_thrown(unsafe {
            jni!(env, CallBooleanMethodA, object.raw(), method, std::ptr::null()) != 0
        })
    }

    pub fn int(&self, env: Env<'_>, object: &Object) -> Option<i32> {
        let method = self.method(env, object, b"()I")?;
        // SAFETY: the method is the object's own, takes nothing and returns an int.
        env.unless_thrown(unsafe {
            jni!(env, CallIntMethodA, object.raw(), method, std::ptr::null())
        })
    }
}

/// An instance field that holds an object.
pub struct Field {
    /// Names and descriptors, tried in order.
    forms: &'static [(&'static CStr, &'static CStr)],
    found: ClassCache<Option<usize>>,
}

impl Field {
    pub const fn new(forms: &'static [(&'static CStr, &'static CStr)]) -> Self {
        Self { forms, found: ClassCache::new() }
    }

    pub fn object<'a>(&self, env: Env<'a>, object: &Object) -> Option<Local<'a>> {
        let look_up = |class: &Object| {
            let mut forms = self.forms.iter().filter(|form| form.1.to_bytes().starts_with(b"L"));
            forms.find_map(|&(name, descriptor)| {
                // SAFETY: the cache passes a class.
                Some(unsafe { env.field_id(class, name, descriptor) }? as usize)
            })
        };
        let field = self.found.get(env, object, look_up)?? as jfieldID;
        // SAFETY: the field is the object's own, and holds an object.
        unsafe { Local::own(env, jni!(env, GetObjectField, object.raw(), field)) }
    }
}
