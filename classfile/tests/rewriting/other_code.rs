//! Code that other compilers write, or that javac wrote long ago.

use tracecast_classfile::{CallProbe, ClassFile, Plan, SkipReason};

use crate::builder::*;
use crate::jdk::JDKS;
use crate::program::{Program, scenarios};
use crate::selection::Selection;

const INT: &[u8] = &[1];
const UNINITIALIZED_THIS: &[u8] = &[6];

pub fn timed_with_sites(program: &Program) -> Program {
    program.with_plans(|_, method| Plan {
        call: Some(CallProbe::Timed { method }),
        monitors: true,
        waits: true,
        bytecodes: false,
    })
}

/// Shapes from the Kotlin, Scala and Clojure compilers, and from Java's newer constructors.
pub fn modern(version: u16) -> Vec<u8> {
    let mut class = ClassBuilder::new(&format!("Shapes{version}"), version);
    let (object, throwable) =
        (class.object("java/lang/Object"), class.object("java/lang/Throwable"));
    let (lock, sleep) =
        (class.string("lock"), class.invoke(INVOKESTATIC, "java/lang/Thread", "sleep", "(J)V"));
    let mut add = |name: &str, body: Body| class.scenario(name, body).pool_count;

    add(
        "leftovers",
        Body::of([
            LCONST_1,
            ACONST_NULL,
            ICONST_0,
            IFEQ,
            0,
            5,
            ICONST_1,
            IRETURN,
            ICONST_2,
            IRETURN,
        ])
        .frames(&[(8, &[], &[&[4], &[5]])]),
    );
    add(
        "sleepsOnFullStack",
        Body::of(code![[ICONST_2, LCONST_1, LCONST_0], sleep, [POP2, IRETURN]]),
    );
    add(
        "returnIsWholeRange",
        Body::of([GOTO, 0, 5, ICONST_0, IRETURN, ICONST_2, IRETURN])
            .handler(6, 7, 3)
            .frames(&[(3, &[], &[&throwable]), (5, &[], &[])]),
    );

    // The range of the monitor's handler is still open at the return.
    let locked =
        code![lock, [DUP, ASTORE_0, MONITORENTER, ICONST_2, ALOAD_0, MONITOREXIT, IRETURN]];
    let release = [ALOAD_0, MONITOREXIT, ATHROW];
    add(
        "returnsInMonitorRange",
        Body::of(code![locked, release]).handler(6, 10, 10).frames(&[(
            10,
            &[&object],
            &[&throwable],
        )]),
    );
    let failing = code![
        lock,
        [ASTORE_0, ALOAD_0, MONITORENTER, ICONST_1, ICONST_0, IDIV, ALOAD_0, MONITOREXIT, IRETURN]
    ];
    add(
        "releasesOutsideRange",
        Body::of(code![failing, release]).handler(6, 9, 12).frames(&[(
            12,
            &[&object],
            &[&throwable],
        )]),
    );

    let clears = [ALOAD_0, ACONST_NULL, ASTORE_0, MONITOREXIT, ICONST_1, IRETURN];
    add("clearsItsLock", Body::of(code![lock, [ASTORE_0, ALOAD_0, MONITORENTER], clears]));

    // A probe that throws into a handler that covers itself would loop forever.
    add(
        "coversItself",
        Body::of([ACONST_NULL, ATHROW, ASTORE_0, ICONST_1, IRETURN]).handler(0, 5, 2).frames(&[(
            2,
            &[],
            &[&throwable],
        )]),
    );

    // A handler that starts with `new`, whose result a later frame names by its offset.
    let new = op(NEW, class.class("java/lang/Object"));
    let initialize = class.invoke(INVOKESPECIAL, "java/lang/Object", "<init>", "()V");
    let body = code![[ACONST_NULL, ATHROW], new, [GOTO, 0, 3], initialize, [ICONST_1, IRETURN]];
    class.scenario(
        "newInHandler",
        Body::of(body)
            .handler(0, 2, 2)
            .frames(&[(2, &[], &[&throwable]), (8, &[], &[&throwable, &op(8, 2)])]),
    );

    // A constructor that catches, sleeps and moves `this` to another slot before `super()`.
    let before =
        code![[ACONST_NULL, ATHROW, POP, LCONST_0], sleep, [ALOAD_0, ASTORE_1, ICONST_0, ISTORE_0]];
    let body = Body::of(code![before, [ALOAD_1], initialize, [RETURN]]).handler(0, 2, 2);
    class.method(1, "<init>", "()V", body.frames(&[(2, &[UNINITIALIZED_THIS], &[&throwable])]));
    let name = format!("Shapes{version}");
    let construct =
        code![op(NEW, class.class(&name)), class.invoke(INVOKESPECIAL, &name, "<init>", "()V")];
    class.scenario("constructs", Body::of(code![construct, [ICONST_1, IRETURN]])).build()
}

