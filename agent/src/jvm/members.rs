//! Reaches into a container's objects by the names of their fields, whatever the fields' types, and
//! defines classes beside the container's own.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString};
use std::ptr::null_mut;

use jvmti_bindings::sys::jni::{jfieldID, jvalue};
use jvmti_bindings::sys::jvmti::jvmtiError;
use parking_lot::Mutex;

use super::{Env, Getter, Local, Object, Weak, jni, jvmti};

/// For each name, the classes that have been searched for it. A field's id is used only with its
/// own class, so never after that has been unloaded.
type Searched = BTreeMap<&'static str, Vec<(Weak, Option<usize>)>>;

static SEARCHED: Mutex<Searched> = Mutex::new(BTreeMap::new());
const MOST_CLASSES_OF_A_NAME: usize = 32;
const STATIC: i32 = 0x8;

impl<'a> Env<'a> {
    /// The object in the instance field of this name. It runs no Java code.
    pub fn field(self, object: &Object, name: &'static str) -> Option<Local<'a>> {
        let field = self.field_of(object, name)?;
        // SAFETY: the field is the object's own, and holds an object.
        unsafe { Local::own(self, jni!(self, GetObjectField, object.raw(), field)) }
    }

    /// # Safety
    /// `value` is of the field's type.
    pub unsafe fn set_field(self, object: &Object, name: &'static str, value: &Object) {
        if let Some(field) = self.field_of(object, name) {
            // Other threads read the field with no lock, and must find the value complete.
            std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
            // SAFETY: the field is the object's own, and the caller vouches for the value.
            unsafe { jni!(self, SetObjectField, object.raw(), field, value.raw()) };
            std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
        }
    }

    fn field_of(self, object: &Object, name: &'static str) -> Option<jfieldID> {
        let class = self.class_of(object)?;
        let is_it = |(seen, _): &&(Weak, _)| seen.is(self, &class);
        let known = SEARCHED.lock().get(name).and_then(|it| Some(it.iter().find(is_it)?.1));
        let field = known.unwrap_or_else(|| {
            let mut classes =
                std::iter::successors(self.class_of(object), |it| self.superclass(it));
            let field = classes.find_map(|class| self.declared_field(&class, name));
            let field = field.filter(|(_, kind)| b"L[".contains(kind)).map(|(id, _)| id);
            let mut searched = SEARCHED.lock();
            let classes = searched.entry(name).or_default();
            classes.extend(Weak::new(self, &class).map(|class| (class, field)));
            classes.drain(..classes.len().saturating_sub(MOST_CLASSES_OF_A_NAME));
            field
        });
        field.map(|field| field as jfieldID)
    }

    /// An instance field, and the first letter of its descriptor.
    pub(super) fn declared_field(self, class: &Object, wanted: &str) -> Option<(usize, u8)> {
        let (tools, class) = (self.tools(), class.raw());
        let (mut count, mut fields) = (0, null_mut());
        // SAFETY: on success the array is JVMTI's, with `count` fields of the class, and the names
        // are JVMTI's strings.
        unsafe {
            jvmti!(tools, GetClassFields, class, &raw mut count, &raw mut fields).ok()?;
            let if_wanted = |field: jfieldID| {
                let (mut name, mut kind, mut modifiers) = (null_mut(), null_mut(), 0);
                jvmti!(tools, GetFieldModifiers, class, field, &raw mut modifiers).ok()?;
                jvmti!(tools, GetFieldName, class, field, &raw mut name, &raw mut kind, null_mut())
                    .ok()?;
                let (name, kind) = (tools.take_text(name), tools.take_text(kind));
                let is_it = name == wanted && modifiers & STATIC == 0;
                Some((field as usize, kind.bytes().next()?)).filter(|_| is_it)
            };
            let mut all = (0..count as usize).map(|at| *fields.add(at));
            let found = all.find_map(if_wanted);
            tools.free(fields);
            found
        }
    }

    /// Shows `visit` the first `most` elements of an array of objects or of a collection.
    pub fn for_each_element(self, container: &Object, most: usize, mut visit: impl FnMut(&Object)) {
        static TO_ARRAY: Getter = Getter::new(&[(c"toArray", c"()[Ljava/lang/Object;")]);
        let name = self.class_of(container).and_then(|class| self.tools().class_name(&class));
        let copy;
        let array = if name.is_some_and(|name| name.starts_with("[L")) {
            container
        } else {
            copy = TO_ARRAY.array(self, container);
            let Some(copy) = &copy else { return };
            copy
        };
        // SAFETY: by its class or by the descriptor it is an array of objects, and each index lies in it.
        unsafe {
            for at in (0..jni!(self, GetArrayLength, array.raw())).take(most) {
                let element = self.returned(jni!(self, GetObjectArrayElement, array.raw(), at));
                element.iter().for_each(|element| visit(element));
            }
        }
    }

    /// Shows `visit` each platform thread.
    pub fn for_each_thread(self, mut visit: impl FnMut(&Object)) {
        self.with_local_frame(|| {
            let (tools, mut count, mut array) = (self.tools(), 0, null_mut());
            // SAFETY: on success the array is as `take_objects` needs it.
            let threads = unsafe {
                jvmti!(tools, GetAllThreads, &raw mut count, &raw mut array)
                    .map(|()| tools.take_objects(self, array, count))
            };
            threads.into_iter().flatten().for_each(|thread| visit(&thread));
        });
    }

    /// Defines a class in the loader of `neighbour`, a class, without asking that loader.
    pub fn define_beside(self, neighbour: &Object, name: &str, bytes: &[u8]) -> Option<Local<'a>> {
        let (name, loader) = (CString::new(name).ok()?, self.tools().class_loader(self, neighbour));
        let loader = loader.as_ref().map_or(null_mut(), |loader| loader.raw());
        let (start, length) = (bytes.as_ptr().cast(), bytes.len() as i32);
        // SAFETY: the name ends in a zero, the loader is the JVM's answer, and the length is the bytes'.
        unsafe { self.returned(jni!(self, DefineClass, name.as_ptr(), loader, start, length)) }
    }

