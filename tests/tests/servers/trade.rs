//! Trade under the load generator.

use std::collections::BTreeMap;

use serde_json::Value;
use tracecast_tests::{Jdk, Server, on_each_jdk, run, skip};

use crate::harness::java;
use crate::postgres::Postgres;
use crate::recording::{Recording, list, number, row, text};

const LOAD: [&str; 4] = ["--users", "4", "--requests", "600"];

struct H2(Server);

impl H2 {
    fn start() -> Self {
        Self(Server::start(&mut java(Jdk::newest(), "database", None)))
    }

    fn url(&self) -> String {
        format!("jdbc:h2:tcp://127.0.0.1:{}/mem:harness", self.0.port)
    }
}

/// The trace must hold exactly the requests that were sent.
fn serve(recording: &Recording, jdk: &Jdk, options: &[&str], load: &[&str]) {
    println!("Trade on JDK {} with {options:?}", jdk.version);
    let server = Server::start(java(jdk, "trade", Some(recording)).args(options));
    let report = tempfile::NamedTempFile::new().unwrap();
    let mut generator = java(jdk, "loadgen", None);
    generator.args(["--port", &server.port.to_string(), "--json"]).arg(report.path());
    run(generator.args(load)).assert_success();
    server.stop();

    let report: Value = serde_json::from_slice(&std::fs::read(report).unwrap()).unwrap();
    let sent = report["transactions"].as_object().unwrap().iter().map(|(action, figures)| {
        let name = format!("do{}{}", action[..1].to_uppercase(), &action[1..]);
        ((name, Some(200), None), number(&figures["sent"]) as usize)
    });
    assert_eq!(recording.fates(), sent.collect::<BTreeMap<_, _>>());
}

/// Traces every call of Trade's. Nearly all of the wall time must have a cause.
fn trace(jdk: &Jdk, options: &[&str], load: &[&str]) -> (Recording, Value) {
    let recording = Recording::of_every_call();
    serve(&recording, jdk, options, load);
    let summary = recording.summary();
    // The first requests wait for each other's classes to be initialized, of which the JVM is silent.
    let mut starts = Vec::from_iter(recording.requests().iter().map(|it| number(&it["start_ns"])));
    starts.sort_by(f64::total_cmp);
    let warm = recording.json("summary", &["--from", &format!("{}ns", starts[starts.len() / 10])]);
    let [whole, warm] = [&summary, &warm].map(remainder_percent);
    println!("the remainder is {whole:.2}% of wall time, and {warm:.2}% after the first tenth");
    assert!(warm < 5.0);
    (recording, summary)
}

fn remainder_percent(summary: &Value) -> f64 {
    let sum = |part: fn(&Value) -> &Value| -> f64 {
        let transactions = list(&summary["transactions"]).iter();
        transactions.map(|it| number(part(it)) * number(&it["requests"])).sum()
    };
    100.0 * sum(|it| &it["split"]["remainder_ns"]) / sum(|it| &it["mean_wall_ns"])
}

/// Each call passes through the pool's wrapper and the driver, and must count once.
fn check_jdbc(summary: &Value) {
    for (name, statements, commits) in [
        ("doAccount", 3.0, 0.0),
        ("doAccountUpdate", 4.0, 1.0),
        ("doBuy", 8.0, 1.0),
        ("doHome", 2.0, 0.0),
        ("doLogin", 4.0, 0.0),
        ("doLogout", 1.0, 0.0),
        ("doQuote", 1.0, 0.0),
        ("doSell", 8.0, 1.0),
    ] {
        let calls = &row(&summary["transactions"], "name", name)["jdbc_calls"];
        let shown = ["prepare", "execute", "commit"].map(|kind| number(&calls[kind]));
        assert_eq!(shown, [statements, statements, commits], "{name}");
    }
    let quote = row(&summary["transactions"], "name", "doQuote");
    // One call finds the row, and one finds that there is no other.
    assert_eq!(["connect", "fetch"].map(|kind| number(&quote["jdbc_calls"][kind])), [1.0, 2.0]);
    for sql in list(&summary["statements"]).iter().map(|statement| text(&statement["sql"])) {
        assert!(
            sql.contains(' ') && !sql.contains(|it: char| it == '\'' || it.is_numeric()),
            "{sql}"
        );
    }
    let [repeated] = list(&summary["repeated_queries"]) else { panic!("{summary}") };
    assert_eq!(repeated["transaction"], "doPortfolio");
    assert_eq!(
        repeated["requests"],
        row(&summary["transactions"], "name", "doPortfolio")["requests"]
    );
    assert!(text(&repeated["sql"]).ends_with("FROM quote WHERE symbol = ?"));
    assert!(text(&repeated["loop_site"]).starts_with("trade.service.QuoteService::"), "{repeated}");
    let [pool] = list(&summary["pools"]) else { panic!("{summary}") };
    assert_eq!(pool["size"], 10);
    assert!(number(&pool["borrows"]) >= number(&summary["requests"]));
    assert!(number(&pool["mean_hold_ns"]) > 0.0);
}

