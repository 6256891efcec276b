//! Reads the parameter names of a loaded class, by reflection, without initializing it.

use std::ffi::CStr;
use std::ptr::null_mut;

use jvmti_bindings::sys::jni::{jmethodID, jvalue};
use jvmti_bindings::sys::jvmti::jvmtiError;
use tracecast_classfile::{Parameter, ParameterNames};

use super::env::jni;
use super::tools::jvmti;
use super::{Env, Field, Getter, Object, Tools};

const STATIC: i32 = 0x0008;

impl Tools {
    /// A method whose parameters' types cannot be loaded is left out. Reflection fails on it anyway.
    pub fn parameter_names(self, env: Env<'_>, class: &Object) -> ParameterNames {
        let mut names = ParameterNames::default();
        let once_linked = || link(env, class).and_then(|()| self.method_ids(class));
        for method in self.method_ids(class).or_else(once_linked).unwrap_or_default() {
            // SAFETY: the method is of this class, which the reference keeps alive.
            unsafe { self.read_parameters(env, class, method, &mut names) };
        }
        names
    }

    /// # Safety
    /// `method` is one of `class`.
    unsafe fn read_parameters(
        self,
        env: Env<'_>,
        class: &Object,
        method: jmethodID,
        names: &mut ParameterNames,
    ) -> Option<()> {
        static PARAMETERS: Getter =
            Getter::new(&[(c"getParameters0", c"()[Ljava/lang/reflect/Parameter;")]);
        static NAME: Field = Field::new(&[(c"name", c"Ljava/lang/String;")]);
        static FLAGS: Getter = Getter::new(&[(c"getModifiers", c"()I")]);
        let (mut name, mut descriptor, modifiers) =
            (null_mut(), null_mut(), self.modifiers(method)?);
        // SAFETY: as the caller promises; the strings are JVMTI's, and each is freed once.
        let (name, descriptor, reflected) = unsafe {
            jvmti!(self, GetMethodName, method, &raw mut name, &raw mut descriptor, null_mut())
                .ok()?;
            let [name, descriptor] = [name, descriptor].map(|text| {
                let bytes = CStr::from_ptr(text).to_bytes().to_vec();
                self.free(text);
                bytes
            });
            if descriptor.starts_with(b"()") {
                return None;
            }
            let is_static = u8::from(modifiers & STATIC != 0);
            (
                name,
                descriptor,
                env.returned(jni!(env, ToReflectedMethod, class.raw(), method, is_static))?,
            )
        };
        let parameter = |it: &super::Local<'_>| {
            let name = NAME.object(env, it).and_then(|name| env.text(&name, u16::MAX.into()));
            let name = name.map(|name| tracecast_classfile::encode_name(&name).into_owned());
            Some(Parameter { name, flags: FLAGS.int(env, it)? as u16 })
        };
        let parameters =
            PARAMETERS.objects(env, &reflected)?.iter().map(parameter).collect::<Option<_>>()?;
        names.insert(&name, &descriptor, parameters);
        Some(())
    }
}

/// Asking a class for its public constructors links it, as a retransformation is about to anyway.
fn link(env: Env<'_>, class: &Object) -> Option<()> {
    let of_classes = env.class_of(class).filter(|_| env.is_class(class))?;
    // SAFETY: the object is a Class, and the method is that class's, takes a boolean and returns an array.
    unsafe {
        let method = env.method_id(
            &of_classes,
            c"getDeclaredConstructors0",
            c"(Z)[Ljava/lang/reflect/Constructor;",
        )?;
        env.returned(jni!(env, CallObjectMethodA, class.raw(), method, &jvalue { z: 1 })).map(drop)
    }
}
