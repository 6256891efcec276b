//! Which methods the settings select.

use serde_json::json;
use tracecast_tests::{assert_contains, on_each_jdk, on_newest_jdk};

fn shop(options: &str, tree: &str) {
    on_each_jdk(8, |jdk| jdk.program("Shop").trace(options).tree().assert_is(tree));
}

#[test]
fn by_default_the_application_without_its_trivial_methods() {
    shop(
        "root=Shop::buy",
        "
        Shop::buy 3
          Shop$Cart::<init> 3
          Shop$Cart::add 6
          Shop::pay 3
            Shop::log 3
        ",
    );
}

#[test]
fn exact_adds_the_trivial_methods_and_a_program_starts_at_main() {
    shop(
        "task=program,exact",
        "
        Shop::main 1
          Shop::buy 3
            Shop$Cart::<init> 3
            Shop$Cart::add 6
            Shop$Cart::count 3
            Shop::pay 3
              Shop::log 3
          Shop::log 1
        ",
    );
}

#[test]
fn include_by_name_takes_a_trivial_method_and_exclude_wins() {
    shop(
        "root=Shop::buy,include=Shop;Shop$Cart::count,exclude=*::pay",
        "
        Shop::buy 3
          Shop$Cart::count 3
          Shop::log 3
        ",
    );
}

#[test]
fn an_annotation_selects_methods() {
    shop(
        "task=program,include=@Shop$Timed;*Cart::a*",
        "
        Shop$Cart::add 6
        Shop::pay 3
        ",
    );
}

#[test]
fn an_annotation_selects_roots() {
    shop(
        "root=@Shop$Timed",
        "
        Shop::pay 3
          Shop::log 3
        ",
    );
}

#[test]
fn info_lists_the_patterns_that_matched_nothing() {
    on_newest_jdk(8, |jdk| {
        let options = "root=Shop::buy;Shop::sell,include=Shop;com.absent.*,exclude=@Absent";
        let trace = jdk.program("Shop").trace(options);
        let expected = json!([
            {"setting": "exclude", "pattern": "@Absent"},
            {"setting": "include", "pattern": "com.absent.*"},
            {"setting": "root", "pattern": "Shop::sell"},
        ]);
        assert_eq!(trace.info()["unmatched"], expected);
        assert_contains(&trace.command(&["info"]).stdout, "com.absent.*");
    });
}
