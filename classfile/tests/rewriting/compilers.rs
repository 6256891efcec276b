//! Probes must not keep a method from being compiled.

use std::collections::BTreeSet;

use crate::builder::*;
use crate::jdk::{JDKS, Jdk};
use crate::other_code::{modern, timed_with_sites, without_frames};
use crate::program::{JAVAC_CODE, Program, scenarios};
use crate::selection::Selection;

const C1: &[&str] = &["-XX:TieredStopAtLevel=1"];
const C2: &[&str] = &["-XX:-TieredCompilation", "-XX:CompileThreshold=300"];
const CLASSES: [&str; 7] =
    ["Calls", "Constructors", "Hooks", "Monitors", "Shapes52", "Old", "Unbalanced"];

/// Neither compiler takes a call that can leave a monitor held. This shows that the test can tell.
fn unbalanced() -> Vec<u8> {
    let mut class = ClassBuilder::new("Unbalanced", 52);
    let (lock, call) =
        (class.string("lock"), class.invoke(INVOKESTATIC, "Calls", "catchesOwn", "()I"));
    let body = code![lock, [DUP, ASTORE_0, MONITORENTER], call, [ALOAD_0, MONITOREXIT, IRETURN]];
    class.scenario("calls", Body::of(body)).build()
}

/// The methods that a compiler took, and what each scenario gives once compiled.
fn compile(program: &Program, jdk: &Jdk, compiler: &[&str]) -> (BTreeSet<String>, Vec<String>) {
    let only = CLASSES.map(|class| format!("-XX:CompileCommand=compileonly,{class}*::*"));
    let mut flags = vec!["-Xbatch", "-XX:+PrintCompilation", "-XX:CompileCommand=quiet"];
    flags.extend(["-XX:-OmitStackTraceInFastThrow", "-XX:-Inline", "-XX:-UseOnStackReplacement"]);
    flags.extend(compiler.iter().copied().chain(only.iter().map(String::as_str)));
    let output = program.output(jdk, &flags, "hot", &CLASSES);
    (taken(&output), scenarios(&output).into_values().map(|scenario| scenario.outcome).collect())
}

/// The methods that were compiled, from the output of `-XX:+PrintCompilation`.
pub fn taken(output: &str) -> BTreeSet<String> {
    let (mut tried, mut refused) = (BTreeSet::new(), BTreeSet::new());
    // A lambda's class has a new name in each run.
    for line in
        output.lines().filter(|line| !line.contains("Excluding") && !line.contains("$$Lambda"))
    {
        if let Some(method) = line.split_whitespace().find(|word| word.contains("::")) {
            let failed = line.contains("SKIPPED") || line.contains("compilable");
            if failed { &mut refused } else { &mut tried }.insert(method.to_owned());
        }
    }
    &tried - &refused
}

#[test]
fn both_compilers_still_take_every_method() {
    let others = [modern(52), without_frames("Old", 45).build(), unbalanced()];
    let original = Program::of([&JAVAC_CODE.classes[..], &others].concat());
    let [hooked, counted] = [Selection::Everything, Selection::Counted].map(|it| original.with(it));
    let variants = [timed_with_sites(&original), hooked, counted];
    for jdk in JDKS.iter() {
        for compiler in [C1, C2] {
            let (before, results) = compile(&original, jdk, compiler);
            let context = format!("{compiler:?} on {}", jdk.version);
            for method in ["Monitors::loopInFinally", "Shapes52::returnsInMonitorRange"] {
                assert!(before.contains(method), "{method} with {context}: {before:?}");
            }
            assert!(!before.contains("Unbalanced::calls"), "{context}");
            for probed in &variants {
                let (after, probed_results) = compile(probed, jdk, compiler);
                assert_eq!(&before - &after, BTreeSet::new(), "no longer compiled by {context}");
                assert_eq!(probed_results, results, "{context}");
            }
        }
    }
}