    /// The class of this dotted name, as the class `neighbour` sees it. It is not initialized.
    pub fn load_beside(self, neighbour: &Object, name: &CStr) -> Option<Local<'a>> {
        let (class, name) = (self.find_class(c"java/lang/Class")?, self.new_string(name)?);
        let loader = self.tools().class_loader(self, neighbour);
        let loader = loader.as_ref().map_or(null_mut(), |loader| loader.raw());
        let descriptor = c"(Ljava/lang/String;ZLjava/lang/ClassLoader;)Ljava/lang/Class;";
        let arguments = [jvalue { l: name.raw() }, jvalue { z: 0 }, jvalue { l: loader }];
        // SAFETY: it is a class, and the arguments fit.
        unsafe { self.call_static(&class, c"forName", descriptor, &arguments) }?
    }

    /// Calls `static Object name(Object)` on `target`, and puts any result into the `field` of that.
    /// The method is one of the agent's own, and gives what fits the field. `None` if it threw.
    pub fn apply_to_field(
        self,
        class: &Object,
        name: &CStr,
        target: &Object,
        field: Option<&'static str>,
    ) -> Option<()> {
        let class = self.is_class(class).then_some(class)?;
        let descriptor = c"(Ljava/lang/Object;)Ljava/lang/Object;";
        // SAFETY: it is a class, any object fits the method, and its result fits the field.
        unsafe {
            let result =
                self.call_static(class, name, descriptor, &[jvalue { l: target.raw() }])?;
            field
                .zip(result)
                .into_iter()
                .for_each(|(field, it)| self.set_field(target, field, &it));
        }
        Some(())
    }

    /// Calls a static method that takes nothing and gives an object.
    pub fn static_object(
        self,
        class: &Object,
        name: &CStr,
        descriptor: &CStr,
    ) -> Option<Local<'a>> {
        let fits = self.is_class(class) && descriptor.to_bytes().starts_with(b"()L");
        // SAFETY: it is a class, and the method takes no argument.
        fits.then(|| unsafe { self.call_static(class, name, descriptor, &[]) })??
    }

    /// Calls `static void name(boolean, boolean)`.
    pub fn set_flags(self, class: &Object, name: &CStr, flags: [bool; 2]) -> Option<()> {
        let class = self.is_class(class).then_some(class)?;
        let arguments = flags.map(|flag| jvalue { z: flag.into() });
        // SAFETY: it is a class, and the arguments fit.
        unsafe { self.call_static(class, name, c"(ZZ)V", &arguments) }.map(drop)
    }
}

impl Local<'_> {
    /// For the result of a native method, which the JVM deletes.
    pub fn into_result(self) -> usize {
        std::mem::ManuallyDrop::new(self).raw() as usize
    }
}
