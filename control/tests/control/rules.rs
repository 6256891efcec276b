use tracecast_control::{Naming, Rules, Wait};

use crate::assert_says;

fn named(name: &str) -> Option<Naming> {
    Some(Naming::Name(name.to_owned()))
}

#[test]
fn the_example_s_rules_name_requests_and_sort_methods() {
    let rules = Rules::from_toml(include_str!("../../../examples/settings.toml"), "s").unwrap();
    let name = |verb, path, action| rules.name_request(verb, path, |_| action);
    assert_eq!(name("GET", "/health/live", None), Some(Naming::Ignore));
    assert_eq!(name("POST", "/app", Some("buy")), named("buy"));
    assert_eq!(name("POST", "/app", None), None);
    assert_eq!(name("GET", "/owners/7/pets?page=2", None), named("list pets"));
    assert_eq!(name("PUT", "/owners/7/pets", None), None);
    assert_eq!(rules.query_parameters(), ["action"]);
    let category = rules.category_of("com.shop.store.Files", "read").unwrap();
    assert_eq!((category.inclusive, category.wait), (true, Some(Wait::Remote)));
    assert_eq!(rules.category_of("com.shop.Cart", "add"), None);
}

#[test]
fn names_have_defaults() {
    let text = "transaction = [{ method = 'a.Trade::do*' }, { path = '/x/*' },
                               { parameter = 'op', name = 'op {value}' }]
                category = [{ name = 'render', methods = 'a.View' }]";
    let rules = Rules::from_toml(text, "s").unwrap();
    assert_eq!(rules.name_method("a.Trade", "doBuy"), named("Trade::doBuy"));
    assert_eq!(rules.name_method("a.Trade", "init"), None);
    assert_eq!(rules.name_request("GET", "/x/1", |_| None), named("GET /x/*"));
    assert_eq!(rules.name_request("GET", "/y", |_| Some("sell")), named("op sell"));
    assert!(!rules.categories[0].inclusive);
}

#[test]
fn a_rule_that_cannot_work_is_refused_at_its_line() {
    for (table, keys, line, words) in [
        ("transaction", "name = 'x'", 1, "matches nothing"),
        ("transaction", "path = '/a'\nmethod = 'a.B'", 3, "write two rules"),
        ("transaction", "method = 'GET'", 2, "verb = \"GET\""),
        ("transaction", "path = '/a'\nname = 'x'\nignore = true", 4, "gets no name"),
        ("transaction", "parameter = 'a'\nname = 'x'", 3, "put {value} in it"),
        ("transaction", "path = 'owners'", 2, "start it with `/`"),
        ("transaction", "path = '/app?action=buy'", 2, "use `parameter`"),
        ("transaction", "path = '/{id/x'", 2, "lone brace"),
        ("category", "name = 'x'", 1, "`methods` is missing"),
        ("category", "name = 'x'\nmethods = []", 3, "no methods"),
        ("category", "name = 'x'\nmethods = [\n'@a.Timed']", 4, "no annotations"),
        ("category", "name = 'x'\nmethods = 'a.B'\nwait = 'databse'", 4, "`database`?"),
        ("categories", "", 1, "`category`?"),
    ] {
        let error = Rules::from_toml(&format!("[[{table}]]\n{keys}"), "s").unwrap_err();
        assert_eq!(error.line(), Some(line), "{error}");
        assert_says(error, words);
    }
}
