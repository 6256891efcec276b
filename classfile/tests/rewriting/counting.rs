//! Counts of executed instructions. In the record, `#n` is a report of `n` of them.

use std::collections::BTreeSet;

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;
use tracecast_classfile::{CallProbe, Plan};

use crate::builder::*;
use crate::compilers::taken;
use crate::damage::config;
use crate::generated;
use crate::jdk::{JDKS, Jdk};
use crate::other_code::{modern, without_frames};
use crate::program::{JAVAC_CODE, Program, scenarios};
use crate::selection::Selection;

fn counted(program: &Program) -> Program {
    program.with_plans(|_, method| Plan {
        call: Some(CallProbe::Timed { method }),
        bytecodes: true,
        ..Plan::default()
    })
}

fn total(events: &str) -> u64 {
    let counts = events.split(' ').filter_map(|word| word.strip_prefix('#'));
    counts.map(|count| count.parse::<u64>().unwrap()).sum()
}

/// Flags under which each method of `class` is compiled before its first call.
fn compiled(compiler: &str, class: &str) -> [String; 5] {
    let only = format!("-XX:CompileCommand=compileonly,{class}::*");
    ["-Xcomp", compiler, "-XX:+PrintCompilation", "-XX:CompileCommand=quiet", &only]
        .map(String::from)
}

#[test]
fn random_methods_give_their_known_counts_interpreted_and_compiled() {
    let (strategy, mut runner) = (generated::statements(), TestRunner::new(config(0)));
    let methods: Vec<_> =
        (0..100).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect();
    let throwing = methods.iter().filter(|method| generated::executed(method).1).count();
    assert!((20..80).contains(&throwing), "{throwing}");

    let mut class = ClassBuilder::new("Generated", 49);
    for (nth, method) in methods.iter().enumerate() {
        let body = generated::body(&mut class, method);
        class.scenario(&format!("m{nth}"), body);
    }
    let original = Program::of([class.build()]);
    let probed = original.with(Selection::Counted);
    assert_eq!(probed.skipped, []);
    let [c1, c2] =
        ["-XX:TieredStopAtLevel=1", "-XX:-TieredCompilation"].map(|it| compiled(it, "Generated"));
    for jdk in JDKS.iter() {
        for flags in [&["-Xint".to_owned()][..], &c1, &c2] {
            let flags: Vec<_> = flags.iter().map(String::as_str).collect();
            let output = probed.output(jdk, &flags, "quiet", &["Generated"]);
            if flags != ["-Xint"] && jdk.home == Jdk::newest().home {
                let before = taken(&original.output(jdk, &flags, "quiet", &["Generated"]));
                assert!(before.len() > methods.len() / 2, "{before:?}");
                assert_eq!(&before - &taken(&output), BTreeSet::new(), "{output}");
            }
            let results = scenarios(&output);
            assert_eq!(results.len(), methods.len(), "{results:?}");
            for (nth, method) in methods.iter().enumerate() {
                let result = &results[&format!("Generated.m{nth}")];
                let actual = (total(&result.events), result.outcome != "1");
                let version = jdk.version;
                assert_eq!(actual, generated::executed(method), "{method:?} {flags:?} {version}");
            }
        }
    }
}

#[test]
fn a_constructor_reports_before_a_call_that_no_handler_may_cover() {
    let expected = [
        (
            "Constructors.chained",
            "+chained +<init> #6 +<init> #3 +<init> #5 -<init> #1 -<init> #1 -<init> #6 -chained",
        ),
        (
            "Constructors.superThrows",
            "+superThrows +<init> #5 +<init> #3 +<init> #8 !<init> #4 !superThrows",
        ),
        (
            "Constructors.throwsBeforeSuper",
            "+throwsBeforeSuper +<init> #10 !<init> #4 !throwsBeforeSuper",
        ),
    ];
    let classes = ["Calls", "Constructors", "Hooks", "Messages", "Monitors", "Sleeps"];
    counted(&JAVAC_CODE).check(&JAVAC_CODE, &classes, &expected);
}

