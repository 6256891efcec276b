//! A pool and a statement are found behind their wrappers.

use std::path::PathBuf;

use tracecast_tests::{Jdk, compile, library, number, on_newest_jdk, sources};

use crate::site::{class_path, program, request};

#[test]
fn each_pool_has_its_size_and_holds_and_each_statement_its_sql() {
    on_newest_jdk(17, check);
}

fn pools_class_path() -> Vec<PathBuf> {
    let jars = ["HikariCP", "slf4j-api", "agroal-api", "agroal-pool"].map(library);
    let classes = compile(&sources("defaults/pools"), 17, &[&class_path(), &jars[..]].concat());
    jars.into_iter().chain([classes]).collect()
}

fn check(jdk: &'static Jdk) {
    let mut site = program(jdk, "Pooled").class_path(pools_class_path()).agent("").start();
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

#[test]
fn opening_a_connection_is_the_databases_time_with_calls_and_without() {
    on_newest_jdk(17, |jdk| {
        for options in ["", "sample=1000000"] {
            let mut site =
                program(jdk, "Unpooled").class_path(pools_class_path()).agent(options).start();
            let paths = ["/bare", "/drivers", "/own", "/routed"];
            paths.iter().for_each(|path| request(&mut site, path, 3));
            let rows = site.wait().trace().list(&["summary", "--no-samples"], "transactions");
            assert_eq!(rows.len(), paths.len());
            for row in rows {
                let [database, pool] =
                    ["database_ns", "pool_ns"].map(|it| number(&row["split"], it));
                assert!(database >= 10_000_000 && pool < database / 2, "{options}: {row:#}");
                if options.is_empty() {
                    assert_eq!(row["jdbc_calls"]["connect"], 1.0, "{row:#}");
                }
            }
        }
    });
}
