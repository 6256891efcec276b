//! Lists the methods that a loaded class declares, without linking it.

use std::ffi::CStr;
use std::ptr::null_mut;

use jvmti_bindings::sys::jvmti::jvmtiError;

use super::tools::jvmti;
use super::{Object, Tools};

const NATIVE_OR_ABSTRACT: i32 = 0x0100 | 0x0400;

impl Tools {
    /// Shows `each` the name and descriptor of every method with code. `None` until it is linked.
    pub fn methods_with_code(
        self,
        class: &Object,
        mut each: impl FnMut(&[u8], &[u8]),
    ) -> Option<()> {
        let (mut count, mut array) = (0, null_mut());
        // SAFETY: on success the array is JVMTI's and holds `count` ids, of a class that the
        // reference keeps alive. The strings are JVMTI's too, and each is freed once.
        unsafe {
            jvmti!(self, GetClassMethods, class.raw(), &raw mut count, &raw mut array).ok()?;
            for method in (0..count as usize).map(|at| *array.add(at)) {
                let (mut name, mut descriptor, mut modifiers) = (null_mut(), null_mut(), 0);
                if jvmti!(self, GetMethodModifiers, method, &raw mut modifiers).is_ok()
                    && modifiers & NATIVE_OR_ABSTRACT == 0
                    && jvmti!(
                        self,
                        GetMethodName,
                        method,
                        &raw mut name,
                        &raw mut descriptor,
                        null_mut()
                    )
                    .is_ok()
                {
                    each(CStr::from_ptr(name).to_bytes(), CStr::from_ptr(descriptor).to_bytes());
                    self.free(name);
                    self.free(descriptor);
                }
            }
            self.free(array);
        }
        Some(())
    }
}
