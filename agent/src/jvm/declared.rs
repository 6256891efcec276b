//! Lists the methods that a loaded class declares, without linking it.

use std::ffi::CStr;
use std::ptr::null_mut;

use jvmti_bindings::sys::jni::jmethodID;
use jvmti_bindings::sys::jvmti::jvmtiError;

use super::tools::jvmti;
use super::{Object, Tools};

const NATIVE_OR_ABSTRACT: i32 = 0x0100 | 0x0400;

impl Tools {
    /// `None` until the class is linked. The ids hold for as long as it stays loaded.
    pub(super) fn method_ids(self, class: &Object) -> Option<Vec<jmethodID>> {
        let (mut count, mut array) = (0, null_mut());
        // SAFETY: on success the array is JVMTI's, and holds `count` ids.
        unsafe {
            jvmti!(self, GetClassMethods, class.raw(), &raw mut count, &raw mut array).ok()?;
            let methods = (0..count as usize).map(|at| *array.add(at)).collect();
            self.free(array);
            Some(methods)
        }
    }

    pub(super) fn modifiers(self, method: jmethodID) -> Option<i32> {
        let mut modifiers = 0;
        // SAFETY: JVMTI checks the id, and the pointer is to a live integer.
        unsafe { jvmti!(self, GetMethodModifiers, method, &raw mut modifiers) }.ok()?;
        Some(modifiers)
    }

    /// Shows `each` the name and descriptor of every method with code. `None` until it is linked.
    pub fn methods_with_code(
        self,
        class: &Object,
        mut each: impl FnMut(&[u8], &[u8]),
    ) -> Option<()> {
        for method in self.method_ids(class)? {
            if self.modifiers(method).is_some_and(|it| it & NATIVE_OR_ABSTRACT == 0) {
                // SAFETY: the reference keeps the method's class alive.
                unsafe { self.with_signature(method, &mut each) };
            }
        }
        Some(())
    }

    /// Shows `look` the method's name and descriptor.
    ///
    /// # Safety
    /// The method's class stays loaded meanwhile.
    pub(super) unsafe fn with_signature<T>(
        self,
        method: jmethodID,
        look: impl FnOnce(&[u8], &[u8]) -> T,
    ) -> Option<T> {
        let (mut name, mut descriptor) = (null_mut(), null_mut());
        // SAFETY: as the caller promises. The strings are JVMTI's, and each is freed once.
        unsafe {
            jvmti!(self, GetMethodName, method, &raw mut name, &raw mut descriptor, null_mut())
                .ok()?;
            let seen = look(CStr::from_ptr(name).to_bytes(), CStr::from_ptr(descriptor).to_bytes());
            self.free(name);
            self.free(descriptor);
            Some(seen)
        }
    }
}
