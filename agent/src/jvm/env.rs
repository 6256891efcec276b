//! JNI on the calling thread. No function here leaves an exception pending.

use std::ffi::CStr;
use std::marker::PhantomData;
use std::sync::OnceLock;

use jvmti_bindings::sys::jni::{JNIEnv, jclass, jfieldID, jmethodID, jvalue};
use tracecast_trace::ThreadId;

use super::probe_class::Loader;
use super::{Global, Local, Object, Tools};

/// Calls a JNI function. The caller vouches for the arguments.
macro_rules! jni {
    ($env:expr, $function:ident $(, $argument:expr)*) => {
        ((**$env.raw()).$function)($env.raw() $(, $argument)*)
    };
}
pub(crate) use jni;

/// Valid on one thread, for the native call or the event that it came with.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Env<'a>(*mut JNIEnv, PhantomData<&'a ()>);

/// Classes of the boot loader, which are never unloaded.
struct Basics {
    string: Global,
    class: Global,
    thread: Global,
    thread_id: usize,
}

impl<'a> Env<'a> {
    /// # Safety
    /// `raw` is the calling thread's, and no exception is pending.
    pub(crate) unsafe fn from_raw(raw: *mut JNIEnv) -> Self {
        Self(raw, PhantomData)
    }

    pub(crate) fn raw(self) -> *mut JNIEnv {
        self.0
    }

    pub fn tools(self) -> Tools {
        super::events::tools()
    }

    /// `value`, unless the call that gave it threw. Then the exception is cleared.
    pub(crate) fn unless_thrown<T>(self, value: T) -> Option<T> {
        // SAFETY: both functions may be called at any time.
        unsafe {
            if jni!(self, ExceptionCheck) == 0 {
                return Some(value);
            }
            jni!(self, ExceptionClear);
        }
        None
    }

