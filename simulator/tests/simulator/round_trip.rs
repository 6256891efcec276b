//! Writing model files, and running whatever can be written.

use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tracecast_simulator::{
    Distribution, Load, Model, Node, Pool, RunOptions, Sample, SimulationError, Step, Time,
    Transaction, simulate,
};

use crate::{SHOP, TRADE2, parse};

#[test]
fn the_examples_read_back_the_same() {
    for model in [parse(SHOP), parse(TRADE2)] {
        assert_eq!(parse(&model.to_toml()), model);
    }
}

#[test]
fn every_model_in_the_manual_is_valid() {
    let blocks = include_str!("../../../docs/reference/model-file.md").split("```toml\n").skip(1);
    let models: Vec<_> = blocks.map(|block| parse(block.split("```").next().unwrap())).collect();
    assert!(!models.is_empty());
}

#[test]
fn comments_stand_by_what_they_describe() {
    let cpu = Time::exponential(Duration::from_nanos(228_100));
    let mut node = Node { comment: "Assumed never to saturate.".into(), ..Node::new("app", 2) };
    node.notes.insert("speed".into(), "assumed".into());
    let visit = Step::visit("app", cpu).with_count(2.02).with_comment("measured");
    let steps = vec![Step::hold("db", vec![visit]).with_comment("two\nlines")];
    let model = Model {
        comment: "From shop.tct.\n\nEdit freely.".into(),
        loads: vec![Load::open(400.0)],
        nodes: vec![node],
        pools: vec![Pool::new("db", 10)],
        transactions: vec![Transaction::new("GET /owners/{id}", 1.0, steps)],
        ..Model::default()
    };
    let expected = r#"# From shop.tct.
#
# Edit freely.

[load]
rate = 400

# Assumed never to saturate.
[node.app]
cores = 2
speed = 1  # assumed

[pool.db]
size = 10

[transaction."GET /owners/{id}"]
share = 1
steps = [
  # two
  # lines
  { hold = "db", steps = [
    { node = "app", count = 2.02, cpu = "228.1us" },  # measured
  ] },
]
"#;
    assert_eq!(model.to_toml(), expected);
}

fn time() -> impl Strategy<Value = Time> {
    let nanos = || (1..3_000_000u64).prop_map(Duration::from_nanos);
    let shape = prop_oneof![
        Just(Distribution::Deterministic),
        Just(Distribution::Exponential),
        (1.0..9.0).prop_map(|scv| Distribution::Hyperexponential { scv }),
        prop::collection::vec(nanos(), 1..4).prop_map(Distribution::Empirical),
    ];
    (nanos(), shape).prop_map(|(mean, distribution)| Time { mean, distribution })
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let vary = |step: BoxedStrategy<Step>| {
        (step, prop_oneof![Just(1.0), 0.5..2.5], "base|db-io|a \"b\"")
            .prop_map(|(step, count, category)| step.with_count(count).with_category(category))
    };
    let leaf =
        prop_oneof![time().prop_map(|it| Step::visit("app", it)), time().prop_map(Step::delay)];
    let step = vary(leaf.boxed()).prop_recursive(3, 8, 3, move |inner| {
        let list = || prop::collection::vec(inner.clone(), 1..3);
        let hold = ("p|l", list()).prop_map(|(pool, steps)| Step::hold(pool, steps));
        vary(prop_oneof![hold, list().prop_map(Step::group)].boxed())
    });
    prop::collection::vec(step, 1..4)
}

fn model() -> impl Strategy<Value = Model> {
    let node = (1..4u32, 1..3u32, prop::option::of(0.3..3.0), prop::option::of(time()));
    let name = "x(?s:.){0,6}x";
    (node, name, steps(), prop::option::of(steps()), 1..9u32).prop_map(
        |((cores, instances, quota, delay), name, steps, sample, users)| {
            let gc = parse(SHOP).nodes[0].gc.clone();
            let samples = sample.into_iter().map(Sample::new).collect();
            Model {
                loads: vec![Load::closed(users, Duration::from_millis(5))],
                nodes: vec![Node { instances, quota, delay, gc, ..Node::new("app", cores) }],
                pools: vec![
                    Pool { node: Some("app".into()), ..Pool::new("p", 4) },
                    Pool::lock("l"),
                ],
                transactions: vec![Transaction { samples, ..Transaction::new(name, 0.1, steps) }],
                ..Model::default()
            }
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn any_model_reads_back_the_same_whatever_its_comments(model in model(), text in "(?s:.){0,9}") {
        let mut commented = Model { comment: text.clone(), ..model.clone() };
        commented.nodes[0].notes.insert("cores".into(), text.clone());
        commented.transactions[0].steps[0].comment = text;
        prop_assert_eq!(parse(&commented.to_toml()), model);
    }

    #[test]
    fn any_closed_model_obeys_little_s_law_or_deadlocks(model in model()) {
        match simulate(&model, &RunOptions { requests: 5000, seed: 1 }) {
            Ok(forecast) => {
                let cycle = forecast.response.mean_ns.unwrap() as f64 / 1e9 + 0.005;
                let users = forecast.throughput.unwrap() * cycle;
                prop_assert!((users / model.users() as f64 - 1.0).abs() < 0.05, "{users}");
            }
            Err(error) => prop_assert!(matches!(error, SimulationError::Deadlock { .. }), "{error}"),
        }
    }
}
