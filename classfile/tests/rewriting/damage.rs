//! Damaged classes: the splicer neither fails on one nor hides the damage from the JVM.

use std::fs;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use tracecast_classfile::{ClassFile, ParameterNames, reassemble, rename_class};

use crate::builder::*;
use crate::jdk::{Jdk, run, scratch};
use crate::other_code::{modern, without_frames};
use crate::program::JAVAC_CODE;
use crate::selection::Selection;

pub fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

fn samples() -> Vec<Vec<u8>> {
    let compiled = ["Calls", "Monitors", "Sleeps", "Constructors$Derived"]
        .map(|name| JAVAC_CODE.class(name).to_vec());
    [&compiled[..], &[modern(49), modern(52), without_frames("Old", 45).build()]].concat()
}

/// A sample with a few bytes replaced or nudged, mostly in the later part, where the code is.
fn damaged(most_edits: usize) -> impl Strategy<Value = Vec<u8>> {
    let edit = (any::<[Index; 2]>(), any::<bool>(), any::<u8>());
    (prop::sample::select(samples()), prop::collection::vec(edit, 1..=most_edits)).prop_map(
        |(mut bytes, edits)| {
            for ([one, other], nudges, value) in edits {
                let at = one.index(bytes.len()).max(other.index(bytes.len()));
                bytes[at] =
                    if nudges { bytes[at].wrapping_add(value % 7).wrapping_sub(3) } else { value };
            }
            bytes
        },
    )
}

fn probed(bytes: &[u8], selection: Selection) -> Option<Vec<u8>> {
    selection.apply(&ClassFile::parse(bytes).ok()?, "Probe", 32_760).ok()?.bytes
}

#[test]
fn every_truncation_and_extension_is_malformed() {
    let bytes = modern(52);
    assert!((0..bytes.len()).all(|length| ClassFile::parse(&bytes[..length]).is_err()));
    let error = ClassFile::parse(&code![bytes, [0, 0, 0]]).unwrap_err().to_string();
    assert!(error.ends_with("followed by spare bytes: 3"), "{error}");
}

#[test]
fn damage_gives_an_error_or_a_class_that_parses() {
    let property = |bytes: Vec<u8>| {
        let Ok(class) = ClassFile::parse(&bytes) else { return Ok(()) };
        for method in class.methods() {
            let _ = (
                class.is_trivial(method),
                class.uses_monitors(method),
                class.calls(method).count(),
            );
        }
        let _ = (class.annotations(), ParameterNames::of(&class), reassemble(&class));
        prop_assert_eq!(&rename_class(&bytes, "java", "java").unwrap(), &bytes);
        for output in Selection::ALL.into_iter().filter_map(|selection| probed(&bytes, selection)) {
            prop_assert_eq!(
                ClassFile::parse(&output).unwrap().methods().len(),
                class.methods().len()
            );
        }
        Ok(())
    };
    TestRunner::new(config(5_000)).run(&damaged(4), property).unwrap();
}

/// For each class, whether the JVM links it, and its error if not.
fn verdicts(classes: &[&[u8]]) -> Vec<Result<(), String>> {
    let folder = scratch();
    let sized = |class: &&[u8]| code![(class.len() as u32).to_be_bytes(), class];
    fs::write(folder.path().join("classes"), classes.iter().flat_map(sized).collect::<Vec<_>>())
        .unwrap();
    fs::write(folder.path().join("Constructors$Base.class"), JAVAC_CODE.class("Constructors$Base"))
        .unwrap();
    Jdk::newest().compile("verdicts", &[], folder.path());
    let output = run(Jdk::newest()
        .java()
        .current_dir(folder.path())
        .args(["-cp", ".", "Verdicts", "classes"]));
    assert_eq!(output.lines().count(), classes.len());
    output.lines().map(|line| if line == "linked" { Ok(()) } else { Err(line.into()) }).collect()
}

/// Faults that a larger pool, stack, frame or method would hide.
fn hideable_faults() -> Vec<Vec<u8>> {
    let mut classes = Vec::new();
    for version in [49, 52] {
        let one = |body: Body| ClassBuilder::new("One", version).scenario("only", body).build();
        let returns = || Body::of([ICONST_1, IRETURN]);
        classes.extend([
            one(Body { max_stack: 0, ..returns() }),
            one(Body { max_locals: 0, ..Body::of([ILOAD_0, IRETURN]) }),
            one(Body::of([ICONST_1])),
            one(Body::of([LCONST_1, POP, ICONST_1, IRETURN])),
            one(Body::of([ICONST_1, GOTO, 0, 3])),
            one(Body::of([ICONST_1, RETURN])),
            one(returns().attribute("LineNumberTable", words(&[1, 2, 1]))),
        ]);
        for beyond in 0..40 {
            let mut class = ClassBuilder::new("One", version);
            let cast = op(CHECKCAST, class.pool_count + 6 + beyond);
            class.scenario("probed", returns());
            // Too long for probes, and so copied as it is.
            let body = code![[ACONST_NULL], cast, vec![NOP; 7_994], [ICONST_1, IRETURN]];
            classes.push(class.scenario("copied", Body::of(body)).build());
        }
    }
    classes
}

#[test]
fn faults_that_probes_would_hide_are_malformed() {
    let classes = hideable_faults();
    for (bytes, verdict) in
        classes.iter().zip(verdicts(&classes.iter().map(Vec::as_slice).collect::<Vec<_>>()))
    {
        assert!(verdict.is_err());
        assert!(
            Selection::Timed.apply(&ClassFile::parse(bytes).unwrap(), "Probe", 0).is_err(),
            "{verdict:?}"
        );
    }
}

#[test]
fn the_jvm_gives_the_same_verdict_after_rewriting() {
    let (strategy, mut runner) = (damaged(1), TestRunner::new(config(0)));
    let mut pairs = Vec::new();
    for selection in Selection::ALL.into_iter().cycle().take(12_000) {
        let bytes = strategy.new_tree(&mut runner).unwrap().current();
        pairs.extend(probed(&bytes, selection).map(|after| [bytes, after]));
    }
    let verdicts = verdicts(&pairs.iter().flatten().map(Vec::as_slice).collect::<Vec<_>>());
    let differing: Vec<_> =
        verdicts.chunks(2).filter(|pair| pair[0].is_ok() != pair[1].is_ok()).collect();
    assert!(differing.is_empty(), "{} of {} differ: {differing:#?}", differing.len(), pairs.len());
    let linked = verdicts.iter().step_by(2).filter(|verdict| verdict.is_ok()).count();
    assert!(
        linked > pairs.len() / 10 && linked < pairs.len() * 9 / 10,
        "{linked} of {}",
        pairs.len()
    );
}
