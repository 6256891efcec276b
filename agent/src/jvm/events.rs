//! Getting a JVMTI environment, its capabilities and its events.

use std::ptr::null_mut;
use std::sync::OnceLock;

use jvmti_bindings::sys::jni::{JNI_OK, JNI_VERSION_1_6, JNIEnv, JavaVM, jobject};
use jvmti_bindings::sys::jvmti::{self as sys, jvmtiCapabilities, jvmtiEnv, jvmtiError};

use super::tools::jvmti;
use super::{Env, Error, Tools};

/// The JVM, as it introduces itself to an agent.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Vm(usize);

impl Vm {
    fn environment(self, version: i32) -> Option<*mut std::ffi::c_void> {
        let (vm, mut environment) = (self.0 as *mut JavaVM, null_mut());
        // SAFETY: a `Vm` only ever comes from the JVM, which outlives the agent.
        let result = unsafe { ((**vm).GetEnv)(vm, &raw mut environment, version) };
        (result == JNI_OK).then_some(environment)
    }
}

pub type ThreadCallback = unsafe extern "system" fn(*mut jvmtiEnv, *mut JNIEnv, jobject);

/// What the JVM is to call at its events.
pub struct Callbacks {
    pub standard: sys::jvmtiEventCallbacks,
    /// HotSpot's own events for virtual threads, by their names.
    pub extensions: &'static [(&'static str, ThreadCallback)],
}

static CONNECTION: OnceLock<(Vm, Tools)> = OnceLock::new();
static EXTENSIONS: OnceLock<&[(&str, ThreadCallback)]> = OnceLock::new();

pub fn connect(vm: Vm, callbacks: &Callbacks) -> Result<Tools, Error> {
    let raw = vm.environment(sys::JVMTI_VERSION_1_2);
    let raw =
        raw.ok_or_else(|| Error::new("asking for JVMTI 1.2", "a refusal: use HotSpot 8 or later"))?;
    let (_, tools) = *CONNECTION.get_or_init(|| (vm, Tools(raw as usize)));
    EXTENSIONS.get_or_init(|| callbacks.extensions);
    let size = sys::event_callbacks_size_for_feature(tools.java_version() as u16);
    // SAFETY: the JVM copies `size` bytes, which the table has.
    unsafe { jvmti!(tools, SetEventCallbacks, &callbacks.standard, size) }
        .map_err(|error| Error::new("setting JVMTI's callbacks", error))?;
    Ok(tools)
}

pub fn tools() -> Tools {
    CONNECTION.get().expect("the JVM calls the agent only once it is connected").1
}

