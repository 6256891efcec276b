//! Wraps native methods in Java ones that have probes.
//!
//! The native method is renamed with a prefix, which the JVM takes off again to bind it, and a
//! wrapper takes its name, its flags and its attributes:
//!
//! ```java
//! int f(long x) {
//!     int ticket = Probe.enterNative(ID);
//!     try { int result = prefix_f(x); Probe.exitNative(ticket, false); return result; }
//!     catch (Throwable error) { Probe.exitNative(ticket, true); throw error; }
//! }
//! private native int prefix_f(long x);
//! ```

mod code;

use self::code::Wrapper;
use crate::bytes::{Put, Reader, u16_at};
use crate::skip::Failure;
use crate::splice::Constants;
use crate::view::attribute::Attributes;
use crate::view::references;
use crate::{Access, ClassFile, Malformed, Method, encode_name};

const PRIVATE: u16 = 0x0002;
const STATIC: u16 = 0x0008;
const NATIVE: u16 = 0x0100;
const SYNTHETIC: u16 = 0x1000;
/// The bytes of a method's flags, name and descriptor.
const METHOD_HEADER: usize = 6;

#[derive(Clone, Copy, Debug)]
pub struct WrapOptions<'a> {
    /// In internal form. It has `static int enterNative(int)` and `static void exitNative(int, boolean)`.
    pub probe_class: &'a str,
    pub prefix: &'a str,
}

/// The result of [`wrap_natives`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Wrapped {
    /// The new class file, or `None` if no method was wrapped.
    pub bytes: Option<Vec<u8>>,
    /// The native methods that stay as they are, by position in [`ClassFile::methods`].
    pub left: Vec<(usize, LeftNative)>,
}

/// Why a native method gets no wrapper.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum LeftNative {
    #[error("the JVM knows it by its name, and replaces it with code of its own")]
    Intrinsic,
    #[error("it asks who calls it, and that would be its wrapper")]
    CallerSensitive,
    #[error("it is signature-polymorphic, and so has no one signature to pass on")]
    SignaturePolymorphic,
    #[error("its class may be serializable, and would get another serialVersionUID")]
    SerialVersion,
    #[error("its class has a method with the prefix already")]
    PrefixTaken,
    #[error("its class has no room left for wrappers")]
    NoRoom,
}

/// Wraps the class's native methods. `id` gives the number that a wrapper passes to its probe, or
/// `None` to leave the method alone. Given the same answers, the result is always the same.
pub fn wrap_natives<'a>(
    class: &ClassFile<'a>,
    options: &WrapOptions<'a>,
    mut id: impl FnMut(&Method<'a>) -> Option<i32>,
) -> Result<Wrapped, Malformed> {
    let prefix = encode_name(options.prefix);
    let of_class = if class.methods().iter().any(|method| method.name.starts_with(&prefix)) {
        Some(LeftNative::PrefixTaken)
    } else {
        may_compute_its_uid(class)?.then_some(LeftNative::SerialVersion)
    };
    let (mut left, mut chosen) = (Vec::new(), Vec::new());
    for (position, method) in class.methods().iter().enumerate() {
        // A method that claims to be native and cannot be is left for the JVM to refuse.
        let is_valid = !method.has_code() && !method.name.starts_with(b"<");
        if !method.access.is_native() || !is_valid || class.access().is_interface() {
            continue;
        }
        // The UID is made of the flags of all methods but the private ones.
        let applies = |why: &_| *why != LeftNative::SerialVersion || !method.access.is_private();
        match special_to_the_jvm(class, method).or(of_class.filter(applies)) {
            Some(why) => left.push((position, why)),
            None => chosen.extend(id(method).map(|id| (position, id))),
        }
    }
    if chosen.is_empty() {
        return Ok(Wrapped { bytes: None, left });
    }
    references::check_declarations(class)?;
    class.methods().iter().try_for_each(|method| references::check_code(class, method))?;
    match write(class, options, &chosen) {
        Ok(bytes) => Ok(Wrapped { bytes: Some(bytes), left }),
        Err(Failure::Malformed(error)) => Err(error),
        Err(Failure::Skip(_)) => {
            left.extend(chosen.iter().map(|&(position, _)| (position, LeftNative::NoRoom)));
            left.sort_unstable();
            Ok(Wrapped { bytes: None, left })
        }
    }
}

