//! Which classes are the JDK's, and the parts of it that are not traced even when a pattern names them.

use std::sync::OnceLock;

use tracecast_classfile::{ClassFile, Method};

use crate::jvm::{Env, Getter, Global, Object};

/// The loader of the JDK's modules that are not the boot loader's.
static PLATFORM_LOADER: OnceLock<Global> = OnceLock::new();

pub fn learn_loaders(env: Env<'_>) {
    static PARENT: Getter = Getter::new(&[(c"getParent", c"()Ljava/lang/ClassLoader;")]);
    let parent = |loader: &Object| PARENT.object(env, loader);
    let first = env.system_class_loader().and_then(|system| parent(&system));
    let top = std::iter::successors(first, |loader| parent(loader)).last();
    if let Some(top) = top.and_then(|top| Global::new(env, &top)) {
        PLATFORM_LOADER.get_or_init(|| top);
    }
    super::origin::learn(env);
}

pub fn owns(env: Env<'_>, class: &str, loader: Option<&Object>) -> bool {
    let is_platform =
        |loader| PLATFORM_LOADER.get().is_some_and(|platform| env.is_same(platform, loader));
    // Reflection's accessors are the JDK's too, though each has a loader of its own.
    loader.is_none_or(is_platform)
        || class.starts_with("jdk.internal.reflect.")
        || class.starts_with("sun.reflect.")
}

/// Why a class of the JDK must keep its own code, if it must.
pub fn reason_to_leave(class: &str) -> Option<&'static str> {
    const SCHEDULER: [&str; 9] = [
        "java.lang.Thread",
        "java.lang.VirtualThread",
        "java.lang.BaseVirtualThread",
        "java.lang.System$",
        "java.util.concurrent.ForkJoin",
        "java.util.concurrent.DelayScheduler",
        "jdk.internal.vm.",
        "jdk.internal.misc.",
        "sun.misc.Unsafe",
    ];
    let starts_with_any =
        |prefixes: &[&str]| prefixes.iter().any(|prefix| class.starts_with(prefix));
    if class.starts_with("java.lang.TracecastProbe") {
        Some("it is the probe itself")
    } else if starts_with_any(&SCHEDULER) && !class.starts_with("java.lang.ThreadLocal") {
        Some("it schedules threads, or runs while the JVM changes one for another")
    } else if class == "java.lang.Object"
        || starts_with_any(&["java.lang.ref.", "java.lang.invoke."])
    {
        Some("the JVM relies on its exact code")
    } else {
        None
    }
}

/// The compilers replace such a method with code of their own, and its probes go with it. Its
/// counts would stop whenever that happens.
pub fn is_intrinsic<'a>(class: &ClassFile<'a>, method: &Method<'a>, java_version: u32) -> bool {
    if java_version > 8 {
        return class
            .method_annotations(method)
            .iter()
            .any(|name| name.ends_with(b"IntrinsicCandidate;"));
    }
    // Java 8 has no annotation for them. No methods listed means all.
    const BOXES: &[&str] = &[
        "valueOf",
        "reverseBytes",
        "bitCount",
        "numberOfLeadingZeros",
        "numberOfTrailingZeros",
        "toString",
    ];
    const BUILDERS: &[&str] = &["<init>", "append", "toString"];
    const IN_JAVA_8: [(&str, &[&str]); 19] = [
        ("java/lang/Math", &[]),
        ("java/lang/String", &["<init>", "compareTo", "equals", "indexOf"]),
        ("java/lang/StringBuilder", BUILDERS),
        ("java/lang/StringBuffer", BUILDERS),
        ("java/lang/Boolean", BOXES),
        ("java/lang/Byte", BOXES),
        ("java/lang/Character", BOXES),
        ("java/lang/Short", BOXES),
        ("java/lang/Integer", BOXES),
        ("java/lang/Long", BOXES),
        ("java/lang/Float", &["valueOf", "floatToIntBits"]),
        ("java/lang/Double", &["valueOf", "doubleToLongBits"]),
        ("java/lang/reflect/Method", &["invoke"]),
        ("java/lang/reflect/Array", &["newInstance"]),
        (
            "java/math/BigInteger",
            &[
                "multiplyToLen",
                "implSquareToLen",
                "implMulAdd",
                "implMontgomeryMultiply",
                "implMontgomerySquare",
            ],
        ),
        ("java/nio/Buffer", &["checkIndex"]),
        ("java/util/Arrays", &["copyOf", "copyOfRange", "equals"]),
        ("sun/nio/cs/ISO_8859_1$Encoder", &["encodeISOArray"]),
        ("com/sun/crypto/provider/AESCrypt", &["implEncryptBlock", "implDecryptBlock"]),
    ];
    IN_JAVA_8.iter().any(|(name, methods)| {
        name.as_bytes() == class.name()
            && (methods.is_empty() || methods.iter().any(|name| name.as_bytes() == method.name))
    })
}
