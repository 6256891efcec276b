//! Methods and classes at the JVM's limits. What does not fit is skipped, and the rest is traced.

use tracecast_classfile::{ClassFile, Options, SkipReason, rewrite};

use crate::builder::*;
use crate::program::{OPTIONS, Program};
use crate::selection::Selection;

fn padded(length: usize) -> Body {
    Body::of(code![vec![NOP; length - 2], [ICONST_1, IRETURN]])
}

/// A jump of the longest reach, over a return that grows.
fn far_jump(opcode: u8) -> Body {
    let over = code![[ICONST_0, IRETURN], vec![NOP; 32_762]];
    Body::of(code![[ICONST_0], op(opcode, 32_767), over, [ICONST_2, IRETURN]])
}

#[test]
fn methods_at_a_limit() {
    let mut class = ClassBuilder::new("Limits", 49);
    let far_return = code![[ICONST_0, IFNE, 0, 5, ICONST_2, IRETURN], padded(40_000).code];
    class
        .scenario("longest", padded(65_535))
        .scenario("justCompiled", padded(8_000))
        .scenario("neverCompiled", padded(8_001))
        .scenario("farBranch", far_jump(IFEQ))
        .scenario("farGoto", far_jump(GOTO))
        .scenario("farReturn", Body::of(far_return))
        .scenario("manyLocals", Body { max_locals: 300, ..padded(2) })
        .scenario("allLocals", Body { max_locals: 65_535, ..padded(2_000) });
    let original = Program::of([class.build()]);
    let probed = original.with(Selection::Timed);
    let skipped = [
        ("longest", SkipReason::CodeTooLong),
        ("justCompiled", SkipReason::WouldNotCompile),
        ("farBranch", SkipReason::JumpTooFar),
        ("allLocals", SkipReason::TooManyLocals),
    ];
    assert_eq!(probed.skipped, skipped.map(|(name, reason)| (name.into(), reason)));
    let expected = [
        ("Limits.longest", ""),
        ("Limits.neverCompiled", "+neverCompiled -neverCompiled"),
        ("Limits.farGoto", "+farGoto -farGoto"),
        ("Limits.farReturn", "+farReturn -farReturn"),
        ("Limits.manyLocals", "+manyLocals -manyLocals"),
    ];
    probed.check(&original, &["Limits"], &expected);
}

fn reasons(body: Body, options: &Options) -> Vec<SkipReason> {
    let bytes = ClassBuilder::new("One", 52).scenario("only", body).build();
    let result =
        rewrite(&ClassFile::parse(&bytes).unwrap(), options, &[Selection::Timed.plan(0)]).unwrap();
    assert_eq!(result.bytes.is_some(), result.skipped.is_empty());
    result.skipped.into_iter().map(|(_, reason)| reason).collect()
}

#[test]
fn the_compile_limit_can_be_waived() {
    assert_eq!(reasons(padded(8_000), &Options { allow_huge: true, ..OPTIONS }), []);
}

#[test]
fn a_full_exception_table() {
    let handlers = vec![[0, 2, 2, 0]; 65_535];
    let body = Body { handlers, ..Body::of([ICONST_1, IRETURN, ATHROW]) };
    assert_eq!(reasons(body, &OPTIONS), [SkipReason::TooManyHandlers]);
}

#[test]
fn small_input_cannot_ask_for_huge_frames() {
    // Each of the 60,000 one-byte frames would list 65,000 locals.
    let table = code![words(&[60_000]), vec![0; 60_000]];
    let body = Body { max_locals: 65_000, ..padded(60_000).attribute("StackMapTable", table) };
    assert_eq!(reasons(body, &OPTIONS), [SkipReason::TooComplex]);
}

#[test]
fn a_pool_that_fills_up_stops_only_the_methods_that_need_more() {
    let mut class = ClassBuilder::new("Full", 52);
    class.scenario("fits", padded(2));
    class.method(
        PUBLIC_STATIC,
        "needsAClass",
        "()Ljava/util/List;",
        Body::of([ACONST_NULL, ARETURN]),
    );
    class.scenario("alsoFits", padded(2));
    let pool_count = |bytes: &[u8]| u16::from_be_bytes([bytes[8], bytes[9]]);
    let needed = pool_count(Program::of([class.build()]).with(Selection::Timed).class("Full"))
        - class.pool_count;
    while class.pool_count <= u16::MAX - needed {
        class.utf8("");
    }
    let original = Program::of([class.build()]);
    let probed = original.with(Selection::Timed);
    assert_eq!(probed.skipped, [("needsAClass".into(), SkipReason::PoolFull)]);
    let expected = [("Full.alsoFits", "+alsoFits -alsoFits"), ("Full.needsAClass", "")];
    probed.check(&original, &["Full"], &expected);
}