fn special_to_the_jvm<'a>(class: &ClassFile<'a>, method: &Method<'a>) -> Option<LeftNative> {
    let annotations = class.method_annotations(method);
    let has = |ending: &[u8]| annotations.iter().any(|name| name.ends_with(ending));
    // Java 8 marks none of its intrinsics, so the packages that have them are all left alone.
    let is_unmarked_core = class.major_version() <= 52
        && [&b"java/lang/"[..], b"java/util/zip/", b"sun/misc/", b"sun/reflect/"]
            .iter()
            .any(|package| class.name().starts_with(package));
    if has(b"$PolymorphicSignature;") {
        Some(LeftNative::SignaturePolymorphic)
    } else if has(b"/CallerSensitive;") {
        Some(LeftNative::CallerSensitive)
    } else {
        (has(b"IntrinsicCandidate;") || is_unmarked_core).then_some(LeftNative::Intrinsic)
    }
}

/// Its supertypes are not known yet, so any but `Object` may make it serializable.
fn may_compute_its_uid(class: &ClassFile<'_>) -> Result<bool, Malformed> {
    if class.super_name() == Some(b"java/lang/Object") && class.interfaces().next().is_none() {
        return Ok(false);
    }
    let mut fields = Reader::new(class.fields);
    for _ in 0..fields.u16()? {
        let access = Access(fields.u16()?);
        let (name, descriptor) = (class.pool.utf8(fields.u16()?)?, class.pool.utf8(fields.u16()?)?);
        if name == b"serialVersionUID"
            && descriptor == b"J"
            && access.is_static()
            && access.is_final()
        {
            return Ok(false);
        }
        Attributes::read(&mut fields, &class.pool)?;
    }
    Ok(true)
}

/// The wrappers stay in their natives' places, and the renamed natives come after all methods.
fn write<'a>(
    class: &ClassFile<'a>,
    options: &WrapOptions<'a>,
    chosen: &[(usize, i32)],
) -> Result<Vec<u8>, Failure> {
    let (pool, methods) = (&class.pool, class.methods());
    let no_room = |_| crate::SkipReason::PoolFull;
    let mut constants = Constants::new(pool, options.probe_class);
    let count_at = pool.offset_of(class.fields) + class.fields.len();
    let mut rest = pool.bytes[pool.end..count_at].to_vec();
    rest.put_u16(u16::try_from(methods.len() + chosen.len()).map_err(no_room)?);

    let (mut copied, mut renamed) = (count_at + 2, Vec::new());
    for &(position, id) in chosen {
        let method = &methods[position];
        let attributes = method.attributes;
        let start = pool.offset_of(attributes.bytes) - METHOD_HEADER;
        let name = [&encode_name(options.prefix), method.name].concat();
        let (name, descriptor) = (constants.utf8(name)?, u16_at(pool.bytes, start + 4));
        let flags = method.access.0 & STATIC | PRIVATE | NATIVE | SYNTHETIC;
        [flags, name, descriptor, 0].into_iter().for_each(|word| renamed.put_u16(word));

        rest.extend_from_slice(&pool.bytes[copied..start]);
        rest.put_u16(method.access.0 & !NATIVE);
        rest.extend_from_slice(&pool.bytes[start + 2..start + METHOD_HEADER]);
        rest.put_u16(u16::try_from(u32::from(attributes.count()) + 1).map_err(no_room)?);
        rest.extend_from_slice(&attributes.bytes[2..]);
        copied = start + METHOD_HEADER + attributes.bytes.len();

        let native = constants.method(class.this_class, name, descriptor)?;
        let wrapper = Wrapper { class, method, probe_class: options.probe_class, native, id };
        rest.put_attribute(constants.utf8(b"Code")?, |out| wrapper.write(&mut constants, out))?;
    }
    let end = pool.offset_of(class.attributes.bytes);
    rest.extend([&pool.bytes[copied..end], &renamed, &pool.bytes[end..]].concat());
    Ok(constants.into_class(pool, &rest))
}
