//! Files as people type them: the mistakes, and the harmless variations.

use tracecast_simulator::{Model, RunOptions, simulate};

use crate::parse;

const MODEL: &str = r#"[load]
users = 40
think = "100ms"
[node.app]
cores = 2
[pool.db]
size = 1
[transaction.home]
share = 1.0
steps = [
  { node = "app", count = 7, cpu = "10us" },
  { hold = "db", steps = [
    { call = "cart" },
  ] },
]
[transaction.cart]
share = 0
steps = [{ delay = "1ms" }]
"#;

/// The text to replace, its replacement, and the line and words of the error.
#[rustfmt::skip]
const MISTAKES: &[(&str, &str, usize, &str)] = &[
    ("\"100ms\"", "100", 3, "`100` has no unit; write \"100ms\""),
    ("\"100ms\"", "100ms", 3, "goes in quotes"),
    ("\"100ms\"", "“100ms”", 3, "curly quotes"),
    ("\"100ms\"", "\"-1s\"", 3, "negative"),
    ("\"100ms\"", "\"400d\"", 3, "to a day"),
    ("users = 40", "users = 40\nrate = 5", 3, "either `users` or `rate`"),
    ("[load]", "```toml\n[load]", 1, "Markdown fence"),
    ("users = 40", "users = 4e9", 2, "from 0 to 1000000"),
    ("users = 40", "users = 2.5", 2, "whole number"),
    ("users = 40", "users = 0", 1, "the load is 0"),
    ("users = 40", "users = 40\nmix = { hom = 1 }", 3, "did you mean `home`?"),
    ("[node.app]", "[node]", 5, "[node.NAME]"),
    ("[node.app]", "[nodes.app]", 4, "did you mean `node`?"),
    ("cores = 2", "cores = 0", 5, "`cores` is 0"),
    ("cores = 2", "core = 2", 5, "did you mean `cores`?"),
    ("cores = 2", "discipline = 'fifo'", 5, "unknown discipline `fifo`"),
    ("cores = 2", "speed = nan", 5, "must be a number"),
    ("cores = 2", "lost_cpu = 1", 5, "lost CPU takes 1 of 1 cores"),
    ("cores = 2", "disk = { probability = 5, time = '1ms' }", 5, "from 0 to 1"),
    ("cores = 2", "gc = { every = 64, pause = '1ms' }", 5, "at least 1k"),
    ("size = 1", "", 6, "`size` is missing"),
    ("share = 1.0", "share = 0", 1, "share of this load is 0"),
    ("share = 0\n", "", 16, "0 if it is only ever called"),
    ("node = \"app\"", "node = \"ap\"", 11, "did you mean `app`?"),
    ("node = \"app\", ", "", 11, "add `node`"),
    ("count = 7", "count = 1e30", 11, "`count` is 1e30"),
    ("count = 7", "delay = '1ms'", 11, "`delay` does not go with `node`"),
    ("count = 7", "distribution = 'hyperexponential'", 11, "`scv` is missing"),
    ("count = 7", "scv = 0.5", 11, "from 1 to"),
    ("count = 7", "values = []", 11, "no time above 0"),
    (", cpu = \"10us\"", "", 11, "takes no time"),
    ("{ call = \"cart\" }", "{ hold = 'db', steps = [] }", 13, "deadlock"),
    ("{ call = \"cart\" }", "{ release = 'db' }", 13, "not acquired earlier"),
    ("{ call = \"cart\" }", "{ count = 9e5, steps = [{ call = 'cart', count = 9e5 }] }", 8, "lower its counts"),
    ("{ delay = \"1ms\" }", "{ acquire = 'db' }", 18, "never released"),
    ("{ delay = \"1ms\" }", "{ call = 'home' }", 18, "cycle: home -> cart -> home"),
    ("[transaction.cart]", "[transaction.Cart.add]", 16, "[transaction.\"Cart.add\"]"),
];

#[test]
fn each_mistake_gets_its_line_and_its_fix() {
    for &(right, wrong, line, words) in MISTAKES {
        for text in [MODEL.to_owned(), format!("\u{feff}{}", MODEL.replace('\n', "\r\n"))] {
            let right = if text.contains('\r') { &right.replace('\n', "\r\n") } else { right };
            let error = Model::parse(&text.replacen(right, wrong, 1), "m.toml").expect_err(wrong);
            let error = error.to_string();
            assert!(
                error.starts_with(&format!("m.toml:{line}: ")) && error.contains(words),
                "{wrong}: {error}"
            );
        }
    }
}

#[test]
fn harmless_variations_give_the_same_model() {
    for (usual, typed) in [
        ("\n", "\r\n"),
        ("[load]", "\u{feff}[load]"),
        ("100ms", "0.1 s"),
        ("10us", "10\u{b5}s"),
        ("10us", "10_000 ns"),
        ("users = 40", "users = 4_0"),
        ("users = 40", "users = 40.0"),
        ("users = 40", "users = '40'"),
        ("share = 1.0", "share = 1"),
        ("share = 1.0", "share = '100%'"),
        ("cores = 2", "cores = 2\ndiscipline = 'PS'"),
        ("steps = [{ delay = \"1ms\" }]", "[[transaction.cart.steps]]\ndelay = '1ms'"),
    ] {
        assert_eq!(parse(&MODEL.replace(usual, typed)), parse(MODEL), "{typed}");
    }
}

#[test]
fn a_loop_that_takes_no_time_is_refused() {
    for model in [
        "load.users = 1\ntransaction.t.steps = []",
        "load.users = 2\nnode.a.capacity = 1\ntransaction.t.steps = [{ node = 'a', cpu = '1ms' }]",
    ] {
        assert!(Model::parse(model, "m").unwrap_err().message().contains("set `think` above 0"));
    }
}

#[test]
fn a_long_chain_of_calls_is_refused_in_either_order() {
    let links =
        (0..1500).map(|n| format!("transaction.t{n}.steps = [{{ call = 't{}' }}]\n", n + 1));
    for links in [links.clone().collect::<String>(), links.rev().collect()] {
        let model = format!("load.rate = 1\ntransaction.t1500.steps = []\n{links}");
        assert!(Model::parse(&model, "m").unwrap_err().message().contains("calls nest over"));
    }
}

#[test]
fn an_absurd_run_is_refused_before_it_starts() {
    for (model, requests, words) in [
        (MODEL.to_owned(), 0, "from 1 to a billion"),
        (MODEL.to_owned(), u64::MAX, "from 1 to a billion"),
        (MODEL.replace("count = 7", "count = 900_000"), 1_000_000, "hours of work"),
        (MODEL.replace("users = 40\nthink = \"100ms\"", "rate = 1e-9"), 1000, "decades"),
    ] {
        let error = simulate(&parse(&model), &RunOptions { requests, seed: 1 }).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}
