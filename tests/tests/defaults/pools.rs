//! A pool and a statement are found behind their wrappers.

use tracecast_tests::{Jdk, compile, library, number, on_newest_jdk, sources};

use crate::site::{class_path, program, request};

#[test]
fn each_pool_has_its_size_and_holds_and_each_statement_its_sql() {
    on_newest_jdk(17, check);
}

fn check(jdk: &'static Jdk) {
    let jars = ["HikariCP", "slf4j-api", "agroal-api", "agroal-pool"].map(library);
    let classes = compile(&sources("defaults/pools"), 17, &[&class_path(), &jars[..]].concat());
    let mut site = program(jdk, "Pooled").class_path(jars).class_path([classes]).agent("").start();
    let names = ["agroal", "late", "lazy", "logged", "routed"];
    names.iter().for_each(|name| request(&mut site, &format!("/{name}"), 3));
    let summary = site.wait().trace().json(&["summary"]);

    let rows = |key: &str| summary[key].as_array().unwrap().iter();
    let mut pools =
        Vec::from_iter(rows("pools").map(|it| {
            (it["size"].as_u64(), number(it, "borrows"), it["mean_hold_ns"].is_number())
        }));
    pools.sort_unstable();
    assert_eq!(pools, [2, 3, 4, 5, 6].map(|size| (Some(size), 3, true)));

    let mut statements = Vec::from_iter(
        rows("statements")
            .map(|it| (it["sql"].as_str().unwrap().to_owned(), number(it, "executions"))),
    );
    statements.sort_unstable();
    assert_eq!(statements, names.map(|name| (format!("select ? as {name}"), 3)));
}
