//! Each kind of bottleneck comes first where it is planted, with the gain that arithmetic gives.

use tracecast_simulator::{Model, RunOptions, Suggestion, Suggestions, WhatIf, saturate, suggest};

use crate::parse;

const RUN: RunOptions = RunOptions { requests: 4000, seed: 1 };
/// One core takes 1,000 requests a second. Nothing else limits below 5,000.
const MODEL: &str = "
    load = { rate = 50, pool = 'threads' }
    node.app = { cores = 1, gc = { every = '100m', per_request = '1k', pause = '10ms' } }
    pool.threads.size = 200
    pool.connections.size = 50
    lock.Cart = { site = 'shop.Cart::add' }
    [transaction.buy]
    libraries = { json = 0.06 }
    methods = { 'json.Writer$Text::write' = 0.055 }
    queries = {}
    [[transaction.buy.sample]]
    steps = [
      { node = 'app', cpu = '1ms' },
      { hold = 'Cart', steps = [{ delay = '10us' }] },
      { hold = 'connections', steps = [{ delay = '1ms', count = 10, category = 'db-io' }] },
    ]";

fn planted(edits: &[(&str, &str)]) -> (Model, Suggestions) {
    let model =
        parse(&edits.iter().fold(MODEL.to_owned(), |text, (old, new)| text.replace(old, new)));
    let found = suggest(&model, saturate(&model, &RUN).unwrap().throughput, &RUN).unwrap();
    (model, found)
}

#[test]
fn the_planted_bottleneck_comes_first_and_its_what_if_gives_its_gain() {
    let query = "queries = { select-item = { executions = 10, waits = 0.9, sql = 'select ?' } }";
    let quota = ("cores = 1,", "cores = 4, quota = 0.5,");
    for (edits, what_if, gain) in [
        (&[][..], "app.cores=2", 1.0),
        (&[quota], "app.quota=1", 1.0),
        (&[("size = 50", "size = 2")], "connections.size=4", 1.0),
        (&[("size = 200", "size = 2")], "threads=4", 1.0),
        (&[("'10us'", "'4ms'")], "Cart.hold=x0.5", 1.0),
        (&[("size = 50", "size = 2"), ("queries = {}", query)], "batch=select-item", 4.0),
        (&[("'1k'", "'10m'")], "app.allocation=x0.5", 1.0 / 3.0),
        (&[("0.06", "0.8")], "library.json.speed=2", 2.0 / 3.0),
        (&[("0.06", "0.82"), ("0.055", "0.8")], "json.Writer$Text::write.speed=2", 2.0 / 3.0),
    ] {
        let (model, found) = planted(edits);
        assert_eq!(Model::parse(&model.to_toml(), "again").unwrap(), model);
        let first = &found.suggestions[0];
        assert_eq!(first.what_if, what_if, "{found:#?}");
        assert!((first.gain / gain - 1.0).abs() < 0.1, "{first:#?}");
        let changed = first.what_if.parse::<WhatIf>().unwrap().apply(&model).unwrap();
        let top = saturate(&changed, &RUN).unwrap().throughput;
        assert!((top / first.top_throughput - 1.0).abs() < 0.01, "{top} and {first:#?}");
    }
}

#[test]
fn what_gains_nothing_is_named_and_each_change_has_its_place_and_its_cost() {
    let (_, found) = planted(&[("'10us'", "'4ms'")]);
    let idle = Vec::from_iter(found.no_gain.iter().map(|it| it.what_if.as_str()));
    for what_if in ["app.cores=2", "connections.size=100", "threads=400", "app.allocation=x0.5"] {
        assert!(idle.contains(&what_if), "{idle:?}");
    }
    let Suggestion { site, transaction, cost_ns, response_change, .. } = &found.suggestions[0];
    assert_eq!([site, transaction].map(|it| it.as_deref().unwrap()), ["shop.Cart::add", "buy"]);
    assert_eq!(*cost_ns, Some(4_000_000));
    // The work is moved and not saved, so only the queue for the lock is shorter.
    assert!(response_change.is_some_and(|it| (-0.05..0.0).contains(&it)), "{response_change:?}");
}

#[test]
fn an_overloaded_model_is_told_what_would_carry_its_load() {
    let (_, found) = planted(&[("size = 50", "size = 2"), ("rate = 50", "rate = 300")]);
    let first = &found.suggestions[0];
    assert_eq!((first.what_if.as_str(), first.response_change), ("connections.size=4", None));
    assert!(first.response.mean_ns.is_some());
}

#[test]
fn a_shell_reads_each_option_as_it_was_meant() {
    for what_if in ["app.cores=2", "a.B$1::<init>.speed=2", "it's a pool.size=2", "-x.size=2"] {
        let option = Suggestion { what_if: what_if.into(), ..Suggestion::default() }.option();
        let mut shell = std::process::Command::new("sh");
        let words = shell.args(["-c", &format!("printf '%s\\n' {option}")]).output().unwrap();
        let words = String::from_utf8(words.stdout).unwrap().replace("if=", "if\n");
        assert_eq!(words, format!("--what-if\n{what_if}\n"));
    }
}

#[test]
fn a_wrong_change_to_code_says_the_fix() {
    for (change, fix) in [
        ("library.jsom.speed=2", "did you mean `json`"),
        ("batch=select-item", "--level hooks"),
        ("Cat.hold=x0.5", "did you mean `Cart`"),
        ("threads.hold=x0.5", "threads=x2"),
        ("Cart.hold=2", "x0.5"),
        ("app.channels=2", "no disk"),
    ] {
        let error = change.parse::<WhatIf>().unwrap().apply(&parse(MODEL)).unwrap_err();
        assert!(error.message().contains(fix), "{change}: {error}");
    }
}
