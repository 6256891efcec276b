//! The native methods that are the JVM's own business, and count as Java.
//!
//! The compilers replace some with a few instructions, so their counts would stop at a random
//! moment. Others run Java code without passing through JNI, as `Method.invoke` does, and would make
//! a whole program look native. The rest park or switch threads, which has to go undisturbed.

use crate::jvm::MethodName;

/// Whatever is bound to code in this file is such a method too.
pub const LIBRARY: &str = "libjvm.so";

const CLASSES: [&str; 19] = [
    "java.lang.Class",
    "java.lang.ClassLoader",
    "java.lang.Double",
    "java.lang.Float",
    "java.lang.Module",
    "java.lang.Object",
    "java.lang.SecurityManager",
    "java.lang.Shutdown",
    "java.lang.StackFrameInfo",
    "java.lang.System",
    "java.lang.Thread",
    "java.lang.TracecastProbe",
    "java.lang.VirtualThread",
    "java.security.AccessController",
    "java.util.zip.Adler32",
    "java.util.zip.CRC32",
    "jdk.jfr.internal.JVM",
    "sun.misc.Perf",
    "sun.misc.Unsafe",
];

const PREFIXES: [&str; 10] = [
    "java.lang.StackStreamFactory",
    "java.lang.invoke.",
    "java.lang.ref.",
    "java.lang.reflect.",
    "jdk.internal.foreign.",
    "jdk.internal.misc.",
    "jdk.internal.perf.",
    "jdk.internal.reflect.",
    "jdk.internal.vm.",
    "sun.reflect.",
];

pub fn owns(MethodName { class, name, .. }: &MethodName) -> bool {
    CLASSES.contains(&class.as_str())
        || PREFIXES.iter().any(|prefix| class.starts_with(prefix))
        || class == "java.lang.StrictMath" && name == "sqrt"
}