#[test]
fn code_from_other_compilers() {
    // No catch-all can cover the division, since `this` has left its slot.
    let mut moved = ClassBuilder::new("Moved", 52);
    let initialize = moved.invoke(INVOKESPECIAL, "java/lang/Object", "<init>", "()V");
    let divide = [ALOAD_0, ASTORE_1, ICONST_0, ISTORE_0, ICONST_1, ICONST_0, IDIV, POP, ALOAD_1];
    moved.method(1, "<init>", "()V", Body::of(code![divide, initialize, [RETURN]]));
    let new = op(NEW, moved.class("Moved"));
    let construct = code![new, moved.invoke(INVOKESPECIAL, "Moved", "<init>", "()V")];
    moved.scenario("fails", Body::of(code![construct, [ICONST_1, IRETURN]]));

    let mut wide = ClassBuilder::new("Wide", 52);
    let long_run = code![vec![NOP; 40_000], [ICONST_1, IRETURN]];
    wide.scenario("longRun", Body { max_locals: 300, ..Body::of(long_run) });

    let built = [moved, wide, without_frames("Old", 45)].map(|class| class.build());
    let original = Program::of([&built[..], &[modern(49), modern(52)]].concat());
    let subroutine = "+subroutine ^subroutine +countDown #5 -countDown #12 !subroutine";
    let expected = [
        ("Moved.fails", "+fails +<init> #7 #2 !fails"),
        ("Wide.longRun", "+longRun #40002 -longRun"),
        ("Old.loops", "+loops +countDown #8 -countDown #3 -loops"),
        ("Old.subroutine", subroutine),
        ("Shapes52.leftovers", "+leftovers #6 -leftovers"),
        ("Shapes52.coversItself", "+coversItself ^coversItself #5 -coversItself"),
        ("Shapes52.newInHandler", "+newInHandler ^newInHandler #7 -newInHandler"),
    ];
    let classes = ["Moved", "Wide", "Old", "Shapes49", "Shapes52"];
    counted(&original).check(&original, &classes, &expected);
}

#[test]
fn no_kind_of_loop_overflows_the_count() {
    const NOPS: u16 = 7_000;
    const ROUNDS: u16 = 800;
    // `ROUNDS` squared, in variable 0.
    let start = code![op(SIPUSH, ROUNDS), [DUP, IMUL, ISTORE_0]];
    let round = code![vec![NOP; NOPS.into()], [IINC, 0, 0xff, ILOAD_0]];
    let (back, end) = (-i32::from(NOPS + 4), [ICONST_1, IRETURN]);

    let mut class = ClassBuilder::new("Loops", 49);
    class.scenario("jumps", Body::of(code![start, round, op(IFNE, back as u16), end]));
    let table = [back, 1, 0, 18].map(i32::to_be_bytes).concat();
    class.scenario("switches", Body::of(code![start, round, [LOOKUPSWITCH, 0], table, end]));
    let initialize = class.invoke(INVOKESPECIAL, "java/lang/Error", "<init>", "()V");
    let head = code![start, op(NEW, class.class("java/lang/Error")), [DUP], initialize, [ATHROW]];
    let retries = code![head, [ASTORE_1], round, [IFEQ, 0, 5, ALOAD_1, ATHROW], end];
    let [first, last] = [head.len(), retries.len() - end.len()].map(|after| after as u16);
    let retries = Body::of(retries).handler(first - 1, first, first);
    class.scenario("retries", retries.handler(last - 1, last, first));

    let (rounds, nops) = (u64::from(ROUNDS).pow(2), u64::from(NOPS));
    let expected = [
        ("Loops.jumps", 4 + rounds * (nops + 3) + 2),
        ("Loops.retries", 8 + rounds * (nops + 6)),
        ("Loops.switches", 4 + rounds * (nops + 3) + 2),
    ];
    let probed = counted(&Program::of([class.build()]));
    for jdk in JDKS.iter() {
        let flags = compiled("-XX:-TieredCompilation", "Loops");
        let output = probed.output(jdk, &flags.each_ref().map(String::as_str), "quiet", &["Loops"]);
        for (name, count) in expected {
            assert!(count > u32::MAX.into());
            assert_eq!(total(&scenarios(&output)[name].events), count, "{output}");
        }
    }
}
