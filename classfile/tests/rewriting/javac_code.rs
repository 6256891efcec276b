//! What the probes report for code from javac, and that it behaves as before.

use tracecast_classfile::{CallProbe, ClassFile, Gate, Plan, SkipReason, rewrite};

use crate::jdk::JDKS;
use crate::program::{JAVAC_CODE, OPTIONS, Program};
use crate::selection::Selection;

const CLASSES: [&str; 6] = ["Calls", "Constructors", "Hooks", "Messages", "Monitors", "Sleeps"];

#[test]
fn each_call_enters_once_and_leaves_once() {
    let expected = [
        ("Calls.passesThrough", "+passesThrough +fail !fail !passesThrough"),
        ("Calls.catchesOwn", "+catchesOwn ^catchesOwn -catchesOwn"),
        (
            "Calls.catchesCallee",
            "+catchesCallee +fail !fail ^catchesCallee +countDown -countDown -catchesCallee",
        ),
        (
            "Calls.runsFinally",
            "+runsFinally +fail !fail ^runsFinally +countDown -countDown !runsFinally",
        ),
        ("Calls.returnsInsideTry", "+returnsInsideTry -returnsInsideTry"),
        ("Calls.loopAtEntry", "+loopAtEntry +countDown -countDown -loopAtEntry"),
        ("Calls.wideLocals", "+wideLocals +mix ^mix ^mix -mix +mix -mix -wideLocals"),
        (
            "Constructors.chained",
            "+chained +<init> +<init> +<init> -<init> -<init> -<init> -chained",
        ),
        // No handler may cover `super()`, so two exits are left to the caller's depth.
        ("Constructors.superThrows", "+superThrows +<init> +<init> +<init> !<init> !superThrows"),
        ("Constructors.throwsBeforeSuper", "+throwsBeforeSuper +<init> !<init> !throwsBeforeSuper"),
        (
            "Constructors.throwsAfterSuper",
            "+throwsAfterSuper +<init> +<init> -<init> !<init> !throwsAfterSuper",
        ),
        ("Monitors.throwsInBlock", "+throwsInBlock !throwsInBlock"),
        ("Sleeps.cutShort", "+cutShort ^cutShort -cutShort"),
    ];
    JAVAC_CODE.with(Selection::Timed).check(&JAVAC_CODE, &CLASSES, &expected);
}

#[test]
fn hooks_get_the_values_from_entry() {
    let probed = JAVAC_CODE.with_plans(|method, id| {
        let (gate, arguments) = match (method.name, method.descriptor) {
            (b"overwrite", _) => (Gate::InRequest, [Some(3), Some(1)]),
            (b"test", _) => (Gate::InRequest, [Some(0), None]),
            (b"count", _) => (Gate::Always, [Some(9), Some(0)]),
            (b"<init>", b"(I)V" | b"(Ljava/lang/String;)V") => (Gate::InRequest, [Some(0), None]),
            _ => return Plan::default(),
        };
        Plan { call: Some(CallProbe::Hook { method: id, gate, arguments }), ..Plan::default() }
    });
    let expected = [
        ("Hooks.overwrites", "+overwrite(Hooks,b,a) -overwrite(Hooks,b,a)=changed"),
        (
            "Hooks.overwritesAndThrows",
            "+overwrite(Hooks,b,a) !overwrite(Hooks,b,a)=IllegalStateException",
        ),
        ("Hooks.booleans", "+test(Hooks,,) -test(Hooks,,)=Hooks +test(Hooks,,) -test(Hooks,,)="),
        ("Hooks.primitiveResult", "always +count(,,String[]) -count(,,String[])="),
        ("Constructors.chained", "+<init>(,yes,) -<init>(Derived,yes,)="),
        ("Constructors.throwsBeforeSuper", "+<init>(,,) !<init>(,,)=ArithmeticException"),
        ("Constructors.throwsAfterSuper", "+<init>(,,) !<init>(,,)=IllegalStateException"),
    ];
    probed.check(&JAVAC_CODE, &["Hooks", "Constructors"], &expected);
}

#[test]
fn monitors_and_sleeps_are_reported_without_call_probes() {
    let probed =
        JAVAC_CODE.with_plans(|_, _| Plan { monitors: true, waits: true, ..Plan::default() });
    let twice = |events: &str| format!("{events} {events}");
    let outer = "locked:outer unlocking:outer";
    let expected = [
        ("Monitors.nested", "locked:outer locked:inner unlocking:inner unlocking:outer"),
        ("Monitors.throwsInBlock", outer),
        ("Monitors.loopInFinally", &twice(outer)),
        ("Monitors.catchesInBlock", outer),
        ("Monitors.staticMethod", "locked:Monitors.class unlocking:Monitors.class"),
        ("Monitors.instanceMethod", &twice("locked:Monitors unlocking:Monitors")),
        ("Sleeps.direct", &twice("sleeping woke")),
        ("Sleeps.inherited", "sleeping woke"),
        ("Sleeps.lookalikes", ""),
        ("Sleeps.beforeJumpTarget", "sleeping woke"),
        ("Sleeps.cutShort", "sleeping"),
    ];
    probed.check(&JAVAC_CODE, &["Monitors", "Sleeps"], &expected);
}

#[test]
fn all_probes_together_keep_results_messages_and_lines() {
    let held =
        "+staticMethod(,,) locked:Monitors.class unlocking:Monitors.class -staticMethod(,,)=";
    let expected = [("Monitors.staticMethod", held)];
    JAVAC_CODE.with(Selection::Everything).check(&JAVAC_CODE, &CLASSES, &expected);

    // Without variable names, the JVM's messages depend on its own analysis of the code.
    let nameless = Program::compile("programs", &["-g:lines,source"]);
    nameless.with(Selection::Everything).check(&nameless, &["Messages"], &[]);
    nameless.with(Selection::Counted).check(&nameless, &["Messages"], &[]);
}

#[test]
fn a_method_that_finishes_near_a_stack_overflow_returns() {
    for selection in Selection::ALL {
        for jdk in JDKS.iter() {
            let output = JAVAC_CODE.with(selection).output(
                jdk,
                &["-Xss400k", "-Xint"],
                "record",
                &["Overflow"],
            );
            let scenarios = crate::program::scenarios(&output);
            assert_eq!(scenarios["Overflow.everyResultArrives"].outcome, "true");
        }
    }
}

#[test]
fn an_empty_finalizer_stays_empty() {
    let skipped = JAVAC_CODE.with(Selection::Timed).skipped;
    assert_eq!(skipped, [("finalize".into(), SkipReason::EmptyFinalizer)]);
}

#[test]
fn a_plan_with_nothing_to_insert_changes_nothing() {
    let class = ClassFile::parse(JAVAC_CODE.class("Calls")).unwrap();
    for plan in [Plan::default(), Plan { call: None, monitors: true, waits: true, bytecodes: true }]
    {
        let plans = vec![plan; class.methods().len()];
        assert_eq!(rewrite(&class, &OPTIONS, &plans), Ok(Default::default()));
    }
    assert!(rewrite(&class, &OPTIONS, &[]).is_err());
}
