//! JVMTI's questions and commands. The JVM checks the types of their arguments itself.

use std::ffi::{CStr, c_char, c_void};
use std::marker::PhantomData;
use std::ptr::null_mut;

use jvmti_bindings::sys::jni::{JNIEnv, jmethodID, jobject, jvalue};
use jvmti_bindings::sys::jvmti::{jvmtiEnv, jvmtiError, jvmtiFrameInfo, jvmtiThreadInfo};
use tracecast_classfile::decode_name;
use tracecast_trace::TextId;

use super::env::jni;
use super::{Env, Error, Global, Local, MethodName, Object};
use crate::failure;

/// Calls a JVMTI function, for a `Result`. The caller vouches for the arguments.
macro_rules! jvmti {
    ($tools:expr, $function:ident $(, $argument:expr)*) => {
        match (*(*$tools.raw()).functions).$function {
            Some(function) => match function($tools.raw() $(, $argument)*) {
                jvmtiError::NONE => Ok(()),
                error => Err(error),
            },
            None => Err(jvmtiError::NOT_AVAILABLE),
        }
    };
}
pub(crate) use jvmti;

/// The agent's JVMTI environment, valid on every thread for the life of the JVM.
#[derive(Clone, Copy)]
pub struct Tools(pub(crate) usize);

/// An object's identity hash. Two of a thousand objects share one with odds of one in 4,000.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Identity(pub u32);

/// What the agent remembers of an object. It goes when the object does, and does not keep it alive.
#[derive(Clone, Copy)]
pub enum Tag {
    /// An index into the table of facts about classes.
    Class(u32),
    Loader {
        sees_probes: bool,
    },
    /// A prepared statement's SQL.
    Statement(TextId),
}

/// A method that is on the calling thread's stack, so that its class cannot be unloaded.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct MethodHandle<'a>(jmethodID, PhantomData<&'a ()>);

impl MethodHandle<'_> {
    /// HotSpot never gives the same number to another method.
    pub fn number(self) -> usize {
        self.0 as usize
    }
}

impl Tools {
    pub(crate) fn raw(self) -> *mut jvmtiEnv {
        self.0 as *mut jvmtiEnv
    }

    /// # Safety
    /// `memory` is null or from JVMTI, and is not used again.
    pub(crate) unsafe fn free<T>(self, memory: *mut T) {
        // SAFETY: as the caller promises.
        let _ = unsafe { jvmti!(self, Deallocate, memory.cast()) };
    }

    /// # Safety
    /// `text` is a string from JVMTI, and is not used again.
    pub(crate) unsafe fn take_text(self, text: *mut c_char) -> String {
        // SAFETY: as the caller promises.
        unsafe {
            let owned = decode_name(CStr::from_ptr(text).to_bytes()).into_owned();
            self.free(text);
            owned
        }
    }

