//! Reads a field or calls a getter that is known by its name alone, whatever its type.

use std::ffi::{CStr, CString};
use std::ptr::null_mut;
use std::sync::OnceLock;

use jvmti_bindings::sys::jni::{jfieldID, jmethodID, jvalue};
use jvmti_bindings::sys::jvmti::jvmtiError;
use tracecast_control::hook::chain::Member;

use super::{ClassCache, Env, Global, Local, Object, jni, jvmti};

const STATIC: i32 = 0x8;

pub enum Value<'a> {
    Object(Local<'a>),
    Number(i64),
    Flag(bool),
}

/// The id of a member, and the first letter of its type.
type Found = Option<(usize, u8)>;

/// As with a [`super::Getter`], the member is looked up in the class of the object at hand.
pub struct Accessor {
    member: Member,
    found: ClassCache<Found>,
    text: OnceLock<Option<Global>>,
}

impl Accessor {
    pub fn new(member: Member) -> Self {
        Self { member, found: ClassCache::new(), text: OnceLock::new() }
    }

    /// `None` for null, for a member that the object lacks, and for a getter that throws.
    pub fn read<'a>(&self, env: Env<'a>, object: &Object) -> Option<Value<'a>> {
        let (id, kind) = self.found.get(env, object, |class| self.look_up(env, class))??;
        let raw = object.raw();
        let argument = match &self.member {
            // SAFETY: the field is the object's own, and `kind` is its type.
            Member::Field(_) => return unsafe { field(env, object, id as jfieldID, kind) },
            // SAFETY: by its class it is an array of objects, and the index lies within it.
            &Member::Element(at) => unsafe {
                let is_within = (0..jni!(env, GetArrayLength, raw)).contains(&at);
                let element = is_within.then(|| jni!(env, GetObjectArrayElement, raw, at))?;
                return Local::own(env, element).map(Value::Object);
            },
            Member::Getter(_) => jvalue { j: 0 },
            &Member::WithNumber(_, number) => jvalue { i: number },
            Member::WithText(_, text) => {
                let make = || Global::new(env, &*env.new_string(&CString::new(&**text).ok()?)?);
                // Nothing may wait for a thread that is in the JVM, so two may make one each.
                if self.text.get().is_none() {
                    let _ = self.text.set(make());
                }
                jvalue { l: self.text.get()?.as_ref()?.raw() }
            }
        };
        let (method, argument) = (id as jmethodID, &raw const argument);
        // SAFETY: the method is the object's own, takes nothing or this argument, and returns `kind`.
        let value = unsafe {
            match kind {
                b'Z' => Value::Flag(jni!(env, CallBooleanMethodA, raw, method, argument) != 0),
                b'S' => Value::Number(jni!(env, CallShortMethodA, raw, method, argument).into()),
                b'I' => Value::Number(jni!(env, CallIntMethodA, raw, method, argument).into()),
                b'J' => Value::Number(jni!(env, CallLongMethodA, raw, method, argument)),
                b'L' | b'[' => {
                    let result = jni!(env, CallObjectMethodA, raw, method, argument);
                    return env.returned(result).map(Value::Object);
                }
                _ => return None,
            }
        };
        env.unless_thrown(value)
    }

    fn look_up(&self, env: Env<'_>, class: &Object) -> Found {
        const TEXTS: [&str; 3] =
            ["(Ljava/lang/String;)", "(Ljava/lang/CharSequence;)", "(Ljava/lang/Object;)"];
        let method = |name: &str, shapes: &[&str]| {
            let descriptor =
                shapes.iter().find_map(|shape| method_descriptor(env, class, name, shape))?;
            let kind = *descriptor.split_once(')')?.1.as_bytes().first()?;
            let (name, descriptor) = (CString::new(name).ok()?, CString::new(descriptor).ok()?);
            // SAFETY: the cache passes a class.
            Some((unsafe { env.method_id(class, &name, &descriptor) }? as usize, kind))
        };
        match &self.member {
            Member::Field(name) => inherited_field(env, class, name),
            Member::Getter(name) => method(name, &["()"]),
            Member::WithNumber(name, _) => method(name, &["(I)"]),
            Member::WithText(name, _) => method(name, &TEXTS),
            Member::Element(_) => {
                env.tools().class_name(class)?.starts_with("[L").then_some((0, b'L'))
            }
        }
    }
}

/// # Safety
/// The field is an instance field of the object's class, and its descriptor starts with `kind`.
unsafe fn field<'a>(env: Env<'a>, object: &Object, id: jfieldID, kind: u8) -> Option<Value<'a>> {
    let raw = object.raw();
    // SAFETY: as the caller promises.
    Some(unsafe {
        match kind {
            b'Z' => Value::Flag(jni!(env, GetBooleanField, raw, id) != 0),
            b'S' => Value::Number(jni!(env, GetShortField, raw, id).into()),
            b'I' => Value::Number(jni!(env, GetIntField, raw, id).into()),
            b'J' => Value::Number(jni!(env, GetLongField, raw, id)),
            b'L' | b'[' => Value::Object(Local::own(env, jni!(env, GetObjectField, raw, id))?),
            _ => return None,
        }
    })
}

fn inherited_field(env: Env<'_>, class: &Object, name: &str) -> Found {
    env.declared_field(class, name).or_else(|| inherited_field(env, &*env.superclass(class)?, name))
}

/// Of an instance method that the class declares or inherits, whose parameters are `shape`.
fn method_descriptor(env: Env<'_>, class: &Object, wanted: &str, shape: &str) -> Option<String> {
    let tools = env.tools();
    let if_wanted = |method: jmethodID| {
        let (mut name, mut descriptor, modifiers) =
            (null_mut(), null_mut(), tools.modifiers(method)?);
        // SAFETY: the reference keeps the method's class alive. The strings are JVMTI's, and each
        // is freed once.
        unsafe {
            jvmti!(tools, GetMethodName, method, &raw mut name, &raw mut descriptor, null_mut())
                .ok()?;
            let is_named = CStr::from_ptr(name).to_bytes() == wanted.as_bytes();
            tools.free(name);
            let descriptor = tools.take_text(descriptor);
            (is_named && modifiers & STATIC == 0 && descriptor.starts_with(shape))
                .then_some(descriptor)
        }
    };
    let declared = tools.method_ids(class).into_iter().flatten().find_map(if_wanted);
    let inherited = |parent: Local<'_>| method_descriptor(env, &parent, wanted, shape);
    declared
        .or_else(|| inherited(env.superclass(class)?))
        .or_else(|| tools.interfaces(env, class)?.into_iter().find_map(inherited))
}
