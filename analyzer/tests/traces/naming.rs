//! The names of transactions, called transactions and categories.

use tracecast_analyzer::collect::MAX_TRANSACTIONS;
use tracecast_trace::RequestName;

use crate::script::*;

fn http(script: &mut Script, path: &str, route: Option<&str>, words: &str) {
    let (path, value) = path.split_once("?action=").unwrap_or((path, ""));
    let name = RequestName::Http {
        verb: script.text("GET"),
        path: script.text(path),
        route: route.map(|route| script.text(route)),
        parameters: vec![(script.text("action"), script.text(value))],
    };
    script.request_with("", 0.0, &format!("S::service@servlet{{ c1 {words} }}"), |end| {
        end.name = name
    });
}

fn dispatcher() -> Script {
    let mut script = Script::new();
    for name in ["doBuy", "doSell", "doHome"] {
        script.method(name);
    }
    script
}

fn names(saved: &Saved, options: &str) -> Vec<String> {
    let mut names = rows(&saved.json(&format!("summary t.tct{options}"))["transactions"], "name");
    names.sort();
    names
}

#[test]
fn a_route_beats_a_transaction_method_which_beats_a_path() {
    let mut script = dispatcher();
    http(&mut script, "/a/7", Some("/a/{id}"), "doSell{ }");
    http(&mut script, "/app", None, "doGet{ doBuy{ doHome{ } } }");
    http(&mut script, "/plain", None, "doGet{ doFilterInternal{ } }");
    let root = script.method("shop.Job::run");
    script.request_with("", 0.0, "shop.Job::run{ }", |end| end.name = RequestName::Method(root));
    assert_eq!(names(&script.save(), ""), ["GET /a/{id}", "GET /plain", "doBuy", "shop.Job::run"]);
}

#[test]
fn a_framework_or_a_class_with_two_such_methods_has_no_transaction_methods() {
    let mut script = Script::new();
    let spring = ["doService", "doDispatch", "doOther"]
        .map(|it| format!("org.springframework.web.D::{it}{{ }}"));
    http(&mut script, "/spring", None, &spring.join(" "));
    http(&mut script, "/two", None, "doPost{ doOne{ } doTwo{ } }");
    assert_eq!(names(&script.save(), ""), ["GET /spring", "GET /two"]);
}

#[test]
fn stored_rules_apply_and_a_config_file_replaces_them() {
    let mut script = dispatcher();
    script.config(
        "[[transaction]]\npath = '/health'\nignore = true\n[[transaction]]\nparameter = 'action'",
    );
    http(&mut script, "/app?action=buy", Some("/app"), "doBuy{ pay{ } }");
    http(&mut script, "/health", None, "");
    let saved = script.save();
    assert_eq!(names(&saved, ""), ["buy"]);
    assert_eq!(saved.json("info t.tct")["ignored_requests"], 1);
    assert_eq!(rows(&saved.json("profile t.tct")["profiles"], "name"), ["buy"]);
    saved.write("r.toml", "[[transaction]]\nmethod = 'app.A::pay'\nname = 'payment'");
    assert_eq!(names(&saved, " --config r.toml"), ["GET /health", "payment"]);
    saved.write("r.toml", "\n[[transaction]]\nmetod = 'a.B'");
    assert_has(&saved.complaint("summary t.tct --config r.toml", 1), "r.toml:3");
}

#[test]
fn names_past_the_cap_share_one_row() {
    let mut script = Script::new();
    (0..MAX_TRANSACTIONS + 5)
        .for_each(|index| script.request(&format!("t{index}"), 0.0, "r{ c1 }"));
    let summary = script.save().json("summary t.tct");
    assert_eq!(summary["transactions"].as_array().unwrap().len(), MAX_TRANSACTIONS + 1);
    assert_eq!(fields(&summary["transactions"][0], "name requests"), "(other transactions) 5");
}

#[test]
fn nested_transactions_and_inner_entry_points_are_called_and_never_form_a_cycle() {
    let mut script = dispatcher();
    http(&mut script, "/", None, "doBuy{ c2 doHome{ c4 doSell{ c8 } } b.Bean::go@entry{ c16 } }");
    http(
        &mut script,
        "/",
        None,
        "doBuy{ c2 doSell{ c8 doHome{ c4 } } o.Tie::invoke@operation{ named:o.Q::ask c32 } }",
    );
    let saved = script.save();
    assert_eq!(names(&saved, ""), ["doBuy"]);
    let profiles = &saved.json("profile t.tct")["profiles"];
    let expected = [
        "doBuy false 2 3",
        "doHome true 1 4",
        "doSell true 2 10",
        "b.Bean::go true 1 16",
        "o.Q::ask true 1 32",
    ];
    assert_eq!(rows(profiles, "name called count own_cpu_ns"), expected);
    assert_eq!(rows(&profiles[0]["calls"], "transaction count")[..2], ["doHome 0.5", "doSell 0.5"]);
    assert_has(&saved.text("model t.tct"), "call = \"doHome\"");
}

#[test]
fn categories_come_from_rules_then_hooks_then_built_in_patterns() {
    let mut script = Script::new();
    script.config(
        "[[category]]\nname = 'file-io'\nmethods = ['app.Files']\n\
         [[category]]\nname = 'cache'\nmethods = ['app.A::get']",
    );
    let save = "org.apache.catalina.session.DataSourceStore::save{";
    let words = format!(
        "run{{ c1 app.Files::read{{ c2 app.Files::open{{ c4 }} x{{ c8 }} }} \
         get@call/db-io{{ c16 }} writeObject{{ c32 }} {EXECUTE} c64 }} \
         {save} c100 p@jdbc-prepare/db-prep{{ c200 }} {EXECUTE} c400 }} }} }}"
    );
    script.request("t", 0.0, &words);
    let categories = &script.save().json("profile t.tct")["profiles"][0]["categories"];
    let expected = [
        "base 1.0 1",
        "lock 0.0 null",
        "bean-mgmt 1.0 32",
        "repl-prep 2.0 150",
        "db-prep 0.0 null",
        "repl-io 1.0 400",
        "db-io 1.0 64",
        "file-io 1.0 14",
        "cache 1.0 16",
    ];
    assert_eq!(rows(categories, "category count cpu_ns"), expected);
}