    /// # Safety
    /// `array` is from JVMTI, holds `count` new local references, and is not used again.
    pub(crate) unsafe fn take_objects(
        self,
        env: Env<'_>,
        array: *mut jobject,
        count: i32,
    ) -> Vec<Local<'_>> {
        env.reserve_locals(count + 16);
        // SAFETY: as the caller promises.
        unsafe {
            let objects =
                (0..count as usize).filter_map(|at| Local::own(env, *array.add(at))).collect();
            self.free(array);
            objects
        }
    }

    /// A copy in memory that the JVM will free.
    pub(crate) fn give(self, bytes: &[u8]) -> Result<*mut u8, Error> {
        let size = if failure::injected("jvmti") { -1 } else { bytes.len() as i64 };
        let mut memory = null_mut();
        // SAFETY: on success the memory is new, and as long as the bytes.
        unsafe {
            jvmti!(self, Allocate, size, &raw mut memory)
                .map_err(|error| Error::new("JVMTI's Allocate", error))?;
            memory.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        }
        Ok(memory)
    }

    /// 8 for Java 8, whose JVMTI is 1.2; since 9 the two numbers have been the same.
    pub fn java_version(self) -> u32 {
        let mut version = 0;
        // SAFETY: the pointer is to a live integer.
        let _ = unsafe { jvmti!(self, GetVersionNumber, &raw mut version) };
        (version as u32 >> 16 & 0xfff).max(8)
    }

    pub fn property(self, name: &CStr) -> Option<String> {
        let mut value = null_mut();
        // SAFETY: on success `value` is a string from JVMTI.
        unsafe {
            jvmti!(self, GetSystemProperty, name.as_ptr(), &raw mut value)
                .ok()
                .map(|()| self.take_text(value))
        }
    }

    pub fn identity(self, object: &Object) -> Option<Identity> {
        let mut hash = 0;
        // SAFETY: the pointer is to a live integer.
        unsafe { jvmti!(self, GetObjectHashCode, object.raw(), &raw mut hash) }.ok()?;
        Some(Identity(hash as u32))
    }

    pub fn tag(self, object: &Object) -> Option<Tag> {
        let mut tag = 0;
        // SAFETY: the pointer is to a live integer.
        unsafe { jvmti!(self, GetTag, object.raw(), &raw mut tag) }.ok()?;
        match (tag >> 32, tag as u32) {
            (1, index) => Some(Tag::Class(index)),
            (2, sees_probes) => Some(Tag::Loader { sees_probes: sees_probes != 0 }),
            (3, text) => Some(Tag::Statement(TextId(text))),
            _ => None,
        }
    }

    pub fn set_tag(self, object: &Object, tag: Tag) {
        let (kind, value) = match tag {
            Tag::Class(index) => (1, index),
            Tag::Loader { sees_probes } => (2, sees_probes.into()),
            Tag::Statement(text) => (3, text.0),
        };
        // SAFETY: `object` is a live reference. Without its tag it is only not recognized.
        let _ = unsafe { jvmti!(self, SetTag, object.raw(), kind << 32 | i64::from(value)) };
    }

    /// With dots, such as `java.util.Map$Entry`; an array keeps its descriptor.
    pub fn class_name(self, class: &Object) -> Option<String> {
        let mut signature = null_mut();
        // SAFETY: on success `signature` is a string from JVMTI.
        let signature = unsafe {
            jvmti!(self, GetClassSignature, class.raw(), &raw mut signature, null_mut()).ok()?;
            self.take_text(signature)
        };
        let name = signature.strip_prefix('L').and_then(|name| name.strip_suffix(';'));
        Some(name.unwrap_or(&signature).replace('/', "."))
    }

    /// `None` for the boot loader.
    pub fn class_loader<'a>(self, env: Env<'a>, class: &Object) -> Option<Local<'a>> {
        let mut loader = null_mut();
        // SAFETY: on success `loader` is null or a new local reference.
        unsafe {
            jvmti!(self, GetClassLoader, class.raw(), &raw mut loader)
                .ok()
                .and_then(|()| Local::own(env, loader))
        }
    }

    /// Those that the class itself declares; `None` until it has been linked.
    pub fn interfaces<'a>(self, env: Env<'a>, class: &Object) -> Option<Vec<Local<'a>>> {
        let (mut count, mut array) = (0, null_mut());
        // SAFETY: on success the array is as `take_objects` needs it.
        unsafe {
            jvmti!(self, GetImplementedInterfaces, class.raw(), &raw mut count, &raw mut array)
                .ok()
                .map(|()| self.take_objects(env, array, count))
        }
    }

    /// The loaded classes that are `wanted`. No local reference is left: `-Xcheck:jni` would count
    /// them against any agent that runs while these are retransformed.
    pub fn loaded_classes(
        self,
        env: Env<'_>,
        wanted: impl Fn(&Object) -> bool,
    ) -> Result<Vec<Global>, Error> {
        const DOING: &str = "listing the loaded classes";
        let (mut count, mut array) = (0, null_mut());
        // SAFETY: on success the array is as `take_objects` needs it, and its references are
        // dropped before their frame is popped.
        unsafe {
            let pushed = env.unless_thrown(jni!(env, PushLocalFrame, 16));
            pushed.filter(|&code| code == 0).ok_or_else(|| Error::new(DOING, "no memory"))?;
            let classes =
                jvmti!(self, GetLoadedClasses, &raw mut count, &raw mut array).map(|()| {
                    let all = self.take_objects(env, array, count);
                    all.iter()
                        .filter(|it| wanted(it))
                        .filter_map(|it| Global::new(env, it))
                        .collect()
                });
            jni!(env, PopLocalFrame, null_mut());
            classes.map_err(|error| Error::new(DOING, error))
        }
    }

    pub fn is_modifiable(self, class: &Object) -> bool {
        let mut modifiable = 0;
        // SAFETY: the pointer is to a live boolean.
        unsafe { jvmti!(self, IsModifiableClass, class.raw(), &raw mut modifiable) }.is_ok()
            && modifiable != 0
    }

    /// Whether the class has been initialized. Until then next to none of its code has run.
    pub fn is_initialized(self, class: &Object) -> bool {
        const INITIALIZED: i32 = 4;
        let mut status = 0;
        // SAFETY: the pointer is to a live integer.
        unsafe { jvmti!(self, GetClassStatus, class.raw(), &raw mut status) }.is_ok()
            && status & INITIALIZED != 0
    }

    /// Passes the classes through the class-file hook again: all of them, or on an error none.
    pub fn retransform(self, env: Env<'_>, classes: &[&Object]) -> Result<(), Error> {
        // SAFETY: a `&Object` has the layout of a `jclass`, and the count is the slice's.
        let result = unsafe {
            jvmti!(self, RetransformClasses, classes.len() as i32, classes.as_ptr().cast())
        };
        env.unless_thrown(());
        result.map_err(|error| Error::new("retransforming it", error))?;
        super::compiled_code::note_dependencies_are_recorded();
        Ok(())
    }

    pub fn current_thread(self, env: Env<'_>) -> Option<Local<'_>> {
        let mut thread = null_mut();
        // SAFETY: on success `thread` is null or a new local reference.
        unsafe {
            jvmti!(self, GetCurrentThread, &raw mut thread)
                .ok()
                .and_then(|()| Local::own(env, thread))
        }
    }

    /// Without the data that it may hold.
    pub fn thread_name(self, env: Env<'_>, thread: &Object) -> Option<String> {
        let mut info = jvmtiThreadInfo::default();
        // SAFETY: on success it holds a string from JVMTI and two references, null or new.
        unsafe {
            jvmti!(self, GetThreadInfo, thread.raw(), &raw mut info).ok()?;
            drop((Local::own(env, info.thread_group), Local::own(env, info.context_class_loader)));
            Some(super::thread_name::mask(&self.take_text(info.name)))
        }
    }

    pub fn method_name(self, env: Env<'_>, method: MethodHandle<'_>) -> Option<MethodName> {
        let class = self.class_name(&*self.declaring_class(env, method)?)?;
        let (mut name, mut descriptor) = (null_mut(), null_mut());
        // SAFETY: the method's class is alive, and the results are JVMTI's strings.
        unsafe {
            jvmti!(self, GetMethodName, method.0, &raw mut name, &raw mut descriptor, null_mut())
                .ok()?;
            Some(MethodName {
                class,
                name: self.take_text(name),
                descriptor: self.take_text(descriptor),
            })
        }
    }

    /// The methods of the calling thread's innermost frames, from the top.
    pub fn calling_methods(self, _: Env<'_>, most: u16) -> impl Iterator<Item = MethodHandle<'_>> {
        let (mut frames, mut count) = (vec![jvmtiFrameInfo::default(); most.into()], 0);
        // SAFETY: the buffer holds as many frames as are asked for. On an error the count stays 0.
        let _ = unsafe {
            jvmti!(
                self,
                GetStackTrace,
                null_mut(),
                0,
                most.into(),
                frames.as_mut_ptr(),
                &raw mut count
            )
        };
        frames.into_iter().take(count as usize).map(|frame| MethodHandle(frame.method, PhantomData))
    }

    /// The classes of the first few of those.
    pub fn calling_classes(self, env: Env<'_>) -> impl Iterator<Item = Local<'_>> {
        self.calling_classes_within(env, 24)
    }

    pub fn calling_classes_within(
        self,
        env: Env<'_>,
        most: u16,
    ) -> impl Iterator<Item = Local<'_>> {
        self.calling_methods(env, most).filter_map(move |method| self.declaring_class(env, method))
    }

    fn declaring_class<'a>(self, env: Env<'a>, method: MethodHandle<'_>) -> Option<Local<'a>> {
        let mut class = null_mut();
        // SAFETY: the method's class is alive, and the result is a new reference.
        unsafe {
            jvmti!(self, GetMethodDeclaringClass, method.0, &raw mut class)
                .ok()
                .and_then(|()| Local::own(env, class))
        }
    }

    /// An object in a local variable of the calling thread's top frame.
    pub fn local_object(self, env: Env<'_>, slot: u16) -> Option<Local<'_>> {
        let mut value = null_mut();
        // SAFETY: on success `value` is null or a new local reference.
        unsafe {
            jvmti!(self, GetLocalObject, null_mut(), 0, slot.into(), &raw mut value)
                .ok()
                .and_then(|()| Local::own(env, value))
        }
    }

    /// Runs `work` on a daemon thread of the system group, which the application's own counts of
    /// its threads do not see.
    pub fn run_agent_thread(
        self,
        env: Env<'_>,
        name: &CStr,
        work: fn(Env<'_>),
    ) -> Result<(), Error> {
        extern "system" fn run(_: *mut jvmtiEnv, env: *mut JNIEnv, work: *mut c_void) {
            // SAFETY: `work` is the function passed below, and `env` is this new thread's.
            let (work, env) = unsafe {
                (std::mem::transmute::<*mut c_void, fn(Env<'_>)>(work), Env::from_raw(env))
            };
            failure::guard(|| work(env));
        }
        const DOING: &str = "starting the agent's thread";
        const NORMAL_PRIORITY: i32 = 5;
        let thread =
            self.new_system_thread(env, name).ok_or_else(|| Error::new(DOING, "an exception"))?;
        // SAFETY: the thread is new, and `run` expects this argument.
        unsafe {
            jvmti!(
                self,
                RunAgentThread,
                thread.raw(),
                Some(run),
                work as *const c_void,
                NORMAL_PRIORITY
            )
        }
        .map_err(|error| Error::new(DOING, error))
    }

    pub(crate) fn new_system_thread<'a>(self, env: Env<'a>, name: &CStr) -> Option<Local<'a>> {
        let (class, name) = (env.find_class(c"java/lang/Thread")?, env.new_string(name)?);
        let (mut count, mut array) = (0, null_mut());
        // SAFETY: on success the array is as `take_objects` needs it, and holds thread groups, so
        // the constructor's arguments fit it.
        unsafe {
            jvmti!(self, GetTopThreadGroups, &raw mut count, &raw mut array).ok()?;
            let groups = self.take_objects(env, array, count);
            let constructor =
                env.method_id(&class, c"<init>", c"(Ljava/lang/ThreadGroup;Ljava/lang/String;)V")?;
            let arguments = [jvalue { l: groups.first()?.raw() }, jvalue { l: name.raw() }];
            env.returned(jni!(env, NewObjectA, class.raw(), constructor, arguments.as_ptr()))
        }
    }
}