    /// # Safety
    /// `raw` is what a JNI function has just returned as a new local reference.
    pub(crate) unsafe fn returned(self, raw: jclass) -> Option<Local<'a>> {
        // SAFETY: as the caller promises.
        self.unless_thrown(raw).and_then(|raw| unsafe { Local::own(self, raw) })
    }

    /// Loads and initializes a class of the boot loader, by a name such as `java/lang/Thread`.
    pub fn find_class(self, name: &CStr) -> Option<Local<'a>> {
        // SAFETY: the name ends in a zero.
        unsafe { self.returned(jni!(self, FindClass, name.as_ptr())) }
    }

    fn basics(self) -> Option<&'static Basics> {
        static BASICS: OnceLock<Option<Basics>> = OnceLock::new();
        let find = |name| Global::new(self, &*self.find_class(name)?);
        let look_up = || {
            let thread = find(c"java/lang/Thread")?;
            // SAFETY: `thread` is a class.
            let thread_id = unsafe { self.field_id(&thread, c"tid", c"J") }? as usize;
            let (string, class) = (find(c"java/lang/String")?, find(c"java/lang/Class")?);
            Some(Basics { string, class, thread, thread_id })
        };
        BASICS.get_or_init(look_up).as_ref()
    }

    fn is_instance(self, object: &Object, class: &Global) -> bool {
        // SAFETY: the callers pass classes only.
        unsafe { jni!(self, IsInstanceOf, object.raw(), class.raw()) != 0 }
    }

    pub fn is_same(self, one: &Object, other: &Object) -> bool {
        // SAFETY: both are live references.
        unsafe { jni!(self, IsSameObject, one.raw(), other.raw()) != 0 }
    }

    pub fn is_class(self, object: &Object) -> bool {
        self.basics().is_some_and(|basics| self.is_instance(object, &basics.class))
    }

    pub fn class_of(self, object: &Object) -> Option<Local<'a>> {
        // SAFETY: `object` is a live reference, and the function does not throw.
        unsafe { Local::own(self, jni!(self, GetObjectClass, object.raw())) }
    }

    pub fn superclass(self, class: &Object) -> Option<Local<'a>> {
        let class = self.is_class(class).then_some(class)?;
        // SAFETY: the argument has been checked to be a class.
        unsafe { Local::own(self, jni!(self, GetSuperclass, class.raw())) }
    }

    /// The id field of a `Thread`.
    pub fn thread_id(self, thread: &Object) -> Option<ThreadId> {
        let basics = self.basics().filter(|basics| self.is_instance(thread, &basics.thread))?;
        // SAFETY: the object is a Thread, and the field is a long of that class.
        let id = unsafe { jni!(self, GetLongField, thread.raw(), basics.thread_id as jfieldID) };
        Some(ThreadId(id as u64))
    }

    /// The address of HotSpot's `JavaThread` for a platform thread.
    pub fn java_thread(self, thread: &Object) -> Option<u64> {
        let basics = self.basics().filter(|basics| self.is_instance(thread, &basics.thread))?;
        // SAFETY: the object is a Thread, and the field is a long of that class.
        unsafe {
            let field = self.field_id(&basics.thread, c"eetop", c"J")?;
            Some(jni!(self, GetLongField, thread.raw(), field) as u64)
        }
    }

    /// The first `limit` UTF-16 units of a `String`; `None` for any other object.
    pub fn text(self, string: &Object, limit: usize) -> Option<String> {
        self.basics().filter(|basics| self.is_instance(string, &basics.string))?;
        // SAFETY: the object is a String, the region lies within it, and the buffer holds it.
        unsafe {
            let length = (jni!(self, GetStringLength, string.raw()) as usize).min(limit);
            let mut units = vec![0; length];
            jni!(self, GetStringRegion, string.raw(), 0, length as i32, units.as_mut_ptr());
            self.unless_thrown(())?;
            Some(if units.iter().all(|&unit| unit < 0x80) {
                String::from_utf8(units.iter().map(|&unit| unit as u8).collect()).ok()?
            } else {
                String::from_utf16_lossy(&units)
            })
        }
    }

    pub(crate) fn new_string(self, text: &CStr) -> Option<Local<'a>> {
        // SAFETY: the text ends in a zero, and the callers' texts are ASCII.
        unsafe { self.returned(jni!(self, NewStringUTF, text.as_ptr())) }
    }

    /// # Safety
    /// `class` is a class.
    pub(crate) unsafe fn field_id(
        self,
        class: &Object,
        name: &CStr,
        descriptor: &CStr,
    ) -> Option<jfieldID> {
        // SAFETY: as the caller promises.
        self.unless_thrown(unsafe {
            jni!(self, GetFieldID, class.raw(), name.as_ptr(), descriptor.as_ptr())
        })
    }

    /// # Safety
    /// `class` is a class.
    pub(crate) unsafe fn method_id(
        self,
        class: &Object,
        name: &CStr,
        descriptor: &CStr,
    ) -> Option<jmethodID> {
        // SAFETY: as the caller promises.
        self.unless_thrown(unsafe {
            jni!(self, GetMethodID, class.raw(), name.as_ptr(), descriptor.as_ptr())
        })
    }

    /// Calls a static method that returns an object or nothing. The outer `None` is a failure.
    ///
    /// # Safety
    /// `class` is a class, and `arguments` fit `descriptor`.
    pub(crate) unsafe fn call_static(
        self,
        class: &Object,
        name: &CStr,
        descriptor: &CStr,
        arguments: &[jvalue],
    ) -> Option<Option<Local<'a>>> {
        let (class, arguments) = (class.raw(), arguments.as_ptr());
        // SAFETY: as the caller promises; the descriptor picks the function for the result.
        unsafe {
            let method = jni!(self, GetStaticMethodID, class, name.as_ptr(), descriptor.as_ptr());
            self.unless_thrown(())?;
            let result = if descriptor.to_bytes().ends_with(b")V") {
                jni!(self, CallStaticVoidMethodA, class, method, arguments);
                std::ptr::null_mut()
            } else {
                jni!(self, CallStaticObjectMethodA, class, method, arguments)
            };
            self.unless_thrown(()).map(|()| Local::own(self, result))
        }
    }

    pub fn system_class_loader(self) -> Option<Local<'a>> {
        let class = self.find_class(c"java/lang/ClassLoader")?;
        // SAFETY: it is a class, and the method takes no arguments.
        unsafe {
            self.call_static(&class, c"getSystemClassLoader", c"()Ljava/lang/ClassLoader;", &[])
        }?
    }

    /// A system property as Java code sees it. JVMTI's own copies are not kept up to date.
    pub fn property(self, name: &CStr) -> Option<String> {
        let (class, name) = (self.find_class(c"java/lang/System")?, self.new_string(name)?);
        let (descriptor, arguments) =
            (c"(Ljava/lang/String;)Ljava/lang/String;", [jvalue { l: name.raw() }]);
        // SAFETY: it is a class, and the method takes one string.
        let value = unsafe { self.call_static(&class, c"getProperty", descriptor, &arguments) }??;
        self.text(&value, usize::MAX)
    }

    /// Whether `loader`, or else the boot loader, finds the class with this dotted name. It runs
    /// the loader's code, as the JVM would on the first use of that name.
    pub fn can_load(self, loader: Option<Loader<'_>>, name: &CStr) -> bool {
        let (Some(basics), Some(name)) = (self.basics(), self.new_string(name)) else {
            return false;
        };
        let descriptor = c"(Ljava/lang/String;ZLjava/lang/ClassLoader;)Ljava/lang/Class;";
        let loader = loader.map_or(std::ptr::null_mut(), |loader| loader.object().raw());
        let arguments = [jvalue { l: name.raw() }, jvalue { z: 0 }, jvalue { l: loader }];
        // SAFETY: the arguments fit, since a `Loader` only ever comes from the JVM.
        unsafe { self.call_static(&basics.class, c"forName", descriptor, &arguments) }.is_some()
    }

    /// Frees the room that the local references made in `work` have taken.
    pub fn with_local_frame(self, work: impl FnOnce()) {
        // SAFETY: a frame is popped only if it was pushed. `work` gives nothing back, and no
        // reference from before is deleted by the pop.
        let pushed = self.unless_thrown(unsafe { jni!(self, PushLocalFrame, 32) }) == Some(0);
        work();
        if pushed {
            // SAFETY: as above.
            unsafe { jni!(self, PopLocalFrame, std::ptr::null_mut()) };
        }
    }

    /// # Safety
    /// `array` is an array of objects.
    pub(crate) unsafe fn elements(self, array: &Object) -> Vec<Local<'a>> {
        // SAFETY: as the caller promises; each index is within the array.
        unsafe {
            let length = jni!(self, GetArrayLength, array.raw());
            self.reserve_locals(length + 16);
            (0..length)
                .filter_map(|at| self.returned(jni!(self, GetObjectArrayElement, array.raw(), at)))
                .collect()
        }
    }

    /// Promises the JVM's checker room for this many more local references.
    pub fn reserve_locals(self, count: i32) {
        // SAFETY: any count is allowed; one that is too large is refused.
        unsafe { jni!(self, EnsureLocalCapacity, count) };
        self.unless_thrown(());
    }
}