#[test]
fn shapes_from_other_compilers() {
    // The old verifier takes version 49, and ignores its stack maps.
    let versions = [49, 50, 52];
    let original = Program::of(versions.map(modern));
    let events = [
        ("leftovers", ""),
        ("sleepsOnFullStack", " sleeping woke"),
        ("returnIsWholeRange", ""),
        ("returnsInMonitorRange", " locked:lock unlocking:lock"),
        ("clearsItsLock", " locked:lock unlocking:lock"),
        ("coversItself", " ^coversItself"),
        ("newInHandler", " ^newInHandler"),
        ("constructs", " +<init> ^<init> sleeping woke -<init>"),
    ];
    let mut expected = Vec::new();
    for version in versions {
        expected.extend(events.map(|(name, inner)| {
            (format!("Shapes{version}.{name}"), format!("+{name}{inner} -{name}"))
        }));
        let name = "releasesOutsideRange";
        expected.push((
            format!("Shapes{version}.{name}"),
            format!("+{name} locked:lock ^{name} unlocking:lock !{name}"),
        ));
    }
    let expected: Vec<_> = expected.iter().map(|(name, events)| (&**name, &**events)).collect();
    let classes = ["Shapes49", "Shapes50", "Shapes52"];
    let probed = timed_with_sites(&original);
    assert_eq!(probed.skipped, []);
    probed.check(&original, &classes, &expected);
    original.with(Selection::Everything).check(&original, &classes, &[]);
}

#[test]
fn a_switch_after_a_return_at_each_alignment() {
    let mut class = ClassBuilder::new("Switches", 52);
    for opcode in [TABLESWITCH, LOOKUPSWITCH] {
        for nops in 0..4 {
            let head = code![
                [ICONST_0, IFEQ, 0, 5, ICONST_0, IRETURN],
                vec![NOP; nops],
                [ICONST_1, opcode]
            ];
            let (switch, end) = (head.len() - 1, head.len().next_multiple_of(4) + 16);
            let distance = (end - switch) as i32;
            let table = [distance, 1, 1, distance + 2].map(i32::to_be_bytes).concat();
            let padding = vec![0; end - 16 - head.len()];
            let body =
                Body::of(code![head, padding, table, [ICONST_0, IRETURN, ICONST_2, IRETURN]]);
            let frames = [6, end as u16, end as u16 + 2].map(|pc| (pc, &[][..], &[][..]));
            class.scenario(&format!("switch{opcode}after{nops}"), body.frames(&frames));
        }
    }
    let original = Program::of([class.build()]);
    let expected = [("Switches.switch170after0", "+switch170after0 -switch170after0")];
    original.with(Selection::Timed).check(&original, &["Switches"], &expected);
}

/// A loop at offset 0 and a `finally` subroutine, with no stack map.
pub fn without_frames(name: &str, version: u16) -> ClassBuilder {
    let mut class = ClassBuilder::new(name, version);
    let count_down = [IINC, 0, 0xff, ILOAD_0, IFNE, 0xff, 0xfc, ICONST_2, IRETURN];
    class.method(PUBLIC_STATIC, "countDown", "(I)I", Body::of(count_down));
    let call = class.invoke(INVOKESTATIC, name, "countDown", "(I)I");
    class.scenario(
        "loops",
        Body::of(code![[ICONST_2], call, [IRETURN, ICONST_0, IRETURN]]).handler(0, 4, 5),
    );
    if version <= 50 {
        let attempt = [ICONST_1, ICONST_0, IDIV, POP, JSR, 0, 11, ICONST_1, IRETURN];
        let finally = [ASTORE_0, JSR, 0, 5, ALOAD_0, ATHROW, ASTORE_1, ICONST_1];
        let body = Body::of(code![attempt, finally, call, [POP, RET, 1, ICONST_0, IRETURN]]);
        class.scenario("subroutine", body.handler(0, 4, 9));
    }
    class
}

