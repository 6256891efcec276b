//! Finds methods, by an instruction that calls them or by name, without loading or initializing a class.

use std::ffi::CString;
use std::ptr::null_mut;

use jvmti_bindings::sys::jni::{jmethodID, jvalue};
use jvmti_bindings::sys::jvmti::jvmtiError;
use tracecast_classfile::{CallSite, decode_name};

use super::stacks::{Location, MethodKey};
use super::{Env, Local, MethodName, Object, Tools, jni, jvmti};

impl Tools {
    /// As the code names it, so it may be an interface's. `None` where the instruction is no call.
    pub fn callee_at(self, env: Env<'_>, at: Location) -> Option<MethodKey> {
        let (caller, name) = self.resolve(env, at.method)?;
        // A class that the JVM made ends in a number. Java 8 can crash on giving its constants.
        if name.class.rsplit('.').next()?.starts_with(|it: char| it.is_ascii_digit()) {
            return None;
        }
        let site = CallSite::at(&self.code_of(at.method, &caller)?, at.pc)?;
        let (count, constants) = self.constants_of(&caller)?;
        let [class, name, descriptor] = site.callee(count, &constants)?;
        let class = env.loaded_beside(&caller, &class.replace('/', "."))?;
        self.inherited_method(env, class, &name, &descriptor)
    }

    pub fn is_abstract(self, method: MethodKey) -> bool {
        const ABSTRACT: i32 = 0x400;
        self.modifiers(method.0 as jmethodID).is_some_and(|it| it & ABSTRACT != 0)
    }

    pub fn code(self, env: Env<'_>, method: MethodKey) -> Option<Vec<u8>> {
        self.code_of(method, &self.resolve(env, method)?.0)
    }

    /// What a virtual call of `method` runs, for each of these classes that has it.
    pub fn implementations(
        self,
        env: Env<'_>,
        method: MethodKey,
        classes: &[String],
        neighbours: &[Local<'_>],
    ) -> Vec<MethodKey> {
        let Some((base, name)) = self.resolve(env, method) else { return Vec::new() };
        let of_class = |class: &String| {
            let class = neighbours.iter().find_map(|it| env.loaded_beside(it, class))?;
            // SAFETY: both are live references to classes, and the function does not throw.
            let has_it = unsafe { jni!(env, IsAssignableFrom, class.raw(), base.raw()) } != 0;
            has_it.then(|| self.inherited_method(env, class, &name.name, &name.descriptor))?
        };
        classes.iter().filter_map(of_class).collect()
    }

    /// The method of this name, as the first of these classes' loaders that has loaded it knows it.
    pub fn find_method(
        self,
        env: Env<'_>,
        wanted: &MethodName,
        neighbours: &[Local<'_>],
    ) -> Option<MethodKey> {
        let class = neighbours.iter().find_map(|it| env.loaded_beside(it, &wanted.class))?;
        self.declared_method(&class, &wanted.name, &wanted.descriptor)
    }

    /// One class for each loader among the methods' classes.
    pub fn one_class_a_loader<'a>(
        self,
        env: Env<'a>,
        methods: impl Iterator<Item = MethodKey>,
    ) -> Vec<Local<'a>> {
        let (mut classes, mut loaders) = (Vec::new(), Vec::new());
        for (class, _) in methods.filter_map(|it| self.resolve(env, it)) {
            let loader = self.class_loader(env, &class).map(|it| self.identity(&it));
            if !loaders.contains(&loader) {
                loaders.push(loader);
                classes.push(class);
            }
        }
        classes
    }

    /// The reference to its class keeps the method alive.
    fn code_of(self, method: MethodKey, _class: &Object) -> Option<Vec<u8>> {
        let (method, mut length, mut bytes) = (method.0 as jmethodID, 0, null_mut());
        // SAFETY: JVMTI checks the id, and on success gives `length` bytes of its own memory.
        unsafe {
            jvmti!(self, GetBytecodes, method, &raw mut length, &raw mut bytes).ok()?;
            self.take_bytes(bytes, length)
        }
    }

    fn constants_of(self, class: &Object) -> Option<(u16, Vec<u8>)> {
        let (class, mut count, mut length, mut bytes) = (class.raw(), 0, 0, null_mut());
        // SAFETY: on success JVMTI gives `length` bytes of its own memory.
        unsafe {
            jvmti!(self, GetConstantPool, class, &raw mut count, &raw mut length, &raw mut bytes)
                .ok()?;
            let constants = self.take_bytes(bytes, length)?;
            Some((count.try_into().ok()?, constants))
        }
    }

    /// # Safety
    /// `bytes` is null, or `length` bytes that JVMTI allocated.
    unsafe fn take_bytes(self, bytes: *mut u8, length: i32) -> Option<Vec<u8>> {
        // SAFETY: as the caller promises. They are copied before they are freed.
        (!bytes.is_null()).then(|| unsafe {
            let copy = std::slice::from_raw_parts(bytes, length as usize).to_vec();
            self.free(bytes);
            copy
        })
    }

    fn inherited_method<'a>(
        self,
        env: Env<'a>,
        class: Local<'a>,
        name: &str,
        descriptor: &str,
    ) -> Option<MethodKey> {
        std::iter::successors(Some(class), |it| env.superclass(it))
            .find_map(|class| self.declared_method(&class, name, descriptor))
    }

    fn declared_method(self, class: &Object, name: &str, descriptor: &str) -> Option<MethodKey> {
        let is_it =
            |found: &[u8], its: &[u8]| decode_name(found) == name && decode_name(its) == descriptor;
        let mut methods = self.method_ids(class)?.into_iter();
        // SAFETY: the reference keeps the methods' class alive.
        let found = methods.find(|&it| unsafe { self.with_signature(it, is_it) } == Some(true));
        found.map(|method| MethodKey(method as usize))
    }
}

impl<'a> Env<'a> {
    /// The class of this dotted name that the loader of `neighbour` has given out already. No code of
    /// that loader's own runs.
    fn loaded_beside(self, neighbour: &Object, name: &str) -> Option<Local<'a>> {
        let name = CString::new(name).ok()?;
        let Some(loader) = self.tools().class_loader(self, neighbour) else {
            return self.load_beside(neighbour, &name);
        };
        let (class, name) = (self.find_class(c"java/lang/ClassLoader")?, self.new_string(&name)?);
        let arguments = [jvalue { l: name.raw() }];
        // SAFETY: the loader is the JVM's answer, and this final method of its takes one string.
        unsafe {
            let descriptor = c"(Ljava/lang/String;)Ljava/lang/Class;";
            let method = self.method_id(&class, c"findLoadedClass", descriptor)?;
            self.returned(jni!(self, CallObjectMethodA, loader.raw(), method, arguments.as_ptr()))
        }
    }
}