fn count_of(profiles: &Value, transaction: &str, category: &str) -> f64 {
    let profile = row(&profiles["profiles"], "name", transaction);
    number(&row(&profile["categories"], "category", category)["count"])
}

#[test]
fn with_no_settings_every_request_is_named_and_counted() {
    let database = H2::start();
    let load = ["--users", "12", "--requests", "3000"];
    on_each_jdk(8, |jdk| {
        let recording = Recording::with_no_settings();
        serve(&recording, jdk, &["--jdbc-url", &database.url()], &load);
        assert_eq!(recording.summary()["requests"], 3000);
    });
}

#[test]
fn requests_and_statements_are_counted_exactly_on_every_jdk() {
    let database = H2::start();
    on_each_jdk(8, |jdk| {
        let (recording, summary) = trace(jdk, &["--jdbc-url", &database.url()], &LOAD);
        check_jdbc(&summary);
        assert_eq!(recording.called_by("doAccountUpdate"), [("doAccount".to_owned(), 1.0)]);
        let profiles = recording.json("profile", &[]);
        let counts = ["lock", "db-prep", "db-io", "repl-prep", "repl-io"]
            .map(|category| count_of(&profiles, "doQuote", category));
        // Borrow; prepare and give back; execute and two fetches.
        assert_eq!(counts, [1.0, 2.0, 3.0, 0.0, 0.0]);
        let lock = &summary["locks"];
        let is_market =
            |lock: &Value| text(&lock["lock"]).starts_with("trade.service.MarketSummary@");
        assert_eq!(list(lock).iter().filter(|lock| is_market(lock)).count(), 1, "{lock}");
    });
}

#[test]
fn virtual_threads_give_the_same_counts() {
    let database = H2::start();
    on_each_jdk(21, |jdk| {
        check_jdbc(&trace(jdk, &["--jdbc-url", &database.url(), "--virtual-threads"], &LOAD).1);
    });
}

#[test]
fn postgresql_gives_the_same_counts() {
    match Postgres::start() {
        Some(database) => {
            check_jdbc(&trace(Jdk::newest(), &["--jdbc-url", &database.url()], &LOAD).1)
        }
        None => skip("PostgreSQL is not installed"),
    }
}

#[test]
fn failover_shows_as_replication() {
    let (database, sessions) = (H2::start(), H2::start());
    let options = ["--jdbc-url", &database.url(), "--session-jdbc-url", &sessions.url()];
    let (recording, summary) = trace(Jdk::newest(), &options, &LOAD);
    println!("{}", recording.text("profile", &["-t", "doQuote"]));
    let profiles = recording.json("profile", &[]);
    let count = |category| count_of(&profiles, "doQuote", category);
    assert_eq!(count("db-io"), 3.0, "the sessions' statements are not the application's");
    assert!(count("repl-prep") >= 2.0 && count("repl-io") >= 3.0 && count("bean-mgmt") > 0.0);
    let quote = row(&summary["transactions"], "name", "doQuote");
    assert!(number(&quote["split"]["replication_ns"]) > 0.0);
    assert_eq!(list(&summary["pools"]).len(), 2);
}

#[test]
fn why_follows_a_wait_for_the_pool_to_the_method_that_slept() {
    let database = H2::start();
    let options = ["--jdbc-url", &database.url(), "--pool", "2", "--stall-at", "120"];
    // Ten users queue for the pool in the stall. The odds that none has drawn `account` are 0.3^10.
    let load = ["--users", "12", "--requests", "1500", "--mix", "home=15,quote=15,account=70"];
    let (recording, _) = trace(Jdk::newest(), &options, &load);
    let requests = recording.requests();
    let part = |request: &Value, key: &str| number(&request["split"][key]);
    let stalled = requests.iter().find(|request| part(request, "sleep_ns") > 290e6).unwrap();
    // `account` takes no lock. On a busy machine others wait long too, but not during the stall.
    let end = |request: &Value| number(&request["start_ns"]) + number(&request["wall_ns"]);
    let overlap = |request: &Value| {
        end(request).min(end(stalled))
            - number(&request["start_ns"]).max(number(&stalled["start_ns"]))
    };
    let is_victim = |request: &&Value| {
        request["transaction"] == "doAccount"
            && overlap(request) > 0.6 * number(&request["wall_ns"])
    };
    // The stalled request may queue for a while before it sleeps, and so may others beside it.
    let victims = requests.iter().filter(is_victim);
    let victim = victims.max_by(|a, b| overlap(a).total_cmp(&overlap(b))).unwrap();
    let id = victim["id"].to_string();
    println!("{}", recording.text("why", &[&id]));
    let why = recording.json("why", &[&id]);
    let links = list(&why["causes"][0]["links"]);
    assert_eq!(
        Vec::from_iter(links.iter().map(|link| text(&link["doing"]))),
        ["pool", "lock", "sleep"]
    );
    assert!(text(&links[1]["resource"]).starts_with("trade.service.MarketSummary@"));
    assert_eq!(links[2]["site"], "trade.service.MarketSummary::awaitExchangeFeed");
    assert_eq!(links[2]["requests"][0]["id"], stalled["id"]);
}
