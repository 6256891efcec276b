//! The classes of the package `tracecast.listener`, which link against a container's own. Each is
//! defined in the container's loader, once in that loader's life.

use std::ffi::CStr;

use jvmti_bindings::sys::jni::{jmethodID, jvalue};
use parking_lot::Mutex;
use tracecast_classfile::rename_class;

use super::{Env, Local, Object, Weak, jni};

/// By their simple names. The build script lists them.
static CLASSES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/listener_classes.rs"));

/// The classes are compiled for `jakarta.servlet`. One loader may need a reader for each API.
const TO_JAVAX: [(&str, &str); 2] = [("jakarta", "javax"), ("ServletReader", "JavaxReader")];
/// See the stubs' README.
const TO_JETTY: (&str, &str) = ("org/eclipse/jetty9/", "org/eclipse/jetty/");

/// A class lasts as long as its loader, so weak references do.
struct Defined {
    /// `None` for the boot loader.
    loader: Option<Weak>,
    name: String,
    /// `None` if it does not fit this version of the container.
    class: Option<Weak>,
}

static DEFINED: Mutex<Vec<Defined>> = Mutex::new(Vec::new());

/// The class of this simple name in the loader of the class `neighbour`, with those nested in it.
pub fn define<'a>(
    env: Env<'a>,
    neighbour: &Object,
    name: &str,
    is_javax: bool,
) -> Option<Local<'a>> {
    let renames = || TO_JAVAX.iter().filter(move |_| is_javax).chain([&TO_JETTY]);
    let own_name = |name: &str| renames().fold(name.to_owned(), |it, (a, b)| it.replace(a, b));
    let loader = env.tools().class_loader(env, neighbour);
    let is_same_loader = |known: &Defined| match (&known.loader, &loader) {
        (Some(known), Some(loader)) => known.is(env, loader),
        (known, loader) => known.is_none() && loader.is_none(),
    };
    let mut defined = DEFINED.lock();
    defined.retain(|known| !known.loader.as_ref().is_some_and(|it| it.is_cleared(env)));
    if let Some(known) = defined.iter().find(|it| it.name == own_name(name) && is_same_loader(it)) {
        return known.class.as_ref()?.upgrade(env);
    }
    let one = |(simple, bytes): &(&str, &[u8])| {
        let bytes =
            renames().try_fold(bytes.to_vec(), |it, (a, b)| rename_class(&it, a, b)).ok()?;
        env.define_beside(neighbour, &format!("tracecast/listener/{}", own_name(simple)), &bytes)
    };
    let is_nested = |simple: &str| simple.strip_prefix(name).is_some_and(|it| it.starts_with('$'));
    let class = CLASSES.iter().find(|(simple, _)| *simple == name).and_then(one).filter(|_| {
        CLASSES.iter().filter(|(simple, _)| is_nested(simple)).all(|nested| one(nested).is_some())
    });
    defined.push(Defined {
        loader: loader.and_then(|loader| Weak::new(env, &loader)),
        name: own_name(name),
        class: class.as_ref().and_then(|class| Weak::new(env, class)),
    });
    class
}

/// A method `static String name(Object, boolean)` that calls several of an object's getters. Through
/// JNI, each of those would cost as much as all of this.
pub struct Reader {
    /// The types that it reads. It is defined beside each class of such a name.
    types: &'static [&'static str],
    class: &'static str,
    method: &'static CStr,
    copies: boxcar::Vec<(Weak, usize)>,
}

impl Reader {
    pub const fn new(
        types: &'static [&'static str],
        class: &'static str,
        method: &'static CStr,
    ) -> Self {
        Self { types, class, method, copies: boxcar::Vec::new() }
    }

    /// `None` if the object is of none of the types, or a getter throws.
    pub fn read(&self, env: Env<'_>, object: &Object, flag: bool, limit: usize) -> Option<String> {
        let call = |(class, method): &(Weak, usize)| {
            let class = class.upgrade(env)?;
            let arguments = [jvalue { l: object.raw() }, jvalue { z: flag.into() }];
            let (method, arguments) = (*method as jmethodID, arguments.as_ptr());
            // SAFETY: the method is of this class, which is alive, and any object fits it.
            unsafe {
                env.returned(jni!(env, CallStaticObjectMethodA, class.raw(), method, arguments))
            }
        };
        let mut newest_first = (0..self.copies.count()).rev().filter_map(|at| self.copies.get(at));
        let text = newest_first.find_map(call).or_else(|| call(self.add_copy(env, object)?))?;
        env.text(&text, limit)
    }

    fn add_copy(&self, env: Env<'_>, object: &Object) -> Option<&(Weak, usize)> {
        let read = supertype(env, env.class_of(object)?, self.types)?;
        let is_javax = env.tools().class_name(&read)?.starts_with("javax.");
        define(env, &read, "Requests", false)?;
        let class = define(env, &read, self.class, is_javax)?;
        // Another thread may have added it since.
        if let Some((_, copy)) = self.copies.iter().find(|(_, (known, _))| known.is(env, &class)) {
            return Some(copy);
        }
        let (name, descriptor) = (self.method.as_ptr(), c"(Ljava/lang/Object;Z)Ljava/lang/String;");
        // SAFETY: it is a class, and both names end in a zero.
        let method =
            unsafe { jni!(env, GetStaticMethodID, class.raw(), name, descriptor.as_ptr()) };
        let method = env.unless_thrown(method)? as usize;
        self.copies.get(self.copies.push((Weak::new(env, &class)?, method)))
    }
}

/// The class itself, or the first of its supertypes, that has one of these names.
pub fn supertype<'a>(env: Env<'a>, class: Local<'a>, names: &[&str]) -> Option<Local<'a>> {
    if names.contains(&env.tools().class_name(&class)?.as_str()) {
        return Some(class);
    }
    let interfaces = env.tools().interfaces(env, &class).unwrap_or_default();
    interfaces.into_iter().chain(env.superclass(&class)).find_map(|it| supertype(env, it, names))
}
