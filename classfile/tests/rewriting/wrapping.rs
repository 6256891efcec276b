//! Wrappers for native methods.

use std::fs;

use tracecast_classfile::{ClassFile, LeftNative, WrapOptions, Wrapped, wrap_natives};

use crate::jdk::{JDKS, Jdk, run, scratch};

const OPTIONS: WrapOptions = WrapOptions { probe_class: "Unbound", prefix: "wrapped$" };

fn wrap(bytes: &[u8]) -> Wrapped {
    wrap_natives(&ClassFile::parse(bytes).unwrap(), &OPTIONS, |_| Some(100_000)).unwrap()
}

#[test]
fn wrappers_verify_with_and_without_frames_and_are_not_wrapped_twice() {
    let folder = scratch();
    Jdk::newest().compile("natives", &[], folder.path());
    let path = folder.path().join("Unbound$Natives.class");
    let mut original = fs::read(&path).unwrap();
    for version in [52, 49] {
        original[7] = version;
        let wrapped = wrap(&original).bytes.unwrap();
        fs::write(&path, &wrapped).unwrap();
        for jdk in JDKS.iter() {
            assert_eq!(run(jdk.java().arg("-cp").arg(folder.path()).arg("Unbound")), "6 6 600000");
        }
        let again = wrap(&wrapped);
        assert!(again.bytes.is_none() && again.left[0].1 == LeftNative::PrefixTaken);
    }
    // Damage gives an error or some class, and never a panic.
    for at in 0..original.len() {
        let mut damaged = original.clone();
        damaged[at] ^= 0x55;
        let _ = ClassFile::parse(&damaged).map(|it| wrap_natives(&it, &OPTIONS, |_| Some(1)));
    }
}

#[test]
fn natives_that_the_jvm_treats_specially_are_never_wrapped() {
    let tools = scratch();
    Jdk::newest().compile("natives", &[], tools.path());
    for jdk in JDKS.iter() {
        let reflection = if jdk.version == 8 { "sun.reflect" } else { "jdk.internal.reflect" };
        let special = [
            ("java.lang.Object", "hashCode", LeftNative::Intrinsic),
            ("java.lang.System", "arraycopy", LeftNative::Intrinsic),
            ("java.lang.invoke.MethodHandle", "invokeExact", LeftNative::SignaturePolymorphic),
            (&format!("{reflection}.Reflection"), "getCallerClass", LeftNative::CallerSensitive),
        ];
        let (folder, names) = (scratch(), special.map(|(class, ..)| class));
        let mut java = jdk.java();
        run(java
            .current_dir(folder.path())
            .arg("-cp")
            .arg(tools.path())
            .arg("CopyClasses")
            .args(names));
        for (class, method, why) in special {
            let bytes = fs::read(folder.path().join(class)).unwrap();
            let parsed = ClassFile::parse(&bytes).unwrap();
            let position = parsed.methods().iter().position(|it| it.name == method.as_bytes());
            assert!(wrap(&bytes).left.contains(&(position.unwrap(), why)), "{class}::{method}");
        }
    }
}