#[test]
fn classes_without_frames_get_none() {
    let mut wrong_frames = without_frames("Wrong", 50);
    wrong_frames
        .scenario("jumps", Body::of([GOTO, 0, 3, ICONST_1, IRETURN]).frames(&[(4, &[INT], &[])]));
    let original = Program::of(
        [without_frames("Old", 45), without_frames("Six", 50), wrong_frames]
            .map(|class| class.build()),
    );
    let probed = original.with(Selection::Timed);
    let subroutine = "+subroutine ^subroutine +countDown -countDown !subroutine";
    let expected = [
        ("Old.subroutine", subroutine),
        ("Six.subroutine", subroutine),
        ("Six.loops", "+loops +countDown -countDown -loops"),
        ("Wrong.jumps", "+jumps -jumps"),
    ];
    probed.check(&original, &["Old", "Six", "Wrong"], &expected);
    for name in ["Old", "Six"] {
        assert!(!ClassFile::parse(probed.class(name)).unwrap().mentions(b"StackMapTable"));
    }
}

#[test]
fn a_boot_class_that_lost_its_frames_is_traced() {
    let probed = Program::of([without_frames("Boot", 52).build()]).with(Selection::Timed);
    assert!(!ClassFile::parse(probed.class("Boot")).unwrap().mentions(b"StackMapTable"));
    for jdk in JDKS.iter() {
        let output =
            probed.output(jdk, &["-Xverify:remote", "-Xbootclasspath/a:."], "record", &["Boot"]);
        assert_eq!(scenarios(&output)["Boot.loops"].events, "+loops +countDown -countDown -loops");
        assert!(probed.run(jdk, "record", &["Boot"])["Boot"].outcome.contains("VerifyError"));
    }
}

#[test]
fn the_old_verifier_needs_no_more_classes_than_before() {
    let mut class = ClassBuilder::new("Optional", 49);
    let [first, second] =
        ["Absent", "Missing"].map(|name| code![[ACONST_NULL], op(CHECKCAST, class.class(name))]);
    let returns = code![[ILOAD_0, IFEQ, 0, 8], first, [ARETURN], second, [ARETURN]];
    class.method(PUBLIC_STATIC, "returnsEither", "(I)Ljava/lang/Object;", Body::of(returns));
    let overwrites = code![first, [ASTORE_1], second, [ASTORE_1, RETURN]];
    class.method(1, "overwrites", "(Ljava/lang/String;)V", Body::of(overwrites.clone()));
    let initialize = class.invoke(INVOKESPECIAL, "java/lang/Object", "<init>", "()V");
    let body = code![first, [ASTORE_1, ALOAD_0], initialize, overwrites];
    class.method(1, "<init>", "(Ljava/lang/String;)V", Body::of(body));
    let original = Program::of([class.scenario("links", Body::of([ICONST_1, IRETURN])).build()]);
    original.with(Selection::Timed).check(
        &original,
        &["Optional"],
        &[("Optional.links", "+links -links")],
    );
}

#[test]
fn monitors_that_cannot_be_probed_leave_the_other_probes() {
    let mut class = ClassBuilder::new("Locks", 48);
    let on_stack = code![class.string("lock"), [DUP, MONITORENTER, MONITOREXIT, ICONST_1, IRETURN]];
    class.scenario("onStack", Body::of(on_stack));
    class.method(PUBLIC_STATIC | 0x20, "onClass", "()I", Body::of([ICONST_1, IRETURN]));
    let original = Program::of([class.build()]);
    let probed = timed_with_sites(&original);
    let reasons = [
        ("onStack".into(), SkipReason::UnusualMonitor),
        ("onClass".into(), SkipReason::NoClassConstant),
    ];
    assert_eq!(probed.skipped, reasons);
    assert!(reasons.iter().all(|(_, reason)| reason.is_partial()));
    let expected = [("Locks.onStack", "+onStack -onStack"), ("Locks.onClass", "+onClass -onClass")];
    probed.check(&original, &["Locks"], &expected);
}