/// Runs `work` if the calling thread is one of the JVM's. Only what JNI allows while an exception
/// is pending may be done in it.
pub(super) fn if_attached(work: impl FnOnce(Env<'_>)) {
    if let Some(env) = CONNECTION.get().and_then(|(vm, _)| vm.environment(JNI_VERSION_1_6)) {
        // SAFETY: the JVM has just given it for this thread.
        work(unsafe { Env::from_raw(env.cast()) });
    }
}

#[derive(Clone, Copy)]
pub enum Capability {
    Retransform,
    Tags,
    GcEvents,
    MonitorEvents,
    VirtualThreads,
    MethodEvents,
    LocalVariables,
    Code,
}

#[derive(Clone, Copy)]
#[repr(u32)]
pub enum Event {
    VmInit = sys::JVMTI_EVENT_VM_INIT,
    VmDeath = sys::JVMTI_EVENT_VM_DEATH,
    ThreadStart = sys::JVMTI_EVENT_THREAD_START,
    ThreadEnd = sys::JVMTI_EVENT_THREAD_END,
    ClassFileLoad = sys::JVMTI_EVENT_CLASS_FILE_LOAD_HOOK,
    MethodEntry = sys::JVMTI_EVENT_METHOD_ENTRY,
    MethodExit = sys::JVMTI_EVENT_METHOD_EXIT,
    MonitorWait = sys::JVMTI_EVENT_MONITOR_WAIT,
    MonitorWaited = sys::JVMTI_EVENT_MONITOR_WAITED,
    MonitorContended = sys::JVMTI_EVENT_MONITOR_CONTENDED_ENTER,
    MonitorEntered = sys::JVMTI_EVENT_MONITOR_CONTENDED_ENTERED,
    GcStart = sys::JVMTI_EVENT_GARBAGE_COLLECTION_START,
    GcFinish = sys::JVMTI_EVENT_GARBAGE_COLLECTION_FINISH,
}

impl Event {
    pub const CALLS: [Self; 2] = [Self::MethodEntry, Self::MethodExit];
    /// The events that tell why a thread stood still.
    pub const WAITS: [Self; 6] = [
        Self::MonitorWait,
        Self::MonitorWaited,
        Self::MonitorContended,
        Self::MonitorEntered,
        Self::GcStart,
        Self::GcFinish,
    ];
}

impl Tools {
    /// One at a time, since a request for several fails whole if another agent holds one.
    pub fn require(self, capability: Capability) -> Result<(), Error> {
        let mut set = jvmtiCapabilities::default();
        let doing = match capability {
            Capability::Retransform => {
                set.set_can_retransform_classes(true);
                "asking to retransform classes"
            }
            Capability::Tags => {
                set.set_can_tag_objects(true);
                "asking to tag objects"
            }
            Capability::GcEvents => {
                set.set_can_generate_garbage_collection_events(true);
                "asking for the collector's events"
            }
            Capability::MonitorEvents => {
                set.set_can_generate_monitor_events(true);
                "asking for monitor events"
            }
            Capability::VirtualThreads => {
                set.set_can_support_virtual_threads(true);
                "asking to follow virtual threads"
            }
            Capability::MethodEvents => {
                set.set_can_generate_method_entry_events(true);
                set.set_can_generate_method_exit_events(true);
                "asking for method events"
            }
            Capability::LocalVariables => {
                set.set_can_access_local_variables(true);
                "asking to read arguments"
            }
            Capability::Code => {
                set.set_can_get_bytecodes(true);
                set.set_can_get_constant_pool(true);
                "asking to read methods' code"
            }
        };
        // SAFETY: the pointer is to a live set of capabilities.
        unsafe { jvmti!(self, AddCapabilities, &raw const set) }
            .map_err(|error| Error::new(doing, error))
    }

    pub fn enable(self, event: Event) -> Result<(), Error> {
        self.enable_number(event as u32)
    }

    pub fn disable(self, event: Event) {
        // SAFETY: as for enabling. It fails only for an event that could not have been on.
        let _ = unsafe {
            jvmti!(self, SetEventNotificationMode, sys::JVMTI_DISABLE, event as u32, null_mut())
        };
    }

    /// For a thread of the JVM's that has called the agent without passing its JNIEnv.
    pub fn with_env<T>(self, work: impl FnOnce(Env<'_>) -> T) -> Option<T> {
        let mut result = None;
        if_attached(|env| result = env.unless_thrown(()).map(|()| work(env)));
        result
    }

    fn enable_number(self, event: u32) -> Result<(), Error> {
        // SAFETY: a null thread means all threads, and the function has no further arguments.
        unsafe { jvmti!(self, SetEventNotificationMode, sys::JVMTI_ENABLE, event, null_mut()) }
            .map_err(|error| Error::new("enabling a JVMTI event", error))
    }

    /// Mounts and unmounts are HotSpot's own extension events, found by name.
    pub fn enable_virtual_thread_events(self) -> Result<(), Error> {
        const DOING: &str = "following virtual threads";
        let events = self.extension_events().map_err(|error| Error::new(DOING, error))?;
        for &(name, callback) in EXTENSIONS.get().copied().unwrap_or_default() {
            let (_, index) = events
                .iter()
                .find(|event| event.0 == name)
                .ok_or_else(|| Error::new(DOING, format!("no event {name}")))?;
            // SAFETY: HotSpot passes these events a JNIEnv and a thread, and pointers go in the
            // same registers to a variadic function as to any other.
            unsafe {
                let callback =
                    std::mem::transmute::<ThreadCallback, sys::jvmtiExtensionEvent>(callback);
                jvmti!(self, SetExtensionEventCallback, *index, Some(callback))
            }
            .map_err(|error| Error::new(DOING, error))?;
            self.enable_number(*index as u32)?;
        }
        self.enable_number(sys::JVMTI_EVENT_VIRTUAL_THREAD_END)
    }

    fn extension_events(self) -> Result<Vec<(String, i32)>, jvmtiError> {
        let (mut count, mut array) = (0, null_mut());
        // SAFETY: on success the array has `count` entries, and it and all that they point to are
        // JVMTI's memory, each freed once.
        unsafe {
            jvmti!(self, GetExtensionEvents, &raw mut count, &raw mut array)?;
            let take = |at| {
                let event = *array.add(at);
                (0..event.param_count as usize)
                    .for_each(|at| self.free((*event.params.add(at)).name));
                self.free(event.params);
                self.free(event.short_description);
                (self.take_text(event.id), event.extension_event_index)
            };
            let events = (0..count as usize).map(take).collect();
            self.free(array);
            Ok(events)
        }
    }
}
